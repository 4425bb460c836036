"""Where a signal breaks, and which rows are one take: what was recorded in one go. A dropout does not end a take."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.cells import is_time
from edgefourier.logs.chunks import TAKE, Chunk, Reader, run_starts, spread
from edgefourier.logs.clocks import clock_times, find_pace, seconds_in
from edgefourier.logs.options import Clock, ReadOptions, Sampling
from edgefourier.logs.schema import TAKES_PER_LOG

Marks = NDArray[np.int64]
Rows = NDArray[np.intp]

_MEASURED_SLACK, _STATED_SLACK = 1.12, 1.08  # sensors' own oscillators differ by a few percent
_STEPS_JUDGED, _STEPS_KEPT = 20, 256
_LONGEST_DROPOUT = 60_000  # samples, within a file
_COUNTER_LIMITS = (1 << 16, 1 << 32, 24 * 3600)


@dataclass
class Seen:
    """What reading has met so far in a log. Files go by their places in it."""

    first_rows: dict[int, int] = field(default_factory=dict)
    """The rows that come before each file."""
    spans: dict[int, tuple[float, float]] = field(default_factory=dict)
    """The earliest and the latest time in each."""
    groups: dict[int, str] = field(default_factory=dict)
    """By mark, each group as it was first spelt. A missing one is empty."""


class Timeline:
    """Follows one pass over a log. With a window, it refuses a take whose rate is not the one that is expected."""

    def __init__(self, seen: Seen, first_takes: NDArray[np.intp]) -> None:
        """`first_takes` has, for each file, the number of its first take among a job's."""
        self.seen, self._first_takes = seen, first_takes
        self._file, self._mark, self._label, self._time = -1, 0, -1, np.nan
        self._rows = self._breaks = self._take = self._files = 0
        self._steps = np.empty(0)

    def open(self, reader: Reader, options: ReadOptions, spare: Sequence[int]) -> None:
        """Go on to the next reader. `spare` are its columns that are not read otherwise, and may be clocks."""
        self._reader, self._sampling = reader, options.sampling
        self._clock = options.sampling and options.sampling.clock
        known = reader.names.find_all([self._clock.column] if self._clock else [])
        self._at = min(known.intersection(spare), default=None)
        self._spare = [at for at in spare if is_time(reader.columns[at]) or seconds_in(reader.columns[at])]
        self._first_file, self._first_row, self._has_rate = self._files, self._rows, False
        self._files += max(1, len(reader.files))

    def mark(self, chunk: Chunk, y: NDArray[np.int32], recordings: Marks | None) -> tuple[Marks, Marks]:
        """A block's `recordings` and `takes`, from the marks of the column of `--recording`, if there is one."""
        starts = np.zeros(1, np.intp) if chunk.files is None else run_starts(chunk.files)
        files = self._first_file + (starts if chunk.files is None else chunk.files[starts])
        is_new, window = files != self._file, self._reader.window
        opens = starts[is_new]
        self.seen.first_rows.update(zip(files[is_new].tolist(), (self._rows + opens).tolist(), strict=True))
        begins = opens if recordings is None else np.union1d(opens, run_starts(recordings, self._mark))
        breaks = [np.searchsorted(chunk.places, [line for line, _ in chunk.marks]) if chunk.marks else starts[:0]]
        begins = np.union1d(begins, breaks[0][np.array([word == TAKE for _, word in chunk.marks], np.bool_)])
        if window:
            breaks.append(np.arange((self._first_row - self._rows) % window, len(chunk), window))
        if self._sampling and self._rows == self._first_row:
            self._find_clock(chunk, self._sampling)
        if self._clock and self._at is not None:
            times = clock_times(chunk, self._at)[0]
            earliest, latest = np.fmin.reduceat(times, starts), np.fmax.reduceat(times, starts)
            for file, first, last in zip(files.tolist(), earliest, latest, strict=True):
                least, most = self.seen.spans.get(file, (first, last))
                self.seen.spans[file] = np.fmin(least, first), np.fmax(most, last)
            jumps, restarts = self._follow(chunk, times, y, begins, self._clock)
            begins, breaks = np.union1d(begins, restarts) if recordings is None else begins, [*breaks, jumps]
        breaks_at = np.unique(np.concatenate([begins, *breaks]))
        runs = np.union1d([0], breaks_at[breaks_at < len(chunk)])
        file = np.searchsorted(starts, runs, "right") - 1
        counts = self._breaks + np.searchsorted(breaks_at, runs, "right")
        takes = np.searchsorted(begins, runs, "right") - np.searchsorted(begins, starts[file], "right")
        takes += (files[file] == self._file) * (self._take + (0 in begins))
        self._file, self._take, self._breaks, self._label = files[-1], takes[-1], counts[-1], y[-1]
        self._mark, self._rows = 0 if recordings is None else recordings[-1], self._rows + len(chunk)
        takes += self._first_takes[files[file]] * TAKES_PER_LOG
        return spread(counts, runs, len(chunk)), spread(takes, runs, len(chunk))

    def check_stated_rates(self) -> None:
        """Unless a clock has told the rate, which is surer than what `record` measured."""
        expected = not self._has_rate and self._sampling and self._sampling.rate
        for place, rate in self._reader.rates.items():
            if expected and max(rate / expected, expected / rate) > _STATED_SLACK:
                raise _other_rate(place, f"{rate:,.5g} Hz", f"{expected:,.5g} Hz")

    def _find_clock(self, chunk: Chunk, sampling: Sampling) -> None:
        """A later log may have another clock than the model's, which serves if its unit is known."""
        rate, clock = sampling.rate, self._clock
        for at in self._spare if self._at is None else [self._at]:
            pace = find_pace(self._reader, at, chunk)
            if rate and pace and pace.seconds and pace.is_steady:
                self._has_rate, period = True, 1 / (rate * pace.seconds)
                is_own = clock and at == self._at and clock.period and 0.01 < pace.period / clock.period < 100
                if not is_own:
                    gap = max(sampling.hop * period, pace.jitter)
                    self._at, self._clock = at, Clock(self._reader.columns[at], gap, period)
                return

    def _follow(
        self, chunk: Chunk, times: NDArray[np.float64], y: NDArray[np.int32], begins: Rows, clock: Clock
    ) -> tuple[Rows, Rows]:
        """The rows at which the clock jumps, and those of them at which a take begins."""
        if not len(rows := np.flatnonzero(np.isfinite(times))):
            return rows, rows
        times, labels = np.append(self._time, times[rows]), np.append(self._label, y[rows])
        steps, self._time = np.diff(times), times[-1]
        at = np.flatnonzero((steps > clock.gap) | (steps < -clock.gap / 2))
        wraps = np.any([np.abs(steps[at] + limit) <= clock.gap for limit in _COUNTER_LIMITS], axis=0)
        relabelled = (labels[at] != labels[at + 1]) & (labels[at] >= 0) & (labels[at + 1] >= 0)
        is_long = np.abs(steps[at]) > _LONGEST_DROPOUT * (clock.period or clock.gap)
        restarts = at[~wraps & ((times[at + 1] < times[at] / 2) | relabelled | is_long)]
        if clock.period:
            steps[np.union1d(restarts, np.searchsorted(rows, begins[begins <= rows[-1]]))] = np.nan
            self._check_rate(chunk, rows, steps, clock.period, clock.gap)
        return rows[at], rows[restarts]

    def _check_rate(self, chunk: Chunk, rows: Rows, steps: NDArray[np.float64], period: float, gap: float) -> None:
        """A take's rate is right if its mean step is, or if most of its steps are. NaN stands between takes."""
        held, steps = len(self._steps), np.append(self._steps, steps)
        takes, sizes = np.cumsum(np.isnan(steps)), np.abs(np.nan_to_num(steps))
        self._steps = steps[takes == takes[-1]][-_STEPS_KEPT:]
        is_slower = 2 * np.bincount(takes, sizes > gap) > np.bincount(takes)
        usual = np.isfinite(steps) & ((sizes <= gap) | is_slower[takes])
        counts, totals = np.bincount(takes, usual), np.bincount(takes, np.where(usual, steps, 0))
        longest = np.zeros(len(counts))
        np.maximum.at(longest, takes, sizes * usual)
        agreeing = np.bincount(takes, np.abs(sizes / period - 1) < _MEASURED_SLACK - 1)
        ratios = totals / np.maximum(counts, 1) / period
        is_other = ((ratios > _MEASURED_SLACK) | (ratios < 1 / _MEASURED_SLACK)) & (2 * agreeing < counts)
        for take in np.flatnonzero(is_other & (totals > _STEPS_JUDGED * longest)):
            row = rows[max(0, int(np.searchsorted(takes, take)) - held)]
            name, before = self._reader.origin(chunk, row)
            place = f"{name}, from {self._reader.unit} {chunk.places[row] - before},"
            if rate := self._sampling and self._sampling.rate:
                raise _other_rate(place, f"about {rate / ratios[take]:,.3g} Hz", f"{rate:,.5g} Hz")
            raise _other_rate(place, f"one row in {period * ratios[take]:.3g} ticks of its clock", f"one in {period:g}")


def _other_rate(place: str, found: str, expected: str) -> EdgefourierError:
    return EdgefourierError(
        f"{place} has a sample rate of {found}, and the model's is {expected}; "
        "a model serves one rate, so record or resample every take at that"
    )
