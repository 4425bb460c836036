import sys
from pathlib import Path

import numpy as np
import pytest
from users import machine, machine_model

import edgefourier
from edgefourier.model import decode, encode

READERS = ["predict", "evaluate", "verify"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pack log.csv -o new.efp --label stat", "no column 'stat' for --label; did you mean 'state'?"),
        ("pack log.csv -o new.efp --ignore nothing", "no column 'nothing' for --ignore"),
        ("pack absent.csv -o new.efp", "absent.csv does not exist"),
        ("pack log.csv -o new.efp --max-bytes 40", "--max-bytes"),
        ("pack log.csv -o new.efp --max-ram 10", "--max-ram"),
        ("pack log.csv -o new.efp --max-bytes 4k", "--max-bytes: invalid int value: '4k'"),
        ("pack log.csv -o new.efp --label-every -1", "--label-every must be from 0"),
        ("pack log.csv -o new.efp --seed -1", "seed must be"),
        ("pack log.csv -o new.efp --jobs 0", "--jobs must be at least 1"),
        ("pack log.csv -o new.efp --like log.csv", "log.csv: not an edgefourier model"),
        ("pack log.csv -o new.efp --max 100", "unrecognized arguments: --max"),
        ("pack log.csv -o model.h", "only export writes"),
        ("pack log.csv", "required: -o/--output"),
        ("predict later.csv model.efp", "later.csv: not an edgefourier model"),
        ("predict absent.efp later.csv", "absent.efp: No such file"),
        ("predict . later.csv", "directory"),
        ("evaluate model.efp later.csv --burst 0", "--burst must be from 1"),
        ("verify model.efp later.csv --chip z80", "cortex-m0"),
        ("export model.efp -o log.csv", "log.csv"),
        ("merge model.efp log.csv -o new.efp", "log.csv: not an edgefourier saved state"),
        ("learn log.csv --method forest", "ep-accuracy"),
        ("train log.csv", "invalid choice: 'train'"),
        ("", "edgefourier --help"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_named(refused, line, cause):
    assert cause in refused(line)


@pytest.mark.parametrize("command", ["pack bad.csv -o model.efp", "learn bad.csv"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "is empty"), ("load,state\n", "is empty"), ("load,state\n1,ok\n2,ok\n", "only one class, 'ok'")],
)
def test_a_log_that_nothing_can_be_learnt_from(refused, command, text, cause):
    Path("bad.csv").write_text(text)
    assert cause in refused(command)


@pytest.mark.parametrize(
    "line", [*(f"{name} model.efp later.csv" for name in READERS), "inspect model.efp", "export model.efp -o out"]
)
def test_a_damaged_model(refused, line):
    data = bytearray(bytes(machine_model()))
    data[60] ^= 4
    Path("model.efp").write_bytes(data)
    assert "model.efp: the model is damaged" in refused(line)


@pytest.mark.parametrize("command", READERS)
def test_a_stripped_model_is_not_run_on_missing_inputs(run, refused, command):
    Path("stripped.efp").write_bytes(encode(decode(bytes(machine_model())).stripped()))
    assert "stripped" in refused(f"{command} stripped.efp later.csv")
    assert "(no name)" in run("inspect stripped.efp").out


@pytest.mark.parametrize("command", READERS)
def test_an_absent_input(refused, command):
    machine().drop(columns="load").to_csv("bad.csv", index=False)
    assert "no column 'load'" in refused(f"{command} model.efp bad.csv")


@pytest.mark.parametrize("command", READERS)
def test_a_fault_far_down_a_log_leaves_no_half_result(refused, monkeypatch, command):
    monkeypatch.setattr("edgefourier.logs.captures.text._BATCH_CHARACTERS", 2000)
    Path("bad.csv").write_text(machine(500).to_csv(index=False) + "ERR,gate,50,ok\n", newline="")
    assert "bad.csv, line 502" in refused(f"{command} model.efp bad.csv")


def test_nothing_to_score_or_compare_is_no_success(run, refused):
    machine(50).drop(columns="state").to_csv("unlabelled.csv", index=False)
    machine(0).to_csv("none.csv", index=False)
    assert "no labels to score" in refused("evaluate model.efp unlabelled.csv --report page.html")
    assert "no rows" in refused("evaluate model.efp none.csv")
    assert "no rows" in refused("verify model.efp none.csv")
    assert len(run("predict model.efp unlabelled.csv").out.splitlines()) == 51
    assert run("predict model.efp none.csv").out == "prediction,confidence,concept,unfamiliar\n"


@pytest.mark.parametrize(
    "line",
    [
        "pack log.csv -o ./log.csv",
        pytest.param("pack log.csv -o link", marks=pytest.mark.posix),
        "pack log.csv --like model.efp -o model.efp",
        "evaluate model.efp later.csv --report later.csv",
        "evaluate model.efp later.csv --report model.efp",
        "merge model.efp field.state -o model.efp",
        "merge model.efp field.state -o field.state",
    ],
)
def test_an_output_never_replaces_an_input(refused, line):
    Path("link").symlink_to("log.csv")
    Path("field.state").write_bytes(edgefourier.Device("model.efp").save())
    assert "both an input and the output" in refused(line)


@pytest.mark.parametrize(
    "line", ["pack -o later.csv log.csv", "pack . -o later.csv", "evaluate model.efp log.csv --report later.csv"]
)
def test_nor_a_log_that_a_shell_pattern_put_after_the_flag(refused, line):
    assert "later.csv exists and is not a" in refused(line)


@pytest.mark.parametrize("line", ["pack empty.csv -o {}", "evaluate model.efp empty.csv --report {}"])
def test_an_unwritable_output_is_found_before_the_log_is_read(refused, line):
    Path("empty.csv").touch()
    assert f"{Path('nowhere/out')}: Its folder does not exist" in refused(line.format("nowhere/out"))
    assert "It is a folder" in refused(line.format("."))


def test_a_full_disk_leaves_the_old_model(refused, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    Path("field.state").write_bytes(edgefourier.Device("model.efp").save())
    Path("new.efp").write_bytes(Path("model.efp").read_bytes())
    monkeypatch.setattr("os.fsync", full)
    assert "new.efp: No space left" in refused("merge model.efp field.state -o new.efp")


def test_a_missing_extra(refused, monkeypatch):
    monkeypatch.delitem(sys.modules, "edgefourier.report", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install matplotlib" in refused("evaluate model.efp later.csv --report page.html")


def test_a_warning_is_shown_once_however_often_the_log_is_read(run):
    rows = machine().assign(id=np.arange(3000))
    Path("titled.csv").write_text("Pump 7\n" + rows.to_csv(index=False) + "4.2,ga")
    lines = run("learn titled.csv --label state").err.splitlines()
    assert len(lines) == len(set(lines)) == 3 and all(line.startswith("warning: ") for line in lines)
