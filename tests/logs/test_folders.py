"""Folders of recordings, labels from names, and the formats in which apps export them."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from edgefourier.errors import EdgefourierError
from edgefourier.logs import ReadOptions, Table, open_log, read_log
from edgefourier.logs.schema import Input, Schema, concatenate

TAKE = ["ax,ay", "1.5,2", "", "0.5,-1"]


def rows(*labels):
    return [[*values, label] for label in labels for values in ([1.5, 2], [0.5, -1])]


def test_a_files_name_gives_its_label_less_the_take(take):
    names = ["NA.csv", "a1.csv", "big wave (2).csv", "idle-03.csv", "idle.4f2.ingestion.csv", "idle_12.CSV", "7_1.csv"]
    taken = take(dict.fromkeys(names, TAKE), label_from="file")
    assert taken.rows == rows("7", "NA", "a1", "big wave", "idle", "idle", "idle")
    assert "Read 14 rows from 7 logs" in taken.opening and "5 classes from each file's name" in taken.opening


def test_a_folders_name_gives_its_label_and_what_is_about_the_logs_is_left_out(take):
    files = {"rest_1/01.csv": TAKE, "wave/01.csv": TAKE, "wave/02.TXT": TAKE, "wave/01.txt": TAKE}
    about = {"README.txt": "Two takes.", "wave/meta/device.csv": ["key,value", "os,1"], "info.json": "{}"}
    taken = take(files | about, label_from="folder")
    assert taken.rows == rows("rest_1", "wave", "wave")
    assert "left out 'README.txt', 'info.json', 'wave/01.txt' and 1 more" in taken.said


def test_a_card_may_hold_only_text_files_and_notes_longer_than_any(take):
    log = ["ax,ay,label", "1.5,2,a", "0.5,-1,a", "ax,ay,label", "1.5,2,b", "0.5,-1,b"]
    files = {"LOG0.TXT": log, "LOG1.TXT": log, "CONFIG.TXT": ["rate=10"], "notes.txt": ["Bench 4, by the door."] * 9}
    assert take(files).rows == rows(*"abab")


def test_a_later_log_takes_its_label_from_its_name_too(tmp_path):
    (tmp_path / "b_2.txt").write_text("1.5 2\n0.5 1\n")
    schema = Schema((Input("ax"), Input("ay")), "state", ("a", "b"))
    [block] = open_log(tmp_path / "b_2.txt", schema, ReadOptions(label_from="file", header=False)).blocks()
    assert (block.x.tolist(), block.y.tolist()) == ([[1.5, 2], [0.5, 1]], [1, 1])


def test_two_sources_of_labels_are_refused_until_one_is_ignored(take):
    files = dict.fromkeys(["a.csv", "b.csv"], ("ax,ay,Label", "1.5,2,p", "0.5,-1,q"))
    with pytest.raises(EdgefourierError, match="--label-from gives labels too"):
        take(files, label_from="file")
    assert take(label_from="file", ignore=("label",)).rows == rows("a", "b")
    with pytest.raises(EdgefourierError, match="takes file or folder"):
        take(label_from="name")
    with pytest.raises(EdgefourierError, match="needs a file"):
        read_log(Table([[1, 2]]), ReadOptions(label_from="file"))


def test_edge_impulse_recordings_give_their_sensors_and_period(take):
    payload = {"interval_ms": 20, "sensors": [{"name": "ax"}, {"name": "ay"}], "values": [[1.5, 2], [0.5, -1]]}
    files = dict.fromkeys(["a.1x.json", "b.2y.json"], json.dumps({"protected": {}, "payload": payload}, indent=1))
    taken = take(files | {"info.labels": "{}"}, label_from="file")
    assert (taken.inputs, taken.rows, taken.survey.rate) == (["ax", "ay"], rows("a", "b"), 50)
    (cut := Path("c.json")).write_text(files["a.1x.json"][:-9])
    with pytest.raises(EdgefourierError, match=r"c\.json is not a recording"):
        read_log(cut)


def test_a_workbook_is_read_from_its_longest_sheet_below_its_title(take):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Run 1")
    for row in (
        [],
        [None, "Pump 4"],
        [None, "Exported", datetime(2024, 1, 5)],
        [],
        [None, "Time", "ax", "ay\n(g)", "on"],
    ):
        sheet.append(row)
    for at, row in enumerate(rows(True, False)):
        sheet.append([None, datetime(2024, 1, 5) + timedelta(seconds=at), *row])
    sheet.append([None, None, "#N/A", 3, None])
    book.save("log.xlsx")
    taken = take()
    assert (taken.inputs, taken.rows) == (["ax", "ay (g)"], [*rows("True", "False"), [None, 3, None]])
    assert "left out 'Sheet'" in taken.said and "title above line 5" in taken.said


def test_lines_pasted_into_one_column_of_a_workbook_are_split(take):
    book = openpyxl.Workbook()
    for line in "ax,ay,label", "1.5,2,a", "0.5,-1,a", "1.5,2,b", "0.5,-1,b":
        book.active.append([line])
    book.save("log.xlsx")
    assert take().rows == rows("a", "b")


def test_a_workbooks_cells_may_hold_tabs_and_quotes(take):
    book, labels = openpyxl.Workbook(), ['6" pipe', '"worn', "a\tb", ' "new", sealed']
    for row in [["ax", "ay", "label"], *rows(*labels)]:
        book.active.append(row)
    book.save("log.xlsx")
    assert take().rows == rows(*map(str.strip, labels))


@pytest.mark.parametrize("is_pasted", [False, True])
def test_a_workbooks_rows_go_by_their_numbers_in_the_sheet(take, is_pasted):
    book = openpyxl.Workbook()
    for row in [[], [], ["ax", "ay", "label"], *rows("a", "b"), ["ERR", 1, "a"]]:
        book.active.append([",".join(map(str, row))] if row and is_pasted else row)
    book.save("log.xlsx")
    with pytest.raises(EdgefourierError, match="line 8: 'ERR'"):
        take()
    assert take(skip_lines="8").rows == rows("a", "b")


def test_arff_may_declare_a_class_that_looks_missing(take):
    head = ["@relation r", "@attribute v numeric", "@attribute c {Null,NA,ok}", "@data"]
    assert take({"a.arff": [*head, "1,Null", "2,ok", "3,?", "4,NA"]}).rows == [
        [1, "Null"],
        [2, "ok"],
        [3, None],
        [4, "NA"],
    ]


@pytest.mark.parametrize("index", [pd.date_range("2024-01-05", periods=4, tz="UTC"), pd.Index(list("wxyz"))])
def test_a_frames_named_index_is_not_the_label(take, index):
    pd.DataFrame(rows("a", "b"), index.rename("taken"), ["ax", "ay", "state"]).to_parquet("log.parquet")
    assert [[*row[:2], row[-1]] for row in take().rows] == rows("a", "b")


def test_parquet_columns_of_every_plain_type_are_read(take):
    frame = pd.DataFrame({"file_row_number": [9, 3], "gear": pd.Categorical([10, 2]), "half": [1.5, None]})
    frame.astype({"half": "float16"}).assign(site=[b"z\xc3\xbc", b"gate"], label=[b"a", b"b"]).to_parquet("log.parquet")
    taken = take()
    assert [column.categories for column in taken.survey.columns[1::2]] == [("2", "10"), ("gate", "zü")]
    assert taken.rows == [[9, 1, 1.5, 1, "a"], [3, 0, None, 0, "b"]]


@pytest.mark.parametrize("odd", [[[1, 2], [3]], [{"a": 1}, {"a": 2}], [b"\xff", b"a"]])
def test_a_parquet_column_of_anything_else_is_refused_by_name(take, odd):
    parquet.write_table(pa.table({"odd": odd, "v": [1, 2], "label": ["a", "b"]}), "log.parquet")
    with pytest.raises(EdgefourierError, match=r"column 'odd' holds .*--ignore 'odd'"):
        take()
    assert take(ignore=("odd",)).rows == [[1, "a"], [2, "b"]]


class Interchange:
    def __init__(self, table):
        self.__dataframe__ = table.__dataframe__


COLUMNS = {"load": [0.5, None, 2], "gear": ["10", "2", "10"], "on": [True, None, False], "rpm": [1, 2, None]}
FRAMES = {
    "Arrow": lambda table: table,
    "sliced": lambda table: pa.concat_tables([table, table.slice(0, 1), table.slice(1)]).slice(3),
    "stream": lambda table: table.to_reader(),
    "polars": pl.from_arrow,
    "interchange": Interchange,
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("apart", [False, True])
def test_any_data_frame_gives_the_same_log(frame, apart):
    table, labels = pa.table(COLUMNS | {"gear": pa.array(COLUMNS["gear"]).dictionary_encode()}), pa.array([7, None, 3])
    make = FRAMES[frame]
    log = read_log(Table(make(table), labels) if apart else Table(make(table.append_column("label", labels))))
    inputs = Input("load"), Input("gear", ("2", "10")), Input("on", ("False", "True")), Input("rpm")
    block = concatenate(list(log.blocks()))
    assert log.schema == Schema(inputs, "label", ("3", "7")) and block.y.tolist() == [1, -1, 0]
    assert str(block.x.tolist()) == "[[0.5, 1.0, 1.0, 1.0], [nan, 0.0, nan, 2.0], [2.0, 1.0, 0.0, nan]]"
