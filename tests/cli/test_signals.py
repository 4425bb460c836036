"""From recordings of raw samples to answers, as a user of the command line goes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from users import column, machine, shaker, shaker_model

import edgefourier
from edgefourier.api.windows import open_for
from edgefourier.logs.schema import concatenate
from edgefourier.recorder import Recorder


@pytest.fixture
def takes(run):
    """A folder for each class with a file for each take, later takes in one file, and a model of the first."""
    for (number, state), take in shaker().groupby(["take", "state"]):
        Path("takes", state).mkdir(parents=True, exist_ok=True)
        take[["ax", "az"]].to_csv(f"takes/{state}/{number}.csv", index=False)
    shaker(2, seed=1).to_csv("shaken.csv", index=False)
    shaker_model().save("shaker.efp")
    return run


def test_a_folder_of_recordings_packs_into_a_model_that_tells_new_ones(takes):
    said = takes("pack takes --label-from folder --window 64 --max-bytes 400 --max-ram 400 -o m.efp").out
    assert "Cut 99 windows of 64 samples, one every 32, from 9 recordings." in said
    summary = json.loads(takes("inspect m.efp --json").out)
    assert summary["bytes"] == Path("m.efp").stat().st_size <= 400 and sum(summary["ram"].values()) <= 400
    result = json.loads(takes("evaluate m.efp shaken.csv --label state --recording take --label-every 0 --json").out)
    assert result["rows"] == 66 and result["accuracy"] > 0.95


@pytest.mark.slow
def test_every_command_takes_the_folder_that_pack_does_and_finds_its_labels_alike(takes):
    takes("pack takes --label-from folder --window 64 --teachable -o m.efp")
    first, second = sorted(map(str, Path("takes").rglob("*.csv")))[:2]
    assert json.loads(takes("evaluate m.efp takes --json").out)["rows"] == 99
    assert json.loads(takes(f"evaluate m.efp {first} {second} --json").out)["rows"] == 22
    answers = takes("predict m.efp 'takes/*/*.csv' --teach takes").out
    assert column(answers, "file")[10:12] == [first, second] and column(answers, "end")[10:12] == ["384", "64"]
    assert "on 99 windows" in takes("verify m.efp takes").out
    assert "window 99" in takes("explain m.efp takes --row 99").out.lower()
    takes("pack takes --like m.efp -o new.efp")
    assert edgefourier.evaluate("new.efp", [first, Path(second)]).rows == 22
    assert edgefourier.learn("takes", label_from="folder").rows == 3600


def test_predict_feeds_back_no_label_from_a_path_unasked(takes):
    edgefourier.pack("takes", label_from="folder", window=64, refine=False).save("m.efp")
    model = edgefourier.load("m.efp")
    assert [*dict.fromkeys(edgefourier.predict(model, "takes").file)] == sorted(map(str, Path("takes").rglob("*.csv")))
    assert {*concatenate(list(open_for(model, "takes", None, {}).blocks())).y} == {-1}
    assert {*concatenate(list(open_for(model, "takes", None, {"label_from": "folder"}).blocks())).y} == {0, 1, 2}


def test_a_list_of_takes_may_have_one_label_for_each():
    frames = [frame for _, frame in shaker().groupby("take")]
    takes, labels = [frame[["ax", "az"]] for frame in frames], [frame.state.iloc[0] for frame in frames]
    assert edgefourier.evaluate(shaker_model(), takes, labels).accuracy > 0.95


def test_a_later_log_and_like_are_held_to_the_models_units(takes, refused):
    shaker().assign(ax=lambda log: 1000 * log.ax, az=lambda log: 1000 * log.az).to_csv("mg.csv", index=False)
    for line in "predict shaker.efp mg.csv", "pack mg.csv --like shaker.efp -o new.efp":
        assert "other units" in refused(line)


@pytest.mark.slow
@pytest.mark.workers
def test_jobs_change_no_byte(takes):
    takes("pack takes --label-from folder --window 64 -o one.efp")
    takes("pack takes --label-from folder --window 64 -o two.efp --jobs 2")
    assert Path("one.efp").read_bytes() == Path("two.efp").read_bytes()


def test_predict_gives_each_window_s_last_row_and_no_window_crosses_a_recording(takes):
    ends = column(takes("predict shaker.efp shaken.csv --recording take").out, "end")
    assert ends == [str(400 * take + end) for take in range(6) for end in range(64, 401, 32)]
    assert column(takes("predict shaker.efp shaken.csv").out, "end") == ends
    unbroken = column(takes("predict shaker.efp shaken.csv --ignore take").out, "end")
    assert unbroken == [str(end) for end in range(64, 2401, 32)]


def test_piped_samples_give_the_file_s_answers(takes):
    command = [sys.executable, "-m", "edgefourier", "predict", "shaker.efp", "-", "--recording", "take"]
    piped = subprocess.run(command, input=Path("shaken.csv").read_text(), capture_output=True, text=True, check=True)
    assert piped.stdout == takes("predict shaker.efp shaken.csv --recording take").out


def test_inspect_names_channels_scales_and_bands_in_hertz(takes):
    said = takes("inspect shaker.efp").out
    assert "windows of 64 samples at 100 Hz, one every 32" in said and "times 2048" in said
    bands = re.findall(r"ax ([\d.]+)-([\d.]+) Hz level", said)
    assert any(float(low) <= 20 <= float(high) for low, high in bands)


def test_verify_compares_c_with_the_twin_from_samples_on(takes, monkeypatch):
    assert "agree bit for bit on 66 windows" in takes("verify shaker.efp shaken.csv --recording take").out
    monkeypatch.setattr("edgefourier.signals.bank.logarithm", lambda values: values)
    assert "differ at window 1: features" in takes("verify shaker.efp shaken.csv --recording take", status=1).out


def test_verify_on_a_chip_gives_the_instructions_for_a_sample(takes, need):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    report = json.loads(takes("verify shaker.efp shaken.csv --recording take --chip cortex-m0 --json").out)
    each_window = sum(report[f"{call}_instructions"] for call in ("features", "step"))
    assert report["difference"] is None
    assert report["sample_instructions"] == pytest.approx((report["push_instructions"] + each_window / 32) / 2, abs=0.1)


def test_like_keeps_the_front_end_and_the_schema(takes, refused):
    shaker(2, seed=1)[["state", "az", "take", "ax"]].to_csv("turned.csv", index=False)
    takes("pack turned.csv --recording take --like shaker.efp -o new.efp")
    old, new = (edgefourier.load(path)._contents for path in ("shaker.efp", "new.efp"))
    assert (new.front_end, new.fingerprint) == (old.front_end, old.fingerprint)
    assert edgefourier.evaluate("new.efp", shaker(), recording="take", label_every=0).accuracy > 0.95
    assert "has --window 64 --hop 32" in refused("pack shaken.csv --like shaker.efp --window 128 -o x.efp")
    assert "takes rows, not samples" in refused("pack log.csv --like model.efp --window 128 -o x.efp")


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("millis", lambda seconds: np.rint(1000 * seconds).astype(int)),
        ("time", lambda seconds: seconds.round(2)),
        ("stamp", lambda seconds: 1_700_000_000_000 + np.rint(1000 * seconds).astype(int)),
        ("when", lambda seconds: pd.Timestamp("2026-03-01 10:00") + pd.to_timedelta(seconds.round(2), "s")),
    ],
)
@pytest.mark.slow
def test_a_clock_gives_the_rate_and_its_gaps_break_the_signal(run, name, times):
    log = shaker()
    log.insert(0, name, times(np.arange(len(log)) / 100 + 5.0 * log.pop("take").to_numpy()))
    log.to_csv("timed.csv", index=False)
    assert "64 samples at 100 Hz, one every 32, from 9 recordings" in run("pack timed.csv --window 64 -o m.efp").out
    assert column(run("predict m.efp timed.csv").out, "end")[10:12] == ["384", "464"]


def test_short_recordings_and_missing_readings_are_counted(takes):
    log = shaker(1)
    log.loc[[100, 101, *range(500, 540)], ["ax", "az"]] = np.nan
    log[:850].to_csv("holed.csv", index=False)
    result = takes("predict shaker.efp holed.csv --recording take")
    assert "left out 1 of 4 recordings" in result.err and "in 34 rows" in result.err and "left out 8 rows" in result.err
    assert column(result.out, "end")[11:15] == ["464", "496", "528", "604"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pack shaken.csv --recording take --window 512", "window of 512 samples: the longest has 400"),
        ("pack shaken.csv --ignore take --window 512", "is of the class 'hum', 'knock', 'still' alone"),
        ("pack shaken.csv --window 64 --hop 48", "--hop 48 does not fit --window 64"),
        ("pack shaken.csv --hop 32", "--hop is for raw samples, and needs --window"),
        ("pack shaken.csv --window 16385", "--window must be from 4 to 16,384"),
        ("pack shaken.csv --window 64 --rate nan", "--rate must be a positive number"),
        ("pack log.csv --window 64", "column 'site' holds text"),
    ],
)
def test_a_mistake_names_its_cause(takes, refused, line, cause):
    assert cause in refused(f"{line} -o m.efp")


@pytest.mark.parametrize("flag", ["--max-bytes", "--max-ram"])
def test_the_least_budget_that_an_error_names_is_enough(takes, refused, flag):
    line = f"pack shaken.csv --recording take --window 64 -o m.efp {flag}"
    least = int(re.search(r"needs (\d+) bytes", refused(f"{line} 50"))[1])
    takes(f"{line} {least}")
    summary = edgefourier.load("m.efp").summary
    assert (summary.bytes if flag == "--max-bytes" else sum(summary.ram.values())) <= least


def test_a_channel_far_from_zero_gets_an_offset_that_inspect_and_the_header_give(takes):
    shaker().assign(ax=lambda log: log.ax + 101325).to_csv("offset.csv", index=False)
    said = takes("pack offset.csv --recording take --window 64 -o m.efp")
    assert "edgef_from_floats" in said.out and not said.err
    [offset] = re.findall(r"ax +a sample is the reading times 128, less ([\d,]+)", takes("inspect m.efp").out)
    assert int(offset.replace(",", "")) / 128 == pytest.approx(101325, abs=1)
    takes("export m.efp -o far --name far --rate 100")
    assert f"FAR_OFFSETS {{{offset.replace(',', '')}, 0" in next(Path("far").rglob("far.efp.h")).read_text()


def test_a_range_that_drowns_a_channel_is_named(takes):
    shaker().assign(az=lambda log: log.az + 101325 * (log["take"] == log["take"].max())).to_csv(
        "offset.csv", index=False
    )
    said = takes("pack offset.csv --recording take --window 64 -o m.efp").err
    assert "column 'az' moves too little" in said and "'ax'" not in said


def test_the_report_is_written_for_windows(takes):
    takes("evaluate shaker.efp shaken.csv --recording take --report page.html")
    page = Path("page.html").read_text("utf-8")
    drawings = re.search(r'<div class="takes">.*?</section>', page)[0]
    assert "Hz level" in page and drawings.count("<svg") == 6 and all(state in drawings for state in ("hum", "knock"))


def test_a_log_shorter_than_the_window_is_an_error_and_no_empty_answer(takes, refused):
    shaker()[:50].to_csv("short.csv", index=False)
    for command in "predict", "evaluate", "verify":
        assert "the longest has 50" in refused(f"{command} shaker.efp short.csv")


def test_pack_suggests_a_window_for_raw_samples_and_for_nothing_else(takes):
    assert "try --window 128" in takes("pack takes --label-from folder -o m.efp").err
    machine().drop(columns="site").sort_values("state", kind="stable").to_csv("sorted.csv", index=False)
    assert "--window" not in takes("pack sorted.csv -o m.efp").err


@pytest.mark.slow
def test_the_demo_starts_from_samples_and_its_steps_work(run):
    said = run("demo --signals").out
    assert float(re.search(r"this model +([\d.]+)%", said)[1]) > 90
    for step in re.findall(r"^  edgefourier (.*)", said, re.MULTILINE):
        run(step)
    assert "model_push" in Path("fan/src/model.efp.h").read_text()


@pytest.mark.parametrize("scaled", [False, True])
def test_pack_says_when_firmware_cannot_push_raw_counts(run, scaled):
    log = shaker(2)
    log[["ax", "az"]] = (100 * log[["ax", "az"]] / log[["ax", "az"]].std()).round()
    log.assign(az=log.az / 128 if scaled else log.az).to_csv("units.csv", index=False)
    said = run("pack units.csv --label state --recording take --window 64 --no-refine -o m.efp").out
    assert ("through edgef_from_floats" in said) == scaled


def test_takes_recorded_to_a_file_each_pack_as_so_many_recordings(run):
    Path("takes").mkdir()
    for (number, state), take in shaker(2).groupby(["take", "state"]):
        recorder = Recorder("the board", Path(f"takes/{state}_{number}.csv"), state)
        recorder.add(["Sensor found\n", *(f"X: {x} Z: {z} m/s^2\n" for x, z in take[["ax", "az"]].to_numpy())])
        recorder.close()
    result = run("pack takes --window 64 --no-refine -o m.efp")
    assert "Cut 66 windows of 64 samples, one every 32, from 6 recordings." in result.out
    assert "6 lines of comment" in result.out and "left out" not in result.err
