"""Ways to hold rows out of a sample, so that a model fitted on the rest meets them as a device meets its future."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edgefourier.arrays import members
from edgefourier.learning.sample import Sample
from edgefourier.logs.schema import Block

HeldOut = Literal["later rows", "whole logs", "whole recordings", "whole groups"]

_FOLDS = 3
_FOLD_ROWS = 3000  # more would tell recipes apart little better, and take longer
_LEAST_LABELS = 10  # to score, and to fit
_STRANGERS = 0.1  # logs or groups are not held out if more than this share of their rows have classes that no other has


@dataclass(frozen=True)
class Fold:
    rest: Sample
    """The rows to fit."""
    held_out: Block
    """The rows to replay, in order."""
    kind: HeldOut
    parts: NDArray[np.int64]
    """A number for each of them. The forecast's range comes from how much the parts' accuracies differ."""
    first: int
    """The first one's place in the sample."""
    shares_takes: bool = False
    """Whether they are windows of takes that are also fitted, and so have the same mounting, wearer and day."""


def make_folds(sample: Sample, overlap: int | None = None) -> list[Fold]:
    """Whole groups if there are any, else whole takes if there are several, else the ends of the sample.

    A device may well be one whose log was packed, so beside whole logs of rows one more fold holds out the end of each.
    Of windows, which have an `overlap`, no held-out one overlaps the rest.
    """
    groups, takes, one = sample.block.groups, sample.block.takes, np.zeros(len(sample.block), np.int64)
    if groups is not None and (folds := _unit_folds(sample, groups, "whole groups")):
        return folds
    logs = one if sample.logs is None else sample.logs
    units = logs if takes is None else takes
    are_logs = overlap is None and len(np.unique(units)) == len(np.unique(logs))
    if folds := _unit_folds(sample, units, "whole logs" if are_logs else "whole recordings"):
        return folds + (_later_folds(sample, logs, [1 - 1 / _FOLDS], 0) if are_logs else [])
    # The first fold has half the rows to learn from and half to last through, as a device may.
    folds = _later_folds(sample, one, np.linspace(0.5, 1, _FOLDS + 1)[:-1].tolist(), overlap or 0)
    return [replace(fold, shares_takes=overlap is not None and takes is not None) for fold in folds]


def is_sorted(y: NDArray[np.int32]) -> bool:
    """Whether classes come in a run or two each. The order then tells how the log was made, not what a device meets."""
    labels = y[y >= 0]
    return int(np.count_nonzero(labels[1:] != labels[:-1])) < 2 * len(np.unique(labels))


def mixed(sample: Sample, seed: int) -> Sample:
    """The labelled rows in a random order, but each class's in their own, so that later rows are still later."""
    rows = np.flatnonzero(sample.block.y >= 0)
    y, random, places = sample.block.y[rows], np.random.default_rng(seed), np.empty(len(rows))
    for label in np.unique(y):
        places[y == label] = np.sort(random.random(np.count_nonzero(y == label)))
    rows = rows[np.argsort(places, kind="stable")]
    return Sample(sample.block[rows], np.zeros(1, np.intp), None if sample.logs is None else sample.logs[rows])


def _later_folds(sample: Sample, logs: NDArray[np.int64], shares: list[float], overlap: int) -> list[Fold]:
    """For each share, fit on that much of each log's labels, and replay what follows.

    Windows that overlap are of one class, and mixing keeps their order, so each class's first few are passed over.
    """
    labelled = sample.block.y >= 0
    places = np.zeros(len(labelled))
    for rows in members(logs):
        places[rows] = (np.cumsum(labelled[rows]) - labelled[rows]) / max(np.count_nonzero(labelled[rows]), 1)
    folds = []
    for share in shares:
        later = np.flatnonzero(places >= share)
        if overlap and len(later):
            runs = members((logs[later] << 16) + sample.block.y[later])
            later = np.delete(later, np.concatenate([rows[:overlap] for rows in runs]))
        later = later[np.argsort(places[later], kind="stable")]
        later = np.sort(later[np.cumsum(labelled[later]) <= _FOLD_ROWS])
        folds += _fold(sample, places < share, later, "later rows", np.arange(len(later)) * 2 // max(len(later), 1))
    return folds


def _unit_folds(sample: Sample, units: NDArray[np.int64], kind: HeldOut) -> list[Fold]:
    """Deal logs or groups out to the folds, class by class where each holds one. None if the rest lack classes."""
    y = sample.block.y
    deck = sorted(members(units), key=lambda rows: (np.bincount(y[rows].clip(-1) + 1).argmax(), rows[0]))
    folds, strangers = [], 0
    for hand in (deck[first::_FOLDS] for first in range(min(_FOLDS, len(deck)))):
        kept = ~np.isin(units, [units[rows[0]] for rows in hand])
        labels = y[~kept & (y >= 0)]
        strangers += int(np.count_nonzero(~np.isin(labels, y[kept])))
        held = np.sort(np.concatenate(hand[:: max(len(labels) // _FOLD_ROWS, 1)]))
        folds += _fold(sample, kept, held, kind, units[held])
    return folds if strangers <= _STRANGERS * np.count_nonzero(y >= 0) else []


def _fold(
    sample: Sample, kept: NDArray[np.bool_], held: NDArray[np.intp], kind: HeldOut, parts: NDArray[np.int64]
) -> list[Fold]:
    """The fold, unless it has too few labels to say anything."""
    rows = np.flatnonzero(kept)
    if min(np.count_nonzero(sample.block.y[each] >= 0) for each in (rows, held)) < _LEAST_LABELS:
        return []
    starts = np.union1d([0], np.searchsorted(rows, sample.starts))
    return [Fold(Sample(sample.block[rows], starts[starts < len(rows)]), sample.block[held], kind, parts, int(held[0]))]
