"""An export is whole or absent, and costs the user nothing of their own."""

import errno
from pathlib import Path

import pytest
from models import random_model

from edgefourier.codegen.bundles import export
from edgefourier.errors import EdgefourierError, EdgefourierWarning

OLD, NEW = random_model(0), random_model(2, inputs=5)


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_exporting_again_gives_what_a_fresh_export_does_and_touches_nothing_else(tmp_path):
    export(OLD, tmp_path / "used")
    (tmp_path / "used/src/mine.c").write_text("mine")
    runtime = (tmp_path / "used/src/edgefourier.c").stat()
    paths = export(NEW, tmp_path / "used")
    export(NEW, tmp_path / "deep/fresh")
    assert contents(tmp_path / "used") == contents(tmp_path / "deep/fresh") | {Path("src/mine.c"): b"mine"}
    assert (tmp_path / "used/src/edgefourier.c").stat().st_ino == runtime.st_ino
    assert set(paths) == {path for path in (tmp_path / "used").rglob("[!.]*.*") if path.name != "mine.c"}


def test_files_whose_line_ends_git_changed_are_still_updated(tmp_path):
    for path in export(OLD, tmp_path):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    export(NEW, tmp_path)
    assert "MODEL_INPUTS 5u" in (tmp_path / "src/model.efp.h").read_text()


@pytest.mark.parametrize("name", ["examples/model/main.c", "CMakeLists.txt"])
def test_a_changed_example_or_build_file_is_kept(tmp_path, name):
    export(OLD, tmp_path)
    (tmp_path / name).write_text("mine")
    with pytest.warns(EdgefourierWarning, match="left as it is"):
        export(NEW, tmp_path)
    assert (tmp_path / name).read_text() == "mine"
    assert "MODEL_INPUTS 5u" in (tmp_path / "src/model.efp.h").read_text()


@pytest.mark.parametrize(("earlier", "name"), [(False, "CMakeLists.txt"), (True, "src/model.efp.c")])
def test_a_user_s_file_in_the_way_stops_the_export(tmp_path, earlier, name):
    if earlier:
        export(OLD, tmp_path)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(EdgefourierError, match=f"{name.split('/')[-1]} is not as an export left it"):
        export(NEW, tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["out", "out/examples"])
def test_a_file_where_a_folder_must_go_stops_the_export(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(EdgefourierError, match="cannot export"):
        export(NEW, tmp_path / "out")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("earlier", [False, True])
def test_a_full_disk_leaves_things_as_they_were(tmp_path, monkeypatch, earlier):
    if earlier:
        export(OLD, tmp_path / "a/b")
    before, write, written = contents(tmp_path), Path.write_bytes, []

    def write_until_full(path, data):
        written.append(path)
        if len(written) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    with pytest.raises(EdgefourierError, match="No space left"):
        export(NEW, tmp_path / "a/b")
    assert contents(tmp_path) == before
