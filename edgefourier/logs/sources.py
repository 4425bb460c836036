"""What can be read: tables in memory, and files with what their paths say of them."""

import os
import pickle
import weakref
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from edgefourier.logs.chunks import Chunk, Chunks, Reader
from edgefourier.logs.formats.table import Table

_SPOOL_MEMORY, _SPOOL_DISK = 1 << 24, 1 << 31


@dataclass(frozen=True)
class LogFile:
    path: str
    size: int
    """The bytes to read, so that every pass has the same rows although a logger still adds to the file."""
    label: str | tuple[tuple[str, int, int], ...] | None = None
    """Of every row; or of each part, with its first and last row, counted from 0."""
    group: str | None = None
    take: str | None = None
    sensors: tuple[tuple[str, "LogFile"], ...] = ()
    """If each sensor has a file of its own: all of those, by name."""
    exported: bool = False
    """By Edge Impulse, whose `timestamp` is in milliseconds."""

    def absolute(self) -> "LogFile":
        sensors = tuple((name, file.absolute()) for name, file in self.sensors)
        return replace(self, path=str(Path(self.path).absolute()), sensors=sensors)


class Spool:
    """Keeps parsed rows in a temporary file, so that text is parsed once however many passes read it."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_SPOOL_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.is_full = False

    def keep(self, reader: Reader) -> tuple[Reader, Reader]:
        """A reader that fills the spool, and one that reads from it afterwards."""
        offsets: list[int] = []
        filling = replace(reader, chunks=partial(self._write, reader.chunks, offsets))
        return filling, replace(reader, chunks=partial(self._read, offsets))

    def _write(self, chunks: Chunks, offsets: list[int], verbatim: Collection[int]) -> Iterator[Chunk]:
        for chunk in chunks(verbatim):
            try:
                if not self.is_full:
                    offsets.append(self._file.seek(0, os.SEEK_END))
                    pickle.dump(chunk, self._file, pickle.HIGHEST_PROTOCOL)
                    self._file.flush()
                    self.is_full = offsets[-1] > _SPOOL_DISK
            except OSError:
                self.is_full = True
            yield chunk

    def _read(self, offsets: list[int], _: Collection[int]) -> Iterator[Chunk]:
        for offset in offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)


@dataclass(eq=False)
class Batch:
    """Files that are read one after another, as one log."""

    files: tuple[LogFile, ...]
    spool: Spool | None = field(default=None, repr=False)
    spooled: list[Reader] | None = field(default=None, repr=False)
    """Once a survey has read them all."""

    def split(self) -> list["Batch"]:
        return [Batch((file,), self.spool) for file in self.files]

    def absolute(self) -> "Batch":
        return Batch(tuple(map(LogFile.absolute, self.files)), self.spool)

    def __reduce__(self) -> Any:
        """Another process parses the files itself."""
        return Batch, (self.files,)


Source = Batch | Table
Logs = str | os.PathLike[str] | Source | list[Any]
"""A file, a folder, a wildcard or a table; or a list of those."""


def names_in(sources: Sequence[Source]) -> list[str]:
    """Of each file or table."""
    table = {True: "the array", False: "the table"}
    each = ([file.path for file in own.files] if isinstance(own, Batch) else [table[own.window > 0]] for own in sources)
    return [name for names in each for name in names]


def name_of(sources: Sequence[Source]) -> str:
    """The one file, or the folder that holds them all."""
    if len(names := names_in(sources)) == 1:
        return names[0]
    folders = {os.path.split(name)[0] for name in names}
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*(Path(own).parts for own in folders), strict=False))
    return str(Path(*folder)) if (folder := [parts[0] for parts in shared]) else f"the {len(names):,} logs"
