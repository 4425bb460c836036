"""The C runtime against its twin."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import UNLABELLED, Block
from edgefourier.model import Model, decode, decode_state
from edgefourier.model.teaching import decode_examples
from edgefourier.progress import Progress, silent
from edgefourier.runtime.native import Answers, Runtime, Signal
from edgefourier.runtime.twin.core import Twin
from edgefourier.runtime.twin.teach import Pupil
from edgefourier.signals.rows import WindowLog


@dataclass(frozen=True)
class Parity:
    rows: int
    """How many were compared."""
    first_difference: int | None = None
    """A row, counted from 1."""
    detail: str = ""


class Device(Protocol):
    """What is compared with the twin: the runtime, or a compiled model."""

    def replay(self, x: NDArray[np.float32], labels: NDArray[np.int32], /) -> Answers: ...

    def teach(self, x: NDArray[np.float32], labels: NDArray[np.int32], /) -> int: ...

    def save(self) -> bytes: ...


class Sampler(Protocol):
    def restart(self) -> None: ...

    def push(self, readings: NDArray[np.float32], /) -> NDArray[np.float32]: ...


def examples_among(y: NDArray[np.int32], model: Model) -> NDArray[np.int32]:
    """The class that each row is taught as while a model is verified, as emulation/firmware/replay.c also decides.

    Every eighth row is an example of its class if that is odd, and of the last spare class if it is 0. The other
    classes stay untaught, so that both ways of answering are compared.
    """
    due = (np.arange(len(y)) % 8 == 7) & (y >= 0) & (model.teaching is not None)
    spare = len(model.schema.classes) + model.spare_classes - 1 if model.spare_classes else UNLABELLED
    return np.select([due & (y % 2 == 1), due & (y == 0)], [y, np.int32(spare)], np.int32(UNLABELLED))


def compare(model: bytes, blocks: Iterable[Block], device: Device | None = None) -> Parity:
    """Predict, observe and feed back each row on both, comparing answers, each class's loss and the whole state.

    A teachable model is also taught some of the rows.
    """
    decoded = decode(model)
    runtime, twin = device or Runtime(model), (Twin if decoded.teaching is None else Pupil)(model)
    rows = 0
    for block in blocks:
        examples = examples_among(block.y, decoded)
        for at, (bits, label) in enumerate(zip(block.x.view(np.uint32).tolist(), block.y.tolist(), strict=True)):
            rows += 1
            answers = runtime.replay(block.x[at : at + 1], block.y[at : at + 1])
            answer, losses = twin.predict(bits)
            twin.observe(bits)
            if label >= 0:
                twin.feedback(bits, label)
            in_python: dict[str, Any] = {"answer": list(answer), "losses": losses}
            in_c = {"answer": answers.table[0].tolist(), "losses": answers.losses[0].tolist()}
            if isinstance(twin, Pupil):
                in_python["distance"], in_c["distance"] = twin.distance(bits), int(answers.distances[0])
                if examples[at] >= 0:
                    runtime.teach(block.x[at : at + 1], examples[at : at + 1])
                    twin.teach(bits, int(examples[at]))
            if runtime.save() != twin.save():
                in_c |= _state_fields(runtime.save(), decoded)
                in_python |= _state_fields(twin.save(), decoded)
            for name, value in in_c.items():
                if value != in_python[name]:
                    return Parity(rows, rows, f"{name}: C has {value}, and Python {in_python[name]}")
    return Parity(rows)


def _state_fields(saved: bytes, model: Model) -> dict[str, Any]:
    examples = {}
    if model.teaching is not None:
        sums, saved = decode_examples(saved, model.teaching, len(model.schema.classes))
        examples = {"examples": sums.tolist()}
    return examples | vars(decode_state(saved, model))


def compare_windows(
    model: bytes,
    log: WindowLog,
    progress: Progress = silent,
    device: Device | None = None,
    sampler: Sampler | None = None,
) -> Parity:
    """`compare`, once each window has given the same row when C takes it a sample at a time. Rows count windows."""
    signal, fault = sampler or Signal(model), []

    def agreed() -> Iterator[Block]:
        done = 0
        for windows in log.windows():
            block = log.rows(windows)
            for at, (afresh, readings) in enumerate(windows.news(log.front_end.framing.hop)):
                if afresh:
                    signal.restart()
                if (rows := signal.push(readings)).tobytes() != block.x[at].tobytes():
                    fault.append(f"features: C has {rows.ravel().tolist()}, and Python {block.x[at].tolist()}")
                    yield block[:at]
                    return
            yield block
            done += len(block)
            progress("comparing", done, 0)

    parity = compare(model, agreed(), device)
    return Parity(parity.rows + 1, parity.rows + 1, fault[0]) if fault and not parity.detail else parity
