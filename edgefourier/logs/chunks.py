"""What every format is read into, before a schema numbers it: named columns, a chunk of rows at a time."""

import difflib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.cells import composed, float_may_read, is_missing, parse_number, spell, unit_of
from edgefourier.logs.options import ReadOptions
from edgefourier.text import listing


class Coded(NamedTuple):
    """A column of text as its distinct words, without the spaces round them, and each row's number among them."""

    codes: NDArray[np.integer[Any]]
    words: list[str]


Cells = NDArray[np.number[Any]] | Coded | Sequence[str]
TAKE, GAP = "take", "gap"
"""The comments with which `record` marks where a run begins, and where the board fell silent."""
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
    places: Sequence[int] | NDArray[np.int64]
    """Each row's line in a text file, or else its number, from 1."""
    decimal: str = "."
    open_ended: bool = False
    """No line end follows the last cell, so it may have been cut short."""
    marks: Sequence[tuple[int, str]] = ()
    """The place of each `TAKE` and `GAP` since the chunk before."""
    files: NDArray[np.int64] | None = None
    """Each row's number among the reader's files, if it has several."""
    groups: Coded | None = None
    """If they are given apart from the columns."""

    def __len__(self) -> int:
        return len(self.places)

    def coded(self, column: int) -> Coded:
        """A column as written, without the spaces round each cell."""
        cells = self.columns[column]
        if isinstance(cells, np.ndarray):
            values, codes = np.unique(cells, return_inverse=True)
            return Coded(codes, list(map(spell, values)))
        return cells if isinstance(cells, Coded) else encode(cells)

    def texts(self, column: int) -> list[str]:
        codes, words = self.coded(column)
        return list(np.array(words, object)[codes])

    def counts(self, column: int) -> Counter[str]:
        codes, words = self.coded(column)
        return +Counter(dict(zip(words, np.bincount(codes, minlength=len(words)).tolist(), strict=True)))

    def numbers(self, column: int, unit: str = "") -> tuple[NDArray[np.float64], Counter[str]]:
        """A column's values, NaN where there is no number, and the words among them in order of appearance.

        A number may have this `unit` after it.
        """
        cells = self.columns[column]
        if isinstance(cells, np.ndarray):
            return cells.astype(np.float64, copy=False), Counter()
        if not isinstance(cells, Coded) and float_may_read("".join(cells), self.decimal):
            pointed = cells if self.decimal == "." else [cell.replace(",", ".") for cell in cells]
            try:
                return np.fromiter(map(float, pointed), np.float64, len(cells)), Counter()
            except ValueError:
                pass
        codes, texts = self.coded(column)
        bare = [text.removesuffix(unit) if unit and unit_of(text, self.decimal) == unit else text for text in texts]
        numbers = [parse_number(text, self.decimal) for text in bare]
        words = {texts[code]: rows for code, rows in enumerate(np.bincount(codes).tolist()) if numbers[code] is None}
        return np.array(numbers, np.float64)[codes], +Counter(words)

    def shared_unit(self, values: NDArray[np.float64], words: Counter[str]) -> str:
        """Of what `numbers` gave: the unit that most words end in, if no number goes without. Otherwise empty."""
        if not (any(unit_of(word, self.decimal) for word in islice(words, 10)) and np.isnan(values).all()):
            return ""
        units = Counter[str]()
        for word, count in words.items():
            units[unit_of(word, self.decimal)] += count
        [(unit, count)] = units.most_common(1)
        return unit if 2 * count > words.total() else ""


Chunks = Callable[[Collection[int]], Iterator[Chunk]]


def spread(values: NDArray[Any], starts: NDArray[np.intp], rows: int) -> NDArray[Any]:
    """For each row, the value of the run that it is in. One run costs no memory."""
    return np.broadcast_to(values[0], rows) if len(values) == 1 else values.repeat(np.diff(starts, append=rows))


def run_starts(values: NDArray[Any], before: object = None) -> NDArray[np.intp]:
    """The rows whose value is not that of the row before."""
    return np.flatnonzero(np.append(values[:1] != before, values[1:] != values[:-1]))


def encode(texts: Sequence[str]) -> Coded:
    numbers: dict[str, int] = {}
    places = {text: numbers.setdefault(text.strip(), len(numbers)) for text in dict.fromkeys(texts)}
    return Coded(np.fromiter(map(places.__getitem__, texts), np.intp, len(texts)), list(numbers))


@dataclass(frozen=True, kw_only=True)
class Reader:
    """A source whose columns are known."""

    chunks: Chunks = field(repr=False)
    """Gives all rows, in order. The columns that it is given keep their spelling: `007` does not become 7."""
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
    costly: bool = False
    """Its rows take longer to parse again than to keep."""
    files: tuple[tuple[str, int], ...] = ()
    """If it reads several files as one: each one's name, and what its places are counted on from."""
    window: int = 0
    """If its rows came as separate windows, the rows in each."""
    is_windows: bool = False
    """They came as an array in memory, where nothing tells which are of one take."""
    is_live: bool = False
    """Its rows come as they are printed, so one bad cell ends nothing."""
    clock_seconds: float | None = None
    """In a unit of its clock, if the format states that."""
    rates: dict[str, float] = field(default_factory=dict, compare=False)
    """Samples a second, by the place that states them. It is whole once all chunks have been read."""
    dropped: dict[str, int] = field(default_factory=dict, compare=False)
    """How many lines are not rows, by reason. So is this."""

    @cached_property
    def names(self) -> "Names":
        """Of its own columns, which labels that were given apart are not."""
        return Names(self.columns[:-1] if self.labels_apart else self.columns, self.name)

    def markers(self, options: ReadOptions) -> dict[str, int]:
        """The columns of `--group` and `--recording`, by flag. An absent one raises."""
        return {flag: self.names.require(name, f"for --{flag}") for flag, name in options.markers.items()}

    def has(self, text: str) -> bool:
        """Whether a cell with this text holds a class or a category."""
        return text in self.literal or not is_missing(text)

    def locate(self, chunk: Chunk, column: int, text: str) -> str:
        """Where a text first stands in a column, for a message."""
        name, before = self.origin(chunk, row := chunk.texts(column).index(text))
        return f"{name}, {self.unit} {chunk.places[row] - before}"

    def origin(self, chunk: Chunk, row: int) -> tuple[str, int]:
        """A row's entry in `files`."""
        return (self.name, 0) if chunk.files is None else self.files[chunk.files[row]]


class Names:
    """Finds columns by name: exactly, or else in any letter case."""

    def __init__(self, names: Sequence[str], source: str) -> None:
        self._names, self._source = names, source

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self._names):
            if name:
                positions.setdefault(composed(name.casefold()), []).append(position)
        return positions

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
