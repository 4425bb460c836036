"""Emulated chips keep the concepts that the host does."""

from dataclasses import replace

import pytest
from models import planes_model, pooled, random_model, random_rows, visits

from edgefourier.emulation import parity
from edgefourier.logs import MemoryLog
from edgefourier.logs.schema import Block
from edgefourier.model import encode
from edgefourier.runtime import Runtime

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("compiled", [False, True])
def test_each_chip_keeps_and_replaces_the_same_concepts(chip, compiled):
    model, rows = planes_model(places=2), Block(*visits([1, 2, 1, ~0], 120, wrong=0.03))
    host = Runtime(encode(model))
    host.replay(rows.x, rows.y)
    assert len(host.kept) == 2
    assert parity.compare(model, MemoryLog(model.schema, rows), chip, compiled=compiled).difference is None


@pytest.mark.parametrize("seed", [2, 3])
def test_each_chip_runs_any_pool_as_the_host_does(chip, seed):
    model, x = pooled(random_model(seed, classes=3), seed), random_rows(seed, 200, 4)
    rows = Block(x, ((x[:, 0] > 0).astype("i4") + (x[:, 1] > 0)).astype("i4"))
    assert parity.compare(model, MemoryLog(model.schema, rows), chip, compiled=seed == 2).difference is None


def test_places_stay_under_their_ceilings_on_the_cortex_m0(need):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    model = planes_model()
    log = MemoryLog(model.schema, Block(*visits([1, 2], 120)))
    with_them, without = (
        parity.verify_on_chip(own, log, "cortex-m0", compiled=True) for own in (model, replace(model, pool=None))
    )
    assert with_them.flash_bytes <= without.flash_bytes + 1792
    assert with_them.step_instructions <= without.step_instructions + 24
