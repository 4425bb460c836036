"""Parquet, and the typed columns that it shares with Arrow's data frames."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import interchange, parquet, types

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.text import Text
from edgefourier.logs.chunks import Cells, Chunk, ColumnKind, OnDemand, Reader
from edgefourier.logs.formats.arrow import CODED_TEXT, as_cells
from edgefourier.logs.schema import block_rows

_TEXTS = pa.string(), pa.large_string()


def open_parquet(given: Text) -> Reader:
    with _opened(path := given.name) as file:
        schema = file.schema_arrow
    frame = schema.pandas_metadata or {}
    # Parquet itself keeps only categories that are text.
    coded = {column["field_name"] for column in frame.get("columns", ()) if column["pandas_type"] == "categorical"}
    columns = tuple("" if name.startswith("__index_level_") else name.strip() for name in schema.names)
    categories = {at: ColumnKind.CATEGORY for at, name in enumerate(schema.names) if name in coded}
    index = frozenset(at for at, name in enumerate(schema.names) if name in frame.get("index_columns", ()))

    def cells(batch: Any, verbatim: Collection[int], at: int) -> Cells:
        return typed_cells(path, columns[at], batch.column(at), at in verbatim)

    def chunks(verbatim: Collection[int]) -> Iterator[Chunk]:
        # Labels and categories stay numbered, as the file has them.
        first, words = 1, [own.name for at, own in enumerate(schema) if at in verbatim and own.type in _TEXTS]
        with _opened(path, words) as file:
            for batch in file.iter_batches(block_rows(min(len(columns), 512)), use_threads=False):
                yield Chunk(OnDemand(partial(cells, batch, verbatim)), range(first, first := first + len(batch)))

    return Reader(name=path, columns=columns, declared=declared_kinds(schema) | categories, index=index, chunks=chunks)


def as_arrow(frame: Any) -> Any:
    """Any data frame that follows the Arrow or the interchange protocol."""
    try:
        if hasattr(frame, "__arrow_c_stream__"):
            return pa.RecordBatchReader.from_stream(frame).read_all()
        return interchange.from_dataframe(frame)
    except pa.ArrowException as error:
        raise EdgefourierError(f"cannot read this {type(frame).__name__} as a table: {error}") from error


def declared_kinds(schema: Any) -> dict[int, ColumnKind]:
    kinds = {at: ColumnKind.CATEGORY for at, kind in enumerate(schema.types) if types.is_dictionary(kind)}
    return kinds | {at: ColumnKind.TIMESTAMP for at, kind in enumerate(schema.types) if types.is_temporal(kind)}


def typed_cells(source: str, name: str, column: Any, verbatim: bool) -> Cells:
    """Raise, naming the column, if its cells are not single numbers or texts."""
    kind = column.type
    if types.is_floating(kind) or (verbatim and kind == CODED_TEXT):
        return as_cells(column)
    if types.is_integer(kind) and not verbatim:
        return as_cells(column.cast(pa.float64(), safe=False))
    if types.is_boolean(kind) or isinstance(kind, pa.BaseExtensionType):
        return ["" if value is None else str(value) for value in column.to_pylist()]
    if types.is_dictionary(kind):
        # Arrow cannot decode views of text, in which polars keeps its categories.
        values = pa.string() if types.is_string_view(kind.value_type) else kind.value_type
        return typed_cells(source, name, column.cast(pa.dictionary(kind.index_type, values)).cast(values), verbatim)
    try:
        # A time zone would need a database of them, and no more than the order of the times is used.
        return as_cells(
            (column.cast(pa.timestamp(kind.unit)) if types.is_timestamp(kind) else column).cast(pa.string())
        )
    except pa.ArrowException as error:
        raise EdgefourierError(
            f"{source}: column {name!r} holds {kind}, which is neither a number nor UTF-8 text; "
            f"give each value a column of its own, or pass --ignore {name!r}"
        ) from error


@contextmanager
def _opened(name: str, coded: Collection[str] = ()) -> Iterator[Any]:
    try:
        # Arrow would take a name for a URL if it could.
        with Path(name).open("rb") as file:
            yield parquet.ParquetFile(file, read_dictionary=coded)
    except (pa.ArrowException, OSError) as error:
        raise EdgefourierError(f"cannot read {name} as Parquet: {str(error).splitlines()[0]}") from error
