"""What a board prints, added to a CSV file as it comes."""

import csv
import io
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.captures.head import find_shape, read_head
from edgefourier.logs.captures.live import AGREEING, latest_shape
from edgefourier.logs.captures.shape import Shape
from edgefourier.logs.captures.syntax import Syntax
from edgefourier.logs.captures.text import DAMAGE, Text, TextFile
from edgefourier.logs.cells import is_missing
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.schema import DEFAULT_LABEL
from edgefourier.text import listing

_MOST_HELD = 400


class Recorder:
    """Holds lines back only until their shape is plain. A line that is not a row is kept as a comment."""

    def __init__(self, source: str, path: Path, label: str | None) -> None:
        if label is not None and (is_missing(label.strip()) or not label.isprintable()):
            raise EdgefourierError(f"the label {label!r} would not be read back; choose another")
        if path.suffix.lower() not in ("", ".csv", ".tsv", ".txt", ".log", ".dat"):
            raise EdgefourierError(f"{path} would hold CSV; name it .csv")
        self.rows = self.comments = 0
        # With a label from elsewhere, an empty last cell is a trailing separator, and no label yet to come.
        self._source, self._path = Text(source, ReadOptions(label_from=label and "file")), path
        self._label = [] if label is None else [label.strip()]
        self._old = _shape_of_file(path)
        self._shape: Shape | None = None
        self._held: list[str] = []

    def add(self, lines: list[str], *, pause: bool = False) -> None:
        """Take whole lines. After a `pause` the banner is over, so fewer lines tell the shape."""
        self._held += lines
        if self._shape is None and (lines or pause):
            self._settle(len(self._held), 2 if pause else AGREEING)
        if self._shape is None and len(self._held) > _MOST_HELD:
            self.close()
        if self._shape is not None:
            self._write(self._shape)

    def close(self) -> None:
        """Write what is still held. Raise if no row ever came."""
        for end in range(len(self._held), 0, -1):
            if self._shape is None:
                self._settle(end, 2 if len(self._held) - end < AGREEING < end else 1)
        if self._shape is None:
            first = f"no row of numbers (first came {listing([self._held[0].strip()])})" if self._held else "no line"
            raise EdgefourierError(f"{self._source.name} sent {first}; check the port and --baud")
        self._write(self._shape)

    def _settle(self, end: int, agreeing: int) -> None:
        head = [
            (number, line) for number, line in enumerate(self._held[:end], 1) if line.strip() and DAMAGE not in line
        ]
        try:
            shape, run = latest_shape(self._source, head)
        except EdgefourierError:
            return
        if run < agreeing:
            return
        label = [f"{DEFAULT_LABEL}{'_' * (DEFAULT_LABEL in map(str.lower, shape.columns))}"] if self._label else []
        if self._old is not None:
            self._check_fit(self._old, shape)
        self._shape = shape
        if self._old is None and shape.named:
            self._append(shape, [[*shape.columns, *label]])

    def _check_fit(self, old: Shape, new: Shape) -> None:
        names = [name.casefold() for name in new.columns]
        renamed = old.named and new.named and names != [name.casefold() for name in old.columns[: len(names)]]
        if renamed or len(old.columns) != len(names) + len(self._label):
            raise EdgefourierError(
                f"{self._path} has the columns {listing(old.columns)}, but {self._source.name} sends "
                f"{listing(new.columns)}{' and --label adds one' * len(self._label)}; record to another file"
            )

    def _write(self, shape: Shape) -> None:
        lines, self._held = self._held, []
        records: list[Sequence[str]] = []
        for row in shape.syntax.rows(range(len(lines)), shape.syntax.plain(lines)):
            line = lines[row.line].strip()
            if shape.is_header(row.cells):
                continue
            if DAMAGE in line or line.startswith("# ") or shape.fault(row.cells):
                records.append([f"# {line.removeprefix('# ').replace(DAMAGE, '?')}"])
                self.comments += 1
            else:
                records.append([*map(str.strip, row.cells[: len(shape.columns)]), *self._label])
                self.rows += 1
        if records:
            self._append(shape, records)

    def _append(self, shape: Shape, records: list[Sequence[str]]) -> None:
        own = "\t" if self._path.suffix.lower() == ".tsv" else ";" if shape.decimal == "," else ","
        text = io.StringIO()
        separator = own if self._old is None else self._old.syntax.separator
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(records)
        with self._path.open("a+b") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
            ended = file.read(1) in (b"", b"\n")
            file.write(b"\n" * (not ended) + text.getvalue().encode())


def _shape_of_file(path: Path) -> Shape | None:
    if not path.is_file() or not (size := path.stat().st_size):
        return None
    try:
        with warnings.catch_warnings(action="ignore", category=EdgefourierWarning):
            text = TextFile(str(path), ReadOptions(), size)
            shape = find_shape(text, read_head(text))
    except EdgefourierError as error:
        raise EdgefourierError(f"cannot add rows to {path}, so record to another file: {error}") from error
    if shape.syntax != Syntax(shape.syntax.separator):
        raise EdgefourierError(f"{path} is not a plain table, so rows cannot be added to it; record to another file")
    return shape
