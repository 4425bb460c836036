"""Whether a log of samples is in other units than those that a model was packed from.

Nothing states the units, so only what no machine does counts: a real fault may be many times louder than any take, and
a sensor may stick or be turned over. Such a log is answered, and its windows are unfamiliar.
"""

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError

_STRETCH, _MOST_STRETCHES, _LEAST_STRETCHES = 64, 256, 4
_LOUDER, _QUIETER = 50, 100
_GRAVITY = 7, 14  # g against m/s²
_STEPS = 4  # to an octave, as a model holds sizes


def measure(x: NDArray[np.float32]) -> NDArray[np.float64]:
    """For some stretches in which the signal moves: the size of its movement and of its level, over all channels."""
    stretches = x[: len(x) // _STRETCH * _STRETCH].reshape(-1, _STRETCH, x.shape[1])
    stretches = stretches[:: len(stretches) // _MOST_STRETCHES + 1].astype(np.float64)
    with np.errstate(invalid="ignore"):
        sizes = np.sqrt(np.nansum([stretches.var(axis=1), stretches.mean(axis=1) ** 2], axis=2)).T
    moving: NDArray[np.float64] = sizes[(sizes[:, 0] > 1e-9 * sizes[:, 1]) & np.isfinite(sizes).all(axis=1)]
    return moving


def summarise(sizes: NDArray[np.float64]) -> str:
    """The least movement and level, and the greatest, in a few bytes."""
    if len(sizes) < _LEAST_STRETCHES:
        return ""
    ends = np.quantile(np.maximum(sizes, sizes[:, :1] / 8), [0.02, 0.98], axis=0)
    return " ".join(f"{step:.0f}" for step in _STEPS * np.log2(ends).ravel())


def check(name: str, x: NDArray[np.float32], summary: str) -> None:
    try:
        least, greatest = 2 ** (np.array(summary.split(), np.int16).reshape(2, 2) / _STEPS).clip(-200, 200)
    except (ValueError, OverflowError):
        return
    if len(sizes := measure(x)) < _LEAST_STRETCHES:
        return
    (movement, level), whole = sizes.T, np.hypot(*sizes.T)
    louder = (movement > max(_LOUDER * least[0], 2 * greatest[0])) & (whole > _LOUDER * np.hypot(*greatest))
    quieter = (movement < min(greatest[0] / _QUIETER, least[0] / 2)) & (whole < np.hypot(*least) / _QUIETER)
    quieter &= (x != np.rint(x))[np.isfinite(x)].any()  # Small counts are a machine that is off.
    # Gravity's pull on three axes is the same however they are turned or shaken, unless one is stuck.
    all_move = (np.fmax.reduce(x) > np.fmin.reduce(x)).all()
    has_gravity = all_move and x.shape[1] >= 3 and greatest[1] < 2 * least[1] and least[0] < least[1] / 2
    factor = np.exp(np.abs(np.log(np.maximum(level, 1e-300) / np.sqrt(least[1] * greatest[1]))).clip(0, 99))
    converted = has_gravity & (_GRAVITY[0] < factor) & (factor < _GRAVITY[1]) & (movement < level / 2)
    if max(louder.mean(), quieter.mean(), converted.mean()) > 0.9:
        times = np.median(whole) / np.hypot(*np.sqrt(least * greatest))
        raise EdgefourierError(
            f"{name} has readings about {float(f'{times:.1g}'):g} times the size of those that the model was packed "
            "from, so it seems to be in other units; convert it, or pack from logs in these units"
        )
