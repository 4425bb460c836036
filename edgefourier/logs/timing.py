"""The pass that follows a survey: it finds the takes of a job's logs, and holds them all to one rate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs import units
from edgefourier.logs.chunks import Names, run_starts
from edgefourier.logs.clocks import find_pace
from edgefourier.logs.columns.surveys import Survey
from edgefourier.logs.formats.opening import open_readers
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.reading import SourceLog
from edgefourier.logs.schema import TAKES_PER_LOG
from edgefourier.logs.sources import Batch, LogFile, Source
from edgefourier.logs.takes import Seen, link_files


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
    numbers = link_files(files, np.concatenate([own.spans for own in timings]), clock)
    each = np.split(numbers, np.cumsum([len(own.spans) for own in timings])[:-1])
    pairs = {(first[file], *rest) for first, own in zip(each, timings, strict=True) for file, *rest in own.takes}
    if sizes := units.summarise(np.concatenate([own.sizes for own in timings])):
        schema = replace(schema, notes={**schema.notes, "sizes": sizes})
    options = replace(options, sampling=options.sampling and replace(options.sampling, sizes=""))
    logs = [replace(log, schema=schema, options=options, takes=first) for log, first in zip(logs, each, strict=True)]
    return logs, Counter(label for _, _, label in pairs)


def _files(log: SourceLog) -> list[LogFile]:
    return [file for own in log.sources for file in (own.files if isinstance(own, Batch) else [LogFile("", 0)])]
