"""The C runtime against the twin."""

from dataclasses import replace

import numpy as np
import pytest
from models import random_model, random_rows
from states import encode_state

from edgefourier.logs.schema import Block
from edgefourier.model import Factor, Kind, decode_state, encode
from edgefourier.model.terms import term_values
from edgefourier.runtime import Runtime, parity
from edgefourier.runtime.native import ANSWER
from edgefourier.runtime.twin import core as twin
from edgefourier.runtime.twin import twin_of
from edgefourier.runtime.twin.parts import ANSWER_FIELDS


def random_block(seed, model, rows):
    labels = np.random.default_rng(seed).integers(-1, len(model.schema.classes), rows, np.int32)
    return Block(random_rows(seed, rows, len(model.schema.inputs)), labels)


@pytest.mark.parametrize("seed", range(120))
@pytest.mark.slow
def test_c_equals_the_twin_on_generated_models(seed):
    model = random_model(seed)
    assert parity.compare(encode(model), [random_block(seed, model, 100)]) == parity.Parity(100)


@pytest.mark.parametrize("shape", [{"classes": 254, "terms": 3}, {"terms": 511}, {"concepts": 255, "terms": 4}])
@pytest.mark.parametrize("seed", [0, 1])
def test_c_equals_the_twin_at_the_limits(seed, shape):
    model = random_model(seed, **shape)
    assert parity.compare(encode(model), [random_block(seed, model, 10)]) == parity.Parity(10)


@pytest.mark.parametrize("weight", [-128, 127])
@pytest.mark.parametrize("score_shift", [0, 17])
def test_the_largest_sums_do_not_overflow(weight, score_shift):
    model = random_model(0, classes=2, terms=511, concepts=2)
    weights = np.full_like(model.weights, weight)
    model = replace(
        model,
        terms=(Factor(Kind.ABOVE, 0, 0, -128, -128),) * 510,
        weights=weights,
        gates=np.stack([weights[0, 0], ~weights[0, 0]]),
        corrected=511,
        adaptation=replace(model.adaptation, step_shift=0, score_shift=score_shift, gate_shift=0, penalty_cap=255),
    )
    assert parity.compare(encode(model), [random_block(0, model, 30)]) == parity.Parity(30)


@pytest.mark.parametrize("seed", range(40))
def test_c_equals_the_twin_under_calls_in_any_order(seed):
    model, random = random_model(seed), np.random.default_rng(seed)
    runtime, oracle = Runtime(encode(model)), twin_of(encode(model))
    nearly_full = encode_state(replace(decode_state(runtime.save(), model), labels=32760), model)
    assert runtime.restore(nearly_full) and oracle.restore(nearly_full)
    for row in random_rows(seed, 120, 4):
        label, age = int(random.integers(len(model.schema.classes))), int(random.choice([0, 20, 255, 256, 65535]))
        concept = int(random.integers(model.concepts)) if random.random() < 0.5 else None
        action = random.choice(["observe", "feedback", "pin", "correct"], p=[0.3, 0.6, 0.06, 0.04])
        for device, values in (runtime, row), (oracle, row.view(np.uint32).tolist()):
            arguments = {"observe": [values], "feedback": [values, label, age], "pin": [concept], "correct": [age > 0]}
            owner = oracle.core if device is oracle and action in ("pin", "correct") else device
            getattr(owner, action)(*arguments[action])
        assert runtime.save() == oracle.save()
        assert runtime.novelty == oracle.core.novelty


def test_a_difference_is_reported_with_its_row(monkeypatch):
    model = random_model(2)
    monkeypatch.setattr(twin, "probability", lambda loss: 32768 >> (loss >> 8))
    found = parity.compare(encode(model), [random_block(0, model, 100)])
    assert found.first_difference == found.rows < 100
    assert "C has" in found.detail


@pytest.mark.parametrize("seed", range(20))
def test_the_packer_sees_the_terms_that_the_device_does(seed):
    model, x = random_model(seed, terms=20), random_rows(seed, 200, 4)
    oracle = twin.Core(encode(model))
    assert term_values(model.terms, x).T.tolist() == [oracle.values(row) for row in x.view(np.uint32).tolist()]


def test_the_twin_s_answer_has_the_fields_of_c_s():
    assert ANSWER.names == ANSWER_FIELDS


@pytest.mark.parametrize("seed", range(4))
def test_c_equals_the_twin_on_a_model_of_one_class(seed):
    model = replace(random_model(seed, classes=2), schema=replace(random_model(seed).schema, classes=("ok",)))
    assert parity.compare(encode(model), [random_block(seed, model, 30)]) == parity.Parity(30)


def test_the_integer_softmax_is_within_a_percent_of_the_real_one():
    model = random_model(0, classes=7)
    oracle = twin.Core(encode(replace(model, adaptation=replace(model.adaptation, loss_cap=255))))
    for scores in np.random.default_rng(0).integers(-1000, 1000, (200, 7)):
        exact = np.exp2(scores / 256) / np.exp2(scores / 256).sum()
        assert [twin.probability(loss) / 32768 for loss in oracle._losses(scores.tolist())] == pytest.approx(
            exact, abs=0.01
        )


@pytest.mark.parametrize("start", [32767, 255, 1])
def test_decay_is_alike_for_both_signs_and_reaches_zero(start):
    for _ in range(2000):
        assert twin.decay(-start, 8) == -twin.decay(start, 8)
        start = twin.decay(start, 8)
    assert start == 0
