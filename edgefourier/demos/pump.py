"""The whole job on a made-up pump, whose signs of trouble depend on a fluid that no sensor reports."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from edgefourier.api import Model, evaluate, pack, predict
from edgefourier.api.evaluating import Evaluation
from edgefourier.progress import Progress

RUN_LENGTH = 1000
FLUIDS = (0, 1, 2, 0, 2, 1, 0, 1, 2, 1, 3, 0, 2, 3, 1, 0, 3, 2)
"""The concept of each run."""
NEW_FLUID = 3
"""Only the second half has it."""
LABEL_EVERY, FIRST_ROWS = 10, 300
NOISE = 0.02

_SENSORS = {"vibration": (4.0, 1.0), "temperature": (60.0, 8.0), "current": (12.0, 1.5), "pressure": (3.0, 0.4)}
"""Each one's mean and spread, which are the same for all fluids."""
_STATES = "blocked", "ok", "worn"
# For each fluid, how strongly each input speaks for "blocked" and for "worn".
_SIGNS = np.array(
    [
        [[0, 0, 0, 2, -1], [2, 1, 0, 0, 0]],
        [[0, 1, 2, 0, 0], [0, 0, 0, -2, 1]],
        [[0, 0, -1, -2, 0], [-1, 2, 0, 0, 0]],
        [[-2, -1, 0, 0, 0], [0, -1, -2, 1, 0]],
    ]
)
_RATES = (1, LABEL_EVERY, 100)


@dataclass(frozen=True)
class Demo:
    model: Model
    results: dict[int, Evaluation]
    """On the second half, for each number of rows to a label."""
    visits: tuple[float, ...]
    """The accuracy on the `FIRST_ROWS` of each visit to the new fluid, with one label in `LABEL_EVERY`."""


def run_demo(progress: Progress) -> Demo:
    """Pack the log's first half, and replay the second."""
    header, *cells = table()
    rows = [dict(zip(header, row, strict=True)) for row in cells]
    earlier, later = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    model = pack(earlier, max_bytes=1024, progress=progress)
    given = [row if at % LABEL_EVERY == LABEL_EVERY - 1 else row | {"state": None} for at, row in enumerate(later)]
    right = (predict(model, given).label == [row["state"] for row in later]).reshape(-1, RUN_LENGTH)
    visits = right[np.equal(FLUIDS[-len(right) :], NEW_FLUID), :FIRST_ROWS].mean(axis=1)
    results = {rate: cast(Evaluation, evaluate(model, later, label_every=rate)) for rate in _RATES}
    return Demo(model, results, tuple(visits.tolist()))


def table() -> list[tuple[Any, ...]]:
    """The log's header, and then both halves' rows."""
    random, fluid = np.random.default_rng(0), np.repeat(FLUIDS, RUN_LENGTH)
    deviations, throttled = random.standard_normal((len(fluid), len(_SENSORS))), random.random(len(fluid)) < 0.3
    blocked, worn = np.einsum("rci,ri->cr", _SIGNS[fluid], np.column_stack([deviations, throttled]))
    state = np.argmax([blocked, np.ones(len(fluid)), worn], axis=0)
    mislabelled = (random.random(len(fluid)) < NOISE) * random.integers(1, 3, len(fluid))
    means, spreads = np.array(list(_SENSORS.values())).T
    readings, valves = (
        (means + spreads * deviations).round(2).T.tolist(),
        np.where(throttled, "throttled", "open").tolist(),
    )
    states = np.array(_STATES)[(state + mislabelled) % 3].tolist()
    return [(*_SENSORS, "valve", "state"), *zip(*readings, valves, states, strict=True)]
