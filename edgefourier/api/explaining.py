"""`explain`: why a device gave the answer that it did, at one row of a log."""

from operator import index
from typing import Any, Unpack

from edgefourier.api.device import Device, Explanation
from edgefourier.api.model import Model
from edgefourier.api.reading import ReadKeywords, Rows
from edgefourier.api.windows import open_for
from edgefourier.errors import EdgefourierError
from edgefourier.files import PathLike
from edgefourier.model.labels import Label
from edgefourier.text import count


def explain(
    model: Model | PathLike,
    log: Rows,
    y: Any = None,
    *,
    row: int,
    against: Label | None = None,
    teach: Rows = None,
    **read: Unpack[ReadKeywords],
) -> Explanation:
    """Replay a log as `predict` does, and explain one of its answers.

    Parameters
    ----------
    model : Model or path
        What `pack` made.
    log, y, **read
        The log, its labels and how to read it, as for `edgefourier.pack`.
    row : int
        Which answer, counted from 1. If the model has a window, this counts windows.
    against : label, optional
        The class to compare the answer with. By default, the runner-up.
    teach : log, optional
        Labelled rows that the device is first taught.

    Returns
    -------
    Explanation
        The prediction, its lead over that class, and the reasons for the lead.
    """
    if index(row) < 1:
        raise EdgefourierError(f"--row counts from 1, so it cannot be {row}")
    device, before = Device(model), row - 1
    if teach is not None:
        device.teach_many(teach, **read)
    rows = open_for(device._model, log, y, read, device._classes.texts)
    for block in rows.blocks():
        device._runtime.replay(block.x[:before], device._classes.for_feedback(block.y[:before]))
        if before < len(block):
            return device._explain(block.x[before], against)
        before -= len(block)
    noun = "row" if device._model._contents.front_end is None else "window"
    raise EdgefourierError(f"{rows.name} has only {count(row - 1 - before, noun)}, so --row cannot be {row:,}")
