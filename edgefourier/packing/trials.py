"""What a recipe is worth: fit it without some rows, and replay those through the C runtime."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from edgefourier.evaluation.baselines import last_label
from edgefourier.evaluation.schedule import Dispenser
from edgefourier.logs.schema import UNLABELLED
from edgefourier.model import Model, encode
from edgefourier.model.packed import BIT
from edgefourier.packing.folds import Fold
from edgefourier.packing.forecast import Forecast
from edgefourier.packing.options import Options
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.regression import Targets
from edgefourier.runtime import Answers, Runtime

CONCEPTS_COST = 0.002
CONCEPT_COST = 0.0005
SLOW = 0.001
_PROBABILITIES = np.exp2(np.arange(0, -(1 << 15), -1) / BIT).astype(np.float32)  # by loss


class Maker(Protocol):
    def model(self, recipe: Recipe) -> Model: ...


class Trial:
    """Tries recipes on one fold, with labels as the device expects them."""

    def __init__(self, fold: Fold, maker: Maker, classes: int, options: Options) -> None:
        self.maker = maker
        self._rows, self._scored, self._schedule = fold.replayed, fold.scored, options.schedule
        self._given = Dispenser(options.schedule).labels(fold.replayed.y)
        self._targets = Targets.of(fold.replayed.y[fold.scored], classes, options.balance)
        self._majority = int(np.bincount(fold.rest.block.y[fold.rest.block.y >= 0]).argmax())
        # A term costs time as well as bytes, and a small budget speaks of a slow chip.
        self._term_cost = 400 / max(options.max_bytes, 1024) ** 2
        self._qualities: dict[bytes, float] = {}
        self._worths: dict[Recipe, float] = {}

    def __len__(self) -> int:
        return len(self._scored)

    def worth(self, recipe: Recipe) -> float:
        """The quality of the recipe's model, less what its size and its slowness to learn are taken to cost."""
        if recipe not in self._worths:
            model = self.maker.model(recipe)
            if (data := encode(model.stripped())) not in self._qualities:
                self._qualities[data] = self._quality(data)
            cost = self._term_cost * len(model.terms) + CONCEPTS_COST * (model.concepts > 1) + CONCEPT_COST * (model.concepts - 1)
            self._worths[recipe] = self._qualities[data] - cost - SLOW * (min(max(recipe.rate, 4), 9) - 4)
        return self._worths[recipe]

    def accuracies(self, recipe: Recipe) -> list[float]:
        """In the order of `Forecast`'s fields."""
        model, x = encode(self.maker.model(recipe).stripped()), self._rows.x
        answers = (
            self._replay(model).labels,
            Runtime(model).replay(x, np.full(len(x), UNLABELLED)).labels,
            Runtime(model).predict(x).labels,
            np.full(len(x), self._majority),
            last_label(self._given, self._schedule.delay, self._majority),
        )
        return [self._targets.mean(labels[self._scored] == self._targets.y) for labels in answers]

    def _replay(self, model: bytes) -> Answers:
        return Runtime(model).replay(self._rows.x, self._given, self._schedule.delay, self._schedule.mistakes_only)

    def _quality(self, model: bytes) -> float:
        """The mean of the accuracy and a Brier score, which is steadier and keeps the confidence honest."""
        answers, y = self._replay(model), self._targets.y
        errors = _PROBABILITIES.take(answers.losses.take(self._scored, axis=0))
        errors[np.arange(len(y)), y] -= 1
        brier = 1 - np.einsum("ij,ij->i", errors, errors) / 2
        return self._targets.mean((answers.labels[self._scored] == y) + brier) / 2


def forecast(trials: Sequence[Trial], recipe: Recipe) -> Forecast:
    rows = list(map(len, trials))
    return Forecast(sum(rows), *np.average([trial.accuracies(recipe) for trial in trials], 0, rows).tolist())
