"""How far each class is behind a device's answer, as a sum of parts.

Both ways of answering are linear in the terms. A score is a weighted sum of them, and so is the difference between two
squared distances. Every part is a whole number over a power of two, so floats add them exactly.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Model, State, decode_state
from edgefourier.model.packed import BIT
from edgefourier.model.state import BELIEVED, WORD_MAX
from edgefourier.model.teaching import CENTRE, EXAMPLE, SHARPNESS_UNIT, Teaching
from edgefourier.model.terms import ONE, term_values

OTHER_PARTS = (
    "recent rows and labels",
    "the classes' levels",
    "an input out of range",
    "rounding",
    "the cap on a lead",
)
_MEMORY, _LEVEL, _BOUND, _ROUNDING, _CAP = range(-len(OTHER_PARTS), 0)
_QUARTER_BIT, _GREATEST_GAP = BIT // 4, 16 * BIT
_MOST_DOUBTED, _DOUBT = 8 * BIT, 3 / 512


@dataclass(frozen=True)
class Margins:
    parts: NDArray[np.float64]
    """Classes by the terms and then `OTHER_PARTS`, in bits."""
    possible: NDArray[np.bool_]
    """False for a spare class that has no examples."""

    @property
    def runner_up(self) -> NDArray[np.intp]:
        """The possible classes, closest first, with no cap to make them tie."""
        order = np.argsort(self.parts[:, :_CAP].sum(axis=1), kind="stable")
        return order[self.possible[order]]


def margins(model: Model, saved: bytes, row: NDArray[np.float32], concept: int) -> Margins:
    """`saved` is the device's state, and `concept` the one that answers."""
    values, teaching = term_values(model.terms, row[None])[:, 0].astype(np.int64), model.teaching
    state = decode_state(saved, model)
    by_score, best = _by_score(model, state, values, concept)
    if teaching is None:
        return Margins(by_score / BIT, np.ones(len(by_score), np.bool_))
    own, sums = len(model.schema.classes), state.parts["teach"]
    possible = sums[:, 0] + teaching.weights > 0
    point = teaching.space.positions(model.terms, row[None])[0]
    parts, nearest = _by_distance(teaching, sums, possible, values, point, by_score)
    untaught = np.flatnonzero(sums[:own, 0] == 0)
    if best in untaught and nearest in untaught:
        parts[untaught], possible[untaught] = by_score[untaught], True
    parts[:, _CAP] -= np.maximum(parts.sum(axis=1) - _GREATEST_GAP, 0)
    return Margins(parts / BIT, possible)


def _by_score(model: Model, state: State, values: NDArray[np.int64], concept: int) -> tuple[NDArray[np.float64], int]:
    """The parts in 1/256 bit, and the class with the best score."""
    is_own = concept >= model.concepts
    settings, weights = model.adaptation, ONE * model.weights[state.active if is_own else concept].astype(np.int64)
    if is_own or state.labels_seen == BELIEVED:
        weights[:, : model.corrected] = state.live
    memory, levels = np.array(state.trackers).T
    own = np.zeros((len(memory), len(values) + len(OTHER_PARTS)))
    own[-len(weights) :, : len(values)] = weights * values / 2**settings.score_shift
    sums = own.sum(axis=1)
    own[:, _MEMORY], own[:, _LEVEL] = memory, -np.trunc(levels / 2**settings.level_shift)
    own[:, _ROUNDING] = np.trunc(sums) - sums
    scores = (np.trunc(sums).clip(-WORD_MAX, WORD_MAX) + own[:, _MEMORY] + own[:, _LEVEL]).clip(-WORD_MAX, WORD_MAX)
    parts = own[best := int(scores.argmax())] - own
    parts[:, _CAP] = np.minimum(scores[best] - scores, _QUARTER_BIT * settings.loss_cap) - parts.sum(axis=1)
    return parts, best


def _by_distance(
    teaching: Teaching,
    sums: NDArray[np.int64],
    possible: NDArray[np.bool_],
    values: NDArray[np.int64],
    point: NDArray[np.int64],
    by_score: NDArray[np.float64],
) -> tuple[NDArray[np.float64], int]:
    """The parts in 1/256 bit, and the nearest class."""
    space, own, centre = teaching.space, len(by_score), [CENTRE] * len(teaching.space.axes) + [0]
    means, point = teaching.taught_means(sums) - centre, point - centre
    # |point - mean|^2 = (point - 2 mean) . point + |mean|^2
    slopes, moves = point - 2.0 * means, space.axes * values[: space.span] / 2**space.shift
    parts = np.zeros((len(means), len(values) + len(OTHER_PARTS)))
    parts[:, : space.span] = slopes[:, :-1] @ moves
    parts[:, 0] += np.square(means).sum(axis=1)
    parts[:, _BOUND] = slopes[:, -1] * point[-1]
    parts[:, _ROUNDING] = -slopes[:, :-1] @ (moves.sum(axis=1) % 1)
    parts[:, _CAP] = np.square(point - means).sum(axis=1) - parts.sum(axis=1)  # a coordinate stops at 0 and at 255

    def nearest_of(classes: int) -> int:
        return int(np.where(possible, parts.sum(axis=1), np.inf)[:classes].argmin())

    if teaching.cautious:
        before = parts[nearest_of(own)].copy()
        parts[:own] += _doubts(teaching, sums, by_score)
        if sums[nearest_of(own), 0]:
            parts[own:] -= parts[own:] / 16
            parts[own:, _ROUNDING] += -parts[own:].sum(axis=1) % 1
        parts[own:] += parts[nearest_of(own)] - before
    parts = (parts - parts[nearest := nearest_of(len(means))]) * teaching.sharpness / SHARPNESS_UNIT
    parts[:, _ROUNDING] -= parts.sum(axis=1) % 1
    return parts, nearest


def _doubts(teaching: Teaching, sums: NDArray[np.int64], by_score: NDArray[np.float64]) -> NDArray[np.float64]:
    """The parts of what the concepts add to the distance of each of their classes."""
    weights, parts = teaching.stored_weights(sums), by_score.copy()
    shares = ((weights << 8) // (EXAMPLE * sums[:, 0] + weights).clip(1)).clip(max=255)
    parts[:, _CAP] -= np.maximum(parts.sum(axis=1) - _MOST_DOUBTED, 0)
    parts *= shares[: len(parts), None] * _DOUBT
    totals, parts = np.floor(parts.sum(axis=1).round(6)), np.round(parts * BIT) / BIT  # coarse, so that sums stay exact
    parts[:, _ROUNDING] += totals - parts.sum(axis=1)
    return parts
