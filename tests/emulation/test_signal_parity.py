"""From samples to answers, emulated chips compute what the host does."""

from pathlib import Path

import numpy as np
import pytest
from c.compilers import faulty_copy
from models import ODD_FLOATS, random_readings, random_signal_model

from edgefourier.c_sources import RUNTIME
from edgefourier.codegen import bundles
from edgefourier.emulation import parity
from edgefourier.emulation.chips import BY_NAME, FIRMWARE
from edgefourier.emulation.parity import verify_on_chip
from edgefourier.logs import MemoryLog
from edgefourier.logs.schema import Block
from edgefourier.model import Status, encode
from edgefourier.signals import Band, Feature, Reading, Total, TotalKind

pytestmark = pytest.mark.filterwarnings("ignore:.*shorter than the window")


def random_log(model, windows):
    framing, channels = model.front_end.framing, len(model.front_end.channels)
    rows = np.arange(framing.window + windows * framing.hop)
    labels = (rows // (2 * framing.window) % (len(model.schema.classes) + 1) - 1).astype(np.int32)
    recordings = rows // (3 * framing.window + 5)
    return MemoryLog(model.log_schema, Block(random_readings(0, len(rows), channels), labels, None, recordings))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_each_chip_gives_the_host_s_features_answers_and_state(chip, seed):
    model = random_signal_model(seed, features=8, classes=3, concepts=2)
    report = verify_on_chip(model, random_log(model, 40), chip.name)
    assert report.difference is None and report.rows > 20
    assert 0 < report.push_instructions < report.push_instructions_worst
    assert report.sample_instructions > report.push_instructions / len(model.front_end.channels)
    if chip.name != "atmega328p":
        assert 0 <= report.state_bytes - model.device_bytes < 4  # a struct is padded


@pytest.mark.parametrize("level", [1, 11])
@pytest.mark.slow
def test_full_scale_input_over_a_long_window_agrees(chip, level):
    window = 2048 if chip.name == "atmega328p" else 16384  # the most that its flash holds, and that the format does
    model = random_signal_model(0, channels=2, features=12, framing=(window, window, 0))
    bands = [(Band(level, 0, path), Band(level, 1, path)) for path in (0, 1)]
    totals = [
        Total(kind, a, b if kind in (TotalKind.TOGETHER, TotalKind.OPPOSED) else None)
        for kind in TotalKind
        for a, b in bands
    ]
    model = model.behind(model.front_end.with_features(Feature(Reading(each, 0, window), False) for each in totals))
    wave = np.where(np.arange(window) >> level - 1 & 1, -1e9, 1e9)
    shapes = [(wave, wave), (wave, -wave), (-abs(wave), -abs(wave))]
    x = np.concatenate([np.column_stack(shape) for shape in shapes]).astype(np.float32)
    assert np.abs(model.front_end.rows(x.reshape(3, window, 2))).max() == window * 2**16
    report = verify_on_chip(model, MemoryLog(model.log_schema, Block(x, np.zeros(len(x), np.int32))), chip.name)
    assert (report.rows, report.difference) == (3, None)


def test_a_wrong_feature_is_reported(need, monkeypatch, tmp_path):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    monkeypatch.setattr(bundles, "RUNTIME", faulty_copy(tmp_path / "src", "signal.inc", "* 89", "* 88"))
    model = random_signal_model(0)
    assert parity.compare(model, random_log(model, 40), BY_NAME["cortex-m0"]).difference.startswith(
        "the chip's features"
    )


@pytest.mark.slow
def test_scaling_clipping_missing_readings_and_refusals_agree_with_the_host(chip, tmp_path):
    model = random_signal_model(3, channels=4, features=4)
    readings = np.concatenate(
        [np.float32([7, 7, 7, 7, 0.5, -0.5, 2.5, -4095.94, 32767.5, -32768, 1e5, -2]), ODD_FLOATS]
    )
    (tmp_path / "job.bin").write_bytes(encode(model))
    bits = ",".join(map(hex, readings.view(np.uint32)))
    program = chip.compile(tmp_path, Path(__file__).with_name("signal_calls.c"), f"-DREADINGS={bits}")
    runtime = chip.compile(tmp_path, RUNTIME / "edgefourier.c")
    output = chip.run(chip.link(tmp_path, [program, runtime, *chip.support(tmp_path), FIRMWARE / "job.S"]))
    statuses = Status.OK, Status.FOREIGN, Status.SPACE, Status.OK, Status.PART, Status.WINDOW, Status.ARGUMENT
    samples = model.front_end.samples(instants := readings.reshape(-1, 4))
    samples[1:] = np.where(np.isnan(instants[1:]), samples[:-1], samples[1:])
    assert output == bytes(statuses) + samples.astype(">i2").tobytes()
