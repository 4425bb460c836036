"""Where a signal is busy."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edgefourier.events.clips import runs

MOST_PARTS = 3
"""Bursts in one event, unless they fit the window."""

_STRONG = 0.25
_FINER = 3, 9
_BUSY = 0.04  # of the greatest power in a take, so a fifth of its amplitude
_QUIET_SHARE = 0.2  # of a take or of the background, which shows how much the signal moves at rest
_LEAST_SPAN, _LONGEST_LOOK = 4, 1 << 17


@dataclass(frozen=True, eq=False)
class Burst:
    start: int
    stop: int
    energies: NDArray[np.float64]
    """Each channel's."""

    @property
    def energy(self) -> float:
        return float(self.energies.sum())

    def __len__(self) -> int:
        return self.stop - self.start

    @staticmethod
    def joining(bursts: Sequence["Burst"]) -> "Burst":
        return Burst(bursts[0].start, bursts[-1].stop, np.sum([burst.energies for burst in bursts], axis=0))


def strongest(bursts: list[Burst], share: float = _STRONG) -> list[Burst]:
    """Those with at least this share of the greatest energy."""
    least = share * max((burst.energy for burst in bursts), default=0)
    return [burst for burst in bursts if burst.energy >= least]


class BurstFinder:
    """Measures movement as the variance over a short span, in which all channels that move count alike."""

    def __init__(self, takes: Sequence[NDArray[np.float32]], background: Sequence[NDArray[np.float32]]) -> None:
        """The span and each channel's weight are set by `takes`."""
        takes, background = ([each[:_LONGEST_LOOK] for each in own] for own in (takes, background))
        span = max(_LEAST_SPAN, int(np.median(list(map(_burst_length, takes)))) // 3)
        for finer in (span // times for times in _FINER if span >= times * _LEAST_SPAN):
            self._settle(finer, takes, background)  # At the first span, quick repeats may look like one long burst.
            if np.mean([_is_train(self.find(take)) for take in takes]) > 0.5:
                return
        self._settle(span, takes, background)

    def find(self, x: NDArray[np.float32]) -> list[Burst]:
        """In order. There are none if nothing moves."""
        powers = self._powers(x)
        power = powers.sum(axis=1)
        rest = min(self._rest, float(np.quantile(power, _QUIET_SHARE)))
        bursts: list[Burst] = []
        for start, stop in runs(power > max(rest + _BUSY * (power.max() - rest), 2 * rest)):
            burst = Burst(start, stop, powers[start:stop].sum(axis=0) * (1 - rest / power[start:stop].mean()))
            if bursts and start - bursts[-1].stop < self._span // 2:
                burst = Burst.joining([bursts.pop(), burst])
            bursts.append(burst)
        return bursts

    def weighted(self, x: NDArray[np.float32]) -> NDArray[np.float64]:
        """Samples scaled so that all channels that move count alike."""
        return np.asarray(x * np.sqrt(self._weights))

    def _settle(self, span: int, takes: list[NDArray[np.float32]], background: list[NDArray[np.float32]]) -> None:
        own = [_variances(take, span) for take in takes]
        still = [_variances(gap, span) for gap in background if len(gap) > span]
        means = np.median([each.mean(axis=0) for each in own], axis=0)
        quiet = np.min([np.quantile(np.concatenate(each), _QUIET_SHARE, axis=0) for each in (own, still) if each], 0)
        # A channel that is hardly busier in the takes than at rest holds only noise.
        scales = np.divide(1, means, out=np.zeros_like(means), where=means > 0)
        self._span, self._weights = span, scales * np.maximum(1 - quiet * scales, 0.05) ** 2
        self._rest = float(np.quantile(np.concatenate(still) @ self._weights, _QUIET_SHARE)) if still else np.inf

    def _powers(self, x: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.asarray(_variances(x, self._span) * self._weights)


def _is_train(bursts: list[Burst]) -> bool:
    """Whether there are many strong ones, with pauses between them that are not far shorter than they are."""
    strong = strongest(bursts)
    gaps = [after.start - before.stop for before, after in pairwise(strong)]
    return len(strong) > MOST_PARTS and bool(np.median(gaps) >= 0.3 * np.median(list(map(len, strong))))


def _variances(x: NDArray[np.float32], span: int) -> NDArray[np.float64]:
    """Round each sample, for each channel."""
    padded = np.pad(x.astype(np.float64) - x[0], ((span // 2 + 1, (span - 1) // 2), (0, 0)), "edge")
    means, squares = ((sums[span:] - sums[:-span]) / span for sums in (padded.cumsum(0), (padded**2).cumsum(0)))
    variances = squares - means**2
    return np.where(variances > 1e-9 * squares, variances, 0)


def _burst_length(x: NDArray[np.float32]) -> int:
    """Roughly: the lag up to which the size of the signal's steps is correlated with itself."""
    if len(x) < _LEAST_SPAN:
        return len(x)
    steps = np.abs(np.diff(x.astype(np.float64), axis=0))
    sizes = (steps / np.maximum(steps.mean(axis=0), 1e-30)).sum(axis=1)
    spectrum = np.abs(np.fft.rfft(sizes - sizes.mean(), 2 * len(sizes))) ** 2
    totals = np.fft.irfft(spectrum)[: len(sizes)].cumsum()
    falls = np.flatnonzero(totals < 0.7 * np.maximum.accumulate(totals))  # later peaks are of repeats
    return int(totals[: falls[0] if len(falls) and falls[0] else None].argmax())
