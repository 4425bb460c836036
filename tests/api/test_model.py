import inspect
import pickle
import stat
from dataclasses import replace

import numpy as np
import pytest
from models import random_model
from users import machine, machine_model, steps

import edgefourier
from edgefourier import Device, EdgefourierError, Model
from edgefourier.model import Factor, Kind, encode
from edgefourier.model.labels import as_values
from edgefourier.model.terms import ZERO
from edgefourier.runtime import check


def test_the_public_names_exist_and_take_options_by_keyword():
    assert dir(edgefourier) == sorted(edgefourier.__all__) and not hasattr(edgefourier, "Runtime")
    for function in filter(inspect.isfunction, (getattr(edgefourier, name) for name in edgefourier.__all__)):
        parameters = inspect.signature(function).parameters.values()
        assert {one.name for one in parameters if one.kind is one.POSITIONAL_OR_KEYWORD} <= {
            "model",
            "log",
            "y",
            "folder",
            "states",
            "path",
            "port",
            "output",
        }


def test_a_model_survives_a_file_and_a_pickle(tmp_path):
    model, path = machine_model(), tmp_path / "model.efp"
    model.save(path)
    assert edgefourier.load(path) == Model(bytes(model)) == model and edgefourier.load(path).forecast is None
    assert pickle.loads(pickle.dumps(model)).forecast == model.forecast is not None


@pytest.mark.posix
def test_saving_keeps_a_link_and_the_files_permissions(tmp_path):
    real, link = tmp_path / "real.efp", tmp_path / "link.efp"
    real.touch(0o600)
    link.symlink_to(real)
    machine_model().save(link)
    assert link.is_symlink() and real.read_bytes() == bytes(machine_model())
    assert stat.S_IMODE(real.stat().st_mode) == 0o600 and len(list(tmp_path.iterdir())) == 2


def test_frames_and_dicts_give_the_same_model_with_labels_inside_or_apart():
    rows = steps(["a", "b"]).assign(spare=1)
    model = edgefourier.pack(rows, ignore="spare")
    assert edgefourier.pack(rows.to_dict("records"), label="label", ignore=["spare"]) == model
    assert edgefourier.pack(rows[["level"]], rows.label) == edgefourier.pack([rows[["level"]]], [rows.label]) == model


def test_mistaken_arguments_are_refused():
    with pytest.raises(TypeError, match="max_byte"):
        edgefourier.pack(machine(), max_byte=100)
    with pytest.raises(EdgefourierError, match="--label-every must be"):
        edgefourier.evaluate(machine_model(), machine(), label_every=0.5)
    with pytest.raises(EdgefourierError, match="holds its own labels"):
        edgefourier.pack("log.csv", [1, 2])


@pytest.mark.parametrize("labels", [[-1, 4, 90], [False, True], [0.5, 2], ["007", "7x", "=1+1"]])
def test_labels_come_back_as_they_were_given(labels):
    rows = steps(labels)
    x, y = rows[["level"]].to_numpy(), rows.label.tolist()
    model = Model(bytes(edgefourier.pack(x, y)))
    assert [(type(label), label) for label in model.classes] == [(type(label), label) for label in labels]
    assert edgefourier.predict(model, x).label.tolist() == y and Device(model).predict(x[0]).label == y[0]
    assert edgefourier.evaluate(model, x, y).recall == dict.fromkeys(labels, 1)


@pytest.mark.parametrize(
    "texts", [("007", "8"), ("+5", "6"), ("1", "one"), ("1.50", "2"), ("1", "9" * 16), ("0", "-0.0")]
)
def test_labels_stay_text_where_a_number_would_lose_their_spelling(texts):
    assert as_values(texts) == texts


@pytest.mark.parametrize("seed", range(5))
def test_the_summary_accounts_for_the_bytes_that_c_needs(seed):
    summary = Model(data := encode(random_model(seed))).summary
    assert summary.bytes == len(data)
    assert summary.ram_bytes == check(data).ram_bytes == sum(summary.ram.values()) - summary.ram["handle"]


def test_an_effect_is_the_change_in_the_devices_odds():
    contents = random_model(0, inputs=1, classes=2, terms=2, concepts=1)
    weights, adaptation = np.array([[[0, -20]]], np.int8), type(contents.adaptation)()
    terms = (Factor(Kind.ABOVE, 0, ZERO),)
    model = Model(encode(replace(contents, terms=terms, weights=weights, gates=None, adaptation=adaptation)))
    [[effect]], odds = model.summary.strongest, np.divide(*Device(model).probabilities([[-1], [1]]).T)
    assert (effect.term, effect.label) == ("x0 > 0.0", "c0")
    assert effect.bits == pytest.approx(np.log2(odds[1] / odds[0]), abs=0.05)


def test_mistaken_arguments_are_named():
    rows = machine(200)
    with pytest.raises(EdgefourierError, match="y is also the input 'state'"):
        edgefourier.pack(rows, rows.state)
    with pytest.raises(EdgefourierError, match="pass label='state'"):
        edgefourier.pack(rows, "state")
    with pytest.raises(TypeError, match=r"edgefourier\.load"):
        Model("machine.efp")
