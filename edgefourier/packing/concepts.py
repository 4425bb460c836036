"""Finding which rows belong to which concept, where a drift detector is too slow or too cautious to tell."""

import numpy as np
from numpy.typing import NDArray

from edgefourier.packing.regression import Matrix, Targets, fit_softmax

MAX_FEATURES = 128
_WINDOWS = 256
_LEAST_WINDOW = 40
_CHUNKS_A_WINDOW = 8
SWITCH = 8.0
"""What a change of concept costs, in nats."""
_ROUNDS = 2
DEPARTURE = 4.0
TWIN = 5.0
QUANT = 0.4


class Finder:
    """Clusters stretches of rows by how their spectra depart from the whole log's."""

    def __init__(self, values: Matrix, targets: Targets, starts: NDArray[np.intp]) -> None:
        """`values` are of candidate terms, the constant first. A new stretch begins at each row in `starts`."""
        self._targets, self._noise = targets, None
        window = max(_LEAST_WINDOW, len(targets) // _WINDOWS)
        self._chunks = np.union1d(np.arange(0, len(targets), window // _CHUNKS_A_WINDOW), starts)
        self._starts = np.isin(self._chunks, starts)
        self._lengths = np.diff(self._chunks, append=len(targets))
        self._windows = np.union1d(np.arange(0, len(targets), window), starts)
        self._values = values if len(values) <= MAX_FEATURES else values[self._most_changeable(values)]
        self._whole = fit_softmax(self._values, targets, len(targets) / 256)
        self._residuals = targets.judge(self._whole @ self._values)[1]
        gram = self._values @ self._values.T / len(targets)
        gram[np.diag_indices_from(gram)] += 0.2 * gram.diagonal().mean()
        self._white = np.linalg.inv(np.linalg.cholesky(gram.astype(np.float64))).astype(np.float32) @ self._values

    def find(self, most: int) -> NDArray[np.intp]:
        """Each row's concept, of at most `most`, numbered by first appearance."""
        concepts = np.searchsorted(self._windows, np.arange(len(self._targets)), "right") - 1
        concepts = self._merge(concepts, most + most // 2)
        for _ in range(_ROUNDS):
            concepts = self._merge(self._reassign(concepts), most)
        concepts = self._reassign(concepts)
        _, first, numbers = np.unique(concepts, return_index=True, return_inverse=True)
        ranks: NDArray[np.intp] = np.argsort(np.argsort(first))[numbers]
        return ranks

    def _most_changeable(self, values: Matrix) -> NDArray[np.intp]:
        """The terms that have most to do with the labels, window by window."""
        residuals = self._targets.judge(fit_softmax(values[:1], self._targets, 1) @ values[:1])[1]
        parts = zip(np.split(values, self._windows[1:], axis=1), np.split(residuals, self._windows[1:], axis=1), strict=True)
        energy = sum((((terms - terms.mean(axis=1, keepdims=True)) @ part.T) ** 2).sum(axis=1) for terms, part in parts)
        return np.union1d([0], np.argsort(-energy / (values.var(axis=1) + 0.05), kind="stable")[: MAX_FEATURES - 1])

    def _merge(self, concepts: NDArray[np.intp], most: int) -> NDArray[np.intp]:
        """Ward's clustering: join the nearest two until there are at most `most` and no twins."""
        _, concepts, sizes = np.unique(concepts, return_inverse=True, return_counts=True)
        members = np.split(np.argsort(concepts, kind="stable"), np.cumsum(sizes)[:-1])
        means = np.array([(self._residuals[:, rows] @ self._white[:, rows].T).ravel() / len(rows) for rows in members])
        means = means.astype(np.float64)
        noise = float((self._residuals**2).sum(axis=0) @ (self._white**2).sum(axis=0)) / len(concepts)
        products = means @ means.T
        costs = (products.diagonal()[:, None] + products.diagonal() - 2 * products) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        if self._noise is None:
            self._noise = max(noise, float(np.quantile(costs.diagonal(1), QUANT))) if len(sizes) > 1 else noise
        twin = self._noise * (1 + TWIN * np.sqrt(2 / means.shape[1]))
        owners = np.arange(len(sizes))
        for left in range(len(sizes), 1, -1):
            a, b = divmod(int(costs.argmin()), len(sizes))
            if left <= most and costs[a, b] > twin:
                break
            total = sizes + sizes[a] + sizes[b]
            joined = ((sizes + sizes[a]) * costs[a] + (sizes + sizes[b]) * costs[b] - sizes * costs[a, b]) / total
            costs[a], costs[:, a], costs[b], costs[:, b] = joined, joined, np.inf, np.inf
            sizes[a] += sizes[b]
            owners[owners == b] = a
        return owners[concepts]

    def _reassign(self, concepts: NDArray[np.intp]) -> NDArray[np.intp]:
        """Fit each concept, then give the rows to the concepts along the likeliest path (Viterbi)."""
        losses = []
        for concept in np.unique(concepts):
            rows = concepts == concept
            weights = fit_softmax(self._values[:, rows], self._targets[rows], DEPARTURE, self._whole)
            losses.append(np.add.reduceat(self._targets.judge(weights @ self._values)[0], self._chunks))
        totals = np.array(losses).T.copy()
        switch = np.where(self._starts, 0, SWITCH)
        for chunk in range(1, len(totals)):
            behind = totals[chunk - 1] - totals[chunk - 1].min()
            totals[chunk] += np.minimum(behind, switch[chunk])
        path, behind = totals.argmin(axis=1), totals - totals.min(axis=1, keepdims=True)
        for chunk in range(len(totals) - 1, 0, -1):
            if behind[chunk - 1, path[chunk]] < switch[chunk]:
                path[chunk - 1] = path[chunk]
        return np.repeat(path, self._lengths)
