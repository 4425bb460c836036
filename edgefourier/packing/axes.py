"""A few axes over a model's first terms, along which noise has unit spread, and each class's mean on them."""

import math
import zlib
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning.sample import Sample
from edgefourier.model import Factor, Kind
from edgefourier.model.teaching import MAX_SHIFT, Space
from edgefourier.model.terms import term_values
from edgefourier.packing.bounds import find_range

_NOISE = 6  # its standard deviation on every axis, in positions
_SESSION_NOISE = 0.2  # the share of the spread between sessions that counts as noise; teaching removes the rest
_SESSION_SIGNAL = 0.3  # and as signal, so that some axes remain for classes that the log lacks
_OWN_SIGNAL = 0.01  # the same of the spread within them, for a log in which sessions hardly differ
_SHRINKAGE, _RIDGE = 0.15, 0.01  # of each term's noise, and of its variance
_SPANS = 4  # of a class's rows, which stand in for sessions where it has only one, or hardly two rows in each
_REACH = 96  # how far from the centre a class's mean may lie


class Cells:
    """A sample's labelled rows, by class and by session: the group, or else the recording or the log."""

    def __init__(self, sample: Sample) -> None:
        block = sample.block
        labelled = block.y >= 0
        self.x, self.y = block.x[labelled], block.y[labelled]
        marks = [block.groups] if block.groups is not None else [sample.logs, block.recordings]
        keys = np.column_stack([self.y, *(own[labelled] for own in marks if own is not None)])
        cells = np.unique(keys, axis=0, return_inverse=True)[1]
        spans = np.zeros_like(cells)
        for rows in (np.flatnonzero(self.y == label) for label in np.unique(self.y)):
            if np.ptp(cells[rows]) == 0 or len(np.unique(cells[rows])) > len(rows) / 2:
                cells[rows] = cells[rows[0]]
                spans[rows] = np.arange(len(rows)) * min(_SPANS, len(rows) // 2) // len(rows)
        _, firsts, self._cells = np.unique(cells * _SPANS + spans, return_index=True, return_inverse=True)
        self._classes = self.y[firsts]

    def means(self, values: NDArray[np.number], classes: int) -> NDArray[np.float64]:
        """Each class's mean of some rows of values, in which every session counts the same. 0 if it has no rows."""
        return _averages(_averages(values, self._cells, len(self._classes)), self._classes, classes)

    def spreads(self, values: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """The covariances within a session's class, between sessions, and between classes."""
        sessions = _averages(values, self._cells, len(self._classes))
        present, counts = np.unique(self.y, return_counts=True)
        means = _averages(sessions, self._classes, int(present[-1]) + 1)
        shares = len(present) * counts[np.searchsorted(present, self.y)]
        deviations = (
            (values - sessions[self._cells]) / np.sqrt(shares)[:, None],
            (sessions - means[self._classes]) / math.sqrt(max(len(sessions) - len(present), 1)),
            (means[present] - means[present].mean(axis=0)) / math.sqrt(len(present)),
        )
        return [each.T @ each for each in deviations]


def find_space(cells: Cells, terms: tuple[Factor, ...], count: int, overlap: int) -> Space:
    """The `count` axes that have the most signal for their noise, and a bound on the input of each ramp."""
    values = term_values(terms, cells.x)[1:].T.astype(np.float64)
    within, sessions, classes = cells.spreads(values)
    noise = within + _SESSION_NOISE * sessions
    noise += np.diag(_SHRINKAGE * noise.diagonal() + _RIDGE * values.var(axis=0) + 1)
    whitening = np.linalg.inv(np.linalg.cholesky(noise))
    signal = whitening @ (classes + _SESSION_SIGNAL * sessions + _OWN_SIGNAL * within) @ whitening.T
    axes = _NOISE * np.linalg.eigh(signal)[1].T[::-1][:count] @ whitening
    reaches = np.abs(cells.means(values, int(cells.y.max()) + 1) @ axes.T).max(axis=0)
    axes /= np.maximum(reaches / _REACH, 1)[:, None]
    shift = min(max(math.floor(math.log2(127 / np.abs(axes).max(initial=1e-3))), 0), MAX_SHIFT)
    weights = np.pad(np.rint(axes * 2**shift).clip(-127, 127).astype(np.int8), ((0, 0), (1, 0)))
    inputs = [term.input for term in terms if term.kind is Kind.RAMP]
    fingerprint = zlib.crc32(weights.tobytes() + np.array([term.origin for term in terms], ">u4").tobytes())
    return Space(fingerprint, weights, shift, _bounds(cells.x, inputs, overlap), stride=0)


def widened(space: Space, cells: Cells, overlap: int) -> Space:
    """The same space, with bounds that take in these rows too."""
    old, new = space.bounds, _bounds(cells.x, space.bounds[:, 0].tolist(), overlap)
    bounds = np.column_stack([old[:, 0], np.minimum(old[:, 1], new[:, 1]), np.maximum(old[:, 2], new[:, 2])])
    return replace(space, bounds=bounds)


def _bounds(x: NDArray[np.float32], inputs: list[int], overlap: int) -> NDArray[np.uint16]:
    """A ramp saturates, so only a bound can tell a broken sensor from the least or the greatest true reading."""
    found = (find_range(x[:, at], at, overlap, bulk=True) for at in inputs)
    bounds = [(each.input, 0 if each.may_be_missing else each.least, each.greatest) for each in found]
    return np.array(bounds, np.uint16).reshape(-1, 3)


def _averages(values: NDArray[np.number], numbers: NDArray[np.integer], count: int) -> NDArray[np.float64]:
    sums = np.zeros((count, values.shape[1]))
    np.add.at(sums, numbers, values)
    averages: NDArray[np.float64] = sums / np.bincount(numbers, minlength=count).clip(1)[:, None]
    return averages
