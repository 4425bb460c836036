"""What a program on the board calls: the twin, with readings for bits and labels for numbers."""

import array
import collections
import struct
from collections.abc import Sequence
from typing import Any

from edgefourier.runtime.twin.ask import Asker
from edgefourier.runtime.twin.core import Twin

Prediction = collections.namedtuple("Prediction", ("label", "confidence", "concept", "unfamiliar"))


class Device:
    """A loaded model. A call that raises has changed nothing.

    A row has a value for each input, in the log's order and units: a number, a category, or None if it is missing.
    """

    def __init__(self, twin: Twin, classes: tuple[Any, ...], categories: dict[int, tuple[Any, ...]]) -> None:
        self.classes = classes
        self._twin, self._categories, self._layout = twin, categories, f"{twin.inputs}I"
        self.ask_every(0)

    def predict(self, row: Sequence[Any]) -> Prediction:
        """Classify a row. No later answer depends on it."""
        return self._predict(self._bits(row))

    def observe(self, row: Sequence[Any]) -> None:
        """Take a row as evidence without its label: once for each row, in order, after its prediction."""
        self._twin.observe(self._bits(row))

    def step(self, row: Sequence[Any]) -> Prediction:
        """Predict a row, and then observe it."""
        bits = self._bits(row)
        prediction = self._predict(bits)
        self._twin.observe(bits)
        return prediction

    def feedback(self, row: Sequence[Any], label: Any, *, age: int = 0) -> None:
        """Learn from a row's true label. `age` is how many rows have come since that one."""
        if age < 0:
            raise ValueError("age is a number of rows")
        self._twin.feedback(self._bits(row), number_of(label, self.classes[: self._twin.classes]), age)

    def probabilities(self, row: Sequence[Any]) -> list[float]:
        """For each of `classes`. No later answer depends on it."""
        odds = [2 ** (loss / -256) for loss in self._twin.predict(self._bits(row))[1]]
        total = sum(odds)
        return [each / total for each in odds]

    def ask_every(self, rows: int) -> None:
        """From now on, `ask` chooses at most one row in so many, on average. With 0 it chooses none."""
        if not isinstance(rows, int) or rows < 0:
            raise ValueError("ask_every takes a whole number of rows")
        self._asker = Asker(rows, self._twin)

    def ask(self) -> bool:
        """Whether the row that was just predicted is worth a label. Call it once for each row."""
        return self._asker.ask()

    def pin(self, concept: int | None) -> None:
        """Hold a concept that is known to be in force. None lets switching go on."""
        self._twin.pin(None if concept is None else number_of(concept, range(self._twin.concepts)))

    def correct(self, enabled: bool) -> None:
        """Drop the correction, then learn a new one or none. Switching goes on."""
        self._twin.correct(enabled)

    @property
    def novelty(self) -> int:
        """The bits of log loss that the correction has lately saved. From about 32, the state is worth merging."""
        return self._twin.novelty

    def save(self) -> bytes:
        """All that the device has learnt, in the same bytes as the C runtime and the host save."""
        return self._twin.save()

    def restore(self, state: bytes) -> bool:
        """Go on from a saved state. False if only its examples carried over, from another model with the same axes."""
        return self._twin.restore(bytes(state))

    def _predict(self, bits: Sequence[int]) -> Prediction:
        (label, confidence, concept), _ = self._twin.predict(bits)
        return Prediction(self.classes[label], confidence / 255, concept, self._unfamiliarity(bits))

    def _unfamiliarity(self, bits: Sequence[int]) -> float | None:
        return None

    def _bits(self, row: Sequence[Any]) -> Sequence[int]:
        values = list(row)
        if len(values) != self._twin.inputs:
            raise ValueError(f"a row has {self._twin.inputs} inputs, not {len(values)}")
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
