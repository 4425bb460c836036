"""The search for the recipe that is worth most."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from edgefourier.model.adaptation import OFF
from edgefourier.model.terms import MAX_TERMS
from edgefourier.packing.options import Options
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.trials import Trial
from edgefourier.progress import Progress

Ladders = dict[str, tuple[Any, ...]]
"""For some fields of a recipe, the values to try, in an order in which neighbours are alike."""

CLEAR = 3e-4  # the least gain that is worth leaving a default for
FAR = 0.01
RECUR = 0.01

_WEIGHTS: Ladders = {
    "ridge": (3, 5, 7, 9, 11, 13, 15, 17),
    "blend": (0.0, 0.5, 1.0),
    "shrinkage": (0.01, 0.05, 0.25, 1.0),
    "loss_cap": (255, 20, 12),
}
_SHARPNESS: Ladders = {"sharpness": (0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8)}
_CORRECTION: Ladders = {
    "memory_bonus": (0, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128),
    "rate": (OFF, 8, 7, 6, 5, 4, 3, 2, 1, 0),
    "decay": (0, 2, 4, 6, 8),
}
_MEMORY: Ladders = {"memory_cap": (0, 4, 8, 16, 32, 64), "memory_decay": (OFF, 3, 2, 1)}
_LEVEL: Ladders = {"level_rate": (OFF, 8, 6, 4, 2), "level_shift": (0, 1)}
_SWITCHING: Ladders = {"penalty_cap": (8, 16, 24, 32, 48, 64, 128), "latest": (False, True)}
_CONCEPTS: Ladders = {"departure": (-7, -5, -3, -1, 1, 3), "gate_rate": (OFF, 4, 2, 0)}


def default_recipe(options: Options) -> Recipe:
    corrects = options.refine and options.schedule.label_every > 0
    recipe = Recipe(horizon=min(options.schedule.delay, 255))
    return replace(recipe if corrects else replace(recipe, rate=OFF), **options.held)


def tune(
    unseen: list[Trial], recurring: Callable[[], list[Trial]], options: Options, most_concepts: int, progress: Progress
) -> Recipe:
    """Coordinate ascent, first with one concept and then with several, which must win clearly."""
    default, schedule, search = default_recipe(options), options.schedule, _Search([unseen], options)
    if not options.refine:
        return search.climb(search.climb(default, _SWITCHING | _SHARPNESS), _SWITCHING)
    adaptation = (_CORRECTION if schedule.label_every else {}) | _SHARPNESS | _LEVEL | _SWITCHING
    if schedule.label_every != 1 or schedule.mistakes_only:
        adaptation = _MEMORY | adaptation
    progress("Tuning", 0, 3)
    recipe = search.climb(search.trim(search.climb(default, adaptation)), _WEIGHTS | adaptation)
    progress("Tuning", 1, 3)
    if most_concepts > 1 and "concepts" not in options.held:
        rivals = [replace(start, concepts=most_concepts, terms=MAX_TERMS) for start in (recipe, default)]
        again = _Search([recurring()], options)
        if again.groups[0] and max(map(again.worth, rivals)) > again.worth(recipe) + RECUR:
            search = _Search([unseen, *again.groups], options)
        rival = search.trim(max(rivals, key=search.worth))
        if search.worth(rival) > search.worth(recipe) - 3 * FAR:
            rival = search.climb(rival, _CONCEPTS | {"loss_cap": _WEIGHTS["loss_cap"]} | adaptation)
        if search.worth(rival) > search.worth(recipe):
            recipe, adaptation = rival, _CONCEPTS | adaptation
        else:
            search = _Search([unseen], options)
    progress("Tuning", 2, 3)
    recipe = search.climb(search.trim(recipe), _WEIGHTS | adaptation)
    progress("Tuning", 3, 3)
    return recipe


@dataclass(frozen=True)
class _Search:
    groups: list[list[Trial]]
    """Each group of trials counts the same."""
    options: Options

    def worth(self, recipe: Recipe) -> float:
        return fmean(fmean(trial.worth(recipe) for trial in group) for group in self.groups)

    def climb(self, recipe: Recipe, ladders: Ladders) -> Recipe:
        for name, ladder in ladders.items():
            if name not in self.options.held:
                here = ladder.index(getattr(recipe, name))
                onward = self._walk(recipe, name, ladder[here + 1 :])
                recipe = onward if onward != recipe else self._walk(recipe, name, ladder[:here][::-1])
        return recipe

    def trim(self, recipe: Recipe) -> Recipe:
        """Try fewer and fewer terms, until that is far worse than the best."""
        if "terms" in self.options.held:
            return recipe
        best = replace(recipe, terms=MAX_TERMS)
        count = 1 + max(len(trial.maker.model(best).terms) for trial in self.groups[0])
        while (count := count * 3 // 4 if count < 48 else count * 5 // 8) > 1:
            fewer = replace(recipe, terms=count)
            if self.worth(fewer) < self.worth(best) - FAR:
                break
            best = max(best, fewer, key=self.worth)
        return max(recipe, best, key=self.worth)

    def _walk(self, recipe: Recipe, name: str, values: tuple[Any, ...]) -> Recipe:
        """The best along some values, until one clearly loses or two in a row are level."""
        level = 0
        for value in values:
            changed = replace(recipe, **{name: value})
            gain = self.worth(changed) - self.worth(recipe)
            recipe, level = (changed, 0) if gain > CLEAR else (recipe, level + 1)
            if gain < -CLEAR or level == 2:
                break
        return recipe
