"""What a release wrote still opens. Add to these files; never change them."""

import csv
import re
import subprocess
from pathlib import Path

import pytest

import edgefourier
from edgefourier.c_sources import RUNTIME

HERE = Path(__file__).parent
HEADER = "".join(path.read_text() for path in (HERE.parent.parent / "c_src/src").glob("*.h"))
NEWEST = int(re.search(r"EDGEF_NEWEST_FORMAT (\d+)", HEADER)[1])


@pytest.fixture(params=range(1, NEWEST + 1), ids="v{}".format)
def kept(request):
    """A model, a state, some rows with the answers that followed it, and the state after those."""
    return HERE / f"v{request.param}"


def test_an_old_model_and_state_give_their_old_answers(kept):
    device = edgefourier.Device(kept / "model.efp")
    device.restore((kept / "before.efs").read_bytes())
    answers = device.replay(kept / "rows.csv")
    got = zip(answers.label, (255 * answers.confidence).round(), answers.concept, strict=True)
    rows = csv.DictReader((kept / "rows.csv").read_text().splitlines())
    assert list(got) == [(row["prediction"], int(row["confidence"]), int(row["concept"])) for row in rows]
    assert device.save() == (kept / "after.efs").read_bytes()


@pytest.mark.parametrize("kind", ["branches", "signal", "teachable", "teachable-signal"])
def test_each_kind_of_format_2_model_and_state_gives_its_old_answers(kind):
    """The teachable ones have taught a spare class and one of their own, and meet an unfamiliar row."""
    folder = HERE / "v2" / kind
    device = edgefourier.Device(folder / "model.efp")
    assert device.restore(folder / "before.efs") and device.save() == (folder / "before.efs").read_bytes()
    answers = device.replay(folder / "rows.csv")
    got = vars(answers) | {"prediction": answers.label, "confidence": (255 * answers.confidence).round().astype(int)}
    rows = list(csv.DictReader((folder / "answers.csv").read_text().splitlines()))
    for column in rows[0]:
        assert list(map(str, got[column].tolist())) == [row[column] for row in rows]
    assert device.save() == (folder / "after.efs").read_bytes()


def test_an_old_state_merges_into_its_model(kept):
    old = edgefourier.load(kept / "model.efp")
    new = edgefourier.merge(old, [kept / "before.efs"]).model
    assert (new.summary.inputs, new.classes) == (old.summary.inputs, old.classes)
    assert new.summary.concepts == old.summary.concepts + 1


def test_a_bundle_of_the_first_release_passes_its_self_test_on_this_runtime(need, tmp_path):
    need("cc")
    sources = *(HERE / "v1/bundle").glob("*.c"), RUNTIME / "edgefourier.c"
    subprocess.run(["cc", "-Wall", "-Werror", f"-I{RUNTIME}", *sources, "-o", tmp_path / "example"], check=True)
    assert subprocess.check_output(tmp_path / "example", text=True).startswith("self-test passed")
