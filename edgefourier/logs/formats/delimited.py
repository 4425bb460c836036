"""CSV and its kin, and captures from a serial port."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edgefourier.logs.captures.head import find_shape, read_head
from edgefourier.logs.captures.noise import Noise
from edgefourier.logs.captures.shape import Shape
from edgefourier.logs.captures.syntax import OPEN_QUOTE
from edgefourier.logs.captures.text import DAMAGE, MAX_LINE, Text
from edgefourier.logs.chunks import Chunk, ColumnKind, Reader
from edgefourier.logs.formats import arrow

_TOTALS = re.compile(r'"?(?:grand )?(?:totals?|sum)\b', re.IGNORECASE)
_INFLUX = ("result", "table", "_measurement")


def open_delimited(text: Text, shape: Shape | None = None) -> Reader:
    shape = shape or find_shape(text, read_head(text))
    own = _INFLUX if shape.columns[:3] == ("", "result", "table") else ()
    declared = {at: ColumnKind.BOOKKEEPING for at, name in enumerate(shape.columns) if name in own}
    return _Delimited(
        name=text.name,
        columns=shape.columns,
        named=shape.named,
        declared=declared,
        unit="line",
        printed=True,
        text=text,
        shape=shape,
    )


@dataclass(frozen=True, kw_only=True)
class _Delimited(Reader):
    text: Text
    shape: Shape

    def chunks(self, verbatim: Collection[int]) -> Iterator[Chunk]:
        shape, noise, rows, first = self.shape, Noise(self.text, self.shape), 0, self.shape.first_line
        lines: list[str] = []
        # Each chunk has a cost for each column, so a wide log is read in larger ones.
        for start, batch in self.text.batches(1 + shape.cells // 512):
            noise.add_title(start, batch[: max(0, shape.header_line - start)])
            lines += batch[max(0, shape.first_line - start) :]
            plain = shape.syntax.plain(lines)
            chunk, done = self._all_rows(first, plain, verbatim) or self._sift(first, lines, plain, noise)
            if chunk:
                if _TOTALS.match(plain[chunk.places[-1] - first]) and (texts := chunk.texts(0)).count(texts[-1]) == 1:
                    raise self.text.bad_row(chunk.places[-1], "this looks like a row of totals")
                yield chunk
            rows, first, lines = rows + len(chunk), first + done, lines[done:]
            if sum(map(len, lines)) > MAX_LINE:
                break
        if lines and lines[0].endswith("\n"):
            raise self.text.bad_row(first, OPEN_QUOTE)
        if lines:
            noise.add(first, lines[0], OPEN_QUOTE)
        noise.report(rows)
        self.dropped.update(noise.lines)

    def _all_rows(self, first: int, plain: list[str], verbatim: Collection[int]) -> tuple[Chunk, int] | None:
        """The lines at one go, or None if they must be judged one by one."""
        shape, numeric = self.shape, set(self.shape.numeric).difference(verbatim)
        if not (plain and numeric):
            return None
        chunk = self._parse(plain, range(first, first + len(plain)), numeric)
        # A blank line fails, or reads as a row of gaps.
        if chunk is None or np.isnan(chunk.numbers(min(numeric))[0]).any():
            blank, header = f'{shape.syntax.mark} \t\n"', f"{shape.syntax.mark.join(self.columns)}\n"
            kept = {number: line for number, line in enumerate(plain, first) if line.strip(blank) and line != header}
            if len(kept) < len(plain):
                chunk = self._parse([*kept.values()], [*kept], numeric) if kept else Chunk([], [])
        return None if chunk is None else (chunk, len(plain))

    def _parse(self, lines: list[str], places: Sequence[int], numeric: set[int]) -> Chunk | None:
        shape, width, text = self.shape, len(self.columns), "".join(lines)
        if lines[-1].count('"') % 2 or DAMAGE in text:
            return None
        columns = arrow.parse(text, shape.syntax.mark, [at in numeric for at in range(shape.cells)], shape.decimal)
        if len(columns) < width or len(columns[0]) != len(lines):
            return None
        chunk = Chunk(columns, places, shape.decimal, open_ended=not text.endswith("\n"))
        return None if any(any(chunk.texts(at)) for at in range(width, len(columns))) else chunk

    def _sift(self, first: int, lines: list[str], plain: list[str], noise: Noise) -> tuple[Chunk, int]:
        """The rows, and how many lines come before one whose quote is still open."""
        shape, kept, done = self.shape, [], len(lines)
        for row in shape.syntax.rows(range(first, first + len(lines)), plain):
            if not row.last_line:
                done = row.line - first
                break
            line, fault = lines[row.line - first], noise.fault(row)
            # A stray quote would otherwise swallow the rows down to the next one.
            if row.last_line > row.line and (fault or not shape.syntax.closes_quote(plain[row.last_line - first])):
                raise self.text.bad_row(row.line, OPEN_QUOTE)
            if shape.is_header(row.cells):
                continue
            if fault or (not line.endswith("\n") and shape.ends_inside_a_number(row.cells)):
                noise.add(row.line, line, fault or "")
            else:
                kept.append(row)
        columns = list(zip(*(row.cells for row in kept), strict=False))
        open_ended = bool(kept) and not lines[kept[-1].last_line - first].endswith("\n")
        return Chunk(columns, [row.line for row in kept], shape.decimal, open_ended), done
