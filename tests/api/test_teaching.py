"""Teaching as a user meets it, on simulated wearers."""

import pickle

import numpy as np
import pandas as pd
import pytest
from users import POSES, machine, pose_model, shaker, steps, wearer, wearers

import edgefourier
from edgefourier import Device, EdgefourierError, EdgefourierWarning

NEW = range(20, 32)
pytestmark = pytest.mark.filterwarnings("ignore:the new model needs")


def features(frame):
    return frame[list("abcdef")]


def accuracy(device, frame):
    return np.mean(device.predict_many(features(frame)).label == frame.pose)


def taught(number, rows=25, model=None, poses=POSES):
    device = Device(model or pose_model())
    device.teach_many(wearer(number, poses=poses)[:rows])
    return device


def test_teaching_helps_new_wearers_about_as_much_as_pack_forecast():
    scores = [[accuracy(taught(n, rows, poses=POSES[:4]), wearer(n)[25:]) for rows in (4, 20)] for n in NEW]
    untaught = np.mean([accuracy(Device(pose_model()), wearer(n)[25:]) for n in NEW])
    (one, five), forecast = np.mean(scores, axis=0), pose_model().forecast.teaching
    assert untaught + 0.03 < one < five
    assert (forecast.taught_one, forecast.taught_five) == pytest.approx((one, five), abs=0.04)


def test_taught_confidence_is_calibrated():
    pairs = [(taught(n, 4, poses=POSES[:4]).predict_many(features(wearer(n))), wearer(n).pose) for n in NEW]
    right = np.mean([answers.label == truth for answers, truth in pairs])
    assert np.mean([answers.confidence for answers, _ in pairs]) == pytest.approx(right, abs=0.03)


def test_a_new_label_takes_the_spare_class_until_it_is_forgotten():
    device, rows = taught(20), wearer(20, poses=POSES)[25:]
    assert device.examples == dict.fromkeys(POSES, 5) and accuracy(device, rows[rows.pose == "wave"]) > 0.9
    assert device.probabilities(features(rows)).shape == (len(rows), 5)
    assert accuracy(pickle.loads(pickle.dumps(device)), rows) == accuracy(device, rows)
    with pytest.raises(EdgefourierError, match=r"'clap' is not one of the classes .* no spare class is free"):
        device.teach(features(rows).iloc[0], "clap")
    device.forget("wave")
    assert device.classes[-1] == "spare 1" and "spare 1" not in device.predict_many(features(rows)).label
    device.teach(features(rows).iloc[0], "clap")
    assert device.predict(features(rows).iloc[0]).label == "clap"


@pytest.mark.parametrize("label_every", [0, 1])
def test_evaluate_scores_a_class_that_it_was_taught(tmp_path, label_every):
    examples, rows = wearer(20, poses=POSES)[:25], wearer(20, poses=POSES)[25:]
    report = tmp_path / "page.html" if label_every else None
    scores = edgefourier.evaluate(pose_model(), rows, teach=examples, label_every=label_every, report=report)
    answers = taught(20).replay(rows, **{} if label_every else {"y": [None] * len(rows), "ignore": "pose"}).label
    assert scores.accuracy == np.mean(answers == rows.pose) and not scores.unknown_labels
    assert scores.recall["wave"] == np.mean(answers[rows.pose == "wave"] == "wave") > 0.9
    assert report is None or "wave as wave" in report.read_text("utf-8")


def test_labels_that_are_numbers_stay_numbers_beside_a_spare_class():
    device = Device(edgefourier.pack(steps([1, 2]), spare_classes=2))
    device.teach([500], 7)
    assert device.predict_many([[1.5], [11.5], [500]]).label.tolist() == [1, 2, 7]
    device.restore(device.save())
    assert device.predict_many([[1.5], [500]]).label.tolist() == [1, "spare 1"]


def test_teaching_one_class_leaves_the_others_to_concepts_that_follow_feedback():
    model, later = edgefourier.pack(machine(), label_every=5, spare_classes=1), machine(seed=1)
    device = Device(model)
    device.teach({"load": 500, "site": "gate", "hum": 50}, "jammed")
    assert model.summary.concepts > 1 and np.mean(device.replay(later).label == later.state) > 0.9
    assert device.predict({"load": 400, "site": "gate", "hum": 50}).label == "jammed"


def test_a_faulty_log_teaches_nothing():
    device, lesson = Device(pose_model()), wearer(20).astype({"a": object})
    lesson.loc[150, "a"] = "loose"
    with pytest.raises(EdgefourierError, match="loose"):
        device.teach_many(lesson)
    assert not any(device.examples.values())


@pytest.mark.parametrize("rate", [0.04, 0.2])
def test_false_alarms_come_near_the_stated_rate_or_below(rate):
    model = edgefourier.pack(wearers(range(30), rows=60), group="wearer", false_alarms=rate, label_every=0)
    alarms = Device(model).predict_many(features(wearers(range(40, 140), rows=40))).unfamiliar > 1
    assert rate / 5 < alarms.mean() < 1.5 * rate


def test_a_class_that_was_never_taught_is_less_familiar_than_those_that_were():
    pairs = []
    for number in NEW:
        rows, device = wearer(number, poses=POSES), Device(pose_model())
        device.teach_many(rows[:25][rows.pose[:25] != "wave"])
        unfamiliar, new = device.predict_many(features(rows[25:])).unfamiliar, rows.pose[25:] == "wave"
        pairs.append(np.mean(unfamiliar[new][:, None] > unfamiliar[~new]))
    assert np.mean(pairs) > 0.9


def test_wild_readings_in_the_log_do_not_blind_the_threshold():
    log = wearers(range(6), rows=400)
    log.loc[:39, "a"] = 500
    log.loc[[500, 901, 1302, 1703], "b"] = 500
    model = edgefourier.pack(log, group="wearer", teachable=True, label_every=0)
    assert model.summary.teaching.threshold < 4 * pose_model().summary.teaching.threshold


@pytest.mark.parametrize("reading", [0, 4095, np.nan], ids=["stuck", "saturated", "dead"])
def test_one_broken_input_is_unfamiliar_and_changes_nothing(reading):
    device, broken = Device(pose_model()), wearer(20).assign(c=reading)
    fresh = device.save()
    assert (device.replay(broken).unfamiliar > 1).all() and device.save() == fresh


def test_a_stuck_saturated_or_noisy_accelerometer_is_unfamiliar():
    model, good = edgefourier.pack(shaker(6), window=64, recording="take", teachable=True), shaker(seed=1)
    noise = np.random.default_rng(0).normal(0, 2, len(good))
    assert np.mean(edgefourier.predict(model, good, recording="take").unfamiliar > 1) < 0.06
    for broken in good.assign(ax=0, az=1), good.assign(ax=16, az=16), good.assign(ax=noise, az=noise[::-1]):
        assert (edgefourier.predict(model, broken, recording="take").unfamiliar > 1).all()


def test_examples_survive_an_update_packed_like_the_model_even_with_a_class_added():
    saved, rows = taught(20, 20, poses=POSES[:4]), wearer(20)[25:]
    saved.teach(np.full(6, 500), "dropped")
    with pytest.warns(EdgefourierWarning, match="added the class 'wave'"):
        update = edgefourier.pack(wearers(range(9, 18), poses=POSES), group="wearer", like=pose_model())
    device = Device(update)
    assert device.restore(saved.save()) is False and list(device.examples.values()) == [5, 5, 5, 5, 0, 1]
    assert accuracy(device, rows) > accuracy(saved, rows) - 0.03 and device.predict(np.full(6, 500)).label == "spare 1"
    assert update._contents.fingerprint != pose_model()._contents.fingerprint
    with pytest.raises(EdgefourierError, match="other axes"):
        Device(edgefourier.pack(wearers(range(4)), group="wearer", spare_classes=1)).restore(saved.save())


def test_merge_makes_a_concept_of_a_taught_wearer():
    number = min(NEW, key=lambda n: accuracy(Device(pose_model()), wearer(n)))
    device, rows = taught(number, 20, poses=POSES[:4]), wearer(number)[25:]
    merger = edgefourier.merge(pose_model(), [device.save()])
    [verdict], fresh = merger.verdicts, Device(merger.model)
    fresh.pin(verdict.concept)
    assert (verdict.fate, verdict.labels) == ("added", 20)
    assert accuracy(fresh, rows) > accuracy(device, rows) - 0.02 > accuracy(Device(pose_model()), rows)
    assert Device(merger.model).restore(device.save()) is False


def test_merge_stores_a_spare_class_on_which_most_devices_agree():
    devices = [Device(pose_model()) for _ in range(3)]
    for device, row in zip(devices, ([90, 10] * 3, [91, 11] * 3, [10, 90] * 3), strict=True):
        device.teach(row, "new")
    merger = edgefourier.merge(pose_model(), [device.save() for device in devices])
    assert [verdict.fate for verdict in merger.verdicts] == ["added", "added", "weak"]
    for model in merger.model, edgefourier.pack(wearers(range(3)), group="wearer", like=merger.model):
        answer = Device(model).predict([90, 10] * 3)
        assert answer.label == "spare 1" and answer.unfamiliar < 1


@pytest.mark.parametrize(("max_bytes", "max_ram"), [(300, 200), (700, 4096), (1500, 300)])
def test_a_wide_teachable_model_keeps_to_its_budgets(max_bytes, max_ram):
    log = pd.concat([machine(900), pd.DataFrame(np.random.default_rng(0).random((900, 60))).add_prefix("n")], axis=1)
    summary = edgefourier.pack(log, label="state", spare_classes=1, max_bytes=max_bytes, max_ram=max_ram).summary
    assert summary.teaching and summary.bytes <= max_bytes and sum(summary.ram.values()) <= max_ram


def test_a_log_of_a_few_rows_is_teachable_with_no_forecast():
    model = edgefourier.pack(steps(["a", "b"], 6), teachable=True)
    assert (
        model.forecast is None and Device(model).predict([1.5]).unfamiliar < 1 < Device(model).predict([99]).unfamiliar
    )
