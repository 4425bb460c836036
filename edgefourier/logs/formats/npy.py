"""NumPy's `.npy`: one channel, rows by columns, records, or windows by samples by channels. It is never unpickled."""

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.text import Text
from edgefourier.logs.chunks import Reader
from edgefourier.logs.formats.table import Table, open_table
from edgefourier.logs.schema import MAX_INPUTS


def open_npy(file: Text) -> Reader:
    path = file.name
    try:
        array = np.asarray(np.lib.format.open_memmap(path, "r"))
    except (ValueError, SyntaxError, OverflowError) as error:
        raise EdgefourierError(f"cannot read {path} as a NumPy array of numbers or text: {error}") from error
    if not (1 <= array.ndim <= 3 and array.size) or (array.ndim > 1 and array.shape[-1] > MAX_INPUTS + 1):
        raise EdgefourierError(
            f"{path} has the shape {array.shape}; save it as rows by columns, or as windows by samples by channels, "
            f"within the limit of {MAX_INPUTS:,} inputs"
        )
    rows = array if array.dtype.names else array.reshape(-1, array.shape[-1] if array.ndim > 1 else 1)
    return open_table(Table(rows, window=array.shape[1] if array.ndim == 3 else 0), None, path)
