"""How a delimited file is laid out, judged from its first lines."""

import csv
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.cells import is_timestamp, parse_number
from edgefourier.logs.textfile import TextFile

_HEAD_LINES = 100
_HEAD_CELLS = 5000
# The comma comes last and so loses ties: where another separator fits as well, commas are decimal marks.
_SEPARATORS = "\t;|,"
_DECIMAL_COMMA = re.compile(r"[-+]?(?:0,\d+|\d+,(?:\d\d?|\d{4,}))(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    header: tuple[str, ...] | None
    width: int
    first_line: int
    """Where the data begin."""


@dataclass(frozen=True)
class _Row:
    line: int
    next_line: int
    cells: list[str]


def split(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def find_layout(file: TextFile) -> Layout:
    """Raise, naming the option that settles it, where the first lines can be read in more than one way."""
    head = list(islice(((number, line) for number, line in file.lines() if line.strip()), _HEAD_LINES))
    separator = _separator(file, [line for _, line in head])
    try:
        rows = list(_rows(head, separator))
    except csv.Error as error:
        raise EdgefourierError(f"{file.path} does not begin like a CSV file: {error}") from error
    if not rows:
        raise EdgefourierError(f"{file.path} is empty")
    width = _usual(len(row.cells) for row in rows)
    first, *rest = _below_titles(file, rows, width)
    body = [row.cells for row in rest if row.cells != first.cells and len(row.cells) >= width]
    body = body[: max(10, _HEAD_CELLS // width)]
    decimal = _decimal(file, separator, [first.cells, *body])
    has_header = _is_header(file, first, body, decimal) if file.options.header is None else file.options.header
    if not has_header:
        return Layout(separator, decimal, None, width, first.line)
    header = [""] * _has_row_names(first.cells, body) + first.cells
    while not header[-1]:
        header.pop()
    return Layout(separator, decimal, tuple(header), len(header), first.next_line)


def _rows(head: list[tuple[int, str]], separator: str) -> Iterator[_Row]:
    numbers: list[int] = []

    def lines() -> Iterator[str]:
        for number, line in head:
            numbers.append(number)
            yield line

    for cells in split(lines(), separator):
        if any(stripped := [cell.strip() for cell in cells]):
            yield _Row(numbers[0], numbers[-1] + 1, stripped)
        numbers.clear()


def _usual(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def _separator(file: TextFile, lines: list[str]) -> str:
    if (given := file.options.separator) is not None:
        separator = "\t" if given in ("tab", r"\t") else given
        if len(separator) != 1 or separator in '"\r\n':
            raise EdgefourierError(f"--separator takes one character or the word tab, not {given!r}")
        return separator
    # Neither what is quoted nor a tab that only pads a separator counts.
    bare = [re.sub(r'"[^"]*"|(?<=[,;])\t+', "", line) for line in lines]

    def lines_that_agree(separator: str) -> int:
        return max(Counter(line.count(separator) for line in bare if separator in line).values(), default=0)

    best = max(_SEPARATORS, key=lines_that_agree)
    return best if lines_that_agree(best) else ","


def _below_titles(file: TextFile, rows: list[_Row], width: int) -> list[_Row]:
    def is_word(cell: str) -> bool:
        return parse_number(cell) is None and not is_timestamp(cell)

    def is_title(cells: list[str], below: list[str]) -> bool:
        alone = width > 1 and not any(cells[1:]) and (width > 2 or len(cells) == 1)
        # Such as group names that each span several columns.
        above_names = "" in cells and len(set(below)) >= sum(map(bool, cells)) + 2 and all(map(is_word, below))
        return above_names or ((alone or 2 * len(cells) <= width) and is_word(cells[0]))

    titles = 0
    while titles + 1 < len(rows) and is_title(rows[titles].cells, rows[titles + 1].cells):
        titles += 1
    if titles:
        warnings.warn(f"{file.path}: left out the title above line {rows[titles].line}", EdgefourierWarning, 2)
    return rows[titles:]


def _decimal(file: TextFile, separator: str, rows: list[list[str]]) -> str:
    if (given := file.options.decimal) is not None:
        if given not in (".", ","):
            raise EdgefourierError(f"--decimal takes . or , and not {given!r}")
        return given
    if separator == ",":
        return "."
    cells = {cell for row in rows for cell in row}
    has_points = any("." in cell and parse_number(cell) is not None for cell in cells)
    return "," if not has_points and any(map(_DECIMAL_COMMA.fullmatch, cells)) else "."


def _is_header(file: TextFile, first: _Row, body: list[list[str]], decimal: str) -> bool:
    def is_value(cell: str) -> bool:
        number = parse_number(cell, decimal)
        return is_timestamp(cell) if number is None else not math.isnan(number)

    values = [cell for cell in first.cells if is_value(cell)]
    words = [
        (cell, {row[at] for row in body if at < len(row)})
        for at, cell in enumerate(first.cells)
        if parse_number(cell, decimal) is None and not is_timestamp(cell)
    ]
    recurring = sum(word in below for word, below in words)
    above_values = sum(word not in below and any(map(is_value, below)) for word, below in words)
    # pandas writes 0,1,2 above the columns of a frame that has no names, but data may begin so too.
    numbered = len(values) > 2 and values == [str(position) for position in range(len(values))]
    if above_values > len(values) or (not values and 2 * recurring < len(words)):
        return True
    if numbered and words and not recurring:
        return True
    if recurring == len(words) and not numbered:
        warnings.warn(f"{file.path} has no header, so its columns are called x0, x1, ...", EdgefourierWarning, 2)
        return False
    raise file.error(first.line, "this could be column names or a row of data; pass --header or --no-header")


def _has_row_names(header: Sequence[str], body: list[list[str]]) -> bool:
    """R begins each row with a distinct name, and writes no header cell for it."""
    if not body or any(len(row) != len(header) + 1 for row in body) or not any(row[-1] for row in body):
        return False
    names = [row[0] for row in body]
    if all(name.isdecimal() for name in names):
        return len(set(names)) == len(names)
    return len(set(names)) == len(names) and all(parse_number(name) is None for name in names)
