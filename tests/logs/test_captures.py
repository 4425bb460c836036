"""What a terminal saved of a board's output gives the rows that the board meant."""

import gzip

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError
from edgefourier.logs import ReadOptions, Table, open_log, read_log
from edgefourier.logs.captures import text as textfile
from edgefourier.logs.finding.search import find_sources
from edgefourier.logs.schema import concatenate

VALUES = np.random.default_rng(0).integers(-200, 200, (200, 3)) / 4
ROWS = [[*values, ("rest", "shake", "tilt")[row // 3 % 3]] for row, values in enumerate(VALUES.tolist())]
NAMES, UNNAMED = ["ax", "ay", "az"], ["x0", "x1", "x2"]
HEADER = "ax,ay,az,label"
BANNER = [
    "ets Jul 29 2019 12:21:46",
    '\xf8\x9c"\xfe\0,\x81',
    "rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)",
    "clk_drv:0x00,q_drv:0x00,d_drv:0x00,cs0_drv:0x00",
    *["load:0x40078000,len:13964"] * 3,
    "",
    "Looking for the sensor...",
    "Rate: 10 Hz now",
    "Sensor found at 0x68",
    "Calibrating, please wait",
]


def lines(form="{},{},{},{}", rows=ROWS):
    return [form.format(*row) for row in rows]


def stamped(form, texts):
    return [form.format(f"10:{at // 60:02}:{at % 60:02}.250") + text for at, text in enumerate(texts)]


def among(texts, *noise):
    """With a line of noise after every 25th."""
    return [part for at, text in enumerate(texts, 1) for part in [text, *noise[at // 25 - 1 :][: at % 25 == 0]]]


FORMS = {
    "spaces": (["ax ay az label", *lines("{} {} {} {}")], NAMES),
    "aligned": (["  ax   ay   az  label", *lines("{:8} {:8} {:8}  {} ")], NAMES),
    "trailing separator": (lines("{}\t{}\t{}\t{}\t"), UNNAMED),
    "semicolons at the end": ([HEADER, *lines("{},{},{},{};")], NAMES),
    "semicolons after spaces": (lines("{} {} {} {};"), UNNAMED),
    "semicolons after tuples": (stamped("{} -> ", lines("({}, {}, {}, '{}');")), UNNAMED),
    "units": ([HEADER, *lines("{} m/s2,{}%,{},{}")], NAMES),
    "units and no header": (lines("{}V;{} mA;{}dB;{}"), UNNAMED),
    "keys, and units after some": (lines("ax: {} g, ay: {}g, az: {}, label: {}"), NAMES),
    "keys": (lines("ax:{},ay:{},az:{},label:{}"), NAMES),
    "keys and spaces": (lines("ax:{} ay:{} az:{} label:{}"), NAMES),
    "keys and tabs": (lines("ax: {}\tay: {}\taz: {}\tlabel: {}\t"), NAMES),
    "equals": (lines("ax = {}; ay = {}; az = {}; label = {}"), NAMES),
    "keys of two words": (lines("Acc X: {}, Acc Y: {}, Acc Z: {}, {}"), ["Acc X", "Acc Y", "Acc Z"]),
    "keys with units": (lines("ax(g):{},ay(g):{},az(g):{},label:{}"), ["ax(g)", "ay(g)", "az(g)"]),
    "keys under their names": ([HEADER, *lines("ax:{},ay:{},az:{},label:{}")], NAMES),
    "one prefix": (lines("DATA:{},{},{},{}"), UNNAMED),
    "one prefix under a header": ([HEADER, *lines("DATA: {},{},{},{}")], NAMES),
    "JSON lines": (lines('{{"ax": {}, "ay": {}, "az": {}, "label": "{}"}}'), NAMES),
    "tuples": (lines("({}, {}, {}, '{}')"), UNNAMED),
    "Arduino's times": (stamped("{} -> ", [HEADER, *lines()]), NAMES),
    "PlatformIO's times": (stamped("{} > ", [HEADER, *lines()]), NAMES),
    "Tera Term's times": (stamped("[2024-01-05 {}] ", lines("{} {} {} {}")), UNNAMED),
    "CoolTerm's times": (stamped("2024-01-05 {}\t", [HEADER, *lines()]), NAMES),
    "times in a column of their own": (stamped("{},", [HEADER, *lines()]), NAMES),
    "times and keys": (stamped("{} -> ", lines("ax:{},ay:{},az:{},label:{}")), NAMES),
    "ESP-IDF's logger": (lines("\x1b[0;32mI (5230) imu: {},{},{},{}\x1b[0m"), UNNAMED),
    "Zephyr's logger": (stamped("[{},000] <inf> main: ", lines()), UNNAMED),
}
MESSAGES = ["Link lost, trying again", "Battery: 41%", "Read timed out again", "a, b, c, d", "[12] flushed", "\xff\xa4"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("noisy", [False, True], ids=["alone", "among noise"])
@pytest.mark.slow
def test_each_form_of_line_gives_the_same_rows(take, form, noisy):
    texts, names = FORMS[form]
    taken = take({"capture.txt": BANNER + among(texts, *MESSAGES) if noisy else texts})
    assert (taken.inputs, taken.rows) == (names, ROWS)
    assert ("6 lines unlike the rows" in taken.opening) == ("'Link lost, trying again'" in taken.said) == noisy


DAMAGED = [
    "1.5,2",
    "1.5,2,3,re4.5,6,7,tilt",
    "1.5,2.254.5,3,rest",
    "1.5,2-4.5,3,rest",
    "1.5,\x07,3,rest",
    "1,2,3,r\xfe",
]


def test_damaged_rows_are_counted_and_the_first_is_shown(take):
    taken = take({"capture.csv": ["5,rest", *among(lines(), *DAMAGED)]})
    assert taken.rows == ROWS
    assert "left out 6 lines unlike the rows; the first is line 27, '1.5,2': expected 4 cells, found 2" in taken.said
    assert "Left out: 1 line above the table, 6 lines unlike the rows" in taken.opening


def test_what_is_left_of_a_label_on_a_lossy_link_is_no_class(take):
    taken = take({"capture.csv": [HEADER, *among(lines(), "1.5,2", "1,2,3,shke", "1,2,3,shilt")]})
    assert {row[-1] for row in taken.rows} == {"rest", "shake", "tilt", None} and "'shke', 'shilt'" in taken.said


def test_a_rare_class_of_a_sound_log_stays(take):
    assert take({"log.csv": [HEADER, *among(lines(), "1,2,3,sake")]}).rows[25] == [1, 2, 3, "sake"]


def test_comments_may_be_many_and_shaped_like_rows(take):
    assert (
        take({"log.csv": [HEADER, *lines("{0},{1},{2},{3}\n# {0},{1},{2},{3}", ROWS[:30]), *lines()]}).rows[30:] == ROWS
    )


def test_comments_are_counted_with_no_warning(take):
    taken = take({"log.csv": ['"# 5,3"', HEADER, *among(lines(), "# Link lost", '"# Ready, set"')]})
    assert (taken.rows, taken.said) == (ROWS, "") and "Left out: 3 lines of comment" in taken.opening


def test_a_letter_after_keys_is_a_class_though_it_could_be_a_unit(take):
    taken = take({"a.txt": lines("ax:{} ay:{} az:{} g"), "b.txt": lines("ax:{} ay:{} az:{} V")})
    assert taken.rows == [[*row[:3], letter] for letter in "gV" for row in ROWS]


def test_a_board_may_restart_often(take):
    boots = [[*BANNER, HEADER, *lines(rows=ROWS[start : start + 50])] for start in range(0, 200, 50)]
    assert take({"capture.txt": [line for boot in boots for line in boot]}).rows == ROWS


def test_messages_among_single_readings_are_no_rows(take):
    readings = among(["Sensor found", "adc", *lines("{}")], *MESSAGES)
    taken = take({"a.txt": readings, "b.txt": ["adc", *lines("{}")]}, label_from="file")
    assert (taken.inputs, taken.rows) == (["adc"], [[row[0], name] for name in "ab" for row in ROWS])


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ([HEADER, *lines()[:100], *["1,2"] * 6], r"line 102: expected 4 cells, found 2 \(6 of 106 lines"),
        ([*lines("{},{},{}")[:60], *lines()], r"line 2: expected 4 cells, found 3 \(59 of 259 lines"),
        (["ax,ay,az", *lines("{0},{1},{2},{0}")], "line 1: this header names 3 columns, but the rows have 4 cells"),
        (
            [*lines("ax:{},ay:{},az:{},l:{}"), *lines("ay:{},ax:{},az:{},l:{}")[:30]],
            "line 201: expected 4 cells with the keys",
        ),
        ([HEADER, *among(lines(), *["1,2,3,d\xe9faut"] * 3)], "--encoding"),
        (["\xb0C,ay,az,label", *lines()], "line 1: .*--encoding"),
        ([HEADER, *lines(), "ay,ax,az,label", *lines()], "line 202: this header has the columns in another order"),
        ([HEADER, *among(lines(), "1,1.75-,3,rest")], r"'1\.75-' in column 'ay'"),
        ([HEADER, *among(lines(), "1,ERR,3,rest")], "'ERR' in column 'ay'.*--numeric"),
    ],
    ids=range(9),
)
def test_what_is_more_than_noise_is_refused(take, texts, cause):
    with pytest.raises(EdgefourierError, match=cause):
        take({"capture.csv": texts})


@pytest.mark.parametrize("word", ["ovf", "unavailable", "unknown", "None"])
def test_a_word_for_no_reading_is_missing_only_among_numbers(take, word):
    taken = take({"log.csv": [f"{word},1,2,rest", *lines(), f"1,{word},2,{word}", f"{word},{word},{word},tilt"]})
    assert taken.rows == [[None, 1, 2, "rest"], *ROWS, [1, None, 2, word], [None, None, None, "tilt"]]
    assert f"'{word}' in column 'x1' is read as missing" in taken.said


def test_a_key_in_one_column_under_a_header_is_part_of_its_cells(take):
    taken = take({"log.csv": ["mode,v,label", *(f"gear:{at % 2},{row[0]},{row[3]}" for at, row in enumerate(ROWS))]})
    assert taken.survey.columns[0].categories == ("gear:0", "gear:1")


def test_influx_annotations_and_its_own_columns_are_left_out(take):
    top = ["#group,false,false,true,true,false,false,false,false", "#default,_result,,,,,,,"]
    top.insert(1, "#datatype,string,long,dateTime:RFC3339,string,double,double,double,string")
    rows = lines(",,0,2024-01-05T10:00:00Z,bench,{},{},{},{}")
    taken = take({"query.csv": [*top, f",result,table,_start,_measurement,{HEADER}", *rows, ""]})
    assert (taken.inputs, taken.rows) == (NAMES, ROWS)


@pytest.mark.filterwarnings("ignore:.*(cut off|not one of the classes)")
def test_a_growing_log_is_read_as_it_stood_wherever_its_last_line_ends(tmp_path):
    path, whole, last = (
        tmp_path / "log.csv",
        "label,ax,ay\n" + "".join(lines("{3},{0},{1}\n")),
        "été,-1.5,-2e-3\n".encode(),
    )
    schema = read_log(Table([{"ax": 1, "ay": 2, "label": name} for name in ("rest", "shake", "tilt", "été")])).schema
    for cut in range(len(last)):
        path.write_bytes(whole.encode() + last[:cut])
        log, source = open_log(path, schema), find_sources(path, ReadOptions())
        with path.open("ab") as file:
            file.write(last[cut:] + b"rest,1\n" * 50)
        before, after = (concatenate(list(each.blocks())) for each in (log, open_log(source, schema)))
        assert before.x[:200].tolist() == VALUES[:, :2].tolist() and len(before) == len(after) <= 201


@pytest.mark.parametrize("tail", [b"", b"1,2,3,rest\n"])
def test_endless_zeros_are_refused_where_they_pass_the_limit(tmp_path, monkeypatch, tail):
    monkeypatch.setattr(textfile, "MAX_PADDING", 1 << 21)
    zeros = gzip.compress(bytes(1 << 22)) * (1 if tail else 2500)
    (tmp_path / "log.csv.gz").write_bytes(
        gzip.compress("\n".join([HEADER, *lines(), ""]).encode()) + zeros + gzip.compress(tail)
    )
    with pytest.raises(EdgefourierError, match="line 202: longer than the limit"):
        read_log(tmp_path / "log.csv.gz")


@pytest.mark.parametrize("line", [6, 1401])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_long_cell_is_read_wherever_it_stands(take, line, quote):
    texts = [f"note,{HEADER}", *lines("-,{},{},{},{}") * 8]
    texts[line - 1] = quote + "x" * 200_000 + quote + texts[line - 1][1:]
    assert take({"log.csv": texts}, ignore=("note",)).rows == ROWS * 8


def test_a_log_of_far_too_many_columns_is_refused_unread(take):
    with pytest.raises(EdgefourierError, match="limit is 8,192"):
        take({"log.csv": ["1," * 300_000 + "a"] * 3})


def test_a_semicolon_may_follow_a_number_or_precede_a_label_that_is_yet_to_come(take):
    assert take({"log.txt": ["label,ax,ay,az;", *lines("{3},{0},{1},{2};")]}, label="label").rows == ROWS
    sparse = [f"{row[0]};{row[3] * (at % 7 == 0)}".replace(".", ",") for at, row in enumerate(ROWS)]
    expected = [[row[0], None if at % 7 else row[3]] for at, row in enumerate(ROWS)]
    assert take({"log.txt": ["ax;label", *sparse]}).rows == expected


@pytest.mark.parametrize(
    "banner",
    ["MPU6050 ready, 100 Hz, range 2g, go", "Logger v1.2, built today, by us, for you", "One, two, three, go!"],
)
def test_a_banner_as_wide_as_the_rows_is_no_header(take, banner):
    taken = take({"log.txt": [banner, *lines()]})
    assert (taken.inputs, taken.rows) == (UNNAMED, ROWS) and f"1 line, from {banner!r}" in taken.said
    assert take({"log.txt": [banner, HEADER, *lines()]}).inputs == NAMES
    assert take({"log.txt": [banner, *lines()]}, header=True).inputs == banner.split(", ")[:3]


def test_names_may_be_several_words_or_such_as_a_banner_has(take):
    names = ["Temp at inlet", "ready", "Part No."]
    assert take({"log.txt": [", ".join([*names, "state"]), *lines()]}).inputs == names


def test_a_unit_is_left_out_aloud_and_may_not_change(take, monkeypatch):
    assert take({"a.csv": [HEADER, *lines("{} V,{}%,{}g,{}")]}).rows == ROWS
    volts = [HEADER, *lines("{} V,{},{},{}")]
    assert "left out the unit 'V' after the numbers in 'ax'" in take({"a.csv": volts}).said
    with pytest.raises(EdgefourierError, match="'ax' is in 'V' in one log and in 'mV' in another"):
        take({"b.csv": [HEADER, *lines("{} mV,{},{},{}")]})
    monkeypatch.setattr(textfile, "_BATCH_CHARACTERS", 1000)
    schema, cause = read_log("a.csv").schema, r"line 202: '[-\d.]+ mV' in column 'ax' is not a plain number"
    with pytest.raises(EdgefourierError, match=cause):
        take({"b.csv": [*volts, *lines("{} mV,{},{},{}")]})
    with pytest.raises(EdgefourierError, match=cause), pytest.warns(UserWarning, match="the unit 'V'"):
        list(open_log("b.csv", schema).blocks())


def test_a_few_whole_numbers_with_a_unit_are_categories_and_a_clock_with_one_is_a_clock(take):
    rows = [f"{20 * at} ms,{(10, 16)[at % 2]}A,{row[0]},{row[3]}" for at, row in enumerate(ROWS)]
    taken = take({"log.csv": ["time,fuse,ax,label", *rows]})
    assert taken.inputs == ["fuse", "ax"] and [row[0] for row in taken.rows[:2]] == [0, 1]


def test_numbers_that_are_declared_keep_their_unit_in_the_survey(take):
    rows = [f"{(10, 16)[at % 2]}A,{row[3]}" for at, row in enumerate(ROWS)]
    [column] = take({"log.csv": ["fuse,label", *rows]}, numeric=("fuse",)).survey.columns
    assert (column.numbers, column.unit) == (len(ROWS), "A")
