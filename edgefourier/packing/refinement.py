"""Models refitted on rows, starting from the pool's terms."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Model
from edgefourier.model.adaptation import OFF
from edgefourier.model.terms import ONE, term_values
from edgefourier.packing.basis import Values
from edgefourier.packing.budget import Budget
from edgefourier.packing.concepts import Finder
from edgefourier.packing.factors import Factors
from edgefourier.packing.growth import grow
from edgefourier.packing.integers import assemble
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.regression import Matrix, Targets, fit_discriminant, fit_softmax
from edgefourier.packing.sample import Sample

GROWTH_ROWS = 6000
POOL_FEATURES = 8
GATE_SHRINKAGE = 0.5


class Refinement:
    """Makes the model of any recipe from one sample. Each step is kept for the recipes that share it."""

    def __init__(self, budget: Budget, factors: Factors, sample: Sample, balance: bool) -> None:
        labelled = np.flatnonzero(sample.block.y >= 0)
        self._budget, self._factors = budget, factors
        self._x = np.asfortranarray(sample.block.x[labelled])
        self._targets = Targets.of(sample.block.y[labelled], len(budget.schema.classes), balance)
        self._starts = np.unique(np.searchsorted(labelled, sample.starts).clip(max=len(labelled) - 1))
        self._some, self._some_targets = self._targets.thinned(GROWTH_ROWS)
        self._some_values = Values(self._x[self._some])
        self._fits: dict[int, _Fits] = {}

    def model(self, recipe: Recipe) -> Model:
        if recipe.concepts not in self._fits:
            self._fits[recipe.concepts] = self._prepare(recipe.concepts)
        return self._fits[recipe.concepts].model(recipe)

    def _prepare(self, most: int) -> "_Fits":
        concepts = self._finder.find(most) if most > 1 else np.zeros(len(self._targets), np.intp)
        for fits in self._fits.values():
            if np.array_equal(fits.concepts, concepts):
                return fits
        terms = grow(self._some_values, self._some_targets, concepts[self._some], self._factors, self._budget)
        return _Fits(self._budget, terms, self._x, self._targets, concepts)

    @cached_property
    def _finder(self) -> Finder:
        plain = [(factor,) for factor in self._factors.plain]
        monomials = list(dict.fromkeys([(), *plain, *self._factors.pooled[:POOL_FEATURES]]))
        return Finder(Values(self._x)(monomials), self._targets, self._starts)


class _Fits:
    """Weights on prefixes of one list of terms, for one division of the rows into concepts."""

    def __init__(self, budget, terms, x, targets: Targets, concepts: NDArray[np.intp]) -> None:
        self.concepts = concepts
        self._budget, self._terms, self._targets = budget, terms, targets
        self._values = np.multiply(term_values(terms, x), np.float32(1 / ONE), dtype=np.float32)
        self._members = [np.flatnonzero(concepts == k) for k in range(concepts.max() + 1)] if concepts.any() else []
        self._counts = [budget.count(terms, 1 + len(self._members), gated) for gated in (False, True)]
        self._softmaxes: dict[tuple[int, int], Matrix] = {}
        self._tables: dict[tuple[float, ...], Matrix] = {}
        self._gates: dict[int, Matrix] = {}

    def model(self, recipe: Recipe) -> Model:
        gated = bool(self._members) and recipe.gate_rate != OFF and self._counts[True] > 1
        count = min(recipe.terms, self._counts[gated])
        key = count, recipe.ridge, recipe.noise, recipe.blend, recipe.blend and recipe.shrinkage, recipe.departure
        if key not in self._tables:
            self._tables[key] = self._table(count, recipe)
        if gated and count not in self._gates:
            self._gates[count] = self._evidence(count)
        latest = int(self.concepts[-1]) + bool(self._members)
        gates = self._gates[count] if gated else None
        return assemble(self._budget, recipe, self._terms[: count - 1], self._tables[key], latest, gates)

    def _table(self, count: int, recipe: Recipe) -> Matrix:
        """The whole log's weights, then each concept's as a departure from them, so that a rare one borrows strength."""
        values, targets = self._values[:count], self._targets
        if (count, recipe.ridge, recipe.noise) not in self._softmaxes:
            start = next(reversed(self._softmaxes.values()), None)
            ridge = len(targets) / 2**recipe.ridge
            self._softmaxes[count, recipe.ridge, recipe.noise] = fit_softmax(values, targets, ridge, start=start, noise=recipe.noise)
        whole = self._softmaxes[count, recipe.ridge, recipe.noise]
        if recipe.blend:
            other = fit_discriminant(values, targets, recipe.shrinkage)
            other = other[1:] - other[:1] if targets.columns == 1 else other - other.mean(axis=0)
            some = values[:, :: len(targets) // 1024 + 1]
            whole = whole * (1 - recipe.blend) + other * (recipe.blend * _margin(whole @ some) / _margin(other @ some))
        ridge = 2.0**-recipe.departure
        return np.array([whole, *(fit_softmax(values[:, rows], targets[rows], ridge, whole, noise=recipe.noise) for rows in self._members)])

    def _evidence(self, count: int) -> Matrix:
        """The log likelihood of a row's terms under each concept, less that under the whole log."""
        targets = Targets.of(self.concepts.astype(np.int32), len(self._members))
        gates = fit_discriminant(self._values[:count], targets, GATE_SHRINKAGE, prior=False)
        return np.vstack([np.zeros_like(gates[0]), gates])


def _margin(scores: Matrix) -> float:
    """How far the best class is ahead of the next, on average."""
    gaps = np.abs(scores[0]) if len(scores) == 1 else np.diff(np.partition(scores, -2, axis=0)[-2:], axis=0)
    return float(gaps.mean()) + 1e-6
