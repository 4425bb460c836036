"""From any number of logs to one model: read, choose features, learn, fit."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace

from threadpoolctl import threadpool_limits

from edgefourier.errors import EdgefourierError
from edgefourier.learning import choose_bins
from edgefourier.logs import ReadOptions, infer_schema
from edgefourier.logs.finding.search import find_sources
from edgefourier.logs.options import Sampling
from edgefourier.logs.schema import Log
from edgefourier.logs.sources import Logs
from edgefourier.model import Model, fingerprint
from edgefourier.packing.bounds import set_aside, with_bounds
from edgefourier.packing.budget import check_budget
from edgefourier.packing.build import build_model
from edgefourier.packing.engine import Engine
from edgefourier.packing.events.pipeline import pack_events
from edgefourier.packing.events.reading import Listening
from edgefourier.packing.footprint import warn_if_larger, within_ram_of
from edgefourier.packing.forecast import Packed
from edgefourier.packing.front_ends import Windowing, blank_front_end, window_rows
from edgefourier.packing.inputs import Rows, plain_rows
from edgefourier.packing.like import fingerprint_like, require_classes, schema_like
from edgefourier.packing.normal.build import pack_normal
from edgefourier.packing.opening import describe
from edgefourier.packing.options import Options
from edgefourier.packing.overlap import with_caution
from edgefourier.packing.passes import learn_all, name_sources, open_all, require_some, sample_all, survey_all
from edgefourier.progress import Progress, silent


def pack_sources(
    sources: Sequence[Logs],
    read: ReadOptions,
    options: Options,
    *,
    like: Model | None = None,
    keep_ram: bool = False,
    notes: Mapping[str, str] | None = None,
    windowing: Windowing | Listening | None = None,
    executor: Executor | None = None,
    skip_unreadable: bool = False,
    progress: Progress = silent,
    tell: Callable[[str], object] = lambda _: None,
) -> Packed:
    """Pack files, folders and tables. Each log of rows is a stream of its own. The bytes do not depend on the executor.

    Files are taken once each, in the order of their paths. `like` fixes the numbering and the fingerprint and, with
    `keep_ram`, the most RAM. The model remembers the `notes`.
    """
    engine = Engine(executor, skip_unreadable, progress)
    read = read if windowing is None else replace(read, sampling=_sampling(windowing, like))
    read = replace(read, labelled=False) if options.normal else read
    found_sources = find_sources(list(sources), read, "learn", like.log_schema if like else None)
    found, readable = survey_all(name_sources(found_sources, engine), read, like, engine)
    schema = infer_schema(found, read) if like is None else schema_like(found, read, like)
    schema = replace(schema, notes={**schema.notes, **(notes or {})})
    if like is not None:
        like = replace(like, fingerprint=fingerprint_like(schema, like))
        if options.normal:
            schema = replace(schema, classes=())  # the old model's one class is not a label of the log
        else:
            require_classes(found, like)
    logs, takes = open_all(readable, schema, found, read, engine)
    tell("\n".join(describe(found, schema, read, takes)))

    def fit(options: Options, tell: Callable[[str], object] = lambda _: None) -> Packed:
        if isinstance(windowing, Listening):
            return pack_events(logs, found, windowing, options, like, engine, tell)
        if options.normal:
            blank = blank_front_end(windowing, schema, found, logs[0].options) if windowing else None
            return pack_normal(logs, found, blank, options, like, engine, tell)
        if windowing is None:
            return _learn_and_fit(plain_rows(logs, found.rows, options, like), engine)
        return _learn_and_fit(window_rows(logs, found, windowing, options, like, engine, tell), engine)

    packed = fit(options, tell)
    if like is not None:
        packed = within_ram_of(like, packed, fit, options) if keep_ram else packed
        warn_if_larger(packed.model, like)
    return with_caution(packed, logs[0])


def pack_logs(
    logs: Sequence[Log], options: Options, *, executor: Executor | None = None, progress: Progress = silent
) -> Packed:
    """Pack logs that already share a schema, such as generators."""
    require_some(logs)
    for log in logs:
        if log.schema != logs[0].schema:
            raise EdgefourierError(f"{log.name} and {logs[0].name} differ in their inputs or classes; pack them apart")
    return _learn_and_fit(Rows(logs, 0, options, fingerprint(logs[0].schema)), Engine(executor, False, progress))


def _sampling(windowing: Windowing | Listening, like: Model | None) -> Sampling:
    """What the logs must agree with: `--rate`, and the way that an old model's logs were sampled."""
    clock, sizes = (like.front_end.clock, like.schema.notes.get("sizes", "")) if like and like.front_end else (None, "")
    framing = windowing.framing
    return Sampling(framing.window, framing.hop, windowing.rate, clock, sizes, isinstance(windowing, Listening))


def _learn_and_fit(rows: Rows, engine: Engine) -> Packed:
    schema, options = rows.logs[0].schema, rows.options
    flash, ram = map(min, set_aside(len(schema.inputs), options), check_budget(schema, options))
    options = replace(options, max_bytes=options.max_bytes - flash, max_ram=options.max_ram - ram)
    with threadpool_limits(1):
        sample, logs, count = sample_all(rows.logs, rows.count, rows.limit, engine)
        rows.check(sample.block)
        bins = choose_bins(schema, sample.block)
        pool = learn_all(logs, count, bins, sample, options.settings, engine)
        packed = build_model(schema, rows.fingerprint, bins, pool, sample, options, engine.progress)
    return rows.finish(replace(packed, model=with_bounds(packed.model, sample.block.x, rows.options, rows.front_end)))
