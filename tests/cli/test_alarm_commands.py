"""`--normal` on the command line."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from users import column

from edgefourier import Device


@pytest.mark.slow
def test_the_demo_catches_its_faults_and_its_steps_work(run):
    said = run("demo --normal").out
    assert "faults caught  100.0%" in said
    steps = [
        run(line.strip().removeprefix("edgefourier ")).out for line in said.splitlines() if "  edgefourier" in line
    ]
    assert "says nothing of which will be caught" in " ".join(steps[1].split())
    assert "MODEL_FEATURE_" in Path("fan/src/model.efp.h").read_text()
    assert set(column(run("predict fan.efp healthy.csv --teach healthy.csv").out, "prediction")) == {"normal"}
    assert json.loads(run("evaluate fan.efp healthy.csv --json").out)["alarms"]["false_alarms"] < 0.01
    assert "12 regimes" in run("inspect fan.efp").out
    device = Device("fan.efp")
    device.teach_many("healthy.csv")
    Path("unit.efs").write_bytes(device.save())
    assert "from 432 rows" in run("inspect fan.efp unit.efs").out
    assert "known" in run("merge fan.efp unit.efs -o merged.efp").out


def hum(path, label=""):
    rows = np.random.default_rng(0).normal(500, 40, (400, 2)).round().astype(int)
    lines = [f"ax,ay{',label' * bool(label)}", *(f"{a},{b}{f',{label}' * bool(label)}" for a, b in rows)]
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")


@pytest.mark.parametrize(
    ("tone", "rate", "refuses"), [(300, None, True), (0, 100, True), (0, None, False), (300, 0.1, False)]
)
def test_raw_samples_need_a_window_and_readings_do_not(run, refused, tone, rate, refuses):
    places = np.arange(1500)
    x = tone * np.sin(0.4 * places[:, None] + np.arange(3)) + np.random.default_rng(0).normal(500, 40, (1500, 3))
    log = pd.DataFrame(x.round(), columns=["a", "b", "c"]).assign(heat=20 + places % 700 / 100)
    (log.assign(time_s=places / rate) if rate else log).to_csv("log.csv", index=False)
    if refuses:
        assert "--window 128" in refused("pack log.csv --normal -o log.efp") and not Path("log.efp").exists()
    run("pack log.csv --normal -o log.efp" + " --window 1" * refuses)
    assert len(run("predict log.efp log.csv").out.splitlines()) == 1 + len(log)


def daily_cycle(times):
    x = 5 * np.sin(2 * np.pi * np.arange(len(times))[:, None] / 24 + np.arange(3))
    log = pd.DataFrame(x + np.random.default_rng(0).normal(50, 0.5, x.shape), columns=["a", "b", "c"])
    log.round(2).assign(time=times).to_csv("log.csv", index=False)


STEPS = np.arange(1200)
HOURS = pd.to_datetime(1_770_000_000 + 3600 * STEPS, unit="s")


@pytest.mark.parametrize(
    "times",
    [
        3600 * STEPS,
        1_770_000_000 + 3600 * STEPS,
        1_770_000_000_000 + 900_000 * STEPS,
        HOURS.strftime("%d.%m.%Y %H:%M"),
        pd.date_range("2020-01-01", periods=len(STEPS)).strftime("%Y-%m-%d"),
    ],
)
def test_readings_with_a_cycle_pass_if_their_times_are_far_apart(run, times):
    daily_cycle(times)
    assert "3 inputs" in run("pack log.csv --normal -o log.efp").out


@pytest.mark.parametrize("times", [10 * STEPS, 1_770_000_000 + 2500 * STEPS, HOURS[STEPS // 40].strftime("%F %H:%M")])
def test_a_clock_that_may_be_fast_does_not_excuse_a_waveform(refused, times):
    daily_cycle(times)
    assert "raw samples" in refused("pack log.csv --normal -o log.efp")


def test_an_update_takes_the_same_window_of_one(run):
    daily_cycle(STEPS)
    run("pack log.csv --normal --window 1 -o log.efp")
    run("pack log.csv --like log.efp --window 1 -o new.efp")
    assert len(run("predict new.efp log.csv").out.splitlines()) == 1 + len(STEPS)


def test_a_header_alone_is_said_to_have_no_rows(run, refused):
    daily_cycle(HOURS)
    run("pack log.csv --normal -o log.efp")
    Path("none.csv").write_text("a,b,c,time\n")
    assert "no rows" in refused("evaluate log.efp none.csv")


def test_sound_needs_a_window(run, refused):
    soundfile.write("pump.wav", np.random.default_rng(0).normal(0, 0.1, 8000), 8000)
    assert "--window" in refused("pack pump.wav --normal -o pump.efp")
    assert "--normal" in refused("pack pump.wav --window 256 -o pump.efp")
    run("pack pump.wav --normal --window 256 -o pump.efp")


def test_a_log_with_no_label_is_pointed_to_the_flag(refused):
    hum("hum.csv")
    assert "--normal" in refused("pack hum.csv -o hum.efp")


@pytest.mark.parametrize("label", ["", "ok"])
def test_like_reads_a_log_as_the_first_pack_did(run, label):
    hum("hum.csv", label)
    first, second = run("pack hum.csv --normal -o old.efp"), run("pack hum.csv --like old.efp -o new.efp")
    assert second.out == first.out.replace("old.efp", "new.efp") and not second.err
    assert ("'label' (--normal needs no label)" in first.out) == bool(label)


def test_labels_in_the_field_are_refused(run, refused):
    hum("hum.csv", "ok")
    run("pack hum.csv --normal -o hum.efp")
    assert "--teach" in refused("evaluate hum.efp hum.csv --label-every 5")
