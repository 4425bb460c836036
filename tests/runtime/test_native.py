"""What the C runtime does with models that are built by hand."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from models import random_model, random_rows

from edgefourier.learning import Predicate
from edgefourier.logs.schema import Input, Schema
from edgefourier.model import Adaptation, Model, Refusal, Status, decode_state, encode
from edgefourier.packing.spectra import sign
from edgefourier.runtime import Runtime

SCHEMA = Schema((Input("a"), Input("b")), "label", ("no", "yes"))


def model_of(predicates, weights, gates=None, corrected=0, **settings):
    gates = None if gates is None else np.array(gates, np.int8)
    table = np.array(weights, np.int8)[:, None]
    return Model(SCHEMA, 1, tuple(map(sign, predicates)), table, gates, 0, corrected, Adaptation(**settings))


def two_concepts(**settings):
    """Concept 0 is a > 0, and concept 1 is b > 0, each with odds of 4 to 1."""
    return model_of([Predicate(0, "above", 0), Predicate(1, "above", 0)], [[0, 64, 0], [0, 0, 64]], **settings)


def stream(rows, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, 2)).astype(np.float32)


def labels_of(x, concepts):
    return (x[np.arange(len(x)), concepts] > 0).astype(np.int32)


@pytest.mark.parametrize("cut", [0.0, 1e-45, -1e-45, 0.1, -2.5, 2.0**24, 3.4028235e38])
def test_a_cut_and_its_neighbours_fall_as_in_numpy(cut):
    cut = np.float32(cut)
    with np.errstate(over="ignore"):
        near = [np.nextafter(cut, np.float32(-np.inf)), cut, np.nextafter(cut, np.float32(np.inf))]
    x = np.repeat(np.array([*near, 0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan], np.float32)[:, None], 2, axis=1)
    for predicate in Predicate(0, "above", float(cut)), Predicate(0, "equals", float(cut)), Predicate(0, "missing"):
        answers = Runtime(encode(model_of([predicate], [[0, 64]]))).predict(x)
        assert answers.labels.tolist() == predicate.holds(x).tolist()


def test_confidence_is_the_probability_out_of_255():
    assert Runtime(encode(two_concepts())).predict(stream(1)).confidence[0] == pytest.approx(0.8 * 255, abs=1)


def test_it_returns_to_a_recurring_concept_within_25_labels():
    x, concepts = stream(6000), np.arange(6000) // 200 % 2
    answers = Runtime(encode(two_concepts())).replay(x, labels_of(x, concepts))
    settled = np.arange(6000) % 200 >= 25
    assert (answers.concepts == concepts)[settled].all()


@pytest.mark.parametrize("delay", [0, 100, 1000])
def test_a_late_label_is_scored_against_its_own_row(delay):
    x, runtime = stream(3000), Runtime(encode(two_concepts()))
    y = labels_of(x, 1)
    active = np.concatenate(
        [runtime.replay(x[at : at + 70], y[at : at + 70], delay).concepts for at in range(0, 3000, 70)]
    )
    assert not active[: delay + 1].any()
    assert active[delay + 10 :].all()


def test_predicting_changes_nothing():
    model, x = random_model(4), random_rows(0, 50, 4)
    runtime = Runtime(encode(model))
    runtime.replay(x, np.arange(50) % 2)
    before = runtime.save()
    assert (runtime.predict(x).losses == runtime.predict(x[::-1]).losses[::-1]).all()
    assert runtime.save() == before


def test_a_pinned_concept_stays_until_it_is_let_go():
    x, runtime = stream(100), Runtime(encode(two_concepts()))
    runtime.pin(1)
    assert runtime.replay(x, labels_of(x, 0)).concepts.all()
    runtime.pin(None)
    assert runtime.replay(x, labels_of(x, 0)).concepts[-1] == 0


def test_gates_switch_with_no_label():
    x = np.abs(stream(40)) * np.repeat([-1, 1], 20)[:, None]
    model = two_concepts(gates=[[0, -32, 0], [0, 32, 0]], gate_shift=9)
    assert Runtime(encode(model)).replay(x, np.full(40, -1)).concepts[[19, 39]].tolist() == [0, 1]


def test_the_correction_learns_a_new_concept_and_can_be_switched_off():
    x, runtime = stream(600), Runtime(encode(two_concepts(corrected=3, step_shift=13)))
    y = 1 - labels_of(x, 0)
    assert (runtime.replay(x, y).labels == y)[300:].all()
    assert runtime.novelty >= 32
    runtime.correct(False)
    assert (runtime.replay(x, y).labels == y).mean() < 0.6
    assert runtime.novelty == 0


def test_a_known_concept_is_no_novelty():
    x, runtime = stream(600), Runtime(encode(two_concepts(corrected=3, step_shift=13, loss_cap=8)))
    runtime.replay(x, labels_of(x, 1))
    assert runtime.novelty < 32


def test_only_a_fresh_label_is_remembered():
    runtime, row = Runtime(encode(model_of([], [[0]], memory_bonus=8, horizon=3))), stream(1)
    runtime.feedback(row[0], 1, age=4)
    assert runtime.predict(row).labels[0] == 0
    runtime.feedback(row[0], 1, age=3)
    assert runtime.predict(row).labels[0] == 1


def test_a_runtime_pickles_with_what_it_has_learnt():
    model, x = random_model(6), random_rows(0, 50, 4)
    runtime = Runtime(encode(model))
    runtime.replay(x, np.arange(50) % 2)
    assert pickle.loads(pickle.dumps(runtime)).save() == runtime.save() != Runtime(encode(model)).save()


def test_a_state_fits_the_stripped_model_and_no_other():
    model = random_model(6)
    saved = Runtime(encode(model.stripped())).save()
    Runtime(encode(model)).restore(saved)
    other = replace(model, weights=~model.weights)
    for restore in Runtime(encode(other)).restore, lambda data: decode_state(data, other):
        with pytest.raises(Refusal) as refusal:
            restore(saved)
        assert refusal.value.status is Status.FOREIGN


def test_wrong_arguments_are_refused():
    runtime = Runtime(encode(two_concepts()))
    for call in (
        lambda: runtime.predict(stream(1)[:, :1]),
        lambda: runtime.feedback(stream(1)[0], 2),
        lambda: runtime.pin(2),
    ):
        with pytest.raises(Refusal) as refusal:
            call()
        assert refusal.value.status is Status.ARGUMENT
