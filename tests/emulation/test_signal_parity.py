"""From samples to answers, emulated chips compute what the host does."""

from dataclasses import replace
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
from edgefourier.signals.front_end import Channel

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


def behind_totals(model, totals, window):
    """With readings that are taken as they are, and a feature for each total."""
    plain = replace(model.front_end, channels=tuple(Channel(channel.name) for channel in model.front_end.channels))
    return model.behind(plain.with_features(Feature(Reading(each, 0, window), False) for each in totals))


@pytest.mark.parametrize("level", [1, 11])
@pytest.mark.slow
def test_full_scale_input_over_a_long_window_agrees(chip, level):
    window = 2048 if chip.name == "atmega328p" else 16384  # the most that its flash holds, and that the format does
    model = random_signal_model(0, channels=2, features=12, framing=(window, window, 0))
    bands = [(Band(level, 0, path), Band(level, 1, path)) for path in (0, 1)]
    totals = [
        Total(kind, a, b if kind in (TotalKind.TOGETHER, TotalKind.OPPOSED) else None)
        for kind in set(TotalKind) - {TotalKind.ABOVE}
        for a, b in bands
    ]
    model = behind_totals(model, totals, window)
    wave = np.where(np.arange(window) >> level - 1 & 1, -1e5, 1e5)
    shapes = [(wave, wave), (wave, -wave), (-abs(wave), -abs(wave))]
    x = np.concatenate([np.column_stack(shape) for shape in shapes]).astype(np.float32)
    assert np.abs(model.front_end.rows(x.reshape(3, window, 2))).max() == window * 2**16
    report = verify_on_chip(model, MemoryLog(model.log_schema, Block(x, np.zeros(len(x), np.int32))), chip.name)
    assert (report.rows, report.difference) == (3, None)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("level", [0, 8, 11])
@pytest.mark.slow
def test_responses_agree_at_full_scale(chip, level, compiled):
    window = 16384 if level == 11 else 4096  # the longest whose responses may have a magnitude
    if chip.name == "atmega328p":
        window, level = 2048, min(level, 8)
    kinds = [TotalKind.PEAK, TotalKind.TROUGH, TotalKind.ABOVE, *[TotalKind.MAGNITUDE] * (window <= 4096)]
    totals = [Total(kind, Band(level, 0), walsh=walsh) for kind in kinds for walsh in (1, 4, 7)]
    model = behind_totals(random_signal_model(0, 1, len(totals), (window, window, 0), terms=3), totals, window)
    x = np.where(np.arange(window) >> level & 1, -1e5, 1e5).astype(np.float32)[:, None]
    assert np.abs(model.front_end.rows(x[None])).max() >= 0.99 * 2**18 * max(
        2**level, (window - 7 * 2**level) * (window <= 4096)
    )
    log = MemoryLog(model.log_schema, Block(x, np.zeros(window, np.int32)))
    report = verify_on_chip(model, log, chip.name, compiled=compiled)
    assert (report.rows, report.difference) == (1, None)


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
    for at in range(1, len(samples)):
        missing = np.isnan(instants[at]) | model.front_end.wild(instants[at])
        samples[at, missing] = samples[at - 1, missing]
    assert output == bytes(statuses) + samples.astype(">i2").tobytes()
