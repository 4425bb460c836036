"""Emulated chips are taught as the host is, and within the ceilings."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from c.compilers import faulty_copy
from models import random_model, random_readings, random_rows, random_signal_model, teachable
from users import pose_model, wearer

import edgefourier
from edgefourier.c_sources import RUNTIME
from edgefourier.codegen import bundles
from edgefourier.emulation import parity
from edgefourier.emulation.chips import BY_NAME, FIRMWARE
from edgefourier.logs import MemoryLog
from edgefourier.logs.schema import Block
from edgefourier.model import Status, encode
from edgefourier.runtime.twin import twin_of
from edgefourier.runtime.twin.ask import Asker
from edgefourier.runtime.twin.core import confidence


def random_log(model):
    y = np.random.default_rng(0).integers(-1, len(model.schema.classes), 200, np.int32)
    return MemoryLog(model.schema, Block(random_rows(0, len(y), 4), y))


@pytest.mark.parametrize("seed", [2, 3])
@pytest.mark.slow
def test_each_chip_gives_the_host_s_answers_distances_and_examples(chip, seed):
    model = teachable(random_model(seed, classes=3), seed, spare=seed % 2 * 2)
    report = parity.compare(model, random_log(model), chip)
    assert report.difference is None and report.teach_instructions > 0
    assert chip.name == "atmega328p" or 0 <= report.state_bytes - model.device_bytes < 4  # a struct is padded


@pytest.mark.slow
def test_each_chip_is_taught_from_raw_samples(chip):
    model = teachable(random_signal_model(0, channels=2, features=6, classes=3), spare=1, axes=3)
    log = MemoryLog(model.log_schema, Block(random_readings(0, 1000, 2), np.ones(1000, np.int32)))
    report = parity.compare(model, log, chip)
    assert report.difference is None and report.teach_instructions > 0 and report.push_instructions > 0


def test_a_chip_that_averages_wrongly_is_reported(need, monkeypatch, tmp_path):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    monkeypatch.setattr(bundles, "RUNTIME", faulty_copy(tmp_path / "src", "teach.inc", " + mass / 2", ""))
    model = teachable(random_model(2, classes=3))
    assert "distance" in parity.compare(model, random_log(model), BY_NAME["cortex-m0"]).difference


@pytest.mark.slow
def test_probabilities_asking_forgetting_and_refusals_agree_with_the_host(chip, tmp_path):
    model = teachable(replace(random_model(2, classes=3, terms=12, concepts=3), gates=None), spare=1, axes=3)
    (tmp_path / "job.bin").write_bytes(encode(model))
    sources = [Path(__file__).with_name("teach_calls.c"), *RUNTIME.glob("*.c")]
    objects = [chip.compile(tmp_path, source) for source in sources]
    output = chip.run(chip.link(tmp_path, [*objects, *chip.support(tmp_path), FIRMWARE / "job.S"]))
    x = ((np.arange(240) * 7 % 11 - 5).reshape(-1, 4)).astype(np.float32)
    expected, twin = [Status.OK, 1, Status.SPACE, Status.OK, Status.ARGUMENT, Status.ARGUMENT], twin_of(encode(model))
    asker, examples = Asker(4, twin.core), twin.part("teach")
    for number, row in enumerate(x.view(np.uint32).tolist()):
        expected += [*map(confidence, twin.predict(row).losses), 0, asker.ask()]
        examples.teach(row, number % 4)
    examples.forget(1)
    assert output == bytes([*expected, *(sums[0] for sums in examples.sums), 0]) + twin.save()


def test_teaching_stays_under_its_ceilings_on_the_cortex_m0(need):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    model = edgefourier.Model(encode(replace(pose_model()._contents, pool=None, bounds=None)))
    report = edgefourier.verify(model, wearer(20), chip="cortex-m0").chip
    assert report.difference is None and report.teach_instructions <= report.predict_instructions
    assert report.code_bytes <= 5120
