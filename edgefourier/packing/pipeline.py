"""From any number of logs to one model: read, choose features, learn, fit."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace

from threadpoolctl import threadpool_limits

from edgefourier.errors import EdgefourierError
from edgefourier.learning import choose_bins
from edgefourier.logs import (
    ReadOptions,
    Source,
    describe,
    infer_schema,
)
from edgefourier.logs.schema import Log
from edgefourier.model import Model, fingerprint
from edgefourier.packing.budget import check_budget
from edgefourier.packing.build import build_model
from edgefourier.packing.engine import Engine
from edgefourier.packing.footprint import warn_if_larger
from edgefourier.packing.forecast import Packed
from edgefourier.packing.front_ends import Windowing, window_rows
from edgefourier.packing.inputs import Rows, plain_rows
from edgefourier.packing.like import fingerprint_like, require_classes, schema_like
from edgefourier.packing.options import Options
from edgefourier.packing.passes import SourceLog, learn_all, name_sources, require_some, sample_all, survey_all
from edgefourier.progress import Progress, silent


def pack_sources(
    sources: Sequence[Source],
    read: ReadOptions,
    options: Options,
    *,
    like: Model | None = None,
    notes: Mapping[str, str] | None = None,
    windowing: Windowing | None = None,
    executor: Executor | None = None,
    skip_unreadable: bool = False,
    progress: Progress = silent,
    tell: Callable[[str], object] = lambda _: None,
) -> Packed:
    """Pack files, folders and tables, each log as a stream of its own. The bytes do not depend on the executor.

    Files are taken once each, in the order of their paths. `like` fixes the numbering and the fingerprint, and the
    model remembers the `notes`.
    """
    engine = Engine(executor, skip_unreadable, progress)
    found, readable = survey_all(name_sources(sources, read, elsewhere=executor is not None), read, like, engine)
    schema = infer_schema(found, read) if like is None else schema_like(found, read, like)
    schema = replace(schema, notes={**schema.notes, **(notes or {})})
    if like is not None:
        require_classes(found, like)
        like = replace(like, fingerprint=fingerprint_like(schema, like))
    tell("\n".join(describe(found, schema, read)))
    logs = [SourceLog(name, schema, source, read) for name, source in readable]

    if windowing is None:
        rows = plain_rows(logs, found.rows, options, like)
    else:
        rows = window_rows(logs, found, windowing, options, like, engine, tell)

    packed = _learn_and_fit(rows, engine)
    if like is not None:
        warn_if_larger(packed.model, like)
    return packed


def pack_logs(
    logs: Sequence[Log], options: Options, *, executor: Executor | None = None, progress: Progress = silent
) -> Packed:
    """Pack logs that already share a schema, such as generators."""
    require_some(logs)
    for log in logs:
        if log.schema != logs[0].schema:
            raise EdgefourierError(f"{log.name} and {logs[0].name} differ in their inputs or classes; pack them apart")
    return _learn_and_fit(Rows(logs, 0, options, fingerprint(logs[0].schema)), Engine(executor, False, progress))


def _learn_and_fit(rows: Rows, engine: Engine) -> Packed:
    schema, options = rows.logs[0].schema, rows.options
    check_budget(schema, options)
    with threadpool_limits(1):
        sample, logs, count = sample_all(rows.logs, rows.count, engine)
        rows.check(sample.block)
        bins = choose_bins(schema, sample.block)
        pool = learn_all(logs, count, bins, sample, options.settings, engine)
        return rows.finish(build_model(schema, rows.fingerprint, bins, pool, sample, options, engine.progress))
