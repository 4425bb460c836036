"""A file as people really save it reads as the clean one does, or is refused with its cause."""

import csv
import gzip
import json
import re

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs import ReadOptions, open_log, read_log
from edgefourier.logs.captures import text as textfile
from edgefourier.logs.captures.syntax import Syntax
from edgefourier.logs.formats.opening import open_file
from edgefourier.logs.schema import UNKNOWN_CLASS, Input, Schema, concatenate
from edgefourier.logs.sources import LogFile

pytestmark = pytest.mark.filterwarnings("error")

HEADER = "load,site,rpm,state\n"
BODY = "1.5,Zürich,900,ok\n-2.25,gate,1200,worn\n0.1,gate,950,ok\n4,Zürich,1100,worn\n7.75,gate,80,worn\n"
CLEAN = HEADER + BODY
SCHEMA = Schema((Input("load"), Input("site", ("Zürich", "gate")), Input("rpm")), "state", ("ok", "worn"))
X = np.array([[1.5, 0, 900], [-2.25, 1, 1200], [0.1, 1, 950], [4, 0, 1100], [7.75, 1, 80]], np.float32)
Y = [0, 1, 0, 1, 1]


@pytest.fixture(params=[20, 1 << 20], ids=["many batches", "one batch"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(textfile, "_BATCH_CHARACTERS", request.param)

    def read(content, name="log.csv", schema=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        log = open_log(path, schema, ReadOptions(**options)) if schema else read_log(path, ReadOptions(**options))
        return log.schema, concatenate(list(log.blocks()))

    return read


def assert_clean(schema, block):
    assert schema == SCHEMA
    np.testing.assert_array_equal(block.x, X)
    assert block.y.tolist() == Y


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces as separators": CLEAN.replace(",", "  "),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("ok\n", "ok\r\n"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("ok\n", "ok\n\n  \n,,,\n") + "\n",
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "tabs after commas": CLEAN.replace(",", ",\t"),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).replace(",", ", "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + BODY.replace("\n", ",\n"),
    "header again after a restart": CLEAN.replace("0.1,", "\ufeff" + HEADER + "0.1,"),
    "zeros after a power loss": CLEAN + "\0" * 300,
    "other notations": CLEAN.replace("900", "9e2").replace("-2", "\N{MINUS SIGN}2").replace("80", "+80.0"),
}


@pytest.mark.parametrize("variant", SAME)
@pytest.mark.slow
def test_a_variant_reads_as_the_clean_file(read, variant):
    assert_clean(*read(SAME[variant]))


def test_a_gzipped_file_reads_as_the_clean_file(read):
    assert_clean(*read(gzip.compress(CLEAN.encode()), "LOG.CSV.GZ"))


NOTED = {
    "title": ("Pump 4\n\n" + CLEAN, "title above line 3"),
    "padded title": ("Pump 4,,,\n,,,\n" + CLEAN, "title above line 3"),
    "export details": ("Device,P4\nExported,2024-01-01\n" + CLEAN, "title above line 3"),
    "group names": ("Sensors,,Drive,\n" + CLEAN, "title above line 2"),
    "cut-off last line": (CLEAN + "3.5,ga", "line 7: left out the last line"),
    "cut off in a quote": (CLEAN + '3.5,"ga', "line 7: left out the last line"),
    "R's row names": (HEADER + "".join(f'"{i}",{row}\n' for i, row in enumerate(BODY.split(), 7)), "has no name"),
    "pandas' index": ("," + HEADER + "".join(f"{i},{row}\n" for i, row in enumerate(BODY.split())), "has no name"),
}


@pytest.mark.parametrize("variant", NOTED)
def test_what_is_not_data_is_left_out_with_a_note(read, variant):
    content, note = NOTED[variant]
    with pytest.warns(EdgefourierWarning, match=note):
        assert_clean(*read(content))


def test_a_cut_off_label_is_not_a_class(read):
    with pytest.warns(EdgefourierWarning, match="'wo'"):
        schema, block = read(CLEAN + "3.5,gate,10,wo")
    assert schema == SCHEMA
    assert block.y.tolist() == [*Y, UNKNOWN_CLASS]


SETTLED = {
    "units": (HEADER + "kN,,1/min,\n" + BODY, "line 2: 'kN' in column 'load'.*--skip-lines 2", {"skip_lines": "2"}),
    "totals": (CLEAN + "Total,,4230,\n", "line 7: .*totals.*--skip-lines 7", {"skip_lines": "7"}),
    "short row": (CLEAN.replace("0.1,", "3,gate\n0.1,"), "line 4: expected 4 cells, found 2", {"skip_lines": "4"}),
    "long row": (CLEAN + "1,2,gate,3,ok\n", "line 7: expected 4 cells, found 5", {"skip_lines": "7-9, 11"}),
    "open quote": (CLEAN.replace("0.1,", '3,"gate,1,ok\n0.1,'), "line 4: a quote", {"skip_lines": "4"}),
    "cp1252": (CLEAN.encode("cp1252"), "line 2: .*--encoding", {"encoding": "cp1252"}),
    "UTF-16": (CLEAN.encode("utf-16"), "line 1: .*--encoding utf-16", {"encoding": "utf-16"}),
    "another separator": (CLEAN.replace(",", "§"), "--separator", {"separator": "§"}),
    "quoted decimal commas": (re.sub(r"(-?\d)\.(\d+)", r'"\1,\2"', CLEAN), "'1,5'.*--decimal ,", {"decimal": ","}),
    "decimals or thousands": (
        re.sub(r"\.(\d+)", lambda digits: f",{digits[1]:0<3}", CLEAN.replace(",", ";")).replace("0,100", "100e-3"),
        "line 2: '1,500'.*--decimal ,",
        {"decimal": ","},
    ),
}


@pytest.mark.parametrize("variant", SETTLED)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, variant):
    content, message, options = SETTLED[variant]
    with pytest.raises(EdgefourierError, match=message):
        read(content)
    assert_clean(*read(content, **options))


def test_two_stray_quotes_do_not_swallow_the_rows_between(read):
    with pytest.raises(EdgefourierError, match="line 3: a quote"):
        read(CLEAN.replace(",gate", ',"gate'))


def test_a_point_beside_decimal_commas_is_not_guessed(read):
    with pytest.raises(EdgefourierError, match=r"line 3: '1\.200' in column 'rpm'"):
        read(SAME["decimal commas"].replace("1200", "1.200"), decimal=",")


@pytest.mark.parametrize("stray", ["ERR", "1_000", "9 50", "950rpm"])
def test_a_stray_cell_never_makes_numbers_a_category(read, stray):
    content = CLEAN.replace("950", stray)
    for schema in None, SCHEMA:
        with pytest.raises(EdgefourierError, match=f"line 4: '{stray}' in column 'rpm'.*--numeric 'rpm'"):
            read(content, schema=schema)
    schema, block = read(content, numeric=("RPM",))
    assert schema == SCHEMA
    np.testing.assert_array_equal(block.x[:, 2], [900, 1200, np.nan, 1100, 80])


@pytest.mark.parametrize("gap", ["", " ", "?", "NA", "n/a", "N/A", "NaN", "nan", "NULL", "#N/A", "#DIV/0!"])
def test_missing_cells_are_nan_and_missing_labels_unlabelled(read, gap):
    schema, block = read(CLEAN + f"{gap},{gap},5,{gap}\n")
    assert schema == SCHEMA
    np.testing.assert_array_equal(block.x[-1], [np.nan, np.nan, 5])
    assert block.y[-1] == -1


def test_a_file_without_a_header_loses_no_row(read):
    with pytest.warns(EdgefourierWarning, match="no header"):
        schema, block = read(BODY)
    assert ([column.name for column in schema.inputs], schema.label) == (["x0", "x1", "x2"], "label")
    np.testing.assert_array_equal(block.x, X)
    assert_clean(*read(BODY, schema=SCHEMA, header=False))


@pytest.mark.parametrize("header", ["400,410,kind", "0,1,2"])
def test_numbers_as_column_names_need_the_header_option(read, header):
    content = f"{header}\n1,2,a\n3,4,b\n"
    with pytest.raises(EdgefourierError, match=r"line 1: .*--header or --no-header"):
        read(content)
    assert read(content, header=True)[0].inputs == tuple(map(Input, header.split(",")[:2]))


@pytest.mark.parametrize("quote", ["", '"'])
def test_numbers_round_through_float64_to_float32(read, quote):
    cut = np.float32(0.1)
    neighbours = [np.nextafter(cut, np.float32(0)), cut, np.nextafter(cut, np.float32(1))]
    texts = [*map(str, neighbours), "-0.0", "16777217", "1e-3", "1e39", "-inf", "1.00000005960464477539062501"]
    _, block = read("v,y\n" + "".join(f"{quote}{text}{quote},{'ab'[i % 2]}\n" for i, text in enumerate(texts)))
    expected = np.array([*neighbours, -0.0, 16777216, 0.001, np.inf, -np.inf, 1], np.float32)
    assert block.x.tobytes() == expected.tobytes()


def test_a_quoted_cell_may_span_lines(read):
    schema, block = read(CLEAN.replace("gate", '"north,\n\n""old""\ngate"'))
    assert schema.inputs[1].categories == ("Zürich", 'north,\n\n"old"\ngate')
    np.testing.assert_array_equal(block.x, X)


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        ("", "log.csv", {}, "is empty"),
        (HEADER, "log.csv", {}, "is empty"),
        (gzip.compress(CLEAN.encode())[:-12], "log.csv.gz", {}, "not a whole gzip"),
        (CLEAN, "log.xlsx", {}, "save the log as CSV"),
        (CLEAN, "log.csv", {"encoding": "klingon"}, "--encoding"),
        (CLEAN, "log.csv", {"skip_lines": "0"}, "--skip-lines takes"),
        (CLEAN, "log.csv", {"separator": "::"}, "--separator takes"),
        (CLEAN, "log.csv", {"decimal": ";"}, "--decimal takes"),
        (CLEAN.replace("rpm", "load"), "log.csv", {}, "2 columns named 'load'"),
        (CLEAN + "1," * textfile.MAX_LINE, "log.csv", {}, "line 7: longer than the limit"),
    ],
    ids=range(10),
)
def test_an_unreadable_file_is_refused_with_its_cause(read, content, name, options, message):
    with pytest.raises(EdgefourierError, match=message):
        read(content, name, **options)


def test_cells_match_the_csv_spectrum_suite(shared):
    paths = sorted((shared / "files/csv-spectrum/csvs").glob("*.csv"))
    assert paths
    for path in paths:
        reader = open_file(LogFile(str(path), path.stat().st_size), ReadOptions())
        columns = range(len(reader.columns))
        [chunk] = reader.chunks(columns)
        expected = json.loads((path.parent.parent / "json" / f"{path.stem}.json").read_text("utf-8"))
        assert {reader.columns[at]: chunk.texts(at) for at in columns} == {
            name: [row[name].replace("\r\n", "\n") for row in expected] for name in expected[0]
        }


@pytest.mark.parametrize("separator", ",|\t^")
def test_any_lines_are_split_as_the_csv_module_splits_them(separator):
    random = np.random.default_rng(0)
    for _ in range(500):
        lines = textfile.split_lines("".join(random.choice([*'aa""\n', separator], 20)) + "\n")
        expected = [cells for cells in csv.reader(lines, delimiter=separator) if "".join(cells).strip()]
        assert [row.cells for row in Syntax(separator).rows(range(len(lines)), lines)] == expected
