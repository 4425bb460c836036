"""How much each input varies within a regime, which sets its scale on the device."""

import warnings
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from edgefourier.model.regimes import MAX_EXPONENT, UNIT_SQUARE, Scales, spread_codes
from edgefourier.packing.normal.running import Running

JOINING = 0.01
"""The share of a regime's own rows that lie too far out to join it."""
_USUAL_BITS = 12  # the usual spread is about 2**12 in coordinates, which Ward's rule on the device relies on
_HEADROOM_BITS = 27  # the log's readings stay below 2**27, so that another unit's may be eight times as large
_STEADY = 2.0**-10  # of its size: the spread of an input that never varies
_ENOUGH_STEPS = 100
_MOST_COMPARED = 2000  # rows, each with every other
_MEDIAN_SQUARE = 0.455  # of a standard normal
Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Readings:
    """What a log shows of each input, in its own units."""

    middle: Vector
    size: Vector
    """The greatest magnitude, but for wild readings."""
    noise: Vector
    """The spread from one row to the next."""

    def scales(self, usual: Vector, least: Vector, salt: int) -> Scales:
        by_size = _HEADROOM_BITS - np.ceil(np.log2(np.maximum(self.size, usual)))
        exponents = np.minimum(np.rint(_USUAL_BITS - np.log2(usual)), by_size).clip(-MAX_EXPONENT, MAX_EXPONENT)
        gain = np.exp2(exponents)
        return Scales.of(exponents.astype(np.int8), spread_codes(usual * gain), spread_codes(least * gain), salt)


def chance_distance(inputs: int, share: float) -> float:
    """The distance that this share of a regime's rows would pass, if its inputs were independent Gaussians.

    That is a quantile of chi-squared, by Wilson and Hilferty's approximation (1931).
    """
    variance, deviations = 2 / (9 * inputs), -NormalDist().inv_cdf(max(share, 1e-6))
    return float(UNIT_SQUARE * inputs * (1 - variance + deviations * variance**0.5) ** 3)


def measure_readings(running: Running) -> Readings:
    x, span = (
        np.where(np.isfinite(running.x), running.x, np.nan).astype(np.float64),
        min(running.span, len(running) - 1),
    )
    steps, same = np.abs(x[span:] - x[:-span]), running.takes[span:] == running.takes[:-span]
    steps = steps[same] if same.sum() > min(len(same) / 2, _ENOUGH_STEPS) else steps
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an input may have no readings
        jump = 10 * np.nanquantile(steps, 0.98, axis=0)  # to a wild reading, or to another regime
        noise = np.sqrt(np.nanmean(np.where((steps > jump) & (jump > 0), np.nan, steps) ** 2, axis=0) / 2)
        middle, size = np.nan_to_num([np.nanmedian(x, axis=0), np.nanquantile(np.abs(x), 0.999, axis=0)])
    return Readings(middle, size, np.where(noise > 0, noise, _STEADY * np.where(size > 0, size, 1)))


def between_takes(running: Running, noise: Vector, levels: NDArray[np.bool_]) -> Vector:
    """Each input's spread between a unit's takes that move alike, as a resting level's when a sensor is put back on.

    It is 0 unless most rows move like one of another take. `levels` marks the inputs that say nothing of movement.
    """
    if levels.all():
        return np.zeros(len(noise))
    some = running[:: -(-len(running) // _MOST_COMPARED)]
    x = some.x.astype(np.float64)
    z = ((x - x.mean(axis=0)) / noise)[:, ~levels]
    squares = np.square(z).sum(axis=1)
    gaps = squares[:, None] + squares - 2 * z @ z.T
    gaps[(some.takes[:, None] == some.takes) | (some.units[:, None] != some.units)] = np.inf
    alike = gaps.min(axis=1) / 2 * UNIT_SQUARE <= chance_distance(z.shape[1], JOINING)
    if 2 * alike.sum() < len(x):
        return np.zeros(len(noise))
    spreads: Vector = np.sqrt(np.median(np.square(x - x[gaps.argmin(axis=1)])[alike], axis=0) / (2 * _MEDIAN_SQUARE))
    return spreads
