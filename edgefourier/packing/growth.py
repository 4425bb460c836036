"""Choosing terms: again and again, add those that best explain what all the concepts still get wrong."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Factor, Term
from edgefourier.model.names import input_bytes
from edgefourier.model.terms import ONE, multiply
from edgefourier.packing.basis import Basis, Monomial
from edgefourier.packing.budget import Budget
from edgefourier.packing.regression import Matrix, Targets, fit_softmax

MAX_ORDER = 3
RIDGE = 2.0**-9  # a row
DEPARTURE = 4.0
PARTNERS = 12
MIN_GAIN = 0.5
GROWTH = 0.5


class Values:
    """Monomials on a fixed set of rows, as the runtime computes them."""

    def __init__(self, x: NDArray[np.float32]) -> None:
        self._x = np.asfortranarray(x)
        self._factors: dict[Factor, NDArray[np.int8]] = {}

    def __call__(self, monomials: Sequence[Monomial]) -> Matrix:
        values = np.ones((len(monomials), len(self._x)), np.float32)
        for row, monomial in zip(values, monomials, strict=True):
            if monomial:
                np.multiply(self._of(monomial), np.float32(1 / ONE), out=row)
        return values

    def _of(self, monomial: Monomial) -> NDArray[np.int8]:
        if len(monomial) > 1:
            return multiply(self._of(monomial[:-1]), self._of(monomial[-1:]))
        if (factor := monomial[0]) not in self._factors:
            self._factors[factor] = factor.values(self._x)
        return self._factors[factor]


def grow(
    values: Values,
    targets: Targets,
    concepts: NDArray[np.intp],
    candidates: list[Monomial],
    products: bool,
    budget: Budget,
    limit: int,
) -> tuple[Term, ...]:
    """Up to `limit` terms with the constant, best first, as many as fit. `concepts` gives each row's."""
    groups = [np.flatnonzero(concepts == concept) for concept in np.unique(concepts)]
    stored = len(groups) + (len(groups) > 1)
    ridge = RIDGE * len(targets)
    basis, fixed = Basis(), values(candidates)
    weights = np.zeros((targets.columns, 0), np.float32)
    while len(basis.numbers) < limit and budget.count(tuple(basis.terms), stored) == len(basis.numbers):
        chosen = values(list(basis.numbers))
        weights = fit_softmax(chosen, targets, ridge, start=np.pad(weights, ((0, 0), (0, len(chosen) - weights.shape[1]))))
        scores = weights @ chosen
        if len(groups) > 1:
            for rows in groups:
                scores[:, rows] = fit_softmax(chosen[:, rows], targets[rows], DEPARTURE, weights) @ chosen[:, rows]
        residuals = targets.judge(scores)[1]
        extra = _products(basis) if products else []
        offers = candidates + extra
        offered = np.concatenate([fixed, values(extra)]) if extra else fixed
        named = {term.input for term in basis.terms if isinstance(term, Factor)}
        costs = np.array([_cost(offer, basis, named, budget, stored) for offer in offers], np.float64)
        wanted = max(3, int(len(chosen) * GROWTH))
        picks = _select(offered, costs, chosen, residuals, targets, groups, ridge, wanted)
        if not picks:
            break
        for pick in picks:
            basis.add(offers[pick])
    return tuple(basis.terms[: min(limit, budget.count(tuple(basis.terms), stored)) - 1])


def pairs(factors: list[Factor]) -> list[Monomial]:
    """Products of two, which can matter where neither factor does alone."""
    return [pair for pair in combinations_with_replacement(sorted(factors), 2)]


def _products(basis: Basis) -> list[Monomial]:
    """The first terms times the first factors."""
    monomials = [monomial for monomial in basis.numbers if 0 < len(monomial) < MAX_ORDER][:PARTNERS]
    factors = [monomial for monomial in basis.numbers if len(monomial) == 1][: 2 * PARTNERS]
    products = {tuple(sorted(monomial + factor)): monomial + factor for monomial in monomials for factor in factors}
    held = {tuple(sorted(monomial)) for monomial in basis.numbers}
    return [product for key, product in products.items() if key not in held]


def _cost(offer: Monomial, basis: Basis, named: set[int], budget: Budget, concepts: int) -> float:
    """The bytes that a monomial would add: none that it could be bought for, if it is there already."""
    if offer in basis.numbers:
        return np.inf
    names = sum(input_bytes(budget.schema.inputs[at]) for at in {factor.input for factor in offer} - named)
    cost = names + sum(basis.record_bytes(part) + concepts * budget.columns + FLAT for part in basis.lacking(offer))
    return cost if cost < budget.max_bytes / 2 or len(offer) == 1 else np.inf


FLAT = 16


def _select(
    offered: Matrix,
    costs: NDArray[np.float64],
    chosen: Matrix,
    residuals: Matrix,
    targets: Targets,
    groups: list[NDArray[np.intp]],
    ridge: float,
    wanted: int,
) -> list[int]:
    """Forward selection on the loss's quadratic model, after removing from each offer what chosen terms span."""
    curvature = ((np.abs(residuals) * (1 - np.abs(residuals))).mean(axis=0) + 1e-4) * targets.mass
    pulls = np.zeros((len(groups), *residuals.shape), np.float32)
    for pull, rows in zip(pulls, groups, strict=True):
        pull[:, rows] = residuals[:, rows] * targets.mass[rows] * np.sqrt(curvature.sum() / curvature[rows].sum())
    weighted = chosen * curvature
    lower = np.linalg.cholesky((weighted @ chosen.T).astype(np.float64) + ridge * np.eye(len(chosen)))
    both = offered @ np.concatenate([pulls.reshape(-1, len(targets)), weighted]).T
    gradients = both[:, : -len(chosen)].astype(np.float64)
    spanned = both[:, -len(chosen) :] @ np.linalg.inv(lower).T
    sizes = np.maximum(np.einsum("ij,ij,j->i", offered, offered, curvature) - (spanned**2).sum(axis=1), 0) + ridge

    shortlist = np.argsort(-(gradients**2).sum(axis=1) / sizes / costs, kind="stable")[: 8 * wanted + 32]
    offered, gradients, spanned, costs = offered[shortlist], gradients[shortlist], spanned[shortlist], costs[shortlist]
    gram = (offered * curvature) @ offered.T - spanned @ spanned.T + ridge * np.eye(len(shortlist))
    picks = []
    for _ in range(min(wanted, len(shortlist))):
        gains = (gradients**2).sum(axis=1) / np.maximum(gram.diagonal(), ridge) / 2
        best = int((gains / costs).argmax())
        if gains[best] < MIN_GAIN * 0.01 or costs[best] == np.inf:
            break
        picks.append(int(shortlist[best]))
        share = gram[:, best] / max(gram[best, best], ridge)
        gradients, gram = gradients - np.outer(share, gradients[best]), gram - np.outer(share, gram[best])
        costs[best] = np.inf
    return picks
