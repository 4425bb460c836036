"""Single rows in memory, numbered as a table's are but without the cost of making one."""

import struct
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from math import nan
from operator import itemgetter
from typing import Any

import numpy as np

from edgefourier.logs.cells import Vocabulary, is_missing, parse_number, spell
from edgefourier.logs.columns.matching import match_columns
from edgefourier.logs.formats.table import Table, open_table
from edgefourier.logs.options import DEFAULT_OPTIONS
from edgefourier.logs.schema import MAX_CATEGORIES, Schema

_NUMBERS = frozenset({float, int, np.float64, np.float32, np.int64, np.int32, np.int16})
_LISTED_AS_THEY_READ = "dfbhilqBHILQO"  # `tolist` would turn a date into a number, and lengthen a float16
_LAYOUTS = 16

Layout = tuple[Hashable, ...] | int
"""A row's keys, or how many values it has."""
Pick = Callable[[Any], Sequence[Any]]


class RowReader:
    """Remembers where a schema's inputs stand among a row's keys. It takes only rows that need no comment."""

    def __init__(self, schema: Schema) -> None:
        named = [column for column in schema.inputs if column.name]
        self._pack = struct.Struct("".join("f" if column.name else "4x" for column in schema.inputs)).pack
        self._picker = lru_cache(_LAYOUTS)(partial(_picker, schema))
        self._layout: Layout | None = None
        self._pick: Pick = list
        self._categorical: list[tuple[int, Callable[[Any], float]]] = [
            (at, lru_cache(2 * MAX_CATEGORIES, typed=True)(partial(_category, Vocabulary(column.categories))))
            for at, column in enumerate(named)
            if column.categories
        ]

    def read(self, row: Any) -> bytes | None:
        """A dict, a list or an array as native floats, in which an input that has no name, and so no use, is 0.

        None leaves the row to `open_log`, which has the errors and the warnings.
        """
        kind, checked = type(row), False
        layout: Layout
        if kind is dict:
            layout = tuple(row)
        elif kind is np.ndarray and row.ndim == 1 and (code := row.dtype.char) in _LISTED_AS_THEY_READ:
            layout, row, checked = len(row), row.tolist(), code != "O"
        elif kind is list or kind is tuple:
            layout = len(row)
        else:
            return None
        try:
            if layout != self._layout:
                self._pick, self._layout = self._picker(layout), layout
            values = self._pick(row)
            if self._categorical:
                values = [*values]
                for at, number in self._categorical:
                    values[at] = number(values[at])
            if checked or _NUMBERS.issuperset(map(type, values)):
                return self._pack(*values)
            return self._pack(*map(_number, values))
        except (ValueError, TypeError, OverflowError, struct.error):
            return None


def _picker(schema: Schema, layout: Layout) -> Pick:
    """Gives the named inputs' cells, in order."""
    keys = range(layout) if isinstance(layout, int) else layout
    row = [nan] * layout if isinstance(layout, int) else dict.fromkeys(layout)
    match = match_columns(open_table(Table([row], [nan]), None), schema, DEFAULT_OPTIONS)
    wanted = [keys[at] for at in match.inputs.values()]
    return itemgetter(*wanted) if len(wanted) > 1 else lambda cells: [cells[key] for key in wanted]


def _category(known: Vocabulary, cell: object) -> float:
    if (number := known.find(text := spell(cell).strip())) is None and not is_missing(text):
        raise ValueError(text)
    return nan if number is None else number


def _number(cell: Any) -> float:
    number: float | None = cell if type(cell) in _NUMBERS else parse_number(spell(cell))
    if number is None:
        raise ValueError(cell)
    return number
