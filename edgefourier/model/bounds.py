"""What the log's inputs were like, so that a device can tell when one is not: the bounds section."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import MAX_INPUTS
from edgefourier.model.refusal import require

if TYPE_CHECKING:
    from edgefourier.model.packed import Model

BOUND_BYTES = 6
ALARM_BYTES, REPEATS_BYTES = 12, 4
"""Of RAM: for the alarm, and for each input whose repeats are counted."""
REPEAT_LIMITS = 0, 8, 32, 128
"""For how many rows on end an input may have one value. The first says that there is no limit."""
USUAL_LEVEL = 256
"""An alarm's level at which it is the limit."""


@dataclass(frozen=True)
class Bound:
    input: int
    least: int
    """With `greatest`, the `ranks` that are in range."""
    greatest: int
    may_be_missing: bool = False
    repeats: int = 0
    """One of `REPEAT_LIMITS`."""

    @classmethod
    def of(cls, head: int, least: int, greatest: int) -> Self:
        flags, column = divmod(head, MAX_INPUTS)
        return cls(column, least, greatest, bool(flags & 1), REPEAT_LIMITS[flags >> 1])

    @property
    def words(self) -> tuple[int, int, int]:
        flags = 2 * REPEAT_LIMITS.index(self.repeats) + self.may_be_missing
        return flags * MAX_INPUTS + self.input, self.least, self.greatest


@dataclass(frozen=True)
class Bounds:
    each: tuple[Bound, ...]

    @property
    def ram_bytes(self) -> int:
        return ALARM_BYTES + REPEATS_BYTES * sum(bound.repeats > 0 for bound in self.each)


def ranks(x: NDArray[np.float32]) -> NDArray[np.int64]:
    """The top halves of floats, in the floats' order. A missing value has rank 0."""
    halves = np.ascontiguousarray(x).view(np.uint32).astype(np.int64) >> 16
    magnitude = halves & 0x7FFF
    return np.where(magnitude > 0x7F80, 0, np.where(halves > 0x7FFF, 0x8000 - magnitude, 0x8000 + magnitude))


def encode_bounds(bounds: Bounds, model: "Model") -> bytes:
    return np.array([bound.words for bound in bounds.each], ">u2").tobytes()


def decode_bounds(section: bytes, model: "Model") -> Bounds:
    require(len(section) % BOUND_BYTES == 0, "its bounds section has the wrong size")
    each = tuple(Bound.of(*words) for words in np.frombuffer(section, ">u2").reshape(-1, 3).tolist())
    inputs = len(model.schema.inputs)
    require(all(bound.input < inputs and bound.least <= bound.greatest for bound in each), "a bound is out of range")
    return Bounds(each)
