"""Teaching and asking from the command line."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from models import firing, random_model, random_rows, random_signal_model, teachable
from users import POSES, column, pose_model, slope, wearer, wearers

import edgefourier
from edgefourier.model import encode
from edgefourier.runtime import Runtime


def test_pack_forecasts_teaching_and_predict_teaches_a_new_class_first(run):
    wearers(range(6)).to_csv("poses.csv", index=False)
    rows = wearer(21, poses=POSES)
    rows[:25].to_csv("lesson.csv", index=False)
    rows[25:].assign(pose="").to_csv("field.csv", index=False)
    assert "one of each class" in run("pack poses.csv -o poses.efp --group wearer --teachable --spare-classes 1").out
    assert "1 spare class." in run("inspect poses.efp").out
    before, after = (run(f"predict poses.efp field.csv {more}").out for more in ("", "--teach lesson.csv"))
    in_python = edgefourier.predict("poses.efp", "field.csv", teach="lesson.csv")
    assert np.array(column(after, "unfamiliar"), float) == pytest.approx(in_python.unfamiliar, abs=1e-4)
    assert "wave" not in before and "wave" in after
    assert np.mean(column(after, "prediction") == rows.pose[25:]) > 0.9
    assert "agree bit for bit" in run("verify poses.efp lesson.csv").out


def test_inspect_shows_what_an_update_takes_of_an_old_state(run):
    old = teachable(random_model(2, classes=3), spare=1)
    Path("new.efp").write_bytes(encode(replace(old, weights=~old.weights)))
    device = Runtime(encode(old))
    device.teach(random_rows(0, 3, 4), [3, 3, 1])
    Path("old.efs").write_bytes(device.save())
    shown = run("inspect new.efp old.efs").out
    assert "only some of it carries over" in shown and re.search(r"spare 1 +2", shown)
    fields = json.loads(run("inspect new.efp old.efs --json").out)
    assert fields["examples"] == [0, 1, 0, 2] and not fields["whole"]


@pytest.mark.parametrize(("label", "said"), [(1, "no new event"), (3, "gave spare class 1 its mean")])
def test_an_event_model_s_state_is_shown_and_merged_with_no_word_of_concepts(run, label, said):
    model = teachable(random_signal_model(2, features=6, classes=3), spare=1)
    model.teaching.weights[3] = 0
    Path("wand.efp").write_bytes(data := encode(firing(model)))
    device = Runtime(data)
    device.teach(random_rows(0, 1, 6), [label])
    Path("wand.efs").write_bytes(device.save())
    shown, merged = run("inspect wand.efp wand.efs").out, run("merge wand.efp wand.efs -o new.efp").out
    assert "taught 1 example" in shown and said in merged and "concept" not in (shown + merged).lower()
    assert edgefourier.load("new.efp").summary.concepts == model.concepts


def test_asking_spends_no_more_labels_than_a_schedule_and_adapts(run):
    slope(1).to_csv("before.csv", index=False)
    slope(-1, 6000).to_csv("after.csv", index=False)
    run("pack before.csv -o slope.efp --label-every 20")
    line = "evaluate slope.efp after.csv --label-every 20 --json"
    regular, asked = (json.loads(run(line + more).out) for more in ("", " --ask"))
    assert 250 < asked["labels_given"] <= regular["labels_given"] == 300
    assert asked["accuracy"] != regular["accuracy"] and asked["accuracy"] > asked["frozen"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict model.efp later.csv --teach log.csv", "pack it with --teachable"),
        ("predict poses.efp blank.csv --teach blank.csv", "nothing to teach"),
        ("predict poses.efp blank.csv --teach two.csv", "no spare class is free"),
        ("pack log.csv -o x.efp --spare-classes -1", "--spare-classes must be"),
        ("pack log.csv -o x.efp --spare-classes 254", "at most 253 spare"),
        ("pack log.csv -o x.efp --false-alarms 5", "from 0 to 0.5"),
        ("pack log.csv -o x.efp --teachable --no-refine", "cannot be taught"),
        ("pack log.csv -o x.efp --teachable --max-ram 80", "no room for teaching"),
        ("evaluate model.efp later.csv --ask --label-every 0", "--ask needs"),
        ("evaluate model.efp later.csv --ask --burst 2", "--ask needs"),
    ],
)
def test_mistakes_are_named(refused, line, message):
    pose_model().save("poses.efp")
    wearer(20).assign(pose="").to_csv("blank.csv", index=False)
    wearer(20).replace({"fist": "clap", "open": "snap"}).to_csv("two.csv", index=False)
    assert message in refused(line)
