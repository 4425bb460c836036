"""The calls that `verify` makes for each row of a log, and the C runtime against its twin."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import Block
from edgefourier.model import Model, decode, decode_state
from edgefourier.progress import Progress, silent
from edgefourier.runtime.native import Runtime
from edgefourier.runtime.twin import Twin, twin_of
from edgefourier.runtime.twin.parts import ANSWER_FIELDS
from edgefourier.signals.rows import WindowLog

_REPORTED_EVERY = 1024


class Action(IntEnum):
    """A call on a row. emulation/firmware/replay.c has the same numbers."""

    PREDICT = 0
    STEP = 1
    OBSERVE = 2
    FEEDBACK = 3
    TEACH = 4

    @property
    def answers(self) -> bool:
        return self <= Action.STEP


@dataclass(frozen=True)
class Turn:
    """All that a device does for one row."""

    row: NDArray[np.float32]
    actions: list[tuple[Action, int]]
    """Each with its label, or 0."""
    readings: NDArray[np.float32] | None = None
    """With a window, the instants that it first pushes, and that must give this row."""
    restarts: bool = False


@dataclass(frozen=True)
class Parity:
    rows: int
    """How many were compared."""
    first_difference: int | None = None
    """A row, counted from 1."""
    detail: str = ""


def turns(model: Model, log: WindowLog | Iterable[Block]) -> Iterator[Turn]:
    for number, (row, label, restarts, readings) in enumerate(_rows(log)):
        yield Turn(row, list(_actions(model, number, label)), readings, restarts)


def _rows(log: WindowLog | Iterable[Block]) -> Iterator[tuple[NDArray[np.float32], int, bool, Any]]:
    if not isinstance(log, WindowLog):
        yield from ((row, y, False, None) for block in log for row, y in zip(block.x, block.y.tolist(), strict=True))
        return
    for windows in log.windows():
        block = log.rows(windows)
        for row, y, news in zip(block.x, block.y.tolist(), windows.news(log.front_end.framing.hop), strict=True):
            yield row, y, *news


def _actions(model: Model, number: int, label: int) -> Iterator[tuple[Action, int]]:
    """Each row is predicted. Then one in three is observed, and the others take a step, so that both ways are compared.

    Every eighth is an example of its class if that is odd, and of the last spare class if it is 0. The other classes
    stay untaught, so that both ways of answering are compared too.
    """
    yield Action.PREDICT, 0
    yield Action.OBSERVE if number % 3 == 1 else Action.STEP, 0
    if model.regimes is not None and number % 64 >= 16:  # it learns in spells, whatever the label
        yield Action.TEACH, 0
    if label >= 0:
        yield Action.FEEDBACK, label
        if model.teaching is not None and number % 8 == 7 and (label % 2 or (label == 0 and model.spare_classes)):
            yield Action.TEACH, label or model.teaching.classes - 1


def on_runtime(runtime: Runtime, row: NDArray[np.float32], action: Action, label: int) -> list[int]:
    """The fields of any answer, and then each class's loss."""
    if action.answers:
        answers = runtime.predict(row[None]) if action is Action.PREDICT else runtime.replay(row[None], np.full(1, -1))
        return [*answers.fields[0].tolist(), *answers.losses[0].tolist()]
    if action is Action.OBSERVE:
        runtime.observe(row)
    elif action is Action.FEEDBACK:
        runtime.feedback(row, label)
    else:
        runtime.teach(row[None], np.full(1, label))
    return []


def _on_twin(twin: Twin, row: list[int], action: Action, label: int) -> list[int]:
    if action.answers:
        answer = twin.predict(row) if action is Action.PREDICT else twin.step(row)
        return answer.fields() + answer.losses
    if action is Action.OBSERVE:
        twin.observe(row)
    elif action is Action.FEEDBACK:
        twin.feedback(row, label)
    else:
        twin.taught().teach(row, label)
    return []


def in_words(reply: list[int]) -> str:
    fields = ", ".join(f"{name} {value}" for name, value in zip(ANSWER_FIELDS, reply, strict=False))
    return f"{fields}, losses {reply[len(ANSWER_FIELDS) :]}"


def compare(data: bytes, log: WindowLog | Iterable[Block], progress: Progress = silent) -> Parity:
    """Take each turn on the C runtime and on the twin, comparing features, answers, losses and the whole state."""
    model, runtime, twin, rows = decode(data), Runtime(data), twin_of(data), 0
    for rows, turn in enumerate(turns(model, log), 1):
        if difference := _difference(model, runtime, twin, turn):
            return Parity(rows, rows, "{}: C has {}, and Python {}".format(*difference))
        if rows % _REPORTED_EVERY == 0:
            progress("comparing", rows, 0)
    return Parity(rows)


def _difference(model: Model, runtime: Runtime, twin: Twin, turn: Turn) -> tuple[str, object, object] | None:
    if turn.readings is not None:
        if turn.restarts:
            runtime.restart()
            twin.restart()
        if (features := runtime.push(turn.readings)).tobytes() != turn.row.tobytes():
            return "features", features.ravel().tolist(), turn.row.tolist()
    bits = turn.row.view(np.uint32).tolist()
    for action in turn.actions:
        if (in_c := on_runtime(runtime, turn.row, *action)) != (in_python := _on_twin(twin, bits, *action)):
            return "answer", in_words(in_c), in_words(in_python)
    if runtime.save() == twin.save():
        return None
    ours, theirs = (vars(decode_state(device.save(), model)) for device in (runtime, twin))
    differing = ((name, ours[name], theirs[name]) for name in ours if str(ours[name]) != str(theirs[name]))
    return next(differing, ("the saved state", runtime.save().hex(), twin.save().hex()))
