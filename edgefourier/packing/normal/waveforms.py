"""Telling raw samples from rows that are readings of their own, when there are no classes to go by."""

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError

_SOUND, _FAST, _SLOW = 1000, 20, 5  # rows a second: surely a waveform, likely one, and surely not
_MOST_CHANNELS = 16  # a wider log is of features
_STRETCH, _PART, _LAGS = 512, 64, 128  # rows
_LEFT = 0.2  # the most of a waveform's variance within a stretch that is left in the means of its parts
_OFTEN = 0.25  # of the stretches must oscillate, unless all do so together: a pace may change, or stop
_LEAST_DIP, _DOUBT = 0.06, 4  # of its autocorrelation below zero: in itself, and in standard errors


def require_rows(name: str, x: NDArray[np.float32], stated: float | None, clocked: float | None) -> None:
    """Refuse a log in which most numeric inputs swing to and fro, so that one row tells little of how they move.

    Its rate, if known, is `stated` by the file or else `clocked` by a column. The rows must mostly be consecutive.
    """
    rate = stated or clocked
    if (stated or 0) >= _SOUND or ((rate or _SLOW) >= _SLOW and _are_waveforms(x, (rate or 0) >= _FAST)):
        raise EdgefourierError(
            f"{name} holds raw samples{f', at {rate:,.0f} Hz' if rate else ''}: they swing to and fro, and one alone "
            f"tells little; say how many to judge together, as in --window {1024 if (rate or 0) >= _SOUND else 128}. "
            "If each row is a reading of its own, give --window 1"
        )


def _are_waveforms(x: NDArray[np.float32], fast: bool) -> bool:
    """A `fast` one need not oscillate, since broad vibration looks like noise."""
    length = min(_STRETCH, len(x) // _PART * _PART)
    if length < 2 * _LAGS or x.shape[1] > _MOST_CHANNELS:
        return False
    votes = []
    for column in x.T:
        values = column[np.isfinite(column)].astype(np.float64)
        stretches = values[: len(values) // length * length].reshape(-1, length)
        if len(stretches := stretches[np.ptp(stretches, axis=1) > 0]) and len(np.unique(values)) > 2:
            stretches = (stretches - stretches.mean(axis=1, keepdims=True)) / stretches.std(axis=1, keepdims=True)
            left = np.median(stretches.reshape(len(stretches), -1, _PART).mean(axis=2).var(axis=1))
            often = np.mean([_oscillates(one[None]) for one in stretches]) > _OFTEN
            votes.append(bool(left < _LEFT and (fast or often or _oscillates(stretches))))
    return 2 * sum(votes) > len(votes)


def _oscillates(stretches: NDArray[np.float64]) -> bool:
    """Whether the autocorrelation goes below zero, by more than Bartlett's formula allows a reading that wanders."""
    power = (np.abs(np.fft.rfft(stretches, 2 * stretches.shape[1])) ** 2).mean(axis=0)
    correlations = np.fft.irfft(power)[1:_LAGS] / stretches.shape[1]
    falling = correlations[np.minimum.accumulate(correlations) > 0]
    return bool(-correlations.min() > max(_LEAST_DIP, _DOUBT * np.sqrt((1 + 2 * falling @ falling) / stretches.size)))
