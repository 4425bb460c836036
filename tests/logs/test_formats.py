"""ARFF, Parquet and tables in memory give what the same data give as CSV."""

import os
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.io import arff

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs import ReadOptions, Table, find_logs, open_log, read_log, schema
from edgefourier.logs.schema import UNLABELLED, Input, Schema, concatenate

pytestmark = pytest.mark.filterwarnings("error")

SCHEMA = Schema((Input("load"), Input("site", ("a b", "it's")), Input("rpm")), "state", ("-1", "4", "10"))
X = np.array([[0.1, 1, 0], [np.nan, 0, 7], [0, np.nan, 3], [2.5, 1, np.nan]], np.float32)
Y = [2, 0, UNLABELLED, 1]
ROWS = [
    {"load": 0.1, "site": "it's", "rpm": 0, "state": 10},
    {"site": "a b", "rpm": 7, "state": -1},
    {"load": 0, "site": None, "rpm": 3},
    {"state": 4.0, "load": 2.5, "site": "it's", "rpm": None},
]
ARFF = r"""% A comment
@RELATION 'a pump'
@Attribute load REAL
@attribute 'site'{'it\'s', "a b", unused}
@attribute rpm	integer % turns
@attribute state {10,4,-1}

@DATA
"""
DENSE = "0.1,'it\\'s',0,10\n% between rows\n?, 'a b', 7, -1,\n\n0,?,3,?,{2}\n2.5\t\"it's\"\t?\t4"
SPARSE = "{0 0.1}\n{0 ?, 1 'a b', 2 7, 3 -1}\n{1 ?,2 3,3 ?}, {2}\n{0 2.5,2 ?,3 4}\n"


def rows(log):
    return concatenate(list(log.blocks()))


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def parquet(path, frame):
    path.parent.mkdir(exist_ok=True)
    frame.to_parquet(path)
    return path


SOURCES = {
    "CSV": lambda folder: write(folder / "a.csv", "load,site,rpm,state\n.1,it's,0,10\n,a b,7,-1\n0,,3,\n2.5,it's,,4"),
    "dense ARFF": lambda folder: write(folder / "a.arff", ARFF + DENSE),
    "sparse ARFF": lambda folder: write(folder / "a.arff", ARFF + SPARSE),
    "Parquet": lambda folder: parquet(folder / "a.parquet", pd.DataFrame(ROWS)),
    "Parquet with integers": lambda folder: parquet(folder / "a.parquet", pd.DataFrame(ROWS).convert_dtypes()),
    "dicts": lambda _: Table(ROWS),
    "frame": lambda _: Table(pd.DataFrame(ROWS)),
    "nullable frame": lambda _: Table(pd.DataFrame(ROWS).convert_dtypes()),
    "frame and series": lambda _: Table(pd.DataFrame(ROWS).iloc[:, :3], pd.DataFrame(ROWS)["state"]),
}


@pytest.mark.parametrize("cells", [1, schema.BLOCK_CELLS])
@pytest.mark.parametrize("source", SOURCES)
def test_every_format_gives_the_same_log_after_pickling(tmp_path, monkeypatch, source, cells):
    monkeypatch.setattr(schema, "BLOCK_CELLS", cells)
    log = pickle.loads(pickle.dumps(read_log(SOURCES[source](tmp_path))))
    assert log.schema == SCHEMA
    np.testing.assert_array_equal(rows(log).x, X)
    assert rows(log).y.tolist() == Y


def test_parquet_labels_are_the_same_in_any_row_group_and_only_those_that_occur(tmp_path):
    labels = ["b", None, "a ", "a", "c", "b"]
    for column in labels, pd.Categorical(labels, ["unused", "c", "b", "a ", "a"]):
        pd.DataFrame({"v": [1, 5, 2, 7, 3, 1], "y": column}).to_parquet(tmp_path / "a.parquet", row_group_size=2)
        log = read_log(tmp_path / "a.parquet")
        assert (log.schema.classes, rows(log).y.tolist()) == (("a", "b", "c"), [1, UNLABELLED, 0, 0, 2, 1])


def test_parquet_rows_keep_their_order_across_queries(tmp_path, monkeypatch):
    monkeypatch.setattr(schema, "BLOCK_CELLS", 14)
    values = np.random.default_rng(0).random(150, np.float32)
    block = rows(read_log(parquet(tmp_path / "a.parquet", pd.DataFrame({"v": values, "y": values > 0.5}))))
    assert np.array_equal(block.x[:, 0], values)
    assert np.array_equal(block.y, values > 0.5)


@pytest.mark.parametrize("stem", ["it's [a]1", pytest.param("it's [a]*", marks=pytest.mark.posix)])
def test_paths_and_column_names_stay_text(tmp_path, stem):
    name = "x\"'); DROP TABLE t; --"
    parquet(tmp_path / "y=1" / "it's a1.parquet", pd.DataFrame({"other": [5, 6], "y": ["c", "d"]}))
    path = parquet(tmp_path / "y=1" / f"{stem}.parquet", pd.DataFrame({name: [1, 2], "y": ["a", "b"]}))
    log = read_log(path)
    assert log.schema == Schema((Input(name),), "y", ("a", "b"))
    assert rows(log).x.tolist() == [[1], [2]]
    with pytest.raises(EdgefourierError, match="matches no file"):
        read_log(tmp_path / "y=1" / "*.csv")


def test_dates_flags_and_declared_categories_agree_between_frames_and_files(tmp_path):
    frame = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=2), "on": [True, False], "y": [False, True]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    for source in Table(frame), parquet(tmp_path / "a.parquet", frame), tmp_path / "a.csv":
        with pytest.warns(EdgefourierWarning, match="'at'.*timestamp"):
            assert read_log(source).schema == Schema((Input("on", ("False", "True")),), "y", ("False", "True"))
    gears = pd.DataFrame({"gear": pd.Categorical([10, 2])})
    assert read_log(Table(gears, ["a", "b"])).schema.inputs == (Input("gear", ("2", "10")),)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.arff", ARFF + "1,?,3\n", "line 9: expected 4 values, found 3"),
        ("a.arff", ARFF + "{4 1}\n", "line 9: expected pairs of an index below 4"),
        ("a.arff", ARFF + "{0 1\n", "line 9: no closing brace"),
        ("a.arff", ARFF.replace("REAL", "relational"), "line 3: cannot read type 'relational'"),
        ("a.arff", ARFF.replace("@DATA", ""), "no @data"),
        ("a.arff", "a,b\n1,2\n", "line 1: expected @attribute"),
        ("a.parquet", "a,b\n1,2\n", "as Parquet"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_refused(tmp_path, name, text, message):
    with pytest.raises(EdgefourierError, match=message):
        read_log(write(tmp_path / name, text))


@pytest.mark.parametrize("tail", ["1.5,'a", "{0 1.5,1"])
def test_a_cut_off_arff_row_is_left_out(tmp_path, tail):
    with pytest.warns(EdgefourierWarning, match="line 13: .*cut off"):
        assert rows(read_log(write(tmp_path / "a.arff", ARFF + SPARSE + tail))).y.tolist() == Y


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (Table([]), "empty"),
        (Table(np.empty((0, 3)), []), "empty"),
        (Table(np.ones(3), [0, 1, 0]), "two-dimensional"),
        (Table([[1, 2], [3]], [0, 1]), "two-dimensional"),
        (Table(np.ones((3, 2)), [0, 1]), "3 rows need as many labels"),
        (Table(np.ones((2, 2), complex), [0, 1]), "complex"),
    ],
)
def test_a_misshapen_table_is_refused(table, message):
    with pytest.raises(EdgefourierError, match=message):
        read_log(table)


def test_masked_cells_are_missing():
    block = rows(read_log(Table(np.ma.masked_equal([[1], [-9], [3]], -9), np.array([b"a", b"b", b"?"]))))
    np.testing.assert_array_equal(block.x[:, 0], [1, np.nan, 3])
    assert block.y.tolist() == [0, 1, UNLABELLED]


def test_folders_expand_to_their_logs_in_order(tmp_path):
    names = ["a.CSV", "b.tsv.gz", "c/d.parquet", "e.arff", "notes.txt", "._a.csv", ".old/a.csv"]
    paths = [write(tmp_path / name, "") for name in names]
    assert find_logs([paths[4], tmp_path, paths[0]]) == paths[:5]
    (tmp_path / "none").mkdir()
    with pytest.raises(EdgefourierError, match="holds no log"):
        find_logs([tmp_path / "none"])


def test_files_have_one_order_however_a_platform_lists_them(tmp_path, monkeypatch):
    names = ["B.csv", "Z/a.csv", "_.csv", "a/z.csv", "a-b.csv", "a0.csv", "aB.csv", "f.csv", "e\u0301.csv"]
    paths = [write(tmp_path / name, "") for name in names]
    listed = os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: sorted(listed(folder), key=lambda entry: entry.name.lower()))
    assert find_logs([tmp_path]) == find_logs(reversed(paths)) == paths


def test_a_file_is_read_once_although_a_listing_gives_no_file_numbers_as_on_windows(tmp_path, monkeypatch):
    def unnumbered(entry):
        status = SimpleNamespace(st_size=0, st_dev=0, st_ino=0)
        kept = {name: getattr(entry, name) for name in ("name", "path", "is_dir", "is_file")}
        return SimpleNamespace(stat=lambda: status, **kept)

    path, listed = write(tmp_path / "a.csv", ""), os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: map(unnumbered, listed(folder)))
    assert find_logs([path, tmp_path]) == [path]


@pytest.mark.posix
def test_a_link_to_a_folder_is_left_out_aloud(tmp_path):
    own, linked = write(tmp_path / "logs" / "a.csv", ""), write(tmp_path / "elsewhere" / "b.csv", "")
    (link := own.parent / "more").symlink_to(linked.parent)
    with pytest.warns(EdgefourierWarning, match="more, which is a link"):
        assert find_logs([own.parent]) == [own]
    assert find_logs([link]) == [link / "b.csv"]


def test_reading_text_imports_no_heavy_library(tmp_path, root):
    heavy = {"python_calamine", "pyarrow.parquet", "pandas"}
    script = f"import sys, edgefourier.logs as l; l.read_log(sys.argv[1]); print({heavy} & set(sys.modules))"
    command = [sys.executable, "-c", script, SOURCES["CSV"](tmp_path)]
    assert subprocess.check_output(command, cwd=root, text=True).strip() == "set()"


@pytest.mark.parametrize("name", ["iris", "labor", "vote", "weather.numeric"])
def test_weka_files_read_as_scipy_reads_them(shared, name):
    path = shared / f"files/arff/weka_{name}.arff"
    expected, log = arff.loadarff(path)[0], read_log(path)
    block = rows(log)
    for column, values in zip(log.schema.inputs, block.x.T, strict=True):
        theirs = expected[column.name]
        if column.categories:
            theirs = [np.nan if cell == b"?" else column.categories.index(cell.decode()) for cell in theirs]
        np.testing.assert_array_equal(values, np.float32(theirs))
    assert [log.schema.classes[y] for y in block.y] == [cell.decode() for cell in expected[log.schema.label]]


def test_electricity_is_the_same_from_moa_and_from_csv(shared):
    path = shared / "streams/electricity.csv.gz"
    expected, log = pd.read_csv(path), read_log(path)
    moa = open_log(shared / "files/logs/elecNormNew.arff", log.schema, ReadOptions(label="class"))
    for block in rows(log), rows(moa):
        assert np.array_equal(block.x, expected.iloc[:, :-1].to_numpy(np.float32))
        assert np.array_equal(block.y, expected["label"] == "UP")
