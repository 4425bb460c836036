"""When a device believes its labels, on models that are built by hand."""

from dataclasses import replace

import numpy as np
import pytest
from models import random_model, random_rows

from edgefourier.learning import Predicate
from edgefourier.logs.schema import Input, Schema
from edgefourier.model import Adaptation, Model, decode, decode_state, encode
from edgefourier.packing.spectra import sign
from edgefourier.runtime import Runtime

PATIENCE = 50
X = np.random.default_rng(0).normal(size=(3000, 2)).astype(np.float32)
FIRST, SECOND = (X > 0).astype(np.int32).T
NONE = np.full(len(X), -1, np.int32)


def device():
    """Concept 0 is a > 0, and concept 1 is b > 0."""
    terms = sign(Predicate(0, "above", 0)), sign(Predicate(1, "above", 0))
    weights = np.array([[[0, 64, 0]], [[0, 0, 64]]], np.int8)
    schema = Schema((Input("a"), Input("b")), "label", ("no", "yes"))
    return Runtime(encode(Model(schema, 1, terms, weights, None, 0, 3, Adaptation(step_shift=12, patience=PATIENCE))))


def until(row, labels):
    return np.where(np.arange(len(X)) < row, labels, NONE)


@pytest.mark.parametrize("taught", [SECOND, 1 - FIRST], ids=["another concept", "a correction"])
def test_once_labels_are_overdue_the_answers_are_those_of_a_device_that_had_none(taught):
    answers, untaught = device().replay(X, until(200, taught)), device().replay(X, NONE)
    assert (answers.labels == taught)[150 : 200 + PATIENCE].all()
    assert (answers.table == untaught.table)[200 + PATIENCE + 8 :].all()


def test_what_was_set_aside_returns_with_the_labels():
    taught = device()
    taught.replay(X, until(200, 1 - FIRST))
    for label in 0, 1:
        taught.feedback(X[np.argmax(label != FIRST)], label)
    assert (taught.predict(X).labels == 1 - FIRST).all()


def test_labels_that_are_steadily_rarer_than_expected_are_still_believed():
    every = 3 * PATIENCE
    rare = device()
    for _ in range(3):
        answers = rare.replay(X, np.where(np.arange(len(X)) % every == 0, SECOND, NONE))
    assert (answers.labels == SECOND).all()


@pytest.mark.parametrize("label", [0, 1])
def test_labels_of_one_class_teach_nothing(label):
    assert (device().replay(X, np.full_like(NONE, label)).labels == FIRST).all()


def test_labels_of_one_class_teach_nothing_after_a_pause_either():
    button = device()
    button.replay(X, until(200, FIRST))
    assert (button.replay(X, np.zeros_like(NONE)).labels == FIRST).all()


def test_a_pin_holds_without_labels():
    pinned = device()
    pinned.pin(1)
    assert (pinned.replay(X, NONE).labels == SECOND).all()


def test_restoring_replaces_a_pin_and_a_frozen_correction_as_the_header_says():
    runtime = device()
    saved = runtime.save()
    runtime.pin(1)
    runtime.correct(False)
    assert runtime.save() != saved
    runtime.restore(saved)
    assert runtime.save() == saved
    assert (runtime.predict(X).labels == FIRST).all()


@pytest.mark.parametrize(("patience", "labels_seen"), [(0, 0), (65535, -1)])
def test_a_silence_too_long_to_count_does_not_wrap(patience, labels_seen):
    model = random_model(2, classes=2, terms=2, concepts=1)
    model = replace(model, adaptation=replace(model.adaptation, patience=patience))
    runtime, x = Runtime(encode(model)), random_rows(0, 33_000, 4)
    labels = np.full(len(x), -1, np.int32)
    labels[:2] = 0, 1
    runtime.replay(x, labels)
    state = decode_state(runtime.save(), model)
    assert (state.silence, state.labels_seen) == (32767, labels_seen)


def test_a_model_of_format_1_believes_every_label_for_ever():
    old = Runtime(encode(replace(decode(device()._bytes), version=1)))
    assert (old.replay(X, until(200, np.ones_like(NONE))).labels[150:] == 1).all()
