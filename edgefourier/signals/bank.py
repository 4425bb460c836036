"""The features of a window, in the integers that formats/SPEC.md defines.

This is the twin of c_src/src/edgefourier/signal.inc. It works on whole windows, where C takes a sample at a time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

OCTAVE = 256
"""What a logarithm gains when its argument doubles."""
_FLOOR = -(1 << 30)  # the extreme of no values


@dataclass(frozen=True, order=True)
class Band:
    """A channel, split `level` times into the sums or the differences of its successive pairs of values."""

    level: int
    channel: int
    path: int = 0
    """A bit for each split, the first highest: 0 for sums, and 1 for differences."""

    @property
    def parent(self) -> "Band":
        return Band(self.level - 1, self.channel, self.path >> 1)

    @property
    def children(self) -> tuple["Band", "Band"]:
        return Band(self.level + 1, self.channel, 2 * self.path), Band(self.level + 1, self.channel, 2 * self.path + 1)

    @property
    def sequency(self) -> int:
        """Its place among its level's bands, from the lowest frequency. A path is the Gray code of that."""
        place = 0
        for shift in range(self.level):
            place ^= self.path >> shift
        return place

    def ancestors(self) -> Iterator["Band"]:
        """The bands that must be split to reach it."""
        for level in range(self.level):
            yield Band(level, self.channel, self.path >> (self.level - level))


class TotalKind(IntEnum):
    MAGNITUDE = 0
    """The sum of |a|."""
    TOGETHER = 1
    """The sum of |a + b|."""
    OPPOSED = 2
    """The sum of |a - b|."""
    SUM = 3
    PEAK = 4
    """The greatest a."""
    TROUGH = 5
    """The greatest -a."""


@dataclass(frozen=True)
class Total:
    """What a device keeps of a band."""

    kind: TotalKind
    band: Band
    partner: Band | None = None
    """For TOGETHER and OPPOSED, a later band of the same level."""

    @property
    def bands(self) -> tuple[Band, Band]:
        return self.band, self.partner or self.band

    @property
    def is_extreme(self) -> bool:
        return self.kind >= TotalKind.PEAK


@dataclass(frozen=True)
class Reading:
    """A total over the values whose last sample is from `start` up to `stop` in the window."""

    total: Total
    start: int
    stop: int


@dataclass(frozen=True)
class Feature:
    """A reading, its logarithm, or its logarithm less that of another."""

    reading: Reading
    logarithmic: bool = True
    over: Reading | None = None

    @property
    def readings(self) -> tuple[Reading, ...]:
        return (self.reading,) if self.over is None else (self.reading, self.over)


def logarithm(values: NDArray[np.int64]) -> NDArray[np.int64]:
    """OCTAVE * log2(|value| + 1), to within 5."""
    fraction, exponent = np.frexp(np.abs(values) + 1)
    part = (fraction * 2 * OCTAVE).astype(np.int64) - OCTAVE
    logarithms: NDArray[np.int64] = OCTAVE * (exponent - 1) + part + ((part * (OCTAVE - part) >> 5) * 89 >> 11)
    return logarithms


def as_floats(values: NDArray[np.int64]) -> NDArray[np.float32]:
    """Rounded toward zero."""
    dropped = np.uint64((1 << 29) - 1)
    return (values.astype(np.float64).view(np.uint64) & ~dropped).view(np.float64).astype(np.float32)


def measure(features: Iterable[Feature], windows: NDArray[np.int16], hop: int) -> NDArray[np.float32]:
    """Features by windows, from windows by samples by channels."""
    meter = _Meter(windows, hop)
    return np.stack([as_floats(meter.feature(feature)) for feature in features])


class _Meter:
    """Works out each band and each reading once."""

    def __init__(self, windows: NDArray[np.int16], hop: int) -> None:
        count, length, channels = windows.shape
        self._hop = hop
        # With the windows last, each step is a pass over long rows, however short a band is.
        by_channel = np.ascontiguousarray(windows.T, np.int32).reshape(channels, length // hop, hop, count)
        self._bands = {Band(0, channel): samples for channel, samples in enumerate(by_channel)}
        self._logarithms: dict[Reading, NDArray[np.int64]] = {}

    def feature(self, feature: Feature) -> NDArray[np.int64]:
        if not feature.logarithmic:
            return self._read(feature.reading)
        first = self._logarithm(feature.reading)
        return first if feature.over is None else first - self._logarithm(feature.over)

    def _logarithm(self, reading: Reading) -> NDArray[np.int64]:
        if reading not in self._logarithms:
            self._logarithms[reading] = logarithm(self._read(reading))
        return self._logarithms[reading]

    def _read(self, reading: Reading) -> NDArray[np.int64]:
        a, b = (self._span(band, reading) for band in reading.total.bands)
        result: NDArray[np.integer]
        match reading.total.kind:
            case TotalKind.MAGNITUDE:
                result = np.abs(a).sum(axis=0)
            case TotalKind.TOGETHER:
                result = np.abs(a + b).sum(axis=0)
            case TotalKind.OPPOSED:
                result = np.abs(a - b).sum(axis=0)
            case TotalKind.SUM:
                result = a.sum(axis=0)
            case TotalKind.PEAK:
                result = a.max(axis=0, initial=_FLOOR)
            case TotalKind.TROUGH:
                result = (-a).max(axis=0, initial=_FLOOR)
        return np.asarray(result, np.int64)

    def _span(self, band: Band, reading: Reading) -> NDArray[np.int32]:
        hops, length, count = (values := self._band(band)).shape
        start, stop = (
            at // self._hop * length + (at % self._hop >> band.level) for at in (reading.start, reading.stop)
        )
        return values.reshape(hops * length, count)[start:stop]

    def _band(self, band: Band) -> NDArray[np.int32]:
        """Hops by values by windows. Pairs start afresh with each hop, and a value that is left over is dropped."""
        if band not in self._bands:
            parent = self._band(band.parent)
            first, second = parent[:, :-1:2], parent[:, 1::2]
            self._bands[band] = first - second if band.path & 1 else first + second
        return self._bands[band]
