"""Which files the given paths stand for, and which of a folder's files are logs."""

import glob
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from edgefourier.errors import EdgefourierError, EdgefourierWarning, warn
from edgefourier.logs.cells import composed
from edgefourier.logs.formats.foreign import DATA_EXTENSIONS, refuse_foreign
from edgefourier.logs.formats.opening import FORMATS, extension, open_file
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.sources import LogFile

Paths = Iterable[str | os.PathLike[str]]

_TABLES, _SIGNALS = (".csv", ".tsv", ".arff", *FORMATS["parquet"]), (".wav", ".npy", ".cbor")
_EXTENSIONS = [kind for extensions in FORMATS.values() for kind in extensions]
_ABOUT_LOGS = re.compile(r"[\\/](?:meta|metadata|annotations?|readme|licen[cs]e)(?:[.\\/]|$)", re.IGNORECASE)


def gather(logs: Paths, options: ReadOptions, pattern: str | None) -> tuple[list[LogFile], list[str]]:
    """The logs, each once and in `path_order`; and the files beside them that might have been."""
    found, others = dict[object, LogFile](), list[str]()
    for given in (path for log in logs for path in _expand(Path(log))):
        paths, candidates = _choose_logs(str(given), options, pattern) if given.is_dir() else ([str(given)], [])
        others += candidates
        for identity, file in map(_identify, paths):
            found.setdefault(identity, file)
    taken = {file.path for file in found.values()}
    return sorted(found.values(), key=lambda file: path_order(file.path)), [own for own in others if own not in taken]


def path_order(path: str) -> list[str]:
    """Name by name, and by code point. `Path` ignores case on Windows, and macOS may keep an accent apart."""
    return composed(path).split(os.sep)  # noqa: PTH206


def _expand(path: Path) -> list[Path]:
    """A wildcard that the shell left alone stands for what it matches."""
    if path.exists() or not glob.has_magic(str(path)):
        return [path]
    if not (matches := glob.glob(str(path), recursive=True)):  # noqa: PTH207
        raise EdgefourierError(f"{path} matches no file")
    return list(map(Path, matches))


def _identify(path: str) -> tuple[object, LogFile]:
    """What tells a file from any other, and the file. On Windows only `os.stat` gives its number; a listing has 0."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return path, LogFile(path, 0)  # Opening it says what is wrong.
    return (status.st_dev, status.st_ino) if status.st_ino else Path(path).resolve(), LogFile(path, status.st_size)


def _walk(folder: str) -> Iterator[str]:
    """The files in and below it that are not hidden."""
    for entry in os.scandir(folder):
        path = entry.name if folder == "." else entry.path
        if entry.name.startswith((".", "~$", "__MACOSX")):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(path)
        elif entry.is_file():
            yield path
        elif entry.is_dir():
            warn(f"left out {path}, which is a link to a folder; name it to use it")


def _choose_logs(folder: str, options: ReadOptions, pattern: str | None) -> tuple[list[str], list[str]]:
    """A folder's logs, and all its files that might be.

    One that may be about the logs, such as `notes.txt` or `meta/device.csv`, counts only if it has their columns.
    """
    kinds = {path: extension(path) for path in sorted(_walk(folder), key=path_order)}
    about = {path for path in kinds if _ABOUT_LOGS.search(os.sep + (path if folder == "." else path[len(folder) :]))}
    if pattern and (options.pattern or "{sensor" in pattern):  # It chooses for itself, and sensors' columns differ.
        wanted = {*_EXTENSIONS, extension(pattern)}
        if logs := [path for path, kind in kinds.items() if kind in wanted and path not in about]:
            return logs, []
    readable = [path for path, kind in kinds.items() if kind in _EXTENSIONS]
    foreign = [path for path, kind in kinds.items() if kind in DATA_EXTENSIONS]
    if not (likely := [path for path in readable if path not in about]):
        for path in foreign if readable else [*foreign, *kinds]:
            refuse_foreign(path, kinds[path])
    if not (likely := likely or readable):
        raise EdgefourierError(f"{folder} holds no log ({', '.join(_EXTENSIONS)}); name others one by one")
    columns_of = partial(_columns, options, {})
    tables, signals = ([path for path in likely if kinds[path] in own] for own in (_TABLES, _SIGNALS))
    if not (logs := max(tables, signals, key=len)):
        by_size = sorted(likely, key=os.path.getsize, reverse=True)
        logs = [next(filter(columns_of, by_size), by_size[0])]
    # The same name under another extension is the same log, as it was before it was converted.
    stems = {path.rpartition(".")[0] for path in logs}
    doubtful = [path for path in readable if path.rpartition(".")[0] not in stems]
    if doubtful and (columns := columns_of(logs[0])):
        logs += [path for path in doubtful if columns_of(path) == columns]
    return logs, readable + foreign


def _columns(options: ReadOptions, known: dict[object, set[str]], path: str) -> set[str]:
    """Empty unless it begins with rows of numbers. Texts that begin alike, but for those, are `known` after one."""
    try:
        with Path(path).open("rb") as data:
            head = data.read(512)
        start = re.sub(rb"[-+.\d]+", b"0", head)[:48] if head.isascii() and len(head) == 512 else path
        if start in known:
            return known[start]
        with warnings.catch_warnings(action="ignore", category=EdgefourierWarning):
            reader = open_file(_identify(path)[1], options)
            names, chunk = reader.columns, next(reader.chunks(()), None)
        has_numbers = chunk and any(np.isfinite(chunk.numbers(at)[0]).any() for at in range(len(names)))
    except (EdgefourierError, OSError):
        return set()
    ignored = reader.names.find_all(options.ignore)
    known[start] = {name.casefold() for at, name in enumerate(names) if has_numbers and at not in ignored}
    return known[start]
