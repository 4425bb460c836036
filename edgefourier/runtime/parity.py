"""The C runtime against its twin."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from edgefourier.logs.schema import Block
from edgefourier.model import decode, decode_state
from edgefourier.runtime.native import Runtime
from edgefourier.runtime.twin import Twin


@dataclass(frozen=True)
class Parity:
    rows: int
    """How many were compared."""
    first_difference: int | None = None
    """A row, counted from 1."""
    detail: str = ""


def compare(model: bytes, blocks: Iterable[Block]) -> Parity:
    """Predict, observe and feed back each row on both, comparing answers, each class's loss and the whole state."""
    decoded = decode(model)
    runtime, twin = Runtime(model), Twin(decoded)
    rows = 0
    for block in blocks:
        for at, (bits, label) in enumerate(zip(block.x.view(np.uint32).tolist(), block.y.tolist(), strict=True)):
            rows += 1
            answers = runtime.replay(block.x[at : at + 1], block.y[at : at + 1])
            answer, losses = twin.predict(bits)
            twin.observe(bits)
            if label >= 0:
                twin.feedback(bits, label)
            in_python = {"answer": list(answer), "losses": losses, **vars(twin.state)}
            in_c = {"answer": answers.table[0].tolist(), "losses": answers.losses[0].tolist()}
            for name, value in (in_c | vars(decode_state(runtime.save(), decoded))).items():
                if value != in_python[name]:
                    return Parity(rows, rows, f"{name}: C has {value}, and Python {in_python[name]}")
    return Parity(rows)
