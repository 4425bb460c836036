import re
import warnings
from dataclasses import replace

import numpy as np
import pytest
from users import slope

import edgefourier
from edgefourier import EdgefourierWarning
from edgefourier.logs import Hyperplane, write_csv
from edgefourier.logs.schema import Input
from edgefourier.model import decode, encode
from edgefourier.packing.footprint import warn_if_larger

pytestmark = pytest.mark.filterwarnings("error")


def contents(model):
    return decode(bytes(model))


def needs(model):
    """The flash and RAM that firmware gives to a model."""
    return len(encode(contents(model).stripped())), contents(model).device_bytes


def advice(caught):
    [warning] = caught
    flags = re.findall(r"--max-(\w+) (\d+)", str(warning.message))
    return {f"max_{name}": int(value) for name, value in flags}


@pytest.fixture(scope="module")
def old():
    return edgefourier.pack(slope(1), label_every=1)


def test_retraining_says_what_grew_and_its_flags_bring_it_back(tmp_path):
    write_csv(Hyperplane(inputs=4, concepts=1, run_length=1000, rounds=1), tmp_path / "old.csv")
    write_csv(Hyperplane(inputs=4, concepts=4, run_length=600, rounds=2), tmp_path / "new.csv")
    old = edgefourier.pack(tmp_path / "old.csv")
    with pytest.warns(EdgefourierWarning) as caught:
        new = edgefourier.pack(tmp_path / "new.csv", like=old, max_ram=4096)
    assert f"{needs(new)[0]:,} bytes of flash as exported, up from {needs(old)[0]:,}" in str(caught[0].message)
    with warnings.catch_warnings(record=True):
        warnings.simplefilter("always")
        fitted = edgefourier.pack(tmp_path / "new.csv", like=old, **advice(caught))
    assert np.all(np.less_equal(needs(fitted), needs(old)))


@pytest.mark.slow
def test_an_update_loads_in_the_old_model_s_ram_unless_it_is_given_more(tmp_path):
    write_csv(Hyperplane(inputs=6, concepts=1, run_length=60, rounds=1), tmp_path / "old.csv")
    write_csv(Hyperplane(inputs=6, concepts=4, run_length=600, rounds=2), tmp_path / "new.csv")
    old = edgefourier.pack(tmp_path / "old.csv", label_every=5, max_bytes=1000)
    for released in contents(old), replace(contents(old), version=2, bounds=None, pool=None):
        like = edgefourier.Model(encode(released))
        with pytest.warns(EdgefourierWarning) as caught:
            new = contents(edgefourier.pack(tmp_path / "new.csv", like=like))
        assert "loads where the old one did. If the firmware has room, give --max-ram 4096" in str(caught[0].message)
        assert replace(new, bounds=None).ram_bytes <= replace(released, bounds=None).ram_bytes
        assert new.bounds and (released.bounds is None or new.ram_bytes <= released.ram_bytes)


def test_merging_says_what_grew_and_its_flags_bring_it_back(old):
    device = edgefourier.Device(old)
    device.replay(slope(-1, 400))
    with pytest.warns(EdgefourierWarning) as caught:
        new = edgefourier.merge(old, [device.save()]).model
    assert f"{needs(new)[1]:,} bytes of RAM, up from {needs(old)[1]:,}" in str(caught[0].message)
    assert set(advice(caught)) == {"max_bytes", "max_ram"}
    for flag, value in advice(caught).items():
        with warnings.catch_warnings(action="ignore"):
            at, fitted = flag == "max_ram", edgefourier.merge(old, [device.save()], **{flag: value}).model
        assert needs(fitted)[at] <= needs(old)[at] < needs(new)[at]
        assert fitted.summary.concepts == old.summary.concepts + at, "a place makes way, but flash has nothing to spare"


def test_names_count_only_against_a_model_that_had_them(old):
    model = contents(old)
    warn_if_larger(model, model)
    warn_if_larger(model, model.stripped())
    inputs = tuple(Input(f"{column.name} at length") for column in model.schema.inputs)
    with pytest.warns(EdgefourierWarning, match=r"needs \d+ bytes with its names, up from \d+\. "):
        warn_if_larger(replace(model, schema=replace(model.schema, inputs=inputs)), model)
