"""Which rows a device asks about: against the twin, within its rate, and to some purpose."""

from dataclasses import replace

import numpy as np
import pytest
from models import random_model, random_rows

from edgefourier.evaluation.schedule import Replay, Schedule
from edgefourier.logs.schema import concatenate
from edgefourier.model import encode
from edgefourier.packing import Options
from edgefourier.packing.pipeline import pack_logs
from edgefourier.runtime import Runtime
from edgefourier.runtime.twin.ask import Asker
from edgefourier.runtime.twin.core import Core
from edgefourier.streams import Hyperplane


def asked_about(model, every, x, pin=None):
    runtime = Runtime(encode(model))
    runtime.pin(pin)
    runtime.ask(every)
    runtime.replay(x, np.arange(len(x)) % len(model.schema.classes))
    return runtime.given >= 0


@pytest.mark.parametrize("seed", range(20))
def test_asking_follows_the_twin(seed):
    model, x, every = random_model(seed), random_rows(1, 400, 4), (0, 1, 2, 7, 20)[seed % 5]
    model, pin = replace(model, gates=None) if seed % 3 else model, None if seed % 7 else 0
    twin, expected = Core(encode(model)), []
    twin.pin(pin)
    asker = Asker(every, twin)
    for number, row in enumerate(x.view(np.uint32).tolist()):
        twin.predict(row)
        expected.append(asker.ask())  # C asks after observing, which must make no difference
        twin.observe()
        if expected[-1]:
            twin.feedback(row, number % twin.classes)
    assert asked_about(model, every, x, pin).tolist() == expected
    assert any(expected) == bool(every)


@pytest.mark.parametrize("every", [1, 2, 7, 50])
@pytest.mark.parametrize("concepts", [1, 3])
def test_asking_keeps_within_its_rate_and_never_falls_silent(every, concepts):
    model = replace(random_model(2, classes=3, concepts=concepts), gates=None)
    asked = asked_about(model, every, random_rows(1, 3000, 4))
    assert (asked.cumsum() * every <= np.arange(1, 1 + len(asked))).all() and asked.sum() > 0.8 * len(asked) / every
    assert np.diff(np.flatnonzero(asked)).max() <= 3 * every


def test_one_concept_asks_about_its_closest_calls():
    log = Hyperplane(concepts=1, inputs=3, run_length=2000, rounds=1, noise=0)
    replay = Replay(encode(pack_logs([log], Options(schedule=Schedule(20))).model), Schedule(20, ask=True))
    confidence = replay.run(concatenate(list(replace(log, seed=1).blocks()))).confidence
    assert np.median(confidence[replay.runtime.given >= 0]) < np.quantile(confidence, 0.15)


def test_several_concepts_are_told_apart_sooner_than_on_a_schedule():
    log = Hyperplane(concepts=3, inputs=6, run_length=500, rounds=4, noise=0.05)
    model = pack_logs([log], Options(schedule=Schedule(20))).model
    rows = concatenate(list(replace(log, seed=1, rounds=12).blocks()))
    regular, asking = (Replay(encode(model), Schedule(20, ask=ask)).run(rows).labels == rows.y for ask in (False, True))
    assert model.concepts > 1 and asking.mean() > regular.mean() + 0.01
