"""A log cut in two: the first half to learn from, and the second to be scored on."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgefourier.evaluation.schedule import Dispenser, Schedule
from edgefourier.logs import read_log
from edgefourier.logs.schema import UNKNOWN_CLASS, Block, Schema, concatenate


@dataclass(frozen=True)
class Halves:
    name: str
    schema: Schema
    """With the first half's classes only. A later one is never fed back, and is always a miss."""
    first: Block
    second: Block

    def given(self, label_every: int) -> NDArray[np.int32]:
        """The second half's labels, negative where a learner is not told."""
        return Dispenser(Schedule(label_every)).labels(self.second.y)

    def accuracy(self, answers: NDArray[np.integer]) -> float:
        return 100 * float(np.mean(answers == self.second.y))


def split(path: Path, ignore: Collection[str] = ()) -> Halves:
    """The labelled rows of a log, without any of the columns in `ignore` that it has."""
    log = read_log(path)
    rows = concatenate([block[block.y >= 0] for block in log.blocks()])
    half = len(rows) // 2
    inputs = [at for at, column in enumerate(log.schema.inputs) if column.name not in ignore]
    known = np.unique(rows.y[:half])
    numbers = np.full(len(log.schema.classes), UNKNOWN_CLASS, np.int32)
    numbers[known] = np.arange(len(known))
    rows = Block(np.ascontiguousarray(rows.x[:, inputs]), numbers[rows.y])
    schema = replace(
        log.schema,
        inputs=tuple(log.schema.inputs[at] for at in inputs),
        classes=tuple(log.schema.classes[at] for at in known),
    )
    return Halves(path.name.split(".")[0], schema, rows[:half], rows[half:])
