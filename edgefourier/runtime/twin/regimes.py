"""The regimes of normal running: "The regimes section" of formats/SPEC.md."""

import struct
from collections.abc import Sequence

from edgefourier.runtime.twin.core import Core, clamp, shrink
from edgefourier.runtime.twin.envelope import check_state
from edgefourier.runtime.twin.parts import Answer, TwinPart

_FARTHEST, _MOST_Z, _MOST_COUNT = 0x3FFFFF00, 1023, 1023
_NARROWEST, _WIDEST = 6 << 11, 24 << 11


class Regime:
    """The point in hand is one too, with a count of 1 and no spreads. Its means are None where an input is missing."""

    def __init__(self, count: int, means: Sequence[int | None], spreads: Sequence[int]) -> None:
        self.count, self.means, self.spreads = count, list(means), list(spreads)


class Normality(TwinPart):
    NAME, TAG = "regimes", 8

    def __init__(self, core: Core, section: bytes) -> None:
        self.owner, self._join, self._limit, self._places, stored, self._shared = struct.unpack_from(">IHH3B", section)
        self._inputs = core.inputs
        self._scales = [struct.unpack_from(">b2B", section, 11 + 3 * at) for at in range(core.inputs)]
        self._stored = []
        for number in range(stored):
            cells = struct.unpack_from(f">{core.inputs}i", section, 11 + core.inputs * (3 + 4 * number))
            self._stored.append(Regime(0, [cell & ~255 for cell in cells], [(cell & 255) << 8 for cell in cells]))
        self.forget(0)

    def forget(self, label: int) -> None:
        self._own: list[Regime] = []
        self._trends, self._rows, self._calm = [0] * self._inputs, 0, 0

    def counts(self) -> list[int]:
        return [self._rows]

    def revise(self, answer: Answer, row: Sequence[int]) -> None:
        stored = len(self._stored) if self._rows < 32 else self._shared
        answer.distance, answer.active, answer.farthest = self._nearest(self._point(row), stored)
        answer.limit, answer.unfamiliar, answer.enough = self._limit, answer.distance > self._limit, self._calm >= 100

    def teach(self, row: Sequence[int], label: int) -> bool:
        point = self._point(row)
        distance, number, _ = self._nearest(point, 0)
        if self._own:
            self._follow_trends(point, self._own[number - len(self._stored)])
        if distance <= self._join:
            self._merge(self._own[number - len(self._stored)], point)
        elif len(self._own) < self._places:
            self._own.append(self._started(point))
        else:
            self._merge_most_alike(point)
        self._rows = min(self._rows + 1, _MOST_COUNT)
        self._calm = self._calm // 2 if distance > self._limit else min(self._calm + 1, 199)
        return True

    def save(self) -> bytes:
        words = [len(self._own), self._rows, self._calm] + [trend + 8192 for trend in self._trends]
        body = [struct.pack(f">{len(words)}H", *words)]
        for regime in self._own + [Regime(0, [0] * self._inputs, [0] * self._inputs)] * (self._places - len(self._own)):
            body.append(struct.pack(">H", regime.count))
            for at, mean in enumerate(regime.means):
                body.append(struct.pack(">IH", (mean or 0) + _FARTHEST, regime.spreads[at]))
        return b"".join(body)

    def restore(self, body: bytes) -> None:
        used, first, size = int.from_bytes(body[:2], "big"), 6 + 2 * self._inputs, 2 + 6 * self._inputs
        if len(body) >= 2 and used > self._places:
            raise ValueError("the model has too few places for the regimes that were learnt")
        check_state(len(body) >= first + used * size)
        words, own = struct.unpack_from(f">{3 + self._inputs}H", body), []
        check_state(used <= words[1] <= (_MOST_COUNT if used else 0) and words[2] < 200 and max(words[3:]) <= 16384)
        for start in range(first, first + used * size, size):
            count = struct.unpack_from(">H", body, start)[0]
            cells = [struct.unpack_from(">IH", body, at) for at in range(start + 2, start + size, 6)]
            check_state(all(mean <= 2 * _FARTHEST and _NARROWEST <= spread <= _WIDEST for mean, spread in cells))
            check_state(1 <= count <= _MOST_COUNT)
            own.append(Regime(count, [mean - _FARTHEST for mean, _ in cells], [spread for _, spread in cells]))
        self._own, self._rows, self._calm, self._trends = own, words[1], words[2], [word - 8192 for word in words[3:]]

    def _point(self, row: Sequence[int]) -> Regime:
        return Regime(1, [_coordinate(bits, self._scales[at][0]) for at, bits in enumerate(row)], [])

    def _nearest(self, point: Regime, stored: int) -> tuple[int, int, int]:
        """The distance, the regime's number and the farthest input."""
        widening, least, nearest, farthest = [max(abs(trend) - 800, 0) for trend in self._trends], 0xFFFFFFFF, 0, 0
        for number, regime in enumerate(self._stored + self._own):
            is_own = number >= len(self._stored)
            if is_own or number < stored:
                gaps = _gaps(regime, point)
                scores = [_z_score(gap, regime.spreads[at] + is_own * widening[at]) for at, gap in enumerate(gaps)]
                if (squares := sum(z * z for z in scores)) < least:
                    least, nearest, farthest = squares, number, scores.index(max(scores))
        return least >> 4, nearest, farthest

    def _follow_trends(self, point: Regime, regime: Regime) -> None:
        weight = 8192 // (self._rows + 16)
        for at, gap in enumerate(_gaps(regime, point)):
            z = min(256 * _z_score(gap, regime.spreads[at]), 8192)
            self._trends[at] += shrink(((-z if gap < 0 else z) - self._trends[at]) * weight, 13)

    def _started(self, point: Regime) -> Regime:
        means = [self._stored[0].means[at] if mean is None else mean for at, mean in enumerate(point.means)]
        return Regime(1, means, [usual << 8 for _, usual, _ in self._scales])

    def _merge(self, regime: Regime, other: Regime) -> None:
        total = regime.count + other.count
        weight, spread_weight = (other.count << 13) // total, (other.count << 13) // (total + 7)
        for at, gap in enumerate(_gaps(regime, other)):
            if other.means[at] is None:
                continue
            spread = regime.spreads[at]
            z = _z_score(gap, spread)
            squares = (z * z >> 2) * (8192 - weight) >> 13
            if other.count > 1:
                squares += (
                    _z_score(1 << 16, clamp((16 << 11) + spread - other.spreads[at], _NARROWEST, _WIDEST)) ** 2 >> 2
                )
            move = (abs(gap) if z < _MOST_Z else 64 << (spread >> 11)) * weight >> 13
            regime.means[at] = (regime.means[at] or 0) + (-move if gap < 0 else move)
            spread += _spread_change((8192 - spread_weight) * 64 + spread_weight * squares)
            regime.spreads[at] = clamp(spread, self._scales[at][2] << 8, _WIDEST)
        regime.count = min(total, _MOST_COUNT)

    def _merge_most_alike(self, point: Regime) -> None:
        regimes, cheapest, heavier, lighter = list(self._own), 0xFFFFFFFF, 0, self._places
        regimes.append(point)
        for b in range(self._places, 0, -1):
            for a in range(b - 1, -1, -1):
                first, second = regimes[a].count, regimes[b].count
                squares = sum(min(abs(gap) >> 9, _MOST_Z) ** 2 for gap in _gaps(regimes[a], regimes[b]))
                if (cost := squares * (16 * first * second // (first + second))) <= cheapest:
                    cheapest, (heavier, lighter) = cost, (b, a) if second > first else (a, b)
        self._merge(regimes[heavier], regimes[lighter])
        if lighter < self._places:
            self._own[lighter] = self._started(point)


def _coordinate(bits: int, exponent: int) -> int | None:
    if bits & 0x7FFFFFFF > 0x7F800000:
        return None
    halvings = 157 - exponent - (bits >> 23 & 255)
    size = min((bits & 0x7FFFFF | 0x800000) << 7 >> max(halvings, 0), _FARTHEST)
    return -size if bits >> 31 else size


def _gaps(regime: Regime, other: Regime) -> list[int]:
    return [0 if mean is None else mean - (regime.means[at] or 0) for at, mean in enumerate(other.means)]


def _z_score(gap: int, spread: int) -> int:
    return min((abs(gap) >> (spread >> 11) - 6) * (256 - (spread >> 4 & 127)) + 512 >> 10, _MOST_Z)


def _spread_change(ratio: int) -> int:
    doublings = -1
    while ratio >> 19:
        ratio, doublings = ratio >> 1, doublings + 1
    part = (ratio >> 4) - 16384
    return 1024 * doublings + (part + ((part * (16384 - part) >> 14) * 355 >> 10) + 8 >> 4)
