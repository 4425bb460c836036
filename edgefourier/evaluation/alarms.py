"""A model of normal running, scored on a log that may have faults."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import Block
from edgefourier.runtime import Runtime
from edgefourier.runtime.native import ANSWER, Answers


@dataclass(frozen=True)
class LabelScore:
    rows: int
    healthy: bool
    alarms: float
    """The share of its rows that raised one."""
    farthest: str | None
    """The input that was most often farthest out in those."""


@dataclass(frozen=True)
class AlarmScores:
    """Each is from 0 to 1, and None if the log lacks the rows that it needs."""

    false_alarms: float | None
    """The share of healthy rows that raised an alarm."""
    caught: float | None
    """That of faulty rows."""
    f1: float | None
    auc: float | None
    """The area under the ROC curve of `unfamiliar`, which does not depend on the limit."""
    labels: dict[str, LabelScore]


@dataclass(frozen=True, eq=False)
class Alarms:
    """What one unit answered for each labelled row."""

    labels: Sequence[str]
    healthy: NDArray[np.bool_]
    """For each of those."""
    y: NDArray[np.int32]
    groups: NDArray[np.int64] | None
    unfamiliar: NDArray[np.float64]
    farthest: NDArray[np.uint16]

    @classmethod
    def of(cls, runtime: Runtime, blocks: Iterable[Block], labels: Sequence[str], healthy: Sequence[bool]) -> Self:
        fields, ys, groups = [np.empty(0, ANSWER)], [np.empty(0, np.int32)], []
        for block in blocks:
            scored = block.y >= 0
            fields.append(runtime.replay(block.x, np.full(len(block), -1, np.int32)).fields[scored])
            ys.append(block.y[scored])
            groups += [] if block.groups is None else [block.groups[scored]]
        answers = Answers(np.concatenate(fields), np.empty((0, 1), np.int16))
        marks = np.concatenate(groups) if groups else None
        return cls(
            labels, np.array(healthy), np.concatenate(ys), marks, answers.unfamiliarity, answers.fields["farthest"]
        )

    @property
    def faulty(self) -> NDArray[np.bool_]:
        faulty: NDArray[np.bool_] = ~self.healthy[self.y]
        return faulty

    def shares(self, level: float = 1) -> tuple[float | None, float | None]:
        """Of the healthy rows and of the faulty ones, those above this level."""
        false, caught = (self.unfamiliar[rows] > level for rows in (~self.faulty, self.faulty))
        return float(false.mean()) if len(false) else None, float(caught.mean()) if len(caught) else None

    def scores(self, inputs: Sequence[str]) -> AlarmScores:
        raised, faulty, by_label = self.unfamiliar > 1, self.faulty, {}
        for number in np.unique(self.y):
            own = self.y == number
            blamed = np.bincount(self.farthest[own & raised])
            farthest = inputs[int(blamed.argmax())] if len(blamed) else None
            score = LabelScore(int(own.sum()), bool(self.healthy[number]), float(raised[own].mean()), farthest)
            by_label[self.labels[number]] = score
        f1 = float(2 * (raised & faulty).sum() / (raised.sum() + faulty.sum())) if faulty.any() else None
        return AlarmScores(*self.shares(), f1, _auc(self.unfamiliar[faulty], self.unfamiliar[~faulty]), by_label)


def _auc(high: NDArray[np.float64], low: NDArray[np.float64]) -> float | None:
    if not (len(high) and len(low)):
        return None
    low = np.sort(low)
    return float(np.mean(np.searchsorted(low, high, "left") + np.searchsorted(low, high, "right")) / 2 / len(low))
