"""The one-input terms that a model may choose from. All are centred, and about equally large on the sample."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning import Bins, Predicate
from edgefourier.model import Factor, Kind
from edgefourier.model.terms import ONE, TERM_MAX, positions

_SPREAD = 56  # the most that a ramp's standard deviation may be; its slope is a power of two, so the least is half
_KINDS = {"above": Kind.ABOVE, "equals": Kind.EQUALS, "missing": Kind.EQUALS}
TAIL = 0.02
_PIECES = (0.1, 0.9), (TAIL, 0.5), (0.5, 1 - TAIL), (0.25, 0.75), (TAIL, 0.25), (0.75, 1 - TAIL)


@dataclass(frozen=True)
class Factors:
    plain: list[Factor]
    """A ramp for each numeric input that has a few values, and otherwise its steps."""
    detailed: list[Factor]
    """Every other step, and shorter ramps."""
    steps: dict[Predicate, Factor]


def choose_factors(bins: Bins, x: NDArray[np.float32]) -> Factors:
    by_input = defaultdict(list)
    for predicate in bins.predicates:
        by_input[predicate.input].append(predicate)
    plain, detailed, steps = [], [], {}
    for number, predicates in by_input.items():
        column = np.sort(x[:, number])
        cuts = sum(predicate.kind == "above" for predicate in predicates)
        ramps = list(_ramps(number, column[np.isfinite(column)])) if cuts and _has_three_values(column) else []
        plain += ramps[:1]
        detailed += ramps[1:]
        for predicate in predicates:
            steps[predicate] = _centred_step(predicate, float(replace(predicate, input=0).holds(column[:, None]).mean()))
            (detailed if ramps and predicate.kind == "above" else plain).append(steps[predicate])
    return Factors(plain, list(dict.fromkeys(detailed)), steps)


def sign(predicate: Predicate) -> Factor:
    """The Walsh function of a predicate: +1 where it holds, and -1 elsewhere."""
    kind, value = _KINDS[predicate.kind], np.nan if predicate.kind == "missing" else predicate.value
    return Factor(kind, predicate.input, int(positions(np.array([value], np.float32))[0]))


def _has_three_values(column: NDArray[np.float32]) -> bool:
    return np.count_nonzero(column[1:] > column[:-1]) >= 2


def _centred_step(predicate: Predicate, share: float) -> Factor:
    height = min(TERM_MAX, 0.7 * ONE / max(math.sqrt(share * (1 - share)), 1e-3))
    low = -round(share * height)
    return replace(sign(predicate), low=low, high=low + round(height))


def _ramps(number: int, values: NDArray[np.float32]) -> Iterator[Factor]:
    """Ramps over the sorted, finite values of an input, starting with the one over nearly all of them."""
    if not len(values):
        return
    values = values[:: len(values) // 1024 + 1]
    ends = [(values[round(a * (len(values) - 1))], values[round(b * (len(values) - 1))]) for a, b in ((TAIL, 1 - TAIL), *_PIECES)]
    if ends[0][0] == ends[0][1]:
        ends[0] = values[0], values[-1]
    inner = values.clip(*ends[0])
    straight = min(max(math.frexp(np.abs(inner).max())[1] + 125, _LEAST_KNEE), 254)
    knees = range(straight, max(straight - 12, _LEAST_KNEE - 1), -1)
    knee = min(knees, key=lambda knee: _tail_weight(positions(inner, knee)) + BEND * (straight - knee))
    for each, (start, stop) in [(knee, ends[0]), (straight, ends[0]), *((knee, piece) for piece in ends[1:])]:
        places = positions(values.clip(start, stop), each)
        if places[0] < places[-1]:
            yield _ramp(number, each, places)


BEND = 0.06
_LEAST_KNEE = 24  # below it, 0.0 and -0.0 would have different positions


def _tail_weight(places: NDArray[np.int64]) -> float:
    """The logarithm of the kurtosis."""
    squares = (places - places.mean()) ** 2 + 1e-9
    return math.log(squares @ squares / len(squares) / squares.mean() ** 2)


def _ramp(number: int, knee: int, places: NDArray[np.int64]) -> Factor:
    """The ramp from the first of some sorted positions to the last."""
    origin, length = int(places[0]), int(places[-1] - places[0])
    shift = max(math.ceil(math.log2(max(places.std() / _SPREAD, length / (2 * TERM_MAX)))), 0)
    span = length >> shift
    low = -min(max(round(((places - origin) >> shift).mean()), span - TERM_MAX), TERM_MAX)
    return Factor(Kind.RAMP, number, origin, low, low + span, knee, shift)
