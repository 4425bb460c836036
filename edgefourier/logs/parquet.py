"""Parquet, through DuckDB."""

import glob
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import block_rows
from edgefourier.logs.sheet import Cells, Chunk, Kind, Sheet

_FILE = "read_parquet($path, hive_partitioning = false, file_row_number = true)"
# Each query decodes its row group from the start, so it fetches several chunks.
_CHUNKS_PER_QUERY = 8


def open_parquet(path: Path) -> Sheet:
    # DuckDB takes a path as a pattern or a URL; absolute and escaped, it can only be this file.
    pattern = glob.escape(str(path.absolute()))
    with _cursor(str(path)) as cursor:
        *described, _ = cursor.execute(f"DESCRIBE FROM {_FILE}", {"path": pattern}).fetchall()
        [(rows,)] = cursor.execute(f"SELECT count(*) FROM {_FILE}", {"path": pattern}).fetchall()
    types = tuple(column[1] for column in described)
    return _Parquet(
        name=str(path),
        # pandas saves a frame's index under such a name.
        columns=tuple("" if name.startswith("__index_level_") else name.strip() for name, *_ in described),
        declared={at: Kind.TIMESTAMP for at, name in enumerate(types) if name.startswith(("DATE", "TIME", "INTERVAL"))},
        pattern=pattern,
        types=types,
        rows=rows,
    )


@dataclass(frozen=True, kw_only=True)
class _Parquet(Sheet):
    pattern: str
    types: tuple[str, ...]
    rows: int

    def chunks(self, verbatim: Collection[int]) -> Iterator[Chunk]:
        selected = ", ".join(f"{self._select(at, at in verbatim)} AS c{at}" for at in range(len(self.types)))
        query = f"SELECT {selected} FROM {_FILE} WHERE file_row_number >= $start AND file_row_number < $stop"
        step = block_rows(len(self.types))
        for start in range(0, self.rows, step * _CHUNKS_PER_QUERY):
            stop = min(self.rows, start + step * _CHUNKS_PER_QUERY)
            with _cursor(self.name) as cursor:
                fetched = cursor.execute(query, {"path": self.pattern, "start": start, "stop": stop}).fetchnumpy()
            for at in range(0, stop - start, step):
                columns = [_cells(np.ma.asarray(column[at : at + step])) for column in fetched.values()]
                yield Chunk(columns, range(start + 1, stop + 1)[at : at + step])

    def _select(self, position: int, verbatim: bool) -> str:
        """Columns are picked by position, so no name enters the SQL."""
        column, name = f"#{position + 1}", self.types[position]
        if name in ("FLOAT", "DOUBLE"):
            return column
        if name == "BOOLEAN":
            return f"CASE {column} WHEN true THEN 'True' WHEN false THEN 'False' END"
        is_number = name.endswith(("INT", "INTEGER")) and not verbatim
        return f"{column}::{'DOUBLE' if is_number else 'VARCHAR'}"


def _cells(column: "np.ma.MaskedArray[Any, Any]") -> Cells:
    filled: NDArray[Any] = column.filled(np.nan if column.dtype.kind == "f" else "")
    return filled if filled.dtype.kind == "f" else list(filled)


@cache
def _database() -> duckdb.DuckDBPyConnection:
    """One a process, since a connection costs more than reading a small file."""
    return duckdb.connect(
        config={
            "threads": 1,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": "",
        }
    )


@contextmanager
def _cursor(name: str) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with _database().cursor() as cursor:
            # DuckDB would draw it on standard output, among the predictions.
            cursor.execute("SET enable_progress_bar = false")
            yield cursor
    except duckdb.Error as error:
        raise EdgefourierError(f"cannot read {name} as Parquet: {str(error).splitlines()[0]}") from error
