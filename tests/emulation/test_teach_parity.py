"""Emulated chips are taught as the host is, and within the ceilings."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from models import random_model, random_readings, random_rows, random_signal_model, teachable
from users import pose_model, wearer

import edgefourier
from edgefourier.c_sources import RUNTIME
from edgefourier.emulation import parity
from edgefourier.emulation.chips import BY_NAME, FIRMWARE
from edgefourier.logs import MemoryLog
from edgefourier.logs.schema import Block
from edgefourier.model import Status, encode
from edgefourier.runtime import Runtime
from edgefourier.runtime.twin.ask import Asker
from edgefourier.runtime.twin.core import Twin, probability


def random_log(model):
    y = np.random.default_rng(0).integers(-1, len(model.schema.classes), 200, np.int32)
    return MemoryLog(model.schema, Block(random_rows(0, len(y), 4), y))


@pytest.mark.parametrize("seed", [2, 3])
@pytest.mark.slow
def test_each_chip_gives_the_host_s_answers_distances_and_examples(chip, seed):
    model = teachable(random_model(seed, classes=3), seed, spare=seed % 2 * 2)
    report = parity.compare(model, random_log(model), chip)
    assert report.difference is None and report.teach_instructions > 0
    assert chip.name == "atmega328p" or report.state_bytes == model.device_bytes


@pytest.mark.slow
def test_each_chip_is_taught_from_raw_samples(chip):
    model = teachable(random_signal_model(0, channels=2, features=6, classes=3), spare=1, axes=3)
    log = MemoryLog(model.log_schema, Block(random_readings(0, 1000, 2), np.ones(1000, np.int32)))
    report = parity.compare(model, log, chip)
    assert report.difference is None and report.teach_instructions > 0 and report.push_instructions > 0


def test_a_chip_that_averages_wrongly_is_reported(need, monkeypatch, tmp_path):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    for name in "edgefourier.c", "edgefourier_teach.c":
        (tmp_path / name).write_text((RUNTIME / name).read_text().replace(" + weight / 2", ""))
    monkeypatch.setattr(parity, "RUNTIME", tmp_path)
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
    expected = [Status.PART, Status.OK, 4, Status.OK, Status.SPACE, Status.OK, Status.ARGUMENT, Status.ARGUMENT]
    host, twin = Runtime(encode(model)), Twin(encode(model))
    asker = Asker(4, twin)
    for row in x.view(np.uint32).tolist():
        expected += [*(probability(loss) * 255 >> 15 for loss in twin.predict(row)[1]), 0, asker.ask()]
    host.teach(x, np.arange(len(x)) % 4)
    host.forget(1)
    shares = host.predict(x[-1:]).probabilities[0]
    assert output[:-5] == bytes([*expected, *host.examples, 0]) + host.save()
    assert list(output[-5:]) == pytest.approx([*255 * shares, 0], abs=2)


def test_teaching_stays_under_its_ceilings_on_the_cortex_m0(need, tmp_path):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    chip = BY_NAME["cortex-m0"]
    objects = [chip.compile(tmp_path, RUNTIME / name) for name in ("edgefourier.c", "edgefourier_teach.c")]
    core = ["edgef_load_with", "edgef_section", "edgef_predict", "edgef_observe", "edgef_feedback"]
    teaching = ["edgef_teach_load", "edgef_teach", "edgef_teach_predict", "edgef_forget_all"]
    assert chip.code_bytes(tmp_path, objects, core + teaching) - chip.code_bytes(tmp_path, objects, core) <= 1024
    report = edgefourier.verify(pose_model(), wearer(20), chip=chip.name).chip
    assert report.difference is None and report.teach_instructions <= report.predict_instructions
