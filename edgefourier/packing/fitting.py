"""From rows to concepts, terms and weights.

The model: concepts follow each other as a sticky Markov chain. Within one, each class's log odds are a weighted sum of
terms that all concepts share, and each concept's weights lie near the whole log's. Any label may be a mistake.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from itertools import combinations_with_replacement, pairwise

import numpy as np

from edgefourier.learning import Bins, Pool
from edgefourier.learning.sample import Sample
from edgefourier.model import Factor, Kind, Model
from edgefourier.model.adaptation import OFF
from edgefourier.model.terms import AFFIRMED
from edgefourier.packing.basis import Basis, Monomial, Values, with_ends
from edgefourier.packing.budget import Budget
from edgefourier.packing.concepts import Chain, Numbers, first_concepts
from edgefourier.packing.factors import Factors
from edgefourier.packing.growth import extend, stored_concepts
from edgefourier.packing.options import Options
from edgefourier.packing.places import Placer, less_pool
from edgefourier.packing.recipe import Recipe, assemble, fastest_rate
from edgefourier.packing.regression import Matrix, Misfit, Targets, fit_concept, fit_gates, fit_whole
from edgefourier.packing.spectra import sign, strongest_terms
from edgefourier.packing.trees import tree_terms
from edgefourier.signals.variation import regrouped

# What a byte must earn, in nats.
_PRICE = 0.5  # a term then needs about what the best of some hundred candidates gains by luck
_PLAIN_PRICE = 0.1  # there are few plain factors, and none was shaped to fit the labels
_SPARE_PRICE = 1e-4  # bytes left over go to any plain factor, since the device's correction may come to need it

# Bounds on the time, each well past where accuracy stops rising.
_ROUNDS = 2
_ROWS = 8000  # for each concept
_MOST_ROWS = 32_000
_MOST_CONCEPTS = 16
_DETAILED_INPUTS = 24
_GROUPING_FACTORS = 96
_POOL_TERMS, _POOL_ORDER = 24, 3

_BLANKED = 8  # one row in so many loses its category, so that a model can do without one that the log always has
_AMPLE = 1024  # bytes. Of fewer, none is set aside for a pool: it gets what the terms leave
_LEAST_TERMS = 9  # concepts must leave room for these, or for a term on each input


class Fitter:
    """Makes the model of any recipe from one sample. Each step is kept for the recipes that share it."""

    def __init__(
        self,
        budget: Budget,
        factors: Factors,
        bins: Bins,
        pool: Pool,
        sample: Sample,
        options: Options,
        first: tuple[Factor, ...] = (),
    ) -> None:
        """Every model starts with the terms `first`, which must fit the budget."""
        self._first = first
        labelled = np.flatnonzero(sample.block.y >= 0)
        self._budget, self._factors, self._bins, self._pool = budget, factors, bins, pool
        self._x = np.asfortranarray(sample.block.x[labelled])
        for at, column in enumerate(budget.schema.inputs):
            if len(column.categories) > 2:  # of two, a blank reads as the first
                self._x[at % _BLANKED :: _BLANKED, at] = np.nan
        self._targets = Targets.of(sample.block.y[labelled], len(budget.schema.classes), options.balance)
        self._without, self._variations = options.without, options.variations
        self._groups = None if sample.block.groups is None else sample.block.groups[labelled]
        self._plain_price = _SPARE_PRICE if options.inputs_are_chosen else _PLAIN_PRICE
        starts = np.unique(np.searchsorted(labelled, sample.starts).clip(max=len(labelled) - 1))
        self._chain = Chain(len(labelled), starts)
        ramps = {factor.input: factor for factor in first if factor.kind is Kind.RAMP}  # an input needs only one
        plain = factors.plain(self._x, self._targets)
        self._plain = [(ramps.get(one.input, one) if one.kind is Kind.RAMP else one,) for one in plain]
        self._placer = Placer(budget, list(dict.fromkeys([*((one,) for one in first), *self._plain])), self._x)
        if options.may_keep_concepts and budget.room > _AMPLE and less_pool(budget).count(first, 1) > len(first):
            self._budget = less_pool(budget)
        strongest = [term for term in strongest_terms(pool, bins) if len(term) <= _POOL_ORDER][:_POOL_TERMS]
        self._pooled = [tuple(map(sign, term)) for term in strongest]

    def model(self, recipe: Recipe) -> Model:
        fit = self._several if recipe.several else self._single
        model = fit.model(recipe, self._placer)
        return model if len(model.terms) >= len(self._first) else fit.model(replace(recipe, gated=False), self._placer)

    @cached_property
    def _single(self) -> "_Fit":
        return self._grow(np.zeros(len(self._targets), np.intp))

    @cached_property
    def _several(self) -> "_Fit":
        """The loop: grow terms for the concepts and regroup the rows, again while that drops a concept."""
        least_terms = min(1 + len(self._budget.schema.inputs), _LEAST_TERMS)
        most = min(_MOST_CONCEPTS, self._budget.concepts(least_terms) - 1)
        while most > 1 and self._budget.count(self._first, stored_concepts(most)) <= len(self._first):
            most -= 1
        if most < 2:
            return self._single
        values = Values(self._x)
        stretches = self._chain.stretches(self._pool, self._bins, self._x, self._targets.y)
        features = values([(), *self._plain[:_GROUPING_FACTORS], *self._pooled])
        concepts = first_concepts(self._chain, stretches, features, self._targets, most)
        for _ in range(_ROUNDS):
            if not concepts.any():
                return self._single
            fit = self._grow(concepts)
            terms, weights = values(fit.monomials), fit.weights(len(fit.monomials), 0.0, True)[1:]
            losses = np.array([self._targets.judge(own @ terms)[0] for own in weights])
            concepts = self._chain.regroup(losses, _PRICE * weights[0].size)
            if concepts.max() + 1 == len(weights):
                break
        return fit

    def _grow(self, concepts: Numbers) -> "_Fit":
        """Choose terms: plain factors, then the pool's terms, curves and each concept's tree, for what those miss."""
        some, targets = self._targets.thinned(min(_ROWS * (int(concepts.max()) + 1), _MOST_ROWS))
        x, real = self._x[some], len(some)
        if self._variations is not None:
            copied, changes = self._variations.of(targets.y)
            rows = np.concatenate([np.arange(real), copied])
            x, some, targets = np.vstack([x, x[copied] + changes]), some[rows], targets[rows]
            if self._groups is not None and not concepts.any():  # concepts are there to follow groups' offsets
                x = regrouped(x, targets.y, self._groups[some])
        order = np.argsort(concepts[some], kind="stable")
        x, targets = np.asfortranarray(x[order]), targets[order]
        firsts = np.flatnonzero(np.diff(concepts[some[order]], prepend=-1))
        groups = [slice(start, stop) for start, stop in pairwise([*firsts, len(x)])]
        basis, values, misfit = Basis(), Values(x), Misfit.of(targets, groups)

        for factor in self._first:
            basis.add((factor,))
        extend(basis, self._plain, values, misfit, groups, self._budget, self._plain_price)
        plain = len(basis.numbers)
        leading = [one for (one,) in dict.fromkeys([*list(basis.numbers)[1:], *self._plain])][:_DETAILED_INPUTS]
        candidates = [tuple(with_ends(step, AFFIRMED) for step in term) for term in self._pooled]
        if "curves" not in self._without:
            ramps = [factor for factor in leading if factor.kind is Kind.RAMP]
            candidates += [(segment,) for ramp in ramps for segment in self._factors.segments(ramp)]
            candidates += combinations_with_replacement(ramps, 2)
        if leading and "trees" not in self._without:
            candidates += [node for rows in groups for node in tree_terms(x[rows], leading, misfit[rows])]
        extend(basis, candidates, values, misfit, groups, self._budget, _PRICE)
        extend(basis, self._plain, values, misfit, groups, self._budget, _SPARE_PRICE)
        return _Fit(self._budget, basis, plain, values(list(basis.numbers)), targets, groups, real)


class _Fit:
    """Weights on the first terms of a basis, for one division of the rows into concepts."""

    def __init__(
        self,
        budget: Budget,
        basis: Basis,
        plain: int,
        values: Matrix,
        targets: Targets,
        groups: list[slice],
        real: int,
    ) -> None:
        """The first `plain` terms are the constant and plain factors. Each group of rows is a concept.

        Only `real` of the rows are the log's own, and the rest are varied copies.
        """
        self._real = real
        self.monomials: list[Monomial] = list(basis.numbers)
        self._budget, self._terms, self._plain = budget, tuple(basis.terms), plain
        self._values, self._targets, self._groups = values, targets, groups if len(groups) > 1 else []
        self._energies = np.cumsum(np.einsum("tr,tr->t", values, values)) / values.shape[1]  # of each prefix, in a row
        self._gated_count = budget.count(self._terms, stored_concepts(len(groups)), gated=True)
        self.weights: Callable[[int, float, bool], Matrix] = cache(self._fit_weights)
        self._gates: Callable[[int], Matrix | None] = cache(self._fit_gates)

    def model(self, recipe: Recipe, placer: Placer) -> Model:
        count = min(len(self.monomials), max(self._plain + recipe.extras, 2))
        gates = self._gates(min(count, self._gated_count)) if recipe.gated else None
        count = count if gates is None else gates.shape[1]
        weights = self.weights(count, recipe.noise, recipe.cautious)
        recipe = replace(
            recipe, rate=max(recipe.rate, fastest_rate(float(self._energies[count - 1]), self._targets.classes, recipe))
        )
        placed = (
            placer.model(recipe, self.monomials[:count], weights, gates)
            if recipe.places and recipe.rate != OFF
            else None
        )
        return placed or assemble(self._budget, recipe, self._terms[: count - 1], weights, gates)

    def _fit_weights(self, count: int, noise: float, cautious: bool) -> Matrix:
        """The whole log's weights, then each concept's."""
        values, targets = self._values[:count], self._targets
        some, thinned = targets.thinned(_ROWS)
        whole = fit_whole(values[:, some], thinned, noise, cautious, self._real)
        return np.array([whole, *(fit_concept(values[:, rows], targets[rows], whole, noise) for rows in self._groups)])

    def _fit_gates(self, count: int) -> Matrix | None:
        return fit_gates(self._values[:count], self._targets.mass, self._groups) if self._groups and count > 1 else None
