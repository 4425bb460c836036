"""`evaluate`: how well a model does on a labelled log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from edgefourier.api.alarms import replay_alarms
from edgefourier.api.answers import ALARM, tells_unfamiliar
from edgefourier.api.events import EventEvaluation, evaluate_events
from edgefourier.api.model import Model, as_model
from edgefourier.api.reading import ReadKeywords, Rows, counted, is_path
from edgefourier.api.teaching import Classes, teach_log
from edgefourier.api.windows import find_for, open_for, source_of
from edgefourier.errors import EdgefourierError
from edgefourier.evaluation.alarms import Alarms, AlarmScores
from edgefourier.evaluation.details import Familiar, Groups, GroupScore, Outcomes, Traits
from edgefourier.evaluation.metrics import Confusion
from edgefourier.evaluation.takes import Takes
from edgefourier.evaluation.trial import Watcher, run_trials
from edgefourier.files import REPORT, PathLike
from edgefourier.logs.schema import Log
from edgefourier.model.labels import Label
from edgefourier.model.regimes import NORMAL
from edgefourier.packing.events.reading import require_no_labels
from edgefourier.packing.flags import Flags
from edgefourier.progress import Progress, silent
from edgefourier.runtime import Runtime
from edgefourier.signals.rows import WindowLog

_REPORTED_RATES = (1, 3, 11, 31, 101, 307, 0)  # primes, which seldom fall in step with a log's own rhythm


@dataclass(frozen=True)
class Evaluation:
    """Accuracies are from 0 to 1, over every row that has a label in the log."""

    rows: int
    labels_given: int
    """How many of their labels the schedule let through to the device."""
    accuracy: float
    kappa: float | None
    frozen: float
    """The accuracy of the same model if it never adapts."""
    last_label: float
    """Of repeating the latest label that the device got."""
    majority: float
    """Of always answering this log's commonest class."""
    recall: dict[Label, float | None]
    """None for a class that the log lacks."""
    confusion: dict[Label, dict[Label, int]]
    """Rows by true class, then by answer."""
    unknown_labels: int
    """Rows whose label is none of the model's classes. They count as misses."""
    precision: dict[Label, float | None]
    """None for a class that was never answered."""
    groups: dict[str, GroupScore]
    """By each value of the column that `group` names. One device meets them all, in the log's order."""
    label_every: int
    """The device got one label in this many rows; 0 for none."""
    unfamiliar: float | None = None
    """The share of all rows that were unfamiliar, labelled or not. None if the model cannot tell."""
    familiar_accuracy: float | None = None
    """The accuracy on the others, which firmware gets if it acts on no unfamiliar row."""
    alarms: AlarmScores | None = None
    """For a model of normal running. The other fields then have two classes, "normal" and "alarm"."""


def evaluate(
    model: Model | PathLike,
    log: Rows,
    y: Any = None,
    *,
    label_every: int | None = None,
    burst: int | None = None,
    delay: int | None = None,
    mistakes_only: bool | None = None,
    ask: bool = False,
    teach: Rows = None,
    healthy: Label | Sequence[Label] = (),
    report: PathLike | None = None,
    progress: Progress = silent,
    **read: Unpack[ReadKeywords],
) -> Evaluation | EventEvaluation:
    """Replay a labelled log on a fresh device that gets only some of the labels, and score each answer.

    Parameters
    ----------
    model : Model or path
        What `pack` made.
    log, y, **read
        The log, its labels and how to read it, as for `edgefourier.pack`.
    label_every : int, optional
        The device gets one label in this many rows, or none for 0. By default, as the model's forecast assumed.
    burst : int, optional
        How many labels come in a row, at the same mean rate.
    delay : int, optional
        How many rows late they come.
    mistakes_only : bool, optional
        Whether they come only if the answer was wrong.
    ask : bool
        Whether the device chooses which labels it gets, at no more than that rate.
    teach : log, optional
        Labelled rows that the device is first taught. A label that is new takes a spare class, and is scored too.
    healthy : label or list of labels, optional
        For a model of normal running, those that are no faults. By default ok, normal, healthy, good, 0 and False.
    report : path, optional
        An HTML page to write, which needs the `report` extra.
    progress : callable, optional
        Is given a stage in words, how much of it is done, and its total or 0.

    Returns
    -------
    Evaluation or EventEvaluation
        The scores. A model with a background is scored by its events, in the second.
    """
    logs = [each for own in (log, teach) for each in (own if isinstance(own, list) else [own])]
    inputs, model = list(filter(is_path, [model, *logs])), as_model(model)
    if report is not None:
        REPORT.check(report, inputs)
    taught, healthy = Runtime(bytes(model)), [healthy] if isinstance(healthy, str | int | float) else list(healthy)
    named = Classes.of(model) if teach is None else teach_log(taught, Classes.of(model), model, teach, None, read)
    if model._contents.firing is not None and not healthy:
        require_no_labels(label_every or ask)
        rows = open_for(model, find_for(model, log, y, read, "score"), None, read, named.texts)
        return evaluate_events(model, taught, rows, named.labels, report, progress)
    if model._contents.regimes is not None:
        if label_every or ask:
            raise EdgefourierError(
                "a model of normal running takes no labels in the field; leave out --label-every and --ask. "
                "To let it learn a unit first, give --teach"
            )
        return _evaluate_alarms(model, *replay_alarms(taught, model, log, y, healthy, read, progress), report)
    if healthy:
        raise EdgefourierError("--healthy is for a model that was packed with --normal; leave it out")
    flags = Flags.of(model._contents).changed(
        label_every=label_every, burst=burst, delay=delay, mistakes_only=mistakes_only
    )
    schedules = [replace(flags.schedule() if ask else flags.expected(model.summary.signal is not None), ask=ask)]
    if report is not None:
        from edgefourier.report import Findings, render

        others = (rate for rate in _REPORTED_RATES if rate != schedules[0].label_every)
        schedules += [replace(schedules[0], label_every=rate, ask=ask and rate > 0) for rate in others]
    rows = open_for(model, find_for(model, log, y, read, "score"), None, read, named.texts[: named.count])
    contents, answers, classes, by_group = model._contents, named.labels, named.labels[: named.count], Groups()
    outcomes, watchers = Outcomes(len(answers)), list[Watcher]([by_group.add])
    watchers.append((familiar := Familiar()).add)
    if report is not None:
        watchers.append(outcomes.add)
    if traits := Traits(contents) if report is not None and contents.front_end else None:
        watchers.append(traits.add)
    takes = None
    if report is not None and isinstance(rows, WindowLog):
        takes = Takes(rows.front_end.used_channels)
        rows = replace(rows, watch=takes.add)
    blocks, spare = counted(rows, "replaying", progress), len(classes) - len(named.own)
    trials = run_trials(bytes(model), blocks, schedules, watchers, taught.save(), spare)
    confusion = trials[0].confusion
    confusion.require_labels(rows.name, rows.schema.label)
    groups = by_group.scores(source.seen.groups if (source := source_of(rows)) else {})
    if report is not None:
        page = render(Findings(rows.name, model.summary, answers, trials, outcomes, groups, traits, takes))
        REPORT.write(report, page.encode("utf-8", "backslashreplace"))
    accuracies, (*known, unknown) = trials[0].accuracies(), confusion.counts.tolist()
    given = [at for at, column in enumerate(confusion.counts.T) if at < len(classes) or column.any()]
    return Evaluation(
        rows=confusion.rows,
        labels_given=trials[0].labels_given,
        accuracy=accuracies.pop("model"),
        kappa=confusion.kappa,
        recall=dict(zip(classes, confusion.recall, strict=True)),
        confusion={truth: {answers[at]: row[at] for at in given} for truth, row in zip(classes, known, strict=True)},
        unknown_labels=sum(unknown),
        precision=dict(zip(classes, confusion.precision, strict=True)),
        groups=groups,
        label_every=schedules[0].label_every,
        unfamiliar=familiar.unfamiliar if tells_unfamiliar(contents) else None,
        familiar_accuracy=familiar.accuracy if tells_unfamiliar(contents) else None,
        alarms=None,
        **accuracies,
    )


def _evaluate_alarms(model: Model, rows: Log, alarms: Alarms, report: PathLike | None) -> Evaluation:
    confusion, raised, source = Confusion(2), alarms.unfamiliar > 1, source_of(rows)
    confusion.add(alarms.faulty.astype(np.int32), raised.astype(np.int32))
    confusion.require_labels(rows.name, rows.schema.label)
    scores, classes, groups = alarms.scores(model.summary.inputs), (NORMAL, ALARM), {}
    for mark, name in source.seen.groups.items() if source and alarms.groups is not None else ():
        if len(hits := (raised == alarms.faulty)[alarms.groups == mark]):
            groups[name] = GroupScore(len(hits), float(hits.mean()), float(hits.mean()))
    if report is not None:
        from edgefourier.report.alarms import render_alarms

        REPORT.write(
            report, render_alarms(rows.name, model.summary, alarms, scores).encode("utf-8", "backslashreplace")
        )
    majority = float(max(alarms.faulty.mean(), 1 - alarms.faulty.mean()))
    return Evaluation(
        rows=confusion.rows,
        labels_given=0,
        accuracy=confusion.accuracy,
        kappa=confusion.kappa,
        frozen=confusion.accuracy,
        last_label=majority,
        majority=majority,
        recall=dict(zip(classes, confusion.recall, strict=True)),
        confusion={
            name: dict(zip(classes, confusion.counts[at].tolist(), strict=True)) for at, name in enumerate(classes)
        },
        unknown_labels=0,
        precision=dict(zip(classes, confusion.precision, strict=True)),
        groups=groups,
        label_every=0,
        unfamiliar=float(raised.mean()),
        alarms=scores,
    )
