"""Where one device was right and wrong: by group, in time, by confidence and by feature."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.evaluation.timeline import Timeline
from edgefourier.logs.schema import UNLABELLED, Block
from edgefourier.model import Model
from edgefourier.model.summary import leads
from edgefourier.model.terms import ONE, term_values
from edgefourier.model.words import term_factors
from edgefourier.runtime import Answers

CONFIDENCES = 256


@dataclass(frozen=True)
class GroupScore:
    rows: int
    """That have a label."""
    accuracy: float
    frozen: float


class Groups:
    """Hits by the mark of each row's group, in the order in which groups come."""

    def __init__(self) -> None:
        self._counts: dict[int, NDArray[np.int64]] = defaultdict(lambda: np.zeros(3, np.int64))

    def add(self, block: Block, answers: Answers, frozen: NDArray[np.uint8]) -> None:
        if block.groups is None:
            return
        scored = block.y != UNLABELLED
        marks, firsts, places = np.unique(block.groups[scored], return_index=True, return_inverse=True)
        counts = np.zeros((len(marks), 3), np.int64)
        np.add.at(counts, places, np.column_stack([scored, answers.labels == block.y, frozen == block.y])[scored])
        for at in firsts.argsort():
            self._counts[int(marks[at])] += counts[at]

    def scores(self, names: dict[int, str]) -> dict[str, GroupScore]:
        counts = {names[mark]: own.tolist() for mark, own in self._counts.items()}
        return {name: GroupScore(rows, hits / rows, frozen / rows) for name, (rows, hits, frozen) in counts.items()}


class Familiar:
    """How many rows were familiar, and how well those were answered."""

    def __init__(self) -> None:
        self._counts = np.zeros(4, np.int64)

    def add(self, block: Block, answers: Answers, frozen: NDArray[np.uint8]) -> None:
        familiar = answers.fields["unfamiliar"] == 0
        scored = familiar & (block.y != UNLABELLED)
        self._counts += len(block), (~familiar).sum(), scored.sum(), (scored & (answers.labels == block.y)).sum()

    @property
    def unfamiliar(self) -> float:
        rows, unfamiliar, _, _ = self._counts.tolist()
        return float(unfamiliar / max(rows, 1))

    @property
    def accuracy(self) -> float | None:
        _, _, scored, hits = self._counts.tolist()
        return hits / scored if scored else None


class Outcomes:
    """Answers that were right, wrong or had no label to be judged by."""

    def __init__(self, classes: int) -> None:
        self._line = Timeline(3 * classes)
        self.by_confidence = np.zeros((CONFIDENCES, 2), np.int64)
        """For each `edgef_answer.confidence`, the right and the wrong."""

    def add(self, block: Block, answers: Answers, _: object) -> None:
        outcome = np.where(block.y == UNLABELLED, 2, answers.labels != block.y)
        self._line.add(3 * answers.labels.astype(np.int64) + outcome)
        cells = (2 * answers.confidence.astype(np.int64) + outcome)[outcome < 2]
        self.by_confidence += np.bincount(cells, minlength=2 * CONFIDENCES).reshape(-1, 2)

    @property
    def confidence(self) -> float:
        """The mean, over answers that were judged."""
        return float(np.average(np.linspace(0, 1, CONFIDENCES), weights=self.by_confidence.sum(axis=1)))

    @property
    def in_time(self) -> NDArray[np.int64]:
        """Spans by the class answered by the three outcomes."""
        return self._line.counts.reshape(len(self._line.counts), -1, 3)


class Traits:
    """What each class's windows are like, and how much the model makes of that."""

    def __init__(self, model: Model) -> None:
        self._model, self._leads = model, leads(model) / ONE
        classes, terms = self._leads.shape[1:]
        self.rows = np.zeros(classes, np.int64)
        self._moments = np.zeros((2, classes, len(model.schema.inputs)))
        self._sums: dict[int, NDArray[np.float64]] = defaultdict(lambda: np.zeros((classes, terms)))
        """Of each class's terms, by the concept that answered."""
        self._shares = np.zeros((terms, len(model.schema.inputs)))
        for term, factors in enumerate(term_factors(model)):
            for factor in factors:
                self._shares[term, factor.input] += 1 / len(factors)

    def add(self, block: Block, answers: Answers, _: object) -> None:
        own = (block.y >= 0) & (block.y < len(self.rows))  # a class that was taught has no weights
        x, y, concepts = block.x[own], block.y[own], answers.concepts[own]
        concepts = np.where(concepts < self._model.concepts, concepts, 0)  # for a device's own, the whole log's
        values, members = term_values(self._model.terms, x).T, np.eye(len(self.rows))[y].T
        self.rows += np.bincount(y, minlength=len(self.rows))
        self._moments += [members @ x, members @ np.square(x, dtype=np.float64)]
        for concept in np.unique(concepts).tolist():
            self._sums[concept] += members[:, concepts == concept] @ values[concepts == concept]

    @property
    def spreads(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The means and the standard deviations, as classes by features."""
        means, squares = self._moments / self.rows[:, None].clip(1)
        return means, np.sqrt((squares - means**2).clip(0))

    def contrast(self, own: int, others: list[int]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """For each feature: how far it moves the log odds of one class against others, from their windows to its own,
        and whether it is higher there. The weights are the stored ones, and a product's factors share its bits equally.
        """
        classes = len(self.rows)
        towards = np.zeros(classes)
        towards[own], towards[others] = 1 / self.rows[own], -1 / self.rows[others].sum()
        odds = (self._leads[:, own] - self._leads[:, others].mean(axis=1)) * (classes - 1) / classes
        bits = np.sum([odds[concept] * (towards @ sums) for concept, sums in self._sums.items()], axis=0)
        return bits @ self._shares, towards @ self._moments[0] > 0
