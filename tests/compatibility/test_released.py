"""What a release wrote still opens. Add to these files; never change them."""

import csv
import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from states import encode_state

import edgefourier
from edgefourier.model import decode, decode_state

HERE = Path(__file__).parent


@pytest.fixture(params=[1, 2], ids="v{}".format)
def kept(request):
    """A model, a state, some rows with the answers that followed it, and the state after those."""
    return HERE / f"v{request.param}"


def learnt(saved, folder):
    """A state of any format in the newest one's bytes. Format 1 did not count the rows between labels, and the novelty,
    on which no answer depends, counted bits where it now counts mistakes."""
    model = decode((folder / "model.efp").read_bytes())
    state = replace(decode_state(saved, model), novelty=0)
    return encode_state(replace(state, silence=0, pace=0) if model.version == 1 else state, model)


def test_an_old_model_and_state_give_their_old_answers(kept):
    device = edgefourier.Device(kept / "model.efp")
    device.restore((kept / "before.efs").read_bytes())
    answers = device.replay(kept / "rows.csv")
    got = zip(answers.label, (255 * answers.confidence).round(), answers.concept, strict=True)
    rows = csv.DictReader((kept / "rows.csv").read_text().splitlines())
    assert list(got) == [(row["prediction"], int(row["confidence"]), int(row["concept"])) for row in rows]
    assert learnt(device.save(), kept) == learnt((kept / "after.efs").read_bytes(), kept)


def test_an_old_state_replaces_all_that_a_running_device_had(kept):
    fresh, running = edgefourier.Device(kept / "model.efp"), edgefourier.Device(kept / "model.efp")
    running.replay(kept / "rows.csv")
    running.step([0] * len(edgefourier.load(kept / "model.efp").summary.inputs))
    assert fresh.restore(kept / "before.efs") and running.restore(kept / "before.efs")
    assert running.save() == fresh.save()


def test_a_device_that_an_old_release_pickled_has_its_state(kept):
    device = pickle.loads((kept / "device.pickle").read_bytes())
    assert learnt(device.save(), kept) == learnt((kept / "before.efs").read_bytes(), kept)


KINDS = [f"v2/{kind}" for kind in ("branches", "signal", "teachable", "teachable-signal")]
KINDS += [f"v3/{kind}" for kind in ("alarms", "events", "places", "signal", "teachable")]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_model_and_state_gives_its_old_answers(kind):
    """The teachable ones have taught a spare class and one of their own, and meet an unfamiliar row."""
    folder = HERE / kind
    device = edgefourier.Device(folder / "model.efp")
    assert device.restore(folder / "before.efs")
    model = decode((folder / "model.efp").read_bytes())
    assert device.save() == encode_state(decode_state((folder / "before.efs").read_bytes(), model), model)
    answers = device.replay(folder / "rows.csv")
    got = vars(answers) | {"prediction": answers.label, "confidence": (255 * answers.confidence).round().astype(int)}
    rows = list(csv.DictReader((folder / "answers.csv").read_text().splitlines()))
    for column in rows[0]:
        assert list(map(str, got[column].tolist())) == [row[column] for row in rows]
    assert learnt(device.save(), folder) == learnt((folder / "after.efs").read_bytes(), folder)


def test_an_old_state_merges_into_its_model(kept):
    old = edgefourier.load(kept / "model.efp")
    new = edgefourier.merge(old, [kept / "before.efs"]).model
    assert (new.summary.inputs, new.classes) == (old.summary.inputs, old.classes)
    assert new.summary.concepts == old.summary.concepts + 1
