"""Rows of normal running, and ways to hold some of them out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning.sample import Sample

Marks = NDArray[np.int64]


@dataclass(frozen=True)
class Running:
    """In the order of the logs."""

    x: NDArray[np.float32]
    takes: Marks
    units: Marks
    span: int
    """Rows of one take that are this far apart share no sample."""

    @classmethod
    def of(cls, sample: Sample, span: int) -> Self:
        block, one = sample.block, np.zeros(len(sample.block), np.int64)
        takes = next(marks for marks in (block.takes, sample.logs, one) if marks is not None)
        return cls(block.x, takes, one if block.groups is None else block.groups, span)

    def __getitem__(self, rows: NDArray[np.bool_] | slice) -> "Running":
        return Running(self.x[rows], self.takes[rows], self.units[rows], self.span)

    def __len__(self) -> int:
        return len(self.x)

    def by_unit(self) -> list["Running"]:
        return [self[self.units == unit] for unit in np.unique(self.units)]

    def folds(self, parts: Marks, count: int, least: int) -> Iterator[tuple["Running", "Running"]]:
        """Deal the parts into so many hands. Give each with the rows apart from it, if there are `least` of those."""
        _, firsts, numbers = np.unique(parts, return_index=True, return_inverse=True)
        # Dealt in turn, a log that goes round its speeds would have all of one speed in one hand.
        hands = np.random.default_rng(0).permutation(len(firsts))[firsts.argsort().argsort()][numbers] % count
        for held in (hands == hand for hand in np.unique(hands)):
            near = held.copy()
            for lag in range(1, self.span):
                same = self.takes[lag:] == self.takes[:-lag]
                near[lag:] |= held[:-lag] & same
                near[:-lag] |= held[lag:] & same
            if np.count_nonzero(~near) >= least:
                yield self[held], self[~near]
