"""The front end: "The signal section" of formats/SPEC.md, an instant at a time."""

import array
import math
import struct
from collections.abc import Sequence

from edgefourier.runtime.twin.core import Core
from edgefourier.runtime.twin.parts import TwinPart

_MAGNITUDE, _TOGETHER, _OPPOSED, _SUM, _PEAK, _TROUGH, _COUNT_ABOVE = range(7)
_LOGARITHM, _RATIO = 4, 8
_END = 255
_FLOOR = -(1 << 30)  # the extreme of no values
_TAPS, _ROOMY_HOP = 8, 32
_WILD = 1 << 17


class Sampler(TwinPart):
    """Makes rows of raw samples. No window is stored: each sample is folded into running totals."""

    NAME, TAG = "signal", 1

    def __init__(self, core: Core, section: bytes) -> None:
        self._hop, hops, self._cuts, channels = struct.unpack_from(">HBBB", section)
        self._slices = hops << self._cuts
        self.exponents = array.array("b", section[5 : 5 + channels])
        self._samples = [0] * channels
        self._levels = []  # for each, the bands that it splits, and three bytes for each total that it keeps
        at = 5 + channels
        while section[at] != _END:
            middle = section.index(b"\xff", at)
            end = section.index(b"\xff", middle + 1)
            self._levels.append((section[at:middle], section[middle + 1 : end]))
            at = end + 1
        self._bands = [0] * sum(2 * len(splits) for splits, _ in self._levels)
        kinds = [totals[at] for _, totals in self._levels for at in range(0, len(totals), 3)]
        start = at = at + 1
        for _ in range(core.inputs):
            at += 5 if section[at] >= _RATIO else 3
        self._features, self._has_offsets = section[start:at], at < len(section)
        self.offsets = struct.unpack_from(f">{channels}i", section, at) if self._has_offsets else (0,) * channels
        self._filters = []  # for each: its level, its band, its latest values, and its totals
        at += 4 * channels
        while at < len(section):
            level, band, responses = section[at], section[at + 1], []
            at += 2
            while section[at] != _END:
                walsh, kind = divmod(section[at], 8)
                cut = struct.unpack_from(">i", section, at + 1)[0] if kind == _COUNT_ABOVE else 0
                responses.append((len(kinds), walsh, kind, cut))
                kinds.append(kind)
                at += 5 if kind == _COUNT_ABOVE else 1
            self._filters.append((level, band, [0] * _TAPS, responses))
            at += 1
        self._hops = hops
        self._blank = [_FLOOR if kind in (_PEAK, _TROUGH) else 0 for kind in kinds]
        self.restart()

    def restart(self) -> None:
        """Forget the window so far, so that none spans a gap. Call it when sampling has paused or overrun."""
        self._tick = self._slice = 0
        self._running = self._blank[:]
        self._window: list[list[int]] = []  # the totals of each slice, from the oldest

    def push(self, readings: Sequence[float | None]) -> list[int] | None:
        """Take a reading of each channel, in the log's order and units; None, a NaN or a wild one repeats the last.

        Returns a row if this instant completes a window.
        """
        if len(readings) != len(self._samples):
            raise ValueError(f"an instant has {len(self._samples)} readings, not {len(readings)}")
        self._scale(array.array("f", [float("nan") if reading is None else reading for reading in readings]))
        return self.push_samples(self._samples)

    def _scale(self, singles: Sequence[float]) -> None:
        """Each step is exact in single precision, and halves round away from zero.

        Within `push`, so many locals would put that frame on MicroPython's heap, where it slows every allocation.
        """
        samples, exponents, offsets, ldexp = self._samples, self.exponents, self.offsets, math.ldexp
        for channel, single in enumerate(singles):
            if single == single:
                twice = ldexp(-single if single < 0 else single, exponents[channel] + 1)
                magnitude = (int(twice) + 1) >> 1 if twice < 2147483648.0 else 1 << 30
                sample = (-magnitude if single < 0 else magnitude) - offsets[channel]
                if -_WILD < sample < _WILD or not self._has_offsets:
                    samples[channel] = -32768 if sample < -32768 else 32767 if sample > 32767 else sample

    def push_samples(self, samples: list[int]) -> list[int] | None:
        """The same for an instant that is already scaled."""
        self._samples = samples
        self._fold()
        if self._filters:
            self._filter()
        self._tick += 1
        if self._tick < self._hop * (self._slice + 1) >> self._cuts:
            return None
        self._window.append(self._running)
        del self._window[: -self._slices]
        self._running, self._slice = self._blank[:], self._slice + 1
        if self._tick < self._hop:
            return None
        self._tick = self._slice = 0
        return self._row() if len(self._window) == self._slices else None

    def _fold(self) -> None:
        """Go down a level for each low bit that is set in the tick. The first of a pair waits where its sum will go."""
        bands, running, above = self._bands, self._running, self._samples
        tick, band, total = self._tick, 0, 0
        for splits, totals in self._levels:
            for split in splits:
                if tick & 1:
                    bands[band], bands[band + 1] = bands[band] + above[split], bands[band] - above[split]
                else:
                    bands[band] = above[split]
                band += 2
            if not tick & 1:
                return
            for at in range(0, len(totals), 3):
                kind, value = totals[at], bands[totals[at + 1]]
                if kind >= _PEAK:
                    running[total] = max(running[total], value if kind == _PEAK else -value)
                elif kind == _SUM:
                    running[total] += value
                else:
                    partner = 0 if kind == _MAGNITUDE else bands[totals[at + 2]]
                    running[total] += abs(value + partner if kind == _TOGETHER else value - partner)
                total += 1
            tick, above = tick >> 1, bands

    def _filter(self) -> None:
        """Run each filter whose band has a new value."""
        running, ticks = self._running, self._tick + 1
        for level, band, history, responses in self._filters:
            if ticks % (1 << level):
                return
            history.append((self._bands if level else self._samples)[band])
            del history[0]
            if ticks >> level < _TAPS and (self._hops == 1 or self._hop >> level >= _ROOMY_HOP):
                continue
            latest = response = 0
            for total, walsh, kind, cut in responses:
                if walsh != latest:
                    latest, response = walsh, _respond(history, walsh)
                if kind == _COUNT_ABOVE:
                    running[total] += response > cut
                elif kind == _MAGNITUDE:
                    running[total] += abs(response)
                else:
                    running[total] = max(running[total], response if kind == _PEAK else -response)

    def _row(self) -> list[int]:
        row, at = [], 0
        while at < len(self._features):
            form = self._features[at]
            value = self._read(at + 1)
            if form >= _LOGARITHM:
                value = _logarithm(value)
            if form >= _RATIO:
                value -= _logarithm(self._read(at + 3))
            row.append(_as_single(value))
            at += 5 if form >= _RATIO else 3
        return row

    def _read(self, at: int) -> int:
        total, span = self._features[at : at + 2]
        parts = [totals[total] for totals in self._window[span >> 4 : (span & 15) + 1]]
        return max(parts) if self._blank[total] else sum(parts)


def _respond(values: list[int], walsh: int) -> int:
    """The values added with a Walsh function's signs: a bit of that for each round of pairing."""
    while len(values) > 1:
        sign = -1 if walsh & 1 else 1
        values, walsh = [values[at] + sign * values[at + 1] for at in range(0, len(values), 2)], walsh >> 1
    return values[0]


def _top_bit(magnitude: int) -> int:
    place = 0
    while magnitude >> place > 1:
        place += 1
    return place


def _logarithm(value: int) -> int:
    count = abs(value) + 1
    place = _top_bit(count)
    part = (256 * count >> place) - 256
    return 256 * place + part + ((part * (256 - part) >> 5) * 89 >> 11)


def _as_single(value: int) -> int:
    """Rounded toward zero, to the 24 bits that a float32 holds."""
    drop = _top_bit(abs(value) >> 23)
    return value >> drop << drop if value >= 0 else -(-value >> drop << drop)
