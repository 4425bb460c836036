"""Cutting a log of samples into windows, as a device meets them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from edgefourier.logs.schema import UNLABELLED, Block, concatenate
from edgefourier.signals.framing import Framing
from edgefourier.signals.tally import Tally

_SAMPLES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Windows:
    """Successive windows of one log."""

    x: NDArray[np.float32]
    """Windows by samples by channels, in the log's units."""
    y: NDArray[np.int32]
    """The class that a window's labelled rows agree on. If they do not, it is unlabelled."""
    groups: NDArray[np.int64] | None
    recordings: NDArray[np.int64]
    """How many breaks in the signal came before each."""
    places: NDArray[np.int64]
    """How many windows of its recording came before each."""
    ends: NDArray[np.int64]
    """The number of each one's last row, counted from 1."""
    takes: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, windows: slice) -> "Windows":
        return Windows(*(None if each is None else each[windows] for each in vars(self).values()))  # type: ignore[arg-type]

    def news(self, hop: int) -> Iterator[tuple[bool, NDArray[np.float32]]]:
        """For each window, whether a device starts afresh, and what it must push: all of it, or else the last hop."""
        for number, (window, place) in enumerate(zip(self.x, self.places, strict=True)):
            afresh = not (number and place)
            yield afresh, window if afresh else window[-hop:]


class Cutter:
    """Takes a log's rows in blocks of any size, and holds on to less than a window of them.

    The signal breaks where the recording or the group changes. A reading that is missing repeats its channel's last
    one for up to a hop. A row that this cannot fill is left out, and breaks the signal too.
    """

    def __init__(self, framing: Framing, channels: Sequence[int]) -> None:
        """Only `channels` need readings."""
        self._framing, self._channels = framing, list(channels)
        self._held: Block | None = None  # the rows from the next window's first on, filled
        self._last: Block | None = None  # the latest row, filled
        self._ages = np.zeros(len(self._channels), np.int64)  # rows since each channel's latest reading
        self._place = self._length = 0  # the windows and the rows of the latest recording
        self.tally = Tally()

    def cut(self, blocks: Iterable[Block]) -> Iterator[Windows]:
        framing = self._framing
        for block in blocks:
            step = max(framing.window, _SAMPLES_AT_ONCE // (framing.hops * block.x.shape[1]))
            for start in range(0, len(block), step):
                if len(windows := self._cut(block[start : start + step])):
                    yield windows

    def _cut(self, block: Block) -> Windows:
        window, hop = self._framing.window, self._framing.hop
        block, usable, fresh = self._fill(block)
        held = 0 if self._held is None else len(self._held)
        rows = block if self._held is None else concatenate([self._held, block])
        starts, recordings, places, following = list[int](), list[int](), list[int](), 0
        for start, stop in pairwise([0, *(np.flatnonzero(fresh[1:]) + 1).tolist(), len(block)]):
            if fresh[start]:
                self._length, self._place, following = 0, 0, held + start
            if not usable[start]:
                following = held + stop
                continue
            self._length += stop - start
            own = range(following, held + stop - window + 1, hop)
            begun, proven = int(fresh[start]), int(bool(own) and not self._place)
            self.tally += Tally(recordings=begun, too_short=begun - proven, longest=self._length)
            starts += own
            recordings += [self.tally.recordings - 1] * len(own)
            places += range(self._place, self._place + len(own))
            self._place, following = self._place + len(own), following + hop * len(own)
        self._held = rows[np.arange(following, len(rows))]
        first = np.array(starts, np.int64)
        windows = Windows(
            _windows_at(rows.x, first, window),
            _agreed(_windows_at(rows.y, first, window)),
            None if rows.groups is None else rows.groups[first],
            np.array(recordings, np.int64),
            np.array(places, np.int64),
            self.tally.rows - held + first + window,
            None if rows.takes is None else rows.takes[first],
        )
        self.tally += Tally(rows=len(block), windows=len(first))
        return windows

    def _fill(self, block: Block) -> tuple[Block, NDArray[np.bool_], NDArray[np.bool_]]:
        """The block with missing readings repeated; which rows are now whole; and where a run of either sort starts."""
        last, hop = self._last, self._framing.hop
        rows = concatenate([block[:1] if last is None else last, block])
        changes = np.zeros(len(block), np.bool_)
        changes[0] = last is None
        for marks in rows.marks:
            if marks is not None:
                changes |= marks[1:] != marks[:-1]
        whole = np.ones(len(rows), np.bool_)
        whole[0] = (self._ages <= hop).all()
        lacking = np.isnan(block.x[:, self._channels])
        if lacking.any():
            places = np.arange(1, len(rows))
            began = np.maximum.accumulate(np.where(changes, places, -hop - 1))
            for at, channel in enumerate(self._channels):
                latest = np.maximum.accumulate(np.where(lacking[:, at], -self._ages[at], places))
                ages = np.where(latest < began, hop + 1, np.minimum(places - latest, hop + 1))
                rows.x[1:, channel] = rows.x[np.maximum(latest, 0), channel]
                whole[1:] &= ages <= hop
                self._ages[at] = ages[-1]
            self.tally += Tally(filled=int(lacking[whole[1:]].any(axis=1).sum()), unfilled=int((~whole[1:]).sum()))
        else:
            self._ages[:] = 0
        self._last = rows[np.array([len(block)])]
        return rows[1:], whole[1:], changes | (whole[1:] != whole[:-1])


def _windows_at(values: NDArray[Any], starts: NDArray[np.int64], window: int) -> NDArray[Any]:
    if not len(starts):
        return np.empty((0, window, *values.shape[1:]), values.dtype)
    return np.moveaxis(sliding_window_view(values, window, axis=0), -1, 1)[starts]


def _agreed(labels: NDArray[np.int32]) -> NDArray[np.int32]:
    """From windows by rows."""
    given, bounds = labels != UNLABELLED, np.iinfo(np.int32)
    least, most = labels.min(1, where=given, initial=bounds.max), labels.max(1, where=given, initial=bounds.min)
    return np.where(least == most, least, UNLABELLED).astype(np.int32)
