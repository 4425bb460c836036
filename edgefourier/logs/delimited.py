"""CSV and its kin.

numpy parses a batch of plain lines at once. A batch that it will not take (quotes, gaps, stray words) goes
through the `csv` module row by row, which gives the same cells and can name a faulty line.
"""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from edgefourier.logs.cells import parse_number
from edgefourier.logs.layout import Layout, find_layout, split
from edgefourier.logs.schema import default_names
from edgefourier.logs.sheet import Chunk, Sheet
from edgefourier.logs.textfile import TextFile

_TOTALS = re.compile(r'"?(?:grand )?(?:totals?|sum)\b', re.IGNORECASE)


def open_delimited(file: TextFile) -> Sheet:
    layout = find_layout(file)
    columns = layout.header or default_names(layout.width)
    named = layout.header is not None
    return _Delimited(name=str(file.path), columns=columns, named=named, unit="line", file=file, layout=layout)


@dataclass(frozen=True, kw_only=True)
class _Delimited(Sheet):
    file: TextFile
    layout: Layout

    def chunks(self, verbatim: Collection[int]) -> Iterator[Chunk]:
        unfinished: list[str] = []
        first = self.layout.first_line
        for start, batch in self.file.batches():
            lines = unfinished + batch[max(0, self.layout.first_line - start) :]
            if not lines:
                continue
            chunk, unfinished = self._plain(first, lines, verbatim), []
            if chunk is None:
                chunk, unfinished = self._row_by_row(first, lines)
            if chunk:
                self._refuse_totals(chunk, lines[chunk.places[-1] - first])
                yield chunk
            first += len(lines) - len(unfinished)
        if len(unfinished) == 1 and not unfinished[0].endswith("\n"):
            self.file.note_cut_off(first)
        elif unfinished:
            raise self.file.bad_row(first, "a quote opens and never closes")

    def _plain(self, first: int, lines: list[str], verbatim: Collection[int]) -> Chunk | None:
        layout = self.layout
        cells, text = lines[0].split(layout.separator), "".join(lines).lower()
        if layout.decimal != "." or len(cells) != layout.width or '"' in text:
            return None
        as_text = [at in verbatim or parse_number(cell) is None for at, cell in enumerate(cells)]
        if all(as_text) or not lines[0].strip():
            return None
        # numpy parses integers five times as fast as floats.
        number = np.float64 if any(sign in text for sign in (".", "e-", "e+", "nan", "inf")) else np.int64
        record = np.dtype([("", object if is_text else number) for is_text in as_text])
        try:
            rows = np.loadtxt(lines, record, comments=None, delimiter=layout.separator, ndmin=1)
        except ValueError:
            return None
        if len(rows) != len(lines):
            return None
        columns = [rows[f"f{at}"].tolist() if is_text else rows[f"f{at}"] for at, is_text in enumerate(as_text)]
        return Chunk(columns, range(first, first + len(lines)), open_ended=not lines[-1].endswith("\n"))

    def _row_by_row(self, first: int, lines: list[str]) -> tuple[Chunk, list[str]]:
        """The whole rows, and the lines of a last row whose quote is still open."""
        width, header = self.layout.width, list(self.layout.header or ())
        rows, places, start = [], [], 0
        # One line more, which only an open quote joins to the row before it.
        reader = csv.reader(chain(lines, ["\n"]), delimiter=self.layout.separator, skipinitialspace=True)
        try:
            for cells in reader:
                end = reader.line_num
                if end > len(lines):
                    break
                if end > start + 1:
                    # Two stray quotes would otherwise swallow the rows between them.
                    list(split(lines[start:end], self.layout.separator, strict=True))
                if cells == header or not "".join(cells).strip():
                    pass
                elif len(cells) < width and not lines[start].endswith("\n"):
                    self.file.note_cut_off(first + start)
                elif len(cells) < width or "".join(cells[width:]).strip():
                    raise self.file.bad_row(first + start, f"expected {width} cells, found {len(cells)}")
                elif cells[:width] != header:
                    rows.append(cells[:width])
                    places.append(first + start)
                start = end
        except csv.Error as error:
            raise self.file.bad_row(first + start, f"a quote is not closed or a cell is too long ({error})") from error
        open_ended = bool(places) and not lines[places[-1] - first].endswith("\n")
        return Chunk(list(zip(*rows, strict=True)), places, self.layout.decimal, open_ended), lines[start:]

    def _refuse_totals(self, chunk: Chunk, last_line: str) -> None:
        if _TOTALS.match(last_line) and (texts := chunk.texts(0)).count(texts[-1]) == 1:
            raise self.file.bad_row(chunk.places[-1], "this looks like a row of totals")
