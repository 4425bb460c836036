"""Teaching a model of normal running from a log, and finding which of a log's labels are faults."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgefourier.api.model import Model
from edgefourier.api.reading import ReadKeywords, Rows, counted
from edgefourier.api.windows import find_for, open_for, survey_for
from edgefourier.errors import EdgefourierError
from edgefourier.evaluation.alarms import Alarms
from edgefourier.logs.cells import Vocabulary, spell
from edgefourier.logs.schema import Log
from edgefourier.model.labels import Label
from edgefourier.packing.normal.build import warn_of_labels
from edgefourier.progress import Progress
from edgefourier.runtime import Runtime
from edgefourier.text import listing

_HEALTHY = "ok", "normal", "healthy", "good", "0", "false"
_UNLABELLED = "(no label)"


def teach_normal(runtime: Runtime, model: Model, log: Rows, y: Any, read: ReadKeywords) -> None:
    """Every row or window is an example."""
    sources, taught = find_for(model, log, y, read, "learn"), 0
    warn_of_labels(survey_for(model, sources, read))
    for block in (rows := open_for(model, sources, None, read)).blocks():
        runtime.teach(block.x, np.zeros(len(block), np.int32))
        taught += len(block)
    if not taught:
        raise EdgefourierError(f"{rows.name} has no rows, so nothing to teach")


def replay_alarms(
    runtime: Runtime, model: Model, log: Rows, y: Any, healthy: Sequence[Label], read: ReadKeywords, progress: Progress
) -> tuple[Log, Alarms]:
    """A log with no labels is taken to be healthy throughout."""
    sources = find_for(model, log, y, read, "score")
    found = survey_for(model, sources, read)
    labels = tuple(sorted(found.class_counts))
    wanted = [spell(label).strip() for label in healthy]
    if absent := [text for text in wanted if Vocabulary(labels).find(text) is None]:
        raise EdgefourierError(
            f"--healthy names {listing(absent)}, but {found.name} has {listing(labels) or 'no labels'}"
        )
    if not labels:
        rows = open_for(model, sources, None, read)
        blocks = (replace(block, y=np.zeros_like(block.y)) for block in counted(rows, "replaying", progress))
        return rows, Alarms.of(runtime, blocks, [_UNLABELLED], [True])
    known = Vocabulary(wanted or _HEALTHY)
    are_healthy = [known.find(text if wanted else text.casefold()) is not None for text in labels]
    if not any(are_healthy) and len(labels) > 1:
        raise EdgefourierError(
            f"{found.name} has the labels {listing(labels)}; say which are no faults, with --healthy"
        )
    rows = open_for(model, sources, None, read, labels, found.label)
    return rows, Alarms.of(runtime, counted(rows, "replaying", progress), labels, are_healthy)
