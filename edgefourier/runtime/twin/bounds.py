"""Inputs that are unlike the log's, and alarms: "The bounds section" of formats/SPEC.md."""

import struct
from collections.abc import Sequence

from edgefourier.runtime.twin.core import Core
from edgefourier.runtime.twin.parts import Answer, TwinPart, rank_of

_MAY_BE_MISSING = 0x2000


class Watch(TwinPart):
    NAME, TAG = "bounds", 16

    def __init__(self, core: Core, section: bytes) -> None:
        self._bounds = [struct.unpack_from(">3H", section, at) for at in range(0, len(section), 6)]
        self._repeats = [(0, 0)] * len(self._bounds)  # a hash of the latest value, and how many rows have had it
        self.set_alarm(256, 1)

    def set_alarm(self, level: int, rows: int) -> None:
        if not (1 <= level <= 65535 and 1 <= rows <= 65535):
            raise ValueError("an alarm's level or rows are out of range")
        self._level, self._rows, self._over = level, rows, 0

    def revise(self, answer: Answer, row: Sequence[int]) -> None:
        distance, limit, farthest = 0, 1, 0xFFFF
        for number, (head, least, greatest) in enumerate(self._bounds):
            bits, count, most = row[head & 0x1FFF], self._repeated(number, row)[1], 2 << 2 * (head >> 14)
            found = [] if _is_excused(head, bits) else [_from_middle(rank_of(bits), least, greatest)]
            for own_distance, own_limit in found + [(count, most)] * (head >> 14 > 0 and count > most):
                if own_distance * limit > distance * own_limit:
                    distance, limit, farthest = own_distance, own_limit, head & 0x1FFF
        if not answer.unfamiliar and (not answer.limit or distance > limit):
            answer.distance, answer.limit, answer.farthest = distance, limit, farthest
            answer.unfamiliar = distance > limit
        answer.alarm = self._is_over(answer) and self._over + 1 >= self._rows

    def watch(self, answer: Answer, row: Sequence[int]) -> None:
        self._repeats = [self._repeated(number, row) for number in range(len(self._bounds))]
        self._over = min(self._over + 1, self._rows - 1) if self._is_over(answer) else 0

    def _is_over(self, answer: Answer) -> bool:
        return answer.distance > answer.limit * self._level >> 8

    def _repeated(self, number: int, row: Sequence[int]) -> tuple[int, int]:
        head, (latest, count) = self._bounds[number][0], self._repeats[number]
        bits = row[head & 0x1FFF]
        hashed = bits >> 8 ^ bits & 0xFFFFFF
        return hashed, min(count + 1, 255) if hashed == latest and not _is_excused(head, bits) else 1


def _is_excused(head: int, bits: int) -> bool:
    return bool(head & _MAY_BE_MISSING) and bits & 0x7FFFFFFF > 0x7F800000


def _from_middle(rank: int, least: int, greatest: int) -> tuple[int, int]:
    top = max(abs(least - 0x8000), abs(greatest - 0x8000)) >> 7
    number, low, high = (_number_of_rank(each, top) for each in (rank, least, greatest))
    distance, limit = abs(2 * number - low - high), high - low + 1
    return distance if least <= rank <= greatest else max(distance, limit + 1), limit


def _number_of_rank(rank: int, top: int) -> int:
    exponent, fraction = divmod(abs(rank - 0x8000), 128)
    size = (128 + fraction << 8) >> max(top + 8 - exponent, 0) if exponent else 0
    return -size if rank < 0x8000 else size
