"""A compiled model gives the runtime's bits, through the same calls."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from c.compilers import C99, CXX11, CXX20, SANITIZERS, faulty_copy, run
from codegen.test_export import AWKWARD
from models import (
    ODD_FLOATS,
    integer_model,
    integer_rows,
    pair_model,
    random_model,
    random_readings,
    random_rows,
    random_signal_model,
    teachable,
)

import edgefourier
from edgefourier.codegen import bundles
from edgefourier.codegen.bundles import export
from edgefourier.codegen.compiled.terms import takes_integers
from edgefourier.emulation import parity
from edgefourier.emulation.chips import HOST
from edgefourier.emulation.program import holds_integers
from edgefourier.errors import EdgefourierError
from edgefourier.logs import MemoryLog
from edgefourier.logs.schema import Block, Input, Schema
from edgefourier.model import Adaptation, Factor, Kind, Product, Status, encode
from edgefourier.model.terms import positions
from edgefourier.runtime import Runtime

STRICT = [*(flag for flag in C99[2:] if "missing-prototypes" not in flag), "-fsanitize=undefined"]
STRICT += ["-fsanitize-undefined-trap-on-error"]
KINDS = {
    "rows": random_model(2),
    "format 1": random_model(1),
    "one term": random_model(3, terms=1),
    "integers": integer_model(2),
    "windows": random_signal_model(2),
    "teachable": teachable(integer_model(3, classes=3), spare=1),
    "both": teachable(random_signal_model(0), axes=0),
}
each_kind = pytest.mark.parametrize("model", KINDS.values(), ids=KINDS)


@pytest.fixture
def compared(need, monkeypatch):
    """Compare a compiled model with the runtime on some rows, under strict warnings and UBSan."""
    need("cc")
    monkeypatch.setattr(parity, "HOST", replace(HOST, flags=" ".join(STRICT)))
    return lambda model, block: parity.verify_compiled(model, MemoryLog(model.log_schema, block))


def some_slow(quick, count):
    return [pytest.param(seed, marks=[pytest.mark.slow] * (seed >= quick)) for seed in range(count)]


def labelled(model, x):
    return Block(x, np.random.default_rng(0).integers(-1, len(model.schema.classes), len(x), np.int32))


def unchanging(model):
    """Without levels, memory or a correction, as many packed models are."""
    return replace(model, corrected=0, adaptation=replace(model.adaptation, memory_cap=0, level_step_shift=31))


@pytest.mark.parametrize("seed", some_slow(8, 24))
def test_a_random_model_gives_the_runtime_s_bits(compared, seed):
    model = teachable(random_model(seed), seed) if seed % 8 > 5 else random_model(seed)
    model = unchanging(model) if seed % 5 == 0 else model
    found = compared(model, labelled(model, random_rows(seed, 150, 4)))
    assert (found.rows, found.detail) == (150, "")


@pytest.mark.parametrize("seed", some_slow(2, 16))
def test_two_classes_give_the_runtime_s_bits_whatever_their_model_lacks(compared, seed):
    model = pair_model(seed)
    found = compared(model, labelled(model, integer_rows(model, seed)))
    assert found.rows > 50 and found.detail == ""


@pytest.mark.parametrize("seed", some_slow(3, 8))
def test_integers_give_what_the_same_floats_do(compared, seed):
    model = integer_model(seed, terms=40)
    model = teachable(model, seed) if seed % 4 > 1 else model
    block = labelled(model, integer_rows(model, seed))
    assert holds_integers(model, MemoryLog(model.schema, block))
    found = compared(model, block)
    assert (found.rows, found.detail) == (len(block), "")


@pytest.mark.parametrize("integers", [False, True], ids=["floats", "integers"])
@pytest.mark.slow
def test_ramps_with_the_oddest_knees_and_origins_give_the_runtime_s_bits(compared, integers):
    random, ramps = np.random.default_rng(0), []
    for knee in 0, 22, 23, 124, 125, 126, 130, 149, 150, 254, 255:
        for origin in 0, 2**32 - 2**20, *positions(np.float32([-300, -3, 0, 5]), knee).tolist():
            ramps.append(Factor(Kind.RAMP, 0, origin, -100, 120, knee, int(random.integers(12, 27))))
    model = random_model(2, inputs=1, classes=2, terms=1 + len(ramps))
    if integers:
        ramps = [ramp if takes_integers(replace(model, terms=(ramp,))) else Product(0, 0) for ramp in ramps]
    model = replace(model, terms=tuple(ramps), corrected=1 + len(ramps))
    x = np.float32([*range(-9, 40), -301, -300, -299, -257, -256, -255, 2**24, -(2**30), np.nan])
    x = x if integers else np.concatenate([x / 7, ODD_FLOATS])
    assert compared(model, labelled(model, x[:, None])).detail == ""


def test_floats_are_used_where_a_log_or_a_model_has_fractions():
    model = integer_model(0)
    block = labelled(model, integer_rows(model, 0))
    block.x[-1, model.used_inputs[0]] = 0.5
    assert not holds_integers(model, MemoryLog(model.schema, block))
    assert takes_integers(model) and not takes_integers(random_model(0, terms=60))


@pytest.mark.parametrize("seed", some_slow(3, 8))
@pytest.mark.filterwarnings("ignore:.*shorter than the window")
def test_a_random_front_end_gives_the_runtime_s_features(compared, seed):
    model = teachable(random_signal_model(seed), seed) if seed % 3 == 0 else random_signal_model(seed)
    front_end = model.front_end
    rows = np.arange(2 * front_end.framing.window + 12 * front_end.framing.hop)
    readings = random_readings(seed, len(rows), len(front_end.channels))
    block = Block(readings, np.ones(len(rows), np.int32), None, rows // (len(rows) // 2 + 1))
    found = compared(model, block)
    assert found.rows >= 10 and found.detail == ""


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=[pytest.mark.slow] * (kind != "both")) for kind in KINDS])
def test_one_firmware_builds_against_both_forms_and_its_state_moves_between_them(need, tmp_path, kind):
    need("cc")
    model, firmware = KINDS[kind], Path(__file__).with_name("both_forms.c")
    for form in "tables", "compiled":
        export(model, tmp_path / form, name="pump", compiled=form == "compiled")
        flags = *C99, *SANITIZERS, *["-DINTEGERS"] * takes_integers(model), "-Isrc"
        run("cc", *flags, firmware, *tmp_path.glob(f"{form}/src/*.c"), cwd=tmp_path / form)

    def outputs(*states):
        forms = zip(("tables", "compiled"), states, strict=True)
        return [run(f"{form}/a.out", f"{form}.efs", *start, cwd=tmp_path).stdout for form, start in forms]

    tables, compiled = outputs([], [])
    assert tables == compiled and tables.startswith("pump_self_test(&state, row) 1\npump_load(&state) 0")
    saved = (tmp_path / "tables.efs").read_bytes()
    assert saved == (tmp_path / "compiled.efs").read_bytes() and Runtime(encode(model)).restore(saved)
    other = Runtime(encode(replace(model, weights=~model.weights))).save()
    damaged = saved[:20] + bytes([saved[20] ^ 1]) + saved[21:]
    foreign = Status.PARTIAL if model.teaching else Status.FOREIGN
    for state, status in (saved, Status.OK), (damaged, Status.DAMAGED), (other, foreign):
        (tmp_path / "start.efs").write_bytes(state)
        tables, compiled = outputs(["start.efs"], ["start.efs"])
        assert tables == compiled and tables.splitlines()[2].endswith(f" {status:d}")


@pytest.mark.parametrize("kind", ["v1", "v2/teachable-signal"])
@pytest.mark.slow
def test_an_old_model_compiles_and_takes_its_old_state(need, root, tmp_path, kind):
    need("cc")
    folder = root / "tests/compatibility" / kind
    edgefourier.export(folder / "model.efp", tmp_path, name="pump", compiled=True)
    (tmp_path / "main.c").write_text(
        f'#include "pump.efp.h"\nconst uint8_t old[] = {{{str(list((folder / "after.efs").read_bytes()))[1:-1]}}};\n'
        "pump_state state;\nfloat row[PUMP_INPUTS];\n"
        "int main(void) { return !pump_self_test(&state, row) || pump_restore(&state, old, sizeof old); }\n"
    )
    run("cc", "-Isrc", "main.c", "src/pump.efp.c", cwd=tmp_path)
    run(tmp_path / "a.out")


@each_kind
@pytest.mark.slow
def test_the_example_passes_its_self_test_with_the_model_s_own_file_alone(need, tmp_path, model):
    need("cc")
    export(model, tmp_path, name="pump", compiled=True)
    run("cc", *C99, *SANITIZERS, "-Isrc", "src/pump.efp.c", "examples/pump/main.c", cwd=tmp_path)
    assert re.fullmatch(r"self-test passed\n(.+\n){5}", run(tmp_path / "a.out", cwd=tmp_path).stdout)


@each_kind
@pytest.mark.parametrize("command", [["c++", *CXX20], ["clang", *C99], ["clang++", *CXX20]], ids=lambda each: each[0])
@pytest.mark.slow
def test_it_compiles_without_warnings(need, tmp_path, model, command):
    need(command[0])
    export(model, tmp_path, compiled=True)
    run(*command, "-fsyntax-only", tmp_path / "src/model.efp.c")


def test_it_includes_the_runtime_s_source_unedited(tmp_path):
    export(KINDS["both"], tmp_path, compiled=True)
    for source in (bundles.RUNTIME / "edgefourier").iterdir():
        assert (tmp_path / "src/edgefourier" / source.name).read_text() == source.read_text()


@pytest.mark.slow
def test_it_pays_only_for_the_mechanisms_that_it_uses(need, tmp_path):
    need("arm-none-eabi-gcc")

    def code_bytes(model):
        """Of firmware that loads and steps. In feedback, gates change what is inlined by as much as they add."""
        export(model, tmp_path, compiled=True)
        kept = "-Wl,--gc-sections,-e,model_load,-u,model_step"
        flags = "-Os", "-mcpu=cortex-m0", "-mthumb", "-ffunction-sections", "-fdata-sections", "-nostartfiles", kept
        run("arm-none-eabi-gcc", *flags, "-Isrc", "src/model.efp.c", cwd=tmp_path)
        return int(run("arm-none-eabi-size", "a.out", cwd=tmp_path).stdout.splitlines()[1].split()[0])

    least = replace(random_model(2, classes=3, terms=2, concepts=2), corrected=0, gates=None, adaptation=Adaptation())
    gated = {"gates": np.int8([[1, 2], [3, -4]]), "adaptation": Adaptation(gate_shift=9)}
    more = {"corrected": 2}, gated, {"adaptation": Adaptation(level_step_shift=4)}
    assert min(code_bytes(replace(least, **mechanism)) for mechanism in more) > code_bytes(least) + 60


def test_any_text_gives_valid_c(need, tmp_path):
    need("c++")
    inputs = (*(Input(text, AWKWARD) for text in AWKWARD[:3]), Input("edgef_x"), *map(Input, AWKWARD))
    model = random_model(0, inputs=len(inputs), classes=len(AWKWARD), terms=80)
    export(replace(model, schema=Schema(inputs, "*/", AWKWARD)), tmp_path, keep_names=True, compiled=True)
    run("c++", *CXX11, "-Isrc", "src/model.efp.c", "examples/model/main.c", cwd=tmp_path)
    assert run(tmp_path / "a.out").stdout.startswith("self-test passed")


@pytest.mark.slow
def test_compiled_models_share_a_binary_with_each_other_and_the_runtime(need, tmp_path):
    need("cc")
    for name, compiled in ("signal", True), ("teach", True), ("fan", False):
        export(KINDS["both"], tmp_path, name=name, compiled=compiled)
    (tmp_path / "main.c").write_text(
        '#include "signal.efp.h"\n#include "fan.efp.h"\n#include "teach.efp.h"\n'
        "static signal_state a;\nstatic teach_state b;\nstatic fan_state c;\nstatic float row[FAN_INPUTS];\n"
        "int main(void)\n{ return !(signal_self_test(&a, row) && teach_self_test(&b, row) && "
        "fan_self_test(&c, row)); }\n"
    )
    run("cc", *C99, "-Isrc", "main.c", *(tmp_path / "src").glob("*.c"), cwd=tmp_path)
    run(tmp_path / "a.out")


def test_verify_reports_the_first_row_on_which_a_compiled_model_goes_wrong(need, monkeypatch, tmp_path):
    need("cc")
    model, x = edgefourier.Model(encode(KINDS["rows"])), random_rows(0, 50, 4)
    assert edgefourier.verify(model, np.where(np.isinf(x), 0, x), compiled=True).difference is None
    monkeypatch.setattr(bundles, "RUNTIME", faulty_copy(tmp_path / "src", "arithmetic.inc", "2 * 255u", "255u"))
    found = edgefourier.verify(model, np.where(np.isinf(x), 0, x), compiled=True)
    assert found.first_differing_row == 1 and found.difference.startswith("the compiled model gave")


def test_what_cannot_be_compiled_or_checked_gets_a_message(monkeypatch, tmp_path):
    with pytest.raises(EdgefourierError, match="MicroPython cannot import"):
        export(KINDS["rows"], tmp_path, "micropython", compiled=True)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EdgefourierError, match="needs cc on the PATH"):
        edgefourier.verify(edgefourier.Model(encode(KINDS["rows"])), np.zeros((1, 4)), compiled=True)
