"""Teaching a model on held-out rows, to learn how far it should go by a few examples, and how sure it may then be."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import Block
from edgefourier.model import Model, encode
from edgefourier.model.packed import BIT
from edgefourier.model.teaching import EXAMPLE, SHARPNESS_UNIT
from edgefourier.packing.folds import Fold
from edgefourier.runtime import Answers, Runtime

USUAL_WEIGHT = EXAMPLE // 2
"""Of a stored mean, for each example. A class then moves two thirds of the way to its examples."""
_WEIGHTS = EXAMPLE // 8, EXAMPLE // 4, USUAL_WEIGHT, EXAMPLE, 2 * EXAMPLE
_SLIGHT = 0.015  # of accuracy
_COUNTS = 1, 5  # examples of each class
_LEAST_SCORED = 30  # from either end
_SHARPNESSES = np.unique(np.geomspace(4, 255, 24).round())
_USUAL_SHARPNESS = 41  # half of what independent Gaussian noise would justify

Lesson = tuple[NDArray[np.int32], list[Answers]]
"""Some rows' classes, and the answers to them: untaught, and then after each of `_COUNTS`."""


def best_weight(trials: Sequence[tuple[Fold, Model]], overlap: int) -> tuple[int, list[Lesson]]:
    """The least weight of the stored means with which examples do no harm and about most good, and its lessons.

    The least serves best within a take, and beside a spare class. It is small where groups differ, and large where one
    group's takes differ more. Without groups, a log cannot show how a new one would differ.
    """

    @cache
    def lessons_at(weight: int) -> list[Lesson]:
        return [lesson for fold, model in trials for lesson in _lessons(weighted(model, weight), fold, overlap)]

    weight = USUAL_WEIGHT
    if trials and trials[0][0].kind == "whole groups" and can_tell(lessons_at(weight), trials[0][1]):
        untaught, one, five = np.transpose([accuracies(lessons_at(other)) for other in _WEIGHTS])
        good = (five >= untaught) & (one + five >= (one + five).max() - 2 * _SLIGHT)
        weight = _WEIGHTS[good.argmax() if good.any() else (one + five).argmax()]
    return weight, lessons_at(weight)


def weighted(model: Model, weight: int) -> Model:
    """With this weight for each of its own classes that has a stored mean."""
    assert model.teaching is not None
    weights = model.teaching.weights.copy()
    weights[np.flatnonzero(weights[: len(model.schema.classes)])] = weight
    return replace(model, teaching=replace(model.teaching, weights=weights))


def accuracies(lessons: list[Lesson]) -> list[float]:
    """Untaught, and after each of `_COUNTS`."""
    return list(np.hstack([[answers.labels == y for answers in each] for y, each in lessons]).mean(axis=1).tolist())


def _lessons(model: Model, fold: Fold, overlap: int) -> Iterator[Lesson]:
    """For each held-out group, teach each class's first rows and answer later ones; and the same from the other end."""
    data, rows, parts = encode(model.stripped()), fold.held_out[fold.held_out.y >= 0], fold.parts[fold.held_out.y >= 0]
    if fold.kind != "whole groups":  # a log or a recording may hold one class, which teaching would give away
        parts = np.zeros_like(parts)
    groups = [np.flatnonzero(parts == part) for part in np.unique(parts)]
    for own in (rows[order] for group in groups for order in (group, group[::-1])):
        places, later = _places(own, overlap)
        if len(scored := own[later]):
            answers = []
            for count in 0, *_COUNTS:
                device, examples = Runtime(data), own[places < count]
                device.teach(examples.x, examples.y)
                answers.append(device.predict(scored.x))
            yield scored.y, answers


def _places(rows: Block, overlap: int) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each row's place among those of its class, and whether it is scored.

    Examples that come in a row flatter the rest of their run, so that is scored only if the class has no other.
    """
    marks = np.array([rows.y] if rows.recordings is None else [rows.y, rows.recordings])
    runs = np.diff(marks, prepend=marks[:, :1]).any(axis=0).cumsum()
    places, later = np.zeros(len(rows), np.intp), np.zeros(len(rows), np.bool_)
    for own in (np.flatnonzero(rows.y == label) for label in np.unique(rows.y)):
        places[own], rest = np.arange(len(own)), own[max(_COUNTS) + max(overlap, 1) :]
        others = rest[~np.isin(runs[rest], runs[own[: max(_COUNTS)]])]
        later[others if len(others) else rest] = True
    return places, later


def can_tell(lessons: list[Lesson], model: Model) -> bool:
    """Short takes may leave only a row or two to score after the examples, and those of one class."""
    classes = len(model.schema.classes)
    counts = np.bincount([label for y, _ in lessons for label in y], minlength=classes)
    return bool(counts.sum() >= 2 * _LEAST_SCORED and np.count_nonzero(counts) >= max(2, classes / 2))


def best_sharpness(lessons: list[Lesson]) -> int:
    """The one with the least Brier's score on taught answers."""
    if not lessons:
        return _USUAL_SHARPNESS
    gaps = np.concatenate([answers.losses for _, each in lessons for answers in each[1:]]).astype(np.float32)
    y = np.concatenate([y for y, each in lessons for _ in each[1:]])

    def score(sharpness: float) -> float:
        errors = np.exp2(gaps * np.float32(-sharpness / SHARPNESS_UNIT / BIT))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[np.arange(len(y)), y] -= 1
        return float(np.square(errors).sum())

    return int(min(_SHARPNESSES, key=score))
