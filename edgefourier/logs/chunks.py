"""What every format is read into, before a schema numbers it: named columns, a chunk of rows at a time."""

import difflib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.cells import composed, float_may_read, parse_number, spell, unit_of
from edgefourier.logs.options import ReadOptions
from edgefourier.text import listing

Cells = NDArray[np.number[Any]] | Sequence[str]
UNLIKE, COMMENTED = "unlike the rows", "of comment"
"""Why lines of noise are left out."""


class ColumnKind(Enum):
    NUMBER = "a number"
    CATEGORY = "a category"
    TIMESTAMP = "a timestamp"
    ROW_ID = "a row id"
    FREE_TEXT = "an id or free text"
    ORDER = "a clock or a counter, which would tell the classes by when they were recorded"
    BOOKKEEPING = "the database's own"


@dataclass(frozen=True)
class OnDemand:
    """Columns that are converted when asked for, so that one which cannot be read matters only if it is needed."""

    convert: Callable[[int], Cells]

    def __getitem__(self, column: int) -> Cells:
        return self.convert(column)


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows, by column. A reader gives none that is empty."""

    columns: Sequence[Cells] | OnDemand
    places: Sequence[int]
    """Each row's line in a text file, or else its number, from 1."""
    decimal: str = "."
    open_ended: bool = False
    """No line end follows the last cell, so it may have been cut short."""

    def __len__(self) -> int:
        return len(self.places)

    def texts(self, column: int) -> list[str]:
        """A column as written, without the spaces round each cell."""
        cells = self.columns[column]
        if isinstance(cells, np.ndarray):
            values, rows = np.unique(cells, return_inverse=True)
            return list(np.array([spell(value) for value in values], object)[rows])
        return list(map(str.strip, cells))

    def numbers(self, column: int) -> tuple[NDArray[np.float64], Counter[str]]:
        """A column's values, NaN where there is no number, and the words among them in order of appearance."""
        cells = self.columns[column]
        if isinstance(cells, np.ndarray):
            return cells.astype(np.float64, copy=False), Counter()
        if float_may_read("".join(cells), self.decimal):
            pointed = cells if self.decimal == "." else [cell.replace(",", ".") for cell in cells]
            try:
                return np.fromiter(map(float, pointed), np.float64, len(cells)), Counter()
            except ValueError:
                pass
        texts = self.texts(column)
        counts = Counter(texts)
        parsed = {text: parse_number(text, self.decimal) for text in counts}
        words = Counter({text: count for text, count in counts.items() if parsed[text] is None})
        return np.array([parsed[text] for text in texts], np.float64), words

    def shared_unit(self, values: NDArray[np.float64], words: Counter[str]) -> str:
        """Of what `numbers` gave: the unit that most words end in, if no number goes without. Otherwise empty."""
        if not (np.isnan(values).all() and any(unit_of(word, self.decimal) for word in islice(words, 10))):
            return ""
        units = Counter[str]()
        for word, count in words.items():
            units[unit_of(word, self.decimal)] += count
        [(unit, count)] = units.most_common(1)
        return unit if 2 * count > words.total() else ""

    def measures(self, column: int, unit: str) -> tuple[NDArray[np.float64], Counter[str]]:
        """`numbers`, once this unit, if there is one, is taken from each cell that has it."""
        if not unit:
            return self.numbers(column)
        bare = [text[: -len(unit)] if unit_of(text, self.decimal) == unit else text for text in self.texts(column)]
        return Chunk([bare], self.places, self.decimal).numbers(0)


@dataclass(frozen=True, kw_only=True)
class Reader(ABC):
    """A source whose columns are known. Each format subclasses it, and can be pickled."""

    name: str
    columns: tuple[str, ...]
    named: bool = True
    """False if `columns` are only default names."""
    declared: Mapping[int, ColumnKind] = field(default_factory=dict)
    """The columns whose kind the format states."""
    labels_apart: bool = False
    """The labels were given separately, and stand as the last column."""
    unit: str = "row"
    """What a chunk's places count."""
    printed: bool = False
    """Its cells are text that something printed, so a column's numbers may each have a unit after them."""
    literal: frozenset[str] = frozenset()
    """Words that the source gives as names, so that even `NA` is not missing."""
    index: frozenset[int] = frozenset()
    """Columns that a data frame kept as its index. They stand last, but are no likelier to be the label."""
    period: float | None = None
    """The seconds from row to row, if the format states them."""
    dropped: dict[str, int] = field(default_factory=dict, compare=False)
    """How many lines are not rows, by reason. It is whole once all chunks have been read."""

    @abstractmethod
    def chunks(self, verbatim: Collection[int]) -> Iterator[Chunk]:
        """All rows, in order. The `verbatim` columns keep their spelling: `007` does not become 7."""

    def markers(self, options: ReadOptions) -> dict[str, int]:
        """The columns of `--group` and `--recording`, by flag. An absent one raises."""
        names = Names(self.columns, self.name)
        return {flag: names.require(name, f"for --{flag}") for flag, name in options.markers.items()}

    def locate(self, chunk: Chunk, column: int, text: str) -> str:
        """Where a text first stands in a column, for a message."""
        return f"{self.name}, {self.unit} {chunk.places[chunk.texts(column).index(text)]}"


class Names:
    """Finds columns by name: exactly, or else in any letter case."""

    def __init__(self, names: Sequence[str], source: str) -> None:
        self._names, self._source = names, source
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            if name:
                self._positions.setdefault(composed(name.casefold()), []).append(position)

    def find_all(self, names: Collection[str]) -> set[int]:
        """Every column that goes by one of these names."""
        return {position for name in names for position in self._matches(name)}

    def find(self, name: str) -> int | None:
        matches = self._matches(name)
        if len(matches) > 1:
            raise EdgefourierError(f"{self._source} has {len(matches)} columns named {name!r}: rename all but one")
        return matches[0] if matches else None

    def require(self, name: str, purpose: str) -> int:
        position = self.find(name)
        if position is not None:
            return position
        if near := difflib.get_close_matches(name.casefold(), self._positions, n=1, cutoff=0.7):
            hint = f"did you mean {self._names[self._positions[near[0]][0]]!r}?"
        else:
            hint = f"its columns are {listing(self._names)}"
        raise EdgefourierError(f"{self._source} has no column {name!r} {purpose}; {hint}")

    def _matches(self, name: str) -> list[int]:
        name = name.strip()
        positions = self._positions.get(composed(name.casefold()), [])
        return [position for position in positions if self._names[position] == name] or positions
