"""Winning trees for the transforms to work on, grown on inputs cut into two bins as in the thesis."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from metact import never_restarting
from numpy.typing import NDArray

from edgefourier.fourier import Rows, Tree
from edgefourier.fourier.memoft import MAX_DEPTH
from edgefourier.learning import Attributes, Bins, Predicate, Settings
from edgefourier.learning.forest import Forest
from edgefourier.logs import MemoryLog
from edgefourier.logs.schema import Block

THESIS = Settings(max_trees=40, max_nodes=5000, grace=100, split_delta=0.00175, split_tie=0.01)

_STEP = 500  # rows between looks at the growing tree


@dataclass(frozen=True)
class Winner:
    """The most accurate tree of a forest, unpruned."""

    history: list[Tree]
    """The forms that it took, ending with the last."""
    classes: int
    rows: Rows
    labels: NDArray[np.int32]
    """Of the rows that came next, which it has not learnt from."""


def winners(log: MemoryLog, parts: int, settings: Settings) -> Iterator[Winner]:
    """Grow a new forest on each of the equal parts of a stream."""
    classes, length = len(log.schema.classes), len(log.block) // parts
    middles = (np.nanmin(log.block.x, axis=0) + np.nanmax(log.block.x, axis=0)) / 2
    halves = tuple(Predicate(number, "above", middle) for number, middle in enumerate(middles.tolist()))
    attributes = Attributes(Bins(len(halves), halves))
    for part in range(parts):
        block = log.block[part * length : (part + 1) * length]
        taught, held = block[: -length // 20], block[-length // 20 :]
        *_, grown = _grow(attributes, classes, settings, taught)
        # Growth is deterministic, so a second pass can watch the winner alone.
        forms = (
            forest.export(grown.best_tree, MAX_DEPTH, price=-1)
            for forest in _grow(attributes, classes, settings, taught)
        )
        yield Winner([tree for tree, _ in groupby(forms)], classes, attributes.rows(held.x), held.y)


def _grow(attributes: Attributes, classes: int, settings: Settings, block: Block) -> Iterator[Forest]:
    forest = Forest(attributes, classes, never_restarting(settings))
    for start in range(0, len(block), _STEP):
        rows = block[start : start + _STEP]
        votes = np.zeros((len(rows), forest.voters), np.uint8)
        forest.learn(np.empty_like(rows.y), votes, attributes.encode(rows.x), rows.y)
        yield forest
