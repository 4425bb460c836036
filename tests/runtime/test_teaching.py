"""The C runtime's teaching against the twin and plain arithmetic."""

from dataclasses import replace

import numpy as np
import pytest
from model.test_encoding import status_of
from models import random_model, random_rows, teachable

from edgefourier.logs.schema import Block
from edgefourier.model import Refusal, Status, decode, decode_state, encode
from edgefourier.model.envelope import seal
from edgefourier.model.teaching import MAX_EXAMPLES
from edgefourier.runtime import Runtime, check
from edgefourier.runtime.parity import compare
from edgefourier.runtime.twin import twin_of

MODEL = teachable(random_model(2, classes=3, terms=12), spare=2, axes=4)
X = random_rows(0, 200, 4)


def taught(model=MODEL, labels=(0, 1, 4)):
    runtime = Runtime(encode(model))
    runtime.teach(X, np.resize(labels, len(X)))
    return runtime


@pytest.mark.parametrize("seed", range(24))
def test_c_and_the_twin_agree_as_a_model_is_taught(seed):
    model = teachable(random_model(seed, version=3), seed, axes=(0, 31)[seed] if seed < 2 else None)
    y = np.random.default_rng(seed).integers(-1, len(model.schema.classes), 100, np.int32)
    parity = compare(encode(model), [Block(random_rows(seed, len(y), 4), y)])
    assert (parity.rows, parity.detail) == (len(y), "")


def test_a_taught_device_answers_with_the_nearest_average():
    y, teaching = np.arange(len(X)) % 5, MODEL.teaching
    positions = teaching.space.positions(MODEL.terms, X)
    weights = teaching.weights[:, None] / 16
    means = (np.array([positions[y == c].sum(axis=0) for c in range(5)]) + weights * teaching.means) / (40 + weights)
    distances = np.square(positions[:, None] - np.floor(means + 0.5)).sum(axis=2)
    device = Runtime(encode(replace(MODEL, teaching=replace(teaching, cautious=False))))
    device.teach(X, y)
    answers = device.predict(X)
    assert (answers.distances == distances.min(axis=1)).all() and (answers.labels == distances.argmin(axis=1)).all()


@pytest.mark.parametrize(
    ("count", "threshold", "weight"), [(1, 65535, 16), (5, 65535, 80), (64, 65535, 512), (5, 0, 1)]
)
def test_a_cautious_mean_moves_no_farther_for_a_take_than_for_one_example(count, threshold, weight):
    teaching = replace(MODEL.teaching, weights=np.uint8([16, 0, 0, 0, 0]), threshold=threshold, cautious=True)
    device, point = Runtime(encode(replace(MODEL, teaching=teaching))), teaching.space.positions(MODEL.terms, X[:1])[0]
    device.teach(X[[0] * count], [0] * count)
    mean = np.average([point, teaching.means[0]], axis=0, weights=[16 * count, weight])
    assert device.predict(X[:1]).distances[0] == np.square(point - np.floor(mean + 0.5)).sum()


def test_with_nothing_taught_the_answers_are_the_concepts_and_never_a_spare_class():
    plain, answers = Runtime(encode(replace(MODEL, teaching=None))).predict(X), Runtime(encode(MODEL)).predict(X)
    assert (answers.table == plain.table).all() and (answers.losses[:, 3:] >= 4096).all()


def test_the_order_of_examples_does_not_matter():
    other, order = Runtime(encode(MODEL)), np.random.default_rng(0).permutation(len(X))
    other.teach(X[order], np.resize([0, 1, 4], len(X))[order])
    assert other.save() == taught().save() != Runtime(encode(MODEL)).save()


def test_forgetting_leaves_no_trace():
    device, fewer, twin = taught(), Runtime(encode(MODEL)), twin_of(encode(MODEL))
    fewer.teach(X[::3], np.zeros(len(X[::3])))
    device.forget(1)
    device.forget(4)
    assert device.save() == fewer.save() and (device.predict(X).losses == fewer.predict(X).losses).all()
    device.forget(None)
    row = X[0].view(np.uint32).tolist()
    twin.part("teach").teach(row, 4)
    twin.part("teach").forget(4)
    assert device.examples == [0] * 5 and device.predict(X).losses[0].tolist() == twin.predict(row).losses
    assert status_of(device.forget, 5) == Status.ARGUMENT and device.teach(X[:1], [5]) == 1


def test_a_full_class_at_the_greatest_position_takes_no_more_and_keeps_its_mean():
    space = replace(MODEL.teaching.space, axes=np.full((4, 1), 127, np.int8), shift=0)
    model = replace(MODEL, teaching=replace(MODEL.teaching, space=space))
    device, rows = Runtime(encode(model)), np.zeros((MAX_EXAMPLES + 9, 4), np.float32)
    assert device.teach(rows, np.full(len(rows), 3)) == 9
    assert decode_state(device.save(), model).parts["teach"][3, :2].tolist() == [MAX_EXAMPLES, 255 * MAX_EXAMPLES]
    assert device.restore(device.save()) and device.predict(rows[:1]).distances[0] == 0


def test_an_unfamiliar_row_is_neither_observed_nor_learnt_from():
    device = Runtime(encode(MODEL))
    fresh, far = device.save(), device.predict(X).distances > MODEL.teaching.threshold
    device.replay(X[far], np.arange(far.sum()) % 3)
    device.observe(X[far][0])
    device.feedback(X[far][0], 1)
    assert far.any() and device.save() == fresh
    device.observe(X[~far][0])
    assert device.save() != fresh


def test_examples_carry_over_to_a_model_with_the_same_axes_and_spare_classes_follow_its_own():
    teaching = MODEL.teaching
    more = replace(teaching, weights=np.insert(teaching.weights, 3, 8), means=np.insert(teaching.means, 3, 9, axis=0))
    device = Runtime(encode(replace(random_model(6, classes=4, terms=12), teaching=more)))
    assert device.restore(taught().save()) is False and device.examples == [67, 67, 0, 0, 0, 66]


@pytest.mark.parametrize(
    "changes",
    [
        {"space": replace(MODEL.teaching.space, fingerprint=1)},
        {"weights": MODEL.teaching.weights[:4], "means": MODEL.teaching.means[:4]},
    ],
    ids=["other axes", "no place"],
)
def test_examples_that_cannot_carry_over_are_refused_and_change_nothing(changes):
    device = taught(replace(MODEL, teaching=replace(MODEL.teaching, **changes)), labels=[2])
    before = device.save()
    assert status_of(device.restore, taught().save()) == Status.FOREIGN and device.save() == before


def test_c_takes_whole_just_the_changed_states_that_python_takes():
    saved, device, verdicts = taught().save(), Runtime(encode(MODEL)), set()
    for at in range(len(saved) - 5):
        for byte in 0, 4, 255:
            data, status = seal(saved[:at] + bytes([byte]) + saved[at + 1 : -5]), Status.OK
            try:
                status = Status.OK if device.restore(data) else Status.PARTIAL
            except Refusal as refusal:
                status = refusal.status
            verdicts.add(status)
            assert (status == Status.OK) == (status_of(decode_state, data, MODEL) == Status.OK)
    assert verdicts >= {Status.OK, Status.FORMAT, Status.VERSION, Status.DAMAGED, Status.PARTIAL}


def test_no_torn_write_restores():
    old, new, device = taught(labels=[1]).save(), taught().save(), Runtime(encode(MODEL))
    torn = {new[:cut] + old[cut:] for cut in range(len(new))} - {old, new}
    assert {status_of(device.restore, data) for data in torn} == {Status.DAMAGED}


def test_c_and_python_give_the_same_verdict_on_a_changed_section():
    data, verdicts = encode(teachable(random_model(2, terms=6), 5, axes=2)), set()
    for at in range(37, 9 + int.from_bytes(data[7:9])):
        for byte in 0, 1, 16, 32, 255:
            changed = seal(data[:at] + bytes([byte]) + data[at + 1 : -5])
            verdicts.add(status := status_of(check, changed))
            assert status == status_of(decode, changed)
            assert status or encode(decode(changed)) == changed
    assert verdicts == {Status.OK, Status.FORMAT, Status.PART}
