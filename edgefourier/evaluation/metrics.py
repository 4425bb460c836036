"""Scores from a confusion matrix."""

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import UNKNOWN_CLASS


class Confusion:
    """Counts of true classes by answers. A last row holds the labels that are no class, which are all misses.

    So are the last columns, of spare classes, which a merged model can answer.
    """

    def __init__(self, classes: int, spare: int = 0) -> None:
        self.counts = np.zeros((classes + 1, classes + spare), np.int64)
        self._unlabelled = 0

    def add(self, y: NDArray[np.int32], answers: NDArray[np.integer]) -> None:
        truth = self.rows_of(y)
        cells = (truth * self.counts.shape[1] + answers)[truth >= 0]
        self.counts += np.bincount(cells, minlength=self.counts.size).reshape(self.counts.shape)
        self._unlabelled += len(y) - len(cells)

    def rows_of(self, y: NDArray[np.int32]) -> NDArray[np.int32]:
        """The row of the matrix for each label, negative where there is no label."""
        return np.where(y == UNKNOWN_CLASS, len(self.counts) - 1, y)

    def require_labels(self, log: str, label: str) -> None:
        if not self.rows and not self._unlabelled:
            raise EdgefourierError(f"{log} has no rows of data, so there is nothing to score")
        if not self.rows:
            raise EdgefourierError(
                f"{log} has no labels to score against: column {label!r} is absent or blank; "
                "name another with --label, or use predict"
            )

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def accuracy(self) -> float:
        return int(self._hits.sum()) / self.rows

    @property
    def commonest(self) -> int:
        return int(self._truths.argmax())

    @property
    def kappa(self) -> float | None:
        """Cohen's. It is undefined where every label and every answer is the same class."""
        chance = float((self._truths / self.rows) @ (self._answers / self.rows))
        return (self.accuracy - chance) / (1 - chance) if chance < 1 else None

    @property
    def recall(self) -> list[float | None]:
        """None for a class that never occurs."""
        pairs = zip(self._hits.tolist(), self._truths.tolist(), strict=True)
        return [hits / rows if rows else None for hits, rows in pairs]

    @property
    def precision(self) -> list[float | None]:
        """None for a class that is never answered."""
        pairs = zip(self._hits.tolist(), self._answers.tolist(), strict=True)
        return [hits / answers if answers else None for hits, answers in pairs]

    @property
    def _hits(self) -> NDArray[np.int64]:
        return self.counts[:-1].diagonal()

    @property
    def _answers(self) -> NDArray[np.int64]:
        totals: NDArray[np.int64] = self.counts[:, : len(self.counts) - 1].sum(axis=0)
        return totals

    @property
    def _truths(self) -> NDArray[np.int64]:
        totals: NDArray[np.int64] = self.counts[:-1].sum(axis=1)
        return totals
