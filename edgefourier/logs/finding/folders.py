"""Which of a folder's files are logs."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.chunks import Names
from edgefourier.logs.formats.foreign import DATA_EXTENSIONS, refuse_foreign
from edgefourier.logs.formats.opening import PARQUET, WORKBOOKS, extension, open_file
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.sources import LogFile

_TABLES, _SIGNALS = (".csv", ".tsv", ".arff", *PARQUET), (".wav", ".npy", ".cbor")
_PERHAPS_LOGS = (".txt", ".log", ".dat", ".json", ".jsonl", *WORKBOOKS)
EXTENSIONS = _TABLES + _SIGNALS + _PERHAPS_LOGS
_ABOUT_LOGS = re.compile(r"[\\/](?:meta|metadata|annotations?|readme|licen[cs]e)(?:[.\\/]|$)", re.IGNORECASE)


def walk(folder: str) -> Iterator[tuple[LogFile, object]]:
    """The files in and below it that are not hidden, sorted, each with what tells it from any other file."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = entry.name if folder == "." else entry.path
        if entry.name.startswith((".", "~$", "__MACOSX")):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from walk(path)
        elif entry.is_file():
            yield identified(path, entry.stat())


def identified(path: str, status: os.stat_result) -> tuple[LogFile, object]:
    return LogFile(path, status.st_size), (status.st_dev, status.st_ino) if status.st_ino else Path(path).resolve()


def is_about_logs(file: LogFile, folder: str) -> bool:
    return _ABOUT_LOGS.search(os.sep + file.path.removeprefix("" if folder == "." else folder)) is not None


def choose_logs(folder: str, files: Sequence[LogFile], options: ReadOptions) -> tuple[list[LogFile], list[LogFile]]:
    """The logs, and the files that might have been.

    One that may be about the logs, such as `notes.txt` or `meta/device.csv`, counts only if it has their columns.
    """
    kinds = {file.path: extension(file.path) for file in files}
    readable = [file for file in files if kinds[file.path] in EXTENSIONS]
    likely = [file for file in readable if not is_about_logs(file, folder)]
    foreign = [file for file in files if kinds[file.path] in DATA_EXTENSIONS]
    for file in (foreign or files) if not (likely if foreign else readable) else ():
        refuse_foreign(file.path, kinds[file.path])
    if not (likely := likely or readable):
        raise EdgefourierError(f"{folder} holds no log ({', '.join(EXTENSIONS)}); name others one by one")
    columns_of = partial(_columns, options, {})
    tables, signals = ([file for file in likely if kinds[file.path] in own] for own in (_TABLES, _SIGNALS))
    if not (logs := max(tables, signals, key=len)):
        by_size = sorted(likely, key=lambda file: -file.size)
        logs = [next(filter(columns_of, by_size), by_size[0])]
    # The same name under another extension is the same log, as it was before it was converted.
    stems = {file.path.rpartition(".")[0] for file in logs}
    if doubtful := [file for file in readable if file.path.rpartition(".")[0] not in stems]:
        columns = columns_of(logs[0])
        logs += [file for file in doubtful if columns and columns_of(file) == columns]
    chosen = {file.path for file in logs}
    return logs, [file for file in readable + foreign if file.path not in chosen]


def _columns(options: ReadOptions, known: dict[object, set[str]], file: LogFile) -> set[str]:
    """Empty unless it begins with rows of numbers. Texts that begin alike, but for those, are `known` after one."""
    try:
        with Path(file.path).open("rb") as data:
            head = data.read(512)
        start = re.sub(rb"[-+.\d]+", b"0", head)[:48] if head.isascii() and len(head) == 512 else file.path
        if start in known:
            return known[start]
        with warnings.catch_warnings(action="ignore", category=EdgefourierWarning):
            reader = open_file(file, options)
            names, chunk = reader.columns, next(reader.chunks(()), None)
        has_numbers = chunk and any(np.isfinite(chunk.numbers(at)[0]).any() for at in range(len(names)))
    except (EdgefourierError, OSError):
        return set()
    ignored = Names(names, "").find_all(options.ignore)
    return known.setdefault(
        start, {own.casefold() for at, own in enumerate(names) if has_numbers and at not in ignored}
    )
