"""The whole job from raw samples, on made-up fans whose faults show only in how they shake."""

from dataclasses import dataclass
from itertools import product
from typing import cast

import numpy as np
from numpy.typing import NDArray

from edgefourier.api import Model, evaluate, pack
from edgefourier.api.evaluating import Evaluation
from edgefourier.progress import Progress

RATE, WINDOW = 800, 256
KNOWN_FANS, NEW_FANS = range(6), range(6, 9)
STATES = "loose", "ok", "unbalanced", "worn"
_SECONDS, _COUNTS_PER_G = 6, 4096
COLUMNS = "ax", "ay", "az", "fan", "run", "state"


@dataclass(frozen=True)
class SignalDemo:
    model: Model
    samples: int
    """That it was packed from."""
    result: Evaluation
    """On the new fans, with no labels."""


def run_signal_demo(progress: Progress) -> SignalDemo:
    known, new = ([dict(zip(COLUMNS, row, strict=True)) for row in _rows(fans)] for fans in (KNOWN_FANS, NEW_FANS))
    model = pack(known, window=WINDOW, rate=RATE, label_every=0, group="fan", recording="run", progress=progress)
    result = evaluate(model, new, label_every=0, group="fan", recording="run")
    return SignalDemo(model, len(known), cast(Evaluation, result))


def table() -> list[tuple[int | str, ...]]:
    """The log's header, and then every fan's samples."""
    return [COLUMNS, *_rows(range(NEW_FANS.stop))]


def _rows(fans: range) -> list[tuple[int | str, ...]]:
    return [
        (*instant, f"fan{fan}", len(STATES) * fan + number, state)
        for fan, (number, state) in product(fans, enumerate(STATES))
        for instant in record(fan, state, np.random.default_rng([fan, number])).tolist()
    ]


def record(
    fan: int, state: str, random: np.random.Generator, speed: float | None = None, severity: float = 1
) -> NDArray[np.int16]:
    """One take. Each fan has a usual speed, a stiffness and a tilt of its own."""
    own = np.random.default_rng(fan)
    usual, gain, gravity = own.uniform(21, 29), own.uniform(0.7, 1.4), own.normal([0, 0, 1], 0.05)
    angle = 2 * np.pi * np.cumsum(random.normal(speed or usual, 2, RATE * _SECONDS)) / RATE
    shake = random.normal(0, 0.05, (len(angle), 3))
    shake[:, :2] += (0.11 * severity if state == "unbalanced" else 0.05) * np.column_stack(
        [np.sin(angle), np.cos(angle)]
    )
    if state == "loose":
        shake[:, 2] += severity * (0.04 * np.sin(2 * angle) + 0.03 * np.sin(3 * angle))
    if state == "worn":
        knocks, ring = np.diff(np.floor(3.6 * angle / (2 * np.pi)), prepend=0), np.cos(2.4 * np.arange(6))
        shake[:, 0] += 0.15 * severity * np.convolve(knocks, ring * 0.6 ** np.arange(6), "same")
    return np.asarray(np.rint((gravity + gain * shake) * _COUNTS_PER_G), np.int16)
