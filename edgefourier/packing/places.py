"""Room for concepts that the log lacks: terms that any concept can use, and places in RAM to keep them in."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Kind, Model
from edgefourier.model.packed import MAX_CONCEPTS
from edgefourier.model.parts import section_cost
from edgefourier.model.pool import SECTION, DevicePool
from edgefourier.packing.basis import Basis, Monomial, Values
from edgefourier.packing.budget import Budget
from edgefourier.packing.recipe import Recipe, assemble, step_shift
from edgefourier.packing.regression import Matrix

_MOST_PLACES = 16  # each that is in use is rescored at every label
_MOST_PLAIN = 32  # a few labels could not tell which of more matter, so a wider log gets only those that it earned
_MOST_MULTIPLIED = 10  # inputs, for the same reason
_FIRST_STEP = 3.2  # the bits by which a label that a new place got quite wrong moves that row's own score
_LEAST_CAP = 1.0  # bits, beyond the odds against a wrong label naming any one class
_ROWS = 512  # enough to measure the terms' energy


def less_pool(budget: Budget) -> Budget:
    """The flash that the pool's section leaves."""
    return replace(budget, max_bytes=budget.max_bytes - section_cost(SECTION.size))


class Placer:
    """Gives fitted weights the general terms, which were not shaped to the log's concepts, and as many places as fit.

    The general terms come first. Those that the fit did without have weights of 0 until a device learns others.
    """

    def __init__(self, budget: Budget, plain: Sequence[Monomial], x: NDArray[np.float32]) -> None:
        self._budget, self._plain, self._values = less_pool(budget), plain, Values(x[:: len(x) // _ROWS + 1])
        self._basis: Callable[[tuple[Monomial, ...], bool, int, bool], tuple[Basis, int] | None] = cache(self._widest)

    def model(self, recipe: Recipe, held: Sequence[Monomial], weights: Matrix, gates: Matrix | None) -> Model | None:
        """None if there is no room for a place. `weights` and `gates` are on the terms `held`."""
        if (found := self._basis(tuple(held), recipe.products, len(weights), gates is not None)) is None:
            return None
        basis, general = found

        def spread(own: Matrix) -> Matrix:
            wide = np.zeros((*own.shape[:-1], len(basis.numbers)), np.float32)
            wide[..., [basis.numbers[monomial] for monomial in held]] = own
            return wide

        model = assemble(
            self._budget, recipe, tuple(basis.terms), spread(weights), None if gates is None else spread(gates)
        )
        return self._with_places(
            replace(model, corrected=general if recipe.general else len(basis.numbers)), basis, recipe
        )

    def _with_places(self, model: Model, basis: Basis, recipe: Recipe) -> Model | None:
        # A step moves a row's score by its terms' sum of squares.
        energy = float(np.square(self._values(list(basis.numbers)[: model.corrected])).sum(axis=0).mean())
        shift = step_shift(model.adaptation.score_shift, round(math.log2(energy / _FIRST_STEP)))
        least_cap = round(4 * (math.log2(max(len(model.schema.classes) - 1, 1)) + _LEAST_CAP))
        for places in range(min(_MOST_PLACES, MAX_CONCEPTS - 1 - model.concepts), 0, -1):
            pool = DevicePool(places, recipe.fresh_cap, shift, least_cap, self._budget.columns * model.corrected)
            if (pooled := replace(model, pool=pool)).device_bytes <= self._budget.max_ram:
                return pooled
        return None

    def _widest(self, held: tuple[Monomial, ...], products: bool, stored: int, gated: bool) -> tuple[Basis, int] | None:
        """The basis with the most general terms that fits, and how many those are."""
        for general in self._choices(held, products):
            basis = Basis()
            for monomial in general:
                basis.add(monomial)
            count = len(basis.numbers)
            for monomial in held:
                basis.add(monomial)
            if self._budget.count(tuple(basis.terms), stored, gated) == len(basis.numbers):
                return basis, count
        return None

    def _choices(self, held: tuple[Monomial, ...], products: bool) -> Iterator[list[Monomial]]:
        """The plain factors and any products of two ramps, then fewer. The first plain ones keep their numbers."""
        plain = {*self._plain}
        earned = [monomial for monomial in held if monomial in plain]
        every = list(dict.fromkeys([*earned, *self._plain])) if len(plain) <= _MOST_PLAIN else earned
        if products:
            pairs = combinations([one for (one,) in every if one.kind is Kind.RAMP][:_MOST_MULTIPLIED], 2)
            yield [*every, *(pair[::-1] if pair[::-1] in held else pair for pair in pairs)]
        yield from (every, earned)
