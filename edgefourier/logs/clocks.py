"""What a column of times says of a signal: its rate, and where it has gaps."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.chunks import Chunk, Names, Reader
from edgefourier.logs.options import Clock, ClockedOptions, ReadOptions

_TIME_OF_DAY = re.compile(r"(\d+):(\d\d):(\d\d(?:[.,]\d+)?)")
_UNITS = {"ns|nanos?|nanoseconds": 1e-9, "us|µs|micros?|microseconds": 1e-6, "ms|millis?|milliseconds": 1e-3}
_UNITS["s|secs?|seconds"] = 1.0
_UNIX_TIMES = 1e9, 4e9
_USUAL = 0.95  # of steps. A logger that stamps rows in bursts makes a few long ones
_JITTER = 3


@dataclass(frozen=True)
class Pace:
    """In the clock's own units."""

    period: float
    """The mean from row to row."""
    jitter: float
    """No step within this is a gap."""
    seconds: float | None
    """In a unit, if the column shows it."""


def find_pace(reader: Reader, column: str) -> Pace | None:
    """From the first chunk. None if its times cannot be read, or do not advance."""
    at, chunk = Names(reader.columns, reader.name).find(column), next(reader.chunks(()), None)
    if at is None or chunk is None:
        return None
    times, as_text = _times(chunk, at)
    steps = np.diff(times := times[np.isfinite(times)])
    if not (steps > 0).any():
        return None
    jitter = _JITTER * max(np.median(steps[steps > 0]), np.quantile(steps, _USUAL))
    period = float(steps[np.abs(steps) <= jitter].mean())
    return Pace(period, float(jitter), 1.0 if as_text else _seconds(column, times[0], period)) if period > 0 else None


class Breaks:
    """Numbers the recordings of a reader, which end where its clock jumps as well as where they are marked to."""

    def __init__(self, reader: Reader, options: ReadOptions) -> None:
        names = Names(reader.columns, reader.name)
        self._clock: Clock | None = options.clock if isinstance(options, ClockedOptions) else None
        found = set() if self._clock is None else names.find_all([self._clock.column]) - names.find_all(options.ignore)
        self._at = min(found, default=None)
        self._time, self._mark, self._count = np.nan, 0, 0

    def mark(self, chunk: Chunk, marks: NDArray[np.int64] | None) -> NDArray[np.int64] | None:
        if self._clock is None or self._at is None:
            return marks
        times, _ = _times(chunk, self._at)
        known = np.flatnonzero(np.isfinite(times))
        steps = np.diff(times[known], prepend=self._time)
        breaks = np.zeros(len(chunk), np.bool_) if marks is None else np.diff(marks, prepend=self._mark) != 0
        breaks[known] |= (steps > self._clock.gap) | (steps < -self._clock.gap / 2)
        numbers: NDArray[np.int64] = self._count + np.cumsum(breaks)
        self._time = times[known[-1]] if len(known) else self._time
        self._mark, self._count = 0 if marks is None else marks[-1], numbers[-1]
        return numbers


def _times(chunk: Chunk, at: int) -> tuple[NDArray[np.float64], bool]:
    """Numbers as they stand, or else the seconds since midnight; and whether it is those."""
    numbers, words = chunk.numbers(at)
    if unit := chunk.shared_unit(numbers, words):
        numbers, words = chunk.measures(at, unit)
    if 2 * words.total() <= len(chunk):
        return numbers, False
    found = map(_TIME_OF_DAY.search, chunk.texts(at))
    seconds = [3600 * int(m[1]) + 60 * int(m[2]) + float(m[3].replace(",", ".")) if m else np.nan for m in found]
    return np.array(seconds), True


def _seconds(name: str, first: float, period: float) -> float | None:
    """By a unit in the name, by the size of a Unix time, or by steps so small that they can only be seconds."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    for spelling, seconds in _UNITS.items():
        if any(re.fullmatch(spelling, word) for word in words):
            return seconds
    for seconds in _UNITS.values():
        if _UNIX_TIMES[0] <= first * seconds <= _UNIX_TIMES[1] and period * seconds < 1:
            return seconds
    return 1.0 if period < 1 and {"t", "time", "timestamp"}.intersection(words) else None
