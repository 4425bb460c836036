"""The whole job on a made-up pump, whose signs of trouble depend on a fluid that no sensor reports."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edgefourier.api import Model, evaluate, pack
from edgefourier.api.evaluating import Evaluation
from edgefourier.files import PathLike, atomically
from edgefourier.logs import MemoryLog, write_csv
from edgefourier.logs.schema import Block, Input, Schema
from edgefourier.progress import Progress

RUN_LENGTH = 1000
FLUIDS = (0, 1, 2, 0, 2, 1, 0, 1, 2, 1, 0, 2, 0, 1, 0, 2, 1, 2)
"""The concept of each run."""
NOISE = 0.02

_SENSORS = {"vibration": (4.0, 1.0), "temperature": (60.0, 8.0), "current": (12.0, 1.5), "pressure": (3.0, 0.4)}
"""Each one's mean and spread, which are the same for all fluids."""
_SCHEMA = Schema((*map(Input, _SENSORS), Input("valve", ("open", "throttled"))), "state", ("blocked", "ok", "worn"))
COLUMNS = *(column.name for column in _SCHEMA.inputs), _SCHEMA.label
# For each fluid, how strongly each input speaks for "blocked" and for "worn".
_SIGNS = np.array(
    [
        [[0, 0, 0, 2, -1], [2, 1, 0, 0, 0]],
        [[0, 1, 2, 0, 0], [0, 0, 0, -2, 1]],
        [[0, 0, -1, -2, 0], [-1, 2, 0, 0, 0]],
    ]
)
_RATES = (1, 10, 100)


@dataclass(frozen=True)
class Demo:
    model: Model
    results: dict[int, Evaluation]
    """On the second half, for each number of rows to a label."""


def run_demo(progress: Progress) -> Demo:
    """Pack the log's first half, and replay the second."""
    rows = _rows()
    with TemporaryDirectory() as folder:
        earlier, later = Path(folder, "earlier.csv"), Path(folder, "later.csv")
        write_csv(MemoryLog(_SCHEMA, rows[: len(rows) // 2]), earlier)
        write_csv(MemoryLog(_SCHEMA, rows[len(rows) // 2 :]), later)
        model = pack(earlier, max_bytes=1024, progress=progress)
        return Demo(model, {rate: evaluate(model, later, label_every=rate) for rate in _RATES})


def save_log(path: PathLike) -> int:
    """Write both halves as CSV. Returns the number of rows."""
    rows = _rows()
    with atomically(path) as draft:
        write_csv(MemoryLog(_SCHEMA, rows), draft)
    return len(rows)


def _rows() -> Block:
    random, fluid = np.random.default_rng(0), np.repeat(FLUIDS, RUN_LENGTH)
    deviations, throttled = random.standard_normal((len(fluid), len(_SENSORS))), random.random(len(fluid)) < 0.3
    blocked, worn = np.einsum("rci,ri->cr", _SIGNS[fluid], np.column_stack([deviations, throttled]))
    state = np.argmax([blocked, np.ones(len(fluid)), worn], axis=0)
    mislabelled = (random.random(len(fluid)) < NOISE) * random.integers(1, 3, len(fluid))
    means, spreads = np.array(list(_SENSORS.values())).T
    x = np.column_stack([(means + spreads * deviations).round(2), throttled])
    return Block(x.astype(np.float32), ((state + mislabelled) % 3).astype(np.int32))
