"""Other learners at their defaults. Each learns a log's first half, and predicts the second at each label rate."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from halves import Halves
from numpy.typing import NDArray
from river import forest, linear_model, multiclass, preprocessing
from sklearn.ensemble import RandomForestClassifier

from edgefourier.evaluation.baselines import last_label


@dataclass(frozen=True)
class Score:
    accuracies: list[float]
    """In percent, for each rate."""
    size: int
    """In bytes. A peer's is its pickle's, after the first half."""


def adaptive_forest(log: Halves, rates: Sequence[int]) -> Score:
    return _stream(forest.ARFClassifier(n_models=10, seed=0), log, rates)


def logistic_regression(log: Halves, rates: Sequence[int]) -> Score:
    binary = linear_model.LogisticRegression()
    learner = binary if len(log.schema.classes) == 2 else multiclass.OneVsRestClassifier(binary)
    return _stream(preprocessing.StandardScaler() | learner, log, rates)


def static_forest(log: Halves, rates: Sequence[int]) -> Score:
    first, second = _numbers(log)
    trees = RandomForestClassifier(random_state=0).fit(first, log.first.y)
    return Score([log.accuracy(trees.predict(second))] * len(rates), len(pickle.dumps(trees)))


def repeat_last_label(log: Halves, rates: Sequence[int]) -> Score:
    return Score([log.accuracy(last_label(log.given(rate), 0, log.first.y[-1])) for rate in rates], 1)


PEERS: dict[str, Callable[[Halves, Sequence[int]], Score]] = {
    "Adaptive forest": adaptive_forest,
    "Logistic": logistic_regression,
    "Static forest": static_forest,
    "Last label": repeat_last_label,
}


def _numbers(log: Halves) -> list[NDArray[np.float64]]:
    """Both halves with a column for each category, and the first half's median for a missing value."""
    x = np.vstack([log.first.x, log.second.x]).astype(np.float64)
    x = np.hstack(
        [
            x[:, [at]] == np.arange(len(column.categories)) if column.categories else x[:, [at]]
            for at, column in enumerate(log.schema.inputs)
        ]
    )
    medians = np.ma.median(np.ma.masked_invalid(x[: len(log.first)]), axis=0).filled(0)
    return np.split(np.where(np.isfinite(x), x, medians), [len(log.first)])


def _stream(learner: Any, log: Halves, rates: Sequence[int]) -> Score:
    first, second = ([dict(enumerate(row)) for row in half.tolist()] for half in _numbers(log))
    for row, label in zip(first, log.first.y.tolist(), strict=True):
        learner.learn_one(row, label)
    trained, accuracies = pickle.dumps(learner), []
    for rate in rates:
        learner, answers = pickle.loads(trained), []
        for row, label in zip(second, log.given(rate).tolist(), strict=True):
            answers.append(learner.predict_one(row))
            if label >= 0:
                learner.learn_one(row, label)
        accuracies.append(log.accuracy(np.array(answers)))
    return Score(accuracies, len(trained))
