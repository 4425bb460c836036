"""CSV and its kin, and captures from a serial port."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from edgefourier.logs.captures.head import find_shape
from edgefourier.logs.captures.noise import Noise
from edgefourier.logs.captures.shape import Shape
from edgefourier.logs.captures.syntax import COMMENT, OPEN_QUOTE
from edgefourier.logs.captures.text import DAMAGE, MAX_LINE, Text, count_lines, marked, split_lines
from edgefourier.logs.chunks import Chunk, ColumnKind, Reader
from edgefourier.logs.formats import arrow

_TOTALS = re.compile(r"(?:grand )?(?:totals?|sum)\b", re.IGNORECASE)
_INFLUX = ("result", "table", "_measurement")


def open_delimited(text: Text, shape: Shape | None = None) -> Reader:
    rows = _Rows(text, shape := shape or find_shape(text))
    own = _INFLUX if shape.columns[:3] == ("", "result", "table") else ()
    return Reader(
        name=text.name,
        columns=shape.columns,
        named=shape.named,
        declared={at: ColumnKind.BOOKKEEPING for at, name in enumerate(shape.columns) if name in own},
        unit="line",
        printed=True,
        costly=True,
        is_live=text.live,
        chunks=rows.chunks,
        dropped=rows.dropped,
        rates=rows.rates,
    )


def open_together(first: Text, names: Sequence[str], contents: Sequence[bytes]) -> Reader | None:
    """Small files as one, if all have the first's header and then only rows of its shape. They are parsed at one go."""
    shape = find_shape(first)
    header = contents[0][: contents[0].find(b"\n") + 1] * (shape.first_line - 1)
    if shape.header_line > 1 or shape.first_line > 2 or not all(data.startswith(header) for data in contents):
        return None
    if first.options.labelled and not all(data.endswith(b"\n") for data in contents):
        return None  # A label may be cut short.
    bodies = [data[len(header) :] + b"\n" * (not data.endswith(b"\n")) for data in contents]
    text = marked(b"".join(bodies).replace(b"\r\n", b"\n").decode(errors="surrogateescape"))
    before = np.cumsum([0, *(body.count(b"\n") for body in bodies)])
    rows, noise = _Rows(first, shape), Noise(first, shape)
    if "\r" in text or not (whole := rows.at_one_go(1, text, (), noise)) or _totals(whole):
        return None
    files = np.searchsorted(before, whole.places) - 1

    def chunks(verbatim: Collection[int]) -> Iterator[Chunk]:
        again = (
            None if set(verbatim).isdisjoint(shape.numeric) else rows.at_one_go(1, text, verbatim, Noise(first, shape))
        )
        yield replace(again or whole, files=files, marks=noise.marks)

    origins = tuple(zip(names, (before[:-1] - bool(header)).tolist(), strict=True))
    rates = {names[int(np.searchsorted(before, line)) - 1]: rate for line, rate in noise.rates.items()}
    return replace(open_delimited(first, shape), chunks=chunks, files=origins, dropped=noise.lines, rates=rates)


def _totals(chunk: Chunk) -> list[str]:
    return [] if isinstance(chunk.columns[0], np.ndarray) else list(filter(_TOTALS.match, chunk.coded(0).words))


@dataclass(frozen=True)
class _Rows:
    text: Text
    shape: Shape
    dropped: dict[str, int] = field(default_factory=dict)
    rates: dict[str, float] = field(default_factory=dict)

    def chunks(self, verbatim: Collection[int]) -> Iterator[Chunk]:
        shape, noise, rows, first, rest = self.shape, Noise(self.text, self.shape), 0, self.shape.first_line, ""
        # Each chunk has a cost for each column, so a wide log is read in larger ones.
        for start, text in self.text.batches(shape.cells // 512 * MAX_LINE):
            if (above := shape.first_line - start) > 0:
                lines = text.split("\n", above)
                self._title(start, [f"{line}\n" for line in lines[: max(0, shape.header_line - start)]], noise)
                text = "".join(lines[above:])
            text, rest = rest + text, ""
            if (chunk := self.at_one_go(first, text, verbatim, noise)) is None:
                chunk, rest = self._sift(first, split_lines(text), noise)
            self.rates.update({f"{self.text.name}, line {line},": rate for line, rate in noise.rates.items()})
            if chunk:
                if (totals := _totals(chunk)) and (last := chunk.texts(0)[-1]) in totals and chunk.counts(0)[last] == 1:
                    raise self.text.bad_row(int(chunk.places[-1]), "this looks like a row of totals")
                marks = [mark for mark in noise.marks if mark[0] < chunk.places[-1]]
                del noise.marks[: len(marks)]
                yield replace(chunk, marks=marks)
            whole = isinstance(chunk.places, range)
            rows, first = rows + len(chunk), first + (len(chunk) if whole else count_lines(text) - count_lines(rest))
            if len(rest) > MAX_LINE:
                break
        if "\n" in rest:
            raise self.text.bad_row(first, OPEN_QUOTE)
        if rest:
            noise.add(first, rest, OPEN_QUOTE)
        noise.report(rows)
        self.dropped.update(noise.lines)

    def at_one_go(self, first: int, text: str, verbatim: Collection[int], noise: Noise) -> Chunk | None:
        """The rows, or None if the lines must be judged one by one."""
        shape, mark, numeric = self.shape, self.shape.syntax.mark, set(self.shape.numeric).difference(verbatim)
        if not (text and numeric):
            return None
        text = text if shape.syntax.is_plain(text) else "".join(shape.syntax.plain(split_lines(text)))
        chunk = self._parse(text, first, numeric)
        # A blank line fails, or reads as a row of gaps.
        if chunk is not None and not _has_blank_row(chunk, numeric):
            return chunk
        blank, header = f'{mark} \t\n"', f"{mark.join(shape.columns)}\n"
        kept = {
            number: line for number, line in enumerate(split_lines(text), first) if line.strip(blank) and line != header
        }
        comments = {at: line for at, line in kept.items() if COMMENT.match(line) and shape.fault(line.split(mark))}
        if not (kept := {at: line for at, line in kept.items() if at not in comments}):
            return None
        if (chunk := self._parse("".join(kept.values()), first, numeric)) is None:
            return None
        for number, line in comments.items():
            noise.add(number, line, "")
        return replace(chunk, places=np.array([*kept]))

    def _parse(self, text: str, first: int, numeric: set[int]) -> Chunk | None:
        shape, width, quoted = self.shape, len(self.shape.columns), '"' in text
        if DAMAGE in text or (quoted and text.count('"', text.rfind("\n", 0, -1) + 1) % 2):
            return None
        columns = arrow.parse(text, shape.syntax.mark, [at in numeric for at in range(shape.cells)], shape.decimal)
        if len(columns) < width or (len(columns[min(numeric)]) != count_lines(text) if quoted else False):
            return None
        chunk = Chunk(columns, range(first, first + len(columns[min(numeric)])), shape.decimal, not text.endswith("\n"))
        return None if any(any(chunk.counts(at)) for at in range(width, len(columns))) else chunk

    def _title(self, first: int, lines: list[str], noise: Noise) -> None:
        syntax = self.shape.syntax
        cells = ([cell.strip().strip('"') for cell in line.split(syntax.mark)] for line in syntax.plain(lines))
        noise.add_title(zip(range(first, first + len(lines)), lines, cells, strict=True))

    def _sift(self, first: int, lines: list[str], noise: Noise) -> tuple[Chunk, str]:
        """The rows, and the lines from one whose quote is still open."""
        syntax, plain, rest = self.shape.syntax, self.shape.syntax.plain(lines), ""
        rows = list(syntax.rows(range(first, first + len(lines)), plain))
        if rows and not rows[-1].last_line:
            rest = "".join(lines[rows.pop().line - first :])
        for row in (row for row in rows if row.last_line > row.line):
            # A stray quote would otherwise swallow the rows down to the next one.
            if noise.fault(row) or not syntax.closes_quote(plain[row.last_line - first]):
                raise self.text.bad_row(row.line, OPEN_QUOTE)
        kept = noise.rows((row, lines[row.line - first]) for row in rows)
        open_ended = bool(kept) and not lines[kept[-1].last_line - first].endswith("\n")
        columns = list(zip(*(row.cells for row in kept), strict=False))
        return Chunk(columns, [row.line for row in kept], self.shape.decimal, open_ended), rest


def _has_blank_row(chunk: Chunk, numeric: set[int]) -> bool:
    gaps = np.flatnonzero(np.isnan(chunk.numbers(min(numeric))[0]))
    return len(gaps) > 0 and len(reduce(lambda rows, at: rows[np.isnan(chunk.numbers(at)[0][rows])], numeric, gaps)) > 0
