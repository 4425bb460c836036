"""A log of samples as unbroken clips in memory, with the events that are in them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.reading import SourceLog
from edgefourier.logs.schema import UNLABELLED, Block, Log, concatenate
from edgefourier.logs.sources import names_in
from edgefourier.signals import FrontEnd
from edgefourier.signals.scale import without_wild

MAX_READINGS = 1 << 26
"""In all the logs of a job: 31 hours of six channels at 100 Hz."""
_LONGEST_FILL = 8  # samples for which a missing reading repeats the last


@dataclass(frozen=True)
class Event:
    """The samples from `start` up to `stop`. One that is `UNLABELLED` may be anything: it is not learnt or scored."""

    start: int
    stop: int
    label: int

    def __len__(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True, eq=False)
class Clip:
    """Samples with no break. All that lies outside the events is background."""

    x: NDArray[np.float32]
    """Samples by channels."""
    events: tuple[Event, ...]
    name: str
    """For messages."""
    take: int
    group: int | None = None
    padding: tuple[int, int] = 0, 0
    """How many samples at each end were added, and not recorded."""

    def __len__(self) -> int:
        return len(self.x)

    @property
    def known(self) -> list[Event]:
        return [event for event in self.events if event.label != UNLABELLED]

    def moved(self, x: NDArray[np.float32], shift: int, stretch: float = 1) -> Self:
        """With other samples, in which what was at `place` is at `place * stretch + shift`."""
        places = ([round(at * stretch) + shift for at in (event.start, event.stop)] for event in self.events)
        events = (Event(a, max(b, a + 1), event.label) for (a, b), event in zip(places, self.events, strict=True))
        return replace(self, x=x, events=tuple(event for event in events if event.stop > 0 and event.start < len(x)))

    def gaps(self) -> list[NDArray[np.float32]]:
        """The stretches of background."""
        edges = [0, *(at for event in self.events for at in (event.start, event.stop)), len(self)]
        return [self.x[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop]


def read_clips(log: Log, background: int, channels: list[int]) -> list[Clip]:
    """Each run of a label other than `background` is an event, until `find_events` has looked into it.

    Only `channels` need readings.
    """
    blocks = list(_bounded(log.blocks(), log.name))
    if not blocks:
        return []
    rows = concatenate(blocks)
    breaks = np.zeros(len(rows), np.bool_)
    for marks in rows.marks:
        if marks is not None:
            breaks[1:] |= marks[1:] != marks[:-1]
    clips = []
    for first, last in pairwise([0, *np.flatnonzero(breaks).tolist(), len(rows)]):
        x = _filled(rows.x[first:last], channels)
        for start, stop in runs(np.isfinite(x.sum(axis=1))):
            own = rows[first + start : first + stop]
            name = _name_at(log, first + start)
            take, group = (None if marks is None else int(marks[0]) for marks in (own.takes, own.groups))
            clips.append(Clip(x[start:stop], _labelled(own.y, background), name, take or 0, group))
    return clips


def tamed(clip: Clip, front_end: FrontEnd) -> Clip:
    """With each wild reading replaced, as on a device."""
    [block] = without_wild([Block(clip.x, np.zeros(len(clip), np.int32))], front_end)
    return replace(clip, x=block.x)


def require_room(readings: int, name: str) -> None:
    if readings > MAX_READINGS:
        raise EdgefourierError(
            f"there are over {MAX_READINGS:,} readings in {name}, the limit for events; leave out some background"
        )


def runs(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Where each run of true values starts and stops."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _name_at(log: Log, row: int) -> str:
    """The file that a row of a log is from, once the log has been read, and its place there unless it is the first."""
    name = log.name
    if isinstance(log, SourceLog):
        first, file = max((first, file) for file, first in log.seen.first_rows.items() if first <= row)
        name, row = names_in(log.sources)[file], row - first
    return f"{name} from row {row + 1:,}" if row else name


def _bounded(blocks: Iterable[Block], name: str) -> Iterator[Block]:
    readings = 0
    for block in blocks:
        require_room(readings := readings + block.x.size, name)
        if len(block):
            yield block


def _filled(x: NDArray[np.float32], channels: list[int]) -> NDArray[np.float32]:
    """With short gaps filled, and 0 throughout the other channels."""
    filled, places = np.zeros_like(x), np.arange(len(x))
    for channel in channels:
        latest = np.maximum.accumulate(np.where(np.isfinite(x[:, channel]), places, 0))
        filled[:, channel] = np.where(places - latest <= _LONGEST_FILL, x[latest, channel], np.nan)
    return filled


def _labelled(y: NDArray[np.int32], background: int) -> tuple[Event, ...]:
    edges = pairwise([0, *(np.flatnonzero(np.diff(y)) + 1).tolist(), len(y)])
    return tuple(Event(start, stop, int(y[start])) for start, stop in edges if y[start] != background)
