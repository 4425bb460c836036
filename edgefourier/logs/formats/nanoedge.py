"""A whole window on each line, with no header and the channels interleaved, as NanoEdge AI Studio keeps signals."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from edgefourier.logs.chunks import Chunk, ColumnKind, Reader
from edgefourier.logs.columns.kinds import not_a_number
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.schema import default_names

_LEAST_CELLS = 32  # a line of fewer is more likely one sample of so many channels


def as_samples(reader: Reader, options: ReadOptions) -> Reader:
    """The reader with a row for each sample, if its lines are windows."""
    width, window = len(reader.columns), options.sampling.window if options.sampling else 0
    if not window or reader.named or reader.window or width % window or width < _LEAST_CELLS:
        return reader

    def chunks(_: Collection[int]) -> Iterator[Chunk]:
        for chunk in reader.chunks(()):
            lines = np.empty((len(chunk), width))
            for at in range(width):
                lines[:, at], words = chunk.numbers(at)
                for word in words:
                    raise not_a_number(reader.columns[at], reader.locate(chunk, at, word), word)
            files = None if chunk.files is None else chunk.files.repeat(window)
            columns = list(lines.reshape(-1, width // window).T)
            yield Chunk(columns, np.repeat(chunk.places, window), marks=chunk.marks, files=files)

    numbers = dict.fromkeys(range(width // window), ColumnKind.NUMBER)
    return replace(reader, columns=default_names(len(numbers)), declared=numbers, window=window, chunks=chunks)
