"""What makes a model teachable, its section, and the record of a device's examples."""

import struct
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import MAX_CLASSES
from edgefourier.model.bounds import BOUND_BYTES, ranks
from edgefourier.model.refusal import Refusal, Status, require
from edgefourier.model.terms import Term, term_values

if TYPE_CHECKING:
    from edgefourier.model.packed import Model

MAX_AXES, MAX_SPAN, MAX_SHIFT = 31, 255, 15
MAX_EXAMPLES = 0xFFFF
CENTRE, MAX_POSITION = 128, 255
EXAMPLE = 16
"""The weight of one."""
SHARPNESS_UNIT = 16
_CAUTIOUS, _ONE_TAKE = 16, 32

_FIELDS = struct.Struct(">IHBBBBBB")


@dataclass(frozen=True, eq=False)
class Space:
    """Where a row lies. Models that share one can take over each other's examples."""

    fingerprint: int
    axes: NDArray[np.int8]
    """Axes by the model's first terms, with the constant."""
    shift: int
    bounds: NDArray[np.uint16]
    """Rows of an input, and the least and the greatest of its `ranks` that are in range."""
    stride: int
    """The last coordinate of a row that has an input out of range. Of any other it is 0."""

    @property
    def span(self) -> int:
        return int(self.axes.shape[1])

    def positions(self, terms: tuple[Term, ...], x: NDArray[np.float32]) -> NDArray[np.int64]:
        """Rows by coordinates, exactly as the runtime computes them."""
        sums = term_values(terms[: self.span - 1], x).T.astype(np.int64) @ self.axes.T
        inputs, least, greatest = self.bounds.T
        found = ranks(x[:, inputs])
        outside = ((found < least) | (found > greatest)).any(axis=1)
        return np.column_stack([((sums >> self.shift) + CENTRE).clip(0, MAX_POSITION), self.stride * outside])


@dataclass(frozen=True, eq=False)
class Teaching:
    space: Space
    weights: NDArray[np.uint8]
    """For each class, spare ones last: what its stored mean counts for, where 0 says that it has none."""
    means: NDArray[np.uint8]
    """Classes by coordinates."""
    threshold: int
    """The greatest squared distance that is familiar."""
    sharpness: int
    """What `SHARPNESS_UNIT` of squared distance costs a class, in 1/256 bit."""
    cautious: bool = False
    """Whether the stored means and the concepts keep their say beside a few examples, which may all be of one take."""

    @property
    def classes(self) -> int:
        return len(self.weights)

    @property
    def ram_bytes(self) -> int:
        return teaching_ram_bytes(len(self.space.axes), self.classes)

    @property
    def record_bytes(self) -> int:
        return 2 + 4 * (self.means.size + self.classes)

    def stored_weights(self, sums: NDArray[np.int64]) -> NDArray[np.int64]:
        """What each stored mean counts for beside these sums of examples."""
        counts, weights = sums[:, 0], self.weights.astype(np.int64)
        far = np.square(sums[:, 1:] // counts[:, None].clip(1) - self.means).sum(axis=1) > self.threshold
        grown = np.where(far, 1, weights * counts.clip(max=_ONE_TAKE))
        return np.where(self.cautious & (counts > 0) & (weights > 0), grown, weights)

    def taught_means(self, sums: NDArray[np.int64]) -> NDArray[np.int64]:
        """The means on a device that has these sums of examples. That of a class with no weight means nothing."""
        stored = self.stored_weights(sums)[:, None]
        weights = EXAMPLE * sums[:, :1] + stored
        means: NDArray[np.int64] = (EXAMPLE * sums[:, 1:] + stored * self.means + weights // 2) // weights.clip(1)
        return means


def teaching_ram_bytes(axes: int, classes: int) -> int:
    """Its share of the buffer that `edgef_load` needs."""
    return 4 * ((classes + 1) * (axes + 2) + classes)


def teaching_bytes(axes: int, span: int, classes: int, bounds: int) -> int:
    return _FIELDS.size + axes * span + classes * (axes + 2) + BOUND_BYTES * bounds


def encode_teaching(teaching: Teaching, model: "Model") -> bytes:
    space, spare = teaching.space, model.spare_classes
    fields = *space.axes.shape, spare, space.shift + _CAUTIOUS * teaching.cautious, space.stride, teaching.sharpness
    tables = space.axes, np.column_stack([teaching.weights, teaching.means]), space.bounds.astype(">u2")
    return _FIELDS.pack(space.fingerprint, teaching.threshold, *fields) + b"".join(table.tobytes() for table in tables)


def decode_teaching(section: bytes, model: "Model") -> Teaching:
    inputs, terms, own_classes = len(model.schema.inputs), 1 + len(model.terms), len(model.schema.classes)
    require(len(section) >= _FIELDS.size, "its teaching section is cut short")
    fingerprint, threshold, count, span, spare, shift, stride, sharpness = _FIELDS.unpack_from(section)
    cautious, shift = divmod(shift, _CAUTIOUS)
    classes = own_classes + spare
    in_range = count <= MAX_AXES and cautious <= 1 and classes <= MAX_CLASSES and 1 <= span <= terms
    require(in_range, "a field of its teaching section is out of range")
    end = teaching_bytes(count, span, classes, 0)
    require(len(section) >= end and (len(section) - end) % BOUND_BYTES == 0, "its teaching section has the wrong size")
    axes = np.frombuffer(section, np.int8, count * span, _FIELDS.size).reshape(count, span)
    stored = np.frombuffer(section[_FIELDS.size + axes.size : end], np.uint8).reshape(classes, -1)
    bounds = np.frombuffer(section[end:], ">u2").astype(np.uint16).reshape(-1, 3)
    require(bool((bounds[:, 0] < inputs).all()), "it has a bound on an input that it lacks")
    return Teaching(
        Space(fingerprint, axes, shift, bounds, stride),
        stored[:, 0],
        stored[:, 1:],
        threshold,
        sharpness,
        bool(cautious),
    )


def decode_examples(fingerprint: int, content: bytes, model: "Model") -> NDArray[np.int64]:
    """The sums, as this model numbers classes. It refuses what the C runtime does."""
    teaching, own_classes = model.teaching, len(model.schema.classes)
    assert teaching is not None
    if fingerprint != teaching.space.fingerprint:
        raise Refusal(
            "the examples were taught to a model with other axes, so they cannot be carried over; "
            "pack the update with --like, or teach the device again",
            Status.FOREIGN,
        )
    width = 1 + teaching.means.shape[1]
    if len(content) < 2 or len(content) != 2 + 4 * width * content[1]:
        raise Refusal("not a valid saved state: its examples are wrongly framed")
    sums, own = np.zeros((teaching.classes, width), np.int64), content[0]
    for number, row in enumerate(np.frombuffer(content[2:], ">u4").astype(np.int64).reshape(-1, width)):
        label = number if number < own else number - own + own_classes
        if row[0] > MAX_EXAMPLES or row.max() > MAX_POSITION * row[0]:
            raise Refusal("not a valid saved state: a sum of examples is out of range")
        if row[0] and label >= (own_classes if number < own else teaching.classes):
            raise Refusal(
                f"the device was taught class {number}, for which this model has no place; "
                "pack it with --like and as many --spare-classes",
                Status.FOREIGN,
            )
        if row[0]:
            sums[label] = row
    return sums
