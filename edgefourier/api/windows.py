"""Logs and arrays as the rows that a model takes, whether or not it has a window."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.api.model import Model, named_schema
from edgefourier.api.reading import Piped, ReadKeywords, Rows, as_logs, is_table, is_window_array, read_options
from edgefourier.errors import EdgefourierError
from edgefourier.logs import ReadOptions, Source, Survey, Table, open_log, survey
from edgefourier.logs.finding.search import Purpose, find_sources
from edgefourier.logs.options import Sampling
from edgefourier.logs.reading import SourceLog
from edgefourier.logs.schema import TAKES_PER_LOG, Block, Log
from edgefourier.logs.sources import names_in
from edgefourier.progress import Progress, silent
from edgefourier.runtime import Runtime
from edgefourier.signals.rows import WindowLog

_LARGEST = np.finfo(np.float32).max


def find_for(model: Model, log: Rows, y: Any, read: ReadKeywords, purpose: Purpose) -> list[Source]:
    """Whatever `pack` takes, found as the model's own logs were. `open_for` takes the result as a log."""
    _check_windows(model, log)
    return find_sources(as_logs(log, y), _options(model, read), purpose, named_schema(model))


def survey_for(model: Model, sources: list[Source], read: ReadKeywords) -> Survey:
    return survey(sources, _options(model, read), named_schema(model))


def open_for(
    model: Model, log: Rows, y: Any, read: ReadKeywords, classes: tuple[str, ...] = (), label: str | None = None
) -> Log:
    """The log's own rows or, if the model has a window, a `WindowLog` over them. `classes` replace the model's.

    A model of normal running reads no labels, but for those of a column that `label` names.
    """
    schema = replace(named_schema(model), classes=classes or model._contents.schema.classes)
    if model._contents.regimes is not None:
        schema = replace(schema, label=label or "", classes=classes if label else ())
    if isinstance(log, Piped):
        from edgefourier.logs.captures.live import open_stream

        rows = open_stream(log.read, "standard input", schema, _options(model, read))
    else:
        rows = open_log(find_for(model, log, y, read, "predict"), schema, _options(model, read))
    return rows if (front_end := model._contents.front_end) is None else WindowLog(rows, front_end)


def source_of(log: Log) -> SourceLog | None:
    """The files or tables behind a log that `open_for` gave."""
    samples = log.samples if isinstance(log, WindowLog) else log
    return samples if isinstance(samples, SourceLog) else None


def file_names(log: Log) -> NDArray[np.object_] | None:
    """If the log has several files: their names, by a row's `takes // TAKES_PER_LOG`."""
    names = names_in(source.sources) if (source := source_of(log)) else []
    return np.array(names, object) if names[1:] else None


def _options(model: Model, read: ReadKeywords) -> ReadOptions:
    options = read_options(read) if model._contents.regimes is None else replace(read_options(read), labelled=False)
    if (front_end := model._contents.front_end) is None:
        return options
    framing, sizes = front_end.framing, model._contents.schema.notes.get("sizes", "")
    return replace(options, sampling=Sampling(framing.window, framing.hop, front_end.rate, front_end.clock, sizes))


def _check_windows(model: Model, log: Rows) -> None:
    if not is_window_array(log):
        return
    if (front_end := model._contents.front_end) is None:
        raise EdgefourierError("the model takes rows, not an array of windows: it was packed without a window")
    if log.shape[1:] != (shape := (front_end.framing.window, len(front_end.channels))):
        raise EdgefourierError(
            f"the model takes windows of shape {shape}, which is samples by channels, not {log.shape[1:]}"
        )


class WindowReader:
    """Makes the row of one window: a table of samples by channels or, for one channel, a sequence."""

    def __init__(self, model: Model) -> None:
        assert model._contents.front_end is not None
        self._model, self._front_end, self._runtime = model, model._contents.front_end, Runtime(bytes(model))
        self._shape = self._runtime.info.window, self._runtime.info.channels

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
        # C would fill a missing reading from the window before, on which no answer may depend.
        if is_plain and abs(samples).max() < _LARGEST and not self._front_end.wild(samples.astype(np.float32)).any():
            self._runtime.restart()
            rows = self._runtime.push(samples)
        else:
            rows = next(open_for(self._model, samples, np.full(length, np.nan), {}).blocks()).x
        row: NDArray[np.float32] = rows[0]
        return row


def with_ends(
    log: Log, stage: str = "", progress: Progress = silent
) -> Iterator[tuple[Block, NDArray[np.int64] | None]]:
    """The log's blocks, each with the last row in its file of each of its windows, if it has them."""
    progress(stage, 0, 0)
    if not isinstance(log, WindowLog):
        done = 0
        for block in log.blocks():
            yield block, None
            progress(stage, done := done + len(block), 0)
        return
    count, source = 0, source_of(log)
    for windows in log.windows():
        files = windows.takes // TAKES_PER_LOG if source and windows.takes is not None else None
        before = (
            0 if source is None or files is None else np.array([source.seen.first_rows[at] for at in files.tolist()])
        )
        yield log.rows(windows), windows.ends - before
        progress(stage, count := count + len(windows), 0)
    given = source.sources[0] if source else None
    if isinstance(given, Table) and given.window and (lost := len(given.data) // given.window - count):
        raise EdgefourierError(
            f"{lost:,} of the array's windows lack a reading at their start, or for more than a hop; leave them out"
        )
