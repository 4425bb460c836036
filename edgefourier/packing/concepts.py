"""Finding which rows belong to which concept, where a drift detector is too slow or too cautious to tell."""

import numpy as np
from numpy.typing import NDArray

from edgefourier.packing.basis import Monomial, Values
from edgefourier.packing.regression import Matrix, Targets, fit_softmax

_MAX_FEATURES = 128
_WINDOWS = 256
_LEAST_WINDOW = 40  # rows
_CHUNKS_IN_WINDOW = 8
_SWITCH = 8.0  # what a change of concept costs, in nats
_DEPARTURE = 4.0
_TWIN = 5.0  # concepts that differ by fewer standard deviations of noise are one
_ROUNDS = 2


def find_concepts(
    x: NDArray[np.float32], targets: Targets, starts: NDArray[np.intp], features: list[Monomial], most: int
) -> NDArray[np.intp]:
    """Each row's concept, of at most `most`, numbered by first appearance. A new stretch begins at each of `starts`.

    Windows are clustered by how their spectra over `features` depart from the whole log's. Then, in turn, rows go to
    the concepts that fit them best, and twins are merged.
    """
    width = max(_LEAST_WINDOW, len(targets) // _WINDOWS)
    windows = np.union1d(np.arange(0, len(targets), width), starts)
    chunks = np.union1d(np.arange(0, len(targets), width // _CHUNKS_IN_WINDOW), starts)
    if len(features) > _MAX_FEATURES:
        features = _most_telling(x, targets, windows, features)
    values = Values(x)([(), *features])
    whole = fit_softmax(values, targets, len(targets) / 256)
    concepts = np.searchsorted(windows, np.arange(len(targets)), "right") - 1
    ward = _Ward(values, targets.judge(whole @ values)[1], concepts)
    concepts = ward.merge(concepts, most + most // 2)
    switches = np.where(np.isin(chunks, starts), 0, _SWITCH)
    for round_ in range(_ROUNDS + 1):
        losses = []
        for concept in np.unique(concepts):
            rows = np.flatnonzero(concepts == concept)
            weights = fit_softmax(values[:, rows], targets[rows], _DEPARTURE, whole)
            losses.append(np.add.reduceat(targets.judge(weights @ values)[0], chunks))
        concepts = _likeliest_path(np.column_stack(losses), switches).repeat(np.diff(chunks, append=len(targets)))
        if round_ < _ROUNDS:
            concepts = ward.merge(concepts, most)
    _, first, numbers = np.unique(concepts, return_index=True, return_inverse=True)
    ranks: NDArray[np.intp] = np.argsort(np.argsort(first))[numbers]
    return ranks


def _most_telling(
    x: NDArray[np.float32], targets: Targets, windows: NDArray[np.intp], features: list[Monomial]
) -> list[Monomial]:
    """The features that have most to do with the labels, window by window."""
    indicators = (targets.y == np.arange(targets.classes)[:, None]).astype(np.float32)
    parts = [part - part.mean(axis=1, keepdims=True) for part in np.split(indicators, windows[1:], axis=1)]
    energies = []
    for start in range(0, len(features), _MAX_FEATURES):
        values = Values(x)(features[start : start + _MAX_FEATURES])
        pairs = zip(np.split(values, windows[1:], axis=1), parts, strict=True)
        energies.append(sum(((own @ part.T) ** 2).sum(axis=1) for own, part in pairs) / (values.var(axis=1) + 0.05))
    return [features[at] for at in np.argsort(-np.concatenate(energies), kind="stable")[:_MAX_FEATURES]]


def _likeliest_path(losses: Matrix, switches: NDArray[np.float64]) -> NDArray[np.intp]:
    """Viterbi's path through losses of chunks by concepts, where a switch on entering each chunk has its cost."""
    behind = losses.astype(np.float64)
    for chunk in range(len(behind)):
        if chunk:
            behind[chunk] += np.minimum(behind[chunk - 1], switches[chunk])
        behind[chunk] -= behind[chunk].min()
    path: NDArray[np.intp] = behind.argmin(axis=1)
    for chunk in range(len(behind) - 1, 0, -1):
        if behind[chunk - 1, path[chunk]] < switches[chunk]:
            path[chunk - 1] = path[chunk]
    return path


class _Ward:
    """Ward's clustering of groups of rows, by the mean of their residuals times their whitened terms."""

    def __init__(self, values: Matrix, residuals: Matrix, windows: NDArray[np.intp]) -> None:
        gram = (values @ values.T).astype(np.float64) / len(windows)
        gram[np.diag_indices_from(gram)] += 0.2 * gram.diagonal().mean()
        self._white = np.linalg.inv(np.linalg.cholesky(gram)).astype(np.float32) @ values
        self._residuals = residuals
        # Joining two groups of one concept costs the same whatever their sizes: this much if rows are independent.
        # Real rows are not, so also see what it costs to join neighbouring windows.
        independent = float((residuals**2).sum(axis=0) @ (self._white**2).sum(axis=0)) / len(windows)
        neighbours = self._costs(windows).diagonal(1)
        noise = max(independent, float(np.quantile(neighbours, 0.4)) if len(neighbours) else 0)
        self._twin = noise * (1 + _TWIN * np.sqrt(2 / len(values) / len(residuals)))

    def merge(self, groups: NDArray[np.intp], most: int) -> NDArray[np.intp]:
        """Join the nearest two groups until there are at most `most`, and no twins."""
        _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        costs, owners = self._costs(groups), np.arange(len(sizes))
        for left in range(len(sizes), 1, -1):
            a, b = divmod(int(costs.argmin()), len(sizes))
            if left <= most and costs[a, b] > self._twin:
                break
            joined = (sizes + sizes[a]) * costs[a] + (sizes + sizes[b]) * costs[b] - sizes * costs[a, b]
            costs[a] = costs[:, a] = joined / (sizes + sizes[a] + sizes[b])
            costs[b] = costs[:, b] = np.inf
            sizes[a] += sizes[b]
            owners[owners == b] = a
        return owners[groups]

    def _costs(self, groups: NDArray[np.intp]) -> NDArray[np.float64]:
        """What it costs to join each two groups, which are numbered from 0."""
        sizes = np.bincount(groups)
        members = np.split(np.argsort(groups, kind="stable"), np.cumsum(sizes)[:-1])
        sums = np.array([(self._residuals[:, rows] @ self._white[:, rows].T).ravel() for rows in members], np.float64)
        products = sums @ sums.T / np.outer(sizes, sizes)
        squares = products.diagonal()
        costs: NDArray[np.float64] = (squares[:, None] + squares - 2 * products) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        return costs
