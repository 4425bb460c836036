"""Concepts of the device's own: "The pool section" of formats/SPEC.md."""

import array
import struct
from collections.abc import MutableSequence, Sequence

from edgefourier.runtime.twin.core import NOVEL, Core, clamp, missed, probability, shrink
from edgefourier.runtime.twin.envelope import check_state
from edgefourier.runtime.twin.parts import Answer, TwinPart

_PLACE_CAP, _KEPT = 28 * 64, 32767


class Place:
    def __init__(self, words: Sequence[int], width: int) -> None:
        self.penalty, self.age, self.idle, self.worth, self.parent = words[:5]
        self.weights = _copied([words[at : at + width] for at in range(5, len(words), width)])

    def words(self) -> list[int]:
        words = [self.penalty, self.age, self.idle, self.worth, self.parent]
        for column in self.weights:
            words.extend(column)
        return words


def _copied(columns: Sequence[Sequence[int]]) -> list[MutableSequence[int]]:
    """In arrays, since lists would take several times the heap."""
    return [array.array("h", column) for column in columns]


def _approach(weights: list[MutableSequence[int]], toward: Sequence[Sequence[int]] | None, shift: int) -> None:
    for column, own in enumerate(weights):
        for at in range(len(own)):
            own[at] += shrink((toward[column][at] if toward else 0) - own[at], shift)


class Places(TwinPart):
    NAME, TAG = "pool", 32

    def __init__(self, core: Core, section: bytes) -> None:
        self.core, self.owner, core.pool = core, core.owner, self
        self._fresh, self._fresh_cap = core.concepts + section[0], 64 * section[1]
        self._first_step_shift, self._least_cap = section[2], 64 * section[3]
        self._width = len(core.live[0])
        self._size = 5 + len(core.live) * self._width
        self._trust = self._leader = 0
        self._places: dict[int, Place] = {}
        self._start()

    def revise(self, answer: Answer, row: Sequence[int]) -> None:
        answer.active = self.answering() or answer.active

    def answering(self) -> int:
        """The place whose live weights answer, or 0."""
        return self._leader if self.core.believes() or self.core.pinned else 0

    def gates_may_switch(self) -> bool:
        if self._leader and not self.answering():
            self._lead_with(self.core.active)
        return not self._leader

    def learn(self, values: list[int], label: int, losses: list[int]) -> None:
        """From a label that is believed, and the live weights' losses."""
        core, cap = self.core, self._least_cap + self._trust
        for number, loss in enumerate(losses):
            if loss < 24:
                self._trust = max(self._trust + (probability(self._trust) >> 10 if number == label else -32), 256)
        if not core.frozen:
            core.count_label(decays=not self._leader)
            shift = self._step_shift(self._places[self._leader]) if self._leader else core.step_shift
            core.train(core.live, values, losses, label, min(shift + (max(losses[label] - cap - 256, 0) >> 8), 31))
        self._rescore(values, label, losses, cap)
        if not core.frozen:
            self._follow_live()
            self._promote()
        self._switch()

    def pin(self, number: int) -> None:
        if number != (self._leader or self.core.active):
            if not 0 <= number < self._fresh or (number in self._places and not self._places[number].age):
                raise ValueError("there is no such concept")
            self._lead_with(number)

    def restart_learning(self) -> None:
        self._empty(self._fresh)
        self._lead_with(self._leader if self.core.pinned and self._leader else self.core.active)

    def kept(self) -> dict[int, int]:
        """How many labels each kept concept has learnt from."""
        return {number: place.age for number, place in self._places.items() if self._is_kept(number)}

    def forget(self, number: int | None) -> None:
        if number is not None and number not in self._places:
            raise ValueError("there is no such place")
        if self._leader and number in (None, self._leader):
            self.core.pinned = 0
            self._lead_with(self.core.active)
        if number is None:
            self._start()
        else:
            self._empty(number)

    def save(self) -> bytes:
        words = [self._trust, self._leader]
        for number in self._numbers():
            words += self._places[number].words()
        return struct.pack(f">{len(words)}h", *words)

    def restore(self, body: bytes) -> None:
        check_state(len(body) == 2 * (2 + len(self._places) * self._size))
        words, places = struct.unpack(f">{len(body) // 2}h", body), {}
        for at, number in enumerate(self._numbers()):
            places[number] = place = Place(words[2 + at * self._size : 2 + (at + 1) * self._size], self._width)
            check_state(place.age >= 0 and place.idle >= 0 and 0 <= place.parent < self.core.concepts)
        check_state(256 <= words[0] <= 1536 and (words[1] == 0 or words[1] in places) and min(words) >= -32767)
        self._trust, self._leader, self._places = words[0], words[1], places

    def _start(self) -> None:
        self._trust, self._leader = 512, 0
        for number in self._numbers():
            self._empty(number)

    def _numbers(self) -> range:
        return range(self.core.concepts, self._fresh + 1)

    def _empty(self, number: int) -> None:
        self._places[number] = Place([self._cap(number)] + [0] * (self._size - 1), self._width)

    def _is_kept(self, number: int) -> bool:
        return self.core.concepts <= number < self._fresh and self._places[number].worth == _KEPT

    def _cap(self, number: int) -> int:
        if number == self._fresh:
            return self._fresh_cap
        return _PLACE_CAP if number >= self.core.concepts or self._leader else self.core.penalty_cap

    def _penalties(self) -> list[int]:
        return self.core.penalties + [self._places[number].penalty for number in self._numbers()]

    def _set_penalty(self, number: int, penalty: int) -> None:
        if number in self._places:
            self._places[number].penalty = penalty
        else:
            self.core.penalties[number] = penalty

    def _step_shift(self, place: Place) -> int:
        shift, age = self._first_step_shift, place.age >> 6
        while age:
            shift, age = shift + 1, age >> 1
        return min(shift, self.core.step_shift)

    def _lead_with(self, number: int) -> None:
        core = self.core
        if number < core.concepts:
            self._leader = 0
            core.activate(number)
            return
        for other in range(core.concepts, self._fresh):
            self._places[other].idle = 0 if other == number else clamp(self._places[other].idle + 1)
        self._leader, place = number, self._places[number]
        place.penalty, core.active, core.labels = _PLACE_CAP, place.parent, 0
        core.saved, core.live = 0 if self._is_kept(number) else place.worth, [list(own) for own in place.weights]

    def _rescore(self, values: list[int], label: int, live: list[int], cap: int) -> None:
        core, penalties, rival = self.core, self._penalties(), self.core.active
        if self._leader:
            others = [
                at for at in range(self._fresh) if at != self._leader and (at < core.concepts or self._is_kept(at))
            ]
            rival = min((penalties[at], at) for at in others)[1]
        for number in range(core.concepts if core.frozen else self._fresh + 1):
            place = self._places.get(number)
            if place is None:
                losses = core.judge(number, None, values)
            elif number != self._leader and (number == self._fresh or place.age):
                losses = core.judge(place.parent, place.weights, values)
            else:
                continue
            saved = missed(losses, label) - missed(live, label)
            behind = min(losses[label], cap) - min(live[label], cap) + 128 * saved
            self._set_penalty(number, clamp(penalties[number] + behind))
            if number == rival and not self._is_kept(self._leader):
                core.count_saved(saved)
            if place and number == self._fresh:
                core.train(place.weights, values, losses, label, self._step_shift(place))
                place.age = clamp(place.age + 1)
                if place.penalty >= self._fresh_cap:
                    _approach(place.weights, None, 3)
                    place.age = place.worth = 0

    def _follow_live(self) -> None:
        if place := self._places.get(self._leader):
            place.age, kept = clamp(place.age + 1), self._is_kept(self._leader)
            place.worth = _KEPT if kept else self.core.saved
            if not kept or (self._trust >= 384 and self._places[self._fresh].penalty >= _PLACE_CAP // 2):
                _approach(place.weights, self.core.live, 2)

    def _promote(self) -> None:
        core, leader, proven = self.core, self._leader, self.core.saved >= NOVEL
        if leader not in (0, self._fresh):
            if proven:
                self._places[leader].worth, core.saved = _KEPT, 0
        elif not core.pinned and (proven or (leader and core.labels >= 8)):
            number = min(
                (self._is_kept(at), self._is_kept(at) or own.age > 0, -own.idle, at)
                for at, own in self._places.items()
                if at != self._fresh
            )[3]
            if proven or not self._is_kept(number):
                place = self._places[number]
                place.age = self._places[leader].age if leader else core.labels
                place.worth, place.parent = _KEPT if proven else core.saved, core.active
                place.weights = _copied(core.live)
                self._empty(self._fresh)
                self._lead_with(number)

    def _switch(self) -> None:
        penalties, leader = self._penalties(), self._leader or self.core.active
        best = leader if self.core.pinned else penalties.index(min(penalties))
        least = min(penalties[best], 0)
        if least < 0:
            penalties[leader] = 0
        for number, penalty in enumerate(penalties):
            self._set_penalty(number, clamp(penalty - least, 0, self._cap(number)))
        if least < 0:
            self._lead_with(best)
