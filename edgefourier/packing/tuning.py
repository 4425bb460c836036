"""Choosing a recipe by replaying held-out rows through the C runtime."""

from collections.abc import Callable
from dataclasses import replace

from edgefourier.packing.recipe import Ladders, Recipe

EPS = 3e-4


def climb(recipe: Recipe, ladders: Ladders, worth: Callable[[Recipe], float]) -> Recipe:
    """One sweep of coordinate ascent: walk each ladder, in either direction, for as long as that clearly gains."""
    for name, ladder in ladders.items():
        here = ladder.index(getattr(recipe, name))
        for steps in ladder[here + 1 :], ladder[:here][::-1]:
            start, slack = recipe, 1
            for value in steps:
                trial = replace(recipe, **{name: value})
                if (gain := worth(trial) - worth(recipe)) > EPS:
                    recipe = trial
                elif gain < -EPS or (slack := slack - 1) < 0:
                    break
            if recipe != start:
                break
    return recipe
