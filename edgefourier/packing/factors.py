"""The one-input terms that a model may choose from. All are centred, and about equally large on the sample."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning import Bins, Pool, Predicate
from edgefourier.model import Factor, Kind
from edgefourier.model.terms import ONE, TERM_MAX, positions
from edgefourier.packing.basis import Monomial
from edgefourier.packing.spectra import sign, strongest_terms

MAX_ORDER = 3
_SPREAD = 56  # the most that a ramp's standard deviation may be; its slope is a power of two, so the least is half
_WHOLE = 0.02, 0.98  # the quantiles at which an input's main ramp ends
_PIECES = (0.1, 0.9), (0.02, 0.5), (0.5, 0.98), (0.25, 0.75), (0.02, 0.25), (0.75, 0.98)
_BEND = 0.06  # by how much each halving of the knee must cut the log kurtosis
_LEAST_KNEE = 24  # below it, 0.0 and -0.0 would have different positions
_POOL_TERMS = 24


@dataclass(frozen=True)
class Factors:
    plain: list[Factor]
    """A ramp for each numeric input with three values or more, and a step for each other predicate."""
    detailed: list[Factor]
    """Shorter ramps, and a step at each cut."""
    pooled: list[Monomial]
    """The pool's strongest terms, strongest first."""


def choose_factors(bins: Bins, pool: Pool, x: NDArray[np.float32], ramps: bool = True) -> Factors:
    by_input = defaultdict(list)
    for predicate in bins.predicates:
        by_input[predicate.input].append(predicate)
    plain, detailed = [], []
    steps: dict[Predicate, Factor] = {}
    for number, predicates in by_input.items():
        column = np.sort(x[:, number])
        finite = column[np.isfinite(column)]
        sloped = ramps and predicates[0].kind == "above" and np.count_nonzero(finite[1:] > finite[:-1]) > 1
        slopes = list(dict.fromkeys(_ramps(number, finite))) if sloped else []
        plain += slopes[:1]
        detailed += slopes[1:]
        if [predicate.kind for predicate in predicates] == ["equals", "equals"]:  # each is the other's mirror image
            plain.append(step := _centred_step(predicates[1], column))
            steps |= dict.fromkeys(predicates, step)
            continue
        for predicate in predicates:
            steps[predicate] = _centred_step(predicate, column)
            (detailed if slopes and predicate.kind == "above" else plain).append(steps[predicate])
    terms = [term for term in strongest_terms(pool, bins) if len(term) <= MAX_ORDER][:_POOL_TERMS]
    return Factors(plain, detailed, [tuple(steps[predicate] for predicate in term) for term in terms])


def _centred_step(predicate: Predicate, column: NDArray[np.float32]) -> Factor:
    share = float(replace(predicate, input=0).holds(column[:, None]).mean())
    height = round(min(TERM_MAX, 0.7 * ONE / max(math.sqrt(share * (1 - share)), 1e-3)))
    low = -round(share * height)
    return replace(sign(predicate), low=low, high=low + height)


def _ramps(number: int, values: NDArray[np.float32]) -> Iterator[Factor]:
    """Ramps over the sorted, finite values of an input, starting with the one over nearly all of them."""
    values = values[np.linspace(0, len(values) - 1, min(len(values), 512)).astype(np.intp)]
    whole, *pieces = values[np.rint(np.array([_WHOLE, *_PIECES]) * (len(values) - 1)).astype(np.intp)]
    if whole[0] == whole[1]:
        whole = values[[0, -1]]
    inner = values.clip(*whole)
    straight = min(max(math.frexp(np.abs(inner).max())[1] + 125, _LEAST_KNEE), 254)
    # The knee goes where it tames the tails, as a logarithm does for a skewed input.
    knees = [knee for drop in (0, 2, 3, 4, 5, 6, 8, 10) if (knee := straight - drop) >= _LEAST_KNEE]
    bent = min(knees, key=lambda knee: _log_kurtosis(positions(inner, knee)) + _BEND * (straight - knee))
    for knee, ends in (bent, whole), (straight, whole), *((bent, piece) for piece in pieces):
        places = positions(values.clip(*ends), knee)
        if places[0] < places[-1]:
            yield _ramp(number, knee, places)


def _log_kurtosis(places: NDArray[np.int64]) -> float:
    squares = (places - places.mean()) ** 2 + 1e-9
    return math.log(squares @ squares / len(squares) / squares.mean() ** 2)


def _ramp(number: int, knee: int, places: NDArray[np.int64]) -> Factor:
    """The ramp from the first of some sorted positions to the last."""
    origin, length = int(places[0]), int(places[-1] - places[0])
    shift = max(math.ceil(math.log2(max(places.std() / _SPREAD, length / (2 * TERM_MAX)))), 0)
    span = length >> shift
    low = -min(max(round(((places - origin) >> shift).mean()), span - TERM_MAX), TERM_MAX)
    return Factor(Kind.RAMP, number, origin, low, low + span, knee, shift)
