"""The cleaning of a capture: lines that are not rows are left out, counted and reported, and too many are refused."""

import re
from collections import Counter
from dataclasses import dataclass, field

from edgefourier.errors import warn
from edgefourier.logs.captures.shape import Shape
from edgefourier.logs.captures.syntax import COMMENT, OPEN_QUOTE, Row
from edgefourier.logs.captures.text import DAMAGE, Text
from edgefourier.logs.cells import is_value
from edgefourier.logs.chunks import COMMENTED, GAP, TAKE, UNLIKE, Chunk
from edgefourier.text import count, listing

MOST_NOISE = 0.05
"""As a share of a log's lines."""
_MARK = re.compile(rf"# (?:({TAKE}|{GAP})|recorded at (\d+\.?\d*) Hz)\W*")


@dataclass
class Noise:
    """What one pass over a text has left out."""

    text: Text
    shape: Shape
    lines: Counter[str] = field(default_factory=Counter)
    """By reason."""
    marks: list[tuple[int, str]] = field(default_factory=list)
    rates: dict[int, float] = field(default_factory=dict)
    """These two are what `record` wrote, by line."""
    _first: tuple[int, str, str] | None = None
    _banner: set[str] = field(default_factory=set)
    _excused: int = 0
    """The banner, as a board prints it again at each restart."""
    _damaged_words: Counter[str] = field(default_factory=Counter)

    def sift(self, first: int, lines: list[str]) -> tuple[Chunk, str]:
        """The rows among these lines, which are numbered from `first`; and the lines from one whose quote is open."""
        shape, syntax = self.shape, self.shape.syntax
        rows, kept = list(syntax.rows(range(first, first + len(lines)), lines)), list[Row]()
        rest = "".join(lines[rows.pop().line - first :]) if rows and not rows[-1].last_line else ""
        for row in rows:
            line, fault = lines[row.line - first], self._fault(row)
            # A stray quote would otherwise swallow the rows down to the next one.
            if row.last_line > row.line and (fault or not syntax.closes_quote(lines[row.last_line - first])):
                raise self.text.bad_row(row.line, OPEN_QUOTE)
            if shape.is_header(row.cells):
                continue
            if fault or (not line.endswith("\n") and shape.ends_inside_a_number(row.cells)):
                self.add(row.line, line, fault or "")
            else:
                kept.append(row)
        columns = list(zip(*(row.cells for row in kept), strict=False))
        open_ended = bool(kept) and not lines[kept[-1].last_line - first].endswith("\n")
        return Chunk(columns, [row.line for row in kept], shape.decimal, open_ended), rest

    def _fault(self, row: Row) -> str | None:
        """Why this is not a row, if it is not."""
        if DAMAGE not in "".join(row.cells):
            if (fault := self.shape.fault(row.cells)) and self.shape.reorders(row.cells):
                raise self.text.error(row.line, "this header has the columns in another order; split the file here")
            return fault
        if len(row.cells) == self.shape.cells and not self.text.live:
            # Noise does not repeat itself. A word in another encoding does, and may be a whole class.
            words = [cell for at, cell in enumerate(row.cells) if DAMAGE in cell and at not in self.shape.numeric]
            self._damaged_words.update(words)
            if any(self._damaged_words[word] > 2 for word in words):
                raise self.text.bad_row(row.line, self.text.not_text)
        return self.text.not_text

    def add(self, number: int, line: str, fault: str) -> None:
        if not line.endswith("\n"):
            self.lines["cut off"] += 1
            self.text.note_cut_off(number)
            return
        if COMMENT.match(line):
            if not (mark := _MARK.fullmatch(line)):
                self.lines[COMMENTED] += 1
            elif mark[1]:
                self.marks.append((number, mark[1]))
            elif float(mark[2]):
                self.rates[number] = float(mark[2])
            return
        self.lines[UNLIKE] += 1
        self._excused += _gist(line) in self._banner
        self._first = self._first or (number, listing([line.strip()]), fault)
        if self.text.live:
            self._note(f"left out line {number}, {listing([line.strip()])}: {fault}")

    def add_title(self, first: int, lines: list[str]) -> None:
        """The lines above the table. A run of numbers there is no title."""
        shape, titles = self.shape, list[str]()
        for number, line in enumerate(lines, first):
            cells = [cell.strip().strip('"') for cell in shape.syntax.plain(line).split(shape.syntax.mark)]
            is_data = is_value(cells[0], shape.decimal) and 2 * len(cells) > shape.cells
            if COMMENT.match(line):
                self.lines[COMMENTED] += 1
            elif is_data and titles:
                self.add(number, line, shape.fault(cells) or "this row stands above the header")
            elif any(cells):
                titles.append(line.strip())
                self._banner |= set() if is_data else {_gist(line)}
        if titles:
            self.lines["above the table"] += len(titles)
            shown = f"{count(len(titles), 'line')}, from {listing(titles[:1])}"
            self._note(f"left out the title above line {shape.header_line}: {shown}")

    def report(self, rows: int) -> None:
        """Once all lines are read."""
        if self.shape.syntax.stamped:
            self._note("left out the time that a terminal or logger put before each line")
        if self._first is None:
            return
        (number, line, fault), lines = self._first, self.lines[UNLIKE]
        if lines - self._excused > MOST_NOISE * (rows + lines + self.lines[COMMENTED]) and not self.text.live:
            share = f"{lines:,} of {rows + lines:,} lines are not rows, too many to leave out"
            raise self.text.bad_row(number, f"{fault} ({share})")
        self._note(f"left out {count(lines, 'line')} {UNLIKE}; the first is line {number}, {line}: {fault}")

    def _note(self, message: str) -> None:
        warn(f"{self.text.name}: {message}")


def _gist(line: str) -> str:
    return re.sub(r"0x\w+|\d+", "0", line.strip())
