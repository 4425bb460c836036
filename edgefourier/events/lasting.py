"""Telling movement that goes on and on, as a hum or unbroken repeats of a gesture do, from one event."""

import math

import numpy as np
from numpy.typing import NDArray

from edgefourier.events.bursts import Burst

_SECONDS, _SAMPLES = 2, 150  # a shake or a ring may be even for so long: the second, if the rate is not known
LONGEST = 3
"""Windows of unbroken movement. More, in a take, is not one event."""
_MANY_CYCLES = 24
_AT_REST = 4  # how many times less power a take has outside its bursts, if it comes to rest
_EVEN = 0.3  # the least power of one third of a movement, as a share of another third's
_ALIKE = 0.6  # the least correlation of a quarter of the movement with some other part of it, if it is repeats


def comes_to_rest(x: NDArray[np.float64], bursts: list[Burst]) -> bool:
    """Whether a take is far quieter outside its bursts. A hum may have bursts too, where it is a little louder."""
    inside = np.zeros(len(x), np.bool_)
    for burst in bursts:
        inside[burst.start : burst.stop] = True
    return bool(0 < inside.sum() < len(x) - 1 and _power(x[inside]) > _AT_REST * _power(x[~inside]))


def lasts(x: NDArray[np.float64], rests: bool, window: int | None, rate: float | None) -> bool:
    """Whether a movement goes on in one way for too long to be an event. Its channels count alike.

    Unless its take `rests`, many even cycles are a hum however short the take is, since it neither starts nor ends.
    """
    if len(x) <= max(window or 0, _MANY_CYCLES) or not _is_even(x):
        return False
    hums = len(x) * math.sqrt(_power(np.diff(x, axis=0)) / _power(x)) >= 2 * math.pi * _MANY_CYCLES
    is_long = len(x) > (LONGEST * window if window else _SECONDS * rate if rate else _SAMPLES)
    return (hums and not rests) or (is_long and (hums or _repeats(x)))


def _power(x: NDArray[np.float64]) -> float:
    return float(x.var(axis=0).sum())


def _is_even(x: NDArray[np.float64]) -> bool:
    powers = [_power(third) for third in np.array_split(x, 3)]
    return min(powers) > _EVEN * max(powers)


def _repeats(x: NDArray[np.float64]) -> bool:
    """Whether most quarters of it come again. Each is matched alone, since no two repeats take the same time."""
    x, size, best = x - x.mean(axis=0), len(x) // 4, []
    spectra, energies = np.fft.rfft(x, axis=0), np.cumsum([0, *(x**2).sum(axis=1)])
    powers = (np.abs(spectra) ** 2).sum(axis=1)
    if powers[1] > powers[2:].sum():  # one slow swing, whose quarters mirror each other
        return False
    norms = np.sqrt(np.maximum(energies[size:] - energies[:-size], 1e-9 * energies[-1]))
    for start in range(0, 4 * size, size):
        quarter = np.fft.rfft(x[start : start + size], len(x), axis=0)
        products = np.fft.irfft((spectra * quarter.conj()).sum(axis=1), len(x))[: len(norms)]
        elsewhere = np.abs(np.arange(len(norms)) - start) >= 0.75 * size
        best.append((products / norms)[elsewhere].max() / norms[start])
    return bool(np.median(best) > _ALIKE)
