"""Any log as a CSV file."""

import csv
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import Input, Log


def write_csv(log: Log, path: str | PathLike[str]) -> None:
    """Write a file that reads back, under the log's schema, as the same rows. Unknown classes are left blank."""
    schema = log.schema
    labels = np.array([*schema.classes, ""], object)
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*(column.name for column in schema.inputs), schema.label])
        for block in log.blocks():
            columns = map(_cells, schema.inputs, block.x.T)
            writer.writerows(zip(*columns, labels[np.maximum(block.y, -1)], strict=True))


def _cells(column: Input, values: NDArray[np.float32]) -> list[str]:
    missing = np.isnan(values)
    if column.categories:
        texts = np.array(column.categories)[np.where(missing, 0, values).astype(np.intp)]
    else:
        texts = values.astype(str)
    cells: list[str] = np.where(missing, "?", texts).tolist()
    return cells
