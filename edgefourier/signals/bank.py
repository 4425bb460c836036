"""The features of a window, in the integers that formats/SPEC.md defines.

This is the twin of c_src/src/edgefourier/signal.inc. It works on whole windows, where C takes a sample at a time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from edgefourier.signals.framing import Framing

TAPS = 8
"""How many of a band's successive values make a response."""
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
    ABOVE = 6
    """How many times a is above a cut. Only responses have it."""


@dataclass(frozen=True)
class Total:
    """What a device keeps of a band's values, or of their responses to a Walsh function."""

    kind: TotalKind
    band: Band
    partner: Band | None = None
    """For TOGETHER and OPPOSED, a later band of the same level."""
    walsh: int = 0
    """If not 0, the total is of responses: at each value, the latest `TAPS` are added with this function's signs."""
    cut: int = 0
    """For ABOVE."""

    @property
    def bands(self) -> tuple[Band, Band]:
        return self.band, self.partner or self.band

    @property
    def is_extreme(self) -> bool:
        return self.kind in (TotalKind.PEAK, TotalKind.TROUGH)

    @property
    def holds_rest(self) -> bool:
        """Whether it changes with a channel's resting level. One difference on the way to it takes that out."""
        return not self.walsh and any(band.path == 0 for band in self.bands)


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

    @property
    def holds_rest(self) -> bool:
        return any(reading.total.holds_rest for reading in self.readings)


def signs(walsh: int) -> list[int]:
    """A Walsh function, from the oldest value to the newest."""
    return [-1 if (place & walsh).bit_count() % 2 else 1 for place in range(TAPS)]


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


def measure(features: Iterable[Feature], windows: NDArray[np.int16], framing: Framing) -> NDArray[np.float32]:
    """Features by windows, from windows by samples by channels."""
    meter = Meter(windows, framing)
    return np.stack([as_floats(meter.feature(feature)) for feature in features])


class Meter:
    """Works out each band once, and each response once for all the features of it that come together."""

    def __init__(self, windows: NDArray[np.int16], framing: Framing) -> None:
        count, _, channels = windows.shape
        self._framing = framing
        # With the windows last, each step is a pass over long rows, however short a band is.
        by_channel = np.ascontiguousarray(windows.T, np.int32).reshape(channels, framing.hops, framing.hop, count)
        self._bands = {Band(0, channel): samples for channel, samples in enumerate(by_channel)}
        self._logarithms: dict[Reading, NDArray[np.int64]] = {}
        self._latest: dict[tuple[Band, int], NDArray[np.int32]] = {}

    def feature(self, feature: Feature) -> NDArray[np.int64]:
        if not feature.logarithmic:
            return self._read(feature.reading)
        first = self._logarithm(feature.reading)
        return first if feature.over is None else first - self._logarithm(feature.over)

    def responses(self, band: Band, walsh: int) -> NDArray[np.int32]:
        """Responses by windows: all that lie within a hop or, at a level whose responses cross hops, the window."""
        if (band, walsh) not in self._latest:
            hops, length, count = (values := self._band(band)).shape
            if self._framing.crosses_hops(band.level):
                values = values.reshape(1, hops * length, count)
            for lag in 1, 2, 4:
                values = (np.subtract if walsh & lag else np.add)(values[:, :-lag], values[:, lag:])
            self._latest = {(band, walsh): values.reshape(-1, count)}
        return self._latest[band, walsh]

    def _logarithm(self, reading: Reading) -> NDArray[np.int64]:
        if reading not in self._logarithms:
            self._logarithms[reading] = logarithm(self._read(reading))
        return self._logarithms[reading]

    def _read(self, reading: Reading) -> NDArray[np.int64]:
        total = reading.total
        a = self._span(total.band, reading)
        result: NDArray[np.integer]
        match total.kind:
            case TotalKind.MAGNITUDE:
                result = np.abs(a).sum(axis=0, dtype=np.int32)
            case TotalKind.TOGETHER:
                result = np.abs(a + self._span(total.bands[1], reading)).sum(axis=0, dtype=np.int32)
            case TotalKind.OPPOSED:
                result = np.abs(a - self._span(total.bands[1], reading)).sum(axis=0, dtype=np.int32)
            case TotalKind.SUM:
                result = a.sum(axis=0, dtype=np.int32)
            case TotalKind.PEAK:
                result = a.max(axis=0, initial=_FLOOR)
            case TotalKind.TROUGH:
                result = -a.min(axis=0, initial=-_FLOOR)
            case TotalKind.ABOVE:
                result = (a > total.cut).view(np.uint8).sum(axis=0, dtype=np.uint16)
        return np.asarray(result, np.int64)

    def _span(self, band: Band, reading: Reading) -> NDArray[np.int32]:
        """Values, or responses, by windows."""
        framing, edges = self._framing, (reading.start, reading.stop)
        if reading.total.walsh:
            start, stop = (responses_before(at, band.level, framing) for at in edges)
            return self.responses(band, reading.total.walsh)[start:stop]
        start, stop = (framing.values_before(at, band.level) for at in edges)
        hops, length, count = (values := self._band(band)).shape
        return values.reshape(hops * length, count)[start:stop]

    def _band(self, band: Band) -> NDArray[np.int32]:
        """Hops by values by windows. Pairs start afresh with each hop, and a value that is left over is dropped."""
        if band not in self._bands:
            parent = self._band(band.parent)
            first, second = parent[:, :-1:2], parent[:, 1::2]
            self._bands[band] = first - second if band.path & 1 else first + second
        return self._bands[band]


def responses_before(place: int, level: int, framing: Framing) -> int:
    """How many of a level's responses lie wholly in the window before this place."""
    if framing.crosses_hops(level):
        return max(framing.values_before(place, level) - (TAPS - 1), 0)
    hops, rest = divmod(place, framing.hop)
    return hops * max((framing.hop >> level) - (TAPS - 1), 0) + max((rest >> level) - (TAPS - 1), 0)


def is_within_window(reading: Reading, framing: Framing) -> bool:
    """A response that crosses hops may start before the window does, and then no reading may hold it."""
    level = reading.total.band.level
    crosses = reading.total.walsh and framing.crosses_hops(level)
    return not crosses or framing.values_before(reading.start, level) >= TAPS - 1
