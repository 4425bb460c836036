"""Coordinate ascent over the fields of a recipe."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from edgefourier.model.terms import MAX_TERMS
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.trials import Trial

Ladders = dict[str, tuple[Any, ...]]
"""For some fields of a recipe, the values to try, in an order in which neighbours are alike."""

FAR = 0.01
"""A difference in worth that is beyond doubt."""
_CLEAR = 3e-4  # the least gain that is worth leaving a value for
_CLEAR_ROWS = 2  # and the least number of rows that it must amount to


@dataclass(frozen=True)
class Search:
    groups: list[list[Trial]]
    """Each group of trials counts the same."""
    held: Collection[str]
    """Fields to leave alone."""

    def worth(self, recipe: Recipe) -> float:
        return fmean(fmean(trial.worth(recipe) for trial in group) for group in self.groups)

    def climb(self, recipe: Recipe, ladders: Ladders) -> Recipe:
        """Walk each ladder in turn: onward or, if that gains nothing, back."""
        for name, ladder in ladders.items():
            if name not in self.held:
                here = ladder.index(getattr(recipe, name))
                onward = self._walk(recipe, name, ladder[here + 1 :])
                recipe = onward if onward != recipe else self._walk(recipe, name, ladder[:here][::-1])
        return recipe

    def trim(self, recipe: Recipe) -> Recipe:
        """Try fewer and fewer terms, until that is far worse than the best."""
        best = replace(recipe, terms=MAX_TERMS)
        count = 1 + max(len(trial.maker.model(best).terms) for trial in self.groups[0])
        while (count := count * 3 // 4 if count < 48 else count * 5 // 8) > 1:
            fewer = replace(recipe, terms=count)
            gain = self.worth(fewer) - self.worth(best)
            if gain < -FAR:
                break
            if gain > self.clear - _CLEAR:
                best = fewer
        return max(recipe, best, key=self.worth)

    @property
    def clear(self) -> float:
        return max(_CLEAR, _CLEAR_ROWS / sum(map(len, self.groups[0])))

    def _walk(self, recipe: Recipe, name: str, values: tuple[Any, ...]) -> Recipe:
        """The best along some values, until one clearly loses or two in a row are level."""
        level = 0
        for value in values:
            changed = replace(recipe, **{name: value})
            gain = self.worth(changed) - self.worth(recipe)
            recipe, level = (changed, 0) if gain > self.clear else (recipe, level + 1)
            if gain < -self.clear or level == 2:
                break
        return recipe
