"""The passes over any number of logs. Each works on each log alone, and adds the results in the logs' order."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.learning import Bins, Learner, Pool, Settings, merge_pools
from edgefourier.learning.sample import Sample, Sampler
from edgefourier.logs import (
    MemoryLog,
    ReadOptions,
    Source,
    Survey,
    Table,
    merge_surveys,
    survey,
)
from edgefourier.logs.reading import SourceLog
from edgefourier.logs.schema import Block, Log, Schema
from edgefourier.logs.sources import Batch, name_of, names_in
from edgefourier.model import Model
from edgefourier.packing.engine import Engine
from edgefourier.packing.takes import number_takes, time_source, with_rate

SURVEYING, TIMING, SAMPLING, LEARNING = "Surveying", "Finding takes", "Sampling", "Learning"

_IN_FLIGHT = 256
_SAMPLES_IN_FLIGHT = 16  # a sample takes megabytes, where a survey or a pool takes kilobytes


def require_some(logs: Sequence[object]) -> None:
    if not logs:
        raise EdgefourierError("there is nothing to pack; give at least one log")


def name_sources(sources: Sequence[Source], engine: Engine) -> list[tuple[str, Source]]:
    """Each with its name in messages."""
    require_some(sources)
    if engine.skip_unreadable:
        sources = [one for source in sources for one in (source.split() if isinstance(source, Batch) else [source])]
    named = [(f"table {at}" if isinstance(own, Table) else name_of([own]), own) for at, own in enumerate(sources, 1)]
    # A worker need not share this process's working directory.
    return [(name, own.absolute() if engine.executor and isinstance(own, Batch) else own) for name, own in named]


def survey_all(
    sources: list[tuple[str, Source]], read: ReadOptions, like: Model | None, engine: Engine
) -> tuple[Survey, list[tuple[str, Source]]]:
    """The survey of all the logs that can be read and fit the first, and those logs."""
    old = None if like is None else like.log_schema
    task = partial(_survey_log, read=read, old=old, strict=engine.skip_unreadable)
    surveys = engine.run(SURVEYING, [(name, partial(task, source)) for name, source in sources], _IN_FLIGHT)
    first, total = next(surveys)
    readable, misfits = [sources[first]], 0
    for place, found in surveys:
        try:
            total = merge_surveys(total, found)
        except EdgefourierError as error:
            engine.give_up_on(sources[place][0], error)
            misfits += 1
        else:
            readable.append(sources[place])
    if misfits >= len(readable):
        raise EdgefourierError(f"half the logs or more do not fit the first, {sources[first][0]}; leave it or them out")
    return total, readable


def open_all(
    sources: list[tuple[str, Source]], schema: Schema, found: Survey, read: ReadOptions, engine: Engine
) -> tuple[list[SourceLog], Counter[int]]:
    """A log for each source, with its takes numbered; and each class's count of takes, if they are more than files."""
    read, first = with_rate(read, found, sources[0][1]), 0
    logs = []
    for name, source in sources:
        takes = np.arange(first, first := first + len(names_in([source])))
        logs.append(SourceLog([source], schema, read, takes, title=name))
    if not (read.sampling or found.recordings or read.label_from or read.pattern):
        return logs, Counter()
    timings = dict(engine.run(TIMING, [(log.name, partial(time_source, log)) for log in logs], _IN_FLIGHT))
    return number_takes([logs[place] for place in timings], list(timings.values()))


def sample_all(logs: Sequence[Log], rows: int, limit: int | None, engine: Engine) -> tuple[Sample, list[Log], int]:
    """The sample, the logs to learn from, and their rows. Logs that the sample holds whole are not read again."""
    schema, watch = logs[0].schema, _watcher(SAMPLING, logs, rows, engine)
    tasks = [(log.name, partial(_sample_log, log, place, limit, watch)) for place, log in enumerate(logs)]
    sampler, sampled = Sampler(schema, 0, limit), []
    for place, own in engine.run(SAMPLING, tasks, _SAMPLES_IN_FLIGHT):
        sampler.merge(own)
        if own.rows:
            sampled.append(logs[place])
    sample = sampler.sample()
    if sample.block.y.max(initial=-1) < 0:
        raise EdgefourierError(f"no row of {logs[0].name} or any other log has a label; label some rows")
    if len(sample.block) == sampler.rows:
        sampled = [MemoryLog(schema, block, log.name) for log, block in zip(sampled, sample.stretches(), strict=True)]
    return sample, sampled, sampler.rows


def learn_all(logs: Sequence[Log], rows: int, bins: Bins, sample: Sample, settings: Settings, engine: Engine) -> Pool:
    """The pool of the concepts that the host learner finds in any of the logs."""
    watch = _watcher(LEARNING, logs, rows, engine)
    tasks = [(log.name, partial(_learn_log, log, bins, settings, watch)) for log in logs]
    pools = (pool for _, pool in engine.run(LEARNING, tasks, _IN_FLIGHT))
    return merge_pools(pools, bins, sample.block, settings) if len(logs) > 1 else list(pools).pop()


def _watcher(stage: str, logs: Sequence[Log], rows: int, engine: Engine) -> Callable[[int], None] | None:
    """Progress is counted in logs but, for a single log that is read in this process, in rows."""
    if len(logs) > 1 or engine.executor is not None:
        return None
    return lambda done: engine.progress(stage, done, rows)


def _watched(log: Log, watch: Callable[[int], None] | None) -> Iterator[Block]:
    done = 0
    for block in log.blocks():
        yield block
        done += len(block)
        if watch:
            watch(done)


def _survey_log(source: Source, read: ReadOptions, old: Schema | None, strict: bool) -> Survey:
    found = survey(source, read, old)
    if strict:
        # A garbled cell would otherwise come to light only in the survey of all logs, too late to skip this one.
        for column in found.columns:
            column.kind()
    return found


def _sample_log(log: Log, place: int, limit: int | None, watch: Callable[[int], None] | None) -> Sampler:
    sampler = Sampler(log.schema, place, limit)
    for block in _watched(log, watch):
        sampler.add(block)
    sampler.shrink()
    return sampler


def _learn_log(log: Log, bins: Bins, settings: Settings, watch: Callable[[int], None] | None) -> Pool:
    learner = Learner(bins, len(log.schema.classes), settings)
    for block in _watched(log, watch):
        learner.learn(block)
    return learner.snapshot()
