"""A device's own concepts, as Python and the command line show them."""

import json
import re
from pathlib import Path

import pytest
from models import planes_model, visits

import edgefourier
from edgefourier.model import encode


@pytest.fixture
def device():
    device = edgefourier.Device(edgefourier.Model(encode(planes_model())))
    x, y = visits([1, 2])
    device.replay(x, ["yes" if each else "no" for each in y])
    return device


def test_inspect_shows_what_a_state_has_kept(device, run, refused):
    Path("m.efp").write_bytes(encode(planes_model()))
    Path("other.efp").write_bytes(encode(planes_model(places=3)))
    Path("unit.efs").write_bytes(device.save())
    lines = run("inspect m.efp unit.efs").out.splitlines()
    assert lines[:2] == ["Concept 2 leads. The novelty is 64.", "It has kept 2 concepts of its own, and has 4 places."]
    assert [re.findall(r"x\d", lines[at + 1]) for at, line in enumerate(lines) if "(kept, from" in line] == [
        ["x1"],
        ["x2"],
    ]
    fields = json.loads(run("inspect m.efp unit.efs --json").out)
    assert {own["number"]: own["labels"] for own in fields["own"]} == device.kept
    assert "another model" in refused("inspect other.efp unit.efs")
    assert "edgefourier inspect MODEL unit.efs" in refused("inspect unit.efs")


def test_a_kept_concept_is_pinned_explained_and_forgotten(device):
    device.pin(1)
    explanation = device.explain([0, 0.9, -0.9, 0])
    assert (explanation.label, explanation.concept) == ("yes", 1)
    assert sum(reason.bits for reason in explanation.reasons) == explanation.lead
    with pytest.raises(edgefourier.EdgefourierError, match="has kept '1', '2', so not 3"):
        device.pin(3)
    with pytest.raises(edgefourier.EdgefourierError, match="from 1 to 5, so not 0"):
        device.forget_concept(0)
    device.forget_concept(1)
    assert list(device.kept) == [2] and device.predict([0, 0.9, -0.9, 0]).concept == 0
