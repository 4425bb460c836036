"""What a device could answer with no model."""

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import UNLABELLED


def last_label(given: NDArray[np.int32], delay: int, initial: int) -> NDArray[np.int32]:
    """For each row, the latest label to have arrived before it, or `initial` if none has.

    `given` is negative where a row's label never comes. The others come once `delay` more rows have been answered.
    """
    arrived = np.concatenate([np.full(delay + 1, UNLABELLED), given])[: len(given)]
    latest = np.maximum.accumulate(np.where(arrived >= 0, np.arange(len(given)), 0))
    return np.where(arrived[latest] >= 0, arrived[latest], initial).astype(np.int32)


class LastLabel:
    """`last_label` over a stream that comes in blocks. It answers `UNLABELLED` until the first label arrives."""

    def __init__(self, delay: int) -> None:
        self._waiting = np.full(delay, UNLABELLED, np.int32)
        self._latest = UNLABELLED

    def run(self, given: NDArray[np.int32]) -> NDArray[np.int32]:
        arrived, self._waiting = np.split(np.concatenate([self._waiting, given]), [len(given)])
        answers = last_label(np.append(arrived, UNLABELLED), 0, self._latest)
        self._latest = int(answers[-1])
        return answers[:-1]
