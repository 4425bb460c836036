"""Models refitted on rows: the pool's terms and concepts are where the search starts."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning import Bins, Pool, walsh_terms
from edgefourier.logs.schema import Block
from edgefourier.model import Model, Term
from edgefourier.model.adaptation import OFF
from edgefourier.model.terms import MAX_TERMS, ONE, term_values
from edgefourier.packing.basis import Monomial
from edgefourier.packing.budget import Budget
from edgefourier.packing.concepts import Finder
from edgefourier.packing.factors import choose_factors
from edgefourier.packing.growth import MAX_ORDER, Values, grow, pairs
from edgefourier.packing.integers import quantise
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.regression import Matrix, Targets, fit_discriminant, fit_softmax

GROWTH_ROWS = 8000
DETAILED_TERMS = 96
CANDIDATES = 768
POOL_TERMS = 32
FINEST = 9


class Refinement:
    """Makes the model of any recipe from one set of rows. Each step is kept for the recipes that share it."""

    def __init__(self, budget: Budget, bins: Bins, pool: Pool, block: Block, starts: NDArray[np.intp], balance: bool) -> None:
        labelled = np.flatnonzero(block.y >= 0)
        self._budget = budget
        self._x, y = block.x[labelled], block.y[labelled]
        self._starts = np.unique(np.searchsorted(labelled, starts).clip(max=len(y) - 1))
        classes = len(budget.schema.classes)
        counts = np.bincount(y, minlength=classes)
        mass = len(y) / np.count_nonzero(counts) / counts[y] if balance else np.ones(len(y))
        self._targets = Targets(y, mass.astype(np.float32), classes)
        self._factors = choose_factors(bins, self._x)
        self._pooled = _strongest(pool, bins, self._factors.steps)
        self._some = slice(None, None, len(y) // GROWTH_ROWS + 1)
        self._some_values = Values(self._x[self._some])
        self._previous: dict[tuple[int, bool], Matrix] = {}
        for name in "concepts", "terms", "_values", "_softmax", "_discriminant", "_weights", "_gates":
            setattr(self, name, cache(getattr(self, name)))

    def model(self, recipe: Recipe) -> Model:
        key = recipe.concepts, recipe.detailed
        found = int(self.concepts(recipe.concepts).max()) + 1
        stored = found + (found > 1)
        gated = stored > 1 and recipe.gate_rate != OFF
        count = max(1, min(recipe.terms, self._budget.count(self.terms(*key), stored, gated)))
        real = self._weights(*key, count, recipe.ridge, recipe.blend, recipe.shrinkage if recipe.blend else 0, recipe.departure if stored > 1 else 0)
        weights, score_shift = quantise(real * np.float32(recipe.sharpness), FINEST)
        gates, gate_shift = self._gates(*key, count) if gated else (None, OFF)
        return Model(
            schema=self._budget.schema,
            fingerprint=0,
            terms=self.terms(*key)[: count - 1],
            weights=weights,
            gates=gates,
            start=int(self.concepts(recipe.concepts)[-1]) + 1 if recipe.latest and stored > 1 else 0,
            corrected=0 if recipe.rate == OFF else self._budget.corrected(count, stored),
            adaptation=recipe.adaptation(score_shift, gate_shift),
        )

    def concepts(self, most: int) -> NDArray[np.intp]:
        """Each labelled row's concept."""
        return self._finder.find(most) if most > 1 else np.zeros(len(self._targets), np.intp)

    def terms(self, most: int, detailed: bool) -> tuple[Term, ...]:
        candidates: list[Monomial] = [(factor,) for factor in self._factors.plain]
        if detailed:
            extra = [(factor,) for factor in self._factors.detailed]
            extra += pairs(self._factors.plain) if len(candidates) <= 24 else []
            candidates = list(dict.fromkeys(candidates + self._pooled + extra))
        targets, concepts = self._targets[self._some], self.concepts(most)[self._some]
        limit = DETAILED_TERMS if detailed else MAX_TERMS
        return grow(self._some_values, targets, concepts, candidates, detailed, self._budget, limit)

    @cached_property
    def _finder(self) -> Finder:
        monomials = [(), *dict.fromkeys([*((factor,) for factor in self._factors.plain), *self._pooled[:POOL_FEATURES]])]
        return Finder(Values(self._x)(monomials), self._targets, self._starts)

    def _values(self, most: int, detailed: bool) -> Matrix:
        return term_values(self.terms(most, detailed), self._x) * np.float32(1 / ONE)

    def _softmax(self, most: int, detailed: bool, count: int, ridge: int) -> Matrix:
        start = np.zeros((self._targets.columns, count), np.float32)
        if (previous := self._previous.get((most, detailed))) is not None:
            start[:, : previous.shape[1]] = previous[:, :count]
        weights = fit_softmax(self._values(most, detailed)[:count], self._targets, len(self._targets) / 2**ridge, start=start)
        self._previous[most, detailed] = weights
        return weights

    def _discriminant(self, most: int, detailed: bool, count: int, shrinkage: float) -> Matrix:
        weights = fit_discriminant(self._values(most, detailed)[:count], self._targets, shrinkage)
        return weights[1:] - weights[:1] if len(weights) == 2 else weights - weights.mean(axis=0)

    def _weights(self, most: int, detailed: bool, count: int, ridge: int, blend: float, shrinkage: float, departure: int) -> Matrix:
        values, concepts = self._values(most, detailed)[:count], self.concepts(most)
        whole = self._softmax(most, detailed, count, ridge)
        if blend:
            other = self._discriminant(most, detailed, count, shrinkage)
            some = values[:, self._some]
            whole = whole * (1 - blend) + other * blend * (_margin(whole @ some) / _margin(other @ some))
        members = [concepts == concept for concept in range(concepts.max() + 1)] if concepts.any() else []
        return np.array([whole, *(fit_softmax(values[:, rows], self._targets[rows], 2.0**-departure, whole) for rows in members)])

    def _gates(self, most: int, detailed: bool, count: int) -> tuple[NDArray[np.int8], int]:
        concepts = self.concepts(most)
        targets = Targets(concepts.astype(np.int32), np.ones(len(concepts), np.float32), int(concepts.max()) + 1)
        gates = fit_discriminant(self._values(most, detailed)[:count], targets, 0.5, prior=False)
        integers, shift = quantise(np.vstack([np.zeros_like(gates[0]), gates])[None], 14)
        return integers[0], shift


POOL_FEATURES = 8


def _margin(scores: Matrix) -> float:
    """How far the best class is ahead of the next, on average."""
    gaps = np.abs(scores[0]) if len(scores) == 1 else np.diff(np.partition(scores, -2, axis=0)[-2:], axis=0)
    return float(gaps.mean()) + 1e-6


def _strongest(pool: Pool, bins: Bins, steps: dict) -> list[Monomial]:
    """The terms that hold most of the pool's energy."""
    energies: dict[Monomial, float] = {}
    for concept in pool.concepts:
        for predicates, weights in walsh_terms(concept, bins).items():
            if 0 < len(predicates) <= MAX_ORDER:
                monomial = tuple(sorted(steps[predicate] for predicate in predicates))
                energies[monomial] = energies.get(monomial, 0) + concept.rows * float(weights @ weights)
    return sorted(energies, key=lambda monomial: -energies[monomial])[:POOL_TERMS]
