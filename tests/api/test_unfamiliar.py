"""Every model says when its input is unlike anything in its log."""

import pickle
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest
from takes import shaking

import edgefourier
from edgefourier import Device, EdgefourierError


def tank(seed, rows=1500):
    random = np.random.default_rng(seed)
    log = pd.DataFrame({"level": random.uniform(0, 100, rows), "tilt": random.normal(0, 20, rows)}).round(2)
    return log.assign(hum=random.normal(5, 1, rows), state=np.where(log.level + log.tilt > 50, "high", "low"))


@cache
def tank_model(**flags):
    return edgefourier.pack(tank(0), **flags)


def take(random, kind, count):
    return shaking(random, kind, count) + np.array([0, 0, 4096])


@cache
def shaking_model(teachable):
    random, kinds = np.random.default_rng(0), ["rest", "walk", "run"] * 3
    logs = [pd.DataFrame(take(random, kind, 900), columns=list("xyz")) for kind in kinds]
    return edgefourier.pack(logs, kinds, window=64, teachable=teachable)


def test_ordinary_rows_are_familiar():
    assert (edgefourier.predict(tank_model(), tank(1)).unfamiliar > 1).mean() < 0.002


@pytest.mark.parametrize(("name", "reading"), [("level", -1), ("level", 4095), ("tilt", np.nan), ("hum", -1)])
def test_a_reading_that_the_log_never_came_near_is_unfamiliar_at_once_and_is_named(name, reading):
    answer = Device(tank_model()).predict({"level": 40, "tilt": 3, "hum": 5, name: reading})
    assert answer.unfamiliar > 1 and answer.farthest == name and answer.alarm


@pytest.mark.parametrize("flags", [{}, pytest.param({"teachable": True}, marks=pytest.mark.slow)])
def test_a_sensor_that_sticks_at_a_usual_reading_is_unfamiliar_until_it_moves(flags):
    log = tank(1, 60)
    log.loc[20:39, "tilt"] = -1
    answers = edgefourier.predict(tank_model(**flags), log)
    assert (answers.unfamiliar[28:40] > 1).all() and set(answers.farthest[28:40]) == {"tilt"}
    assert (answers.unfamiliar[np.r_[:28, 40:60]] > 1).sum() < 3


def test_an_input_that_rested_in_the_log_may_rest():
    log = tank(0).assign(tilt=lambda log: np.repeat(log.tilt[:15], 100).to_numpy())
    assert (edgefourier.predict(edgefourier.pack(log, label_every=0), log).unfamiliar <= 1).all()


@pytest.mark.slow
@pytest.mark.parametrize("teachable", [False, True])
def test_any_channel_is_unfamiliar_when_it_sticks_at_any_level(teachable):
    model, good = shaking_model(teachable), take(np.random.default_rng(1), "walk", 640)
    assert (edgefourier.predict(model, pd.DataFrame(good, columns=list("xyz"))).unfamiliar > 1).sum() < 2
    for channel in range(3):
        for reading in -1, 32767, good[:, channel].mean().round():
            stuck = pd.DataFrame(good, columns=list("xyz"))
            stuck.iloc[320:, channel] = reading
            assert (edgefourier.predict(model, stuck).unfamiliar[10:] > 1).all()


@pytest.mark.parametrize("ask", [False, True])
def test_a_device_goes_on_adapting_in_a_world_that_has_drifted_out_of_range(ask):
    drifted = tank(1, 3000).assign(hum=lambda log: log.hum + 50)
    drifted["state"] = np.where(drifted.level + drifted.tilt > 75, "high", "low")
    result = edgefourier.evaluate(tank_model(), drifted, label_every=5, ask=ask)
    assert result.unfamiliar == 1 and result.familiar_accuracy is None
    assert result.labels_given > 550 and result.accuracy > result.frozen + 0.08


def test_an_alarm_waits_for_rows_on_end_and_keeps_count_across_calls_and_pickling():
    device, rows = Device(tank_model()), tank(1, 8).drop(columns="state")
    rows["level"] = [900, 901, 50, 902, 903, 904, 905, 170]
    device.set_alarm(level=2, rows=3)
    first = device.replay(rows[:4]).alarm.tolist()
    device = pickle.loads(pickle.dumps(device))
    device.observe(rows.iloc[4])
    assert first + device.replay(rows[5:]).alarm.tolist() == [False] * 4 + [True, True, False]
    with pytest.raises(EdgefourierError, match="level"):
        device.set_alarm(0)


@pytest.mark.parametrize("budget", [128, 1024])
def test_bounds_stay_within_the_budgets(budget):
    model = tank_model(max_bytes=budget, max_ram=budget)
    assert len(bytes(model)) <= budget and sum(model.summary.ram.values()) <= budget
    assert Device(model).predict({"level": -1, "tilt": 1e6, "hum": 5}).unfamiliar > 1


@pytest.mark.slow
def test_firmware_pays_only_if_it_asks_and_cannot_ask_in_vain(need, tmp_path):
    need("cc", "arm-none-eabi-gcc", "qemu-system-arm")
    log, code = tank(1, 40).assign(tilt=-1), []
    (tmp_path / "asks.c").write_text('#include "model.efp.h"\nint asks(edgef_answer *it) { return it->unfamiliar; }\n')
    for unfamiliar in False, True:
        edgefourier.export(tank_model(), tmp_path, unfamiliar=unfamiliar)
        built = subprocess.run(["cc", "-Isrc", "-c", "asks.c"], cwd=tmp_path, capture_output=True)
        assert (built.returncode == 0) == unfamiliar
        report = edgefourier.verify(tank_model(), log, chip="cortex-m0", compiled=True, unfamiliar=unfamiliar).chip
        assert report.difference is None
        code.append(report.code_bytes)
    assert code[0] + 300 < code[1]
