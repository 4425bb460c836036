"""The rule for firing, on a model whose answers are set by hand, and against the twin on random ones."""

from dataclasses import replace

import numpy as np
import pytest
from models import firing, random_rows, random_signal_model, teachable

from edgefourier.model import Factor, Kind, Refusal, decode, encode
from edgefourier.model.firing import Firing
from edgefourier.model.terms import ZERO
from edgefourier.runtime import Runtime
from edgefourier.runtime.twin import twin_of

ROWS = {".": [0, 0, 1], "a": [1, 0, 1], "b": [0, 1, 1], "s": [1, 0, 0]}
"""Background, the two events, and a window that looks like the first but is still."""
BASE = random_signal_model(0, features=3, classes=3, concepts=1)
MODEL = replace(
    BASE,
    terms=tuple(Factor(Kind.ABOVE, at, ZERO, 0, 64) for at in range(3)),
    weights=np.int8([[[60, 0, 0, 0], [0, 120, 0, 0], [0, 0, 120, 0]]]),
    gates=None,
    start=0,
    corrected=0,
    adaptation=replace(BASE.adaptation, score_shift=4, memory_cap=0, memory_bonus=0, level_step_shift=31),
    firing=Firing(background=0, threshold=100, smoothing=2, pause=3, motion_terms=1, reach=0, classes=3),
)


def firings(runtime, windows):
    answers = runtime.replay(np.float32([ROWS[each] for each in windows]), np.full(len(windows), -1))
    return "".join(".AB"[label] if event else "." for label, event in zip(answers.labels, answers.events, strict=True))


@pytest.mark.parametrize(
    ("windows", "expected"),
    [
        ("a.......", "........"),
        ("aaaaaaaaaaaa", ".A.........."),
        ("aaa..aaaa", ".A......."),
        ("aaa...aa", ".A.....A"),
        ("aabbbbbb", ".A...B.."),
        ("ssssssss", "........"),
    ],
)
def test_a_class_fires_once_when_it_has_been_likely_for_long_enough(windows, expected):
    assert firings(Runtime(encode(MODEL)), windows) == expected


def test_eagerness_moves_the_threshold_and_outlasts_a_restart():
    runtime = Runtime(encode(MODEL))
    for eagerness, expected in (3, "A...."), (-2, "..A.."), (-5, "....A"):
        runtime.set_eagerness(eagerness)
        runtime.restart()
        assert firings(runtime, "aaaaa") == expected
    with pytest.raises(Refusal, match="ARGUMENT"):
        runtime.set_eagerness(6)
    with pytest.raises(Refusal, match="PART"):
        Runtime(encode(BASE)).set_eagerness(0)


@pytest.mark.parametrize("seed", range(8))
def test_the_twin_fires_alike(seed):
    model = random_signal_model(seed, features=3, terms=12, classes=4)
    data = encode(firing(teachable(model, seed) if seed > 3 else model, seed))
    rows, runtime, twin = random_rows(seed, 100, 3).repeat(3, axis=0), Runtime(data), twin_of(data)
    for part in np.split(rows, 3):
        runtime.set_eagerness(seed - 3), twin.part("events").set_eagerness(seed - 3)
        runtime.restart(), twin.restart()
        ours = runtime.replay(part, np.full(len(part), -1)).fields.tolist()
        assert ours == [tuple(twin.step(row).fields()) for row in part.view(np.uint32).tolist()]


@pytest.mark.parametrize("fault", [{"background": 3}, {"smoothing": 8}, {"motion_terms": 4}, None])
def test_a_section_that_is_out_of_range_or_has_no_window_is_refused(fault):
    data = encode(replace(MODEL, firing=replace(MODEL.firing, **fault)) if fault else replace(MODEL, front_end=None))
    for read in decode, Runtime:
        with pytest.raises(Refusal):
            read(data)
