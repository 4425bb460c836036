"""Rows held in memory: an array, a data frame or dicts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.cells import spell
from edgefourier.logs.chunks import Cells, Chunk, ColumnKind, OnDemand, Reader
from edgefourier.logs.schema import DEFAULT_LABEL, block_rows, default_names


@dataclass(frozen=True, eq=False)
class Table:
    """A log in memory."""

    data: Any
    """A two-dimensional array, a data frame, or a sequence of dicts with one dict a row."""
    labels: Any = None
    """One label a row, None or NaN where there is none. Without them, the labels are a column of `data`."""

    def __post_init__(self) -> None:
        # At once, since a stream of Arrow batches can be read only once.
        if is_arrow_frame(self.data):
            from edgefourier.logs.formats.parquet import as_arrow

            object.__setattr__(self, "data", as_arrow(self.data))


def is_arrow_frame(data: object) -> bool:
    """pandas is read directly: its columns may mix types, which Arrow's cannot."""
    return not hasattr(data, "iloc") and (hasattr(data, "__arrow_c_stream__") or hasattr(data, "__dataframe__"))


def open_table(table: Table, label: str | None) -> Reader:
    """`label` names labels that are given apart from the data."""
    names, arrays, declared = _columns(table.data)
    columns = tuple(str(name).strip() for name in names) if names else default_names(len(arrays))
    if not arrays:
        raise EdgefourierError("the table is empty")
    if any(isinstance(array, np.ndarray) and array.dtype.kind == "c" for array in arrays):
        raise EdgefourierError("the table holds complex numbers; give their parts as separate columns")
    if isinstance(table.labels, str):
        raise EdgefourierError(f"y takes a label for each row; to name their column, pass label={table.labels!r}")
    if table.labels is not None:
        labels = _array(table.labels)
        if labels.shape not in ((len(arrays[0]),), (len(arrays[0]), 1)):
            raise EdgefourierError(f"{len(arrays[0])} rows need as many labels, not an array of shape {labels.shape}")
        own_name = getattr(table.labels, "name", None)
        columns += (label or (own_name if isinstance(own_name, str) else "") or DEFAULT_LABEL,)
        arrays.append(labels.ravel())
    apart = table.labels is not None
    return Arrays(
        name="the table", columns=columns, named=bool(names), declared=declared, labels_apart=apart, arrays=arrays
    )


@dataclass(frozen=True, kw_only=True)
class Arrays(Reader):
    arrays: list[Any] = field(repr=False, compare=False)
    """Of numpy or of Arrow."""

    def chunks(self, verbatim: Collection[int]) -> Iterator[Chunk]:
        places, step = range(1, len(self.arrays[0]) + 1), block_rows(len(self.arrays))
        for start in range(0, len(places), step):
            rows = slice(start, start + step)
            yield Chunk(OnDemand(partial(self._cells, rows, verbatim)), places[rows])

    def _cells(self, rows: slice, verbatim: Collection[int], at: int) -> Cells:
        array = self.arrays[at][rows]
        if isinstance(array, np.ndarray):
            return array if array.dtype.kind in "iuf" else [spell(_decoded(value)) for value in array]
        from edgefourier.logs.formats.parquet import typed_cells

        return typed_cells(self, at, array, at in verbatim)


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
