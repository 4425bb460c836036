"""An output replaces only a file of its own kind, whatever the names say."""

from pathlib import Path

import pytest
from users import machine_model

from edgefourier import EdgefourierError

WRITERS = {
    "model": "pack log.csv -o {}",
    "report": "evaluate model.efp later.csv --report {}",
    "demo's log": "demo --save-log {}",
}
OWN_FILES = {
    "take.log": "x,y,z\n1,2,3\n",
    "take.efp": "1,2,3\n",
    "main.py": "print('mine')\n",
    "index.html": '<!doctype html>\n<html lang="en"><head><title>My notes on edgefourier: fans</title>',
    "pump.csv": "vibration,temperature,current,pressure,valve,state\n4.1,59,13,3,open,ok\n",
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_user_s_file_stays(refused, kind):
    for name, text in OWN_FILES.items():
        Path(name).write_text(text)
        assert f"{name} exists and is not a {kind}" in refused(WRITERS[kind].format(name))


@pytest.mark.parametrize(("kind", "other"), [("model", "report"), ("report", "model")])
def test_an_output_replaces_its_own_kind_under_any_name_and_no_other(run, refused, kind, other):
    for _ in range(2):
        run(WRITERS[kind].format("out.csv"))
    assert f"is not a {other}" in refused(WRITERS[other].format("out.csv"))


def test_python_saves_by_the_same_rule(tmp_path):
    (path := tmp_path / "take.txt").write_text("1 2 3\n")
    with pytest.raises(EdgefourierError, match="is not a model"):
        machine_model().save(path)
    assert path.read_text() == "1 2 3\n"
    path.write_text("")
    machine_model().save(path)
    assert path.read_bytes() == bytes(machine_model())
