"""The terms that all of a model's concepts share. Each takes a row to a whole number, where `ONE` stands for 1."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

ONE = 64
TERM_MAX = 127
MAX_TERMS = 511
"""With the constant, which is term 0 of every model."""
FACTOR_BYTES, PRODUCT_BYTES = 9, 4
ZERO = 1 << 31
"""The position of 0.0. A missing value has position 0."""
UNIT_SHIFT = 157
"""The shift at which a linear ramp rises by 1 as its input does."""


class Kind(IntEnum):
    ABOVE = 1
    EQUALS = 2
    RAMP = 3
    LOG_RAMP = 4


@dataclass(frozen=True, order=True)
class Factor:
    """A term that reads one input: `low` up to the position `origin`, then a step or a ramp to `high`."""

    kind: Kind
    input: int
    origin: int
    low: int = -ONE
    high: int = ONE
    shift: int = 0

    def values(self, x: NDArray[np.float32]) -> NDArray[np.int8]:
        """The term on each row of `x`, exactly as the runtime computes it."""
        position = positions(x[:, self.input], self.kind, self.shift)
        if self.kind >= Kind.RAMP:
            ramp = np.clip(position - self.origin + self.low, self.low, self.high)
            return np.where(position == 0, 0, ramp).astype(np.int8)
        holds = position == self.origin if self.kind is Kind.EQUALS else position > self.origin
        return np.where(holds, np.int8(self.high), np.int8(self.low))

    def input_at(self, position: int) -> float:
        """The input nearest zero that has this position."""
        magnitude = abs(position - ZERO)
        if self.kind is Kind.RAMP:
            value = magnitude * 2.0 ** (self.shift - UNIT_SHIFT)
        else:
            value = float(np.uint32(min(magnitude << self.shift, 0x7F800000)).view(np.float32))
        return value if position >= ZERO else -value


@dataclass(frozen=True, order=True)
class Product:
    """The product of two earlier terms, by their numbers."""

    left: int
    right: int


Term = Factor | Product


def positions(column: NDArray[np.float32], kind: Kind, shift: int = 0) -> NDArray[np.int64]:
    """Floats as whole numbers in the same order: evenly spaced for a linear ramp, else about logarithmically."""
    bits = np.ascontiguousarray(column).view(np.uint32).astype(np.int64)
    magnitude = bits & (ZERO - 1)
    if kind is Kind.RAMP:
        drop = shift - (magnitude >> 23)
        scaled = np.where(drop < 0, ZERO - 1, ((bits & 0x7FFFFF | 0x800000) << 7) >> np.clip(drop, 0, 31))
    else:
        scaled = magnitude >> shift
    return np.where(magnitude > 0x7F800000, 0, np.where(bits >= ZERO, ZERO - scaled, ZERO + scaled))


def multiply(left: NDArray[np.int8], right: NDArray[np.int8]) -> NDArray[np.int8]:
    """The values of a product, exactly as the runtime computes them."""
    product = left.astype(np.int16) * right
    return np.clip((product + (product >> 15 & ONE - 1)) >> 6, -TERM_MAX, TERM_MAX).astype(np.int8)


def term_values(terms: tuple[Term, ...], x: NDArray[np.float32]) -> NDArray[np.int8]:
    """Terms by rows, with the constant first."""
    values = np.full((1 + len(terms), len(x)), ONE, np.int8)
    for number, term in enumerate(terms, 1):
        values[number] = term.values(x) if isinstance(term, Factor) else multiply(values[term.left], values[term.right])
    return values
