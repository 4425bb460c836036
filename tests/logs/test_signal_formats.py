"""WAV, NumPy, Edge Impulse's exports, NanoEdge's lines, workbooks' blemishes, and files that are no logs."""

import json
import struct
import wave
import zipfile
from pathlib import Path

import cbor2
import numpy as np
import openpyxl
import pytest
from scipy.io import wavfile
from scipy.signal import lfilter

from edgefourier.errors import EdgefourierError
from edgefourier.logs import ReadOptions, read_log
from edgefourier.logs.finding.search import find_sources
from edgefourier.logs.formats import edge_impulse
from edgefourier.logs.options import Sampling

VALUES = 256 * np.random.default_rng(0).integers(-128, 128, (64, 2))
ROWS = [[*row, label] for label in "ab" for row in VALUES.tolist()]


def write_wav(name, depth, rate=8000):
    if depth == "float":
        wavfile.write(name, rate, (VALUES / 32768).astype(np.float32))
        return
    samples = (VALUES // 256 + 128 if depth == 1 else VALUES << 8 * (depth - 2)).ravel().tolist()
    with wave.open(name, "wb") as file:
        file.setparams((2, depth, rate, 0, "NONE", ""))
        file.writeframes(b"".join(each.to_bytes(depth, "little", signed=depth > 1) for each in samples))


@pytest.mark.parametrize("depth", [1, 2, 3, 4, "float"])
def test_wav_of_any_depth_is_on_the_scale_of_16_bits(take, depth):
    write_wav("a.wav", 2)
    write_wav("b.WAV", depth)
    taken = take(label_from="file")
    assert (taken.rows, taken.survey.rate) == (ROWS, 8000)


def test_wav_needs_labels_and_one_rate(take):
    write_wav("a.wav", 2, 44100)
    write_wav("b.wav", 2, 48000)
    with pytest.raises(EdgefourierError, match="--label-from"):
        take()
    with pytest.raises(EdgefourierError, match=r"b\.wav has a sample rate of 48,000 Hz"):
        take(label_from="file", sampling=Sampling(8, 4, 44100))


def test_sensors_with_no_clock_are_joined_by_their_stated_rates(take):
    write_wav("fast.wav", 2, 8000)
    write_wav("slow.wav", 2, 4000)
    taken = take(pattern="{sensor}.wav", labelled=False)
    assert taken.inputs == ["fast.x0", "fast.x1", "slow.x0", "slow.x1"]
    assert [row[:4] for row in taken.rows] == np.c_[VALUES, VALUES[:32].repeat(2, axis=0)].tolist()


@pytest.mark.parametrize(
    "array",
    [VALUES.astype(">i2"), np.asfortranarray(VALUES, np.float32), VALUES.reshape(4, 16, 2), VALUES.reshape(4, 32)],
    ids=["big-endian", "by columns", "windows", "a window on each row"],
)
def test_arrays_are_rows_or_windows(take, array):
    np.save("a.npy", VALUES)
    np.save("b.npy", array)
    assert take(label_from="file", sampling=Sampling(16, 8)).rows == ROWS


def test_an_array_may_be_one_channel_or_records(take):
    np.save("log.npy", np.array([(1.5, "a"), (2, "b")], [("load", "f4"), ("label", "U1")]))
    assert take().rows == [[1.5, "a"], [2, "b"]]
    np.save("log.npy", np.array([1.5, 2]))
    assert take(labelled=False).rows == [[1.5, None], [2, None]]


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.array([{}, 1], object), "as a NumPy array"), (np.zeros((3, 9000)), "shape"), (np.zeros((1,) * 4), "shape")],
)
def test_an_array_that_is_no_log_is_refused(take, array, cause):
    np.save("a.npy", array)
    with pytest.raises(EdgefourierError, match=cause):
        take(label_from="file")


@pytest.mark.parametrize("separator", [" ", ",", ";", "\t"])
def test_a_window_on_each_line_is_so_many_samples_of_one_take(take, separator):
    lines = [separator.join(map(str, line)) + separator for line in VALUES.reshape(4, 32)]
    taken = take({"a.csv": lines, "b.csv": lines}, label_from="file", sampling=Sampling(16, 8))
    assert taken.rows == ROWS and "16 samples of 2 channels" in taken.said
    with pytest.warns(UserWarning, match="no header"):
        [block] = read_log("a.csv", ReadOptions(labelled=False, sampling=Sampling(16, 8))).blocks()
    assert (np.flatnonzero(np.diff(block.recordings)).tolist(), len(set(block.takes))) == ([15, 31, 47], 1)


def buffers(channels, levels=0, memory=0.9):
    """Forty lines of 64 samples each."""
    noise = np.random.default_rng(0).normal(size=(40 * 64, channels))
    return [" ".join(map(str, line)) for line in (lfilter([1], [1, -memory], noise, 0) + levels).reshape(40, -1)]


@pytest.mark.parametrize(
    ("lines", "window"),
    [
        (buffers(3), 32),
        (buffers(3), 16),
        (buffers(1), 16),
        (buffers(2, memory=-0.7), 32),
        (buffers(3, [0, 0, 50], memory=0), 32),
        (buffers(3, [0, 0, 50]), 192),
    ],
    ids=["a half", "a quarter", "one channel", "a shrill signal", "at rest", "the whole line"],
)
def test_a_window_that_is_not_the_buffers_length_is_refused_with_that(take, lines, window):
    with pytest.raises(EdgefourierError, match="pass --window 64,"):
        take({"a.csv": lines, "b.csv": lines}, label_from="file", sampling=Sampling(window, 8))
    assert len(take(label_from="file", sampling=Sampling(64, 8)).rows) == 2 * 40 * 64


@pytest.mark.parametrize(
    "phases", [[0, 2.094, 4.189], [0, 0, 0], [0, 1, 0.5, 1.5]], ids=["a motor", "one axle", "two sensors"]
)
def test_channels_that_resemble_each_other_are_still_channels(take, phases):
    samples = np.sin(0.1 * np.arange(40 * 64)[:, None] + phases)
    samples += np.random.default_rng(0).normal(0, 0.1, samples.shape)
    np.save("a.npy", samples.reshape(40, -1))
    assert len(take(labelled=False, sampling=Sampling(64, 8)).inputs) == len(phases)


def recording(values, names=("accX", "accY")):
    return {"payload": {"interval_ms": 16, "sensors": [{"name": name} for name in names], "values": values}}


SAVERS = {
    "json": lambda path: path.write_text(json.dumps(recording(VALUES.tolist()))),
    "cbor": lambda path: path.write_bytes(cbor2.dumps(recording(VALUES.tolist()))),
    "csv": lambda path: np.savetxt(
        path, np.c_[16 * np.arange(64), VALUES], "%d", ",", header="timestamp,accX,accY", comments=""
    ),
    "wav": lambda path: write_wav(str(path), 2),
}
PARTS = [{"label": "a", "startIndex": 0, "endIndex": 9}, {"label": "b", "startIndex": 10, "endIndex": 63}]
LISTED = {
    "training/x.1": {"type": "label", "label": "b"},
    "training/x.2": {"type": "multi-label", "labels": PARTS},
    "training/x.3": {"type": "unlabeled"},
    "testing/x.4": {"type": "label", "label": "c"},
}


def export(kind, at_the_root=True):
    for folder in "training", "testing":
        Path(folder).mkdir()
    for name in LISTED:
        SAVERS[kind](Path(f"{name}.{kind}"))
    for folder in [""] if at_the_root else ["training/", "testing/"]:
        files = [
            {"path": f"{name}.{kind}".removeprefix(folder), "category": name.partition("/")[0], "label": label}
            for name, label in LISTED.items()
            if name.startswith(folder)
        ]
        Path(f"{folder}info.labels").write_text(json.dumps({"version": 1, "files": files}))


@pytest.mark.parametrize("kind", SAVERS)
@pytest.mark.parametrize("at_the_root", [True, False])
def test_an_export_is_labelled_by_its_list_and_its_testing_set_is_kept_for_scoring(take, kind, at_the_root):
    export(kind, at_the_root)
    taken = take(sampling=Sampling(8, 4, 8000 if kind == "wav" else 62.5))
    expected = ["b"] * 64 + ["a"] * 10 + ["b"] * 54 + [None] * 64
    assert taken.rows == [[*row, label] for row, label in zip(VALUES.tolist() * 3, expected, strict=True)]
    with pytest.warns(UserWarning, match="3 files of the training set"):
        [scored] = find_sources(".", ReadOptions(), "score")
    [named] = find_sources(f"testing/x.4.{kind}", ReadOptions(), "learn")
    assert [file.label for file in scored.files + named.files] == ["c", "c"]


def test_an_exports_timestamps_are_milliseconds(take):
    export("csv")
    with pytest.raises(EdgefourierError, match=r"about 62\.5 Hz"):
        take(sampling=Sampling(8, 4, 100))


def test_cbor_may_end_in_a_binary_payload(take):
    head = cbor2.dumps(recording(["Ref-BINARY-i16  "], ["audio"])).replace(b"values\x81", b"values\x9f") + b"\xff"
    Path("a.cbor").write_bytes(head + struct.pack("<3h", 1, -2, 300))
    assert take(labelled=False).rows == [[1, None], [-2, None], [300, None]]


@pytest.mark.parametrize(
    ("kind", "limit"), [("json", "MAX_JSON_VALUES"), ("json", "MAX_JSON_CHARACTERS"), ("cbor", "MAX_CBOR_BYTES")]
)
def test_a_recording_past_its_limit_is_not_parsed(take, monkeypatch, kind, limit):
    SAVERS[kind](Path(f"a.{kind}"))
    monkeypatch.setattr(edge_impulse, limit, 100)
    with pytest.raises(EdgefourierError, match="over the limit"):
        read_log(f"a.{kind}")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("]]", "],]", "line 1 column"), ('"sensors"', '"axes"', "it has no 'sensors'"), ("[3,", '["ERR",', "'ERR'")],
)
def test_a_damaged_recording_is_refused_with_its_fault(take, old, new, cause):
    with pytest.raises(EdgefourierError, match=cause):
        take({"a.json": json.dumps(recording([[1, 2], [3, 4]])).replace(old, new)}, labelled=False)


def workbook(rows=200):
    book = openpyxl.Workbook()
    for row in [["v", "label"], *([at % 7 + 0.5, "ab"[at % 2]] for at in range(rows))]:
        book.active.append(row)
    return book


def test_a_hidden_sheet_is_not_the_log_and_two_alike_are_refused(take):
    book = workbook(4)
    other = book.create_sheet("Old")
    for row in workbook().active.values:
        other.append(row)
    book.save("log.xlsx")
    with pytest.raises(EdgefourierError, match="same columns on the sheets 'Sheet', 'Old'"):
        take()
    other.sheet_state = "hidden"
    book.save("log.xlsx")
    assert len((taken := take()).rows) == 4 and "left out 'Old'" in taken.said


def test_a_stray_cell_is_left_out_or_if_far_off_is_named(take):
    book = workbook()
    book.active["H900"] = "x"
    book.save("log.xlsx")
    assert len((taken := take()).rows) == 200 and taken.inputs == ["v"] and "line 900" in taken.said
    book.active["BZ1048576"] = "x"
    book.save("log.xlsx")
    with pytest.raises(EdgefourierError, match="row 1,048,576, column 78"):
        take()


def test_so_is_one_in_an_open_document(take):
    blank = '<table:table-row table:number-rows-repeated="999999"><table:table-cell/></table:table-row>'
    cell = '<table:table-cell table:number-columns-repeated="99"/><table:table-cell office:value-type="string">'
    with zipfile.ZipFile("log.ods", "w") as file:
        file.writestr("content.xml", f"<table:table>{blank}<table:table-row>{cell}")
    with pytest.raises(EdgefourierError, match="row 1,000,000, column 100"):
        take()


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("a.zip", "PK\3\4\0", "an archive.*unpack"),
        ("a.csv", "PK\3\4\0", "an archive"),
        ("a.csv", "\x1f\x8b\x08\0", "gzip"),
        ("a.mp3", "\xff\xfb\x90\0", "compressed audio"),
        ("a.mat", "MATLAB 5.0\0", "MATLAB"),
        ("a.dat", "SQLite format 3\0", "a database"),
        ("a.bin", "\x01\0\xfe\x80" * 99, "raw binary"),
        ("a.dat", "\x01\0\xfe\x80\x02\x93\x04\x11" * 99, "raw binary"),
        ("a.wav", "RIFF", "as WAV"),
        ("a.cbor", "\xff", "not a recording"),
    ],
    ids=range(10),
)
def test_a_file_of_another_kind_is_refused_by_what_it_is(take, name, content, what):
    with pytest.raises(EdgefourierError, match=what) as refusal:
        take({name: content}, label_from="file")
    assert "encoding" not in str(refusal.value)


@pytest.mark.parametrize("first", ["{}", "{}.5"])
def test_a_header_may_lack_the_labels_name(take, first):
    taken = take({"log.csv": ["n,ax", *(f"{first.format(7 * at % 30)},{at % 4},{'ab'[at % 2]}" for at in range(30))]})
    assert taken.inputs == ["n", "ax"] and taken.rows[1][1:] == [1, "b"]


@pytest.mark.parametrize("gap", ["", " ", "-"])
@pytest.mark.parametrize("form", ["{2},{0},{1}", "{0},{1}", "{0}"])
def test_packets_in_hexadecimal_are_named(take, gap, form):
    packets = [np.random.default_rng(at).bytes(6).hex(*gap).upper() for at in range(60)]
    lines = [form.format(packet, "ab"[at % 2], at % 5) for at, packet in enumerate(packets)]
    with pytest.raises(EdgefourierError, match="hexadecimal"):
        take({"log.csv": [form.format("data", "label", "rssi"), *lines]}, labelled="{1}" in form)
