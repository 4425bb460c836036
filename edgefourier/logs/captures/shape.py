"""A log in text is lines of one shape among lines of noise."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from edgefourier.logs.captures.syntax import COMMENT, Syntax
from edgefourier.logs.cells import is_no_reading, is_value, is_word, parse_number
from edgefourier.text import listing

# Two fractions run together, or a control character.
_GARBLED = re.compile(r"(?=.*\.)[-+]?[\d.]*(?:\.\d*\.|\d[-+]\d)[-+\d.]*|.*[\x01-\x08\x0e-\x1f\x7f].*")


@dataclass(frozen=True)
class Shape:
    syntax: Syntax
    decimal: str
    cells: int
    """In most lines. Any past the last column are empty."""
    columns: tuple[str, ...]
    named: bool
    numeric: tuple[int, ...]
    """The columns that hold numbers in the first lines, less those of which the user says what they hold."""
    words: frozenset[str]
    """Those that rows hold there."""
    header_line: int = 1
    """Where the table begins."""
    first_line: int = 1
    """Where its data begin."""

    def fault(self, cells: Sequence[str]) -> str | None:
        """Why these cells are not a row, if they are not."""
        width = len(self.columns)
        if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
            keys = self.syntax.keys and f" with the keys {listing(self.syntax.keys)}"
            return f"expected {width} cells{keys or f', found {len(cells)}'}"
        try:
            sum(map(float, map(cells.__getitem__, self.numeric)))  # Most rows need no closer look.
            return None
        except ValueError:
            strays = self.strays(cells)
        # One word among a row's readings is for the user to judge. A message has little in common with a row.
        values = sum(is_value(cell, self.decimal) for cell in cells)
        is_message = len(strays) > values and self.words.isdisjoint(map(str.strip, cells))
        for at in strays:
            if is_message or COMMENT.match(cells[0]) or _GARBLED.fullmatch(cells[at].strip()):
                return f"{listing([cells[at].strip()])} in column {self.columns[at]!r} is not a number"
        return None

    def strays(self, cells: Sequence[str]) -> list[int]:
        """The columns of numbers in which these cells have a word."""
        return [at for at in self.numeric if at < len(cells) and _is_stray(cells[at], self.decimal)]

    def is_title(self, cells: Sequence[str]) -> bool:
        """A new word and then mostly empty cells, as a spreadsheet pads a title."""
        sparse = 2 * sum(map(bool, cells[1:])) < min(self.cells, len(cells)) - 1
        names_all_numbers = sparse and cells[1] and 0 < len(self.numeric) == len(self.strays(cells))
        return sparse and not names_all_numbers and is_word(cells[0]) and cells[0] not in self.words

    def is_header(self, cells: Sequence[str]) -> bool:
        """As it comes again after a restart."""
        names = self.columns
        return self.named and cells[0].strip() == names[0] and tuple(map(str.strip, cells[: len(names)])) == names

    def reorders(self, cells: Sequence[str]) -> bool:
        """Whether these are the columns' names in another order, as after a change to the sketch."""
        names = tuple(map(str.strip, cells))
        return self.named and names != self.columns and sorted(names) == sorted(self.columns)

    def ends_inside_a_number(self, cells: Sequence[str]) -> bool:
        """As in `-`, `1.5e` or `na`."""
        last = cells[-1].strip()
        is_start = is_value(f"{last}0", self.decimal) or last.lower().lstrip("-") in ("n", "na", "i", "in", "o", "ov")
        return is_start and len(cells) - 1 in self.numeric and _is_stray(last, self.decimal)


def _is_stray(cell: str, decimal: str) -> bool:
    return parse_number(cell, decimal) is None and not is_no_reading(cell)
