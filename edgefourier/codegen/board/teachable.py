"""What a teachable model adds to a device."""

from collections.abc import Sequence
from typing import Any

from edgefourier.codegen.board.device import Device, number_of
from edgefourier.runtime.twin.teach import Pupil


class TeachableDevice(Device):
    """The spare classes follow the model's own in `classes`. An unfamiliar row is neither observed nor learnt from."""

    _twin: Pupil
    _familiar = False

    def teach(self, row: Sequence[Any], label: Any) -> bool:
        """Take a row as an example of a class, for good. False if the class is full."""
        return self._twin.teach(self._bits(row), number_of(label, self.classes))

    def forget(self, label: Any = None) -> None:
        """Drop the examples of one class, or of all."""
        for number in range(len(self.classes)) if label is None else [number_of(label, self.classes)]:
            self._twin.forget(number)

    @property
    def examples(self) -> dict[Any, int]:
        """How many each class has been taught."""
        return {label: self._twin.sums[number][0] for number, label in enumerate(self.classes)}

    def ask(self) -> bool:
        """Never of an unfamiliar row, whose label would teach nothing."""
        return self._familiar and super().ask()

    def _unfamiliarity(self, bits: Sequence[int]) -> float | None:
        distance = self._twin.distance(bits)
        self._familiar = distance <= self._twin.threshold
        return distance / max(self._twin.threshold, 1)
