"""The terms that all of a model's concepts share. Each takes a row to a whole number, where `ONE` stands for 1."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

ONE = 64
TERM_MAX = 127
MAX_TERMS = 511
"""With the constant, which is term 0 of every model."""
ZERO = 1 << 31
"""The position of 0.0. A missing value has position 0."""
AFFIRMED, NEGATED = (0, ONE), (-ONE, 0)
"""The ends of a step that is a tree's test, or its opposite. A step rises, so that one is -1 where the test fails."""
_LEADING_ONE = 1 << 23
_INFINITE = 0x7F800000


class Kind(IntEnum):
    ABOVE = 1
    EQUALS = 2
    RAMP = 3


PRODUCT_BYTES, STEP_BYTES, RAMP_BYTES, BRANCH_BYTES = 4, 8, 10, 10


@dataclass(frozen=True, order=True)
class Factor:
    """A term that reads one input: `low` up to the position `origin`, then a step or a ramp to `high`."""

    kind: Kind
    input: int
    origin: int
    low: int = -ONE
    high: int = ONE
    knee: int = 0
    """A ramp is linear in its input up to a magnitude of 2**(knee - 125), and about logarithmic beyond."""
    shift: int = 0
    """A ramp rises by 1 in 2**shift positions."""
    parent: int | None = None
    """Makes a step a branch: the term is the step times this earlier term, as a node of a tree is."""

    @property
    def nbytes(self) -> int:
        return RAMP_BYTES if self.kind is Kind.RAMP else STEP_BYTES if self.parent is None else BRANCH_BYTES

    def values(self, x: NDArray[np.float32]) -> NDArray[np.int8]:
        """The ramp or step on each row of `x`, exactly as the runtime computes it, before any parent multiplies it."""
        if self.kind is Kind.RAMP:
            position = positions(x[:, self.input], self.knee)
            ramp = np.clip(((position - self.origin) >> self.shift) + self.low, self.low, self.high)
            return np.where(position == 0, 0, ramp).astype(np.int8)
        position = positions(x[:, self.input])
        holds = position == self.origin if self.kind is Kind.EQUALS else position > self.origin
        return np.where(holds, np.int8(self.high), np.int8(self.low))

    def input_at(self, position: int) -> float:
        """The input nearest zero that has this position."""
        magnitude = abs(position - ZERO)
        if magnitude < _LEADING_ONE:
            value = magnitude * 2.0 ** (self.knee - 149)
        else:
            value = float(np.uint32(min(magnitude + self.knee * _LEADING_ONE, _INFINITE)).view(np.float32))
        return value if position >= ZERO else -value


@dataclass(frozen=True, order=True)
class Product:
    """The product of two earlier terms, by their numbers."""

    left: int
    right: int

    @property
    def nbytes(self) -> int:
        return PRODUCT_BYTES


Term = Factor | Product


def positions(column: NDArray[np.float32], knee: int | None = None) -> NDArray[np.int64]:
    """Floats as whole numbers in the same order: as a step sees them, or a ramp with this knee."""
    bits = np.ascontiguousarray(column).view(np.int32)
    scaled = magnitude = bits & (ZERO - 1)
    if knee is not None:
        drop = np.minimum(knee + 1 - (magnitude >> 23), 31)
        linear = (bits & (_LEADING_ONE - 1) | _LEADING_ONE) >> np.maximum(drop, 0)
        scaled = np.where(drop > 0, linear, magnitude - knee * _LEADING_ONE)
    places: NDArray[np.int64] = (scaled * (bits >> 31 | 1)).astype(np.int64) + ZERO
    places[magnitude > _INFINITE] = 0
    return places


def multiply(left: NDArray[np.int8], right: NDArray[np.int8]) -> NDArray[np.int8]:
    """The values of a product, exactly as the runtime computes them."""
    product = left.astype(np.int16) * right
    toward_zero: NDArray[np.int16] = (product + (product >> 15 & ONE - 1)) >> 6
    return toward_zero.clip(-TERM_MAX, TERM_MAX).astype(np.int8)


def term_values(terms: tuple[Term, ...], x: NDArray[np.float32]) -> NDArray[np.int8]:
    """Terms by rows, with the constant first."""
    values = np.full((1 + len(terms), len(x)), ONE, np.int8)
    for number, term in enumerate(terms, 1):
        if isinstance(term, Product):
            values[number] = multiply(values[term.left], values[term.right])
        else:
            values[number] = term.values(x) if term.parent is None else multiply(values[term.parent], term.values(x))
    return values
