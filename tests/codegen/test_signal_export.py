"""A bundle for a model with a window."""

import re
from dataclasses import replace

import pytest
from c.compilers import C99, CXX11, SANITIZERS, run
from models import random_model, random_signal_model

from edgefourier.codegen.bundles import export
from edgefourier.errors import EdgefourierError
from edgefourier.model import Status


def example(folder, *flags, status=0):
    sources = folder / "examples/model/main.c", *(folder / "src").glob("*.c")
    run("cc", *flags, f"-I{folder}/src", *sources, "-o", folder / "program")
    return run(folder / "program", status=status, cwd=folder).stdout


@pytest.mark.parametrize(("seed", "flags"), [(0, C99 + SANITIZERS), (2, CXX11)], ids=["c99", "c++11"])
def test_the_example_passes_its_self_test_and_answers_windows(need, tmp_path, seed, flags):
    need("cc", "c++")
    export(random_signal_model(seed), tmp_path)
    assert re.fullmatch(r"self-test passed\n(c\d, confidence \d+/255, concept \d\n){5}", example(tmp_path, *flags))
    header = (tmp_path / "src/model.efp.h").read_text()
    assert "MODEL_CHANNEL_S0 = 0" in header and "#define MODEL_RATE 50.0f" in header


def test_only_tables_that_have_filters_are_built_with_them(need, tmp_path):
    need("cc")
    for seed, compiled, wanted in (0, True, 0), (6, False, 0), (0, False, 1):
        export(random_signal_model(seed), tmp_path, compiled=compiled)
        assert f"#define EDGEF_FILTERS {wanted} " in (tmp_path / "src/edgefourier_config.h").read_text()
    (tmp_path / "check.c").write_text(
        '#include "model.efp.h"\nint main(void) { static model_state state; return (int)model_load(&state); }\n'
    )
    include = f"-I{tmp_path}/src"
    run("cc", "-DEDGEF_FILTERS=0", include, "-c", tmp_path / "src/edgefourier.c", "-o", tmp_path / "without.o")
    run("cc", include, "check.c", "src/model.efp.c", "without.o", "-o", "check", cwd=tmp_path)
    run(tmp_path / "check", status=Status.PART)


def test_the_self_test_fails_on_a_faulty_front_end(need, tmp_path):
    need("cc")
    export(random_signal_model(0), tmp_path)
    source = tmp_path / "src/edgefourier/signal.inc"
    source.write_text(source.read_text().replace("band[1] = first - second", "band[1] = (int16_t)(first - second)"))
    assert example(tmp_path, status=1) == "self-test failed\n"


def test_no_example_invents_a_rate(need, tmp_path):
    need("c++", "micropython")
    model = random_signal_model(0)
    model = model.behind(replace(model.front_end, rate=None))
    for header in "Arduino.h", "avr/eeprom.h":
        (tmp_path / header).parent.mkdir(exist_ok=True)
        (tmp_path / header).touch()
    preprocess = "c++", "-x", "c++", "-E", "-I.", "-Isrc", "examples/model/model.ino"
    export(model, tmp_path, "arduino")
    assert "--rate" in run(*preprocess, cwd=tmp_path, status=1).stderr
    export(model, tmp_path, "arduino", rate=400)
    assert "1e6 / 400.0f" in run(*preprocess, cwd=tmp_path).stdout
    export(model, tmp_path, "micropython")
    done = run("micropython", "-c", "exec(open('examples/model/main.py').read())", cwd=tmp_path, status=1)
    assert "--rate" in done.stdout + done.stderr
    export(random_model(2), tmp_path / "rows", "arduino")
    assert "micros()" not in (tmp_path / "rows/examples/model/model.ino").read_text()


@pytest.mark.parametrize("rate", [100, 0, -1, float("nan"), float("inf")])
def test_a_rate_that_is_none_or_not_the_log_s_is_refused(tmp_path, rate):
    with pytest.raises(EdgefourierError, match="--rate"):
        export(random_signal_model(0), tmp_path, rate=rate)
