"""What packing gives back: a model, and what to expect of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.evaluation.baselines import last_label
from edgefourier.logs.schema import UNLABELLED
from edgefourier.model import Model
from edgefourier.packing.events.rule import EventForecast
from edgefourier.packing.options import Options
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.trials import Trial
from edgefourier.runtime import Runtime

_DEVIATIONS = 2.0  # the range's reach on either side
_LEAST_ROWS = 200  # fewer held-out rows leave an accuracy uncertain by ten points or so
_LEAST_RUNS = 10  # of one class, in the rows held out
_WIDEST = 0.4  # of a range that can be acted on

TOO_SHORT = "the log is too short; record at least 400 labelled rows"
TOO_FEW_WINDOWS = "there are too few windows to hold any out; record more takes of each class"
TOO_UNIFORM = (
    "no whole take can be held out, and the rest of a take is no test; record each class at least three times, "
    "setting up afresh each time, with a file for each take or a column for --recording"
)
TOO_VARIED = (
    "the parts that were held out differ too much; record more takes of each class, "
    "in all the conditions that the device will meet"
)


@dataclass(frozen=True)
class TeachingForecast:
    """Accuracy on held-out rows that follow each class's first few, with no labels."""

    untaught: float
    taught_one: float
    """After one example of each class from the same group, or else from the same held-out rows."""
    taught_five: float
    false_alarms: float
    """The share of held-out rows that are unfamiliar, with nothing taught."""


@dataclass(frozen=True)
class Forecast:
    """Accuracy from 0 to 1 on rows that were held out of a trial fit; with class balancing, the mean recall."""

    rows: int
    accuracy: float
    """At the expected label rate."""
    unlabelled: float
    """If no label ever comes."""
    frozen: float
    """Of the whole log's weights alone, which never adapt."""
    majority: float
    last_label: float
    low: float = 0.0
    """With `high`, the range in which the accuracy is likely to fall, if the future varies as the log does."""
    high: float = 1.0
    held_out: str = "later rows"
    """Or "whole logs", "whole recordings" (which are takes) or "whole groups"."""
    caution: str | None = None
    """If the log cannot tell what to expect, why, and what to record. The figures then promise nothing."""
    teaching: TeachingForecast | None = None
    """None unless the model is teachable, and enough was held out to try that."""
    label_every: int = 0
    """The expected label rate: one in this many rows, or 0 for none."""

    def __post_init__(self) -> None:
        if self.caution is None and self.high - self.low > _WIDEST:
            object.__setattr__(self, "caution", TOO_VARIED)

    @property
    def adapting_helps(self) -> bool:
        return self.accuracy > self.frozen + 0.005


@dataclass(frozen=True)
class AlarmForecast:
    """The share of healthy rows that raised an alarm, when they were held out of a trial. It says nothing of faults."""

    rows: int
    false_alarms: float
    """With the model as it comes."""
    low: float
    """With `high`, the least and the greatest share in any one trial."""
    high: float
    held_out: str
    """ "whole groups", "whole takes" or "stretches of the log"."""
    taught: float | None
    """If the log has several groups: on one that has learnt from its own other takes."""


@dataclass(frozen=True)
class Packed:
    model: Model
    forecast: Forecast | EventForecast | None
    """None if the log is too short to hold rows out."""
    alarms: AlarmForecast | None = None
    """In its place, for a model of normal running."""


def forecast(trials: Sequence[Trial], recipe: Recipe, options: Options, was_sorted: bool) -> Forecast:
    """From the trials of the first one's kind. `was_sorted` is whether the log came class by class."""
    kind = trials[0].fold.kind
    trials = [trial for trial in trials if trial.fold.kind == kind]
    hits, masses = (
        [_hits(trial, recipe, options.expects_no_labels) for trial in trials],
        [trial.targets.mass for trial in trials],
    )
    parts = []
    for trial, own, mass in zip(trials, hits, masses, strict=True):
        numbers = np.unique(trial.fold.parts[trial.scored], return_inverse=True)[1]
        parts.append([np.bincount(numbers, own[0] * mass), np.bincount(numbers, mass)])
    # The folds of later rows overlap, and the first has most of the rows that any has.
    ys = [trial.targets.y for trial in trials]
    rows = max(len(ys[0]), sum(map(len, ys)) // 2) if kind == "later rows" else sum(map(len, ys))
    accuracy, unlabelled, frozen, majority, latest = np.average(np.hstack(hits), 1, np.concatenate(masses)).tolist()
    low, high = _range(accuracy, np.hstack(parts), rows)
    flaw = None
    if kind != "later rows":
        # However well every one went, the next take or group is of a new sort about once in so many (Laplace's rule).
        count = sum(len(sizes) for _, sizes in parts)
        low = min(low, accuracy - max(accuracy - majority, 0) / (count + 1))
    elif was_sorted or trials[0].fold.shares_takes or sum(1 + np.count_nonzero(np.diff(y)) for y in ys) < _LEAST_RUNS:
        flaw, low, high = TOO_UNIFORM, 0.0, 1.0
    if kind == "later rows" and rows < _LEAST_ROWS and not flaw:
        flaw = TOO_SHORT if options.overlap is None else TOO_FEW_WINDOWS
    every = 0 if options.expects_no_labels else options.schedule.label_every
    return Forecast(rows, accuracy, unlabelled, frozen, majority, latest, low, high, kind, flaw, label_every=every)


def _hits(trial: Trial, recipe: Recipe, silent: bool) -> NDArray[np.bool_]:
    """Whether each scored row is answered rightly, in the order of `Forecast`'s fields."""
    model, given, fitted = (
        trial.encoded(recipe),
        trial.labels["silent" if silent else "promised"][0],
        trial.fold.rest.block.y,
    )
    answers, majority = trial.replay(model, given).labels, int(np.bincount(fitted[fitted >= 0]).argmax())
    received = np.where(given == answers, UNLABELLED, given) if trial.schedule.mistakes_only else given
    guesses = (
        answers,
        trial.replay(model, trial.labels["silent"][0]).labels,
        Runtime(model).predict(trial.fold.held_out.x).labels,
        np.full_like(given, majority),
        last_label(received, trial.schedule.delay, majority),
    )
    return np.array([each[trial.scored] == trial.targets.y for each in guesses])


def _range(mean: float, parts: NDArray[np.float64], rows: int) -> tuple[float, float]:
    """From the spread between parts and the noise in so many rows, in log odds, where a fall has more room."""
    hits, sizes = parts
    odds = np.log((hits + 1) / (sizes - hits + 1))
    spread = (
        np.average((odds - np.average(odds, weights=sizes)) ** 2, weights=sizes) * len(odds) / max(len(odds) - 1, 1)
    )
    right, wrong = mean * rows + 0.5, (1 - mean) * rows + 0.5
    reach = _DEVIATIONS * np.sqrt(spread + 1 / right + 1 / wrong)
    low, high = (1 / (1 + wrong / right * np.exp([reach, -reach]))).tolist()
    return min(low, mean), max(high, mean)
