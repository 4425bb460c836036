"""Whatever a user gives as a log, and the keywords that say how to read it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, TypeGuard

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.files import PathLike
from edgefourier.logs import ReadOptions, Table
from edgefourier.logs.formats.table import is_arrow_frame, window_table
from edgefourier.logs.schema import DEFAULT_LABEL, Block, Log
from edgefourier.logs.sources import Batch, Logs
from edgefourier.progress import Progress

Rows = Any
"""A file, a folder, a wildcard, a table (an array, a data frame or dicts), a list of those, or an array of windows."""


@dataclass(frozen=True)
class Piped:
    """Standard input as a log, which can be read once."""

    read: Callable[[], bytes]
    """Waits for some bytes, and gives none at the end."""


class ReadKeywords(TypedDict, total=False):
    """The fields of `ReadOptions`. Where several columns can be named, so can one."""

    label: str | None
    ignore: str | Sequence[str]
    numeric: str | Sequence[str]
    categorical: str | Sequence[str]
    separator: str | None
    decimal: str | None
    encoding: str
    header: bool | None
    skip_lines: str
    recording: str | None
    group: str | None
    label_from: Literal["file", "folder"] | None
    pattern: str | None


def read_options(keywords: Mapping[str, Any]) -> ReadOptions:
    fields: dict[str, Any] = dict(keywords)
    if unknown := sorted(fields.keys() - ReadKeywords.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    for name in "ignore", "numeric", "categorical":
        columns = fields.get(name, ())
        fields[name] = (columns,) if isinstance(columns, str) else tuple(map(str, columns))
    for name in "label", "group", "recording":
        if not isinstance(fields.get(name), str | None):
            raise EdgefourierError(
                f"{name}= takes the name of a column; only an array of windows takes values, as group="
            )
    return ReadOptions(**fields)


def is_path(log: object) -> TypeGuard[PathLike]:
    return isinstance(log, str | os.PathLike)


def is_table(rows: object) -> bool:
    """An array or a data frame of any library."""
    return getattr(rows, "ndim", 0) == 2 or is_arrow_frame(rows)


def is_window_array(log: object) -> bool:
    """An array of windows by samples by channels."""
    return getattr(log, "ndim", 0) == 3


def as_logs(log: Rows, y: Any) -> list[Logs]:
    """For a list of logs, `y` is a list too: of each one's labels, or of the one label of each."""
    if not (isinstance(log, list | tuple) and log and all(map(_is_log, log))):
        return [_as_log(log, y)]
    if y is not None and len(y) != len(log):
        raise EdgefourierError(f"{len(log)} logs need a list of as many y, or their labels as a column")
    each = [None] * len(log) if y is None else y
    return [
        _as_log(own, [labels] * len(own) if is_table(own) and np.isscalar(labels) else labels)
        for own, labels in zip(log, each, strict=True)
    ]


def _is_log(log: object) -> bool:
    return is_path(log) or is_table(log) or isinstance(log, Batch | Table)


def _as_log(log: Rows, y: Any) -> Logs:
    if isinstance(log, Batch | Table):
        return log
    if is_window_array(log):
        return window_table(log, y)
    if not is_path(log):
        return Table(log, y)
    if y is not None:
        raise EdgefourierError("a file holds its own labels, so y cannot be given; name their column with label=")
    return log


def label_apart(wanted: object, inputs: Iterable[object]) -> str:
    """A name for labels that are given apart from the inputs, which no input has."""
    label = wanted.strip() if isinstance(wanted, str) and wanted.strip() else DEFAULT_LABEL
    taken = {str(name).strip().casefold() for name in inputs}
    while label.casefold() in taken:
        label += "_"
    return label


def one_row(row: Any) -> Any:
    """A dict, a named tuple, a series or a sequence of values as a table. A table stays as it is."""
    if isinstance(row, Mapping) or hasattr(row, "_asdict"):
        return [row]
    if is_table(row):
        return row
    if hasattr(row, "to_dict") and list(row.keys()) != list(range(len(row))):
        return [row.to_dict()]
    return [list(row)]


def counted(log: Log, stage: str, progress: Progress) -> Iterator[Block]:
    """The log's blocks, telling `progress` of each."""
    rows = 0
    progress(stage, rows, 0)
    for block in log.blocks():
        yield block
        rows += len(block)
        progress(stage, rows, 0)
