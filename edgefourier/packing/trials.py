"""What a recipe is worth: fit it without some rows, and replay those through the C runtime."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from edgefourier.evaluation.baselines import last_label
from edgefourier.evaluation.schedule import Dispenser, Schedule
from edgefourier.logs.schema import UNLABELLED
from edgefourier.model import Model, encode
from edgefourier.model.packed import BIT
from edgefourier.packing.folds import Fold
from edgefourier.packing.forecast import Forecast
from edgefourier.packing.options import Options
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.regression import Targets
from edgefourier.runtime import Answers, Runtime

# What a recipe is charged, where a quality of 1 is perfect.
_SWITCHING_COST = 0.002  # for having several concepts at all
_CONCEPT_COST = 0.0005
_TERM_COST = 0.0004  # with a budget of 1 KB. A term costs time too, and a small budget speaks of a slow chip.

# The field holds concepts that no log does, so a recipe is also charged for whatever would hinder learning one.
_SLOWNESS_COST, _FAST_RATE, _SLOW_RATE = 0.0007, 2, 9  # for each halving of the correction's step
_FORGETTING_COST, _SLOW_DECAY = 0.0005, 6  # for each doubling of its decay
_HASTE_COST, _PATIENT_CAP = 0.003, 32  # for each halving of the evidence on which a switch drops it
_BOLDNESS_COST = 0.003  # for fallback weights at their full size

_PHASE_ROWS = 3000
_MAX_PHASES = 6
_PROBABILITIES = np.exp2(np.arange(0, -(1 << 15), -1) / BIT).astype(np.float32)  # by loss


class Maker(Protocol):
    def model(self, recipe: Recipe) -> Model: ...


class Trial:
    """Tries recipes on one fold, with labels as the device expects them."""

    def __init__(self, fold: Fold, maker: Maker, classes: int, options: Options) -> None:
        self.maker = maker
        self._x, self._scored, self._schedule = fold.replayed.x, fold.scored, options.schedule
        self._phases = _phases(fold.replayed.y, options.schedule)
        self._targets = Targets.of(fold.replayed.y[fold.scored], classes, options.balance)
        self._majority = int(np.bincount(fold.rest.block.y[fold.rest.block.y >= 0]).argmax())
        self._term_cost = _TERM_COST * min(1024 / options.max_bytes, 1) ** 2
        self._qualities: dict[bytes, float] = {}
        self._worths: dict[Recipe, float] = {}

    def __len__(self) -> int:
        return len(self._scored)

    def worth(self, recipe: Recipe) -> float:
        """The quality of the recipe's model, less what its size and its slowness to learn are taken to cost."""
        if recipe not in self._worths:
            model = self.maker.model(recipe)
            if (data := encode(model.stripped())) not in self._qualities:
                self._qualities[data] = fmean(self._quality(self._replay(data, given)) for given in self._phases)
            self._worths[recipe] = (
                self._qualities[data]
                - self._term_cost * len(model.terms)
                - (model.concepts > 1) * (_SWITCHING_COST + _CONCEPT_COST * model.concepts)
                - bool(self._schedule.label_every) * _hindrance(recipe, model)
            )
        return self._worths[recipe]

    def accuracies(self, recipe: Recipe) -> list[float]:
        """In the order of `Forecast`'s fields."""
        model, given = encode(self.maker.model(recipe).stripped()), self._phases[0]
        answers = (
            self._replay(model, given).labels,
            self._replay(model, np.full_like(given, UNLABELLED)).labels,
            Runtime(model).predict(self._x).labels,
            np.full_like(given, self._majority),
            last_label(given, self._schedule.delay, self._majority),
        )
        return [self._targets.mean(labels[self._scored] == self._targets.y) for labels in answers]

    def _replay(self, model: bytes, given: NDArray[np.int32]) -> Answers:
        return Runtime(model).replay(self._x, given, self._schedule.delay, self._schedule.mistakes_only)

    def _quality(self, answers: Answers) -> float:
        """The mean of the accuracy and a Brier score, which is steadier and keeps the confidence honest."""
        y = self._targets.y
        errors = _PROBABILITIES.take(answers.losses.take(self._scored, axis=0))
        errors[np.arange(len(y)), y] -= 1
        brier = 1 - np.einsum("ij,ij->i", errors, errors) / 2
        return self._targets.mean((answers.labels[self._scored] == y) + brier) / 2


def forecast(trials: Sequence[Trial], recipe: Recipe) -> Forecast:
    rows = list(map(len, trials))
    return Forecast(sum(rows), *np.average([trial.accuracies(recipe) for trial in trials], 0, rows).tolist())


def _hindrance(recipe: Recipe, model: Model) -> float:
    cost = _SLOWNESS_COST * min(max(recipe.rate, _FAST_RATE), _SLOW_RATE)
    cost += _FORGETTING_COST * max(_SLOW_DECAY - recipe.decay, 0)
    if model.concepts > 1:
        cost += _HASTE_COST * max(math.log2(_PATIENT_CAP / recipe.penalty_cap), 0) + _BOLDNESS_COST * recipe.fallback
    return cost


def _phases(y: NDArray[np.int32], schedule: Schedule) -> list[NDArray[np.int32]]:
    """The labels for one replay of a long fold, or for several of a short one, with other rows labelled in each."""
    count = max(1, min(_PHASE_ROWS // len(y), schedule.label_every, _MAX_PHASES))
    leads = (phase * schedule.label_every * schedule.burst // count for phase in range(count))
    padded = (np.pad(y, (min(lead, len(y)), 0), constant_values=UNLABELLED) for lead in leads)
    return [Dispenser(schedule).labels(each)[-len(y) :] for each in padded]
