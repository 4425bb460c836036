"""Choosing terms: again and again, add those that best explain what all the concepts still get wrong."""

from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Factor, Kind, Term
from edgefourier.model.names import input_bytes
from edgefourier.packing.basis import Basis, Monomial, Values
from edgefourier.packing.budget import Budget
from edgefourier.packing.factors import Factors
from edgefourier.packing.regression import Matrix, Targets, fit_softmax

MAX_ORDER = 3
_RIDGE = 2.0**-9  # for each row
_DEPARTURE = 4.0
_DETAILED_INPUTS = 24  # only the first inputs to be chosen are offered in detail
_PARTNERS = 12  # and only the first terms are multiplied
_TERM_COST = 16  # in bytes, for the time and RAM that a term takes
_LEAST_GAIN = 0.005  # in nats

# The best of many candidates is partly luck, so the richer kinds must gain this many times as much as a plain factor.
SMOOTH_HANDICAP = 16
STEP_HANDICAP = 64
LUCK = 1.0


def grow(
    values: Values, targets: Targets, concepts: NDArray[np.intp], factors: Factors, budget: Budget
) -> tuple[Term, ...]:
    """As many terms as fit and gain anything, best first. `concepts` gives each row's."""
    groups = [np.flatnonzero(concepts == concept) for concept in np.unique(concepts)]
    stored = len(groups) + (len(groups) > 1)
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
        offers = _offers(basis, factors)
        costs = _costs(offers, basis, factors, budget, stored)
        picks = _select(values(offers), costs, np.array([len(o) == 1 and o[0] in plain for o in offers]), chosen, targets.judge(scores)[1], targets, groups, ridge)
        if not picks:
            break
        for pick in picks:
            basis.add(offers[pick])
    return tuple(basis.terms[: min(limit, budget.count(tuple(basis.terms), stored) - 1)])


def _offers(basis: Basis, factors: Factors) -> list[Monomial]:
    """Plain factors, the pool's terms, finer factors, and products, less those in the basis."""
    held = [monomial for monomial in basis.numbers if len(monomial) == 1]
    narrow = len(factors.plain) <= _DETAILED_INPUTS
    leading = factors.plain if narrow else [factor for (factor,) in held[:_DETAILED_INPUTS]]
    inputs = {factor.input for factor in leading}
    parents = [monomial for monomial in basis.numbers if 0 < len(monomial) < MAX_ORDER][:_PARTNERS]
    offers: list[Monomial] = [
        *((factor,) for factor in factors.plain),
        *((factor,) for factor in factors.detailed if factor.input in inputs),
        *(parent + factor for parent in parents for factor in held[: 2 * _PARTNERS]),
        # A product can matter where neither of its factors does alone.
        *(combinations_with_replacement(factors.plain, 2) if narrow else ()),
        *factors.pooled,
    ]
    distinct: dict[Monomial, Monomial] = {}
    for monomial in (*basis.numbers, *offers):
        distinct.setdefault(tuple(sorted(monomial)), monomial)
    return [monomial for monomial in distinct.values() if monomial not in basis.numbers]


def _costs(offers: list[Monomial], basis: Basis, factors: Factors, budget: Budget, stored: int) -> NDArray[np.float64]:
    """The bytes that each offer would add, times its handicap."""
    named = {term.input for term in basis.terms if isinstance(term, Factor)}
    plain = set(factors.plain)

    def cost(offer: Monomial) -> int:
        size = sum(input_bytes(budget.schema.inputs[at]) for at in {factor.input for factor in offer} - named)
        size += sum(basis.record_bytes(part) + stored * budget.columns + _TERM_COST for part in basis.lacking(offer))
        if any(factor.kind is not Kind.RAMP and factor not in plain for factor in offer):
            return size * STEP_HANDICAP
        return size if len(offer) == 1 and offer[0] in plain else size * SMOOTH_HANDICAP

    return np.array([cost(offer) for offer in offers], np.float64)


def _select(
    offered: Matrix,
    costs: NDArray[np.float64],
    plain: NDArray[np.bool_],
    chosen: Matrix,
    residuals: Matrix,
    targets: Targets,
    groups: list[NDArray[np.intp]],
    ridge: float,
) -> list[int]:
    """Forward selection on the loss's quadratic model, after removing from each offer what the chosen terms span."""
    wanted = max(3, len(chosen) // 2)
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

    # An offer that explains nothing gains like a chi-square; the best of them all gains about this much.
    dispersion = float(((residuals * targets.mass) ** 2).mean(axis=0).sum() / curvature.sum())
    freedom, tries = len(groups) * max(targets.columns - 1, 1), np.log(max(len(offered), 1))
    luck = LUCK * dispersion * (freedom / 2 + np.sqrt(freedom * tries) + tries)
    least = np.where(plain, _LEAST_GAIN, np.maximum(luck * (1 - ridge / sizes), _LEAST_GAIN))

    def merits(sizes: NDArray[np.float64]) -> NDArray[np.float64]:
        gains = (gradients**2).sum(axis=1) / np.maximum(sizes, ridge) / 2
        return np.where(gains < least, 0, gains / costs)

    shortlist = np.argsort(-merits(sizes), kind="stable")[: 4 * wanted + 32]
    least = least[shortlist]
    offered, gradients, spanned, costs = offered[shortlist], gradients[shortlist], spanned[shortlist], costs[shortlist]
    gram = (offered * curvature) @ offered.T - spanned @ spanned.T + ridge * np.eye(len(shortlist))
    picks = []
    for _ in range(min(wanted, len(shortlist))):
        best = int((offers := merits(gram.diagonal())).argmax())
        if not offers[best]:
            break
        picks.append(int(shortlist[best]))
        share = gram[:, best] / max(gram[best, best], ridge)
        gradients, gram = gradients - np.outer(share, gradients[best]), gram - np.outer(share, gram[best])
        gradients[best] = 0
    return picks
