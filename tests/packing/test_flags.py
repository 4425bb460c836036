"""A model remembers its budgets and its label rate, and later commands start from them."""

from dataclasses import replace

import numpy as np
import pytest
from takes import shaking, write_takes
from users import machine, slope

import edgefourier
from edgefourier import EdgefourierError
from edgefourier.model import decode, encode
from edgefourier.packing.flags import Flags

pytestmark = pytest.mark.filterwarnings("ignore:the new model needs")


def flags(model):
    return Flags.of(decode(bytes(model)))


def ram(model):
    return sum(model.summary.ram.values())


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    random = np.random.default_rng(0)
    return write_takes(tmp_path_factory.mktemp("takes"), 3, lambda kind: shaking(random, kind, 700))


def test_like_keeps_the_label_rate_and_the_budgets_unless_they_are_given():
    old = edgefourier.pack(machine(1500), label_every=0, max_bytes=280, max_ram=120, balance=True)
    new = edgefourier.pack(machine(3000, seed=1), like=old)
    assert flags(new) == flags(old) == Flags(label_every=0, max_bytes=280, max_ram=120, balance=True)
    assert new.forecast.label_every == 0 and len(bytes(new)) <= 280 and ram(new) <= 120
    freer = edgefourier.pack(machine(1500), like=old, label_every=3, max_bytes=4096, balance=False)
    assert flags(freer) == Flags(label_every=3, max_ram=120)


def test_merge_keeps_to_the_model_s_budget():
    size = len(bytes(edgefourier.pack(slope(1), label_every=1, max_bytes=999)))
    old = edgefourier.pack(slope(1), label_every=1, max_bytes=size)
    device = edgefourier.Device(old)
    device.replay(slope(-1, 400))
    assert len(bytes(edgefourier.merge(old, [device.save()]).model)) <= size
    roomy = edgefourier.merge(old, [device.save()], max_bytes=2000)
    assert roomy.verdicts[0].fate == "added" and flags(roomy.model).max_bytes == 2000


def test_evaluate_gives_the_labels_that_the_forecast_assumed():
    log, later = machine(1500), machine(600, seed=1)
    assert edgefourier.evaluate(edgefourier.pack(log), later).labels_given == 60
    model = edgefourier.Model(bytes(edgefourier.pack(log, label_every=4, delay=40)))
    assert edgefourier.evaluate(model, later) == edgefourier.evaluate(model, later, label_every=4, delay=40)
    assert edgefourier.evaluate(model, later, label_every=4) != edgefourier.evaluate(model, later)


def test_a_model_with_a_window_expects_no_labels_unless_a_rate_is_named(takes):
    read, later = {"label_from": "file"}, takes / "walk_0.csv"
    model = edgefourier.pack(takes, window=64, **read)
    assert model.forecast.label_every == 0 and model.forecast.accuracy == model.forecast.unlabelled
    assert edgefourier.evaluate(model, later, **read).labels_given == 0
    assert edgefourier.pack(takes, like=model, **read).forecast.label_every == 0
    named = edgefourier.pack(takes, window=64, label_every=10, **read)
    assert named.forecast.label_every == 10 and edgefourier.evaluate(named, later, **read).labels_given == 2


def test_like_refuses_logs_that_lack_a_class(takes):
    old = edgefourier.pack(takes, window=64, label_from="file", label_every=0)
    with pytest.raises(EdgefourierError, match="no rows of the old model's class 'run'"):
        edgefourier.pack([*takes.glob("rest*"), *takes.glob("walk*")], like=old, label_from="file")


@pytest.mark.parametrize("rate", [0, 1, 20])
def test_a_model_without_its_notes_still_shows_its_label_rate(rate):
    assert Flags.of(decode(bytes(edgefourier.pack(slope(1), label_every=rate))).stripped()).label_every == rate


def test_notes_that_make_no_sense_are_passed_over():
    model = decode(bytes(edgefourier.pack(slope(1))))
    notes = {"label_every": "nan", "max_ram": "lots", "delay": "3"}
    assert Flags.of(decode(encode(replace(model, schema=replace(model.schema, notes=notes))))) == Flags(delay=3)
