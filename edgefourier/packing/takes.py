"""The pass that follows a survey: it finds the takes of a job's logs, and holds them all to one rate."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs import units
from edgefourier.logs.chunks import Names, run_starts
from edgefourier.logs.clocks import find_pace
from edgefourier.logs.columns.surveys import Survey
from edgefourier.logs.finding.folders import path_order
from edgefourier.logs.formats.opening import open_readers
from edgefourier.logs.options import Clock, ReadOptions
from edgefourier.logs.reading import SourceLog
from edgefourier.logs.schema import TAKES_PER_LOG
from edgefourier.logs.sources import Batch, LogFile, Source
from edgefourier.logs.takes import Seen

_LEAST_BETWEEN_FILES, _LONGEST_BETWEEN_FILES = 20, 300  # samples that may be lost where a take runs on into the next


@dataclass(frozen=True)
class Timing:
    """Of one source."""

    spans: NDArray[np.float64]
    """The earliest and the latest time in each file."""
    takes: set[tuple[int, int, int]]
    """Each file, take within it, and class that occur together."""
    sizes: NDArray[np.float64]


def with_rate(options: ReadOptions, found: Survey, first: Source) -> ReadOptions:
    """With the clock and the rate of the first log, where they are not yet known."""
    if (sampling := options.sampling) is None:
        return options
    rate, clock = None, sampling.clock
    if found.clock and not (clock and clock.period and Names(found.names, "").find_all([clock.column])):
        reader = next(open_readers(first, options))
        at, chunk = Names(reader.columns, reader.name).find(found.clock), next(reader.chunks(()), None)
        if at is not None and chunk and (pace := find_pace(reader, at, chunk)):
            rate, clock = pace.rate, pace.clock(found.clock, sampling.hop)
    stated = found.rate and float(f"{found.rate:.5g}")
    return replace(options, sampling=replace(sampling, rate=sampling.rate or rate or stated, clock=clock))


def time_source(log: SourceLog) -> Timing:
    takes, sizes, log = set[tuple[int, int, int]](), np.empty((0, 2)), replace(log, takes=None, seen=Seen())
    for block in log.blocks():
        if block.takes is not None:
            rows = np.union1d(run_starts(block.takes), run_starts(block.y))
            takes.update(
                zip(*np.array([*np.divmod(block.takes[rows], TAKES_PER_LOG), block.y[rows]]).tolist(), strict=True)
            )
        if log.options.sampling:
            sizes = np.concatenate([sizes[:: 1 + len(sizes) // 4096], units.measure(block.x)])
    return Timing(np.array([log.seen.spans.get(at, (np.nan, np.nan)) for at in range(len(_files(log)))]), takes, sizes)


def number_takes(logs: Sequence[SourceLog], timings: Sequence[Timing]) -> tuple[list[SourceLog], Counter[int]]:
    """The logs with their takes numbered as one job's, and a note of their sizes; and each class's count of takes."""
    options, schema, files = logs[0].options, logs[0].schema, [file for log in logs for file in _files(log)]
    clock = options.sampling.clock if options.sampling and not options.recording else None
    numbers = _link_files(files, np.concatenate([own.spans for own in timings]), clock)
    each = np.split(numbers, np.cumsum([len(own.spans) for own in timings])[:-1])
    pairs = {(first[file], *rest) for first, own in zip(each, timings, strict=True) for file, *rest in own.takes}
    if sizes := units.summarise(np.concatenate([own.sizes for own in timings])):
        schema = replace(schema, notes={**schema.notes, "sizes": sizes})
    options = replace(options, sampling=options.sampling and replace(options.sampling, sizes=""))
    logs = [replace(log, schema=schema, options=options, takes=first) for log, first in zip(logs, each, strict=True)]
    return logs, Counter(label for _, _, label in pairs)


def _link_files(files: Sequence[LogFile], spans: NDArray[np.float64], clock: Clock | None) -> NDArray[np.intp]:
    """For each file, the first of those that are one take with it: by their paths, or as one clock runs on in them."""
    takes, named = np.arange(len(files)), dict[object, int]()
    links = [
        (named.setdefault((file.label, file.group, file.take), at), at) for at, file in enumerate(files) if file.take
    ]
    if clock and clock.period:
        timed = [at for at in np.flatnonzero(np.isfinite(spans[:, 0])).tolist() if not files[at].take]
        for order in sorted(timed, key=lambda at: spans[at, 0]), sorted(timed, key=lambda at: _natural(files[at].path)):
            before, after = np.array(order[:-1], np.intp), np.array(order[1:], np.intp)
            gaps = spans[after, 0] - spans[before, 1]
            dropout = np.minimum(np.ptp(spans[before], axis=1) / 5, _LONGEST_BETWEEN_FILES * clock.period)
            runs_on = (gaps >= 0) & (gaps <= np.maximum(dropout, min(clock.gap, _LEAST_BETWEEN_FILES * clock.period)))
            links += [
                (a, b) for a, b in zip(before[runs_on], after[runs_on], strict=True) if files[a].group == files[b].group
            ]
    for pair in np.array([pair for pair in links if pair[0] != pair[1]]):
        takes[takes == takes[pair].max()] = takes[pair].min()
    return takes


def _natural(path: str) -> list[str]:
    """So that `log_10` follows `log_9`."""
    return path_order(re.sub(r"\d+", lambda digits: digits[0].zfill(20), path))


def _files(log: SourceLog) -> list[LogFile]:
    return [file for own in log.sources for file in (own.files if isinstance(own, Batch) else [LogFile("", 0)])]
