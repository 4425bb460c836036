"""Trees for the transforms to work on: the thesis's Algorithm 3.1, on inputs cut into two bins.

The learner's own trees will not do, since it prunes them to fit its limits on order and terms.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.fourier import Tree
from edgefourier.learning import Settings
from edgefourier.logs import MemoryLog

THESIS = Settings(max_trees=40, max_nodes=5000, grace=100, split_delta=0.00175, split_tie=0.01)


@dataclass(frozen=True)
class Grown:
    """A Hoeffding tree, and the rows that came after those it learnt from."""

    history: list[Tree]
    """The tree at the start, and after each split."""
    classes: int
    bits: NDArray[np.bool_]
    labels: NDArray[np.int32]


def grow(log: MemoryLog, parts: int, settings: Settings) -> Iterator[Grown]:
    """A new tree for each of the equal parts of a stream, within one tree's share of the forest's nodes."""
    x, classes = log.block.x, len(log.schema.classes)
    halves = x > (np.nanmin(x, axis=0) + np.nanmax(x, axis=0)) / 2
    for bits, labels in zip(np.array_split(halves, parts), np.array_split(log.block.y, parts), strict=True):
        taught = len(labels) * 19 // 20
        history = list(_history(bits[:taught], labels[:taught], classes, settings))
        yield Grown(history, classes, bits[taught:], labels[taught:])


def _history(bits: NDArray[np.bool_], labels: NDArray[np.int32], classes: int, settings: Settings) -> Iterator[Tree]:
    """A leaf's split depends only on the rows that reach it, so each is foreseen, and made when its row comes."""
    pending: list[tuple[int, tuple[int, ...], int, NDArray[np.intp]]] = []

    def leaf(path: tuple[int, ...], rows: NDArray[np.intp], born: int) -> Tree:
        later = rows[rows >= born]
        if split := _first_split(bits[later], labels[later], classes, settings):
            seen, attribute = split
            heapq.heappush(pending, (later[seen - 1] + 1, path, attribute, rows))
        return Tree.leaf(int(np.bincount(labels[rows]).argmax()))

    yield (tree := leaf((), np.arange(len(labels)), 0))
    while pending and tree.nodes + 2 <= settings.max_nodes // settings.max_trees:
        now, path, attribute, rows = heapq.heappop(pending)
        children = [leaf((*path, value), rows[bits[rows, attribute] == value], now) for value in (0, 1)]
        yield (tree := tree.replace(path, Tree.split(attribute, children)))


def _first_split(
    bits: NDArray[np.bool_], labels: NDArray[np.int32], classes: int, settings: Settings
) -> tuple[int, int] | None:
    """After how many of these rows a leaf splits, and on which attribute."""
    ones, totals = np.zeros((classes, bits.shape[1])), np.zeros((classes, 1))
    for seen in range(settings.grace, len(labels) + 1, settings.grace):
        fresh = slice(seen - settings.grace, seen)
        indicators = np.eye(classes)[labels[fresh]].T
        ones += indicators @ bits[fresh]
        totals += indicators.sum(axis=1, keepdims=True)
        gains = (_information(totals) - _information(ones) - _information(totals - ones)) / seen
        second, best = np.sort(np.append(gains, 0))[-2:]
        bound = np.log2(classes) * np.sqrt(-np.log(settings.split_delta) / (2 * seen))
        if best > 1e-9 and (best - second > bound or bound < settings.split_tie):
            return seen, int(gains.argmax())
    return None


def _information(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each column of counts by class, its entropy in bits times its total."""
    bits: NDArray[np.float64] = -(counts * np.log2(counts.clip(1) / counts.sum(axis=0).clip(1))).sum(axis=0)
    return bits
