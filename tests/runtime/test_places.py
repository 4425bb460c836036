"""Concepts that a device keeps in RAM."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from models import planes_model, pooled, random_model, random_rows, visits
from states import encode_state

from edgefourier.logs.schema import Block
from edgefourier.model import Refusal, Status, decode_state, encode
from edgefourier.runtime import Runtime, parity
from edgefourier.runtime.twin import twin_of

MODEL = planes_model()


def device(planes, model=MODEL, **how):
    runtime = Runtime(encode(model))
    runtime.replay(*visits(planes, **how))
    return runtime


def recovery(runtime, plane):
    """The share of right answers from the 11th label of a visit to the 40th, over a few such visits."""
    trips = [visits([plane], 40, seed) for seed in range(100, 108)]
    return np.mean([copy(runtime).replay(x, y).labels[10:] == y[10:] for x, y in trips])


def test_a_concept_that_returns_is_known_within_a_few_labels():
    assert recovery(device([0, 1, 2, 0]), 1) > 0.93
    assert recovery(device([0, 2, 0]), 1) < 0.88
    assert recovery(device([0, 1, 2, 0], replace(MODEL, pool=None)), 1) < 0.6


def test_each_new_concept_takes_one_place_however_often_it_returns():
    runtime = device([0, 1, 2, 0, 2, 1, 2, 0, 1], wrong=0.05)
    assert list(runtime.kept) == [1, 2] and min(runtime.kept.values()) > 700
    assert runtime.novelty == 64


def test_when_places_run_out_the_stalest_concept_goes():
    runtime = device([1, 2, 1, 3, 0], planes_model(places=2))
    assert [recovery(runtime, plane) > 0.9 for plane in (1, 2, 3)] == [True, False, True]


def test_a_correction_that_saves_mistakes_is_kept_too():
    x, _ = visits([0], 1500)
    runtime = Runtime(encode(replace(MODEL, pool=replace(MODEL.pool, fresh_cap=255))))
    runtime.replay(x, (x[:, 0] > 0.5).astype(np.int32))
    runtime.replay(*visits([0]))
    runtime.pin(*runtime.kept)
    assert np.mean(runtime.predict(x).labels == (x[:, 0] > 0.5)) > 0.9


@pytest.mark.parametrize("wrong", [0, 0.05, 0.2])
def test_a_steady_million_rows_keep_nothing(wrong):
    runtime = device([0], rows=1_000_000, wrong=wrong)
    assert runtime.kept == {} and runtime.novelty < 32


@pytest.mark.parametrize("wrong", [0.2, 0.5])
@pytest.mark.parametrize("places", [2, 4])
def test_wrong_labels_neither_fill_the_pool_nor_push_a_concept_out(wrong, places):
    runtime = device([1, 2, 0], planes_model(places))
    runtime.replay(*visits([0, 1] * 20, 500, seed=1, wrong=wrong))
    assert list(runtime.kept) == [1, 2]
    x, _ = visits([0], 1000)
    for concept in 1, 2:
        runtime.pin(concept)
        assert np.mean(runtime.predict(x).labels == (x[:, concept] > 0)) > 0.85


def test_a_kept_concept_is_set_aside_when_labels_stop_unless_it_is_pinned():
    runtime, (x, y) = device([1]), visits([1], seed=1)
    assert runtime.replay(x, np.full_like(y, -1)).concepts[[0, -1]].tolist() == [1, 0]
    runtime.pin(1)
    answers = runtime.replay(x, np.full_like(y, -1))
    assert set(answers.concepts) == {1} and np.mean(answers.labels == y) > 0.93
    assert set(runtime.replay(*visits([0, 2])).concepts) == {1}


def test_without_correction_only_stored_concepts_answer_and_kept_ones_wait():
    runtime = device([1])
    kept = runtime.kept
    runtime.correct(False)
    assert set(runtime.replay(*visits([1, 2])).concepts) == {0} and runtime.kept == kept
    runtime.correct(True)
    assert recovery(runtime, 1) > 0.93


def test_a_forgotten_concept_frees_its_place_and_its_pin():
    runtime = device([1, 2])
    runtime.pin(2)
    runtime.forget_concept(2)
    assert list(runtime.kept) == [1] and runtime.replay(*visits([1])).concepts[[0, -1]].tolist() == [0, 1]
    for call, number in (runtime.pin, 2), (runtime.pin, 5), (runtime.forget_concept, 0), (runtime.forget_concept, 6):
        with pytest.raises(Refusal, match="ARGUMENT"):
            call(number)
    runtime.forget_concept(None)
    assert runtime.kept == {} and runtime.novelty == 0


def test_kept_concepts_are_restored_and_another_model_is_told_that_they_are_not():
    runtime, (x, y) = device([1, 2, 0]), visits([2, 1], seed=1)
    saved, other = runtime.save(), Runtime(encode(MODEL))
    assert other.restore(saved) and other.kept == runtime.kept
    assert np.array_equal(other.replay(x, y).fields, runtime.replay(x, y).fields)
    assert encode_state(decode_state(saved, MODEL), MODEL) == saved
    with pytest.raises(Refusal) as refusal:
        Runtime(encode(replace(MODEL, weights=-MODEL.weights))).restore(saved)
    assert refusal.value.status is Status.FOREIGN


@pytest.mark.parametrize("change", [{"trust": 255}, {"leader": 6}, {"age": -1}, {"idle": -1}, {"parent": 1}])
def test_a_pool_with_a_word_out_of_range_is_dropped(change):
    state = decode_state(device([1]).save(), MODEL)
    pool = state.parts["pool"]
    vars(pool if {"trust", "leader"} & set(change) else pool.places[1]).update(change)
    saved, runtime = encode_state(state, MODEL), Runtime(encode(MODEL))
    assert not runtime.restore(saved) and not twin_of(encode(MODEL)).restore(saved) and runtime.kept == {}
    with pytest.raises(Refusal, match="out of range"):
        decode_state(saved, MODEL)


@pytest.mark.parametrize("places", [1, 2])
def test_c_equals_the_twin_as_concepts_are_kept_and_replaced(places):
    rows = Block(*visits([1, 2, 0, 1, ~1, 3, 2], 120, wrong=0.03))
    assert parity.compare(encode(planes_model(places)), [rows]) == parity.Parity(len(rows))


@pytest.mark.parametrize("seed", range(24))
def test_c_equals_the_twin_under_calls_in_any_order(seed):
    model, random = pooled(random_model(seed), seed), np.random.default_rng(seed)
    runtime, twin = Runtime(encode(model)), twin_of(encode(model))
    for number, row in enumerate(random_rows(seed, 300, 4)):
        label, bits = (number // 60 + int(row[0] > 0)) % len(model.schema.classes), row.view(np.uint32).tolist()
        assert parity.on_runtime(runtime, row, parity.Action.STEP, 0)[:3] == twin.step(bits).fields()[:3]
        if number % 100 < 90:
            runtime.feedback(row, label)
            twin.feedback(bits, label)
        place = model.concepts + int(random.integers(model.pool.places + 1))
        calls = [("pin", None), ("pin", place), ("pin", 0), ("correct", number % 4 > 0), ("forget_concept", place)]
        for name, argument in calls[random.integers(100) :][:1]:
            refused = []
            for call in getattr(runtime, name), getattr(twin.core, name, twin.core.pool.forget):
                try:
                    call(argument)
                except (Refusal, ValueError):
                    refused.append(call)
            assert len(refused) != 1
        assert runtime.save() == twin.save()
        assert (runtime.novelty, runtime.kept) == (twin.core.novelty, twin.core.pool.kept())
