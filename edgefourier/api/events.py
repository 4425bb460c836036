"""What differs for a model that was packed with a background: its logs are read as events, and scored as such."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgefourier.api.model import Model
from edgefourier.api.windows import source_of
from edgefourier.errors import EdgefourierError
from edgefourier.events.clips import Clip, read_clips, tamed
from edgefourier.events.finding import find_events
from edgefourier.events.replay import firings, liveliest_rows, rows_of
from edgefourier.events.scoring import EventScores, Scorecard
from edgefourier.events.staging import Stage
from edgefourier.files import REPORT, PathLike
from edgefourier.logs.schema import Block, Log
from edgefourier.model.firing import MAX_EAGERNESS
from edgefourier.model.labels import Label
from edgefourier.progress import Progress
from edgefourier.runtime import Runtime
from edgefourier.signals.rows import WindowLog


@dataclass(frozen=True)
class EventEvaluation(EventScores):
    """The scores of the whole log, and of its parts."""

    classes: dict[Label, EventScores]
    """Each class's events, and its false firings."""
    confusion: dict[Label, dict[Label, int]]
    """The confused events by true class, then by the class that fired."""
    by_eagerness: dict[int, EventScores]
    """As firmware would have it after `edgef_set_eagerness`."""
    groups: dict[str, EventScores]
    """By each value of the column that `group` names."""


def evaluate_events(
    model: Model, runtime: Runtime, log: Log, labels: tuple[Label, ...], report: PathLike | None, progress: Progress
) -> EventEvaluation:
    """Listen to a log at each eagerness, and write any report."""
    front_end, firing = model._contents.front_end, model._contents.firing
    assert front_end is not None and firing is not None
    window, rate, clips = front_end.framing.window, front_end.rate, _clips(model, log)
    if not clips:
        raise EdgefourierError(f"{log.name} has no rows of data, so there is nothing to score")
    if not any(clip.known or clip.gaps() for clip in clips):
        raise EdgefourierError(f"{log.name} has no label in {log.schema.label!r}, so there is nothing to score")
    cards = {eagerness: Scorecard(window) for eagerness in range(-MAX_EAGERNESS, MAX_EAGERNESS + 1)}
    by_group: dict[int, Scorecard] = {}
    for done, clip in enumerate(clips):
        progress("replaying", done, len(clips))
        rows = rows_of(runtime, clip)
        for eagerness, card in cards.items():
            runtime.set_eagerness(eagerness)
            card.add(clip, fired := firings(runtime, rows))
            if clip.group is not None and not eagerness:
                by_group.setdefault(clip.group, Scorecard(window)).add(clip, fired)
    card, names = cards[0], source.seen.groups if (source := source_of(log)) else {}
    classes = {label: card.scores(rate, number) for number, label in enumerate(labels) if number != firing.background}
    confusion: dict[Label, dict[Label, int]] = {}
    for one in card.outcomes:
        if one.verdict == "confused" and one.truth is not None and one.fired is not None:
            row = confusion.setdefault(labels[one.truth] if one.truth >= 0 else "(no such class)", {})
            row[labels[one.fired]] = row.get(labels[one.fired], 0) + 1
    own = len(model.classes)
    result = EventEvaluation(
        **vars(card.scores(rate)),
        classes={k: v for k, v in classes.items() if k in labels[:own] or v.events or v.false_firings},
        confusion=confusion,
        by_eagerness={eagerness: each.scores(rate) for eagerness, each in cards.items()},
        groups={names[number]: each.scores(rate) for number, each in by_group.items()},
    )
    if report is not None:
        from edgefourier.report.events import render_events

        parts: dict[str, dict[Any, EventScores]]
        parts = {"class": result.classes, "group": result.groups, "eagerness": result.by_eagerness}
        page = render_events(log.name, model.summary, labels, card, result, parts)
        REPORT.write(report, page.encode("utf-8", "backslashreplace"))
    return result


def event_examples(model: Model, runtime: Runtime, log: Log) -> Block:
    """One row for each event in a log, and its class. Background is never taught."""
    found = [each for clip in _clips(model, log) for each in liveliest_rows(runtime, clip) if each[1] >= 0]
    rows = np.array([row for row, _ in found], np.float32).reshape(len(found), runtime.info.inputs)
    return Block(rows, np.array([label for _, label in found], np.int32))


def _clips(model: Model, log: Log) -> list[Clip]:
    """With the events found as `pack` finds them, and with background round any that a take cuts short."""
    firing = model._contents.firing
    assert isinstance(log, WindowLog) and firing is not None
    window = log.front_end.framing.window
    clips = read_clips(log.samples, firing.background, log.front_end.used_channels)
    clips = find_events([tamed(clip, log.front_end) for clip in clips], log.samples.schema.classes, window)
    return list(map(Stage(clips, window).padded, clips))
