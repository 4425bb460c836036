"""All that takes a device from samples to a model's row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.options import Clock
from edgefourier.signals.bank import Band, Feature, Total, measure
from edgefourier.signals.framing import Framing

MAX_CHANNELS = 64
MAX_EXPONENT = 100
MAX_COUNT = 255
"""Of bands, and of totals."""
_COUNTER_BYTES = 16
HANDLE_BYTES = _COUNTER_BYTES + 8
"""The RAM that any front end takes: its counters, and its share of an `edgef` on a 32-bit chip."""
_INT16 = np.iinfo(np.int16)
_SAMPLES_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class Channel:
    name: str
    """Empty in a model that is stripped of names."""
    exponent: int = 0
    """A sample is the log's reading times 2**exponent."""


@dataclass(frozen=True)
class FrontEnd:
    framing: Framing
    channels: tuple[Channel, ...]
    splits: tuple[Band, ...]
    """The bands that a device splits, in ascending order."""
    totals: tuple[Total, ...]
    """What it keeps, in the order of `total_order`."""
    features: tuple[Feature, ...]
    """A model's inputs."""
    rate: float | None = None
    """Samples a second, if known. It only names bands."""
    clock: Clock | None = None
    """Where the host finds gaps in a log, if it has that column."""

    def with_features(self, features: Iterable[Feature]) -> Self:
        """The front end that computes these features and no more, in as few slices as they allow."""
        features = tuple(features)
        readings = [reading for feature in features for reading in feature.readings]
        totals = {reading.total for reading in readings}
        splits = {above for total in totals for band in total.bands for above in band.ancestors()}
        framing = self.framing.cut_at({at for reading in readings for at in (reading.start, reading.stop)})
        ordered = tuple(sorted(totals, key=total_order))
        return replace(self, framing=framing, splits=tuple(sorted(splits)), totals=ordered, features=features)

    @property
    def bands(self) -> list[Band]:
        """Those below the channels, in the order of their numbers."""
        return [child for band in self.splits for child in band.children]

    @property
    def used_channels(self) -> list[int]:
        return [band.channel for band in self.splits if band.level == 0]

    @property
    def ram_bytes(self) -> int:
        """Its share of the buffer that `edgef_load` needs."""
        return _COUNTER_BYTES + 4 * (len(self.bands) + len(self.totals) * (self.framing.slices + 1))

    @property
    def device_bytes(self) -> int:
        """All the RAM that it adds to a model's: its own, its handle and the row."""
        return self.ram_bytes - _COUNTER_BYTES + HANDLE_BYTES + 4 * len(self.features)

    def stripped(self) -> Self:
        return replace(
            self, channels=tuple(replace(channel, name="") for channel in self.channels), rate=None, clock=None
        )

    def samples(self, readings: NDArray[np.float32]) -> NDArray[np.int16]:
        """Readings, with channels last, as `edgef_from_floats` converts them. A NaN becomes 0."""
        scaled = np.ldexp(readings.astype(np.float64), [channel.exponent for channel in self.channels])
        rounded = np.trunc(scaled + np.copysign(0.5, scaled))
        samples: NDArray[np.int16] = np.nan_to_num(rounded.clip(_INT16.min, _INT16.max)).astype(np.int16)
        return samples

    def rows(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """A row for each window of readings: windows by samples by channels."""
        return np.ascontiguousarray(self.measure(self.features, windows).T)

    def measure(self, features: Sequence[Feature], windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """Any features by windows, a few windows at a time to bound the memory."""
        values = np.empty((len(features), len(windows)), np.float32)
        step = max(1, _SAMPLES_AT_ONCE // (self.framing.window * len(self.channels)))
        for at in range(0, len(windows), step):
            values[:, at : at + step] = measure(features, self.samples(windows[at : at + step]), self.framing.hop)
        return values


def total_order(total: Total) -> tuple[int, int, tuple[Band, Band]]:
    return total.band.level, total.kind, total.bands


def exponent_for(least: float, greatest: float, whole: bool) -> int:
    """The scale of a channel with this range. Integers that fit stay as they are; others get twice their range."""
    if whole and _INT16.min <= least and greatest <= _INT16.max:
        return 0
    _, bits = np.frexp(max(-least, greatest))
    return int(np.clip(14 - bits, -MAX_EXPONENT, MAX_EXPONENT))
