"""Adapting must never leave a device much worse off than the same model with no labels."""

import numpy as np
import pytest

import edgefourier
from edgefourier.runtime import Runtime

ROWS, SETTLED, MOST_LOSS = 4000, 400, 0.03


def machine(seed):
    """Faults come in runs, and now and then the second input stops counting."""
    random = np.random.default_rng(seed)
    y = (random.random(ROWS) < 0.4).repeat(random.integers(10, 31, ROWS))[:ROWS].astype(np.int32)
    x = random.normal(y[:, None] * [1.5, 1, 0], 1).astype(np.float32)
    x[:, 1] -= 2 * y * (np.arange(ROWS) // 500 % 4 == 3)
    return x, y


X, Y = machine(1)
AT = np.arange(ROWS)


@pytest.fixture(scope="module")
def model():
    return edgefourier.pack(*machine(0))


def accuracy(model, labels, before=0):
    x = np.concatenate([np.tile(X.max(axis=0), (before, 1)), X])
    answers = Runtime(bytes(model)).replay(x, np.pad(labels, (before, 0), constant_values=-1)).labels[before:]
    return np.mean(answers[SETTLED:] == Y[SETTLED:])


WRONG = np.random.default_rng(2).random(ROWS) < 0.2
CASES = {
    "one wrong label": np.where(AT < 1, 1 - Y, -1),
    "ten wrong labels": np.where(AT < 10, 1 - Y, -1),
    "a hundred wrong labels": np.where(AT < 100, 1 - Y, -1),
    "labels stop": np.where(AT < 200, Y, -1),
    "one in five is wrong": np.where(AT % 10 == 9, Y ^ WRONG, -1),
    "only one class is named": np.where((AT % 10 == 9) & (Y == 0), Y, -1),
}


@pytest.mark.parametrize("case", CASES)
def test_labels_that_go_wrong_cost_little(model, case):
    plain = accuracy(model, np.full(ROWS, -1))
    assert accuracy(model, CASES[case]) > plain - MOST_LOSS and plain > 0.8


@pytest.mark.parametrize("inputs", [6, 10])
def test_wrong_labels_that_outnumber_a_rare_class_cost_little(inputs):
    random = np.random.default_rng(inputs)
    x = random.normal(size=(3 * ROWS, inputs)).astype(np.float32)
    heights = x @ random.normal(size=inputs)
    y = (heights > np.quantile(heights, 0.95)).astype(np.int32)
    model, x, y = bytes(edgefourier.pack(x[:ROWS], y[:ROWS])), x[ROWS:], y[ROWS:]
    given = np.where(np.arange(len(y)) % 10 == 9, y ^ (random.random(len(y)) < 0.2), -1)
    device = Runtime(model)
    assert np.mean(device.replay(x, given).labels == y) > np.mean(Runtime(model).predict(x).labels == y) - 0.01
    assert device.kept == {}


def test_a_stuck_sensor_leaves_no_trace(model):
    assert accuracy(model, np.full(ROWS, -1), before=300) == accuracy(model, np.full(ROWS, -1))


def test_an_alarm_is_still_raised_after_a_million_rows_of_the_fault(model):
    faulty = X[(Y == 1) & (AT // 500 % 4 != 3)][:1000]
    raised = Runtime(bytes(model)).replay(np.tile(faulty, (1000, 1)), np.full(1_000_000, -1)).labels == 1
    assert raised[-1000:].mean() >= raised[:1000].mean() > 0.85


def test_only_a_model_that_was_asked_to_can_learn_a_lasting_class_away(model):
    random = np.random.default_rng(0)
    y = random.integers(2, size=ROWS)
    x = random.normal(y + np.sin(AT / 300), 0.3)[:, None]
    unasked, asked = (edgefourier.pack(x, y, label_every=0, steady_shares=each) for each in (False, True))
    warned = ["LEARNT AWAY" in " ".join(each.summary.adapting) for each in (model, unasked, asked)]
    assert warned == [False, False, True]


def test_a_model_says_how_it_adapts(model):
    words = " ".join(model.summary.adapting)
    assert "assumes that most labels are right" in words and "once they have named two classes" in words
    still = edgefourier.pack(X[::20], Y[::20], label_every=0)
    assert still.summary.adapting == ("It does not adapt: a row always gets the same class.",)
