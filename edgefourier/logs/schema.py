"""What a log is to the rest of the package: a schema, and blocks of rows numbered by it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

MAX_INPUTS = 8192
MAX_CLASSES = 255
MAX_CATEGORIES = 1024

TAKES_PER_LOG = 1 << 32
"""A log's takes are numbered in order from its own multiple of this."""

UNLABELLED = -1
UNKNOWN_CLASS = -2
"""A label that is not among the schema's classes: never learnt from, and always a miss when scored."""


@dataclass(frozen=True)
class Input:
    """One column. A model may leave the name of an input that it does not use empty; it then reads as missing."""

    name: str
    categories: tuple[str, ...] = ()
    """Empty for a numeric input."""


@dataclass(frozen=True)
class Schema:
    """The numbering of inputs, categories and classes that logs, models and firmware share."""

    inputs: tuple[Input, ...]
    label: str
    classes: tuple[str, ...]
    notes: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What a model remembers for the host alone, by the keys in `model.names.NOTES`. No answer depends on it."""


@dataclass(frozen=True)
class Block:
    """Consecutive rows of one log."""

    x: NDArray[np.float32]
    """Rows by inputs, C order. A category is its number; a missing value or an unseen category is NaN."""
    y: NDArray[np.int32]
    """Each row's class number, `UNLABELLED` or `UNKNOWN_CLASS`."""
    groups: NDArray[np.int64] | None = None
    """If `--group` names a column: a number for each row that is the same wherever its group is, in any log."""
    recordings: NDArray[np.int64] | None = None
    """A number for each row that changes where the signal breaks: between takes, and at a dropout within one."""
    takes: NDArray[np.int64] | None = None
    """A number for each row that is the same wherever its take is, in any log, and differs between takes.

    A take is what was recorded in one go. None, as from a generator, means that the log is one take.
    """

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Block":
        return Block(self.x[rows], self.y[rows], *(None if marks is None else marks[rows] for marks in self.marks))

    @property
    def marks(self) -> tuple[NDArray[np.int64] | None, ...]:
        return self.groups, self.recordings, self.takes


class Log(Protocol):
    """One stream in time order, which can be read any number of times and sent to another process."""

    @property
    def name(self) -> str: ...

    @property
    def schema(self) -> Schema: ...

    def blocks(self) -> Iterator[Block]: ...


@dataclass(frozen=True)
class MemoryLog:
    """A `Log` over one block, handed out in views of bounded size."""

    schema: Schema
    block: Block
    name: str = "memory"

    def blocks(self) -> Iterator[Block]:
        step = block_rows(len(self.schema.inputs))
        for start in range(0, len(self.block), step):
            yield self.block[start : start + step]


def concatenate(blocks: list[Block]) -> Block:
    """Join at least one block. Those that have rows must all have groups, or none, and so for the other marks."""
    each = [[marks for marks in kind if marks is not None] for kind in zip(*(b.marks for b in blocks), strict=True)]
    x, y = np.concatenate([block.x for block in blocks]), np.concatenate([block.y for block in blocks])
    return Block(x, y, *(np.concatenate(marks) if marks else None for marks in each))


DEFAULT_LABEL = "label"
BLOCK_CELLS = 1 << 19


def default_names(count: int) -> tuple[str, ...]:
    """What columns are called when nothing names them."""
    return tuple(f"x{position}" for position in range(count))


def block_rows(columns: int) -> int:
    """How many rows of this width a block may hold."""
    return max(1, BLOCK_CELLS // max(1, columns))
