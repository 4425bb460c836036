"""Replaying a log on an emulated chip beside the host, and measuring what it costs there."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edgefourier.emulation.chips import BY_NAME, HOST, Chip
from edgefourier.emulation.program import Program, Reply, answer_fields, holds_integers
from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import Log
from edgefourier.model import Model, encode
from edgefourier.progress import Progress, silent
from edgefourier.runtime import Runtime
from edgefourier.runtime.parity import Action, Parity, Turn, in_words, on_runtime, turns
from edgefourier.runtime.twin.parts import ANSWER_FIELDS
from edgefourier.signals.rows import WindowLog


@dataclass(frozen=True)
class ChipReport:
    """Whether an emulated chip computes what the host does, and at what cost. The fields are `verify --json`'s keys."""

    chip: str
    compiled: bool
    """Whether the model was compiled to C, or read from its tables."""
    integer_inputs: bool
    """Whether a compiled model took its rows as integers, as it does if the log holds nothing else."""
    rows: int
    """How many were replayed. For a model with a window, each window is a row."""
    first_differing_row: int | None
    """Counted from 1. None if every answer and every saved state was the host's."""
    difference: str | None
    """What differed there, in words."""
    code_bytes: int
    """Loading, a row's calls and feedback, and any front end and teaching, at -Os, with the compiler's helpers."""
    model_bytes: int
    """Stripped of input names, as `export` writes it. 0 if it is compiled, and so part of the code."""
    flash_bytes: int
    """Those two together."""
    state_bytes: int
    """The model's RAM and its handle, and any front end's with the row that it makes."""
    stack_bytes: int
    """The deepest that any of those calls went."""
    unit: str
    """What the rest count in one call: `instructions`, or on AVR `cycles`."""
    step_instructions: float
    """For a row that is predicted and observed."""
    step_instructions_worst: int
    predict_instructions: float
    predict_instructions_worst: int
    observe_instructions: float
    observe_instructions_worst: int
    feedback_instructions: float | None
    """None if no row had a label."""
    feedback_instructions_worst: int | None
    push_instructions: float | None = None
    """For an instant, which has a sample of each channel. This and the rest are None without a window."""
    push_instructions_worst: int | None = None
    features_instructions: float | None = None
    features_instructions_worst: int | None = None
    sample_instructions: float | None = None
    """Push, features and step together, for each sample of each channel of an unbroken signal."""
    teach_instructions: float | None = None
    """For an example. None unless the model can be taught, and some row was taught."""
    teach_instructions_worst: int | None = None


def verify_on_chip(
    model: Model, log: Log, chip: str, progress: Progress = silent, compiled: bool = False, unfamiliar: bool = False
) -> ChipReport:
    """Predict, observe and, where it has a label, feed back each row, both on the host and on one of `CHIPS`.

    The log must be open under the model's `log_schema`. It goes into flash a batch at a time, and the chip carries its
    state from one to the next by saving and restoring it.
    """
    if chip not in BY_NAME:
        raise EdgefourierError(f"there is no chip {chip!r}; choose from {', '.join(BY_NAME)}")
    return compare(model, log, BY_NAME[chip], progress, compiled, unfamiliar)


def verify_compiled(model: Model, log: Log, progress: Progress = silent, unfamiliar: bool = False) -> Parity:
    """The same for the compiled model, built with the host's own compiler."""
    with TemporaryDirectory() as folder:
        return _Comparison(model, log, HOST, Path(folder), compiled=True, unfamiliar=unfamiliar).run(progress)


def compare(
    model: Model, log: Log, chip: Chip, progress: Progress = silent, compiled: bool = False, unfamiliar: bool = False
) -> ChipReport:
    """`verify_on_chip` for any chip."""
    with TemporaryDirectory() as folder:
        found = _Comparison(model, log, chip, Path(folder), compiled, unfamiliar)
        parity, code_bytes = found.run(progress), found.program.code_bytes()
    predict, step, observe, feedback, teach = (found.costs[action.name] for action in Action)
    report = ChipReport(
        chip=chip.name,
        compiled=compiled,
        integer_inputs=found.integers,
        rows=parity.rows,
        first_differing_row=parity.first_difference,
        difference=parity.detail or None,
        code_bytes=code_bytes,
        model_bytes=found.program.model_bytes,
        flash_bytes=code_bytes + found.program.model_bytes,
        state_bytes=found.state_bytes,
        stack_bytes=found.stack_bytes,
        unit=chip.unit,
        step_instructions=step.mean,
        step_instructions_worst=step.worst,
        predict_instructions=predict.mean,
        predict_instructions_worst=predict.worst,
        observe_instructions=observe.mean,
        observe_instructions_worst=observe.worst,
        feedback_instructions=feedback.mean if feedback.calls else None,
        feedback_instructions_worst=feedback.worst if feedback.calls else None,
        teach_instructions=teach.mean if teach.calls else None,
        teach_instructions_worst=teach.worst if teach.calls else None,
    )
    if (front_end := model.front_end) is None:
        return report
    push, features = found.costs["push"], found.costs["features"]
    instant = push.mean + (features.mean + step.mean) / front_end.framing.hop
    return replace(
        report,
        state_bytes=report.state_bytes + 4 * len(front_end.features),
        push_instructions=push.mean,
        push_instructions_worst=push.worst,
        features_instructions=features.mean,
        features_instructions_worst=features.worst,
        sample_instructions=round(instant / len(front_end.channels), 1),
    )


@dataclass
class _Cost:
    calls: int = 0
    total: int = 0
    worst: int = 0

    def add(self, total: int, calls: int = 1, worst: int | None = None) -> None:
        self.calls, self.total = self.calls + calls, self.total + total
        self.worst = max(self.worst, total if worst is None else worst)

    @property
    def mean(self) -> float:
        return round(self.total / max(self.calls, 1), 1)


class _Comparison:
    def __init__(self, model: Model, log: Log, chip: Chip, folder: Path, compiled: bool, unfamiliar: bool) -> None:
        chip.require_tools()
        self._model, self._log, self._chip, self._host = model, log, chip, Runtime(encode(model))
        reads_every_input = "unfamiliar" in answer_fields(model, unfamiliar)
        self.integers = compiled and holds_integers(model, log, reads_every_input)
        self.program = Program(chip, folder, model, compiled, self.integers, unfamiliar)
        self._places = [ANSWER_FIELDS.index(name) for name in self.program.fields]
        self.costs: defaultdict[str, _Cost] = defaultdict(_Cost)
        self.stack_bytes = self.state_bytes = 0

    def run(self, progress: Progress) -> Parity:
        front_end, rows = self._model.front_end, 0
        log = self._log.blocks() if front_end is None else WindowLog(self._log, front_end)
        for batch, job in self.program.batches(turns(self._model, log)):
            saved, self._host = (
                self._host.save(),
                Runtime(encode(self._model)),
            )  # as the chip, it keeps only what is saved
            self._host.restore(saved)
            outcome = self.program.run(saved, batch, job)
            self.stack_bytes, self.state_bytes = max(self.stack_bytes, outcome.stack_bytes), outcome.state_bytes
            for turn, replies in zip(batch, outcome.turns, strict=True):
                rows += 1
                if difference := self._difference(turn, replies):
                    return Parity(rows, rows, difference)
            if outcome.saved != self._host.save():
                return Parity(rows, rows, "every answer agreed, but the state saved after this row did not")
            progress(f"replaying on the {self._chip.name}", rows, 0)
        if not rows:
            raise EdgefourierError(f"{self._log.name} has no rows to replay")
        return Parity(rows)

    def _difference(self, turn: Turn, replies: list[Reply]) -> str | None:
        subject = "the compiled model" if self._chip is HOST else "the chip"
        if turn.readings is not None:
            if turn.restarts:
                self._host.restart()
            pushes, features, *replies = replies
            self.costs["push"].add(pushes.cost, len(turn.readings), *pushes.numbers)
            self.costs["features"].add(features.cost)
            if features.numbers != turn.row.view(np.uint32).tolist():
                row = np.array(features.numbers, np.uint32).view(np.float32)
                return f"{subject}'s features were {row.tolist()}; the host's {turn.row.tolist()}"
        for (action, label), reply in zip(turn.actions, replies, strict=True):
            self.costs[action.name].add(reply.cost)
            expected = on_runtime(self._host, turn.row, action, label)
            if not expected:
                continue
            found, fields = list(expected), len(self._places)  # the chip may lack some of the host's fields
            for place, number in zip(self._places, reply.numbers[:fields], strict=True):
                found[place] = number
            found[len(ANSWER_FIELDS) :] = reply.numbers[fields:]
            if found != expected:
                return f"{subject} gave {in_words(found)}; the host gave {in_words(expected)}"
        return None
