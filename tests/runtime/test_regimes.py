"""The runtime's regimes and bounds, against plain statistics, the twin and the chips."""

from dataclasses import replace

import numpy as np
import pytest
from models import bounded, random_model, random_rows, with_regimes

from edgefourier.emulation.parity import verify_on_chip
from edgefourier.logs import MemoryLog
from edgefourier.logs.schema import Block
from edgefourier.model import Refusal, decode, decode_state, encode
from edgefourier.model.envelope import seal
from edgefourier.runtime import Runtime
from edgefourier.runtime.parity import compare
from edgefourier.runtime.twin import twin_of


def rows(seed, count=150):
    """With a spell in which an input sticks."""
    x = random_rows(seed, count, 4)
    x[20:60, 1] = x[20, 1]
    return Block(x, np.zeros(count, np.int32))


def taught(model, x):
    runtime = Runtime(encode(model))
    runtime.teach(x, np.zeros(len(x), np.int32))
    return runtime


def test_a_regime_has_its_rows_mean_and_spread():
    model = with_regimes(random_model(2), places=1)
    x = np.random.default_rng(0).normal([0, 50, -7, 900], [2, 3, 1, 4], (900, 4)).astype(np.float32)
    learnt = decode_state(taught(model, x).save(), model).parts["regimes"]
    assert learnt.counts.tolist() == [900]
    assert learnt.means[0] / 4096 == pytest.approx(x.mean(axis=0), abs=0.1)
    assert learnt.deviations[0] / 4096 == pytest.approx(x.std(axis=0), rel=0.1)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", [bounded, with_regimes])
def test_c_and_the_twin_agree(kind, seed):
    assert compare(encode(kind(random_model(seed, version=3), seed)), [rows(seed)]).detail == ""


@pytest.mark.slow
@pytest.mark.parametrize("compiled", [False, True])
def test_each_chip_learns_and_raises_alarms_as_the_host_does(chip, compiled):
    model = with_regimes(random_model(2), int(compiled), places=3)
    model = replace(model, bounds=bounded(model).bounds)
    report = verify_on_chip(model, MemoryLog(model.schema, rows(0)), getattr(chip, "name", chip), compiled=compiled)
    assert report.difference is None and report.teach_instructions


def accepts(read, data):
    try:
        read(data)
    except (Refusal, ValueError):
        return False
    return True


def damaged(data, start):
    for at in range(start, len(data) - 5):
        for byte in 0, 0x21, 0x7F, 0xC1:
            yield seal(data[:at] + bytes([byte]) + data[at + 1 : -5])


def test_c_and_python_accept_the_same_sections():
    model = with_regimes(random_model(2, inputs=2))
    verdicts = [
        (accepts(Runtime, data), accepts(decode, data))
        for data in damaged(encode(replace(model, bounds=bounded(model).bounds)), 13)
    ]
    assert set(verdicts) == {(True, True), (False, False)}


def test_c_python_and_the_twin_accept_the_same_regimes_in_a_state():
    model = with_regimes(random_model(2, inputs=2), places=2)
    data, saved, verdicts = encode(model), taught(model, random_rows(0, 20, 2)).save(), set()
    for state in list(damaged(saved, 25))[: 4 * model.regimes.record_bytes]:
        whole = Runtime(data).restore(state), twin_of(data).restore(state)
        verdicts.add((*whole, accepts(lambda state: decode_state(state, model), state)))
    assert verdicts == {(True,) * 3, (False,) * 3}
