"""The predicates that trees and terms may test, chosen once from a sample of the logs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import Block, Schema

QUANTILE_CUTS = 15
MAX_EQUALS = 250
"""The most categories of one input that get a predicate. Rarer ones are not told apart."""

_PREDICATES = 4096  # what a wide log's inputs share between them
_LARGEST = np.finfo(np.float32).max


@dataclass(frozen=True, order=True)
class Predicate:
    """One test on one input. `above` and `equals` are false where the input is missing."""

    input: int
    kind: Literal["above", "equals", "missing"]
    value: float = 0.0
    """The cut or the category's number: exactly a float32."""

    def holds(self, x: NDArray[np.float32]) -> NDArray[np.bool_]:
        """The answer for each row of `x`, which is rows x inputs."""
        column = x[..., self.input]
        if self.kind == "missing":
            return np.isnan(column)
        compare = np.greater if self.kind == "above" else np.equal
        return compare(column, np.float32(self.value))


@dataclass(frozen=True)
class Bins:
    """Every predicate of a schema. An input that is empty or constant has none."""

    inputs: int
    predicates: tuple[Predicate, ...]
    """In sorted order: by input, then its cuts or categories from the lowest, then `missing`."""


def choose_bins(schema: Schema, block: Block) -> Bins:
    """Choose predicates from a sample of rows, which need not all have labels.

    A numeric input is cut at its quantiles, and then where the labels change most within the bins that leaves.
    """
    share = max(_PREDICATES // max(len(schema.inputs), 1), 1)
    predicates: list[Predicate] = []
    for number, described in enumerate(schema.inputs):
        column = block.x[:, number]
        present = ~np.isnan(column)
        if described.categories:
            kept = _categories(column[present], len(described.categories), min(max(share, 16), MAX_EQUALS))
            predicates += [Predicate(number, "equals", float(category)) for category in kept]
        else:
            cuts = _cuts(column[present], block.y[present], min(share, QUANTILE_CUTS))
            predicates += [Predicate(number, "above", cut) for cut in cuts]
        if present.any() and not present.all():
            predicates.append(Predicate(number, "missing"))
    return Bins(len(schema.inputs), tuple(predicates))


def _categories(values: NDArray[np.float32], categories: int, limit: int) -> list[int]:
    """The commonest categories, in their own order. One that the sample lacks may still be in the log."""
    if categories < 2:
        return []
    counts = np.bincount(values[(values >= 0) & (values < categories)].astype(np.intp), minlength=categories)
    return sorted(np.argsort(-counts, kind="stable")[:limit].tolist())


def _cuts(values: NDArray[np.float32], labels: NDArray[np.int32], quantiles: int) -> list[float]:
    order = np.argsort(values, kind="stable")
    values, labels = values[order].clip(-_LARGEST, _LARGEST), labels[order]
    steps = np.flatnonzero(values[1:] != values[:-1]) + 1  # a cut can only fall just before one of these rows
    if len(steps) > quantiles:
        targets = np.arange(1, quantiles + 1) * len(values) / (quantiles + 1)
        even = steps[np.unique(np.searchsorted((steps[1:] + steps[:-1]) / 2, targets))].tolist()
        steps = np.array(sorted([*even, *_suggested(values, labels, even, max(quantiles // 3, 2))]))
    below, above = values[steps - 1], values[steps]
    middles = ((below.astype(np.float64) + above) / 2).astype(np.float32)
    # Between neighbouring floats the middle may round up. Adding zero turns -0.0 into 0.0.
    cuts: list[float] = (np.where(middles < above, middles, below) + np.float32(0)).tolist()
    return cuts


def _suggested(values: NDArray[np.float32], labels: NDArray[np.int32], steps: list[int], limit: int) -> Iterator[int]:
    """Split the bin whose labels it explains best, again and again, while that is beyond chance."""

    def best(start: int, stop: int) -> tuple[float, int, int, int]:
        gain, step = _best_step(values[start:stop], labels[start:stop])
        return gain, start, start + step, stop

    offers = [best(start, stop) for start, stop in pairwise([0, *steps, len(values)])]
    for _ in range(limit):
        offers.sort()
        gain, start, step, stop = offers.pop()
        if gain <= 0:
            return
        yield step
        offers += [best(start, step), best(step, stop)]


def _best_step(values: NDArray[np.float32], labels: NDArray[np.int32]) -> tuple[float, int]:
    """The row of sorted `values` to cut before, and the log likelihood gained less the cost of describing the cut."""
    (labelled,) = np.nonzero(labels >= 0)
    known, labels = values[labelled], labels[labelled]
    (steps,) = np.nonzero(known[1:] != known[:-1])
    classes = np.count_nonzero(np.bincount(labels))
    if not len(steps) or classes < 2:
        return 0.0, 0
    left, right = _log_likelihoods(labels), _log_likelihoods(labels[::-1])[::-1]
    gains = left[steps] + right[steps + 1] - left[-1]
    step = steps[gains.argmax()]
    cost = np.log(len(steps)) + 2 * classes
    # Unlabelled rows may lie between the two labelled ones, and share a value with either.
    middle = values[(labelled[step] + labelled[step + 1]) // 2]
    return float(gains.max() - cost), int(
        np.searchsorted(values, middle, "right" if middle < known[step + 1] else "left")
    )


def _log_likelihoods(labels: NDArray[np.int32]) -> NDArray[np.float64]:
    """For each prefix of `labels`, its log likelihood under its own class frequencies."""
    counts = np.arange(len(labels) + 1)
    n_log_n = counts * np.log(np.maximum(counts, 1))
    order = np.argsort(labels, kind="stable")
    earlier = np.empty_like(order)  # how many rows before each have its class
    earlier[order] = counts[:-1] - np.searchsorted(labels[order], labels[order])
    likelihoods: NDArray[np.float64] = np.cumsum(np.diff(n_log_n)[earlier]) - n_log_n[1:]
    return likelihoods
