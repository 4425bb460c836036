"""Ways to hold rows out of a sample, so that a model fitted on the rest can be tried on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import Block
from edgefourier.packing.sample import Sample

_FOLD_ROWS = 6000
_SHORT_ROWS = 1500
_CHUNKS = 96
_LEAST_LABELS = 10  # to score, and to fit


@dataclass(frozen=True)
class Fold:
    rest: Sample
    """The rows to fit."""
    replayed: Block
    scored: NDArray[np.intp]
    """The replayed rows that have a label and are not among the rest."""


def unseen_folds(sample: Sample) -> Iterator[Fold]:
    """Hold out the end of each third of the sample in turn, or each sixth of a short one. The last is its tail."""
    rows = len(sample.block)
    folds = 6 if 12 * _LEAST_LABELS <= np.count_nonzero(sample.block.y >= 0) < _SHORT_ROWS else 3
    for fold in range(folds):
        stop = rows * (fold + 1) // folds
        start = max(rows * fold // folds, stop - _FOLD_ROWS)
        yield from _fold(sample, np.arange(start, stop), start, stop)


def recurring_folds(sample: Sample) -> Iterator[Fold]:
    """Hold out short chunks all along the sample, which stands for a future in which every concept comes back.

    A concept that the log visits only once can show its worth here, and in no unseen fold.
    """
    rows = len(sample.block)
    chunks = np.arange(rows) * _CHUNKS // rows
    yield from _fold(sample, np.flatnonzero(chunks % 3 == 1), max(0, rows - 3 * _FOLD_ROWS), rows)


def mix_if_sorted(sample: Sample, seed: int) -> Sample:
    """If classes come in a run or two each, the order tells how the log was made and not what a device will meet.

    The labelled rows are then mixed at random, but each class keeps its own order, so that neighbours, which are
    alike, mostly stay in one fold.
    """
    block = sample.block[sample.block.y >= 0]
    classes = np.unique(block.y)
    if np.count_nonzero(block.y[1:] != block.y[:-1]) >= 2 * len(classes):
        return sample
    random, places = np.random.default_rng(seed), np.empty(len(block))
    for label in classes:
        places[block.y == label] = np.sort(random.random(np.count_nonzero(block.y == label)))
    return Sample(block[np.argsort(places, kind="stable")], np.zeros(1, np.intp))


def _fold(sample: Sample, held_out: NDArray[np.intp], start: int, stop: int) -> Iterator[Fold]:
    """The fold, unless it has too few labels to say anything."""
    kept = np.setdiff1d(np.arange(len(sample.block)), held_out)
    rest = sample.block[kept]
    scored = held_out[(held_out >= start) & (sample.block.y[held_out] >= 0)] - start
    if min(len(scored), int(np.count_nonzero(rest.y >= 0))) >= _LEAST_LABELS:
        starts = np.unique(np.searchsorted(kept, [*sample.starts, stop]))
        yield Fold(Sample(rest, starts[starts < len(rest)]), sample.block[start:stop], scored)
