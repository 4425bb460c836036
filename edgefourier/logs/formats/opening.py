"""Which reader takes a source, and the label that a file's place can give it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.text import TextFile
from edgefourier.logs.chunks import Cells, Chunk, Names, OnDemand, Reader
from edgefourier.logs.formats.arff import open_arff
from edgefourier.logs.formats.edge_impulse import open_edge_impulse
from edgefourier.logs.formats.table import Table, open_table
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.schema import DEFAULT_LABEL

Source = str | PathLike[str] | Table

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_NEEDS_EXPORT = (".cbor", ".wav", ".zip", ".bz2", ".xz", ".zst")
_TAKE = re.compile(r"(?<=.)(?:[-_ ]+\d+| ?\(\d+\))$")


@dataclass(frozen=True)
class _Pinned:
    path: Path
    size: int

    def __fspath__(self) -> str:
        return str(self.path)


def pinned(source: Source) -> Source:
    """A file as it now stands, so that every pass reads the same rows although a logger still adds to it."""
    if isinstance(source, Table | _Pinned) or not Path(source).is_file():
        return source
    return _Pinned(Path(source), Path(source).stat().st_size)


def open_reader(source: Source, options: ReadOptions) -> Reader:
    if options.label_from not in (None, "file", "folder"):
        raise EdgefourierError(f"--label-from takes file or folder, not {options.label_from!r}")
    if isinstance(source, Table):
        if options.label_from:
            raise EdgefourierError("label_from needs a file; give the labels of a table as y")
        return open_table(source, options.label)
    if not isinstance(file := pinned(source), _Pinned):
        path = Path(source)
        problem = "is not a regular file, and a log is read more than once" if path.exists() else "does not exist"
        raise EdgefourierError(f"{path} {problem}")
    reader = _open_file(file, options)
    return _with_label(reader, _label_of(file.path, options.label_from), options) if options.label_from else reader


def extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _open_file(file: _Pinned, options: ReadOptions) -> Reader:
    """Arrow and calamine are imported only for the formats that need them."""
    kind, text = extension(file.path), TextFile(str(file.path), options, file.size)
    if kind in _NEEDS_EXPORT:
        raise EdgefourierError(f"{file.path}: cannot read {kind} files; unpack it, or save the log as CSV")
    if kind in PARQUET:
        from edgefourier.logs.formats.parquet import open_parquet

        return open_parquet(file.path)
    if kind in WORKBOOKS:
        from edgefourier.logs.formats.workbook import open_workbook

        return open_workbook(file.path, options)
    if kind in (".arff", ".json"):
        return open_arff(text) if kind == ".arff" else open_edge_impulse(text)
    from edgefourier.logs.formats.delimited import open_delimited

    return open_delimited(text)


def _label_of(path: Path, place: str) -> str:
    name = _TAKE.sub("", path.name.partition(".")[0]) if place == "file" else path.parent.resolve().name
    if not name.strip():
        raise EdgefourierError(f"{path}: the name of the {place} gives no label")
    return name.strip()


def _with_label(reader: Reader, label: str, options: ReadOptions) -> Reader:
    name, names = options.label or DEFAULT_LABEL, Names(reader.columns, reader.name)
    if names.find_all([name]) - names.find_all(options.ignore):
        raise EdgefourierError(
            f"{reader.name} has a column {name!r}, and --label-from gives labels too; "
            f"drop that option, or pass --ignore {name!r}"
        )
    own = {field.name: getattr(reader, field.name) for field in fields(Reader)}
    changes: dict[str, Any] = {
        "columns": (*reader.columns, name),
        "labels_apart": True,
        "literal": reader.literal | {label},
    }
    return _Labelled(**own | changes, unlabelled=reader, label=label)


@dataclass(frozen=True, kw_only=True)
class _Labelled(Reader):
    unlabelled: Reader
    label: str

    def chunks(self, verbatim: Collection[int]) -> Iterator[Chunk]:
        for chunk in self.unlabelled.chunks(verbatim):
            yield Chunk(OnDemand(partial(self._cells, chunk)), chunk.places, chunk.decimal)

    def _cells(self, chunk: Chunk, at: int) -> Cells:
        return [self.label] * len(chunk) if at == len(self.unlabelled.columns) else chunk.columns[at]
