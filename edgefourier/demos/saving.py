"""`demo --save-log`."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from edgefourier.demos import alarms, fans, pump, wand
from edgefourier.files import Output, PathLike

Table = Callable[[], Iterable[Sequence[object]]]
"""Gives a demo's header, and then its rows."""
_TABLES: tuple[Table, ...] = pump.table, fans.table, wand.table, alarms.table


def save_log(table: Table, path: PathLike) -> int:
    """Write a demo's log as CSV. Returns the number of rows."""
    content = _as_csv(table)
    Output("a demo's log", _is_unchanged).write(path, content)
    return content.count(b"\n") - 1


def _is_unchanged(path: Path) -> bool:
    """A header is not enough, since a user may have recorded under it, or added rows."""
    size = path.stat().st_size
    return any(len(log) == size and log == path.read_bytes() for log in map(_as_csv, _TABLES))


def _as_csv(table: Table) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(table())
    return text.getvalue().encode()
