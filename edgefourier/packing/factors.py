"""The one-input terms that a model may choose from. All are centred, and about equally large on the sample."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning import Bins, Predicate
from edgefourier.model import Factor, Kind
from edgefourier.model.terms import ONE, TERM_MAX, UNIT_SHIFT, positions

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
    return Factor(kind, predicate.input, int(positions(np.array([value], np.float32), kind)[0]))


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
    kinds = [Kind.RAMP, Kind.LOG_RAMP] if _looks_logarithmic(values) else [Kind.RAMP]
    pieces = [(kind, TAIL, 1 - TAIL) for kind in reversed(kinds)] + [(kinds[-1], *piece) for piece in _PIECES]
    for kind, *shares in pieces:
        start, stop = (values[round(share * (len(values) - 1))] for share in shares)
        if start < stop:
            yield _ramp(number, kind, values.clip(start, stop))


def _looks_logarithmic(values: NDArray[np.float32]) -> bool:
    """Whether the values have one sign, and a logarithm makes them less skewed."""
    inner = values[round(TAIL * (len(values) - 1)) : round((1 - TAIL) * (len(values) - 1)) + 1].astype(np.float64)
    if inner[0] * inner[-1] <= 0 or inner[0] == inner[-1]:
        return False
    linear, logarithmic = (abs(np.mean((v - v.mean()) ** 3)) / v.std() ** 3 for v in (inner, np.log(np.abs(inner))))
    return bool(logarithmic < LOGGY * linear)


LOGGY = 1.0


def _ramp(number: int, kind: Kind, values: NDArray[np.float32]) -> Factor:
    """The ramp from the first of some sorted values to the last."""
    fine = values.astype(np.float64) if kind is Kind.RAMP else positions(values, kind).astype(np.float64)
    unit = math.ceil(math.log2(max(fine.std() / _SPREAD, (fine[-1] - fine[0]) / (2 * TERM_MAX - 1))))
    if kind is Kind.RAMP:
        # Positions must not saturate, and both zeros must get the same one.
        shift = max(UNIT_SHIFT + unit, UNIT_SHIFT - 30 + math.ceil(math.log2(np.abs(fine).max())), 31)
    else:
        shift = max(unit, 0)
    shift = min(shift, 255)
    places = positions(values, kind, shift)
    origin, span = int(places[0]), int(places[-1] - places[0])
    low = -min(max(round(places.mean() - origin), span - TERM_MAX), TERM_MAX)
    return Factor(kind, number, origin, low, low + span, shift)
