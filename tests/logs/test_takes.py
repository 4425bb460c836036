"""What was recorded in one go, at which rate, and in which units."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError
from edgefourier.logs import ReadOptions, infer_schema, open_log, survey, units
from edgefourier.logs.captures import text
from edgefourier.logs.finding.search import find_sources
from edgefourier.logs.options import Sampling
from edgefourier.logs.schema import concatenate
from edgefourier.packing.engine import Engine
from edgefourier.packing.passes import name_sources, open_all
from edgefourier.progress import silent

pytestmark = pytest.mark.filterwarnings("ignore::edgefourier.EdgefourierWarning")

RANDOM = np.random.default_rng(0)
TICKS = 10 * np.arange(1000)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, times, clock="millis", **more):
    columns = {clock: times, "x": RANDOM.integers(-99, 99, len(times)), **more}
    Path(name).parent.mkdir(exist_ok=True)
    rows = zip(*columns.values(), strict=True)
    Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in [columns, *rows]))


def opened(**fields):
    """The logs in `takes` as pack opens them, and each class's count of takes."""
    options, engine = ReadOptions(sampling=Sampling(64, 32), **fields), Engine(None, False, silent)
    found = survey(sources := find_sources("takes", options, "learn"), options)
    logs, takes = open_all(
        name_sources(sources, engine), schema := infer_schema(found, options), found, options, engine
    )
    return logs, {name: takes[at] for at, name in enumerate(schema.classes)}


def counts(**fields):
    """Of takes, and of unbroken stretches."""
    block = concatenate([block for log in opened(**fields)[0] for block in log.blocks()])
    return len(set(block.takes)), 1 + np.count_nonzero(np.diff(block.recordings))


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (TICKS + np.arange(1000) // 250 * 30_000, (2, 8)),
        ((TICKS + 60_000) % 65_536, (2, 4)),
        (TICKS % 2500, (8, 8)),
        (TICKS + np.arange(1000) // 500 * 3_600_000, (4, 4)),
    ],
    ids=["dropouts", "wrapping", "restarts", "an hour later"],
)
def test_a_dropout_breaks_the_signal_and_a_restart_the_take_too(times, expected):
    for name in "ab":
        write(f"takes/{name}.csv", times)
    assert counts(label_from="file") == expected


def test_chunks_change_no_mark(monkeypatch):
    for name in "ab":
        write(f"takes/{name}.csv", np.concatenate([TICKS[:400] + np.arange(400) // 150 * 2000, TICKS[:40]]))
    [log], _ = opened(label_from="file")
    whole = concatenate(list(log.blocks()))
    monkeypatch.setattr(text, "_BATCH_CHARACTERS", 1)
    by_row = concatenate(list(open_log("takes", log.schema, log.options).blocks()))
    assert (by_row.takes.tolist(), by_row.recordings.tolist()) == (whole.takes.tolist(), whole.recordings.tolist())
    assert (len(set(whole.takes)), len(set(whole.recordings))) == (4, 8)


def test_a_gap_where_the_label_changes_begins_a_take():
    write("takes/log.csv", TICKS + np.arange(1000) // 250 * 5000, label=np.repeat([*"abab"], 250))
    assert opened()[1] == {"a": 2, "b": 2}


@pytest.mark.parametrize(("gap", "takes"), [(0, 1), (900, 1), (20_000, 12)])
@pytest.mark.parametrize("start", [0, 1_700_000_000_000], ids=["a clock for each class", "one clock"])
def test_files_through_which_a_clock_runs_on_are_one_take(gap, takes, start):
    for at, name in enumerate("ab"):
        for part in range(12):
            write(f"takes/{name}_{part}.csv", start * (1 + at / 1000) + TICKS + part * (10_000 + gap))
    assert opened(label_from="file")[1] == {"a": takes, "b": takes}


def test_files_that_a_pattern_gives_the_same_take_are_one():
    for name in "a_1_x", "a_1_y", "a_2_x", "b_1_x":
        write(f"takes/{name}.csv", TICKS)
    assert opened(pattern="{label}_{take}_{}.csv")[1] == {"a": 2, "b": 1}


def test_the_marks_that_record_writes_part_takes_and_give_the_rate():
    rows = "".join(f"{value},a\n{value},a\n{value},b\n" for value in RANDOM.integers(-99, 99, 40))
    Path("takes").mkdir()
    text = f"x,label\n{rows}# gap\n{rows}# recorded at 99.5 Hz\n# take\n{rows}# recorded at {{}} Hz\n"
    for files in 1, 2, 3:
        Path(f"takes/{files}.csv").write_text(text.format(101))
        assert counts() == (2 * files, 3 * files) and opened()[0][0].options.sampling.rate in (99.5, 101)
    Path("takes/3.csv").write_text(text.format(200))
    with pytest.raises(EdgefourierError, match=r"3\.csv.* 200 Hz"):
        opened()


CLOCKS = {
    "millis": lambda seconds: np.rint(1000 * seconds).astype(int),
    "time": lambda seconds: seconds.round(4),
    "ticks": lambda seconds: np.rint(32768 * seconds).astype(int),
    "when": lambda seconds: [f"10:{int(each // 60):02}:{each % 60:06.3f}" for each in seconds],
}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("rate", [2, 50, 119, 400])
def test_a_take_at_another_rate_is_refused(clock, rate):
    for name, own in ("a_1", 100), ("a_2", 97), ("b_1", 104):
        write(f"takes/{name}.csv", CLOCKS[clock](np.arange(500) / own), clock)
    assert opened(label_from="file")[1] == {"a": 2, "b": 1}
    write("takes/b_2.csv", CLOCKS[clock](np.arange(500) / rate), clock)
    with pytest.raises(EdgefourierError, match=r"b_2\.csv, from line 2, has a sample rate"):
        opened(label_from="file")


def test_so_is_one_within_a_file():
    times = np.concatenate([TICKS, TICKS, TICKS // 2])
    write("takes/log.csv", times, run=np.arange(3000) // 1000, label=np.repeat([*"aba"], 1000))
    with pytest.raises(EdgefourierError, match="from line 2002, has a sample rate of about 200 Hz"):
        opened(recording="run")


@pytest.mark.parametrize(
    "times",
    [TICKS[RANDOM.random(1000) > 0.25], TICKS // 200 * 200, TICKS + RANDOM.integers(-4, 5, 1000)],
    ids=["lossy", "in bursts", "jittery"],
)
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_poor_clock_is_no_other_rate(times, order):
    write(f"takes/{order[0]}.csv", times)
    write(f"takes/{order[1]}.csv", TICKS)
    assert opened(label_from="file")[0][0].options.sampling.rate == pytest.approx(100, 0.03)


@pytest.mark.parametrize("clock", ["millis", "time", "when"])
def test_a_later_log_is_held_to_the_rate_by_any_clock_that_shows_its_unit(clock):
    for name in "ab":
        write(f"takes/{name}.csv", TICKS)
    [log], _ = opened(label_from="file")
    name, options = clock.replace("when", "timestamp"), replace(log.options, label_from=None)
    write("later.csv", CLOCKS[clock](np.arange(600) / 100 + np.arange(600) // 300), name)
    assert len(set(concatenate(list(open_log("later.csv", log.schema, options).blocks())).recordings)) == 2
    write("later.csv", CLOCKS[clock](np.arange(600) / 200), name)
    with pytest.raises(EdgefourierError, match="about 200 Hz, and the model's is 100 Hz"):
        list(open_log("later.csv", log.schema, options).blocks())


def shaking(size=0.2, gravity=(0, 0, 1)):
    return (RANDOM.normal(0, size, (2000, 3)) + gravity).astype(np.float32)


PACKED = units.summarise(units.measure(np.concatenate([shaking(0.01), shaking()])))


@pytest.mark.parametrize("factor", [1000, 16384, 0.001, 9.81, 1 / 9.81])
def test_samples_in_other_units_are_refused(factor):
    with pytest.raises(EdgefourierError, match="other units"):
        units.check("later", factor * shaking(0.1), PACKED)


@pytest.mark.parametrize(
    "later",
    [
        shaking(4),
        shaking(gravity=(-1, 0, 0)),
        shaking(0),
        np.concatenate([shaking(), np.full((9000, 3), 32767)]),
        shaking(gravity=(0, 0, 32767)),
        np.concatenate([shaking(), 1000 * shaking()]),
        np.full((500, 3), np.nan),
    ],
    ids=["loud", "turned", "still", "stuck", "one channel far off", "loud for a while", "missing"],
)
def test_what_a_machine_or_a_sensor_may_do_is_answered(later):
    assert units.check("later", later, PACKED) is None
    with pytest.raises(EdgefourierError):
        units.check("later", 1000 * shaking(), PACKED)


@pytest.mark.parametrize("axis", [0, 2])
@pytest.mark.parametrize("value", [32767, -32768, 400, 0])
def test_an_axis_that_is_stuck_from_the_first_row_is_no_other_unit(axis, value):
    later = 4096 * shaking(0.01, (0, 0.1, 1))
    packed = units.summarise(units.measure(later))
    with pytest.raises(EdgefourierError, match="other units"):
        units.check("later", 9.81 * later, packed)
    later[:, axis] = value
    assert units.check("later", later, packed) is None


def test_a_printed_unit_is_remembered():
    write("takes/log.csv", TICKS, volts=[f"{value:.2f} V" for value in RANDOM.random(1000)], label=[*"ab"] * 500)
    [log], _ = opened()
    Path("later.csv").write_text("x,volts\n1,750 mV\n")
    with pytest.raises(EdgefourierError, match="unit 'mV', and the model in 'V'"):
        list(open_log("later.csv", log.schema).blocks())


@pytest.mark.parametrize(("word", "rows", "first"), [("UNSET", 1, None), ("UNSET", 9, None), ("OK", 1, "ok")])
def test_a_stray_word_among_labels_is_no_class(take, word, rows, first):
    write("log.csv", TICKS, label=["ok"] * 500 + [word] * rows + ["worn"] * (500 - rows))
    taken = take(sampling=Sampling(64, 32))
    assert [row[-1] for row in taken.rows[499:501]] == ["ok", first] and f"holds {word!r}" in taken.said


@pytest.mark.parametrize("noise", ["# by the door", "Link lost"])
def test_a_true_class_of_two_rows_stays(take, noise):
    rows = [f"{value},{('ok', 'worn')[value % 2]}" for value in RANDOM.integers(99, size=200)]
    assert take({"log.csv": ["x,label", *rows, noise, "5,fire", "6,fire"]}).rows[-1] == [6, "fire"]


def test_a_log_may_need_no_label(take):
    assert take({"a.csv": ["x,y", "1.5,2", "3,4"]}, labelled=False).rows == [[1.5, 2, None], [3, 4, None]]
    assert take({"a.csv": ["x,class,y", "1.5,ok,2"]}, labelled=False).rows == [[1.5, 2, None]]
