"""The twin of edgefourier_teach.c: "The teaching section" of formats/SPEC.md in plain integers."""

import struct
from collections.abc import Sequence

from edgefourier.runtime.twin.core import Twin, clamp, dot, probability, signed_rows, softmax
from edgefourier.runtime.twin.envelope import check_state, read_record, record_bytes, write_record

TEACH_PART = 2
MAX_EXAMPLES = 65535
_EXAMPLES_MAGIC = b"\x95\xa3EFT"
_ABSENT = 1 << 22


class Pupil(Twin):
    """One device, just after loading a teachable model."""

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        section = self.section(TEACH_PART)
        self._space, self.threshold = int.from_bytes(section[:4], "big"), int.from_bytes(section[4:6], "big")
        axes, span, spare, self._shift, self._stride, self._sharpness = section[6:12]
        self._axes = signed_rows(section, 12, axes, span)
        stored, width = 12 + axes * span, axes + 2
        bounds = stored + (self.classes + spare) * width
        self._stored = [section[at : at + width] for at in range(stored, bounds, width)]  # a weight, then a mean
        self._bounds = [struct.unpack_from(">3H", section, at) for at in range(bounds, len(section), 6)]
        self._placed: list[int] = []  # the values of the row whose point is `_place`
        self._place: list[int] = []
        self._take([[0] * width for _ in self._stored])

    def teach(self, row: Sequence[int], label: int) -> bool:
        """False if the class is full."""
        sums = self.sums[label]
        if sums[0] == MAX_EXAMPLES:
            return False
        sums[0] += 1
        for at, coordinate in enumerate(self._point(row), 1):
            sums[at] += coordinate
        self._means[label] = self._mean(label)
        return True

    def forget(self, label: int) -> None:
        self.sums[label] = [0] * len(self.sums[label])
        self._means[label] = self._mean(label)

    def distance(self, row: Sequence[int]) -> int:
        return min(self._distances(row))

    def predict(self, row: Sequence[int]) -> tuple[tuple[int, int, int], list[int]]:
        """The class, confidence and answering concept; and each class's gap."""
        (label, _, concept), losses = super().predict(row)
        distances = self._distances(row)
        least = min(distances)
        gaps = [(distance - least) * self._sharpness >> 4 for distance in distances]
        untaught = [number for number in range(len(losses)) if not self.sums[number][0]]
        if label in untaught and distances.index(least) in untaught:
            for number in untaught:
                gaps[number] = losses[number] - losses[label]
        else:
            label = distances.index(least)
        gaps = [min(gap, 4096) for gap in gaps]
        return (label, probability(softmax(gaps)[label]) * 255 >> 15, concept), gaps

    def observe(self, row: Sequence[int]) -> None:
        if self.distance(row) <= self.threshold:
            super().observe(row)

    def feedback(self, row: Sequence[int], label: int, age: int = 0) -> None:
        if self.distance(row) <= self.threshold:
            super().feedback(row, label, age)

    def save(self) -> bytes:
        cells = b"".join([struct.pack(f">{len(sums)}I", *sums) for sums in self.sums])
        content = bytes([self.classes, len(self.sums)]) + cells
        return write_record(_EXAMPLES_MAGIC, 2, self._space, content) + super().save()

    def restore(self, saved: bytes) -> bool:
        """False if only the examples carried over, as they do from another model with the same axes."""
        end, width = record_bytes(saved), len(self.sums[0])
        content = read_record(saved[:end], _EXAMPLES_MAGIC, 2, self._space)
        check_state(len(content) >= 2 and len(content) == 2 + 4 * width * content[1])
        own, taught = content[0], [[0] * width for _ in self.sums]
        for number in range(content[1]):
            sums = list(struct.unpack_from(f">{width}I", content, 2 + 4 * width * number))
            check_state(sums[0] <= MAX_EXAMPLES and max(sums) <= 255 * sums[0])
            label, places = (number, self.classes) if number < own else (number - own + self.classes, len(taught))
            if sums[0] and label >= places:
                raise ValueError("the model has no place for a class that was taught")
            if sums[0]:
                taught[label] = sums
        self._take(taught)
        try:
            return super().restore(saved[end:])
        except ValueError:
            return False

    def _take(self, sums: list[list[int]]) -> None:
        self.sums = sums  # for each class, a count and then a sum for each coordinate
        self._means = [self._mean(label) for label in range(len(sums))]

    def _point(self, row: Sequence[int]) -> list[int]:
        """The latest row's is kept, as its values are."""
        values = self._values(row)
        if values is not self._placed:
            point = [clamp(128 + (dot(axis, values) >> self._shift), 0, 255) for axis in self._axes]
            point.append(self._stride * any(not low <= _rank(row[at]) <= high for at, low, high in self._bounds))
            self._placed, self._place = values, point
        return self._place

    def _mean(self, label: int) -> list[int]:
        sums, stored = self.sums[label], self._stored[label]
        mass = 16 * sums[0] + stored[0]
        return [
            (16 * sums[at] + stored[0] * stored[at] + mass // 2) // mass if mass else 255 for at in range(1, len(sums))
        ]

    def _distances(self, row: Sequence[int]) -> list[int]:
        point, distances = self._point(row), []
        for label, mean in enumerate(self._means):
            offsets = [coordinate - mean[at] for at, coordinate in enumerate(point)]
            distances.append(dot(offsets, offsets) + (0 if self.sums[label][0] or self._stored[label][0] else _ABSENT))
        return distances


def _rank(bits: int) -> int:
    magnitude = bits >> 16 & 0x7FFF
    return 0 if magnitude > 0x7F80 else 0x8000 - magnitude if bits >> 31 else 0x8000 + magnitude
