"""What a program on the board calls: the twin, with readings for bits and labels for numbers."""

import array
import collections
import struct
from collections.abc import Sequence
from typing import Any

from edgefourier.runtime.twin.ask import Asker
from edgefourier.runtime.twin.calls import Twin
from edgefourier.runtime.twin.parts import Answer

Prediction = collections.namedtuple(
    "Prediction", ("label", "confidence", "concept", "unfamiliar", "farthest", "alarm", "enough", "event")
)


class BoardDevice:
    """A loaded model. A call that raises has changed nothing.

    A row has a value for each input, in the log's order and units: a number, a category, or None if it is missing.
    Any spare classes follow the model's own in `classes`.
    """

    def __init__(self, twin: Twin, classes: tuple[Any, ...], categories: dict[int, tuple[Any, ...]]) -> None:
        self._twin, self._core, self._examples = twin, twin.core, twin.part("teach")
        spare = len(self._examples.sums) - self._core.classes if self._examples else 0
        self.classes = classes + tuple(f"spare {number + 1}" for number in range(spare))
        self._categories, self._layout, self._familiar = categories, f"{self._core.inputs}I", True
        self._motion = 0
        self.ask_every(0)

    def predict(self, row: Sequence[Any]) -> Prediction:
        """Classify a row. No later answer depends on it."""
        return self._prediction(self._twin.predict(self._bits(row)))

    def observe(self, row: Sequence[Any]) -> None:
        """Take a row as evidence without its label: once for each row, in order, after its prediction."""
        self._twin.observe(self._bits(row))

    def step(self, row: Sequence[Any]) -> Prediction:
        """Predict a row, and then observe it."""
        return self._prediction(self._twin.step(self._bits(row)))

    def feedback(self, row: Sequence[Any], label: Any, *, age: int = 0) -> None:
        """Learn from a row's true label. `age` is how many rows have come since that one."""
        if age < 0:
            raise ValueError("age is a number of rows")
        self._twin.feedback(self._bits(row), number_of(label, self.classes[: self._core.classes]), age)

    def probabilities(self, row: Sequence[Any]) -> list[float]:
        """For each of `classes`. No later answer depends on it."""
        odds = [2 ** (loss / -256) for loss in self._twin.predict(self._bits(row)).losses]
        total = sum(odds)
        return [each / total for each in odds]

    def ask_every(self, rows: int) -> None:
        """From now on, `ask` chooses at most one row in so many, on average. With 0 it chooses none."""
        if not isinstance(rows, int) or rows < 0:
            raise ValueError("ask_every takes a whole number of rows")
        self._asker = Asker(rows, self._core)

    def ask(self) -> bool:
        """Whether the row that was just predicted is worth a label. Call it once for each."""
        return self._familiar and self._asker.ask()

    def pin(self, concept: int | None) -> None:
        """Hold a concept that is known to be in force, stored or kept. None lets switching go on."""
        self._core.pin(None if concept is None else number_of(concept, range(255)))

    def correct(self, enabled: bool) -> None:
        """Drop the correction, then learn a new one or none. Switching goes on."""
        self._core.correct(enabled)

    @property
    def novelty(self) -> int:
        """32 for each kept concept, and the progress towards another. From 32, the state is worth merging."""
        return self._core.novelty

    @property
    def kept(self) -> dict[int, int]:
        """How many labels each concept of the device's own has learnt from, by its number."""
        return self._core.pool.kept() if self._core.pool else {}

    def forget_concept(self, concept: int | None = None) -> None:
        """Drop one concept of the device's own, or all."""
        self._part("pool").forget(concept)

    def save(self) -> bytes:
        """All that the device has learnt, in the same bytes as the C runtime and the host save."""
        return self._twin.save()

    def restore(self, state: bytes) -> bool:
        """Go on from a saved state. False if only its examples carried over, from another model with the same axes."""
        return self._twin.restore(bytes(state))

    def push(self, readings: Sequence[float | None]) -> Any:
        """Take a reading of each channel; None repeats the last. Returns a row if this instant completes a window."""
        return self._part("signal").push(readings)

    def restart(self) -> None:
        """Forget the window so far, so that none spans a gap. Call it when sampling has paused or overrun."""
        self._part("signal")
        self._twin.restart()

    def set_eagerness(self, eagerness: int) -> None:
        """Fire sooner and more often (up to 5), or only when surer (down to -5)."""
        self._part("events").set_eagerness(eagerness)

    @property
    def motion(self) -> int:
        """How much the latest window of an event model moved. At 0 it was still."""
        return self._motion

    def teach(self, row: Sequence[Any], label: Any = "normal") -> bool:
        """Take a row as an example of a class, or of normal running, for good. False if the class is full."""
        return bool(self._taught().teach(self._bits(row), number_of(label, self.classes)))

    def forget(self, label: Any = None) -> None:
        """Drop the examples of one class, or of all."""
        for number in range(len(self.classes)) if label is None else [number_of(label, self.classes)]:
            self._taught().forget(number)

    @property
    def examples(self) -> dict[Any, int]:
        """How many each class has been taught."""
        return {self.classes[number]: count for number, count in enumerate(self._taught().counts())}

    def set_alarm(self, level: float = 1, rows: int = 1) -> None:
        """Raise an answer's `alarm` once so many rows on end have an `unfamiliar` above this level."""
        self._part("bounds").set_alarm(round(256 * level), rows)

    def _taught(self) -> Any:
        return self._twin.taught() or self._part("teach")

    def _part(self, name: str) -> Any:
        if not (part := self._twin.part(name)):
            raise ValueError("the model has no " + name + " part")
        return part

    def _prediction(self, answer: Answer) -> Prediction:
        self._familiar = not (self._examples and answer.unfamiliar)
        self._motion = answer.motion
        judged = self._examples or answer.limit
        return Prediction(
            "alarm" if answer.alarm and self._twin.part("regimes") else self.classes[answer.label],
            answer.confidence / 255,
            answer.active,
            answer.distance / max(answer.limit, 1) if judged else None,
            answer.farthest if judged and answer.farthest != 0xFFFF else None,
            bool(answer.alarm),
            bool(answer.enough),
            self.classes[answer.label] if answer.event else None,
        )

    def _bits(self, row: Sequence[Any]) -> Sequence[int]:
        values = list(row)
        if len(values) != self._core.inputs:
            raise ValueError(f"a row has {self._core.inputs} inputs, not {len(values)}")
        for at, value in enumerate(values):
            if value is None or value != value:
                values[at] = float("nan")
            elif at in self._categories:
                values[at] = number_of(value, self._categories[at])
        return struct.unpack(self._layout, array.array("f", values))


def number_of(value: Any, choices: Sequence[Any]) -> int:
    for number, choice in enumerate(choices):
        if choice == value:
            return number
    raise ValueError(repr(value) + " is not in " + repr(choices))
