"""One device: the core and its parts behind one set of calls."""

import struct
from collections.abc import Sequence
from typing import Any

from edgefourier.runtime.twin.core import Core
from edgefourier.runtime.twin.envelope import CORE_TAG, read_records, write_records
from edgefourier.runtime.twin.parts import Answer, TwinPart

_SKIPPABLE = 0x70


class Twin:
    """One device, just after loading a model. It checks the file's envelope, and then trusts its fields."""

    def __init__(self, model: bytes, switched_on: Sequence[type[TwinPart]]) -> None:
        self.core, self.dropped = Core(model), 0
        self.parts: list[TwinPart] = []
        at, end = 38, 9 + struct.unpack_from(">H", model, 7)[0]
        while at < end:
            tag, size = struct.unpack_from(">BH", model, at)
            at += 3 + size
            found = [part(self.core, model[at - size : at]) for part in switched_on if tag == part.TAG]
            if not (found or tag & _SKIPPABLE):
                raise ValueError("the model needs a part that this module lacks; export it")
            self.parts += found

    def part(self, name: str) -> Any:
        """The part of this name, or None."""
        for part in self.parts:
            if name == part.NAME:
                return part
        return None

    def taught(self) -> Any:
        """The part that takes examples, or None."""
        return self.part("teach") or self.part("regimes")

    def predict(self, row: Sequence[int]) -> Answer:
        answer = Answer(*self.core.predict(row))
        for part in self.parts:
            part.revise(answer, row)
        return answer

    def observe(self, row: Sequence[int]) -> None:
        self.step(row)

    def step(self, row: Sequence[int]) -> Answer:
        answer = self.predict(row)
        for part in self.parts:
            part.watch(answer, row)
        if answer.may_be_learnt:
            self.core.observe()
        return answer

    def restart(self) -> None:
        for part in self.parts:
            part.restart()

    def feedback(self, row: Sequence[int], label: int, age: int = 0) -> None:
        if all(part.may_learn_from(row) for part in self.parts):
            self.core.feedback(row, label, age)

    def save(self) -> bytes:
        return write_records([(tag, part.owner, part.save()) for tag, part in self._learners()])

    def restore(self, saved: bytes) -> bool:
        """False if only some of it was taken. If none can be, it raises ValueError."""
        taken, dropped, refusals = 0, CORE_TAG, []
        for tag, owner, body in read_records(saved):
            try:
                found = [part for own, part in self._learners() if own == tag and part.owner == owner]
                if not found:
                    raise ValueError("the state was saved under another model")
                found[0].restore(body)
                taken |= tag
            except ValueError as refusal:
                dropped |= tag
                refusals.append(refusal)
        if not taken:
            raise refusals[0] if refusals else ValueError("not a valid saved state")
        self.dropped = dropped & ~taken
        return not (self.dropped or refusals)

    def _learners(self) -> list[tuple[int, Any]]:
        learners: list[tuple[int, Any]] = [(part.TAG, part) for part in self.parts if part.owner is not None]
        learners.append((CORE_TAG, self.core))
        return learners
