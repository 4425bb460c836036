"""Choosing terms: again and again, take the candidate that explains most, for its bytes, of what is still wrong."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgefourier.packing.basis import Basis, Monomial, Values, parts, record_bytes
from edgefourier.packing.budget import Budget
from edgefourier.packing.regression import Matrix, Misfit

_SHORTLIST = 768  # candidates that are compared with each other; the time goes as its square
_SLICE = 256  # candidates that are evaluated at once, which bounds memory


def extend(
    basis: Basis,
    candidates: Sequence[Monomial],
    values: Values,
    misfit: Misfit,
    groups: Sequence[slice],
    budget: Budget,
    price: float,
) -> None:
    """Add to the basis, best first, the candidates that gain `price` nats a byte or more, for as long as they fit.

    Each group of rows is a concept, with weights of its own. A candidate is judged by what it adds to the terms already
    held (orthogonal least squares), and pays for any of its parts that they lack.
    """
    stored = stored_concepts(len(groups))
    # Each concept is taken to hold the terms in the proportions of the whole, so that one Gram matrix serves all.
    scales = [np.sqrt(misfit.curvature.sum() / misfit.curvature[rows].sum()) for rows in groups]

    def slopes(terms: Matrix) -> Matrix:
        return np.hstack(
            [terms[:, rows] @ misfit.pulls[:, rows].T * by for rows, by in zip(groups, scales, strict=True)]
        )

    if len(candidates) > _SHORTLIST:
        slices = (values(candidates[start : start + _SLICE]) for start in range(0, len(candidates), _SLICE))
        alone = np.concatenate(
            [(slopes(each) ** 2).sum(axis=1) / (each**2 @ misfit.curvature + Misfit.RIDGE) for each in slices]
        )
        candidates = [candidates[at] for at in np.sort(np.argsort(-alone, kind="stable")[:_SHORTLIST])]
    monomials = list(dict.fromkeys([*basis.numbers, *(part for candidate in candidates for part in parts(candidate))]))
    terms = values(monomials)
    gradients = slopes(terms).astype(np.float64)
    terms *= np.sqrt(misfit.curvature)
    rest = _Remainder(terms @ terms.T, gradients)
    bill = _Bill(monomials, budget, stored)
    for held in range(len(basis.numbers)):
        rest.take(held)
        bill.pay(held)
    while True:
        merits = np.where(bill.affordable(), rest.gains() / np.maximum(bill.costs, 1), 0)
        if merits[best := int(merits.argmax())] <= price:
            return
        for part in basis.lacking(monomials[best]):
            rest.take(bill.numbers[part])
        bill.pay(best)
        basis.add(monomials[best])


def stored_concepts(found: int) -> int:
    """Where there are several, the whole log's is stored before them."""
    return found + (found > 1)


class _Remainder:
    """What is left of each candidate, and of the gradient, beyond the span of those taken, by pivoted Cholesky."""

    def __init__(self, gram: Matrix, gradients: NDArray[np.float64]) -> None:
        self._gram = gram.astype(np.float64) + np.diag(Misfit.RIDGE + 1e-5 * gram.diagonal())
        self._gradients, self._sizes = gradients, self._gram.diagonal().copy()
        self._lower, self._taken = np.empty_like(self._gram), 0

    def gains(self) -> NDArray[np.float64]:
        gains: NDArray[np.float64] = (self._gradients**2).sum(axis=1) / np.maximum(self._sizes, Misfit.RIDGE) / 2
        return gains

    def take(self, candidate: int) -> None:
        lower, length = self._lower[: self._taken], np.sqrt(max(self._sizes[candidate], Misfit.RIDGE))
        self._lower[self._taken] = column = (self._gram[candidate] - lower[:, candidate] @ lower) / length
        self._gradients -= np.outer(column, self._gradients[candidate] / length)
        self._sizes -= column**2
        self._taken += 1


class _Bill:
    """What each candidate would cost beside those paid for: its parts' records and weights, and its inputs' names."""

    def __init__(self, monomials: list[Monomial], budget: Budget, stored: int) -> None:
        self.numbers = {monomial: number for number, monomial in enumerate(monomials)}
        inputs = sorted({factor.input for monomial in monomials for factor in monomial})
        names = {number: len(monomials) + place for place, number in enumerate(inputs)}
        # An item is a term or a name.
        self._needs = np.zeros((len(monomials) + len(names), len(monomials)), np.int32)
        for needs, monomial in zip(self._needs.T, monomials, strict=True):
            needs[
                [*map(self.numbers.__getitem__, parts(monomial) or [()]), *(names[one.input] for one in monomial)]
            ] = 1
        self._bytes = [record_bytes(monomial) + stored * budget.columns for monomial in monomials]
        self._bytes += [budget.name_bytes[number] for number in inputs]
        self.costs, self._terms = self._bytes @ self._needs, self._needs[: len(monomials)].sum(axis=0)
        self._room, self._places = budget.room, budget.most_terms(stored)

    def affordable(self) -> NDArray[np.bool_]:
        fits: NDArray[np.bool_] = (self._terms > 0) & (self.costs <= self._room) & (self._terms <= self._places)
        return fits

    def pay(self, candidate: int) -> None:
        self._room, self._places = self._room - self.costs[candidate], self._places - self._terms[candidate]
        for item in np.flatnonzero(self._needs[:, candidate]):
            self.costs -= self._bytes[item] * self._needs[item]
            self._terms -= self._needs[item] * (item < len(self._terms))
            self._needs[item] = 0
