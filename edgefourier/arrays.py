"""What NumPy lacks a call for."""

import numpy as np
from numpy.typing import NDArray


def members(marks: NDArray[np.integer]) -> list[NDArray[np.intp]]:
    """For each value among the marks, from the least, the rows that have it."""
    order = np.argsort(marks, kind="stable")
    return np.split(order, 1 + np.flatnonzero(np.diff(marks[order])))
