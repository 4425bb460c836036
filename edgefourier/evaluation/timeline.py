"""Counts along a stream of any length, in bounded memory."""

import numpy as np
from numpy.typing import NDArray

_SPANS = 512


class Timeline:
    """How often each of a few codes occurred in each equal span of rows. Spans double as the stream grows."""

    def __init__(self, codes: int) -> None:
        self.rows = 0
        self.span = 1
        self._counts = np.zeros((_SPANS, codes), np.int64)

    @property
    def counts(self) -> NDArray[np.int64]:
        """Spans by codes. The last span may be short."""
        return self._counts[: -(-self.rows // self.span)]

    def add(self, codes: NDArray[np.integer]) -> None:
        """Take the next rows' codes. A negative one is not counted."""
        while self.rows + len(codes) > _SPANS * self.span:
            pairs = self._counts[::2] + self._counts[1::2]
            self._counts, self.span = np.concatenate([pairs, np.zeros_like(pairs)]), 2 * self.span
        (rows,) = np.nonzero(codes >= 0)
        cells = (self.rows + rows) // self.span * self._counts.shape[1] + codes[rows]
        self._counts += np.bincount(cells, minlength=self._counts.size).reshape(self._counts.shape)
        self.rows += len(codes)
