"""What a board prints, added to a CSV file as it comes."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.head import HEAD_LINES, find_shape
from edgefourier.logs.captures.live import AGREEING, latest_shape
from edgefourier.logs.captures.shape import Shape
from edgefourier.logs.captures.syntax import Syntax
from edgefourier.logs.captures.text import DAMAGE, Text, text_file
from edgefourier.logs.cells import is_missing
from edgefourier.logs.chunks import GAP, TAKE
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.schema import DEFAULT_LABEL
from edgefourier.text import listing

SILENCE = "\x1e"
"""Stands in a line where the board fell silent."""
_GAP, _RESET = f"# {GAP}\n", "# reset\n"
_BANNER_LINES = 3
_MOST_STALE = 64  # rows that a port may hold from before a reset, which its opening brought about

Record = Sequence[str]


class Recorder:
    """Writes each row at once. A line that is not a row is kept as a comment.

    Later lines may show that a run's first were a countdown, or stale, so those are written again if need be.
    """

    def __init__(self, source: str, path: Path, label: str | None) -> None:
        if label is not None and (is_missing(label.strip()) or not label.isprintable()):
            raise EdgefourierError(f"the label {label!r} would not be read back; choose another")
        if path.suffix.lower() not in ("", ".csv", ".tsv", ".txt", ".log", ".dat"):
            raise EdgefourierError(f"{path} would hold CSV; name it .csv")
        self.rows = self.comments = 0
        self.was_waiting = False
        """Whether the port had bytes as soon as it was open."""
        # With a label from elsewhere, an empty last cell is a trailing separator, and no label yet to come.
        self._source, self._path = Text(source, ReadOptions(labelled=label is None)), path
        self._label = [] if label is None else [label.strip()]
        self._old = _shape_of_file(path)
        self._shape: Shape | None = None
        self._first: list[str] | None = []  # the run's lines, until there are many
        self._written = b""  # what they gave
        self._others = 0  # lines since the latest row

    def add(self, lines: list[str], *, pause: bool = False) -> None:
        """Take whole lines. After a `pause` the banner is over, so fewer lines tell the shape."""
        if self._first is None:
            self._write(self._records(lines))
            return
        self._first += lines
        if (lines or pause) and (self._shape is None or self._others + len(lines) >= AGREEING):
            self._settle(self._first, max(self.rows + 1, 2 if pause else AGREEING))
        if len(self._first) > HEAD_LINES:
            self.close()
        elif self._shape is not None and (lines or not self._written):
            self._write_first(self._first, self._shape)

    def close(self, rate: float | None = None) -> None:
        """Write what is still held, and the rate. Raise if no row ever came."""
        if (lines := self._first) is not None:
            for end in range(len(lines), 0, -1):
                if self._shape is None or end == len(lines):
                    self._settle(lines[:end], max(self.rows + 1, 2 if len(lines) - end < AGREEING < end else 1), True)
            if self._shape is None:
                first = f"no row of numbers (first came {listing([lines[0].strip()])})" if lines else "no line"
                raise EdgefourierError(f"{self._source.name} sent {first}; check the port and --baud")
            self._write_first(lines, self._shape)
            self._first = None
        self._write([[f"# recorded at {round(rate, 2)} Hz"]] if rate else [])

    def _settle(self, lines: list[str], agreeing: int, is_last: bool = False) -> None:
        whole = (line.replace(SILENCE, "") for line in lines)
        head = [(number, line) for number, line in enumerate(whole, 1) if line.strip() and DAMAGE not in line]
        try:
            shape, run = latest_shape(self._source, head)
        except EdgefourierError:
            return
        if run < agreeing or (self._shape and (self._shape.cells, self._shape.syntax) == (shape.cells, shape.syntax)):
            return
        old, names = self._old, [name.casefold() for name in shape.columns]
        renamed = old and old.named and shape.named and names != [name.casefold() for name in old.columns[: len(names)]]
        if not old or not (renamed or len(old.columns) != len(names) + len(self._label)):
            self._shape = shape
        elif self._shape is None and (is_last or shape.cells > 1):  # One number on a line may be a countdown.
            raise EdgefourierError(
                f"{self._path} has the columns {listing(old.columns)}, but {self._source.name} sends "
                f"{listing(shape.columns)}{' and --label adds one' * len(self._label)}; record to another file"
            )

    def _write_first(self, lines: list[str], shape: Shape) -> None:
        self.rows = self.comments = self._others = 0
        records = self._records(lines)
        rows = [at for at, record in enumerate(records) if not record[0].startswith("# ")]
        gap = next((at for at, record in enumerate(records) if f"{record[0]}\n" in (_GAP, _RESET)), 0)
        stale = [at for at in rows if at < gap]
        if not (stale and (self.was_waiting or (f"{records[gap][0]}\n" == _RESET and len(stale) <= _MOST_STALE))):
            top = int(first) if rows and shape.cells == 1 and (first := records[rows[0]][0]).isdecimal() else 0
            counts = [records[at][0] for at in rows[:top]]
            stale = rows[:top] if 3 <= top <= len(rows) and counts == list(map(str, range(top, 0, -1))) else []
        for at in stale if len(stale) < len(rows) else ():
            records[at] = [f"# {' '.join(records[at][: len(shape.columns)])}"]
            self.rows, self.comments = self.rows - 1, self.comments + 1
        label = [f"{DEFAULT_LABEL}{'_' * (DEFAULT_LABEL in map(str.lower, shape.columns))}"] * len(self._label)
        opening = [[f"# {TAKE}"]] if self._old else [[*shape.columns, *label]] * shape.named
        self._written = self._write([*opening, *records], self._written)

    def _records(self, lines: list[str]) -> list[Record]:
        """Rows, comments, and a gap wherever the board fell silent or started again."""
        shape = self._shape
        assert shape is not None
        lines, records = [own for line in lines for own in _parted(line, shape)], list[Record]()
        for row in shape.syntax.rows(range(len(lines)), lines):
            line, is_header = lines[row.line], shape.is_header(row.cells)
            if not (is_header or DAMAGE in line or line.startswith("# ") or shape.fault(row.cells)):
                records.append([*map(str.strip, row.cells[: len(shape.columns)]), *self._label])
                self.rows, self._others = self.rows + 1, 0
                continue
            self._others += 1
            if not is_header and line not in (_GAP, _RESET):
                records.append([f"# {line.strip().removeprefix('# ').replace(DAMAGE, '?')}"])
                self.comments += 1
            if self.rows and (is_header or line in (_GAP, _RESET) or self._others == _BANNER_LINES):
                records += [[_RESET.strip()]] * (is_header or line == _RESET) + [[_GAP.strip()]]
        return records

    def _write(self, records: list[Record], earlier: bytes = b"") -> bytes:
        """In place of what was written `earlier`, if that differs."""
        assert self._shape is not None
        own = "\t" if self._path.suffix.lower() == ".tsv" else ";" if self._shape.decimal == "," else ","
        text, separator = io.StringIO(), own if self._old is None else self._old.syntax.separator
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(records)
        if (data := text.getvalue().encode()) != earlier:
            kept = len(earlier) * data.startswith(earlier)
            with self._path.open("a+b") as file:
                file.seek(max(0, file.truncate(file.tell() - len(earlier) + kept) - 1))
                file.write(b"\n" * (file.read(1) not in (b"", b"\n")) + data[kept:])
        return data


def _parted(line: str, shape: Shape) -> list[str]:
    """A line that silence cut is two, if a reset ended the first. A slow sketch may also pause within a row."""
    before, silence, after = line.rpartition(SILENCE)
    if not (before := before.replace(SILENCE, "")).strip():
        return [_GAP] * bool(silence) + [after]
    alone, joined = (
        any(not shape.fault(row.cells) for row in shape.syntax.rows([0], [own])) for own in (after, before + after)
    )
    return [before + after] if joined and not alone else [f"# {before.removeprefix('# ')}\n", _RESET, after]


def _shape_of_file(path: Path) -> Shape | None:
    if not path.is_file() or not (size := path.stat().st_size):
        return None
    try:
        shape = find_shape(text_file(str(path), ReadOptions(), size))
    except EdgefourierError as error:
        raise EdgefourierError(f"cannot add rows to {path}, so record to another file: {error}") from error
    if shape.syntax != Syntax(shape.syntax.separator):
        raise EdgefourierError(f"{path} is not a plain table, so rows cannot be added to it; record to another file")
    return shape
