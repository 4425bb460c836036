"""Emulated chips compute what the host does, and the check notices when they do not."""

import json
import re
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from c.compilers import faulty_copy
from models import random_model, random_rows

from edgefourier.codegen import bundles
from edgefourier.emulation import parity
from edgefourier.emulation.chips import BY_NAME, HOST, Chip
from edgefourier.emulation.parity import verify_on_chip
from edgefourier.errors import EdgefourierError
from edgefourier.logs import MemoryLog
from edgefourier.logs.schema import Block
from edgefourier.model import encode
from edgefourier.model.packed import HANDLE_BYTES

HERE = Path(__file__).parent
M0 = BY_NAME["cortex-m0"]
POWERPC = Chip("powerpc", "powerpc-linux-gnu-", "-static", HOST.board, "qemu-ppc", "", 1 << 24, 1 << 24)


def random_log(model, rows):
    labels = np.random.default_rng(0).integers(-2, len(model.schema.classes), rows, np.int32)
    return MemoryLog(model.schema, Block(random_rows(0, rows, len(model.schema.inputs)), labels))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_each_chip_gives_the_host_s_answers_and_state(chip, seed):
    model = random_model(seed)
    report = verify_on_chip(model, random_log(model, 300), chip.name)
    assert (report.rows, report.first_differing_row, report.difference) == (300, None, None)
    assert report.model_bytes == report.flash_bytes - report.code_bytes == len(encode(model.stripped()))
    assert report.step_instructions < report.predict_instructions + report.observe_instructions
    handle_bytes = 22 if chip.name == "atmega328p" else HANDLE_BYTES  # an AVR's pointers have 16 bits
    assert 0 <= report.state_bytes - model.ram_bytes - handle_bytes < 4  # a struct is padded
    assert 0 < report.predict_instructions <= report.predict_instructions_worst < report.feedback_instructions_worst
    assert json.loads(json.dumps(asdict(report))) == asdict(report)


@pytest.mark.parametrize("shape", [{"classes": 2, "terms": 300}, {"classes": 40, "terms": 5}], ids=["terms", "classes"])
@pytest.mark.slow
def test_counts_past_eight_and_sixteen_bits_make_no_difference(chip, shape):
    model = random_model(6, concepts=12, **shape)
    report = verify_on_chip(model, random_log(model, 30), chip.name)
    assert report.difference is None
    assert report.feedback_instructions > (2**16 if chip.unit == "cycles" else 2**14)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_a_big_endian_chip_agrees(need, seed):
    need("powerpc-linux-gnu-gcc", "qemu-ppc")
    model = random_model(seed, classes=3, terms=30)
    report = parity.compare(model, random_log(model, 1000), POWERPC)
    assert (report.rows, report.difference) == (1000, None)


def test_a_log_longer_than_the_flash_is_replayed_in_batches(need):
    need("avr-gcc", "simavr")
    model, done = random_model(2, inputs=100), []
    report = verify_on_chip(model, random_log(model, 200), "atmega328p", lambda _, rows, __: done.append(rows))
    assert (report.rows, report.difference) == (200, None)
    assert len(done) > 2 and done[-1] == 200


def test_the_counter_reads_a_thousand_nops_as_a_thousand(chip, tmp_path):
    image = chip.link(tmp_path, [chip.compile(tmp_path, HERE / "nops.c"), *chip.support(tmp_path)])
    nothing, nops = np.rint(np.frombuffer(chip.run(image), ">u4") / chip.ticks)
    assert nops - nothing == 1000


@pytest.fixture
def faulty_runtime(need, monkeypatch, tmp_path):
    """Have the chip run a runtime whose `edgef_predict` does something more."""
    need("arm-none-eabi-gcc", "qemu-system-arm")

    def install(statement):
        right = "    answer_row(answer, ef, row);\n"
        faulty = faulty_copy(tmp_path / "src", "calls.inc", right, f"{right}{{ {statement}; }}\n")
        monkeypatch.setattr(bundles, "RUNTIME", faulty)

    return install


@pytest.mark.parametrize("fault", ["answer->label ^= 1", "answer->confidence++", "answer->active++", "ef->scores[1]++"])
@pytest.mark.slow
def test_the_first_wrong_answer_is_reported(faulty_runtime, fault):
    faulty_runtime(f"if (*(const uint32_t *)row == 0x42280000) {fault}")
    model = random_model(2)
    log = random_log(model, 400)
    log.block.x[[316, 350], 0] = 42
    report = parity.compare(model, log, replace(M0, flash_bytes=9000))
    assert report.first_differing_row == 317
    assert re.fullmatch("the chip gave label .*; the host gave label .*", report.difference)


def test_a_wrong_state_behind_right_answers_is_reported(faulty_runtime):
    faulty_runtime("ef->words[NOVELTY] = 1000")
    model = random_model(2)
    log = random_log(model, 50)
    log.block.y[:] = -1
    report = verify_on_chip(model, log, M0.name)
    assert (report.first_differing_row, report.feedback_instructions) == (50, None)
    assert "state" in report.difference


def test_a_step_that_differs_from_its_halves_is_reported(need, monkeypatch, tmp_path):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    faulty = faulty_copy(tmp_path / "src", "core.inc", "SCORES(ef)[c] = tracker[MEMORY];", "")
    monkeypatch.setattr(bundles, "RUNTIME", faulty)
    model = random_model(2)
    assert "the chip gave" in parity.compare(model, random_log(model, 50), M0).difference


def test_the_stack_is_measured(faulty_runtime):
    faulty_runtime("volatile uint8_t array[232]; array[0] = 1")
    model = random_model(2)
    assert verify_on_chip(model, random_log(model, 5), M0.name).stack_bytes > 232


def test_a_crash_on_the_chip_is_an_error(faulty_runtime):
    faulty_runtime("__builtin_trap()")
    model = random_model(2)
    with pytest.raises(EdgefourierError, match="qemu-system-arm failed"):
        verify_on_chip(model, random_log(model, 5), M0.name)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"inputs": 499}, r"bytes of RAM.* has 2,048; pack it with a smaller --max-ram, or fewer inputs"),
        ({"classes": 2, "terms": 150, "concepts": 200}, r"bytes of flash.* has 32,768; .* smaller --max-bytes"),
    ],
)
def test_a_model_too_big_for_the_chip_gets_a_message(need, shape, message):
    need("avr-gcc", "simavr")
    model = replace(random_model(0, **shape), corrected=1, gates=None)
    with pytest.raises(EdgefourierError, match=message):
        verify_on_chip(model, random_log(model, 5), "atmega328p")


def test_a_missing_toolchain_gets_the_line_that_installs_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    model = random_model(0)
    with pytest.raises(EdgefourierError, match=r"apt-get install .* gcc-avr avr-libc simavr"):
        verify_on_chip(model, random_log(model, 5), "atmega328p")


def test_an_unknown_chip_or_an_empty_log_gets_a_message(need):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    model = random_model(0)
    with pytest.raises(EdgefourierError, match="choose from cortex-m0, cortex-m4, rv32imc, atmega328p"):
        verify_on_chip(model, random_log(model, 5), "z80")
    with pytest.raises(EdgefourierError, match="no rows"):
        verify_on_chip(model, random_log(model, 0), M0.name)


def test_the_choices_import_without_numpy(root):
    code = "import sys, edgefourier.codegen, edgefourier.emulation; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=root).returncode == 0
