"""A bounded sample of any number of logs, in stretches of consecutive rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning.segments import SEGMENTS_PER_LOG, choose_segments, scatter
from edgefourier.logs.schema import Block, Schema, concatenate

MAX_ROWS = 48_000
MAX_CELLS = 4_000_000
_SEGMENT_LABELS = 250


@dataclass(frozen=True)
class Sample:
    """Stretches of rows, in log order and then row order. No stretch spans two logs.

    Rows of a stretch are consecutive, except that logs too long to keep lose unlabelled rows from within it.
    """

    block: Block
    starts: NDArray[np.intp]
    """The first row of each stretch."""
    logs: NDArray[np.int64] | None = None
    """The number of each row's log, if there may be several."""

    def stretches(self) -> list[Block]:
        return [self.block[start:stop] for start, stop in pairwise([*self.starts, len(self.block)])]


@dataclass(frozen=True)
class _Rows:
    block: Block
    segments: NDArray[np.int64]
    """The number of each row's segment: a run of a fixed count of labels, which is kept or dropped as one."""
    lots: NDArray[np.float64]
    """0 for a labelled row. Unlabelled rows are thinned from 1 down."""

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "_Rows":
        return _Rows(self.block[rows], self.segments[rows], self.lots[rows])


def _join(parts: list[_Rows]) -> _Rows:
    return _Rows(
        concatenate([part.block for part in parts]),
        np.concatenate([part.segments for part in parts]),
        np.concatenate([part.lots for part in parts]),
    )


class Sampler:
    """Holds at most two samples' worth of rows, however many it is given. How they are cut into blocks has no effect.

    Logs that fit in a sample are kept whole. Past that, unlabelled rows are thinned until they take a quarter of
    it, and then `choose_segments` decides what stays.
    """

    def __init__(self, schema: Schema, log: int = 0, limit: int | None = None, in_stretches: bool = True) -> None:
        """`log` is the log's place among those whose samplers will be merged, and `limit` the most rows to keep.

        Rows that will not be replayed need not come `in_stretches`, and are then spread more widely.
        """
        inputs, self._classes = len(schema.inputs), len(schema.classes)
        self._limit = limit or min(MAX_ROWS, MAX_CELLS // inputs)
        labels = int(np.clip(self._limit // max(64, 4 * self._classes), 2, _SEGMENT_LABELS))
        self._segment_labels = labels if in_stretches else 1
        self._log = log
        empty = Block(np.empty((0, inputs), np.float32), np.empty(0, np.int32))
        self._parts = [_Rows(empty, np.empty(0, np.int64), np.empty(0))]
        self._held = self._labels = 0
        self._highest_lot = 1.0
        self.rows = 0
        """How many it has been given."""

    def add(self, block: Block) -> None:
        """Take a copy of the log's next rows."""
        labelled = block.y >= 0
        labels_before = self._labels + np.cumsum(labelled) - labelled
        segments = self._log * SEGMENTS_PER_LOG + labels_before // self._segment_labels
        lots = np.where(labelled, 0.0, scatter(self.rows + np.arange(len(block)), self._log))
        self.rows += len(block)
        self._labels += int(labelled.sum())
        self._take(_Rows(block, segments, lots))

    def merge(self, later: "Sampler") -> None:
        """Take what the sampler of a later log holds."""
        self.rows += later.rows
        self._highest_lot = min(self._highest_lot, later._highest_lot)
        self._take(_join(later._parts))

    def shrink(self) -> None:
        """Hold no more than the sample."""
        rows, self._highest_lot = self._reduced()
        self._parts, self._held = [rows], len(rows.block)

    def sample(self) -> Sample:
        """The sample so far. Asking has no effect on later ones."""
        rows, _ = self._reduced()
        return Sample(
            rows.block, np.flatnonzero(np.diff(rows.segments, prepend=-2) > 1), rows.segments // SEGMENTS_PER_LOG
        )

    def _take(self, rows: _Rows) -> None:
        waiting = np.flatnonzero(rows.lots <= self._highest_lot)
        while len(waiting):
            taken, waiting = np.split(waiting, [2 * self._limit - self._held])
            self._parts.append(rows[taken])
            self._held += len(taken)
            if self._held == 2 * self._limit:
                self.shrink()
                waiting = waiting[rows.lots[waiting] <= self._highest_lot]

    def _reduced(self) -> tuple[_Rows, float]:
        rows, highest_lot = _join(self._parts), self._highest_lot
        allowed = max(self._limit, int(np.count_nonzero(rows.lots == 0)) + self._limit // 4)
        if len(rows.lots) > allowed:
            highest_lot = min(highest_lot, np.partition(rows.lots, allowed - 1)[allowed - 1])
        rows = rows[rows.lots <= highest_lot]
        if len(rows.lots) > self._limit:
            rows = rows[choose_segments(rows.block, rows.segments, self._classes, self._limit)]
        return rows, highest_lot
