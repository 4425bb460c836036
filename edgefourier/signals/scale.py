"""Fitting a channel's readings into 16 bits, and doing without those that are wild."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierWarning
from edgefourier.logs.schema import Block
from edgefourier.signals.front_end import MAX_EXPONENT, Channel, FrontEnd
from edgefourier.text import count

_BULK = 0.1, 0.9  # the quantiles of each class between which no reading is wild
_GAP = 16  # wild readings lie this many times farther out than any other
_VARIED = 8  # a sentinel has fewer values
_RANGE_BITS = 14  # of a sample's 15, which leaves room for twice the log's range
_SWING_BITS = 9  # enough for what moves in a window of the quietest class
_SPARE_BITS = 3  # more room still, if that swing can do without them
_FLOAT_BITS = 24
_INT16 = np.iinfo(np.int16)


def scaled_channel(name: str, readings: NDArray[np.float32], y: NDArray[np.int32]) -> Channel:
    """The scale and the offset for one channel's windows by samples, whose classes are `y`.

    Integers that fit stay as they are. Others are given an offset only if they rest too far from zero to do without.
    """
    tame = _tame(readings.astype(np.float64), y)
    if not np.isfinite(tame).any():
        return Channel(name)
    least, greatest = float(np.nanmin(tame)), float(np.nanmax(tame))
    whole = not np.any(tame % 1 > 0)
    if whole and _INT16.min <= least and greatest <= _INT16.max:
        return Channel(name)
    swings = np.fmax.reduce(tame, axis=1) - np.fmin.reduce(tame, axis=1)
    moving = [own for label in np.unique(y) if len(own := swings[(y == label) & (swings > 0)])]
    farthest = max(-least, greatest)
    wanted = _SWING_BITS - _bits(min((float(np.median(own)) for own in moving), default=farthest))
    wanted = min(wanted, _FLOAT_BITS - _bits(farthest), 0 if whole else wanted)  # the readings have no finer steps
    middle, fitting = 0.0, _RANGE_BITS - _bits(farthest)
    if fitting < wanted and greatest - least < farthest / 2:
        middle, fitting = (least + greatest) / 2, _RANGE_BITS - _bits((greatest - least) / 2)
    exponent = min(fitting, wanted if middle else max(wanted, fitting - _SPARE_BITS))
    exponent = int(np.clip(exponent, -MAX_EXPONENT, MAX_EXPONENT))
    return Channel(name, exponent, round(math.ldexp(middle, exponent)))


def without_wild(blocks: Iterable[Block], front_end: FrontEnd, counts: list[int] | None = None) -> Iterator[Block]:
    """A log in which each wild reading is its channel's last one, as on a device. `counts` is told how many were."""
    last = front_end.readings(np.zeros((1, len(front_end.channels)), np.int16))
    for block in blocks:
        wild = front_end.wild(block.x)
        known = ~(wild | np.isnan(block.x))
        if known.all():
            last = block.x[-1:] if len(block) else last
            yield block
            continue
        places = np.maximum.accumulate(np.where(known, np.arange(1, len(block) + 1)[:, None], 0))
        filled = np.take_along_axis(np.vstack([last, block.x]), places, axis=0)
        last = filled[-1:]
        if counts is not None:
            counts.append(int(wild[:, front_end.used_channels].sum()))
        yield replace(block, x=np.where(wild, filled, block.x))


def warn_of_wild(name: str, readings: int) -> None:
    if readings:
        message = f"{name}: took {count(readings, 'reading')} as missing, for being far outside the channel's range"
        warnings.warn(message, EdgefourierWarning, 3)


def _bits(magnitude: float) -> int:
    return math.frexp(magnitude)[1]


def _tame(readings: NDArray[np.float64], y: NDArray[np.int32]) -> NDArray[np.float64]:
    """With NaN for each wild reading.

    The bulk grows outward until it meets a wide gap. What lies beyond is wild, unless it is part of the signal, as a
    knock is.
    """
    readings = np.where(np.isfinite(readings), readings, np.nan)
    classes = [own[~np.isnan(own)] for own in (readings[y == label] for label in np.unique(y))]
    ends = [np.quantile(own[:: len(own) // 4096 | 1], _BULK, method="nearest") for own in classes if len(own)]
    if not ends:
        return readings
    least, greatest = np.min(ends), np.max(ends)
    distances = np.abs(readings - (least + greatest) / 2)
    steps = np.unique(np.append(distances[distances > (greatest - least) / 2], (greatest - least) / 2))
    steps = steps[steps > 0]
    gaps = steps[:-1][steps[1:] > _GAP * steps[:-1]]
    for inner, outer in zip(gaps, [*gaps[1:], np.inf], strict=False):
        if not _is_signal(readings, (distances > inner) & (distances <= outer), y):
            return np.where(distances > inner, np.nan, readings)
    return readings


def _is_signal(readings: NDArray[np.float64], far: NDArray[np.bool_], y: NDArray[np.int32]) -> bool:
    """Whether far readings come often and vary, or else mark most windows of one class and few of another."""
    shares = [far[y == label].any(axis=1).mean() for label in np.unique(y)]
    if len(np.unique(readings[far])) >= _VARIED:
        return bool(max(shares) > 0.1)
    return bool(max(shares) > 0.5 and min(shares) < 0.1)
