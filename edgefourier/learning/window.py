"""The latest labelled rows, on which a drift is dated and its winner is judged."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning.attributes import Codes
from edgefourier.learning.forest import Votes

WINDOW_ROWS = 2048


class Window:
    """Up to `WINDOW_ROWS` rows since the last change, oldest first."""

    def __init__(self, inputs: int, voters: int) -> None:
        room = 2 * WINDOW_ROWS  # so that adding one row at a time seldom moves the others
        self._columns: tuple[NDArray[Any], ...] = (
            np.zeros((room, voters), np.uint8),
            np.zeros((room, inputs), np.uint8),
            np.zeros(room, np.int32),
            np.zeros(room, np.int64),
        )
        self._start = self._stop = 0

    def __len__(self) -> int:
        return self._stop - self._start

    def rows(self) -> tuple[Votes, Codes, NDArray[np.int32], NDArray[np.int64]]:
        """Views of each row's votes, codes, label and number in the log."""
        votes, codes, labels, numbers = (column[self._start : self._stop] for column in self._columns)
        return votes, codes, labels, numbers

    def add(self, chosen: NDArray[np.intp], votes: Votes, codes: Codes, labels: NDArray[np.int32], first: int) -> None:
        """Add the `chosen` rows of a block that starts at row `first` of the log."""
        chosen = chosen[-WINDOW_ROWS:]
        self.drop(max(len(self) + len(chosen) - WINDOW_ROWS, 0))
        if self._stop + len(chosen) > 2 * WINDOW_ROWS:
            for column in self._columns:
                column[: len(self)] = column[self._start : self._stop]
            self._start, self._stop = 0, len(self)
        added = votes.take(chosen, 0), codes.take(chosen, 0), labels[chosen], chosen + first
        for column, values in zip(self._columns, added, strict=True):
            column[self._stop : self._stop + len(chosen)] = values
        self._stop += len(chosen)

    def drop(self, count: int) -> None:
        """Forget the oldest rows."""
        self._start += count


def change_point(errors: NDArray[np.bool_]) -> int:
    """How many of at least two rows came before the error rate rose: the step that fits best, by least squares."""
    before = np.arange(1, len(errors))
    shortfall = before * errors.mean() - np.cumsum(errors[:-1])
    return int(np.argmax(shortfall / np.sqrt(before * before[::-1]))) + 1
