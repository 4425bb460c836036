"""Choosing the features that tell classes apart for the least cost."""

import numpy as np
from numpy.typing import NDArray

from edgefourier.arrays import members
from edgefourier.signals.candidates import candidates, outline, response_candidates
from edgefourier.signals.costs import Cost, Ledger, Prices
from edgefourier.signals.front_end import FrontEnd
from edgefourier.signals.variation import varied

_TAIL = 0.01  # a ramp saturates, so outliers count for little
_NOISE_RIDGE = 0.15
_RIDGE, _FEW = 0.003, 25  # of a feature's variance: the first, and the second over the number of windows
_SESSION_WEIGHT = 2.0  # a log has few wearers or recordings, so it understates how far the next one will differ
_AMPLE = 40.0  # the squared distance between two classes, in standard deviations, past which more features add nothing
_LEAST_FEATURES = 12  # however far apart the classes are, so that no one feature decides
_TIME_FOR_RESPONSES = 260  # instructions a sample. With fewer, a filter crowds out bands that are worth more together.
_COST_POWER = 0.75  # the whole cost would buy many weak features, and none of it few


def ridge_for(windows: int) -> float:
    """The share of each feature's variance to add to its noise. With few windows, many weak features beat a few."""
    return _RIDGE + _FEW / windows


class Chooser:
    """Every candidate, measured once on some labelled windows and on varied copies. Any part can then choose."""

    def __init__(
        self, blank: FrontEnd, windows: NDArray[np.int16], each: Cost, allowance: Cost, broad: bool = False
    ) -> None:
        """If `broad`, what is left buys features that describe any signal, for classes and faults not in the log."""
        count, channels = len(windows), len(blank.channels)
        copies, self._origins = varied(windows)
        self.features = candidates(blank.framing, channels)
        if allowance.instructions >= _TIME_FOR_RESPONSES * blank.framing.hop * channels:
            self.features += response_candidates(blank.framing, windows)
        self.values = np.ascontiguousarray(blank.measure(self.features, copies).T)
        """Windows and copies by features."""
        ordered, tail = np.sort(self.values[:count].T, axis=1), int(_TAIL * count)
        self.values.clip(ordered[:, tail], ordered[:, -1 - tail], out=self.values)
        self.holds_rest = np.array([feature.holds_rest for feature in self.features])
        self._is_ratio = np.array([feature.over is not None for feature in self.features])
        self._prices = Prices(blank.framing, self.features, each, allowance)
        numbers = {feature: at for at, feature in enumerate(self.features)} if broad else {}
        self._outline = [numbers[feature] for feature in outline(blank.framing, channels)] if broad else []

    def choose(
        self,
        y: NDArray[np.int32],
        sessions: NDArray[np.int64],
        with_rest: bool,
        only_ratios: bool = False,
        trust: float = 1,
    ) -> list[int]:
        """Forward selection by Wilks' lambda against the share of the allowance that a feature takes, best first.

        It stops when nothing more fits, or when all classes are amply far apart. Windows with a negative class have no
        say. Only `with_rest` may a feature depend on a channel's resting level. With `only_ratios`, none that is
        chosen for these classes depends on loudness. `trust` is the share to keep of the covariance between sessions.
        """
        ledger, known, allowed = Ledger(self._prices), y[self._origins] >= 0, with_rest | ~self.holds_rest
        origins, ridge = self._origins[known], ridge_for(int(np.sum(y >= 0)))
        separation = _Separation(self.values[known], y[origins], sessions[origins], ridge, trust)
        wanted = allowed & self._is_ratio if only_ratios else allowed
        chosen: list[int] = []

        def buy(feature: int) -> None:
            ledger.buy(feature)
            separation.take(feature)
            chosen.append(feature)

        while len(chosen) < _LEAST_FEATURES or separation.least_distance() < _AMPLE:
            worth = wanted * (separation.gains() + (0 if chosen else 1e-9)) / ledger.shares() ** _COST_POWER
            if worth[best := int(worth.argmax())] <= 0:
                break
            buy(best)
        for feature in self._outline:
            if allowed[feature] and feature not in chosen and np.isfinite(ledger.shares()[feature]):
                buy(feature)
        return chosen


class _Separation:
    """Each feature's class means and noise, less what the chosen ones explain: a pivoted Cholesky factorisation."""

    def __init__(
        self, values: NDArray[np.float32], y: NDArray[np.int32], sessions: NDArray[np.int64], ridge: float, trust: float
    ) -> None:
        """`values` is windows by features, and is overwritten."""
        _, classes, self._counts = np.unique(y, return_inverse=True, return_counts=True)
        _, cells = np.unique(np.column_stack([y, sessions]), axis=0, return_inverse=True)
        means = np.array([_add_mean(values, rows, -1) for rows in members(classes)], np.float64)
        means = (means - self._counts @ means / len(y)).T * np.sqrt(self._counts)
        total = np.einsum("ij,ij->j", values, values) + np.einsum("ij,ij->i", means, means)
        between = sum(
            len(rows) * _add_mean(values, rows, (_SESSION_WEIGHT * trust) ** 0.5 - 1) ** 2 for rows in members(cells)
        )
        scales = 1 / np.sqrt(np.maximum(total, 1e-6))
        values *= scales.astype(np.float32)
        self._noise, self._means = values, means * scales[:, None]
        self._variances = (1 + _NOISE_RIDGE) * np.einsum("ij,ij->j", values, values).astype(np.float64) + ridge
        self._variances += _SESSION_WEIGHT * (1 - trust) * between * scales**2
        self._factor, self._taken = np.empty((64, len(means)), np.float32), 0
        self._scatter = np.zeros((len(self._counts),) * 2)

    def gains(self) -> NDArray[np.float64]:
        """By how much each feature would lower the logarithm of Wilks' lambda."""
        inverse = np.linalg.inv(np.eye(len(self._counts)) + self._scatter)
        return np.asarray(np.log1p(np.einsum("ij,ij->i", self._means @ inverse, self._means) / self._variances))

    def least_distance(self) -> float:
        """The squared Mahalanobis distance between the two classes that the chosen features leave nearest."""
        products = self._counts.sum() * self._scatter / np.sqrt(np.outer(self._counts, self._counts))
        distances = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
        return float(distances[np.triu_indices_from(distances, 1)].min(initial=np.inf if self._taken else 0))

    def take(self, feature: int) -> None:
        if self._taken == len(self._factor):
            self._factor = np.vstack([self._factor, self._factor])
        spread, factor = np.sqrt(self._variances[feature]), self._factor[: self._taken]
        shared = (self._noise[:, feature].copy() @ self._noise - factor[:, feature] @ factor) / spread
        means, shared[feature] = self._means[feature] / spread, 0
        self._factor[self._taken] = shared
        self._taken += 1
        self._scatter += np.outer(means, means)
        self._means -= np.outer(shared, means)
        self._variances -= shared**2
        self._variances[feature] = np.inf


def _add_mean(values: NDArray[np.float32], rows: NDArray[np.intp], times: float) -> NDArray[np.float32]:
    """Add a multiple of these rows' mean to each of them, and return the mean."""
    own = values[rows]
    mean: NDArray[np.float32] = own[0] + (own - own[0]).mean(axis=0)  # exact where all are the same
    values[rows] = own + np.float32(times) * mean
    return mean
