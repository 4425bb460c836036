"""Fitting class scores as weighted sums of terms. Scores are in nats, and terms are scaled so that `ONE` is 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.model.packed import class_columns

Matrix = NDArray[np.float32]

_MAX_STEPS = 60
_HISTORY = 8
_TOLERANCE = 1e-4  # of the loss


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


def fit_softmax(
    values: Matrix,
    targets: Targets,
    ridge: float,
    prior: Matrix | None = None,
    start: Matrix | None = None,
    noise: float = 0,
) -> Matrix:
    """Columns by terms: the weights with the least log loss plus ridge / 2 x their squared distance from `prior`.

    With no prior, the constant (term 0) is all but free. L-BFGS, preconditioned by the terms' Gram matrix, from the
    weights `start`, which may be for more or fewer terms.
    """
    ridges = np.full(len(values), ridge, np.float32)
    if prior is None:
        prior, ridges[0] = np.zeros((targets.columns, len(values)), np.float32), min(ridge, 0.1)
    some = slice(None, None, len(targets) // 4096 + 1)
    gram = (values[:, some] * targets.mass[some]) @ values[:, some].T * some.step
    inverse = np.linalg.inv(gram.astype(np.float64) * 0.3 / targets.classes + np.diag(ridges)).astype(np.float32)

    def evaluate(weights: Matrix) -> tuple[float, Matrix]:
        losses, residuals = targets.judge(weights @ values)
        if noise:
            likelihoods = np.exp(-np.minimum(losses, 30))
            losses = -np.log((likelihoods + np.float32(noise)) / np.float32(1 + noise))
            residuals *= likelihoods / (likelihoods + np.float32(noise))
        pull = (weights - prior) * ridges
        loss = float(losses @ targets.mass) + float(np.vdot(pull, weights - prior)) / 2
        return loss, pull - (residuals * targets.mass) @ values.T

    weights = prior.copy()
    if start is not None:
        weights[:, : start.shape[1]] = start[:, : len(values)]
    loss, gradient = evaluate(weights)
    history: list[tuple[Matrix, Matrix, float]] = []
    for _ in range(_MAX_STEPS):
        step = _direction(gradient, history, inverse)
        slope = float(np.vdot(step, gradient))
        if -slope < _TOLERANCE * loss:
            break
        for _ in range(20):
            new_loss, new_gradient = evaluate(weights + step)
            if new_loss <= loss + 1e-4 * slope:
                break
            step, slope = step * np.float32(0.5), slope / 2
        else:
            break
        change = new_gradient - gradient
        if (curvature := float(np.vdot(step, change))) > 1e-12:
            history = [*history[1 - _HISTORY :], (step, change, curvature)]
        weights, loss, gradient = weights + step, new_loss, new_gradient
    return weights


def _direction(gradient: Matrix, history: list[tuple[Matrix, Matrix, float]], inverse: Matrix) -> Matrix:
    """The two-loop recursion (Nocedal 1980)."""
    direction, shares = -gradient, []
    for step, change, curvature in reversed(history):
        shares.append(float(np.vdot(step, direction)) / curvature)
        direction = direction - shares[-1] * change
    direction = direction @ inverse
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / float(np.vdot(change, change @ inverse))
    for step, change, curvature in history:
        direction += (shares.pop() - float(np.vdot(change, direction)) / curvature) * step
    return direction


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
