"""Terms, scores, switching and the correction."""

import array
import binascii
import struct
from collections.abc import MutableSequence, Sequence
from typing import Any

from edgefourier.runtime.twin.envelope import check_envelope, check_state

_MODEL_MAGIC = b"\x97\xa3EFP"
_PRODUCT, _ABOVE, _EQUALS, _RAMP, _EQUALS_BRANCH, _ABOVE_BRANCH = range(6)
_NO_LABEL, _BELIEVED = 0, -1
NOVEL = 1024


def shrink(x: int, shift: int) -> int:
    return x >> shift if x >= 0 else -(-x >> shift)


def decay(x: int, shift: int) -> int:
    sign = (x > 0) - (x < 0)
    return x - sign - shrink(x - sign, shift)


def clamp(x: int, low: int = -32767, high: int = 32767) -> int:
    return low if x < low else high if x > high else x


def probability(loss: int) -> int:
    part = loss & 255
    return (32768 - (11 * part * (1000 - part) >> 7)) >> (loss >> 8)


def confidence(loss: int) -> int:
    return probability(loss) * 255 >> 15


def softmax(gaps: list[int]) -> list[int]:
    """Each class's loss, from how far it is behind the best."""
    total, doublings = sum(map(probability, gaps)), 0
    while total >> doublings >= 65536:
        doublings += 1
    part = ((total >> doublings) - 32768) >> 7
    return [gap + 256 * doublings + (11 * part * (1000 - part) >> 13) for gap in gaps]


def missed(losses: list[int], label: int) -> int:
    return int(losses[label] > min(losses))


def dot(weights: Sequence[int], values: list[int], start: int = 0) -> int:
    total = 0
    for term in range(start, len(weights)):
        total += weights[term] * values[term]
    return total


def signed_rows(data: bytes, start: int, rows: int, width: int) -> list[Sequence[int]]:
    return [array.array("b", data[at : at + width]) for at in range(start, start + rows * width, width)]


def _position(bits: int, knee: int | None = None) -> int:
    """A float as a whole number in the same order: as a step sees it, or a ramp with this knee. 0 if it is missing."""
    magnitude = bits & 0x7FFFFFFF
    if magnitude > 0x7F800000:
        return 0
    if knee is not None:
        drop = knee + 1 - (magnitude >> 23)
        magnitude = (magnitude & 0x7FFFFF | 0x800000) >> drop if drop > 0 else magnitude - (knee << 23)
    return 0x80000000 - magnitude if bits >> 31 else 0x80000000 + magnitude


def _multiply(left: int, right: int) -> int:
    return clamp(shrink(left * right, 6), -127, 127)


class Core:
    def __init__(self, model: bytes) -> None:
        check_envelope(model, _MODEL_MAGIC, "model")
        self._model = model
        header, self.schema, self.inputs, self._terms, self._corrected = struct.unpack_from(">HIHHH", model, 7)
        self.classes, self.concepts, self._start, gated = model[19:23]
        self.penalty_cap, self._loss_cap, self._memory_cap, self._memory_bonus = [64 * cap for cap in model[23:27]]
        self._horizon, self._score_shift, self._gate_shift, self.step_shift, self._decay_shift = model[27:32]
        self._memory_decay_shift, self._level_step_shift, self._level_shift = model[32:35]
        self._patience: int = struct.unpack_from(">H", model, 35)[0]

        self._records = 12 + header
        at = self._records + struct.unpack_from(">H", model, self._records - 2)[0] + 3
        self._first = 1 if self.classes == 2 else 0
        columns = self.classes - self._first
        self._weights, self._gates = [], []
        for _ in range(self.concepts):
            rows = signed_rows(model, at, columns + gated, self._terms)
            self._weights.append(rows[:columns])
            self._gates += rows[columns:]
            at += len(rows) * self._terms
        self.owner = binascii.crc32(memoryview(model)[:at])

        self.pool: Any = None  # that part sets it
        self._silence = self._pace = self._labels_seen = 0
        self.active = self.pinned = self.frozen = self.labels = self.saved = 0
        self.live: list[MutableSequence[int]] = []
        self.penalties, self._memory, self._levels = [0] * self.concepts, [0] * self.classes, [0] * self.classes
        self.activate(self._start)
        self._row: tuple[int, ...] = ()
        self._row_values: list[int] = []
        self._row_scores: list[int] = []  # this and the next are of the latest prediction
        self.losses: list[int] = []
        if model[5] == 1:  # it has no patience, and believes every label
            self._patience, self._labels_seen = 0xFFFF, _BELIEVED

    def predict(self, row: Sequence[int]) -> tuple[int, int, int, list[int]]:
        """The class, confidence and answering concept; and each class's loss."""
        concept, self._row_scores = self._answer(self.values(row))
        scores = self._adjust(self._row_scores, memory=True)
        label, self.losses = scores.index(max(scores)), self._losses(scores)
        return label, confidence(self.losses[label]), concept, self.losses

    def observe(self) -> None:
        """Take the row that was just predicted as evidence."""
        values, scores = self._row_values, self._row_scores
        for number, score in enumerate(scores):
            self._levels[number] += shrink(score - self._levels[number], self._level_step_shift)
        losses = self._losses(self._adjust(scores, memory=True))
        self._memory = [-min(decay(loss, self._memory_decay_shift), self._memory_cap) for loss in losses]
        if self._gates and (not self.pool or self.pool.gates_may_switch()):
            evidence = [64 * dot(gate, values) for gate in self._gates]
            self._penalise([shrink(evidence[self.active] - each, self._gate_shift) for each in evidence])
        self._silence = clamp(self._silence + 1)
        if self._silence > self._patience + self._pace:
            self._labels_seen = _NO_LABEL

    def feedback(self, row: Sequence[int], label: int, age: int = 0) -> None:
        if age <= self._horizon:
            self._memory = [0 if number == label else -self._memory_bonus for number in range(self.classes)]
        self._pace, self._silence = clamp(4 * self._silence + shrink(self._pace, 1)), 0
        self._labels_seen = label + 1 if self._labels_seen in (_NO_LABEL, label + 1) else _BELIEVED
        if not self.believes():
            return
        values = self.values(row)
        losses = self.judge(self.active, self.live, values)
        if self.pool:
            self.pool.learn(values, label, losses)
            return
        if not self.frozen:
            self.count_label(decays=True)
            self.train(self.live, values, losses, label, self.step_shift)
        stored = [self.judge(concept, None, values) for concept in range(self.concepts)]
        self.count_saved(missed(stored[self.active], label) - missed(losses, label))
        self._penalise([own[label] - losses[label] for own in stored])

    def pin(self, concept: int | None) -> None:
        if concept is not None and self.pool:
            self.pool.pin(concept)
        elif concept is not None and concept != self.active:
            if not 0 <= concept < self.concepts:
                raise ValueError("there is no such concept")
            self.activate(concept)
        self.pinned = int(concept is not None)

    def correct(self, enabled: bool) -> None:
        self.frozen = int(not enabled)
        if self.pool:
            self.pool.restart_learning()
        else:
            self.activate(self.active)

    @property
    def novelty(self) -> int:
        return (max(self.saved, 0) + (NOVEL * len(self.pool.kept()) if self.pool else 0)) >> 5

    def believes(self) -> bool:
        return self._labels_seen == _BELIEVED

    def judge(self, concept: int, first: Sequence[Sequence[int]] | None, values: list[int]) -> list[int]:
        """Each class's loss under a stored concept, with any weights in RAM in place of its first ones."""
        return self._losses(self._adjust(self._scores(concept, first, values), memory=False))

    def count_label(self, decays: bool) -> None:
        self.labels = 16384 if self.labels == 32767 else self.labels + 1
        if decays and self.labels % (1 << self._decay_shift) == 0:
            for column, stored in enumerate(self._weights[self.active]):
                live = self.live[column]
                for term in range(len(live)):
                    live[term] = 64 * stored[term] + decay(live[term] - 64 * stored[term], 4)

    def train(
        self, weights: list[MutableSequence[int]], values: list[int], losses: list[int], label: int, shift: int
    ) -> None:
        for number, own in enumerate(weights, self._first):
            error = 32768 * (number == label) - probability(losses[number])
            for term in range(len(own)):
                own[term] = clamp(own[term] + shrink(error * values[term], shift))

    def count_saved(self, mistakes: int) -> None:
        self.saved = clamp(decay(self.saved, 8) + (-128 if mistakes < 0 else 64 * mistakes))

    def save(self) -> bytes:
        words = [self._silence, self._pace, self._labels_seen]
        words += [self.active, self.pinned, self.frozen, self.labels, self.saved]
        words += self.penalties
        for number in range(self.classes):
            words += [self._memory[number], self._levels[number]]
        for live in self.live:
            words += live
        return struct.pack(f">{len(words)}h", *words)

    def restore(self, body: bytes) -> None:
        trackers = 8 + self.concepts
        live, width = trackers + 2 * self.classes, self._corrected
        check_state(len(body) == 2 * (live + len(self.live) * width))
        words = list(struct.unpack(f">{len(body) // 2}h", body))
        active, pinned, frozen, labels, novelty = words[3:8]
        check_state(0 <= active < self.concepts and pinned in (0, 1) and frozen in (0, 1) and labels >= 0)
        check_state(min(words) >= -32767)
        self._silence, self._pace, self._labels_seen = words[:3]
        self.active, self.pinned, self.frozen, self.labels, self.saved = active, pinned, frozen, labels, novelty
        self.penalties = words[8:trackers]
        self._memory, self._levels = words[trackers:live:2], words[trackers + 1 : live : 2]
        self.live = [words[live + at * width : live + (at + 1) * width] for at in range(len(self.live))]

    def _answer(self, values: list[int]) -> tuple[int, list[int]]:
        """The concept that answers, and its scores."""
        if self.believes() or (self.pool and self.pool.answering()):
            return self.active, self._scores(self.active, self.live, values)
        concept = self.active if self.pinned or self._gates else self._start
        return concept, self._scores(concept, None, values)

    def values(self, row: Sequence[int]) -> list[int]:
        """The latest row's are kept, since it is predicted, observed and fed back in turn."""
        row = tuple(row)
        if row != self._row:
            self._row, self._row_values = row, self._evaluate(row)
        return self._row_values

    def _evaluate(self, row: Sequence[int]) -> list[int]:
        values, at = [64], self._records
        for _ in range(1, self._terms):
            head, origin, low, high, first, second = struct.unpack_from(">HIbbBB", self._model, at)
            kind, index = head >> 13, head & 0x1FFF
            if kind == _PRODUCT:
                value = _multiply(values[index], values[origin >> 16])
            elif kind == _RAMP:
                position = _position(row[index], first)
                value = clamp(low + ((position - origin) >> second), low, high) if position else 0
            else:
                position = _position(row[index])
                holds = position == origin if kind in (_EQUALS, _EQUALS_BRANCH) else position > origin
                value = high if holds else low
                if kind >= _EQUALS_BRANCH:
                    value = _multiply(value, values[256 * first + second])
            values.append(value)
            at += 4 if kind == _PRODUCT else 8 if kind < _RAMP else 10
        return values

    def _scores(self, concept: int, first: Sequence[Sequence[int]] | None, values: list[int]) -> list[int]:
        scores = [0] * self._first
        for column, stored in enumerate(self._weights[concept]):
            own = first[column] if first else []
            scores.append(clamp(shrink(dot(own, values) + 64 * dot(stored, values, len(own)), self._score_shift)))
        return scores

    def _adjust(self, scores: list[int], memory: bool) -> list[int]:
        return [
            clamp(score + memory * self._memory[number] - shrink(self._levels[number], self._level_shift))
            for number, score in enumerate(scores)
        ]

    def _losses(self, scores: list[int]) -> list[int]:
        top = max(scores)
        return softmax([min(top - score, self._loss_cap) for score in scores])

    def _penalise(self, amounts: list[int]) -> None:
        penalties = [clamp(self.penalties[concept] + amount) for concept, amount in enumerate(amounts)]
        best = self.active if self.pinned else penalties.index(min(penalties))
        least = min(penalties[best], 0)
        if least < 0:
            penalties[self.active] = 0
        self.penalties = [clamp(penalty - least, 0, self.penalty_cap) for penalty in penalties]
        if least < 0:
            self.activate(best)

    def activate(self, concept: int) -> None:
        self.active, self.labels, self.saved = concept, 0, 0
        self.penalties[concept] = self.penalty_cap
        self.live = [[64 * weight for weight in column[: self._corrected]] for column in self._weights[concept]]
