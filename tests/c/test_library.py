"""The runtime builds alone, anywhere, and needs nothing."""

import re
import shutil
import tomllib

import pytest
from c.compilers import C99, CXX11, CXX20, run

from edgefourier.c_sources import RUNTIME
from edgefourier.emulation.chips import BY_NAME
from edgefourier.model.parts import PARTS

SOURCE = RUNTIME / "edgefourier.c"
COMPILERS = {"cc": ["cc"], "clang": ["clang"]} | {
    name: [f"{chip.toolchain}gcc", "-ffreestanding", *chip.flags.split()] for name, chip in BY_NAME.items()
}
# An 8-bit chip multiplies and saves registers through the compiler's own integer routines.
AVR_HELPERS = r"__(us?)?mul(s|u|o)?h?i?si3|__muluhisi3|__mulshisi3|__umulhisi3|__usmulhisi3|__bswapsi2"
CONSUMER = """
#include <edgefourier.h>
int main() { edgef_info info; uint8_t junk[8] = {0}; return edgef_check(&info, junk, 8) != EDGEF_ERR_FORMAT; }
"""


@pytest.mark.parametrize("language", [C99, CXX11, CXX20], ids=["c99", "c++11", "c++20"])
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.slow
def test_it_compiles_without_warnings_and_needs_no_library_or_variable(need, tmp_path, compiler, language):
    need(COMPILERS[compiler][0], "nm")
    if compiler == "atmega328p" and language is CXX20:
        language = [*CXX11, "-std=c++17"]  # the newest that avr-gcc 5 knows
    run(*COMPILERS[compiler], *language, "-Os", "-fno-stack-protector", "-c", SOURCE, "-o", tmp_path / "runtime.o")
    symbols = [line.split()[:2] for line in run("nm", "-P", tmp_path / "runtime.o").stdout.splitlines()]
    allowed = "memset|memcpy" + f"|{AVR_HELPERS}" * (compiler == "atmega328p")
    allowed += "|__aeabi_unwind_cpp_pr[01]" * (language is not C99)  # for calling the store's own functions
    assert [name for name, kind in symbols if kind == "U" and not re.fullmatch(allowed, name)] == []
    assert [name for name, kind in symbols if kind in "BbDdCGgSs"] == []
    declared = re.findall(r"^\w.*?(edgef_\w+)\(", SOURCE.with_suffix(".h").read_text(), re.MULTILINE)
    assert sorted(name for name, kind in symbols if kind == "T") == sorted(declared)


@pytest.mark.parametrize("off", [[part] for part in PARTS] + [PARTS], ids=lambda off: "+".join(p.name for p in off))
def test_it_compiles_without_warnings_with_parts_switched_off(need, tmp_path, off):
    need("cc")
    run("cc", *C99, *(f"-DEDGEF_{part.name.upper()}=0" for part in off), "-c", SOURCE, "-o", tmp_path / "runtime.o")


def test_the_library_has_the_package_s_version(root):
    version = tomllib.loads((root / "pyproject.toml").read_text())["project"]["version"]
    assert f'#define EDGEF_VERSION "{version}"' in (RUNTIME / "edgefourier.h").read_text()


@pytest.mark.slow
def test_cppcheck_finds_nothing(need, root):
    need("cppcheck")
    run("cppcheck", "--enable=warning,portability", "--std=c99", "--error-exitcode=1", "-U__AVR__", SOURCE)


def cmake(source, build, *options):
    run("cmake", "-S", source, "-B", build, *options)
    run("cmake", "--build", build)


@pytest.mark.parametrize("way", ["add_subdirectory(../library library)", "find_package(edgefourier REQUIRED)"])
@pytest.mark.slow
def test_a_cxx_project_links_it_through_cmake(need, root, tmp_path, way):
    need("cmake", "cc", "c++")
    shutil.copytree(root / "c_src", tmp_path / "library")
    if way.startswith("find_package"):
        cmake(tmp_path / "library", tmp_path / "built")
        run("cmake", "--install", tmp_path / "built", "--prefix", tmp_path / "prefix")
        assert "usage" in run(tmp_path / "built" / "classify", status=2).stderr
        shutil.rmtree(tmp_path / "library")
    (app := tmp_path / "app").mkdir()
    (app / "main.cpp").write_text(CONSUMER)
    (app / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.15)\nproject(app CXX)\n{way}\n"
        "add_executable(app main.cpp)\ntarget_link_libraries(app edgefourier::edgefourier)\n"
    )
    cmake(app, app / "build", f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}")
    run(app / "build" / "app")
