"""Paths that hold labels, groups, takes and sensors; and many small files at one go."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError
from edgefourier.logs import ReadOptions, read_log, sources
from edgefourier.logs.formats import arrow
from edgefourier.logs.options import Sampling
from edgefourier.logs.schema import concatenate

TAKE = ["ax,ay", "1.5,2", "0.5,-1"]
SAMPLES = Sampling(4, 2)


def labels(taken):
    return [row[-1] for row in taken.rows[::2]]


@pytest.mark.parametrize(
    ("names", "pattern", "expected"),
    [
        (["run07.csv", "sit10.CSV"], "{label:l}{take:d}.csv", ["run", "sit"]),
        (["a/007/x.txt", "a/NA/x.txt"], "{label}\\{}.txt", ["007", "NA"]),
        (["ann-up_1.rec", "bo-up_2.rec"], "{group}-{label}.rec", ["up_1", "up_2"]),
    ],
)
def test_a_pattern_gives_labels_as_they_are_written(take, names, pattern, expected):
    taken = take(dict.fromkeys([*names, "other.csv"], TAKE), pattern=pattern)
    assert labels(taken) == expected and "'other.csv': they do not fit" in taken.said


def test_a_pattern_gives_groups(take):
    take(dict.fromkeys(["ann/a.csv", "ann/b.csv", "bo/a.csv"], TAKE), pattern="{group}/{label}.csv")
    log = read_log(".", ReadOptions(pattern="{group}/{label}.csv"))
    groups = concatenate(list(log.blocks())).groups
    assert [log.seen.groups[group] for group in groups[::2]] == ["ann", "ann", "bo"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("{lable}.csv", "takes the fields"), ("{label:q}.csv", "cannot read --pattern"), ("{label}.wav", "fits no file")],
)
def test_a_wrong_pattern_is_named(take, pattern, cause):
    with pytest.raises(EdgefourierError, match=cause):
        take({"a.csv": TAKE}, pattern=pattern)


def suggested(take, files, **fields):
    with pytest.raises(EdgefourierError, match="--pattern") as refusal:
        take(files, **fields)
    return re.search(r"--pattern '([^']+)'", str(refusal.value))[1]


@pytest.mark.parametrize(
    ("form", "place"),
    [
        ("{0}{1:03}.csv", "file"),
        ("{1}_{0}.csv", "file"),
        ("rec{1}-{0}-raw.csv", "file"),
        ("2031-02-0{1}_{0}_x.csv", "file"),
        ("{2}_{0}_export.csv", "file"),
        ("{0}{1}/data.csv", "folder"),
        ("{0}/take{1}/data.csv", "folder"),
    ],
)
def test_names_that_give_a_class_for_each_take_get_the_pattern_that_would_do(take, form, place):
    names = [
        form.format(label, at, who) for label in ("run", "sit") for at, who in enumerate(["ann", "bo", "cy", "di"])
    ]
    pattern = suggested(take, dict.fromkeys(names, TAKE), label_from=place)
    assert sorted(labels(take(pattern=pattern))) == ["run"] * 4 + ["sit"] * 4


def test_classes_that_were_recorded_once_each_are_classes(take):
    names = ["up", "down", "left", "right", "push", "pull", "tap"]
    assert labels(take({f"{name}.csv": TAKE for name in names}, label_from="file")) == sorted(names)


def sensor(period, start=0, rows=40, clock="millis", scale=1):
    return [f"{clock},x", *(f"{(start + period * row) * scale:g},{(start + period * row) % 7}" for row in range(rows))]


@pytest.mark.parametrize(
    ("form", "place"),
    [
        ("{0}/walk{1}/{2}.csv", "folder"),
        ("{0}_{1}_{2}.csv", "file"),
        ("{0}/{2}_{1}.csv", "folder"),
        ("{0}/{1}/{3}.csv", "folder"),
        ("{2}/{0}_{1}.csv", "file"),
    ],
)
def test_sensors_are_not_taken_for_takes(take, form, place):
    kinds = ("Accelerometer", "ankle"), ("gyro", "wrist")
    files = {form.format(label, at, *kind): sensor(10) for label in ("run", "sit") for at in (1, 2) for kind in kinds}
    taken = take(pattern=suggested(take, files, label_from=place, sampling=SAMPLES), sampling=SAMPLES)
    assert len(taken.inputs) == 2 and [row[-1] for row in taken.rows] == ["run"] * 80 + ["sit"] * 80


def test_a_folder_for_each_class_may_hold_a_file_for_each_wearer(take):
    files = {f"{label}/{who}.csv": TAKE for label in "ab" for who in ("ann", "bo")}
    assert labels(take(files, label_from="folder", sampling=SAMPLES)) == [*"aabb"]


def test_sensors_are_joined_on_their_clocks_and_a_slower_one_is_held(take):
    slow = sensor(50, 25, 60, "Time (s)", 0.001)
    del slow[10:20]
    files = {"acc.csv": slow, "gyro.csv": sensor(10, rows=140), "Metadata.csv": ["os", "14"]}
    taken = take(
        {f"{label}/{name}": lines for label in "ab" for name, lines in files.items()}, pattern="{label}/{sensor}.csv"
    )
    times = np.arange(30, 1400, 10)
    read = np.array([25 + 50 * row for row in range(30) if not 9 <= row < 19])
    latest = read[np.searchsorted(read, times, "right") - 1]
    expected = [[None if time - own > 150 else own % 7, time % 7, "a"] for time, own in zip(times, latest, strict=True)]
    assert (taken.inputs, taken.rows[: len(times)]) == (["acc.x", "gyro.x"], expected)


@pytest.mark.parametrize(("other", "cause"), [(sensor(10, 9000), "share no stretch of time"), (TAKE, "has no clock")])
def test_sensors_that_cannot_be_joined_are_refused(take, other, cause):
    with pytest.raises(EdgefourierError, match=cause):
        take({"a/p.csv": sensor(10), "a/q.csv": other}, pattern="{label}/{sensor}.csv")


ODD = {
    "plain": TAKE,
    "turned": ["ay,ax", "2,1.5", "-1,0.5"],
    "titled": ["Bench 4", *TAKE],
    "commented": [*TAKE[:2], "# pause", "", TAKE[2]],
    "decimal commas": ["ax;ay", "1,5;2", "0,5;-1"],
    "no line end": "\n".join(TAKE),
    "old line ends": "\r".join(TAKE),
    "marked": "\xef\xbb\xbf" + "\n".join(TAKE),
}


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("place", [0, 5])
def test_one_odd_file_among_many_is_read_as_it_would_be_alone(take, odd, place):
    files = {f"{'ab'[at // 4]}_{at}.csv": ODD[odd] if at == place else TAKE for at in range(8)}
    taken = take(files, label_from="file")
    order = [taken.inputs.index("ax"), taken.inputs.index("ay"), 2]
    assert [[row[at] for at in order] for row in taken.rows] == [
        [*row, label] for label in "aaaabbbb" for row in ([1.5, 2], [0.5, -1])
    ]


def test_a_fault_among_many_files_is_named_by_its_own_line(take):
    files = {f"{'ab'[at // 4]}_{at}.csv": TAKE for at in range(8)}
    with pytest.raises(EdgefourierError, match=r"b_6\.csv, line 4: 'ERR'"):
        take(files | {"b_6.csv": [*TAKE, "ERR,3"]}, label_from="file")


@pytest.mark.parametrize("room", [sources._SPOOL_DISK, -1])
def test_many_files_are_parsed_once_for_all_passes_if_there_is_room(take, monkeypatch, room):
    take({f"{'ab'[at % 2]}_{at}.csv": TAKE for at in range(50)}, label_from="file")
    calls, parse = [], arrow.parse
    monkeypatch.setattr(arrow, "parse", lambda *given: calls.append(1) or parse(*given))
    monkeypatch.setattr(sources, "_SPOOL_DISK", room)
    log = read_log(Path(), ReadOptions(label_from="file"))
    passes = [concatenate(list(each.blocks())).x.tolist() for each in (log, log)]
    assert len(calls) == (1 if room > 0 else 3)
    assert [*passes, concatenate(list(pickle.loads(pickle.dumps(log)).blocks())).x.tolist()] == [
        [[1.5, 2], [0.5, -1]] * 50
    ] * 3
