"""Choosing terms: again and again, add those that best explain what all the concepts still get wrong."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Factor, Kind, Term
from edgefourier.packing.basis import Basis, Monomial, Values
from edgefourier.packing.budget import Budget
from edgefourier.packing.factors import MAX_ORDER, Factors
from edgefourier.packing.regression import Matrix, Targets, fit_softmax

_RIDGE = 2.0**-9  # for each row
_DEPARTURE = 4.0
_DETAILED_INPUTS = 24  # only the first inputs to be chosen are offered in detail
_PARTNERS = 12  # and only the first terms are multiplied
_TERM_COST = 16  # in bytes, for the time and RAM that a term takes
_LEAST_GAIN = 0.005  # in nats

# The best of many offers is partly luck, and rows that follow each other are alike, so luck is large. A finer ramp or
# a product, and still more a step on a numeric input, must gain this many times as much as a plain factor.
_SMOOTH_HANDICAP = 16
_STEP_HANDICAP = 64


@dataclass(frozen=True)
class _Offers:
    values: Matrix
    costs: NDArray[np.float64]
    """The bytes that each would add, times its handicap."""
    plain: NDArray[np.bool_]


def grow(
    values: Values, targets: Targets, concepts: NDArray[np.intp], factors: Factors, budget: Budget, stored: int
) -> tuple[Term, ...]:
    """As many terms as gain anything and fit beside `stored` concepts, best first. `concepts` gives each row's."""
    groups = [np.flatnonzero(concepts == concept) for concept in np.unique(concepts)]
    ridge = _RIDGE * len(targets)
    limit = len(factors.plain) + max(64, budget.max_bytes // 64)
    basis, plain = Basis(), set(factors.plain)
    weights = np.zeros((targets.columns, 0), np.float32)
    while len(basis.terms) < min(limit, budget.count(tuple(basis.terms), stored)):
        chosen = values(list(basis.numbers))
        weights = fit_softmax(chosen, targets, ridge, start=weights)
        scores = weights @ chosen
        for rows in groups if stored > 1 else ():
            scores[:, rows] = fit_softmax(chosen[:, rows], targets[rows], _DEPARTURE, weights) @ chosen[:, rows]
        monomials = _candidates(basis, factors)
        handicaps = np.array([_handicap(monomial, plain) for monomial in monomials], np.float64)
        offers = _Offers(values(monomials), _costs(monomials, basis, budget, stored) * handicaps, handicaps == 1)
        if not (picks := _select(offers, chosen, targets.judge(scores)[1], targets, groups, ridge)):
            break
        for pick in picks:
            basis.add(monomials[pick])
    return tuple(basis.terms[: min(limit, budget.count(tuple(basis.terms), stored) - 1)])


def _candidates(basis: Basis, factors: Factors) -> list[Monomial]:
    """Plain factors, finer ones, products and the pool's terms, less those in the basis."""
    held = [monomial for monomial in basis.numbers if len(monomial) == 1]
    narrow = len(factors.plain) <= _DETAILED_INPUTS
    leading = factors.plain if narrow else [factor for (factor,) in held[:_DETAILED_INPUTS]]
    inputs = {factor.input for factor in leading}
    parents = [monomial for monomial in basis.numbers if 0 < len(monomial) < MAX_ORDER][:_PARTNERS]
    products: list[Monomial] = [
        *(monomial for monomial in basis.numbers if len(monomial) > 1),
        *(parent + factor for parent in parents for factor in held[: 2 * _PARTNERS]),
        # A product can matter where neither of its factors does alone.
        *(combinations_with_replacement(factors.plain, 2) if narrow else ()),
        *factors.pooled,
    ]
    singles = [*factors.plain, *(factor for factor in factors.detailed if factor.input in inputs)]
    distinct: dict[Monomial, Monomial] = {(factor,): (factor,) for factor in singles}
    for monomial in products:
        steps = [factor for factor in monomial if factor.kind is not Kind.RAMP]
        if len(set(steps)) == len(steps):  # a step times itself is only that step again
            distinct.setdefault(tuple(sorted(monomial)), monomial)
    return [monomial for monomial in distinct.values() if monomial not in basis.numbers]


def _handicap(monomial: Monomial, plain: set[Factor]) -> int:
    if len(monomial) == 1 and monomial[0] in plain:
        return 1
    smooth = all(factor.kind is Kind.RAMP or factor in plain for factor in monomial)
    return _SMOOTH_HANDICAP if smooth else _STEP_HANDICAP


def _costs(monomials: list[Monomial], basis: Basis, budget: Budget, stored: int) -> NDArray[np.float64]:
    """The bytes that each would add. An input whose name alone would take the budget is out of reach."""
    named = {term.input for term in basis.terms if isinstance(term, Factor)}
    room = budget.max_bytes - budget.least_bytes(stored)

    def cost(monomial: Monomial) -> float:
        names = sum(budget.name_bytes[at] for at in {factor.input for factor in monomial} - named)
        each = stored * budget.columns + _TERM_COST
        return (
            names + sum(basis.record_bytes(part) + each for part in basis.lacking(monomial))
            if names <= room
            else np.inf
        )

    return np.array([cost(monomial) for monomial in monomials], np.float64)


def _select(
    offers: _Offers, chosen: Matrix, residuals: Matrix, targets: Targets, groups: list[NDArray[np.intp]], ridge: float
) -> list[int]:
    """Forward selection on the loss's quadratic model, after removing from each offer what the chosen terms span."""
    wanted = max(3, len(chosen) // 2)
    curvature = ((np.abs(residuals) * (1 - np.abs(residuals))).mean(axis=0) + 1e-4) * targets.mass
    pulls = residuals * targets.mass
    weighted = chosen * curvature
    lower = np.linalg.cholesky(weighted.astype(np.float64) @ chosen.T + ridge * np.eye(len(chosen)))
    spanned = offers.values @ weighted.T @ np.linalg.inv(lower).T
    sizes = np.maximum((offers.values**2) @ curvature - (spanned**2).sum(axis=1), 0) + ridge
    # Each concept is taken to hold the terms in the proportions of the whole, so that one Gram matrix serves all.
    by_concept = np.zeros((len(groups), *residuals.shape), np.float32)
    for own, rows in zip(by_concept, groups, strict=True):
        own[:, rows] = pulls[:, rows] * np.sqrt(curvature.sum() / curvature[rows].sum())
    gradients = (offers.values @ by_concept.reshape(-1, len(targets)).T).astype(np.float64)

    # An offer that explains nothing gains like a chi-square, and the best of them all about this much. Plain factors
    # are spared the test, since the device's correction may come to need them.
    freedom, tries = len(groups) * max(targets.columns - 1, 1), np.log(max(len(sizes), 1))
    luck = (pulls**2).mean(axis=0).sum() / curvature.sum() * (freedom / 2 + np.sqrt(freedom * tries) + tries)
    least = np.maximum(np.where(offers.plain, 0, luck * (1 - ridge / sizes)), _LEAST_GAIN)

    def merits(
        rows: NDArray[np.intp] | slice, gradients: NDArray[np.float64], sizes: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        gains = (gradients**2).sum(axis=1) / np.maximum(sizes, ridge) / 2
        return np.where(gains < least[rows], 0, gains / offers.costs[rows])

    short = np.argsort(-merits(slice(None), gradients, sizes), kind="stable")[: 4 * wanted + 32]
    values, gradients, spanned = offers.values[short], gradients[short], spanned[short]
    gram = (values * curvature) @ values.T - spanned @ spanned.T + ridge * np.eye(len(short))
    picks: list[int] = []
    while len(picks) < wanted and (left := merits(short, gradients, gram.diagonal())).any():
        best = int(left.argmax())
        picks.append(int(short[best]))
        share = gram[:, best] / max(gram[best, best], ridge)
        gradients -= np.outer(share, gradients[best])
        gram -= np.outer(share, gram[best])
        gradients[best] = 0
    return picks
