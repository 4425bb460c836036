"""Alarms from a log of normal running alone."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import edgefourier
from edgefourier import Device, EdgefourierError, EdgefourierWarning

NAMES = ["rpm", "amps", "heat", "flow"]


def running(speed, rows=200, seed=0, **shifts):
    """Each input has a spread of 1, and speeds are 20 spreads apart."""
    x = np.random.default_rng([seed, speed]).normal(np.multiply([20, 20, 0, -20], speed) + 500, 1, (rows, 4))
    return pd.DataFrame(x + [shifts.get(name, 0) for name in NAMES], columns=NAMES)


def healthy(speeds=(1, 2, 3), seed=0):
    return pd.concat([running(speed, seed=seed + visit) for visit in range(3) for speed in speeds], ignore_index=True)


@cache
def model():
    return edgefourier.pack(healthy(), normal=True)


def alarms(device, rows):
    return np.mean(device.predict_many(rows).unfamiliar > 1)


@pytest.mark.parametrize("column", [np.linspace(5000, 5100, 1800).round(1), np.arange(1800) // 300], ids=["kWh", "run"])
def test_a_column_that_would_leave_its_range_for_good_is_refused(column):
    log = healthy().assign(total=column)
    with pytest.raises(EdgefourierError, match="'total' only ever moves one way"):
        edgefourier.pack(log, normal=True)
    assert edgefourier.pack(log, normal=True, ignore="total").summary.inputs == model().summary.inputs
    assert "total" in edgefourier.pack(log, normal=True, numeric="total").summary.inputs


@pytest.mark.parametrize("shuffled", [False, True])
def test_every_regime_is_normal_and_what_lies_between_them_is_not(shuffled):
    packed = edgefourier.pack(healthy().sample(frac=1, random_state=0), normal=True) if shuffled else model()
    device = Device(packed)
    assert alarms(device, healthy(seed=9)) < 0.01 and packed.alarm_forecast.false_alarms < 0.01
    assert alarms(device, running(1, rpm=10, amps=10, flow=-10)) == 1
    answer = device.predict(running(2, heat=12).iloc[0])
    assert (answer.label, answer.farthest) == ("alarm", "heat")
    assert len({device.predict(running(speed).mean()).concept for speed in (1, 2, 3)}) == 3


def test_a_unit_adds_its_own_regime_and_says_when_it_has_seen_enough():
    device = Device(model())
    device.teach_many(running(5, 60))
    assert not device.enough
    for _, row in running(5, 60, seed=1).iterrows():
        device.teach(row)
    assert device.enough and device.examples == {"normal": 120}
    assert alarms(device, pd.concat([healthy(seed=9), running(5, seed=9)])) < 0.01
    device.teach_many(running(7, 1))
    assert not device.enough
    device.forget()
    assert device.save() == Device(model()).save()


def test_a_unit_that_has_learnt_drops_the_regimes_of_other_units():
    fleet = pd.concat([running(speed).assign(unit=f"u{speed}") for speed in (1, 2, 3)])
    packed = edgefourier.pack(fleet, normal=True, group="unit")
    assert packed.alarm_forecast.false_alarms > 0.9 and packed.alarm_forecast.taught < 0.01
    device = Device(packed)
    assert alarms(device, running(2, seed=9)) < 0.02
    device.teach_many(running(1, seed=8))
    assert alarms(device, running(2, seed=9)) == 1


def test_a_fault_that_grows_slowly_is_not_learnt_away():
    device, log = Device(model()), running(1, 20_000)
    log["heat"] += np.linspace(0, 20, len(log))
    assert device.replay(log).alarm[-5000:].all() and alarms(device, running(1, heat=15)) == 1


def test_more_regimes_than_places_are_merged_however_long_it_learns():
    device, speeds = Device(model()), [10, 11, 20, 21, 30, 40, 50, 60, 70, 80]
    device.teach_many(pd.concat([running(speed, 2000, seed) for seed in range(4) for speed in speeds]))
    assert alarms(device, pd.concat([running(speed, seed=9) for speed in speeds])) < 0.01
    assert alarms(device, running(45)) == 1


def test_a_sensor_that_sticks_or_goes_missing_raises_an_alarm():
    assert Device(model()).replay(running(1, 20).assign(heat=500)).alarm[8:].all()
    assert alarms(Device(model()), running(1).assign(heat=np.nan)) == 1


def test_what_a_unit_learnt_outlives_an_update_and_comes_home():
    units = [Device(model()) for _ in range(3)]
    for seed, (unit, speed) in enumerate(zip(units, (5, 5, 1), strict=True)):
        unit.teach_many(running(speed, seed=seed + 10))
    updated = Device(edgefourier.pack(healthy((1, 2, 8), 4), like=model()))
    assert updated.restore(units[0].save()) is False  # only the regimes carry over
    assert alarms(updated, pd.concat([running(5, seed=9), running(8, seed=9)])) < 0.01
    with pytest.raises(EdgefourierError, match="other scales"):
        Device(edgefourier.pack(healthy() * 3, normal=True)).restore(units[0].save())
    merged = edgefourier.merge(model(), [unit.save() for unit in [*units, Device(model())]])
    assert [verdict.fate for verdict in merged.verdicts] == ["added", "added", "known", "weak"]
    assert merged.model.summary.regimes.stored == model().summary.regimes.stored + 1
    assert alarms(Device(merged.model), running(5, seed=9)) < 0.02


def test_evaluate_agrees_with_scikit_learn(tmp_path):
    log = pd.concat([running(1, seed=9).assign(label="OK"), running(1, heat=4.5).assign(label="<hot>")])
    scores = edgefourier.evaluate(model(), log, report=tmp_path / "page.html").alarms
    unfamiliar, faulty = edgefourier.predict(model(), log).unfamiliar, log.label != "OK"
    assert scores.auc == pytest.approx(roc_auc_score(faulty, unfamiliar))
    assert 0.1 < scores.f1 == pytest.approx(f1_score(faulty, unfamiliar > 1))
    assert scores.labels["<hot>"].farthest == "heat" and "&lt;hot&gt;" in (tmp_path / "page.html").read_text("utf-8")
    renamed = log.replace({"OK": "idle"}).rename(columns={"label": "state"})
    with pytest.raises(EdgefourierError, match="--healthy"):
        edgefourier.evaluate(model(), renamed, label="state")
    assert edgefourier.evaluate(model(), renamed, label="state", healthy="idle").alarms.f1 == scores.f1


def test_an_alarm_in_a_window_names_the_channel_and_the_band():
    random = np.random.default_rng(0)
    packed = edgefourier.pack(random.normal(0, 100, (100, 128, 2)).round(), normal=True, rate=800)
    window = random.normal(0, 100, (128, 2)).round()
    assert Device(packed).predict(window).label == "normal"
    window[:, 1] += 900 * (-1) ** np.arange(128)
    answer = Device(packed).predict(window)
    assert answer.alarm and packed.summary.signal.channels[1] in answer.farthest and "400 Hz" in answer.farthest
    assert Device(packed).predict_many(1000 * random.normal(0, 9, (30, 128, 2)).round()).alarm.all()


@pytest.mark.parametrize("budget", [400, 4096])
def test_the_budgets_hold(budget):
    summary = edgefourier.pack(healthy(), normal=True, max_bytes=budget, max_ram=budget).summary
    assert summary.bytes <= budget and sum(summary.ram.values()) <= budget


def test_mistakes_are_named():
    with pytest.raises(EdgefourierError, match="--normal"):
        edgefourier.pack(healthy().assign(label="ok"))
    with pytest.raises(EdgefourierError, match="--teachable is for classes"):
        edgefourier.pack(healthy(), normal=True, teachable=True)
    with pytest.raises(EdgefourierError, match="--max-ram 100 is too small"):
        edgefourier.pack(healthy(), normal=True, max_ram=100)
    with pytest.warns(EdgefourierWarning, match="learnt as normal"):
        edgefourier.pack(healthy().assign(label=["ok", "worn"] * 900), normal=True)


def test_it_is_an_outlier_detector():
    from sklearn.utils.estimator_checks import check_estimator

    from edgefourier.sklearn import AlarmDetector

    detector = AlarmDetector().fit(healthy())
    assert detector.predict(pd.concat([running(1, 1), running(5, 1)])).tolist() == [1, -1]
    assert detector.partial_fit(running(5)).predict(running(5, 1, seed=9)).tolist() == [1]
    failed = {
        each["check_name"]
        for each in check_estimator(AlarmDetector(), on_fail=None, on_skip=None)
        if each["status"] == "failed"
    }
    assert failed <= {"check_outliers_train", "check_outliers_fit_predict"}  # they want outliers among the fitted rows


@pytest.mark.slow
def test_learning_costs_at_most_three_times_judging_on_the_cortex_m0(need):
    """Where it is dearest: the unit judges by its own regimes alone, and has too many to keep."""
    need("arm-none-eabi-gcc", "qemu-system-arm")
    random = np.random.default_rng(0)
    windows = (random.normal(0, 20, (300, 64, 3)) * 2.0 ** random.integers(4, size=(300, 1, 3))).round()
    packed = edgefourier.pack(windows, normal=True, group=np.arange(300) % 2)
    report = edgefourier.verify(packed, windows, chip="cortex-m0").chip
    assert report.difference is None and report.teach_instructions_worst <= 3 * report.step_instructions


@pytest.mark.parametrize("name", ["fan", "bearing", "myo", "watch", "water_loop"])
def test_real_waveforms_are_told_from_real_readings(shared, name):
    log = pd.read_csv(shared / "alarms" / f"{name}.csv.gz").query("part == 'pack'").iloc[:, :-4]
    if name == "water_loop":
        assert edgefourier.pack(log, normal=True).summary.signal is None
    else:
        with pytest.raises(edgefourier.EdgefourierError, match="raw samples"):
            edgefourier.pack(log, normal=True)
