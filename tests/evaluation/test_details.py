from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_score
from users import machine, machine_model, pose_model, shaker, shaker_model, wearer

import edgefourier
from edgefourier.api.windows import open_for
from edgefourier.evaluation.details import Outcomes, Traits
from edgefourier.evaluation.schedule import Schedule
from edgefourier.evaluation.trial import run_trials
from edgefourier.model import encode


def watch(model, log, watcher):
    run_trials(bytes(model), open_for(model, log, None, {}).blocks(), [Schedule()], [watcher.add])
    return watcher


def test_precision_and_each_groups_accuracy_are_those_of_the_predictions(monkeypatch):
    monkeypatch.setattr("edgefourier.logs.schema.BLOCK_CELLS", 1000)
    rows = machine(1500, seed=1).assign(unit=np.resize(np.repeat(["z9", "007", "", "=1+1"], 130), 1500))
    rows.loc[::7, "state"] = None
    result, answers = (
        edgefourier.evaluate(machine_model(), rows, group="unit", label_every=1),
        edgefourier.predict(machine_model(), rows),
    )
    frozen = edgefourier.Device(machine_model()).predict_many(rows).label
    scored = rows.assign(answer=answers.label, hit=answers.label == rows.state, frozen=frozen == rows.state).dropna()
    assert list(result.precision.values()) == precision_score(scored.state, scored.answer, average=None).tolist()
    expected = {name: (len(own), own.hit.mean(), own.frozen.mean()) for name, own in scored.groupby("unit", sort=False)}
    assert [(name, tuple(vars(own).values())) for name, own in result.groups.items()] == list(expected.items())
    assert edgefourier.evaluate(machine_model(), rows).groups == {}


def test_windows_are_scored_by_group_too():
    result = edgefourier.evaluate(shaker_model(), shaker(1, seed=1), group="take")
    assert {name: own.rows for name, own in result.groups.items()} == {"0": 11, "1": 11, "2": 11}


@pytest.mark.filterwarnings("ignore:.*is not one of the classes")
def test_answering_a_spare_class_is_a_miss():
    device, rows = edgefourier.Device(pose_model()), wearer(20, 100, ("fist", "wave"))
    contents, x = pose_model()._contents, rows[rows.pose == "wave"][list("abcdef")].to_numpy(np.float32)
    weights, means = contents.teaching.weights.copy(), contents.teaching.means.copy()
    weights[-1], means[-1] = 16, contents.teaching.space.positions(contents.terms, x).mean(axis=0)
    merged = edgefourier.Model(
        encode(replace(contents, teaching=replace(contents.teaching, weights=weights, means=means)))
    )
    for log in rows, rows.replace("wave", "fist"):
        result, answers = edgefourier.evaluate(merged, log), edgefourier.predict(merged, log).label
        assert result.accuracy == np.mean(answers == log.pose) <= 0.5
    assert result.confusion["fist"]["spare 1"] == np.sum(answers == device.classes[-1]) > 40


def test_outcomes_count_each_answer_by_time_and_by_confidence():
    rows = machine(1024, seed=1)
    rows.loc[::5, "state"] = None
    outcomes, answers = watch(machine_model(), rows, Outcomes(2)), edgefourier.predict(machine_model(), rows)
    judged, right = rows.state.notna().to_numpy(), (answers.label == rows.state).to_numpy()
    levels = (255 * answers.confidence).round().astype(int)
    for column, chosen in enumerate([right, judged & ~right, ~judged]):
        worn = chosen & (answers.label == "worn")
        assert outcomes.in_time[:, 1, column].tolist() == worn.reshape(512, 2).sum(axis=1).tolist()
        if column < 2:
            assert outcomes.by_confidence[:, column].tolist() == np.bincount(levels[chosen], minlength=256).tolist()
    assert outcomes.confidence == pytest.approx(answers.confidence[judged].mean())


def test_a_tone_and_a_knock_are_told_apart_by_their_own_channels():
    model, log = shaker_model(), shaker(seed=1)
    traits, [block] = watch(model, log, Traits(model._contents)), open_for(model, log, None, {}).blocks()
    means, deviations = traits.spreads
    for number, channel in (0, "ax"), (1, "az"):
        (bits, higher), own, still = traits.contrast(number, [2]), block.x[block.y == number], block.x[block.y == 2]
        assert channel in model.summary.inputs[bits.argmax()] and (higher == (own.mean(0) > still.mean(0))).all()
        assert np.allclose([means[number], deviations[number]], [own.mean(0), own.std(0)], 1e-3, 1e-2)


def test_the_features_bits_add_up_to_the_move_in_the_runtimes_odds():
    contents, log = shaker_model()._contents, shaker(seed=1)
    contents = replace(contents, adaptation=replace(contents.adaptation, loss_cap=255, score_shift=12))
    model = edgefourier.Model(encode(contents))
    traits, [block] = watch(model, log, Traits(contents)), open_for(model, log, None, {}).blocks()
    odds = np.log2(edgefourier.Device(model).probabilities(log)) @ [1, -1, 0]
    moved = odds[block.y == 0].mean() - odds[block.y == 1].mean()
    assert traits.contrast(0, [1])[0].sum() == pytest.approx(moved, abs=0.02) and moved > 0.2
