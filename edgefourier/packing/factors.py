"""The terms that read one input. All are centred, and about equally large, so that one step size suits them all."""

import math
from collections.abc import Callable, Container
from dataclasses import replace
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning import Bins, Predicate
from edgefourier.model import Factor, Kind
from edgefourier.model.terms import ONE, TERM_MAX, positions
from edgefourier.packing.regression import Misfit, Targets
from edgefourier.packing.spectra import sign

_MOST_INPUTS = 640  # more than a model has terms
_SPANS = 8
_SPREAD = 56  # the most that a ramp's standard deviation may be; its slope is a power of two, so the least is half
_WHOLE = 0.02, 0.98  # the quantiles at which a ramp ends, so that a wild reading is no more than a high one
_SEGMENTS = (0.02, 0.25), (0.02, 0.5), (0.25, 0.75), (0.75, 0.98)  # with the whole, they bend at each quartile
_RAMP_ROWS = 512  # enough to place those
_KNEE_PRICE = 0.06  # by how much each halving of the knee must cut the log kurtosis
_LEAST_KNEE = 24  # below it, 0.0 and -0.0 would have different positions


class Factors:
    """The factors on each input of a sample, made when first needed. Labels have no say in their shapes."""

    def __init__(self, bins: Bins, x: NDArray[np.float32], straight: Container[int] = ()) -> None:
        """A ramp on a skewed input curves like a logarithm, unless the input is among the `straight`."""
        self._x, self._straight = x, straight
        self._predicates = {at: list(own) for at, own in groupby(bins.predicates, lambda predicate: predicate.input)}
        self._on: Callable[[int], list[Factor]] = cache(self._factors_on)
        self.segments: Callable[[Factor], list[Factor]] = cache(self._segments_of)

    def plain(self, x: NDArray[np.float32], targets: Targets) -> list[Factor]:
        """A ramp for each numeric input with three values or more, and a step for each other predicate.

        Those of the inputs that say most of these rows' labels come first, and a very wide log's last are left out.
        """
        inputs = np.array(list(self._predicates), np.intp)
        telling = _telling(x[:, inputs], targets)
        # The numbers of categories are in no order, so their measure means nothing.
        telling[[own[0].kind == "equals" for own in self._predicates.values()]] = np.inf
        return [factor for at in inputs[np.argsort(-telling, kind="stable")[:_MOST_INPUTS]] for factor in self._on(at)]

    def _factors_on(self, number: int) -> list[Factor]:
        predicates, column = self._predicates[number], self._x[:, number]
        kinds, values = [predicate.kind for predicate in predicates], _spaced(column)
        varied = kinds[0] == "above" and np.count_nonzero(values[1:] > values[:-1]) > 1
        if varied and (ramp := _ramp_over(predicates[0].input, values, number in self._straight)):
            return [ramp, *(_centred_step(predicate, column) for predicate in predicates if predicate.kind != "above")]
        mirrored = kinds == ["equals", "equals"]
        return [_centred_step(predicate, column) for predicate in predicates[mirrored:]]

    def _segments_of(self, ramp: Factor) -> list[Factor]:
        """Ramps over parts of a plain one's range."""
        values = _spaced(self._x[:, ramp.input])
        segments = (positions(values.clip(*_quantiles(values, ends)), ramp.knee) for ends in _SEGMENTS)
        return [_ramp(ramp.input, ramp.knee, places) for places in segments if places[0] < places[-1]]


def _telling(x: NDArray[np.float32], targets: Targets) -> NDArray[np.float64]:
    """How much being above its median goes with the labels, for each input. Spans count apart, as concepts differ."""
    medians = np.sort(x[:: len(x) // _RAMP_ROWS + 1], axis=0)
    medians = medians[np.count_nonzero(~np.isnan(medians), axis=0) // 2, np.arange(x.shape[1])]
    sides = (x > medians).astype(np.float32) - (x < medians)
    sides -= sides.mean(axis=0)
    pulls = Misfit.of(targets, [slice(None)]).pulls
    spans = zip(np.array_split(pulls, _SPANS, axis=1), np.array_split(sides, _SPANS), strict=True)
    energies = np.sum([((own @ side) ** 2).sum(axis=0) for own, side in spans], axis=0, dtype=np.float64)
    telling: NDArray[np.float64] = energies / (sides.var(axis=0) + 0.05)  # a rare value must not stand out for that
    return telling


def _centred_step(predicate: Predicate, column: NDArray[np.float32]) -> Factor:
    share = float(replace(predicate, input=0).holds(column[:, None]).mean())
    height = round(min(TERM_MAX, 0.7 * ONE / max(math.sqrt(share * (1 - share)), 1e-3)))
    low = -round(share * height)
    return replace(sign(predicate), low=low, high=low + height)


def _ramp_over(number: int, values: NDArray[np.float32], linear: bool) -> Factor | None:
    """The ramp over nearly all of an input's spaced values, unless they are too close to tell apart."""
    ends = _quantiles(values, _WHOLE)
    inner = values.clip(*ends) if ends[0] < ends[1] else values
    straight = min(max(math.frexp(np.abs(inner).max())[1] + 125, _LEAST_KNEE), 254)
    # The knee goes where it tames the tails, as a logarithm does for a skewed input.
    knees = [knee for drop in (0, 2, 3, 4, 5, 6, 8, 10) if (knee := straight - drop) >= _LEAST_KNEE]
    knees = knees[:1] if linear else knees
    knee = min(knees, key=lambda knee: _log_kurtosis(positions(inner, knee)) + _KNEE_PRICE * (straight - knee))
    places = positions(inner, knee)
    return _ramp(number, knee, places) if places[0] < places[-1] else None


def _spaced(column: NDArray[np.float32]) -> NDArray[np.float32]:
    """Some of the finite values, at even ranks and in order."""
    values = np.sort(column[np.isfinite(column)])
    return values[np.linspace(0, len(values) - 1, min(len(values), _RAMP_ROWS)).astype(np.intp)]


def _quantiles(values: NDArray[np.float32], shares: tuple[float, float]) -> NDArray[np.float32]:
    return values[[round(share * (len(values) - 1)) for share in shares]]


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
