"""A log replayed on a device, scored beside the baselines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.evaluation.baselines import LastLabel
from edgefourier.evaluation.metrics import Confusion
from edgefourier.evaluation.schedule import Replay, Schedule
from edgefourier.evaluation.timeline import Timeline
from edgefourier.logs.schema import UNLABELLED, Block
from edgefourier.runtime import Answers, Runtime, check

_MODEL, _FROZEN, _LAST_LABEL = "model", "frozen", "last_label"

Watcher = Callable[[Block, Answers, NDArray[np.uint8]], None]
"""Takes rows, a device's answers, and the frozen model's."""


class Trial:
    """One device under one schedule. Every labelled row is scored, whether or not the device got its label."""

    def __init__(self, model: bytes, schedule: Schedule, taught: int = 0) -> None:
        """The log may have `taught` of the spare classes too. They are scored, but take no feedback."""
        info = check(model)
        self._own, classes = info.classes, info.classes + taught
        self.schedule = schedule
        self.labels_given = 0
        self._replay = Replay(model, schedule)
        self.runtime = self._replay.runtime
        self.confusion = Confusion(classes, info.spare_classes - taught)
        self.concepts = Timeline(info.concepts + info.places + 1)
        self._last_label = LastLabel(schedule.delay)
        self._truths = Timeline(classes + 1)
        self._truths_before_a_label = Timeline(classes + 1)
        self._hits = {name: Timeline(1) for name in (_MODEL, _FROZEN, _LAST_LABEL)}

    def run(self, block: Block, frozen: NDArray[np.uint8]) -> Answers:
        """`frozen` is what the model as loaded answers for these rows."""
        answers = self._replay.run(replace(block, y=np.where(block.y < self._own, block.y, UNLABELLED)))
        given = self._replay.runtime.given.clip(-1)
        if self.schedule.mistakes_only:
            given = np.where(given == answers.labels, -1, given)
        last_label, truth = self._last_label.run(given), self.confusion.rows_of(block.y)
        self.labels_given += int(np.count_nonzero(given >= 0))
        self.confusion.add(block.y, answers.labels)
        self.concepts.add(answers.concepts.astype(np.int32))
        self._truths.add(truth)
        self._truths_before_a_label.add(np.where(last_label < 0, truth, -1))
        for name, guesses in (_MODEL, answers.labels), (_FROZEN, frozen), (_LAST_LABEL, last_label):
            self._hits[name].add(np.where((block.y >= 0) & (guesses == block.y), 0, -1))
        return answers

    @property
    def truths(self) -> NDArray[np.int64]:
        """Spans by classes, and last the labels that are no class."""
        return self._truths.counts

    @property
    def scored(self) -> NDArray[np.int64]:
        """The labelled rows in each span of the timelines."""
        rows: NDArray[np.int64] = self._truths.counts.sum(axis=1)
        return rows

    def hits(self) -> dict[str, NDArray[np.int64]]:
        """The right answers in each span, of the model and of each baseline.

        The majority is the log's own commonest class, which also stands in for the last label until there is one.
        """
        hits, commonest = {name: line.counts[:, 0] for name, line in self._hits.items()}, self.confusion.commonest
        hits[_LAST_LABEL] = hits[_LAST_LABEL] + self._truths_before_a_label.counts[:, commonest]
        return hits | {"majority": self._truths.counts[:, commonest]}

    def accuracies(self) -> dict[str, float]:
        return {name: int(hits.sum()) / self.confusion.rows for name, hits in self.hits().items()}


def run_trials(
    model: bytes,
    blocks: Iterable[Block],
    schedules: Sequence[Schedule],
    watchers: Sequence[Watcher] = (),
    saved: bytes = b"",
    taught: int = 0,
) -> list[Trial]:
    """A trial for each schedule, from any `saved` state, in one pass over the rows. The first is watched."""
    trials, loaded = [Trial(model, schedule, taught) for schedule in schedules], Runtime(model)
    for runtime in (loaded, *(trial.runtime for trial in trials)) if saved else ():
        runtime.restore(saved)
    for block in blocks:
        frozen = loaded.predict(block.x).labels
        answers = trials[0].run(block, frozen)
        for watch in watchers:
            watch(block, answers, frozen)
        for trial in trials[1:]:
            trial.run(block, frozen)
    return trials
