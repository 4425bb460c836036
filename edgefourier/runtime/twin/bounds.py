"""Inputs that are unlike the log's, and alarms: "The bounds section" of formats/SPEC.md."""

import struct
from collections.abc import Sequence

from edgefourier.runtime.twin.core import Core
from edgefourier.runtime.twin.parts import Answer, TwinPart, rank_of

_MAY_BE_MISSING = 0x2000


class Watch(TwinPart):
    NAME, TAG = "bounds", 16

    def __init__(self, core: Core, section: bytes) -> None:
        self._bounds = [_measured(*struct.unpack_from(">3H", section, at)) for at in range(0, len(section), 6)]
        self._repeats = [0] * len(self._bounds)  # a hash of the latest value, and in the low byte how many rows had it
        self._pending = self._repeats  # what those become if the row that was last predicted is observed
        self.set_alarm(256, 1)

    def set_alarm(self, level: int, rows: int) -> None:
        if not (1 <= level <= 65535 and 1 <= rows <= 65535):
            raise ValueError("an alarm's level or rows are out of range")
        self._level, self._rows, self._over = level, rows, 0

    def revise(self, answer: Answer, row: Sequence[int]) -> None:
        distance, limit, farthest = 0, 1, 0xFFFF
        self._pending = repeats = self._repeats[:]
        for number, (head, least, greatest, top, middle, width) in enumerate(self._bounds):
            bits = row[head & 0x1FFF]
            excused = head & _MAY_BE_MISSING and bits & 0x7FFFFFFF > 0x7F800000
            if not excused:
                rank = rank_of(bits)
                out = abs(2 * _number_of_rank(rank, top) - middle)
                out = out if least <= rank <= greatest else max(out, width + 1)
                if out * limit > distance * width:
                    distance, limit, farthest = out, width, head & 0x1FFF
            if head >> 14:
                hashed, most = bits >> 8 ^ bits & 0xFFFFFF, 2 << 2 * (head >> 14)
                count = 1 if excused or hashed != repeats[number] >> 8 else min((repeats[number] & 255) + 1, 255)
                repeats[number] = hashed << 8 | count
                if count > most and count * limit > distance * most:
                    distance, limit, farthest = count, most, head & 0x1FFF
        if not answer.unfamiliar and (not answer.limit or distance > limit):
            answer.distance, answer.limit, answer.farthest = distance, limit, farthest
            answer.unfamiliar = distance > limit
        answer.alarm = self._is_over(answer) and self._over + 1 >= self._rows

    def watch(self, answer: Answer, row: Sequence[int]) -> None:
        self._repeats = self._pending
        self._over = min(self._over + 1, self._rows - 1) if self._is_over(answer) else 0

    def _is_over(self, answer: Answer) -> bool:
        return answer.distance > answer.limit * self._level >> 8


def _measured(head: int, least: int, greatest: int) -> tuple[int, int, int, int, int, int]:
    """A bound, with the exponent that suits its range, and twice the middle and the width of that."""
    top = max(abs(least - 0x8000), abs(greatest - 0x8000)) >> 7
    low, high = _number_of_rank(least, top), _number_of_rank(greatest, top)
    return head, least, greatest, top, low + high, high - low + 1


def _number_of_rank(rank: int, top: int) -> int:
    exponent, fraction = divmod(abs(rank - 0x8000), 128)
    size = (128 + fraction << 8) >> max(top + 8 - exponent, 0) if exponent else 0
    return -size if rank < 0x8000 else size
