"""From whatever a user names as logs to the sources that are read."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from edgefourier.errors import EdgefourierError, warn
from edgefourier.logs.cells import Vocabulary
from edgefourier.logs.finding import mistakes, paths
from edgefourier.logs.finding.exports import TESTING, TRAINING, with_exported_labels
from edgefourier.logs.finding.folders import Paths, gather
from edgefourier.logs.options import DEFAULT_OPTIONS, ReadOptions
from edgefourier.logs.schema import Schema
from edgefourier.logs.sources import Batch, LogFile, Logs, Source, Spool
from edgefourier.text import count, listing

Purpose = Literal["read", "learn", "score", "predict"]
"""To learn leaves out an export's `testing/`, and to score its `training/`. To predict takes no label unasked."""
_BATCH_BYTES = 1 << 21


def find_sources(
    logs: Logs, options: ReadOptions, purpose: Purpose = "read", model: Schema | None = None
) -> list[Source]:
    """Files are taken once each, in the order of their paths, and as they now stand.

    Small takes are batched, where files of rows are streams apart. Paths are read as a `model`'s were, if they fit.
    """
    sources: list[Source] = []
    spool = Spool()
    each: list[Any] = logs if isinstance(logs, list) else [logs]
    for are_paths, given in groupby(each, lambda log: isinstance(log, str | PathLike)):
        if are_paths:
            files = _find_files(given, options, purpose, model)
            are_takes = purpose != "learn" or bool(options.sampling) or files[0].label is not None
            sources += [Batch(batch, spool) for batch in _batches(files, _BATCH_BYTES * are_takes)]
        else:
            sources += given
    return sources


def find_logs(logs: Paths, options: ReadOptions = DEFAULT_OPTIONS) -> list[Path]:
    """The given files, and the logs in and below the given folders."""
    return [Path(file.path) for file in _find_files(logs, options, "read", None)]


def _find_files(logs: Paths, options: ReadOptions, purpose: Purpose, model: Schema | None) -> list[LogFile]:
    if options.pattern and options.label_from and "{label" in options.pattern:
        raise EdgefourierError("--pattern and --label-from both give labels; drop one")
    is_told = bool(options.pattern or options.label_from)
    notes = {} if is_told or model is None else model.notes
    pattern, place = options.pattern or notes.get("pattern"), options.label_from or notes.get("label_from")
    files, others = gather(logs, options, pattern)
    parted = with_exported_labels(files)
    unwanted = {"learn": TESTING, "score": TRAINING}.get(purpose)
    files = [file for file, part in parted if part != unwanted] or [file for file, _ in parted]
    if len(files) < len(parted):
        warn(
            f"left out {count(len(parted) - len(files), 'file')} of the {unwanted} set; name only its folder to use it"
        )
    exported = files[0].label is not None and not is_told
    files = paths.label_by_place(files, place) if place and not exported else files
    if pattern:
        matched, unmatched = paths.match_pattern(files, pattern)
        if options.pattern and not matched:
            raise EdgefourierError(f"--pattern {pattern!r} fits no file, such as {files[0].path}")
        if options.pattern or not unmatched or any(file.sensors[1:] for file in matched):
            files, others = matched, others + [file.path for file in unmatched]
    elif purpose == "learn":
        if options.sampling:
            mistakes.refuse_sensors_as_takes(files)
        if options.label_from == "folder" and model is None:
            mistakes.refuse_take_folders_as_classes(files)
        if options.label_from and model is None:
            mistakes.refuse_takes_as_classes(files, options.label_from)
    if others:
        why = f"they do not fit {pattern!r}" if pattern else "not like the logs beside them"
        warn(f"left out {listing([Path(path).as_posix() for path in others], 3)}: {why}")
    if model is not None and not is_told:
        classes = Vocabulary(model.classes)
        fits = exported or any(classes.find(str(file.label)) is not None for file in files)
        if purpose == "predict" or options.label is not None or not fits:
            return [replace(file, label=None) for file in files]
    return files


def _batches(files: list[LogFile], most_bytes: int) -> Iterator[tuple[LogFile, ...]]:
    start = size = 0
    for at, file in enumerate(files):
        if at > start and size + file.size >= most_bytes:
            yield tuple(files[start:at])
            start, size = at, 0
        size += file.size
    yield tuple(files[start:])
