"""Rows held in memory: an array, a data frame or dicts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.cells import spell
from edgefourier.logs.chunks import Cells, Chunk, Coded, ColumnKind, OnDemand, Reader, encode
from edgefourier.logs.schema import DEFAULT_LABEL, block_rows, default_names


@dataclass(frozen=True, eq=False)
class Table:
    """A log in memory."""

    data: Any
    """A two-dimensional array, a data frame, or a sequence of dicts with one dict a row."""
    labels: Any = None
    """One label a row, None or NaN where there is none. Without them, the labels are a column of `data`."""
    window: int = 0
    """If the rows are separate windows, one after another: the rows in each."""
    groups: Coded | None = None
    """One for each of those windows."""

    def __post_init__(self) -> None:
        # At once, since a stream of Arrow batches can be read only once.
        if is_arrow_frame(self.data):
            from edgefourier.logs.formats.parquet import as_arrow

            object.__setattr__(self, "data", as_arrow(self.data))


def window_table(windows: Any, labels: Any = None, groups: Any = None) -> Table:
    """From an array of windows by samples by channels, and a label and a group for each window."""
    count, length, channels = (windows := np.asanyarray(windows)).shape
    for name, given in ("labels", labels), ("groups", groups):
        if given is not None and (isinstance(given, str) or np.shape(given) not in ((count,), (count, 1))):
            raise EdgefourierError(f"{count} windows need as many {name}, in an array or a list")
    each = np.repeat(_array(np.full(count, np.nan) if labels is None else labels), length)
    coded = None if groups is None else encode(list(map(spell, np.ravel(groups))))
    return Table(windows.reshape(count * length, channels), each, length, coded)


def is_arrow_frame(data: object) -> bool:
    """pandas is read directly: its columns may mix types, which Arrow's cannot."""
    return not hasattr(data, "iloc") and (hasattr(data, "__arrow_c_stream__") or hasattr(data, "__dataframe__"))


def open_table(table: Table, label: str | None, name: str = "the table") -> Reader:
    """`label` names labels that are given apart from the data."""
    names, arrays, declared = _columns(table.data)
    columns = tuple(str(own).strip() for own in names) if names else default_names(len(arrays))
    if not arrays:
        raise EdgefourierError(f"{name} is empty")
    if any(isinstance(array, np.ndarray) and array.dtype.kind == "c" for array in arrays):
        raise EdgefourierError(f"{name} holds complex numbers; give their parts as separate columns")
    if isinstance(table.labels, str):
        raise EdgefourierError(f"y takes a label for each row; to name their column, pass label={table.labels!r}")
    if table.labels is not None:
        labels = _array(table.labels)
        if labels.shape not in ((len(arrays[0]),), (len(arrays[0]), 1)):
            raise EdgefourierError(f"{len(arrays[0])} rows need as many labels, not an array of shape {labels.shape}")
        own_name = getattr(table.labels, "name", None)
        columns += (label or (own_name if isinstance(own_name, str) else "") or DEFAULT_LABEL,)
        arrays.append(labels.ravel())
    is_windows = bool(table.window) and table.labels is not None

    def cells(rows: slice, verbatim: Collection[int], at: int) -> Cells:
        array = arrays[at][rows]
        if isinstance(array, np.ndarray):
            return array if array.dtype.kind in "iuf" else [spell(_decoded(value)) for value in array]
        from edgefourier.logs.formats.parquet import typed_cells

        return typed_cells(name, columns[at], array, at in verbatim)

    def chunks(verbatim: Collection[int]) -> Iterator[Chunk]:
        total, step, groups = len(arrays[0]), block_rows(len(arrays)), table.groups
        for start in range(0, total, step):
            rows = np.arange(start, min(start + step, total))
            own = groups and Coded(groups.codes[rows // table.window], groups.words)
            yield Chunk(OnDemand(partial(cells, slice(start, start + step), verbatim)), rows + 1, groups=own)

    apart, named = table.labels is not None, bool(names)
    return Reader(
        name=name,
        is_windows=is_windows,
        columns=columns,
        named=named,
        declared=declared,
        labels_apart=apart,
        window=table.window,
        chunks=chunks,
    )


def _columns(data: Any) -> tuple[list[Any], list[Any], dict[int, ColumnKind]]:
    """The names (none if the data have none), the values, and the kinds that a frame declares."""
    if is_arrow_frame(data):
        from edgefourier.logs.formats.parquet import declared_kinds

        return data.column_names, data.columns, declared_kinds(data.schema)
    if hasattr(data, "columns"):
        names = list(data.columns)
        series = [data.iloc[:, at] if hasattr(data, "iloc") else data[name] for at, name in enumerate(names)]
        dtypes = (str(getattr(column, "dtype", "")).lower() for column in series)
        declared = {at: ColumnKind.CATEGORY for at, dtype in enumerate(dtypes) if dtype.startswith("categor")}
        return [] if names == list(range(len(names))) else names, list(map(_array, series)), declared
    if isinstance(data, Sequence) and all(hasattr(row, "_asdict") for row in data):
        data = [row._asdict() for row in data]
    if isinstance(data, Sequence) and all(isinstance(row, Mapping) for row in data):
        names = list(dict.fromkeys(chain.from_iterable(data)))
        return names, [np.fromiter((row.get(name) for row in data), object, len(data)) for name in names], {}
    array = _array(data)
    if array.dtype.names and array.ndim == 1:
        return list(array.dtype.names), [array[name] for name in array.dtype.names], {}
    if array.ndim != 2:
        raise EdgefourierError(
            "a table must be a dense two-dimensional array, a data frame or a sequence of dicts; "
            f"this {type(data).__name__} has shape {array.shape}"
        )
    return [], list(array.T), {}


def _array(values: Any) -> NDArray[Any]:
    if np.ma.isMaskedArray(values):
        return np.where(values.mask, np.nan if values.dtype.kind in "iuf" else np.array(None), values.data)
    # Left to choose a type for a list, numpy would turn True into 1 beside numbers.
    return np.asarray(values, None if hasattr(values, "__array__") else object)


def _decoded(value: object) -> object:
    """scipy's ARFF reader and HDF5 give text as bytes."""
    return value.decode(errors="replace") if isinstance(value, bytes) else value
