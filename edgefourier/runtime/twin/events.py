"""Firing once for each event: "The events section" of formats/SPEC.md."""

from collections.abc import Sequence

from edgefourier.runtime.twin.core import Core, clamp, confidence
from edgefourier.runtime.twin.parts import Answer, TwinPart

_LIKELY = 64


class Trigger(TwinPart):
    NAME, TAG = "events", 4

    def __init__(self, core: Core, section: bytes) -> None:
        self.core = core
        self._background, self._packed_threshold, self._shift, self._pause, self._motion_terms = section[:5]
        self._reach = int.from_bytes(section[5:], "big")
        self._counts = False  # whether the latest window is evidence of any class
        self.set_eagerness(0)
        self.restart()

    def set_eagerness(self, eagerness: int) -> None:
        if not -5 <= eagerness <= 5:
            raise ValueError("eagerness is from -5 to 5")
        self._threshold = clamp(self._packed_threshold - 16 * eagerness, 0, 255)

    def restart(self) -> None:
        self._levels = bytearray(255)
        self._fired = self._latched = self._paused = 0

    def revise(self, answer: Answer, row: Sequence[int]) -> None:
        values = self.core.values(row)
        answer.motion = sum([max(value, 0) for value in values[len(values) - self._motion_terms :]])
        self._counts = answer.motion > 0 and not (answer.is_taught and answer.distance > self._reach)

    def watch(self, answer: Answer, row: Sequence[int]) -> None:
        levels, shift, label, waits = self._levels, self._shift, answer.label, self._paused
        counts = self._counts
        self._paused = max(waits - 1, 0)
        for number, loss in enumerate(answer.losses):
            likelihood = confidence(loss) if counts else 0
            if number == self._fired and self._latched:
                self._latched = self._pause if likelihood >= _LIKELY else self._latched - 1
            else:
                levels[number] += (likelihood >> shift) - (levels[number] >> shift)
        if counts and not waits and label != self._background and levels[label] > self._threshold:
            answer.event, levels[label], self._fired = 1, 0, label
            self._latched = self._paused = self._pause
