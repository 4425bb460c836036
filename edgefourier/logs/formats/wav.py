"""WAV, through libsndfile. Samples of any depth are given on the scale of 16 bits, as firmware would push them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import soundfile

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.text import Text
from edgefourier.logs.chunks import Chunk, ColumnKind, Reader
from edgefourier.logs.schema import block_rows, default_names

MAX_CHANNELS = 64
_FULL_SCALE = 1 << 15


def open_wav(given: Text) -> Reader:
    with _opened(path := given.name) as file:
        channels, frames, rate = file.channels, file.frames, file.samplerate
    if channels > MAX_CHANNELS:
        raise EdgefourierError(f"{path} has {channels:,} channels, and the limit is {MAX_CHANNELS}")

    def chunks(_: Collection[int]) -> Iterator[Chunk]:
        with _opened(path) as file:
            first = 1
            while len(block := file.read(min(block_rows(channels), frames + 1 - first), "float32", True)):
                yield Chunk(list(block.T * _FULL_SCALE), range(first, first := first + len(block)))

    columns, numbers = default_names(channels), dict.fromkeys(range(channels), ColumnKind.NUMBER)
    return Reader(name=path, columns=columns, named=False, declared=numbers, rates={path: rate}, chunks=chunks)


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    try:
        with Path(path).open("rb") as data, soundfile.SoundFile(data.fileno(), closefd=False) as file:
            yield file
    except soundfile.LibsndfileError as error:
        raise EdgefourierError(f"cannot read {path} as WAV: {error.error_string}") from error
