"""From real weights and learning rates to a model's integers."""

import math

import numpy as np
from numpy.typing import NDArray

from edgefourier.model.packed import BIT
from edgefourier.model.terms import ONE
from edgefourier.packing.regression import Matrix

_UNIT_SHIFT = round(math.log2(ONE * ONE / BIT))  # the shift at which a weight of 1 is one bit
_WEIGHT_MAX = 127


def quantise(weights: Matrix, finest: int) -> tuple[NDArray[np.int8], int]:
    """Weights in nats as bytes, and the shift, at most `finest`, that turns their sums into scores.

    They are concepts by columns by terms. What all of several columns share changes no answer, and is removed.
    """
    if weights.shape[1] > 1:
        weights = weights - (weights.max(axis=1, keepdims=True) + weights.min(axis=1, keepdims=True)) / 2
    bits = weights / math.log(2)
    room = _WEIGHT_MAX / max(float(np.abs(bits).max()), 1e-6)
    shift = min(max(_UNIT_SHIFT + math.floor(math.log2(room)), 0), finest)
    return np.rint(bits * 2.0 ** (shift - _UNIT_SHIFT)).clip(-_WEIGHT_MAX, _WEIGHT_MAX).astype(np.int8), shift
