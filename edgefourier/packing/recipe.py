"""The choices that tuning makes, and how they and real weights become a model's integers."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Adaptation, Model, Term
from edgefourier.model.adaptation import OFF
from edgefourier.model.terms import MAX_TERMS
from edgefourier.packing.budget import Budget
from edgefourier.packing.regression import Matrix

# Successive rows are far from being independent evidence, so neither gates nor the class memory take them as such.
_GATE_DISCOUNT = 2  # a row counts for a quarter
_MEMORY_DECAY_SHIFT = 2  # and what is remembered loses a quarter at each row
_MODESTY = 0.25  # scales the whole log's weights beside concepts: see `_modest`
_DECAY_SHIFT = 6  # a correction lasts for about a thousand labels. Searching for this did no better.
_LARGEST_STEP, _MANY_CLASSES = 6.4, 16  # in bits, by which a label may move its own row's score

_WEIGHT_MAX = 127
_UNIT_SHIFT = 4  # the score shift at which a weight of 1 is one bit
_FINEST_SCORE_SHIFT = 9  # leaves a corrected weight room for 16 bits
_FINEST_GATE_SHIFT = 14
_UNIT_STEP_SHIFTS = 19  # the score and step shifts of a learning rate of one bit, added


@dataclass(frozen=True)
class Recipe:
    """How to make a model from rows. Caps and the bonus are in quarter bits, as in `Adaptation`."""

    several: bool = False
    """Whether to look for concepts. If there are several, the whole log's is stored before them."""
    gated: bool = False
    """Whether the inputs alone may switch between them."""
    extras: int = MAX_TERMS
    """The most terms to keep of those that follow the plain factors."""
    cautious: bool = True
    """Whether the whole log's weights are fitted to last, and not as closely as may be."""
    sharpness: float = 1.0
    """Scales all weights: a fit is surer of itself than later rows justify."""
    rate: int = 4
    """The correction's step is 2**-rate bits."""
    penalty_cap: int = 32
    loss_cap: int = 255
    memory_cap: int = 0
    memory_bonus: int = 0
    level_rate: int = OFF
    places: bool = False
    """Whether the device keeps concepts of its own, if RAM allows."""
    general: bool = False
    """Whether it learns only on terms that were not shaped to the log's concepts, which takes fewer labels."""
    products: bool = False
    """Whether those include the products of two ramps."""
    fresh_cap: int = 40

    horizon: int = 0
    """This and the rest follow from the labels that the device expects."""
    patience: int = 0
    least_share: float = 1 / 8
    """The least that the whole log's largest weight may be, as a share of the concepts' largest."""

    @property
    def noise(self) -> float:
        """The odds that a label is simply wrong, as the loss cap implies them."""
        return 2.0 ** (-self.loss_cap / 4) if self.loss_cap < Recipe.loss_cap else 0.0


def assemble(
    budget: Budget, recipe: Recipe, terms: tuple[Term, ...], weights: Matrix, gates: Matrix | None = None
) -> Model:
    """A model with every name and no fingerprint yet. It starts in its first concept."""
    integers, score_shift = _quantise(_modest(weights, recipe) * np.float32(recipe.sharpness), _FINEST_SCORE_SHIFT)
    evidence, gate_shift = (None, OFF) if gates is None else _quantise(gates[None], _FINEST_GATE_SHIFT)
    return Model(
        schema=budget.schema,
        fingerprint=0,
        terms=terms,
        weights=integers,
        gates=None if evidence is None else evidence[0],
        start=0,
        corrected=0 if recipe.rate == OFF else budget.corrected(1 + len(terms), len(weights)),
        adaptation=Adaptation(
            penalty_cap=recipe.penalty_cap,
            loss_cap=recipe.loss_cap,
            memory_cap=recipe.memory_cap,
            memory_bonus=recipe.memory_bonus,
            horizon=recipe.horizon,
            score_shift=score_shift,
            gate_shift=min(gate_shift + _GATE_DISCOUNT, OFF),
            step_shift=step_shift(score_shift, recipe.rate),
            decay_shift=_DECAY_SHIFT,
            memory_decay_shift=_MEMORY_DECAY_SHIFT,
            level_step_shift=recipe.level_rate,
            patience=recipe.patience,
        ),
    )


def fastest_rate(energy: float, classes: int, recipe: Recipe) -> int:
    """For terms whose squares add up to `energy` in a row.

    A little faster overshoots and loses much, which folds hide, since their models have more to learn. With many
    classes, each waits long for the label that puts a bad step right.
    """
    return math.ceil(math.log2(energy * max(classes / _MANY_CLASSES, 1) / (_LARGEST_STEP * recipe.sharpness)))


def step_shift(score_shift: int, rate: int) -> int:
    """For a step of 2**-rate bits."""
    return min(_UNIT_STEP_SHIFTS - score_shift + rate, OFF)


def _modest(weights: Matrix, recipe: Recipe) -> Matrix:
    """Scale the whole log's weights down, but never so far below the concepts' that they round to nothing.

    Their answers are the same. Being unsure, they win where every concept is wrong, and the correction can then learn.
    """
    if len(weights) == 1:
        return weights
    least = recipe.least_share * float(np.abs(weights[1:]).max()) / max(float(np.abs(weights[0]).max()), 1e-6)
    scale = max(_MODESTY / max(recipe.sharpness, 1), least)
    return np.concatenate([weights[:1] * np.float32(scale), weights[1:]])


def _quantise(weights: Matrix, finest: int) -> tuple[NDArray[np.int8], int]:
    """Weights in nats as bytes, and the shift, at most `finest`, that turns their sums into scores.

    They are concepts by columns by terms. What all of several columns share changes no answer, and is removed.
    """
    if weights.shape[1] > 1:
        weights = weights - (weights.max(axis=1, keepdims=True) + weights.min(axis=1, keepdims=True)) / 2
    bits = weights / math.log(2)
    room = _WEIGHT_MAX / max(float(np.abs(bits).max()), 1e-6)
    shift = min(max(_UNIT_SHIFT + math.floor(math.log2(room)), 0), finest)
    return np.rint(bits * 2.0 ** (shift - _UNIT_SHIFT)).clip(-_WEIGHT_MAX, _WEIGHT_MAX).astype(np.int8), shift
