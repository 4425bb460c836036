"""Each bundle builds: with its own tools where those can be had, else against a stand-in for its framework."""

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from c.compilers import WARNINGS, build_sketch, run
from models import random_model, random_signal_model, teachable, with_regimes

import edgefourier
from edgefourier.codegen.bundles import export
from edgefourier.errors import EdgefourierError

MODEL = random_model(2)
WINDOWED = random_signal_model(0, channels=6, features=6, classes=3)
TEACHABLE = teachable(random_model(2, classes=3), spare=1, axes=3)
NORMAL = with_regimes(random_model(2), places=2)
ANSWERS = r"self-test passed.*c\d, confidence \d+/255, concept \d"
SKETCHES = {
    "rows": (random_model(2, terms=100, concepts=20, classes=2), ANSWERS),
    "windows": (WINDOWED, ANSWERS),
    "teachable": (TEACHABLE, r"self-test passed.*no examples.*(c\d|unfamiliar|not taught)"),  # the EEPROM is blank
    "normal": (NORMAL, r"self-test passed.*no regimes.*(normal|alarm)"),
}
each_sketch = pytest.mark.parametrize(("model", "pattern"), SKETCHES.values(), ids=list(SKETCHES))
each_form = pytest.mark.parametrize("compiled", [False, True], ids=["tables", "compiled"])
ZEPHYR = """
macro(project name)
  _project(${name} C)
  file(STRINGS prj.conf CONFIG_EDGEFOURIER REGEX "^CONFIG_EDGEFOURIER=y$")
  add_executable(app)
  set(ZEPHYR_CURRENT_MODULE_DIR ${EXTRA_ZEPHYR_MODULES})
  file(STRINGS ${EXTRA_ZEPHYR_MODULES}/zephyr/module.yml folder REGEX "cmake: ")
  string(REGEX REPLACE ".*: " "" folder "${folder}")
  add_subdirectory(${EXTRA_ZEPHYR_MODULES}/${folder} module)
endmacro()
function(zephyr_library)
endfunction()
function(zephyr_library_sources)
  target_sources(app PRIVATE ${ARGN})
endfunction()
function(zephyr_include_directories)
  target_include_directories(app PRIVATE ${ARGN})
endfunction()
"""
ESP_IDF = """
macro(project name)
  _project(${name} C)
  file(WRITE ${CMAKE_BINARY_DIR}/start.c "void app_main(void); int main(void) { app_main(); }")
  add_executable(app ${CMAKE_BINARY_DIR}/start.c)
  add_subdirectory(${EXTRA_COMPONENT_DIRS} component)
  add_subdirectory(main)
  target_link_libraries(app PRIVATE main)
endmacro()
function(idf_component_register)
  cmake_parse_arguments(ARG "" "" "SRCS;SRC_DIRS;INCLUDE_DIRS;PRIV_REQUIRES" ${ARGN})
  get_filename_component(name ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB found ${ARG_SRC_DIRS}/*.c)
  add_library(${name} ${ARG_SRCS} ${found})
  target_include_directories(${name} PUBLIC ${ARG_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE ${ARG_PRIV_REQUIRES})
endfunction()
"""


def cmake_and_run(example, program, *options):
    run("cmake", "-S", example, "-B", example / "build", *options)
    run("cmake", "--build", example / "build")
    return run(example / "build" / program, cwd=example).stdout


@pytest.mark.parametrize("model", [MODEL, WINDOWED, TEACHABLE], ids=["rows", "windows", "teachable"])
@pytest.mark.slow
def test_the_c_bundle_builds_with_cmake(need, tmp_path, model):
    need("cmake", "cc")
    export(model, tmp_path / "a folder", name="pump")
    export(MODEL, tmp_path / "a folder", name="fan")
    output = cmake_and_run(tmp_path / "a folder/examples/pump", "pump_example", f"-DCMAKE_C_FLAGS={' '.join(WARNINGS)}")
    assert output.startswith("self-test passed")


@pytest.mark.slow
def test_the_self_test_passes_on_each_chip(chip, tmp_path):
    export(MODEL, tmp_path)
    (tmp_path / "main.c").write_text(
        '#include "board.h"\n#include "src/model.efp.h"\nstatic model_state state;\nstatic float row[MODEL_INPUTS];\n'
        "int main(void) { print((uint32_t)model_self_test(&state, row), 1); print_flush(); return 0; }\n"
    )
    sources = tmp_path / "main.c", tmp_path / "src/model.efp.c", tmp_path / "src/edgefourier.c"
    objects = [chip.compile(tmp_path, source, *WARNINGS) for source in sources]
    assert chip.run(chip.link(tmp_path, objects + chip.support(tmp_path))) == b"\1"


def on_an_uno(image, pattern):
    """Check the first lines that a sketch prints."""
    command = "timeout", "60", "simavr", "-m", "atmega328p", "-f", "16000000", image
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as uno:
        printed = "".join(uno.stderr.readline() for _ in range(3))
        uno.terminate()
    assert re.search(pattern, printed, re.DOTALL)


@pytest.mark.slow
@each_form
@each_sketch
def test_the_arduino_sketch_builds_and_runs_on_an_emulated_uno_with_its_model_in_flash(
    need, tmp_path, model, pattern, compiled
):
    need("arduino-builder", "simavr")
    export(model, tmp_path / "libraries/edgefourier", "arduino", compiled=compiled)
    built = build_sketch(tmp_path)
    assert int(re.search(r"Global variables use (\d+) bytes", built.stdout)[1]) < 1024
    on_an_uno(tmp_path / "build/model.ino.elf", pattern)


def test_the_arduino_library_fills_every_field_that_the_specification_requires(tmp_path):
    export(MODEL, tmp_path, "arduino")
    fields = dict(re.findall(r"(?m)^(\w+)=(.+)$", (tmp_path / "library.properties").read_text()))
    assert fields.keys() >= {"name", "version", "author", "maintainer", "sentence", "paragraph", "url"}


@pytest.fixture(scope="module")
def pio(need, tmp_path_factory):
    """Runs PlatformIO offline, with the packages in platformio/ beside this file."""
    need("pio", "arduino-builder", "simavr")
    core = shutil.copytree(Path(__file__).parent / "platformio", tmp_path_factory.mktemp("pio") / "core")
    settings = {"CORE_DIR": str(core), "SETTING_ENABLE_TELEMETRY": "no", "DISABLE_UPGRADE_CHECK": "true"}
    env = os.environ | {f"PLATFORMIO_{name}": value for name, value in settings.items()}
    assert "6.2.0" in run("pio", "--version", env=env).stdout, "another version would download another SCons"
    return lambda *arguments: run("pio", *arguments, env=env)


@pytest.mark.slow
@each_form
@each_sketch
def test_the_platformio_example_builds_and_runs_on_an_emulated_uno(pio, tmp_path, model, pattern, compiled):
    export(model, tmp_path, "platformio", compiled=compiled)
    built = pio("run", "--project-dir", tmp_path / "examples/model")
    assert not re.search("^(?!/usr/).*warning", built.stderr, re.MULTILINE)
    on_an_uno(tmp_path / "examples/model/.pio/build/uno/firmware.elf", pattern)


@pytest.mark.slow
def test_platformio_finds_the_library_in_a_project_s_own_lib_folder(pio, tmp_path):
    export(MODEL, tmp_path / "lib/edgefourier", "platformio")
    shutil.copytree(tmp_path / "lib/edgefourier/examples/model/src", tmp_path / "src")
    (tmp_path / "platformio.ini").write_text("[env:uno]\nplatform = atmelavr\nboard = uno\nframework = arduino\n")
    pio("run", "--project-dir", tmp_path)
    on_an_uno(tmp_path / ".pio/build/uno/firmware.elf", ANSWERS)
    pio("pkg", "pack", tmp_path / "lib/edgefourier", "--output", tmp_path)  # which checks the manifest


def test_the_esp_idf_component_manager_packs_the_component(need, tmp_path):
    need("compote")
    files = export(TEACHABLE, tmp_path / "edgefourier", "esp-idf")
    env = os.environ | {"IDF_TOOLS_PATH": str(tmp_path)}
    run("compote", "component", "pack", "--name", "edgefourier", cwd=tmp_path / "edgefourier", env=env)
    with tarfile.open(tmp_path / f"edgefourier/dist/edgefourier_{edgefourier.__version__}.tgz") as archive:
        assert {tmp_path / "edgefourier" / name for name in archive.getnames()} >= set(files)


@pytest.mark.parametrize(
    ("target", "variable", "entry", "stand_in"),
    [
        ("zephyr", "ZEPHYR_BASE", "ZephyrConfig.cmake", ZEPHYR),
        ("esp-idf", "IDF_PATH", "tools/cmake/project.cmake", ESP_IDF),
    ],
    ids=["zephyr", "esp-idf"],
)
@pytest.mark.parametrize("model", [MODEL, WINDOWED, TEACHABLE], ids=["rows", "windows", "teachable"])
@each_form
@pytest.mark.slow
def test_a_framework_s_bundle_builds_against_a_stand_in(
    need, monkeypatch, tmp_path, target, variable, entry, stand_in, model, compiled
):
    need("cmake", "cc")
    (tmp_path / "framework" / entry).parent.mkdir(parents=True)
    (tmp_path / "framework" / entry).write_text(stand_in)
    (tmp_path / "framework/ZephyrConfigVersion.cmake").write_text("set(PACKAGE_VERSION_COMPATIBLE TRUE)")
    monkeypatch.setenv(variable, str(tmp_path / "framework"))
    export(model, tmp_path / "bundle", target, compiled=compiled)
    assert cmake_and_run(tmp_path / "bundle/examples/model", "app").startswith("self-test passed")


def test_an_unknown_target_is_refused(tmp_path):
    with pytest.raises(EdgefourierError, match="choose from c, arduino, platformio, zephyr, esp-idf"):
        export(MODEL, tmp_path, "mbed")
