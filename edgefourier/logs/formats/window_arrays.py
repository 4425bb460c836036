"""An array of windows as a log of samples, in which each window is a recording."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.cells import mark, spell
from edgefourier.logs.formats.table import Table
from edgefourier.logs.schema import Block, Log, Schema


@dataclass(frozen=True, eq=False, kw_only=True)
class WindowArray(Table):
    length: int
    """Of a window, in rows."""
    groups: NDArray[np.int64] | None = None
    """One for each window."""


def window_array(windows: Any, labels: Any = None, groups: Any = None) -> WindowArray:
    """From windows by samples by channels, and a label and a group for each window."""
    count, length, channels = (windows := np.asanyarray(windows)).shape
    for name, given in ("labels", labels), ("groups", groups):
        if given is not None and (isinstance(given, str) or np.shape(given) not in ((count,), (count, 1))):
            raise EdgefourierError(f"{count} windows need as many {name}, in an array or a list")
    labels = np.full(count, np.nan) if labels is None else labels
    each = np.repeat(np.asarray(labels, None if hasattr(labels, "__array__") else object), length)
    marks = None if groups is None else np.array([mark(spell(group)) for group in np.ravel(groups)], np.int64)
    return WindowArray(windows.reshape(count * length, channels), each, length=length, groups=marks)


@dataclass(frozen=True)
class WindowArrayLog:
    rows: Log
    source: WindowArray

    @property
    def name(self) -> str:
        return "the array"

    @property
    def schema(self) -> Schema:
        return self.rows.schema

    def blocks(self) -> Iterator[Block]:
        start, groups = 0, self.source.groups
        for block in self.rows.blocks():
            windows = np.arange(start, start := start + len(block)) // self.source.length
            yield replace(block, groups=None if groups is None else groups[windows], recordings=windows, takes=windows)
