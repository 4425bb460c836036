"""Apache Arrow parses delimited text that has no noise. Here its arrays become a chunk's columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from edgefourier.logs.cells import spell
from edgefourier.logs.chunks import Cells, Coded, encode

CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


def parse(text: str, separator: str, numeric: Sequence[bool], decimal: str) -> list[Cells]:
    """The columns, or none unless each row is whole and has numbers where they belong."""
    data, types = text.encode(), {str(at): pa.float64() if is_so else CODED_TEXT for at, is_so in enumerate(numeric)}
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=list(types)),
            csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(
                check_utf8=False, column_types=types, null_values=["", "?", "NA"], decimal_point=decimal
            ),
        )
    except pa.ArrowInvalid:
        return []
    return [as_cells(column) for column in table.columns]


def as_cells(array: Any) -> Cells:
    """A column of numbers, of text or of coded text. A null is NaN, or empty."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        stripped, words = encode([*map(spell, array.dictionary.to_pylist()), *[""] * bool(array.null_count)])
        return Coded(stripped.astype(np.int32).take(_values(array.indices, -1)), words)
    if pa.types.is_floating(array.type):
        return _values(array, np.nan)
    return as_cells(array.dictionary_encode())


def _values(array: Any, null: float) -> NDArray[Any]:
    """Arrow's own `to_numpy` imports pandas wherever it is installed, which takes longer than reading most logs."""
    values: NDArray[Any] = np.from_dlpack(
        pa.Array.from_buffers(array.type, len(array), [None, array.buffers()[1]], 0, array.offset)
    )
    if not array.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")[array.offset :]
    return np.where(valid[: len(array)], values, null)
