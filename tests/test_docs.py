"""The manual's examples run, and it names all that there is."""

import dataclasses
import importlib
import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import edgefourier
from edgefourier.api.reading import ReadKeywords
from edgefourier.cli.parser import build_parser

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def program(page):
    """A page's `python` and `sh` blocks as one program, so that each block sees the names and files of those above."""
    lines = ["import subprocess as _subprocess"]
    for indent, language, block in FENCE.findall(page.read_text("utf-8")):
        code = re.sub(f"(?m)^{indent}", "", block)
        if language == "python":
            lines.append(code)
        elif language == "sh":
            lines.append(f"_subprocess.run(['sh', '-exc', {code!r}], check=True)")
    return "\n".join(lines) if lines[1:] else None


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(program, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", program(page)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_the_readmes_firmware_builds_against_the_bundle_that_it_exports(need, tmp_path):
    need("cc")
    [firmware] = (block for _, language, block in FENCE.findall(PAGES[0].read_text("utf-8")) if language == "c")
    (tmp_path / "mine.c").write_text(firmware)
    test_the_examples_run(PAGES[0], tmp_path)
    subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", "-Ifirmware/src", "-c", "mine.c"], cwd=tmp_path, check=True)


def test_the_readmes_path_needs_no_shell_and_no_compiler(tmp_path):
    """As on Windows, where this is all of the page that is run."""
    blocks = [block for _, language, block in FENCE.findall(PAGES[0].read_text("utf-8")) if language == "sh"]
    lines = [shlex.split(line, comments=True) for line in "".join(blocks).splitlines()]
    command = shutil.which("edgefourier", path=sysconfig.get_path("scripts"))
    for arguments in (line[1:] for line in lines if line[:1] == ["edgefourier"]):
        done = subprocess.run([command, *arguments], cwd=tmp_path, input="", capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert list(tmp_path.rglob("*.efp.c"))


def test_the_command_line_page_names_every_command_and_flag_and_no_other(capsys):
    def flags(text):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text))

    page, parser = (ROOT / "docs/command-line.md").read_text("utf-8"), build_parser()
    offered = flags(parser.format_help())
    commands = re.findall(r"^    ([a-z]+) ", parser.format_help(), re.MULTILINE)
    assert set(commands) == set(re.findall(r"^## `([a-z]+)`", page, re.MULTILINE)) >= {"pack", "predict"}
    for command in commands:
        with pytest.raises(SystemExit):
            parser.parse_args([command, "--help"])
        offered |= flags(capsys.readouterr().out.replace("-\n", "-"))
    assert flags(page) == offered


def result_fields(hint):
    """Of each result that this type holds. They are also the keys of `--json`."""
    if dataclasses.is_dataclass(hint):
        for name, inner in get_type_hints(hint).items():
            yield name.removesuffix("_worst")
            yield from result_fields(inner)
    for inner in get_args(hint):
        yield from result_fields(inner)


def test_the_python_page_names_every_public_name_and_field():
    words = set(
        re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", (ROOT / "docs/python-api.md").read_text("utf-8"))))
    )
    public = {name: getattr(edgefourier, name) for name in edgefourier.__all__}
    members = [each for owner in (edgefourier.Model, edgefourier.Device) for each in vars(owner).items()]
    named = set()
    for name, each in [*public.items(), *(member for member in members if member[0][0] != "_")]:
        named.add(name)
        if inspect.isfunction(getter := getattr(each, "fget", getattr(each, "func", each))):
            named.update(result_fields(get_type_hints(getter).get("return")))
    assert named - words == set()


def listed(documented):
    """The names that head the entries of a docstring's numpydoc sections on parameters."""
    sections = re.findall(r"Parameters\n-+\n(.*?)(?:\n\n|\Z)", inspect.cleandoc(documented.__doc__), re.DOTALL)
    return set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\S[^:\n]*", "\n".join(sections)))))


@pytest.mark.parametrize("name", ["edgefourier", "edgefourier.sklearn", "edgefourier.river"])
def test_public_docstrings_list_their_parameters_and_results(name):
    module = importlib.import_module(name)
    public = [getattr(module, each) for each in module.__all__]
    classes = [each for each in public if inspect.isclass(each) and not issubclass(each, Exception)]
    methods = [each for owner in classes for key, each in vars(owner).items() if key[0] != "_"]
    functions = [each for each in public + methods if inspect.isfunction(each)]
    for each in classes + [each for each in functions if each.__module__.startswith("edgefourier")]:
        signature = inspect.signature(each)
        shared = ReadKeywords.__optional_keys__ if each is edgefourier.pack else set()
        assert listed(each) == signature.parameters.keys() - {"self"} | shared, each.__qualname__
        assert ("Returns\n" in each.__doc__) == (signature.return_annotation is not None), each.__qualname__
