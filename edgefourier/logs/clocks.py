"""What a column of times says of a signal: its rate, and where it has gaps."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.cells import name_words
from edgefourier.logs.chunks import Chunk, Reader
from edgefourier.logs.options import Clock

_TIME_OF_DAY = re.compile(r"(\d+):(\d\d):(\d\d(?:[.,]\d+)?)")
_UNITS = {"ns|nanos?|nanoseconds": 1e-9, "us|µs|micros?|microseconds": 1e-6, "ms|millis?|milliseconds": 1e-3}
_UNITS["s|secs?|seconds"] = 1.0
_UNIX_TIMES = 1e9, 4e9
_FRACTION = re.compile(r":\d\d[.,]\d")
_FIVE_MINUTES, _DAY = 300, 86_400
_USUAL = 0.95  # of steps. A logger that stamps rows in bursts makes a few long ones
_JITTER = 3
_LEAST_ROWS = 32


@dataclass(frozen=True)
class Pace:
    """In the clock's own units."""

    period: float
    """From row to row."""
    jitter: float
    """No step within this is a gap."""
    seconds: float | None
    """In a unit, if the column shows it."""
    is_steady: bool
    """Nearly all of its movement is onward, as that of a reading is not."""

    @property
    def rate(self) -> float | None:
        return self.seconds and float(f"{1 / (self.seconds * self.period):.4g}")

    def clock(self, column: str, hop: int) -> Clock:
        return Clock(column, float(f"{max(hop * self.period, self.jitter):.3g}"), float(f"{self.period:.4g}"))


def find_pace(reader: Reader, at: int, chunk: Chunk) -> Pace | None:
    """From the chunk's first file. None if its times cannot be read, or do not advance."""
    times, as_text = clock_times(chunk, at)
    times = times if chunk.files is None else times[: max(_LEAST_ROWS, np.count_nonzero(chunk.files == 0))]
    steps = np.diff(times := times[np.isfinite(times)])
    if not (steps > 0).any():
        return None
    median = np.median(steps[steps > 0])
    jitter = _JITTER * max(median, np.quantile(steps, _USUAL))
    usual, near = steps[np.abs(steps) <= jitter], steps[np.abs(steps - median) < median / 2]
    # Lost samples lengthen the mean step, but only the mean is right if the clock is coarse or stamps rows in bursts.
    tick = next((tick for tick in (1, 1e-3) if np.allclose(steps / tick, np.rint(steps / tick), 0, 1e-3)), 0)
    period = float((near if median >= 3.5 * tick and len(near) > 0.6 * len(steps) else usual).mean())
    if period <= 0:
        return None
    name = reader.columns[at]
    stated = 1.0 if as_text else seconds_in(name) or (reader.clock_seconds if name.lower() == "timestamp" else None)
    is_steady = bool(usual.sum() > np.abs(usual).sum() / 2)
    return Pace(period, float(jitter), stated or _guess_seconds(name, times[0], period), is_steady)


def is_slow(chunk: Chunk, at: int) -> bool:
    """Whether the rows are surely a second or more apart, which a clock may show although it gives no rate.

    Text does if most rows have a time of their own, with no fraction of a second. Numbers do if they step as a
    logger's seconds would and no sampler's ticks, by whole five minutes that divide a day.
    """
    times, as_text = clock_times(chunk, at)
    if as_text:
        codes, texts = chunk.coded(at)
        return 2 * len(np.unique(codes)) > len(chunk) and not any(map(_FRACTION.search, texts))
    if len(times := times[np.isfinite(times)]) < 2:
        return False
    seconds = next((unit for unit in _UNITS.values() if _UNIX_TIMES[0] <= times[0] * unit <= _UNIX_TIMES[1]), 1.0)
    step = round(float(np.median(np.diff(times))) * seconds)
    return step > 0 and step % _FIVE_MINUTES == 0 and _DAY % step == 0


def clock_times(chunk: Chunk, at: int) -> tuple[NDArray[np.float64], bool]:
    """Numbers as they stand, or else the seconds since midnight; and whether it is those."""
    numbers, words = chunk.numbers(at)
    if unit := chunk.shared_unit(numbers, words):
        numbers, words = chunk.numbers(at, unit)
    if 2 * words.total() <= len(chunk):
        return numbers, False
    codes, texts = chunk.coded(at)
    found = map(_TIME_OF_DAY.search, texts)
    seconds = [3600 * int(m[1]) + 60 * int(m[2]) + float(m[3].replace(",", ".")) if m else np.nan for m in found]
    return np.array(seconds)[codes], True


def seconds_in(name: str) -> float | None:
    """In the unit that a column's name gives. `m/s` is no time."""
    words = [] if "/" in name else name_words(name)
    return next((seconds for unit, seconds in _UNITS.items() if any(re.fullmatch(unit, word) for word in words)), None)


def _guess_seconds(name: str, first: float, period: float) -> float | None:
    """By the size of a Unix time, or by steps so small that they can only be seconds."""
    for seconds in _UNITS.values():
        if _UNIX_TIMES[0] <= first * seconds <= _UNIX_TIMES[1] and period * seconds < 1:
            return seconds
    return 1.0 if period < 1 and {"t", "time", "timestamp"}.intersection(name_words(name)) else None
