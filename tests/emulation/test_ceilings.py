"""Code size, stack and instruction counts are exact under emulation, so they are held under ceilings."""

import gzip

import pandas as pd
import pytest

import edgefourier
from edgefourier.emulation.parity import verify_on_chip
from edgefourier.logs import MemoryLog, open_log
from edgefourier.model import decode

pytestmark = pytest.mark.slow
ROWS = 1000


@pytest.fixture(scope="module", params=[1, 10, 20], ids="one label in {}".format)
def electricity(request, shared, tmp_path_factory):
    """A model of the stream's first half in 1,024 bytes of flash and 256 of RAM, and some of those rows."""
    lines = gzip.decompress((shared / "streams" / "electricity.csv.gz").read_bytes()).splitlines(keepends=True)
    path = tmp_path_factory.mktemp("electricity") / "first.csv"
    path.write_bytes(b"".join(lines[: 1 + len(lines) // 2]))
    model = decode(bytes(edgefourier.pack(path, max_bytes=1024, max_ram=256, label_every=request.param)))
    return model, MemoryLog(model.schema, next(open_log(path, model.schema).blocks())[-ROWS:])


def test_the_cortex_m0_stays_under_its_ceilings(need, electricity):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    report = verify_on_chip(*electricity, "cortex-m0")
    assert report.difference is None
    assert report.code_bytes <= 3072
    assert report.state_bytes <= 256
    assert report.stack_bytes <= 128
    assert report.predict_instructions <= report.step_instructions <= 1400
    assert report.feedback_instructions <= 3000


def test_compiled_it_stays_under_lower_ones(need, electricity):
    need("arm-none-eabi-gcc", "qemu-system-arm", "avr-gcc", "simavr")
    m0, avr = (verify_on_chip(*electricity, chip, compiled=True) for chip in ("cortex-m0", "atmega328p"))
    assert m0.difference is None and avr.difference is None
    assert m0.step_instructions <= 500 and m0.feedback_instructions <= 1000 and m0.flash_bytes <= 2048
    assert avr.step_instructions <= 2500 and avr.flash_bytes <= 4096


def test_on_integers_a_step_is_quicker_than_a_forest_of_ten_trees(need, shared):
    """The budgets of the 32-bit chips are what emlearn's forest takes in tools/benchmarks/chips.py."""
    need("arm-none-eabi-gcc", "qemu-system-arm", "riscv64-unknown-elf-gcc", "qemu-system-riscv32", "avr-gcc", "simavr")
    log = pd.read_csv(shared / "streams" / "electricity.csv.gz")
    half, inputs = len(log) // 2, log.columns[:-1]
    log[inputs] = (log[inputs] * 32767 / log[inputs][:half].abs().max()).round().clip(-32767, 32767)
    model = edgefourier.pack(log[:half], max_bytes=1024, max_ram=256, label_every=1)
    for chip, budget in {"cortex-m0": 289, "cortex-m4": 212, "rv32imc": 202, "atmega328p": 1200}.items():
        report = edgefourier.verify(model, log[half::23], chip=chip, compiled=True).chip
        assert report.difference is None and report.integer_inputs and report.step_instructions < budget


def test_the_atmega328p_runs_it_with_half_its_ram_free(need, electricity):
    need("avr-gcc", "simavr")
    model, log = electricity
    report = verify_on_chip(model, log, "atmega328p")
    assert report.difference is None
    assert report.state_bytes + report.stack_bytes + 4 * len(model.schema.inputs) <= 1024
