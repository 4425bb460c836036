"""A later log under the schema of an earlier one."""

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs import MemoryLog, ReadOptions, Table, open_log, read_log
from edgefourier.logs.schema import BLOCK_CELLS, UNKNOWN_CLASS, UNLABELLED, Input, Schema, concatenate

pytestmark = pytest.mark.filterwarnings("error")

SCHEMA = Schema((Input("Load"), Input(""), Input("gear", ("1", "R"))), "state", ("1", "007", "True"))


@pytest.fixture
def read(tmp_path):
    def read(source, schema=SCHEMA, **options):
        if isinstance(source, str):
            (tmp_path / "log.csv").write_text(source)
            source = tmp_path / "log.csv"
        return concatenate(list(open_log(source, schema, ReadOptions(**options)).blocks()))

    return read


def test_columns_match_by_name_and_unseen_categories_are_missing(read):
    with pytest.warns(EdgefourierWarning, match="line 4: the model has no category .N. in .Gear."):
        block = read("STATE,remark, Gear ,load\n007,x,R,2.5\n1,,1.0,3\n,y,N,4\n")
    np.testing.assert_array_equal(block.x, [[2.5, np.nan, 1], [3, np.nan, 0], [4, np.nan, np.nan]])
    assert block.x.flags.c_contiguous
    assert block.y.tolist() == [1, 0, UNLABELLED]


def test_names_that_differ_only_in_case_match_exactly(read):
    schema = Schema((Input("T"), Input("t")), "y", ("a", "b"))
    assert read("t,T\n1,2\n", schema).x.tolist() == [[2, 1]]
    with pytest.raises(EdgefourierError, match="two inputs"):
        read("t,y\n1,a\n", schema)


def test_an_absent_input_is_named(read):
    with pytest.raises(EdgefourierError, match=r"no column 'gear'.*did you mean 'gears'"):
        read("load,gears\n1,R\n")


@pytest.mark.parametrize("text", ["load,gear\n1,R\n?,?\n", "load,gear,state\n1,R,\n?,,\n"])
@pytest.mark.parametrize("label", [None, "state"])
def test_a_log_without_labels_keeps_every_row(read, text, label):
    assert read(text, label=label).y.tolist() == [UNLABELLED] * 2


def test_labels_match_across_spellings_that_mean_one_class(read):
    assert read("load,gear,state\n0,R,1.0\n0,R,7\n0,R,TRUE\n").y.tolist() == [0, 1, 2]


def test_a_label_that_is_unknown_or_could_be_two_classes_is_reported(read):
    schema = Schema((Input("v"),), "y", ("1.1", "1.10"))
    with pytest.warns(EdgefourierWarning, match=r"line 3: label '1\.100' is not one of"):
        assert read("v,y\n0,1.10\n0,1.100\n0,z\n", schema).y.tolist() == [1, UNKNOWN_CLASS, UNKNOWN_CLASS]


@pytest.mark.parametrize(
    ("table", "label"),
    [(Table([[2, 9, "R"]]), UNLABELLED), (Table([[2, 9, "R", 1]]), 0), (Table([[2, 9, "R"]], [7]), 1)],
)
def test_an_unnamed_table_matches_by_position(read, table, label):
    block = read(table)
    np.testing.assert_array_equal(block.x, [[2, np.nan, 1]])
    assert block.y.tolist() == [label]


@pytest.mark.parametrize("table", [Table(np.ones((1, 2))), Table(np.ones((1, 5))), Table(np.ones((1, 4)), [1])])
def test_a_wrong_column_count_is_an_error(read, table):
    with pytest.raises(EdgefourierError, match="the model has 3 inputs"):
        read(table)


def test_an_unnamed_column_that_is_left_out_keeps_its_place(read):
    options = {"label": "x0", "ignore": ("x1",), "header": False}
    schema = read_log(Table([["a", 10, 0.5], ["b", 20, 1.5]]), ReadOptions(**options)).schema
    assert schema == Schema((Input(""), Input("x2")), "x0", ("a", "b"))
    for block in read("b,30,2.5\n", schema, **options), read("b,30,2.5\n", schema, header=False):
        np.testing.assert_array_equal(block.x, [[np.nan, 2.5]])
        assert block.y.tolist() == [1]


def test_blocks_of_a_wide_schema_are_bounded_in_cells():
    schema = Schema((Input("v"), *[Input("")] * 5000), "y", ("a", "b"))
    blocks = list(open_log(Table([{"v": row} for row in range(300)]), schema).blocks())
    for parts in blocks, list(MemoryLog(schema, concatenate(blocks)).blocks()):
        assert max(block.x.size for block in parts) <= BLOCK_CELLS
        assert concatenate(parts).x[:, 0].tolist() == list(range(300))


def test_ignoring_an_input_or_the_label_blanks_it(read):
    block = read("load,gear,state\n2.5,R,007\n", ignore=("LOAD", "state"))
    np.testing.assert_array_equal(block.x, [[np.nan, np.nan, 1]])
    assert block.y.tolist() == [UNLABELLED]


def test_an_input_cannot_be_named_as_the_label(read):
    with pytest.raises(EdgefourierError, match="--label 'gear' names one of the model's inputs"):
        read("load,gear,state\n2.5,R,007\n", label="gear")


def test_labels_under_another_name_get_a_warning(read):
    with pytest.warns(EdgefourierWarning, match="no column 'state'.*--label 'fault'"):
        assert read("load,spare,gear,fault\n2.5,0,R,007\n").y.tolist() == [UNLABELLED]
    assert read("load,spare,gear,remark\n2.5,0,R,oily\n").y.tolist() == [UNLABELLED]


def test_an_extra_column_without_names_is_not_taken_for_the_label(read):
    schema, text = Schema((Input("adc"), Input("rpm")), "state", ("hot", "ok")), "1200,531,1679\n1210,530,1702\n"
    with pytest.raises(EdgefourierError, match=r"x2 holds none of its classes.*--ignore"):
        read(text, schema, header=False)
    assert read(text, schema, header=False, ignore=("x0",)).x.tolist() == [[531, 1679], [530, 1702]]


@pytest.mark.parametrize(("words", "cells"), [(("False", "True"), "1,0.0"), (("0", "1"), "TRUE,false")])
def test_truths_and_bits_stand_for_each_other(read, words, cells):
    block = read(f"door,alarm\n{cells}\n", Schema((Input("door", words),), "alarm", words))
    assert (block.x.tolist(), block.y.tolist()) == ([[1]], [0])


def test_groups_and_recordings_mark_rows_and_are_not_inputs(tmp_path, read):
    (tmp_path / "a.csv").write_text("take,v,y,who\n1,0.5,a,ann\n1,1.5,b,7\n2,2.5,a,ann\n")
    log = read_log(tmp_path / "a.csv", ReadOptions(group="who", recording="take"))
    assert log.schema == Schema((Input("v"),), "y", ("a", "b"))
    block = concatenate(list(log.blocks()))
    assert block.groups[0] == block.groups[2] != block.groups[1]
    assert block.recordings[0] == block.recordings[1] != block.recordings[2]
    assert block[1:].recordings.tolist() == block.recordings.tolist()[1:]
    later = read(Table([{"v": 1, "unit": 7.0}]), log.schema, group="unit")
    assert later.groups.tolist() == [block.groups[1]]
    assert read("v\n1\n", log.schema).groups is None
    with pytest.raises(EdgefourierError, match="no column 'who' for --group"):
        read("v\n1\n", log.schema, group="who")


def test_takes_differ_between_logs_and_where_the_recording_changes(read):
    schema = Schema((Input("v"),), "y", ("a", "b"), {"recording": "run"})
    tables = [Table([{"run": run, "v": 1} for run in (0, 0, 1, 0)]), Table([{"v": 5}, {"v": 6}])]
    takes = read(tables, schema).takes.tolist()
    assert [takes.index(take) for take in takes] == [0, 0, 2, 3, 4, 4]
