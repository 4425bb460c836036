"""Models refitted on rows, starting from the pool's terms."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Model, Term
from edgefourier.model.adaptation import OFF
from edgefourier.model.terms import ONE, term_values
from edgefourier.packing.basis import Values
from edgefourier.packing.budget import Budget
from edgefourier.packing.concepts import find_concepts
from edgefourier.packing.factors import Factors
from edgefourier.packing.growth import grow
from edgefourier.packing.integers import assemble
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.regression import Matrix, Targets, fit_discriminant, fit_softmax
from edgefourier.packing.sample import Sample

_GROWTH_ROWS = 6000
_WHOLE_ROWS = 16_000
_GATE_SHRINKAGE = 0.5
_GATE_LEAD = 4  # times the log likelihood that a fit gains on inputs that say nothing


class Refinement:
    """Makes the model of any recipe from one sample. Each step is kept for the recipes that share it."""

    def __init__(self, budget: Budget, factors: Factors, sample: Sample, balance: bool) -> None:
        labelled = np.flatnonzero(sample.block.y >= 0)
        self._budget, self._factors = budget, factors
        self._x = np.asfortranarray(sample.block.x[labelled])
        self._targets = Targets.of(sample.block.y[labelled], len(budget.schema.classes), balance)
        self._starts = np.unique(np.searchsorted(labelled, sample.starts).clip(max=len(labelled) - 1))
        self._fits: dict[int, _Fits] = {}

    def model(self, recipe: Recipe) -> Model:
        if recipe.concepts not in self._fits:
            self._fits[recipe.concepts] = self._prepare(recipe.concepts)
        return self._fits[recipe.concepts].model(recipe)

    def _prepare(self, most: int) -> "_Fits":
        concepts = np.zeros(len(self._targets), np.intp)
        if most > 1:
            features = dict.fromkeys([*((factor,) for factor in self._factors.plain), *self._factors.pooled])
            concepts = find_concepts(self._x, self._targets, self._starts, list(features), most)
            if not concepts.any() and 1 in self._fits:
                return self._fits[1]
        some, targets = self._targets.thinned(_GROWTH_ROWS)
        stored = int(concepts.max()) + 1 + bool(concepts.any())
        terms = grow(Values(self._x[some]), targets, concepts[some], self._factors, self._budget, stored)
        return _Fits(self._budget, terms, self._x, self._targets, concepts)


class _Fits:
    """Weights on prefixes of one list of terms, for one division of the rows into concepts."""

    def __init__(
        self,
        budget: Budget,
        terms: tuple[Term, ...],
        x: NDArray[np.float32],
        targets: Targets,
        concepts: NDArray[np.intp],
    ) -> None:
        self._budget, self._terms = budget, terms
        values = term_values(terms, x)
        some, self._targets = targets.thinned(_WHOLE_ROWS)
        self._values, self._concepts = _real(values[:, some]), concepts[some]
        members = [np.flatnonzero(concepts == k) for k in range(concepts.max() + 1)] if concepts.any() else []
        self._members = [(values[:, rows], targets[rows]) for rows in members]
        self._latest = int(concepts[-1]) + bool(members)
        self._counts = [budget.count(terms, 1 + len(members), gated) for gated in (False, True)]
        self._softmaxes: dict[tuple[float, ...], Matrix] = {}
        self._tables: dict[tuple[float, ...], Matrix] = {}
        self._gates: dict[int, Matrix] = {}

    def model(self, recipe: Recipe) -> Model:
        gated = recipe.gate_rate != OFF and self._can_gate
        count = min(recipe.terms, self._counts[gated])
        key = count, recipe.ridge, recipe.noise, recipe.blend, recipe.blend and recipe.shrinkage, recipe.departure
        if key not in self._tables:
            self._tables[key] = self._table(count, recipe)
        gates = self._evidence(count) if gated else None
        weights = self._tables[key].copy()
        if self._members:
            weights[0] *= recipe.fallback
        return assemble(self._budget, recipe, self._terms[: count - 1], weights, self._latest, gates)

    def _table(self, count: int, recipe: Recipe) -> Matrix:
        """The whole log's weights, then each concept's as a departure from them, so a rare one borrows strength."""
        whole, ridge = self._whole(count, recipe), 2.0**-recipe.departure
        own = (
            fit_softmax(_real(values[:count]), part, ridge, whole, noise=recipe.noise) for values, part in self._members
        )
        return np.array([whole, *own])

    def _whole(self, count: int, recipe: Recipe) -> Matrix:
        values, targets, key = self._values[:count], self._targets, (count, recipe.ridge, recipe.noise)
        if key not in self._softmaxes:
            start, ridge = next(reversed(self._softmaxes.values()), None), len(targets) / 2**recipe.ridge
            self._softmaxes[key] = fit_softmax(values, targets, ridge, start=start, noise=recipe.noise)
        softmax = self._softmaxes[key]
        if not recipe.blend:
            return softmax
        other = fit_discriminant(values, targets, recipe.shrinkage)
        other = other[1:] - other[:1] if targets.columns == 1 else other - other.mean(axis=0)
        some = values[:, :: len(targets) // 1024 + 1]
        return softmax * (1 - recipe.blend) + other * (recipe.blend * _margin(softmax @ some) / _margin(other @ some))

    def _evidence(self, count: int) -> Matrix:
        """The log likelihood of a row's terms under each concept, less that under the whole log."""
        if count not in self._gates:
            targets = Targets(self._concepts.astype(np.int32), self._targets.mass, len(self._members))
            means = np.average(self._values[:count], 1, targets.mass).astype(np.float32)
            gates = fit_discriminant(self._values[:count] - means[:, None], targets, _GATE_SHRINKAGE, prior=False)
            gates[:, 0] -= gates[:, 1:] @ means[1:]
            self._gates[count] = np.vstack([np.zeros_like(gates[0]), gates])
        return self._gates[count]

    @cached_property
    def _can_gate(self) -> bool:
        """Whether gates fit, and tell the concepts apart far better than by chance. If not, they would be noise."""
        if not self._members or (count := self._counts[True]) < 2:
            return False
        own = np.einsum("rt,tr->r", self._evidence(count)[1 + self._concepts], self._values[:count])
        return bool(own.sum() > _GATE_LEAD * (len(self._members) - 1) * (count - 1) / 2)


def _real(values: NDArray[np.int8]) -> Matrix:
    return np.multiply(values, np.float32(1 / ONE), dtype=np.float32, order="C")


def _margin(scores: Matrix) -> float:
    """How far the best class is ahead of the next, on average."""
    gaps = np.abs(scores[0]) if len(scores) == 1 else np.diff(np.partition(scores, -2, axis=0)[-2:], axis=0)
    return float(gaps.mean()) + 1e-6
