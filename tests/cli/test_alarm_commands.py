"""`--normal` on the command line."""

import json
from pathlib import Path

import pytest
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
