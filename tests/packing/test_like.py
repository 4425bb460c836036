from dataclasses import replace

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs import ReadOptions, Table, open_log, survey
from edgefourier.logs.schema import Input, Schema, concatenate
from edgefourier.model import Adaptation, Factor, Kind, Model, encode, fingerprint
from edgefourier.model.terms import ZERO
from edgefourier.packing import Options
from edgefourier.packing.like import schema_like
from edgefourier.packing.pipeline import pack_sources
from edgefourier.runtime import Runtime, check

pytestmark = pytest.mark.filterwarnings("error", "ignore:the new model needs")

INPUTS = (Input("hum"), Input("heat"), Input("mode", ("1", "2", "off")), Input("door", ("open", "shut")))
SCHEMA = Schema(INPUTS, "state", ("cold", "hot", "mild"))
OLD = Model(
    SCHEMA, fingerprint(SCHEMA), (Factor(Kind.ABOVE, 1, ZERO),), np.zeros((1, 3, 2), np.int8), None, 0, 0, Adaptation()
)
AS_FIRST_PACKED = ReadOptions(categorical=("mode",))
COLUMNS = {
    "hum": [0.5, 0.25, 0.75],
    "heat": [-1.5, 9.5, 2.5],
    "mode": ["off", "1", "2"],
    "door": ["shut", "open", "shut"],
    "state": ["cold", "hot", "mild"],
}


def table(columns):
    return Table([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])


def schema_for(columns, old=OLD, read=None):
    read = read or ReadOptions()
    return schema_like(survey(table(columns), read, old.schema), read, old)


def without_names(*places):
    inputs = tuple(Input("") if at in places else column for at, column in enumerate(INPUTS))
    return replace(OLD, schema=replace(SCHEMA, inputs=inputs))


def test_a_retrained_model_takes_the_old_firmwares_rows():
    random = np.random.default_rng(0)
    heat, mode = random.normal(size=600), random.choice(["2", "off"], 600)
    hot = (heat > 0) & (mode == "off")
    state = np.where(hot, "hot", np.where(heat < -2, "cold", "mild"))
    log = table({"STATE": state, "door": ["shut"] * 600, "mode": mode, "Heat": heat, "hum": [1] * 600})
    data = encode(pack_sources([log], ReadOptions(), Options(), like=OLD).model)
    assert check(data).schema == OLD.fingerprint
    rows = np.array([[1, 1.5, 2, 1], [1, -1.5, 2, 1], [1, 1.5, 1, 1]], np.float32)
    assert Runtime(data).predict(rows).labels.tolist() == [1, 2, 2]


def test_inputs_keep_their_kind_whatever_they_now_look_like():
    columns = {name: values * 10 for name, values in COLUMNS.items()} | {"hum": range(30), "mode": [2, 1] * 15}
    schema = schema_for(columns)
    assert schema == SCHEMA
    assert concatenate(list(open_log(table(columns), schema).blocks())).x[:2, 2].tolist() == [1, 0]


def test_words_in_a_numeric_input_are_an_error():
    with pytest.raises(EdgefourierError, match="'damp' in column 'hum' is not a plain number"):
        pack_sources([table(COLUMNS | {"hum": ["damp", "dry", "dry"]})], ReadOptions(), Options(), like=OLD)


def test_a_new_class_follows_the_old_ones_with_a_warning_that_names_it():
    with pytest.warns(EdgefourierWarning, match="added the class 'frozen'"):
        schema = schema_for(COLUMNS | {"state": ["cold", "hot", "frozen"]})
    assert schema.classes == (*OLD.schema.classes, "frozen")


def test_an_absent_input_is_an_error_that_names_it():
    with pytest.raises(EdgefourierError, match="no column 'door'"):
        schema_for({name: values for name, values in COLUMNS.items() if name != "door"})


@pytest.mark.parametrize(
    ("change", "message"), [({"wind": [1, 5, 2]}, "left out 'wind'"), ({"door": ["ajar"] * 3}, "'ajar' in 'door'")]
)
def test_new_columns_and_categories_get_a_warning(change, message):
    with pytest.warns(EdgefourierWarning, match=message):
        assert schema_for(COLUMNS | change) == SCHEMA


def test_the_label_column_may_be_renamed():
    columns = {name.replace("state", "truth"): values for name, values in COLUMNS.items()}
    assert schema_for(columns, read=ReadOptions(label="truth")) == replace(SCHEMA, label="truth")


@pytest.mark.parametrize("old", [without_names(0, 3), OLD.stripped()])
def test_nameless_inputs_are_found_by_the_fingerprint(old):
    assert schema_for(COLUMNS, old, AS_FIRST_PACKED) == SCHEMA


def test_a_column_added_after_the_nameless_inputs_does_not_hide_them():
    with pytest.warns(EdgefourierWarning, match="left out 'wind'"):
        assert schema_for(COLUMNS | {"wind": [1, 5, 2]}, without_names(0, 3)) == SCHEMA


def test_nameless_inputs_that_the_fingerprint_does_not_confirm_stay_unused():
    old = without_names(0, 3)
    with pytest.warns(EdgefourierWarning) as caught:
        assert schema_for(dict(reversed(COLUMNS.items())), old) == old.schema
    assert "no name for 2 of its inputs" in str(caught[0].message)
    assert "left out 'door', 'hum'" in str(caught[1].message)


def test_a_stripped_model_refuses_columns_in_another_order():
    with pytest.raises(EdgefourierError, match="stripped"):
        schema_for({"heat": None} | COLUMNS, OLD.stripped(), AS_FIRST_PACKED)


def test_logs_without_names_are_matched_by_position():
    schema = Schema((Input("x0"), Input("x1")), "label", ("0", "1", "2"))
    old = replace(OLD, schema=schema, fingerprint=fingerprint(schema))
    log = Table(np.array([[0.5, 3], [2, 1]]), [2, 1])
    for like in old, old.stripped():
        assert schema_like(survey(log, ReadOptions(), like.schema), ReadOptions(), like) == schema
