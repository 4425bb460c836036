"""On each chip, a compiled model computes what the host's runtime does."""

import numpy as np
import pytest
from c.compilers import WARNINGS
from models import (
    integer_model,
    integer_rows,
    pair_model,
    random_model,
    random_readings,
    random_rows,
    random_signal_model,
    teachable,
)

from edgefourier.codegen.bundles import export
from edgefourier.emulation import parity
from edgefourier.emulation.chips import BY_NAME
from edgefourier.logs import MemoryLog
from edgefourier.logs.schema import Block


def report_of(chip, model, x):
    y = np.random.default_rng(0).integers(-1, len(model.schema.classes), len(x), np.int32)
    log = MemoryLog(model.log_schema, Block(x, y if model.front_end is None else np.ones_like(y)))
    report = parity.compare(model, log, chip, compiled=True)
    assert report.difference is None and report.compiled and report.flash_bytes == report.code_bytes
    return report


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow), pytest.param(7, marks=pytest.mark.slow)])
def test_rows_of_floats(chip, seed):
    report = report_of(chip, random_model(seed), random_rows(0, 100, 4))
    assert report.rows == 100 and not report.integer_inputs
    assert report.predict_instructions < report.step_instructions <= report.step_instructions_worst


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 7, 13])
def test_two_classes_on_rows_of_integers(chip, seed):
    model = pair_model(seed)
    assert report_of(chip, model, integer_rows(model, seed)).integer_inputs


@pytest.mark.slow
def test_rows_of_integers_that_are_taught(chip):
    model = teachable(integer_model(2, classes=3, terms=20), spare=1, axes=3)
    report = report_of(chip, model, integer_rows(model, 0))
    assert report.integer_inputs and report.teach_instructions > 0


@pytest.mark.slow
def test_raw_samples(chip):
    model = random_signal_model(2, channels=2, features=6, classes=3)
    report = report_of(chip, model, random_readings(0, 1000, 2))
    assert report.rows > 20 and report.sample_instructions > 0


def test_it_compiles_without_warnings(chip, tmp_path):
    model = teachable(integer_model(2, classes=3), axes=2)
    export(model, tmp_path, compiled=True)
    chip.compile(tmp_path, tmp_path / "src/model.efp.c", *WARNINGS)


def test_a_loop_of_any_length_links_on_an_avr(need, tmp_path):
    need("avr-gcc")
    loop = "int f{}(int a, unsigned t) {{ do {{ {} a += PINB; }} while (t--); return a; }}\n"
    loops = "".join(loop.format(length, "PORTB = 0; " * length) for length in range(50, 70))
    (tmp_path / "loops.c").write_text(f'#include "edgefourier/chip.h"\n{loops}')
    avr = BY_NAME["atmega328p"]
    assert avr.code_bytes(tmp_path, [avr.compile(tmp_path, tmp_path / "loops.c")], [f"f{n}" for n in range(50, 70)])
