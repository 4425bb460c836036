"""Which of a folder's files are logs."""

import re
import warnings
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.chunks import Names
from edgefourier.logs.formats.opening import PARQUET, WORKBOOKS, extension, open_reader
from edgefourier.logs.options import DEFAULT_OPTIONS, ReadOptions
from edgefourier.text import listing

_LOGS = (".csv", ".tsv", ".arff", *PARQUET)
_PERHAPS_LOGS = (".txt", ".log", ".dat", ".json", ".jsonl", *WORKBOOKS)
_ABOUT_LOGS = re.compile(r"(?:meta|metadata|annotations?|readme|licen[cs]e)(?:\..*)?", re.IGNORECASE)


def find_logs(paths: Iterable[str | PathLike[str]], options: ReadOptions = DEFAULT_OPTIONS) -> list[Path]:
    """The given files, and the logs in and below the given folders, each once and sorted.

    Hidden files and those of other formats are passed over. So, with a warning, is a file that may be about the logs
    or be one of them, such as `notes.txt` or `meta/device.csv`, unless it has their columns.
    """
    found, passed_over = [], []
    for path in map(Path, paths):
        logs, others = _inside(path, options) if path.is_dir() else ([path], [])
        found += logs
        passed_over += others
    if names := [str(file) for file in passed_over if file not in found]:
        warnings.warn(f"left out {listing(names, 3)}: not like the logs beside them", EdgefourierWarning, 2)
    return sorted({file.resolve(): file for file in sorted(found)}.values())


def has_log_extension(path: Path) -> bool:
    return extension(path) in _LOGS + WORKBOOKS


def _inside(folder: Path, options: ReadOptions) -> tuple[list[Path], list[Path]]:
    parts = {file: file.relative_to(folder).parts for file in sorted(folder.rglob("*"))}
    files = [
        file
        for file in parts
        if extension(file) in _LOGS + _PERHAPS_LOGS and file.is_file()
        if not any(part.startswith((".", "~$")) for part in parts[file])
    ]
    if not files:
        raise EdgefourierError(f"{folder} holds no log ({', '.join(_LOGS + _PERHAPS_LOGS)}); name others one by one")
    likely = [file for file in files if not any(map(_ABOUT_LOGS.fullmatch, parts[file]))] or files
    if not (logs := [file for file in likely if extension(file) in _LOGS]):
        by_size = sorted(likely, key=lambda file: -file.stat().st_size)
        logs = [next((file for file in by_size if _columns(file, options)), by_size[0])]
    # The same name under another extension is the same log, as it was before it was converted.
    names = {file.with_suffix("") for file in logs}
    if doubtful := [file for file in files if file.with_suffix("") not in names]:
        columns = _columns(logs[0], options)
        logs += [file for file in doubtful if columns and _columns(file, options) == columns]
    return logs, sorted({*files} - {*logs})


def _columns(file: Path, options: ReadOptions) -> set[str]:
    """None unless it begins with rows that hold numbers."""
    try:
        with warnings.catch_warnings(action="ignore", category=EdgefourierWarning):
            reader = open_reader(file, options)
            columns, chunk = reader.columns, next(reader.chunks(()), None)
            positions = range(len(columns) - reader.labels_apart)
            if chunk is None or not any(np.isfinite(chunk.numbers(at)[0]).any() for at in positions):
                return set()
    except EdgefourierError:
        return set()
    ignored = Names(columns, "").find_all(options.ignore)
    return {name.casefold() for at, name in enumerate(columns) if at not in ignored}
