"""Which format's reader takes a source. A library is imported only for the format that needs it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from edgefourier.errors import EdgefourierError, warn
from edgefourier.logs.captures.text import Text, text_file
from edgefourier.logs.chunks import Cells, Chunk, Coded, OnDemand, Reader, encode
from edgefourier.logs.formats.foreign import refuse_foreign
from edgefourier.logs.formats.nanoedge import as_samples
from edgefourier.logs.formats.sensors import join_sensors
from edgefourier.logs.formats.table import Table, open_table
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.schema import DEFAULT_LABEL
from edgefourier.logs.sources import LogFile, Source, name_of

FORMATS = {
    "delimited": (".csv", ".tsv", ".txt", ".log", ".dat", ".jsonl"),
    "arff": (".arff",),
    "parquet": (".parquet", ".pq"),
    "workbook": (".xlsx", ".xlsm", ".xls", ".ods"),
    "wav": (".wav",),
    "npy": (".npy",),
    "edge_impulse": (".json", ".cbor"),
}
"""The extensions of each. The module `NAME` beside this one has `open_NAME`, and any other file is delimited text."""


def open_readers(source: Source, options: ReadOptions, spooling: bool = False) -> Iterator[Reader]:
    """One for each file, or for each run of files that are parsed together. `spooling` promises to read each once."""
    if isinstance(source, Table):
        if options.label_from or options.pattern:
            raise EdgefourierError("label_from or pattern needs a file; give the labels of a table as y")
        yield open_table(source, options.label, name_of([source]))
        return
    done, kept, spool = 0, [], source.spool if spooling and source.spooled is None else None
    for reader in source.spooled or _open_files(source.files, options):
        files = source.files[done : (done := done + max(1, len(reader.files)))]
        reader, later = spool.keep(reader) if spool and reader.costly else (reader, reader)
        kept += [later] * bool(spool)
        samples = as_samples(reader, options, check=spooling)
        if options.header is None and reader.printed and not reader.named and done == len(files):
            channels = f"each line is taken for {samples.window:,} samples of {len(samples.columns)} channels"
            what = channels if samples.window else "its columns are called x0, x1, ..."
            warn(f"{reader.name} has no header, so {what}")
        yield _with_paths(samples, files, options)
    if spool and not spool.is_full:
        source.spooled = kept


def extension(path: str) -> str:
    name = path.lower().removesuffix(".gz")
    return name[name.rfind(".") :]


def open_file(file: LogFile, options: ReadOptions) -> Reader:
    if not (path := Path(file.path)).is_file():
        problem = "is not a regular file, and a log is read more than once" if path.exists() else "does not exist"
        raise EdgefourierError(f"{path} {problem}")
    if file.sensors:
        options = replace(options, labelled=False)
        return join_sensors({name: open_file(own, options) for name, own in file.sensors}, options)
    kind = extension(file.path)
    name = next((name for name, extensions in FORMATS.items() if kind in extensions), "delimited")
    try:
        if name in ("delimited", "arff") or kind == ".json":
            refuse_foreign(file.path, kind)
        reader: Reader = getattr(import_module(f"{__package__}.{name}"), f"open_{name}")(_text(file, options))
    except OSError as error:
        raise EdgefourierError(f"cannot read {file.path}: {error.strerror or error}") from error
    return reader


def _text(file: LogFile, options: ReadOptions) -> Text:
    return text_file(file.path, options if file.label is None else replace(options, labelled=False), file.size)


def _open_files(files: Sequence[LogFile], options: ReadOptions) -> Iterator[Reader]:
    """Where they cannot be parsed together, each half may be."""
    is_plain = options.encoding == "utf-8" and not options.skip_lines and not files[0].sensors
    are_texts = all(file.size and file.path.lower().endswith(FORMATS["delimited"]) for file in files)
    if len(files) < 3 or not (is_plain and are_texts):
        yield from (open_file(file, options) for file in files)
        return
    from edgefourier.logs.formats.delimited import open_together

    try:
        together = open_together(_text(files[0], options), [file.path for file in files], list(map(_content, files)))
    except (OSError, EdgefourierError):
        together = None  # The file at fault says why when it is opened alone.
    if together:
        yield together
    else:
        yield from _open_files(files[: len(files) // 2], options)
        yield from _open_files(files[len(files) // 2 :], options)


def _content(file: LogFile) -> bytes:
    with open(file.path, "rb", buffering=0) as data:  # noqa: PTH123 (making a `Path` takes longer than the reading)
        return data.read(file.size)


def _with_paths(reader: Reader, files: Sequence[LogFile], options: ReadOptions) -> Reader:
    """With the groups that the paths give, and with their labels as a last column."""
    name, names = options.label or DEFAULT_LABEL, reader.names
    labelled = any(file.label is not None for file in files)
    if labelled and names.find_all([name]) - names.find_all(options.ignore):
        if flag := "--label-from" if options.label_from else options.pattern and "--pattern":
            raise EdgefourierError(
                f"{reader.name} has a column {name!r}, and {flag} gives labels too; "
                f"drop that option, or pass --ignore {name!r}"
            )
        labelled = False
    reader = replace(reader, clock_seconds=0.001) if files[0].exported else reader
    if not labelled and files[0].group is None:
        return reader
    parts = [(at, part) for at, file in enumerate(files) if isinstance(file.label, tuple) for part in file.label]
    labels = encode(
        [file.label if isinstance(file.label, str) else "" for file in files] + [own[0] for _, own in parts]
    )
    groups = None if files[0].group is None else encode([file.group or "" for file in files])

    def chunks(verbatim: Collection[int]) -> Iterator[Chunk]:
        rows = 0
        for chunk in reader.chunks(verbatim):
            own = np.broadcast_to(0, len(chunk)) if chunk.files is None else chunk.files
            codes = labels.codes[own] if parts or files[1:] else own
            for code, (at, (_, first, last)) in zip(labels.codes[len(files) :], parts, strict=True):
                start, stop = np.searchsorted(own, [at, at + 1])
                codes[start:stop][max(0, first - rows) : max(0, last + 1 - rows)] = code

            def cells(at: int, chunk: Chunk = chunk, last: Coded = Coded(codes, labels.words)) -> Cells:  # noqa: B008
                return last if at == len(reader.columns) else chunk.columns[at]

            rows += len(chunk)
            marks = groups and Coded(groups.codes[own], groups.words)
            yield replace(chunk, columns=OnDemand(cells), open_ended=chunk.open_ended and not labelled, groups=marks)

    if not labelled:
        return replace(reader, chunks=chunks)
    literal = reader.literal | {*labels.words} - {""}
    return replace(reader, chunks=chunks, columns=(*reader.columns, name), labels_apart=True, literal=literal)
