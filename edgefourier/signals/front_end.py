"""All that takes a device from samples to a model's row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.options import Clock
from edgefourier.signals.bank import TAPS, Band, Feature, Total, measure
from edgefourier.signals.framing import Framing

MAX_CHANNELS = 64
MAX_EXPONENT = 100
MAX_COUNT = 255
"""Of bands, and of totals."""
MAX_OFFSET = 1 << 29
MAX_FILTER_LEVEL = 11
MAX_RESPONSE_WINDOW = 4096
"""At full scale, the magnitude of a longer window's responses could overflow."""
WILD = 1 << 17
"""A reading whose sample would be this far from zero is no reading at all, but a sentinel or a garbled number."""
_COUNTER_BYTES = 24
HANDLE_BYTES = _COUNTER_BYTES + 8
"""The RAM that any front end takes: its counters, and its share of an `edgef` on a 32-bit chip."""
_INT16 = np.iinfo(np.int16)
_SAMPLES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Channel:
    name: str
    """Empty in a model that is stripped of names."""
    exponent: int = 0
    offset: int = 0
    """A sample is the log's reading times 2**exponent, rounded, less this."""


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
    clips_wild: bool = False
    """Whether a wild reading is clipped, as in format 2, and not taken as missing."""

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
    def filters(self) -> list[Band]:
        """The bands whose latest values a device keeps, for their responses."""
        return sorted({total.band for total in self.totals if total.walsh})

    @property
    def used_channels(self) -> list[int]:
        return sorted({band.channel for band in (*self.splits, *self.filters)})

    @property
    def ram_bytes(self) -> int:
        """Its share of the buffer that `edgef_load` needs."""
        words = len(self.bands) + TAPS * len(self.filters) + len(self.totals) * (self.framing.slices + 1)
        return _COUNTER_BYTES + 4 * words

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
        samples: NDArray[np.int16] = np.nan_to_num(self._scaled(readings).clip(_INT16.min, _INT16.max)).astype(np.int16)
        return samples

    def wild(self, readings: NDArray[np.float32]) -> NDArray[np.bool_]:
        """Which readings, with channels last, a device takes as missing."""
        return (np.abs(self._scaled(readings)) >= WILD) & (not self.clips_wild)

    def readings(self, samples: NDArray[np.integer]) -> NDArray[np.float32]:
        """What the log would hold for these samples."""
        offsets, exponents = np.array([(channel.offset, channel.exponent) for channel in self.channels]).T
        readings: NDArray[np.float32] = np.ldexp(samples + offsets, -exponents).astype(np.float32)
        return readings

    def _scaled(self, readings: NDArray[np.float32]) -> NDArray[np.float64]:
        scaled = readings * np.array([2.0**channel.exponent for channel in self.channels])
        return np.asarray(np.trunc(scaled + np.copysign(0.5, scaled)) - [channel.offset for channel in self.channels])

    def rows(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """A row for each window of readings: windows by samples by channels."""
        return np.ascontiguousarray(self.measure(self.features, self.samples(windows)).T)

    def measure(self, features: Sequence[Feature], windows: NDArray[np.int16]) -> NDArray[np.float32]:
        """Any features by windows of samples, a few windows at a time to bound the memory."""
        values = np.empty((len(features), len(windows)), np.float32)
        step = max(1, _SAMPLES_AT_ONCE // (self.framing.window * len(self.channels)))
        for at in range(0, len(windows), step):
            values[:, at : at + step] = measure(features, windows[at : at + step], self.framing)
        return values


def total_order(total: Total) -> tuple[object, ...]:
    """The totals of bands, level by level, and then those of responses, filter by filter."""
    if total.walsh:
        return True, total.band, total.walsh, total.kind, total.cut
    return False, total.band.level, total.kind, total.bands
