"""Classes from examples: "The teaching section" of formats/SPEC.md."""

import struct
from collections.abc import Sequence

from edgefourier.runtime.twin.core import Core, clamp, confidence, dot, signed_rows, softmax
from edgefourier.runtime.twin.envelope import check_state
from edgefourier.runtime.twin.parts import Answer, TwinPart, rank_of

MAX_EXAMPLES = 65535
_ABSENT = 1 << 22


class Examples(TwinPart):
    NAME, TAG = "teach", 2

    def __init__(self, core: Core, section: bytes) -> None:
        self.core = core
        self.owner, self.threshold = int.from_bytes(section[:4], "big"), int.from_bytes(section[4:6], "big")
        axes, span, spare, shift, self._stride, self._sharpness = section[6:12]
        self._cautious, self._shift = divmod(shift, 16)
        self._axes = signed_rows(section, 12, axes, span)
        stored, width = 12 + axes * span, axes + 2
        bounds = stored + (self.core.classes + spare) * width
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

    def counts(self) -> list[int]:
        return [sums[0] for sums in self.sums]

    def revise(self, answer: Answer, row: Sequence[int]) -> None:
        label, losses = answer.label, answer.losses
        distances = self._distances(row)
        answer.distance = min(distances)
        own = len(losses)
        before = min(distances[:own])
        for number, loss in enumerate(losses if self._cautious else ()):
            weight = self._stored_weight(number)
            share = min((weight << 8) // max(16 * self.sums[number][0] + weight, 1), 255)
            distances[number] += 3 * share * min(loss - losses[label], 2048) >> 9
        after = min(distances[:own])
        for number in range(own, len(distances) if self._cautious else 0):
            distances[number] += (
                after - before - (distances[number] >> 4 if self.sums[distances.index(after)][0] else 0)
            )
        least = min(distances)
        gaps = [(distance - least) * self._sharpness >> 4 for distance in distances]
        untaught = [number for number in range(len(losses)) if not self.sums[number][0]]
        if label in untaught and distances.index(least) in untaught:
            for number in untaught:
                gaps[number] = losses[number] - losses[label]
        else:
            label = distances.index(least)
        answer.losses = softmax([min(gap, 4096) for gap in gaps])
        answer.is_taught = label not in untaught
        answer.label, answer.confidence = label, confidence(answer.losses[label])
        answer.unfamiliar = answer.distance > self.threshold
        answer.may_be_learnt = not answer.unfamiliar
        answer.limit, answer.farthest = self.threshold, 0xFFFF

    def may_learn_from(self, row: Sequence[int]) -> bool:
        return min(self._distances(row)) <= self.threshold

    def save(self) -> bytes:
        cells = b"".join([struct.pack(f">{len(sums)}I", *sums) for sums in self.sums])
        return bytes([self.core.classes, len(self.sums)]) + cells

    def restore(self, body: bytes) -> None:
        width = len(self.sums[0])
        check_state(len(body) >= 2 and len(body) == 2 + 4 * width * body[1])
        own, taught = body[0], [[0] * width for _ in self.sums]
        for number in range(body[1]):
            sums = list(struct.unpack_from(f">{width}I", body, 2 + 4 * width * number))
            check_state(sums[0] <= MAX_EXAMPLES and max(sums) <= 255 * sums[0])
            label, places = (
                (number, self.core.classes) if number < own else (number - own + self.core.classes, len(taught))
            )
            if sums[0] and label >= places:
                raise ValueError("the model has no place for a class that was taught")
            if sums[0]:
                taught[label] = sums
        self._take(taught)

    def _take(self, sums: list[list[int]]) -> None:
        self.sums = sums  # for each class, a count and then a sum for each coordinate
        self._means = [self._mean(label) for label in range(len(sums))]

    def _point(self, row: Sequence[int]) -> list[int]:
        """The latest row's is kept, as its values are."""
        values = self.core.values(row)
        if values is not self._placed:
            point = [clamp(128 + (dot(axis, values) >> self._shift), 0, 255) for axis in self._axes]
            point.append(self._stride * any(not low <= rank_of(row[at]) <= high for at, low, high in self._bounds))
            self._placed, self._place = values, point
        return self._place

    def _stored_weight(self, label: int) -> int:
        sums, stored = self.sums[label], self._stored[label]
        if not (self._cautious and sums[0] and stored[0]):
            return stored[0]
        offsets = [sums[at] // sums[0] - stored[at] for at in range(1, len(sums))]
        return 1 if dot(offsets, offsets) > self.threshold else stored[0] * min(sums[0], 32)

    def _mean(self, label: int) -> list[int]:
        sums, stored, weight = self.sums[label], self._stored[label], self._stored_weight(label)
        mass = 16 * sums[0] + weight
        return [
            (16 * sums[at] + weight * stored[at] + mass // 2) // mass if mass else 255 for at in range(1, len(sums))
        ]

    def _distances(self, row: Sequence[int]) -> list[int]:
        point, distances = self._point(row), []
        for label, mean in enumerate(self._means):
            offsets = [coordinate - mean[at] for at, coordinate in enumerate(point)]
            distances.append(dot(offsets, offsets) + (0 if self.sums[label][0] or self._stored[label][0] else _ABSENT))
        return distances
