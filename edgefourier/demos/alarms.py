"""Alarms from normal running alone, on made-up fans. Each has its own speeds, and its own mounting."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import cast

import numpy as np

from edgefourier.api import Model, evaluate, pack
from edgefourier.api.evaluating import Evaluation
from edgefourier.demos.fans import RATE, STATES, WINDOW, record
from edgefourier.evaluation.alarms import AlarmScores
from edgefourier.progress import Progress

__all__ = ["KNOWN_SPEEDS", "WINDOW", "AlarmDemo", "run_alarm_demo", "table"]

KNOWN_SPEEDS, _OWN_SPEEDS = (25, 45, 80), (35, 60)  # turns a second
_COLUMNS = "ax", "ay", "az", "run", "label"
_TAKES, _SEVERITY = 4, 3


@dataclass(frozen=True)
class AlarmDemo:
    model: Model
    seconds: int
    """For which the other fan learnt."""
    as_packed: AlarmScores
    taught: AlarmScores


def run_alarm_demo(progress: Progress) -> AlarmDemo:
    healthy, lesson, later = (
        [dict(zip(_COLUMNS, row, strict=True)) for row in rows]
        for rows in (_rows(0, KNOWN_SPEEDS), _rows(1, _OWN_SPEEDS), _rows(1, _OWN_SPEEDS, STATES, [_TAKES]))
    )
    model = pack(healthy, normal=True, window=WINDOW, rate=RATE, recording="run", progress=progress)
    as_packed, taught = (cast(Evaluation, evaluate(model, later, teach=own)).alarms for own in (None, lesson))
    assert as_packed is not None and taught is not None
    return AlarmDemo(model, len(lesson) // RATE, as_packed, taught)


def table() -> list[tuple[int | str, ...]]:
    """The header, and then the healthy fan's samples, with no label."""
    return [row[:-1] for row in (_COLUMNS, *_rows(0, KNOWN_SPEEDS))]


def _rows(
    fan: int, speeds: Sequence[int], states: Sequence[str] = ("ok",), takes: Sequence[int] = range(_TAKES)
) -> list[tuple[int | str, ...]]:
    return [
        (*instant, run, state)
        for run, (take, state, speed) in enumerate(product(takes, states, speeds))
        for instant in record(fan, state, np.random.default_rng([fan, take, run]), speed, _SEVERITY).tolist()
    ]
