"""A bundle for a teachable model."""

import re

import numpy as np
import pytest
from c.compilers import C99, CXX11, SANITIZERS, WARNINGS, run
from models import random_model, random_signal_model, teachable
from users import shaker

import edgefourier
from edgefourier.codegen.bundles import export

# Each line of input is an instant: the two readings, and whether the button is held.
WIRING = {
    r"    readings\[.*\n.*;": '    if (scanf("%f %f %d", readings, readings + 1, &held) != 3) {\n exit(0);\n }',
    r"(read_button\(void\)\n\{\n    return) 0": r"\1 held",
    r"#define EXAMPLE_ROWS 5": "#include <stdlib.h>\nstatic int held;\n#define EXAMPLE_ROWS 1000",
}


def build(folder, *flags):
    sources = folder / "examples/model/main.c", *(folder / "src").glob("*.c")
    run("cc", *flags, f"-I{folder}/src", *sources, "-o", folder / "program")
    return folder / "program"


def wired(model, folder):
    edgefourier.export(model, folder)
    source = (main := folder / "examples/model/main.c").read_text()
    for old, new in WIRING.items():
        source, count = re.subn(old, new, source)
        assert count == 1
    main.write_text(source)
    return build(folder, *C99, *SANITIZERS)


def session(program, folder, *takes):
    """What the example prints from power-on, given states of the shaker, each with whether the button is held."""
    frames = [shaker(1, 320, seed, (state,)).assign(held=held) for seed, (state, held) in enumerate(takes, 5)]
    lines = "".join(frame[["ax", "az", "held"]].to_csv(sep=" ", header=False, index=False) for frame in frames)
    return run(program, input=lines, cwd=folder).stdout.splitlines()


@pytest.mark.slow
def test_a_button_teaches_a_gesture_that_lasts_through_a_restart_and_an_update(need, tmp_path):
    need("cc")
    options = {"recording": "take", "label_every": 0}
    model = edgefourier.pack(shaker(6, states=("hum", "still")), window=64, spare_classes=1, **options)
    program = wired(model, tmp_path / "first")
    assert session(program, tmp_path, ("knock", 0)).count("unfamiliar") >= 7
    assert session(program, tmp_path, ("hum", 1))[-1] == "not taught: that looks like hum"
    lines = session(program, tmp_path, ("knock", 1), ("still", 0))
    assert re.fullmatch("taught example [7-9] of new class saved", " ".join(lines[9:11]))
    assert lines[-1].startswith("still")

    update = edgefourier.pack(shaker(6, seed=1, states=("hum", "still")), like=model, **options)
    for restarted in program, wired(update, tmp_path / "update"):
        lines = session(restarted, tmp_path, ("knock", 0))
        assert lines[1] == "examples restored" and np.mean([line.startswith("new class") for line in lines[2:]]) > 0.7
    unlike = edgefourier.pack(shaker(6, seed=1, states=("hum", "still")), window=64, spare_classes=1, **options)
    assert session(wired(unlike, tmp_path / "unlike"), tmp_path, ("hum", 0))[1] == "examples lost: teach again"


@pytest.mark.parametrize(("wrong", "status"), [("mass / 2", 0), ("0", 1)], ids=["sound", "faulty"])
def test_the_self_test_covers_teaching(need, tmp_path, wrong, status):
    need("c++")
    export(teachable(random_model(2)), tmp_path)
    source = tmp_path / "src/edgefourier/teach.inc"
    source.write_text(source.read_text().replace("mass / 2", wrong))
    assert run(build(tmp_path, *CXX11), status=status, cwd=tmp_path).stdout.startswith("self-test")


@pytest.mark.parametrize("kind", ["windows", "teachable", "compiled"])
@pytest.mark.slow
def test_the_self_test_passes_on_each_chip(chip, tmp_path, kind):
    taught = teachable(random_signal_model(0, features=6, classes=3), axes=3)
    export(random_signal_model(0, features=8) if kind == "windows" else taught, tmp_path, compiled=kind == "compiled")
    (tmp_path / "main.c").write_text(
        '#include "board.h"\n#include "src/model.efp.h"\nstatic model_state state;\nstatic float row[MODEL_INPUTS];\n'
        "int main(void) { print((uint32_t)model_self_test(&state, row), 1); print_flush(); return 0; }\n"
    )
    objects = [chip.compile(tmp_path, source, *WARNINGS) for source in tmp_path.glob("src/*.c")]
    objects += [chip.compile(tmp_path, tmp_path / "main.c"), *chip.support(tmp_path)]
    assert chip.run(chip.link(tmp_path, objects)) == b"\1"
