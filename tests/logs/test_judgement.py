"""Logs that would pack without complaint, but into the wrong model."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError

RANDOM = np.random.default_rng(0)
ROWS = np.arange(300)
NOISE = RANDOM.normal(size=300).round(2)
FEW = RANDOM.integers(1, 6, 300)
BY_CLASS, MIXED = np.array(["a", "b", "c"])[ROWS // 100], RANDOM.choice(["a", "b", "c"], 300)
TICKS = np.cumsum(RANDOM.integers(20, 23, 300))


def log(**columns):
    return {"log.csv": [",".join(columns), *(",".join(map(str, row)) for row in zip(*columns.values(), strict=True))]}


@pytest.mark.parametrize(
    "clock",
    [TICKS, TICKS / 1000, TICKS // 200, TICKS % 4000, 9000 - TICKS, ROWS * 2],
    ids=["ms", "s", "coarse", "restarting", "countdown", "counter"],
)
def test_what_only_rises_is_left_out_of_a_log_recorded_class_by_class(take, clock):
    taken = take(log(now=clock, v=NOISE, label=BY_CLASS))
    assert (taken.inputs, taken.survey.clock) == (["v"], "now") and "--numeric 'now' keeps it" in taken.said
    assert "Left out: 'now' (a clock" in taken.opening
    assert take(numeric=("now",)).inputs == take(log(now=clock, v=NOISE, label=MIXED)).inputs == ["now", "v"]


def test_a_clock_is_left_out_of_recordings_with_no_header(take):
    files = {f"{name}.csv": [f"{TICKS[row]},{NOISE[row]}" for row in ROWS[name == BY_CLASS]] for name in "abc"}
    assert take(files, label_from="file").inputs == ["x1"]


def test_a_clock_is_left_out_of_many_short_takes(take):
    files = {
        f"{'ab'[at // 15]}_{at}.csv": [f"{TICKS[row]},{NOISE[row]}" for row in ROWS[at == ROWS // 10]]
        for at in range(30)
    }
    assert take(files, label_from="file").inputs == ["x1"]


@pytest.mark.parametrize("values", [ROWS % 24, ROWS // 100, np.cumsum(NOISE)], ids=["hour", "steps", "wander"])
def test_a_reading_that_moves_slowly_stays(take, values):
    taken = take(log(slow=values, v=NOISE, label=BY_CLASS))
    assert (taken.inputs, taken.survey.clock) == (["slow", "v"], None)


def test_the_only_input_stays_although_it_only_rises(take):
    assert take(log(heat=TICKS, label=BY_CLASS)).inputs == ["heat"]


TIMES = [datetime(2024, 1, 30, 22) + timedelta(minutes=17 * int(row)) for row in ROWS]


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d %b %Y %H:%M", None])
def test_a_log_with_its_newest_row_first_is_refused(take, form):
    times = [f"{time:{form}}" if form else 1.7e9 + 60 * at for at, time in enumerate(TIMES)]
    assert "backwards" not in take(log(when=times, v=NOISE, label=MIXED)).said
    with pytest.raises(EdgefourierError, match="'when' runs backwards"):
        take(log(when=times[::-1], v=NOISE, label=MIXED))
    assert take(ignore=("when",)).inputs == ["v"]


DOUBTFUL = {
    "label first": ({"gesture": MIXED, "v": NOISE, "battery": FEW}, "'gesture'"),
    "any words first": ({"what": MIXED, "v": NOISE, "bars": FEW}, "'what'"),
    "words last": ({"class": MIXED, "v": NOISE, "device": BY_CLASS}, "'class' is named like one"),
    "gyro axis": ({"gx": NOISE, "gy": NOISE, "gz": FEW % 2}, "look like readings"),
    "signed": ({"v": NOISE, "yaw": FEW - 4}, "look like readings"),
    "fractions": ({"v": NOISE, "yaw": FEW * 0.25}, "look like readings"),
    "counts of an ADC": ({"v": NOISE, "light": FEW + 510}, "look like readings"),
    "like its neighbour": ({"v": NOISE, "pitch": FEW[::-1], "roll": FEW}, "look like readings"),
}


@pytest.mark.parametrize("case", DOUBTFUL)
def test_a_last_column_that_may_be_a_reading_is_not_taken_unasked(take, case):
    columns, doubt = DOUBTFUL[case]
    with pytest.raises(EdgefourierError, match=f"{doubt}.*--label,.*--label-from"):
        take(log(**columns))
    assert not take(label=list(columns)[-1]).said


def test_a_buffers_last_sample_is_no_label(take):
    buffers = [" ".join(map(str, row)) for row in RANDOM.integers(0, 12, (200, 16))]
    with pytest.raises(EdgefourierError, match="look like readings"):
        take({"a.csv": buffers})
    with pytest.raises(EdgefourierError, match=r"continuous number.*--label-from"):
        take({"a.csv": [f"{line} {value}" for line, value in zip(buffers, NOISE, strict=False)]})


@pytest.mark.parametrize(
    "columns",
    [
        {"site": MIXED, "v": NOISE, "label": FEW - 4},
        {"v": NOISE, "grade": FEW},
        {"site": MIXED, "v": NOISE, "hot": FEW % 2},
    ],
)
def test_a_plain_label_gets_none(take, columns):
    assert not take(log(**columns)).said


def test_a_row_for_each_reading_is_named_as_the_cause(take):
    with pytest.raises(EdgefourierError, match="pivot"):
        take(log(sensor=MIXED, value=NOISE, label=BY_CLASS))
    assert take(categorical=("sensor",)).inputs == ["sensor", "value"]


def test_the_column_called_label_is_the_label_wherever_it_stands(take):
    assert take(log(Label=MIXED, v=NOISE, device=BY_CLASS)).inputs == ["v", "device"]


def test_the_opening_accounts_for_every_row_and_column(take):
    labels = ["" if row % 10 == 0 else BY_CLASS[row] for row in ROWS]
    taken = take(log(id=ROWS, who=MIXED, v=NOISE, debug=FEW, state=labels), group="who", ignore=("debug",))
    assert taken.opening.splitlines() == [
        "Read 300 rows from log.csv, 30 of them unlabelled.",
        "  1 input: 'v'",
        "  3 classes from column 'state', the last: 'a' (90), 'b' (90), 'c' (90)",
        "  Left out: 'id' (a row id), 'who' (--group), 'debug' (--ignore)",
    ]
