"""Which segments of the logs a full sample keeps: a fair draw, and then whatever that draw misses."""

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import Block

SEGMENTS_PER_LOG = 1 << 32
"""A log's segments are numbered in order from its own multiple of this."""

_RUN = 4  # neighbouring segments that are drawn together, so that stretches are long enough to replay
_CLASS_ROWS = 200  # a class with fewer rows than this is rare
_ALIKE = 10  # a segment with fewer than this many like it is of a rare concept
_SHARE_SLACK = 0.06  # how far rare concepts may raise a class's share
_COMPARED = 1024  # bounds the table of distances where logs are tiny
_CLASS_CODES = 8  # bounds a signature's length where classes are many
_GOLDEN, _SILVER = (5**0.5 - 1) / 2, 2**0.5 - 1


def scatter(places: NDArray[np.int64], log: int | NDArray[np.int64]) -> NDArray[np.float64]:
    """Lots between 0 and 1. Those below any bound are spread evenly over logs and places, with no period."""
    return ((places + 1).astype(np.float64) * _GOLDEN + log * _SILVER) % 1


def choose_segments(block: Block, segments: NDArray[np.int64], classes: int, limit: int) -> NDArray[np.bool_]:
    """Mark at most `limit` rows, in whole segments. `segments` has the ascending number of each row's segment.

    The last rows and a fair draw fill half. Rare classes and then rare concepts take what they need of the rest, and
    the draw goes on. A segment's lot depends on its number alone, so choosing again among survivors is still fair.
    """
    numbers, segment, sizes = np.unique(segments, return_inverse=True, return_counts=True)
    log, place = np.divmod(numbers, SEGMENTS_PER_LOG)
    draw = np.argsort(scatter(place // _RUN, log), kind="stable")
    labelled, segment_of_label = block[block.y >= 0], segment[block.y >= 0]
    counts = np.bincount(segment_of_label * classes + labelled.y, minlength=len(numbers) * classes).reshape(-1, classes)

    choice = _Choice(sizes)
    choice.fill(np.arange(len(numbers))[::-1], max(limit // 16, sizes[-1]))
    choice.fill(draw, limit // 2)
    _add_rare_classes(choice, counts, limit)
    if counts.sum(axis=1).max() > 1:  # one label shows no concept
        _add_rare_concepts(choice, labelled, counts, numbers, limit)
    choice.fill(draw, limit)
    return choice.kept[segment]


class _Choice:
    def __init__(self, sizes: NDArray[np.intp]) -> None:
        self.sizes = sizes
        self.kept = np.zeros(len(sizes), bool)

    @property
    def rows(self) -> int:
        return int(self.sizes[self.kept].sum())

    def fill(self, order: NDArray[np.intp], limit: int) -> None:
        """Keep segments in this order, for as long as they fit."""
        order = order[~self.kept[order]]
        self.kept[order[self.rows + np.cumsum(self.sizes[order]) <= limit]] = True

    def add(self, segment: np.intp, limit: int) -> bool:
        """Keep one more segment, if it fits."""
        self.kept[segment] = self.rows + self.sizes[segment] <= limit
        return bool(self.kept[segment])


def _add_rare_classes(choice: _Choice, counts: NDArray[np.intp], limit: int) -> None:
    """Give the class with the fewest rows its richest segment, again and again. Only an absent one may pass 3/4."""
    wanted = np.minimum(counts.sum(axis=0), min(_CLASS_ROWS, limit // (4 * counts.shape[1]) + 1))
    held = counts[choice.kept].sum(axis=0)
    while len(short := np.flatnonzero(held < wanted)):
        rarest = short[held[short].argmin()]
        richest = (counts[:, rarest] * ~choice.kept).argmax()
        if not choice.add(richest, limit * 3 // 4 if held[rarest] else limit):
            return
        held += counts[richest]


def _add_rare_concepts(
    choice: _Choice, labelled: Block, counts: NDArray[np.intp], numbers: NDArray[np.int64], limit: int
) -> None:
    """Keep the segment that is least like those kept, again and again, while few are within chance of it."""
    labels = counts.sum(axis=1)
    compared = np.sort(np.argsort(-labels, kind="stable")[: min(_COMPARED, np.count_nonzero(labels))])
    if np.count_nonzero(choice.kept[compared]) < _ALIKE:
        return
    signatures = _signatures(labelled, labels, compared, counts.shape[1])
    products = signatures @ signatures.T
    distances = np.diag(products) + np.diag(products)[:, None] - 2 * products
    lower, usual = np.quantile(np.sort(distances)[:, _ALIKE - 1], [0.25, 0.5])
    chance = usual + 8 * (usual - lower)
    nearest = np.sort(distances[:, choice.kept[compared]])[:, :_ALIKE]
    adjacent = np.diff(numbers[compared]) == 1
    most = counts[choice.kept].sum(axis=0) / labels[choice.kept].sum() + _SHARE_SLACK
    while True:
        held = counts[choice.kept].sum(axis=0) + counts[compared]
        fair = (held <= most * held.sum(axis=1, keepdims=True)).all(axis=1)
        rare = (_lasting(nearest[:, -1], adjacent) > chance) & fair & ~choice.kept[compared]
        oddest = np.where(rare, _lasting(nearest.mean(axis=1), adjacent), -np.inf).argmax()
        if not rare[oddest] or not choice.add(compared[oddest], limit):
            return
        nearest = np.sort(np.column_stack([nearest, distances[oddest]]))[:, :_ALIKE]


def _lasting(oddness: NDArray[np.float64], adjacent: NDArray[np.bool_]) -> NDArray[np.float64]:
    """A segment counts as no odder than its odder neighbour: on its own it is noise, or lies across a drift."""
    before, after = (np.where(adjacent, side, np.nan) for side in (oddness[:-1], oddness[1:]))
    lasting: NDArray[np.float64] = np.fmin(oddness, np.fmax(np.append(np.nan, before), np.append(after, np.nan)))
    return lasting


def _signatures(
    labelled: Block, labels: NDArray[np.intp], compared: NDArray[np.intp], classes: int
) -> NDArray[np.float64]:
    """Each segment's class mix and first-order spectrum: the mean of each class's indicator times each input's rank."""
    x = labelled.x
    spread = np.sort(x[:: len(x) // 2048 + 1], axis=0)
    present = np.count_nonzero(~np.isnan(spread), axis=0)
    ranks = np.zeros(x.shape, np.int8)
    for quarter in 1, 2, 3:
        cuts = spread[present * quarter // 4, np.arange(x.shape[1])]
        ranks += (x > cuts).view(np.int8) - (x < cuts).view(np.int8)
    codes, _ = np.linalg.qr(np.random.default_rng(0).standard_normal((classes, min(classes, _CLASS_CODES))))
    stops, typical = np.cumsum(labels), np.median(labels[compared])
    signatures = []
    for segment in compared:
        rows = slice(stops[segment] - labels[segment], stops[segment])
        terms = np.column_stack([np.ones(labels[segment]), ranks[rows] / 2])
        # A short segment is noisy, and must not stand out for that.
        signatures.append((codes[labelled.y[rows]].T @ terms).ravel() / max(labels[segment], typical))
    return np.array(signatures)
