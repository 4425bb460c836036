"""firmware/replay.c, built around a model as `export` writes it, and the bytes that go to it and come back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from edgefourier.codegen.bundles import c_files, parts_on
from edgefourier.codegen.compiled.terms import MISSING, takes_integers
from edgefourier.emulation.chips import FIRMWARE, Chip
from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import Log
from edgefourier.model import Model, encode
from edgefourier.model.parts import BOUNDS, EVENTS, REGIMES, TEACH
from edgefourier.model.state import record_bytes
from edgefourier.runtime.parity import Turn
from edgefourier.runtime.twin.parts import ANSWER_FIELDS, EVENT_FIELDS, UNFAMILIAR_FIELDS

_OTHER_RAM = 340
"""The watched stack, the program's own frames and the print buffer."""
_MOST_TURNS = 4096
_PADDING = 16


@dataclass(frozen=True)
class Reply:
    """What the program printed for one call. Costs are in the chip's unit."""

    cost: int
    numbers: list[int]
    """An answer's `fields` and losses; or the bits of a window's features; or the worst of some pushes."""


@dataclass(frozen=True)
class Outcome:
    turns: list[list[Reply]]
    """With a window, each starts with a reply for its pushes and one for its features."""
    stack_bytes: int
    state_bytes: int
    saved: bytes


def answer_fields(model: Model, unfamiliar: bool) -> list[str]:
    """Those that an `edgef_answer` has in firmware that is built for this model."""
    parts = set(parts_on(model, unfamiliar))
    absent = UNFAMILIAR_FIELDS * parts.isdisjoint({BOUNDS, REGIMES, TEACH}) + EVENT_FIELDS * (EVENTS not in parts)
    return [name for name in ANSWER_FIELDS if name not in absent]


def holds_integers(model: Model, log: Log, every_input: bool = False) -> bool:
    """Whether the model takes integers, and the log has nothing else."""
    with np.errstate(invalid="ignore"):
        fits = ((block.x == np.rint(block.x)) & (np.abs(block.x) < 2**31) | np.isnan(block.x) for block in log.blocks())
        read = slice(None) if every_input else model.used_inputs
        return takes_integers(model) and all(each[:, read].all() for each in fits)


class Program:
    """Compiled once for a chip, and run anew on each batch of turns that fits its flash."""

    def __init__(
        self, chip: Chip, folder: Path, model: Model, compiled: bool, integers: bool, unfamiliar: bool
    ) -> None:
        self._chip, self._folder, self._model, self._integers = chip, folder, model, integers
        saved_bytes, row_bytes = sum(record_bytes(model).values()), 4 * len(model.schema.inputs)
        ram = model.device_bytes + max(saved_bytes, row_bytes) - row_bytes * (model.front_end is not None)
        self._require("RAM", ram + _OTHER_RAM, chip.ram_bytes, "a smaller --max-ram, or fewer inputs")
        for name, text in c_files(model, compiled=compiled, unfamiliar=unfamiliar).items():
            if name.startswith("src/"):
                (folder / name).parent.mkdir(exist_ok=True, parents=True)
                (folder / name).write_text(text, "utf-8")
        self._own = [chip.compile(folder, source) for source in sorted(folder.glob("src/*.c"))]
        self.fields = answer_fields(model, unfamiliar)
        each_field = " ".join(f"DO({name})" for name in self.fields)
        defines = f"-DINTEGERS={int(integers)}", f"-DEACH_FIELD(DO)={each_field}"
        self._objects = [*self._own, chip.compile(folder, FIRMWARE / "replay.c", *defines), *chip.support(folder)]
        self._compiled, self.model_bytes = compiled, 0 if compiled else len(encode(model.stripped()))
        self._room = chip.flash_bytes - saved_bytes - _PADDING
        if chip.emulator:
            self._room -= chip.flash_used(self._link(b"", "-Wl,--noinhibit-exec"))

    def code_bytes(self) -> int:
        """Of loading, answering and learning. With tables, a row is predicted and then observed."""
        on_rows = ["step"] if self._compiled else ["predict", "observe"]
        on_rows += ["feedback", *["teach"] * bool(self._model.teaching or self._model.regimes)]
        names = ["load", *["push", "features"] * (self._model.front_end is not None)]
        names += [name + "_integers" * self._integers for name in on_rows]
        prefix = "model" if self._compiled else "edgef"
        return self._chip.code_bytes(self._folder, self._own, [f"{prefix}_{name}" for name in names])

    def batches(self, turns: Iterable[Turn]) -> Iterator[tuple[list[Turn], bytes]]:
        """The turns with their job. A batch of windows starts with a whole one, since no state holds samples."""
        batch: list[Turn] = []
        job, window = bytearray(), np.empty((0, 0), np.float32)
        for turn in turns:
            if (front_end := self._model.front_end) is not None and turn.readings is not None:
                window = turn.readings if turn.restarts else np.concatenate([window, turn.readings])
                window = window[-front_end.framing.window :]
            if batch and (len(batch) == _MOST_TURNS or len(job) + len(self._job(turn)) > self._room):
                yield batch, bytes(job)
                batch, job = [], bytearray()
                turn = turn if turn.readings is None else Turn(turn.row, turn.actions, window, restarts=True)
            batch.append(turn)
            job += self._job(turn)
            remedy = "a smaller --max-bytes" + " or --window" * (turn.readings is not None)
            self._require("flash", self._chip.flash_bytes - self._room + len(job), self._chip.flash_bytes, remedy)
        if batch:
            yield batch, bytes(job)

    def run(self, saved: bytes, turns: list[Turn], job: bytes) -> Outcome:
        output = self._chip.run(self._link(saved + job))
        model, at = self._model, 0

        def take(*sizes: int) -> list[int]:
            nonlocal at
            ends = list(accumulate(sizes, initial=at))
            if (at := ends[-1]) > len(output) - len(saved):
                raise EdgefourierError(f"the program on the {self._chip.name} stopped early: a call was refused")
            return [int.from_bytes(output[start:end]) for start, end in pairwise(ends)]

        def cost(ticks: int, calls: int = 1) -> int:
            return round(ticks / self._chip.ticks) - calls * round(idle / self._chip.ticks)

        answer = take(*[1] * len(self.fields)) + [2] * (len(model.schema.classes) + model.spare_classes)
        replies = []
        for turn in turns:
            [idle], own = take(4), []
            if turn.readings is not None:
                pushes, worst, features, *bits = take(*[4] * (3 + len(turn.row)))
                own += [Reply(cost(pushes, len(turn.readings)), [cost(worst)]), Reply(cost(features), bits)]
            for action, _ in turn.actions:
                ticks, *numbers = take(4, *answer * action.answers)
                own.append(Reply(cost(ticks), numbers))
            replies.append(own)
        stack_bytes, state_bytes = take(2, 4)
        return Outcome(replies, stack_bytes, state_bytes, output[at:])

    def _job(self, turn: Turn) -> bytes:
        if (front_end := self._model.front_end) is not None and turn.readings is not None:
            start = bytes([turn.restarts]) + front_end.samples(turn.readings).astype(">i2").tobytes()
        elif self._integers:
            start = np.where(np.abs(turn.row) < 2**31, turn.row, MISSING).astype(">i4").tobytes()
        else:
            start = turn.row.astype(">f4").tobytes()
        return start + bytes([len(turn.actions), *(byte for action in turn.actions for byte in action)])

    def _link(self, job: bytes, *options: str) -> Path:
        (self._folder / "job.bin").write_bytes(job)
        return self._chip.link(
            self._folder, [*self._objects, *[FIRMWARE / "job.S"] * bool(self._chip.emulator)], *options
        )

    def _require(self, memory: str, needed: int, present: int, remedy: str) -> None:
        if needed > present:
            raise EdgefourierError(
                f"checking this model takes {needed:,} bytes of {memory}, with a row and a saved state, and the "
                f"{self._chip.name} has {present:,}; pack it with {remedy}, or choose a larger chip"
            )
