"""Events are found where they were put, in takes of every kind."""

from pathlib import Path

import numpy as np
import pytest

from edgefourier import EdgefourierError, EdgefourierWarning
from edgefourier.demos import wand
from edgefourier.events.clips import Clip, Event, read_clips
from edgefourier.events.finding import find_events, window_for
from edgefourier.events.staging import Stage
from edgefourier.logs.reading import read_log
from edgefourier.logs.schema import Block, Input, MemoryLog, Schema

CLASSES = "idle", "wave"


def signal(length, starts, size=60, seed=0):
    """Faint noise about a resting level, with a swing of `size` samples at each start. One channel is only noise."""
    random = np.random.default_rng(seed)
    x = random.normal([1000, 0, 0], [5, 5, 0.01], (length, 3))
    for start in starts:
        turn = np.linspace(0, 4 * np.pi * max(size // 60, 1), size)
        x[start : start + size, :2] += random.uniform(350, 500) * np.column_stack([np.sin(turn), np.sin(1.5 * turn)])
    return x.astype(np.float32)


def takes(length, *starts, size=60):
    own = [
        Clip(signal(length, each, size, at), (Event(0, length, 1),), f"take {at}", at) for at, each in enumerate(starts)
    ]
    return [*own, Clip(signal(2000, []), (), "idle", len(own))]


def whole_takes(moves, idle, noise):
    random = np.random.default_rng(1)
    *moves, idle = ((x + random.normal(0, noise, x.shape)).astype(np.float32) for x in (*moves, idle))
    return [*(Clip(x, (Event(0, len(x), 1),), "", at) for at, x in enumerate(moves)), Clip(idle, (), "", len(moves))]


def assert_found(clips, *starts, size=60):
    for clip, own in zip(clips, starts, strict=False):
        assert len(clip.known) == len(own)
        for event, start in zip(clip.known, own, strict=True):
            assert abs(event.start - start) < 15 and abs(event.stop - start - size) < 15


@pytest.mark.parametrize("window", [None, 96])
def test_one_event_is_found_anywhere_in_its_take(window):
    starts = [0], [40], [150], [240]
    assert_found(find_events(takes(300, *starts), CLASSES, window), *starts)


@pytest.mark.parametrize("window", [None, 96])
@pytest.mark.parametrize("gap", [45, 200])
def test_each_of_several_repeats_is_an_event(window, gap):
    starts = [[50 + (60 + gap) * at for at in range(count)] for count in (5, 8, 6)]
    assert_found(find_events(takes(2200, *starts), CLASSES, window), *starts)


def test_a_take_with_repeats_among_single_ones_is_used_too():
    starts = [100], [30, 300], [200], [400], [20, 220, 420]
    assert_found(find_events(takes(500, *starts), CLASSES), *starts)


def test_two_bursts_in_every_take_need_a_measure_of_time():
    starts = [[50, 250]] * 4
    with pytest.raises(EdgefourierError, match=r"2 bursts of movement.*--window"):
        find_events(takes(400, *starts), CLASSES)
    assert_found(find_events(takes(400, *starts), CLASSES, window=96), *starts)
    assert_found(find_events(takes(400, *starts), CLASSES, rate=100), *starts)


@pytest.mark.parametrize("measure", [{"window": 96}, {"rate": 100}])
def test_a_double_knock_is_one_event(measure):
    clips = find_events(takes(600, *[[100, 135, 400, 435]] * 3, size=10), CLASSES, **measure)
    assert_found(clips, *[[100, 400]] * 3, size=45)


def test_repeats_with_no_pause_are_refused():
    with pytest.raises(EdgefourierError, match="with no pause"):
        find_events(takes(700, *[[50]] * 3, size=600), CLASSES, window=96)
    clips = takes(400, [50], [100], [150], [100, 160, 220])
    with pytest.warns(EdgefourierWarning, match="left out 'take 3'"):
        assert [len(clip.known) for clip in find_events(clips, CLASSES)] == [1, 1, 1, 0, 0]


@pytest.mark.parametrize("rate", [None, 100])
@pytest.mark.parametrize("rest", [0, 100])
@pytest.mark.parametrize("gesture", ["circle", "zigzag"])
def test_unbroken_repeats_are_refused_with_no_window(gesture, rest, rate):
    random = np.random.default_rng(0)

    def clips(repeats):
        moves = (np.concatenate([wand._gesture(gesture, random) for _ in range(repeats)]) for _ in range(5))
        return whole_takes([np.pad(x, ((rest, rest), (0, 0))) for x in moves], np.zeros((2000, 3)), 0.01)

    assert [len(clip.known) for clip in find_events(clips(1), CLASSES, rate=rate)] == [1] * 5 + [0]
    with pytest.raises(EdgefourierError, match="record them with pauses"):
        find_events(clips(5), CLASSES, rate=rate)


@pytest.mark.parametrize("measure", [{}, {"rate": 8000}, {"window": 128}])
@pytest.mark.parametrize("idle", [0, 1])
@pytest.mark.parametrize("tone", [0, 1])
def test_a_steady_hum_is_refused_with_the_way_to_pack_it(tone, idle, measure):
    turns = np.arange(1000)[:, None] + np.arange(3)
    hums = [tone * np.sin(0.7 * turns) + np.random.default_rng(at).normal(0, 1 - tone, turns.shape) for at in range(3)]
    with pytest.raises(EdgefourierError, match=r"steady state.*--window 128 and no --background"):
        find_events(whole_takes(hums, idle * np.sin(0.3 * turns), 0.05), CLASSES, **measure)


@pytest.mark.parametrize(
    ("length", "cycles", "rate"), [(90, 1, None), (90, 3, None), (180, 3, 100), (180, 5, 100), (260, 1, 100)]
)
def test_a_smooth_gesture_that_is_trimmed_is_not_cut_into_its_strokes(length, cycles, rate):
    turns = (np.linspace(0, 2 * np.pi * cycles, length + more) for more in range(-8, 9, 4))
    moves = [np.sin(turn)[:, None] * [1, 0, 0.3] for turn in turns]
    *clips, _ = find_events(whole_takes(moves, np.zeros((2000, 3)), 0.015), CLASSES, rate=rate)
    assert [[len(event) > 0.9 * len(clip) for event in clip.known] for clip in clips] == [[True]] * 5


def test_quick_repeats_that_fill_their_take_are_still_told_apart():
    starts = [[10 + 100 * at for at in range(6)]] * 3
    assert_found(find_events(takes(580, *starts), CLASSES, rate=100), *starts)


def test_a_beep_is_an_event_though_it_is_steady():
    beep = np.pad(np.sin(0.7 * np.arange(2000))[:, None], ((1500, 1500), (0, 0)))
    clips = find_events(whole_takes([beep] * 3, 0 * beep, 0.01), CLASSES, rate=8000)
    assert all(abs(len(event) - 2000) < 400 for clip in clips[:3] for event in clip.known) and clips[0].known


def test_takes_in_which_nothing_moves_are_refused():
    still = [Clip(np.ones((200, 3), np.float32), (Event(0, 200, 1),), "", at) for at in range(3)]
    with pytest.raises(EdgefourierError, match="nothing moves in the takes of 'wave'"):
        find_events(still, CLASSES)


def test_labelled_stretches_are_kept_as_they_are():
    events = tuple(Event(start - 20, start + 70, 1) for start in (100, 500, 900))
    [clip] = find_events([Clip(signal(1200, [100, 500, 900]), events, "", 0)], CLASSES)
    assert clip.events == events


@pytest.mark.parametrize("window", [None, 96])
def test_one_long_stretch_of_repeats_after_the_background_is_a_take(window):
    starts = list(range(600, 1800, 200))
    assert_found(find_events([Clip(signal(1900, starts), (Event(500, 1900, 1),), "", 0)], CLASSES, window), starts)


@pytest.mark.parametrize("size", [30, 60, 240])
def test_the_window_holds_an_event_with_room_to_spare(size):
    window = window_for(find_events(takes(4 * size, *[[size]] * 4, size=size), CLASSES, rate=200), None)
    assert size <= window <= 2 * size and window % 16 == 0


def test_a_trimmed_take_is_set_among_background_with_no_step():
    clips = find_events(takes(60, [0], [0], [0]), CLASSES, window=96)
    padded = Stage(clips, 96).padded(clips[0])
    [event], (before, after) = padded.known, padded.padding
    assert event.start >= 96 <= len(padded) - event.stop
    assert (padded.x[before:-after] == clips[0].x).all()
    assert np.abs(padded.x[: before - 20] - [1000, 0, 0]).max() < 40 > np.abs(np.diff(padded.x[:before], axis=0)).max()


def test_clips_break_where_readings_are_missing_for_long():
    x = signal(100, [])
    x[10:13, 0] = x[50:70, 1] = np.nan
    log = MemoryLog(Schema(tuple(map(Input, "xyz")), "label", CLASSES), Block(x, np.arange(100, dtype=np.int32) // 80))
    first, second = read_clips(log, 0, [0, 1, 2])
    assert (len(first), first.events, len(second), second.events) == (58, (), 30, (Event(10, 30, 1),))
    assert (first.x[10:13, 0] == x[9, 0]).all()


def test_a_clip_is_named_by_its_own_file(tmp_path):
    for name, middle in ("idle", ""), ("knock", "# take\n"):
        rows = "".join(f"{row * 7 % 11},{row * 5 % 13},{name}\n" for row in range(30))
        (tmp_path / f"{name}.csv").write_text(f"x,y,label\n{rows}{middle}{rows}")
    names = [Path(clip.name).name for clip in read_clips(read_log(tmp_path), 0, [0, 1])]
    assert names == ["idle.csv", "knock.csv", "knock.csv from row 31"]
