"""What models of real signals cost on the smallest chips. Counts are exact under emulation."""

import numpy as np
import pandas as pd
import pytest

import edgefourier

pytestmark = pytest.mark.slow
MARKS = {"recording": "recording", "group": "group"}


@pytest.fixture(scope="module")
def signals(shared):
    """A set's first three groups, of which the tests replay a few thousand rows."""

    def read(name):
        log = pd.read_csv(shared / "signals" / f"{name}.csv.gz")
        return log[log.group.isin(log.group.unique()[:3])]

    return read


@pytest.mark.parametrize(("name", "window"), [("hapt", 128), ("cwru", 1024)])
def test_a_sample_takes_at_most_200_instructions_on_the_cortex_m0_and_80_compiled(need, signals, name, window):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    log = signals(name)
    model = edgefourier.pack(log, window=window, label_every=0, **MARKS)
    for compiled, ceiling in (False, 200), (True, 80):
        report = edgefourier.verify(model, log[: 20 * window], chip="cortex-m0", compiled=compiled, **MARKS).chip
        assert report.difference is None and report.sample_instructions <= ceiling


def test_six_channels_run_on_the_atmega328p_in_1_kb_with_the_stack(need, signals):
    need("avr-gcc", "simavr")
    log = signals("hapt")
    model = edgefourier.pack(log, window=128, max_ram=800, **MARKS)
    report = edgefourier.verify(model, log[:2000], chip="atmega328p", **MARKS).chip
    assert report.difference is None and report.state_bytes + report.stack_bytes <= 1024


@pytest.mark.parametrize("compiled", [False, True])
def test_a_model_of_three_channel_gestures_runs_on_the_atmega328p(need, shared, compiled):
    need("avr-gcc", "simavr")
    log = pd.read_csv(shared / "events" / "wand.csv.gz").query("part == 'pack' and label != 'none'")
    takes = [take.iloc[:96] for _, take in log.groupby("recording")]
    x, y = np.array([take.iloc[:, :3] for take in takes]), [take.label.iloc[0] for take in takes]
    model = edgefourier.pack(x, y, hop=96, max_ram=1200)
    report = edgefourier.verify(model, x[:3], y[:3], chip="atmega328p", compiled=compiled).chip
    assert model._contents.front_end.filters and report.difference is None
    assert report.state_bytes + report.stack_bytes <= 1536 and report.flash_bytes <= 24_000
