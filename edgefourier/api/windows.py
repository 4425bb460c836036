"""Logs and arrays as the rows that a model takes, whether or not it has a window."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.api.model import Model, named_schema
from edgefourier.api.reading import ReadKeywords, Rows, is_table, is_window_array, open_rows
from edgefourier.errors import EdgefourierError
from edgefourier.logs import Table
from edgefourier.logs.formats.window_arrays import WindowArrayLog
from edgefourier.logs.schema import Block, Log
from edgefourier.progress import Progress, silent
from edgefourier.runtime import Signal
from edgefourier.signals.rows import WindowLog

_LARGEST = np.finfo(np.float32).max


def open_for(model: Model, log: Rows, y: Any, read: ReadKeywords, classes: tuple[str, ...] = ()) -> Log:
    """The log's own rows or, if the model has a window, a `WindowLog` over them. `classes` replace the model's."""
    schema = replace(named_schema(model), classes=classes or model._contents.schema.classes)
    front_end = model._contents.front_end
    if front_end is None:
        if is_window_array(log):
            raise EdgefourierError("the model takes rows, not an array of windows: it was packed without a window")
        return open_rows(schema, log, y, read)
    if is_window_array(log) and log.shape[1:] != (shape := (front_end.framing.window, len(front_end.channels))):
        raise EdgefourierError(
            f"the model takes windows of shape {shape}, which is samples by channels, not {log.shape[1:]}"
        )
    return WindowLog(open_rows(schema, log, y, read, front_end.clock), front_end)


class WindowReader:
    """Makes the row of one window: a table of samples by channels or, for one channel, a sequence."""

    def __init__(self, model: Model) -> None:
        self._model, self._signal = model, Signal(bytes(model))
        self._shape = self._signal.info.window, self._signal.info.channels

    def read(self, window: Any) -> NDArray[np.float32]:
        if not is_table(window) and np.ndim(window) == 1 and not isinstance(window[0], Mapping):
            window = np.reshape(window, (-1, 1))
        samples, (length, channels) = Table(window).data, self._shape
        if len(samples) != length:
            raise EdgefourierError(
                f"this takes one window of {length:,} samples by {channels} channels, not {len(samples):,} samples; "
                "predict_many and replay take longer logs"
            )
        is_plain = type(samples) is np.ndarray and samples.shape == self._shape and samples.dtype.kind in "iuf"
        if is_plain and abs(samples).max() < _LARGEST:  # Nothing is missing, so C can take it as it is.
            self._signal.restart()
            rows = self._signal.push(samples)
        else:
            rows = next(open_for(self._model, samples, np.full(length, np.nan), {}).blocks()).x
        row: NDArray[np.float32] = rows[0]
        return row


def with_ends(
    log: Log, stage: str = "", progress: Progress = silent
) -> Iterator[tuple[Block, NDArray[np.int64] | None]]:
    """The log's blocks, each with the last row of each of its windows if it has them."""
    progress(stage, 0, 0)
    if not isinstance(log, WindowLog):
        done = 0
        for block in log.blocks():
            yield block, None
            progress(stage, done := done + len(block), 0)
        return
    count = 0
    for windows in log.windows():
        yield log.rows(windows), windows.ends
        progress(stage, count := count + len(windows), 0)
    if isinstance(log.samples, WindowArrayLog) and (
        lost := len(log.samples.source.data) // log.front_end.framing.window - count
    ):
        raise EdgefourierError(
            f"{lost:,} of the array's windows lack a reading at their start, or for more than a hop; leave them out"
        )
