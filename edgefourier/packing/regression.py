"""Fitting class scores as weighted sums of terms. Scores are in nats, and terms are scaled so that `ONE` is 1."""

import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from edgefourier.model.packed import class_columns

Matrix = NDArray[np.float32]

RIDGE, _CLOSE_RIDGE = 2.0**-10, 2.0**-15  # for each row. A finer search on held-out rows did no better.
_DEPARTURE = 2.0  # the ridge on a concept's distance from the whole log's weights, so a rare one borrows strength
_SHRINKAGE = 0.05  # of the discriminant's covariance: enough to tame terms that are nearly the same
_FEW_ROWS = 60  # with so few, as much again as the mean variance is added
_GATE_SHRINKAGE = 0.5  # more, since a concept's inputs drift further than its labels' rule does
_GATE_LEAD = 4  # how many times the gain of a fit to noise gates must have

_MAX_STEPS = 40
_TOLERANCE = 2e-4  # of the loss: finer than weights of one byte can show
_GRAM_ROWS = 2048  # these three only set the speed of the search, and not where it ends
_GRAM_SLACK = 1e-4
_CURVATURE = 0.3


@dataclass(frozen=True)
class Targets:
    """The labels of some rows, and how much each row counts."""

    y: NDArray[np.int32]
    mass: Matrix
    classes: int

    @staticmethod
    def of(y: NDArray[np.int32], classes: int, balance: bool = False) -> "Targets":
        """With `balance`, each class that is present counts the same in all."""
        counts = np.bincount(y, minlength=classes)
        mass = len(y) / np.count_nonzero(counts) / counts[y] if balance else np.ones(len(y))
        return Targets(y, mass.astype(np.float32), classes)

    def thinned(self, rows: int) -> tuple[NDArray[np.intp], "Targets"]:
        """About this many rows, spread evenly. A rare class keeps more than its share, each counting for less."""
        counts = np.bincount(self.y, minlength=self.classes)
        kept = np.minimum(counts, np.maximum(counts * rows // len(self), rows // (4 * self.classes) + 1))
        members = (np.flatnonzero(self.y == label) for label in range(self.classes))
        picks = (own[np.arange(size) * len(own) // size] for own, size in zip(members, kept, strict=True) if size)
        some = np.sort(np.concatenate(list(picks)))
        scale = counts / np.maximum(kept, 1) * len(some) / len(self)
        return some, Targets(self.y[some], (self.mass[some] * scale[self.y[some]]).astype(np.float32), self.classes)

    def mean(self, each: NDArray[Any]) -> float:
        return float(np.average(each, weights=self.mass.astype(np.float64)))

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Targets":
        return Targets(self.y[rows], self.mass[rows], self.classes)

    @property
    def columns(self) -> int:
        return class_columns(self.classes)

    def judge(self, scores: Matrix) -> tuple[Matrix, Matrix]:
        """From scores as columns by rows: each row's log loss, and its label's indicator less the probabilities."""
        if self.classes == 2:
            signs = (2 * self.y - 1).astype(np.float32)
            margins = scores[0] * signs
            losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
            return losses, (-signs * np.expm1(-losses))[None]
        own = self.y, np.arange(len(self))
        scores = scores - scores.max(axis=0)
        residuals = np.exp(np.maximum(scores, -30))
        totals = residuals.sum(axis=0)
        residuals /= -totals
        residuals[own] += 1
        return np.log(totals) - scores[own], residuals


@dataclass(frozen=True)
class Misfit:
    """The loss near some scores, to second order."""

    RIDGE: ClassVar[float] = 2.0
    """Added to the curvature under any term, so that a few odd rows earn none."""

    pulls: Matrix
    """Columns by rows: how fast it falls as each score rises."""
    curvature: Matrix
    """Of each row, taken to be the same in every column."""

    @staticmethod
    def of(targets: Targets, groups: list[slice]) -> "Misfit":
        """Where each group of rows is answered by its classes' shares. Terms are then chosen by least squares."""
        pulls = (targets.y == np.arange(targets.classes)[:, None]).astype(np.float32)
        curvature = targets.mass.copy()
        for rows in groups:
            shares = (pulls[:, rows] @ targets.mass[rows] + 0.5) / (targets.mass[rows].sum() + 0.5 * targets.classes)
            pulls[:, rows] -= shares[:, None]
            curvature[rows] *= (1 - shares @ shares) / max(targets.classes - 1, 2)
        scale = np.float32(
            targets.classes / 2
        )  # changes no gain, but lets the ridge stand for as many rows as with two
        return Misfit(pulls[-targets.columns :] * targets.mass * np.sqrt(scale), curvature * scale)

    def __getitem__(self, rows: slice) -> "Misfit":
        return Misfit(self.pulls[:, rows], self.curvature[rows])


def fit_whole(values: Matrix, targets: Targets, noise: float, cautious: bool, rows: int) -> Matrix:
    """A close fit or, if `cautious`, the mean of a loose one and a discriminant, which outlasts sensors' drift.

    The fewer `rows` the log has, the more evenly the discriminant spreads its weights.
    """
    softmax = fit_softmax(values, targets, (RIDGE if cautious else _CLOSE_RIDGE) * len(targets), noise=noise)
    if not cautious:
        return softmax
    other = fit_discriminant(values, targets, _SHRINKAGE + _FEW_ROWS / rows)
    other = other[1:] - other[:1] if targets.columns == 1 else other - other.mean(axis=0)
    other *= _margin(softmax @ values) / _margin(other @ values)
    return (softmax + other) * np.float32(0.5)


def fit_concept(values: Matrix, targets: Targets, whole: Matrix, noise: float = 0) -> Matrix:
    return fit_softmax(values, targets, _DEPARTURE, whole, noise)


def fit_gates(values: Matrix, mass: Matrix, groups: list[slice]) -> Matrix | None:
    """The log likelihood of a row's terms under the whole log (0) and each concept, unless that is little but noise."""
    concepts = np.repeat(np.arange(len(groups), dtype=np.int32), [rows.stop - rows.start for rows in groups])
    means = np.average(values, 1, mass).astype(np.float32)
    gates = fit_discriminant(values - means[:, None], Targets(concepts, mass, len(groups)), _GATE_SHRINKAGE, False)
    gates[:, 0] -= gates[:, 1:] @ means[1:]
    gain = sum(float(own @ values[:, rows].sum(axis=1)) for own, rows in zip(gates, groups, strict=True))
    by_luck = (len(groups) - 1) * (len(values) - 1) / 2
    return np.vstack([np.zeros_like(gates[0]), gates]) if gain > _GATE_LEAD * by_luck else None


def fit_softmax(
    values: Matrix, targets: Targets, ridge: float, prior: Matrix | None = None, noise: float = 0
) -> Matrix:
    """Columns by terms: the weights with the least log loss plus ridge / 2 x their squared distance from `prior`.

    With no prior, the constant (term 0) is all but free. `noise` is the odds that a label is simply wrong.
    """
    ridges = np.full(len(values), ridge, np.float32)
    if prior is None:
        prior, ridges[0] = np.zeros((targets.columns, len(values)), np.float32), min(ridge, 0.1)
    # Terms are far from independent, so the search moves in coordinates in which the loss is about round.
    some = slice(None, None, len(targets) // _GRAM_ROWS + 1)
    gram = (values[:, some] * targets.mass[some]) @ values[:, some].T * (some.step * _CURVATURE / targets.classes)
    axes = np.linalg.inv(np.linalg.cholesky(gram.astype(np.float64) + np.diag(ridges + _GRAM_SLACK * gram.diagonal())))
    axes = axes.astype(np.float32)

    def weights_at(place: NDArray[np.float64]) -> Matrix:
        weights: Matrix = prior + place.reshape(prior.shape).astype(np.float32) @ axes
        return weights

    def loss_at(place: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights = weights_at(place)
        losses, residuals = targets.judge(weights @ values)
        if noise:
            likelihoods = np.exp(-np.minimum(losses, 30))
            losses = -np.log((likelihoods + np.float32(noise)) / np.float32(1 + noise))
            residuals *= likelihoods / (likelihoods + np.float32(noise))
        pull = (weights - prior) * ridges
        gradient = (pull - (residuals * targets.mass) @ values.T) @ axes.T
        return float(losses @ targets.mass + np.vdot(pull, weights - prior) / 2), gradient.ravel().astype(np.float64)

    limits = {"maxiter": _MAX_STEPS, "ftol": _TOLERANCE, "maxcor": 5}
    return weights_at(_minimize()(loss_at, np.zeros(prior.size), jac=True, method="L-BFGS-B", options=limits).x)


def one_thread() -> AbstractContextManager[Any]:
    """Within it, sums are taken in one order on any number of cores."""
    _minimize()  # SciPy has a BLAS of its own, which can be limited only once it is loaded
    limits: AbstractContextManager[Any] = threadpool_limits(1)
    return limits


@cache
def _minimize() -> Any:
    """SciPy's, which is slow to import, and adds to the process's filters of warnings when it is."""
    with warnings.catch_warnings():
        from scipy.optimize import minimize
    return minimize


def fit_discriminant(values: Matrix, targets: Targets, shrinkage: float, prior: bool = True) -> Matrix:
    """Classes by terms: linear discriminant analysis, with the covariance shrunk towards the identity.

    It weighs every direction in which the classes differ, where a softmax stops at the few that separate the sample.
    """
    members = (targets.y == np.arange(targets.classes)[:, None]) * targets.mass
    sizes = members.sum(axis=1)
    terms = values[1:]
    means = members @ terms.T / np.maximum(sizes, 1e-6)[:, None]
    spread = terms - means.T[:, targets.y]
    within = ((spread * targets.mass) @ spread.T).astype(np.float64) / sizes.sum()
    within[np.diag_indices_from(within)] += shrinkage * within.trace() / max(len(within), 1) + 1e-3
    slopes = np.linalg.solve(within, means.T).T
    constants = -(slopes * means).sum(axis=1) / 2
    if prior:
        constants += np.log(sizes + 0.01)
        constants[sizes == 0] = constants.min()
    return np.column_stack([constants, slopes]).astype(np.float32)


def _margin(scores: Matrix) -> float:
    """How far the best class is ahead of the next, on average."""
    gaps = np.abs(scores[0]) if len(scores) == 1 else np.diff(np.partition(scores, -2, axis=0)[-2:], axis=0)
    return float(gaps.mean()) + 1e-6
