"""The predicates that trees and terms may test, chosen once from a sample of the logs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning._kernel import ffi, lib
from edgefourier.learning.pointers import pointer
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
    labels, counts = np.asarray(block.y, np.int32), np.arange(len(block) + 1, dtype=np.float64)
    n_log_n = counts * np.log(np.maximum(counts, 1))
    predicates: list[Predicate] = []
    for number, described in enumerate(schema.inputs):
        column = np.ascontiguousarray(block.x[:, number], np.float32)
        present = ~np.isnan(column)
        if described.categories:
            kept = _categories(column[present], len(described.categories), min(max(share, 16), MAX_EQUALS))
            predicates += [Predicate(number, "equals", float(category)) for category in kept]
        else:
            cuts = _cuts(column[present], labels[present], min(share, QUANTILE_CUTS), n_log_n)
            predicates += [Predicate(number, "above", cut) for cut in cuts]
        if 0 < np.count_nonzero(present) < len(present):
            predicates.append(Predicate(number, "missing"))
    return Bins(len(schema.inputs), tuple(predicates))


def _categories(values: NDArray[np.float32], categories: int, limit: int) -> list[int]:
    """The commonest categories, in their own order. One that the sample lacks may still be in the log."""
    if categories < 2:
        return []
    counts = np.bincount(values[(values >= 0) & (values < categories)].astype(np.intp), minlength=categories)
    return sorted(np.argsort(-counts, kind="stable")[:limit].tolist())


def _cuts(
    values: NDArray[np.float32], labels: NDArray[np.int32], quantiles: int, n_log_n: NDArray[np.float64]
) -> list[float]:
    order = _stable_order(values)
    values, labels = values[order].clip(-_LARGEST, _LARGEST), labels[order]
    steps = (values[1:] != values[:-1]).nonzero()[0] + 1  # a cut can only fall just before one of these rows
    if len(steps) > quantiles:
        targets = np.arange(1, quantiles + 1) * len(values) / (quantiles + 1)
        even = sorted(set(steps[((steps[1:] + steps[:-1]) / 2).searchsorted(targets)].tolist()))
        steps = np.array(sorted([*even, *_suggested(values, labels, even, max(quantiles // 3, 2), n_log_n)]))
    below, above = values[steps - 1], values[steps]
    middles = ((below.astype(np.float64) + above) / 2).astype(np.float32)
    # Between neighbouring floats the middle may round up. Adding zero turns -0.0 into 0.0.
    cuts: list[float] = (np.where(middles < above, middles, below) + np.float32(0)).tolist()
    return cuts


def _stable_order(values: NDArray[np.float32]) -> NDArray[np.int64]:
    """A stable `argsort`. numpy is several times as quick at sorting integers made of a value's rank and its row."""
    bits = values.view(np.int32)
    ranks = (bits & 0x7FFFFFFF) * np.sign(bits)
    keys: NDArray[np.int64] = ranks.astype(np.int64) << 32 | np.arange(len(values))
    return np.sort(keys) & 0xFFFFFFFF


def _suggested(
    values: NDArray[np.float32], labels: NDArray[np.int32], steps: list[int], limit: int, n_log_n: NDArray[np.float64]
) -> Iterator[int]:
    """Split the bin whose labels it explains best, again and again, while that is beyond chance."""
    classes = max(int(labels.max()) + 1, 1)
    fields = (  # the C struct does not keep these alive
        pointer("float", values),
        pointer("int32_t", labels),
        classes,
        pointer("double", n_log_n),
        pointer("double", np.empty(len(values))),
        pointer("int64_t", np.empty(classes, np.int64)),
    )
    column = ffi.new("kernel_column *", fields)

    def best(start: int, stop: int) -> tuple[float, int, int, int]:
        cut = lib.kernel_best_cut(column, start, stop)
        return cut.gain, start, cut.row, stop

    candidates = [best(start, stop) for start, stop in pairwise([0, *steps, len(values)])]
    for _ in range(limit):
        candidates.sort()
        gain, start, step, stop = candidates.pop()
        if gain <= 0:
            return
        yield step
        candidates += [best(start, step), best(step, stop)]
