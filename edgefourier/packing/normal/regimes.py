"""From rows of normal running to stored regimes, a limit for alarms, and a forecast of false ones.

The regimes are learnt by the C runtime itself, just as a unit learns its own.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import Input, Schema
from edgefourier.model import Adaptation, Model, decode_state, encode
from edgefourier.model.regimes import NORMAL, OWN_FROM, Learnt, Regimes, Scales
from edgefourier.packing.forecast import AlarmForecast
from edgefourier.packing.normal.running import Running
from edgefourier.packing.normal.scales import JOINING, Readings, Vector, between_takes, chance_distance
from edgefourier.runtime import Runtime

_TOLERANCE = 2  # normal running may have this many times the variance that was learnt
_BLOCK = 4  # rows that share no sample: so few that every regime is in every fold
_FINE = 8  # the first clustering takes the noise to be this many times smaller than it seems
_MOST_UNITS = 16  # to learn one by one
_BLOCK_FOLDS, _TAKE_FOLDS, _FEWEST_TAKES = 3, 8, 3
_STRETCHES = 24  # stand in for takes, where there are too few
Distances = NDArray[np.uint32]


def model_of(regimes: Regimes, schema: Schema | None = None, fingerprint: int = 1) -> Model:
    """With one class, and no term but the constant."""
    schema = schema or Schema((Input(""),) * regimes.means.shape[1], "", (NORMAL,))
    return Model(schema, fingerprint, (), np.zeros((1, 1, 1), np.int8), None, 0, 0, Adaptation(), regimes=regimes)


def blank(scales: Scales, readings: Readings, places: int) -> Regimes:
    """With one stored regime, at the middle of the readings."""
    join = round(chance_distance(len(readings.middle), JOINING))
    return Regimes(scales, join, join, places, scales.coarse(readings.middle[None]), scales.usual[None], 0)


def find_scales(running: Running, readings: Readings, levels: NDArray[np.bool_], places: int, salt: int) -> Scales:
    """A new regime starts with the spread that the log's have. A level that wanders must not widen that."""

    def spread(usual: Vector, least: Vector) -> Vector:
        scales = readings.scales(usual, least, salt)
        learnt = [_learnt(blank(scales, readings, places), unit) for unit in _some_units(running)]
        weights = np.concatenate([own.counts for own in learnt])
        variances = np.average(np.vstack([own.deviations for own in learnt]) ** 2, axis=0, weights=weights)
        found: Vector = np.ldexp(np.sqrt(variances), -scales.exponents.astype(np.int32))
        return found

    # Shuffled rows differ by their regimes too, so cluster them finely, and look within the clusters.
    noise = np.minimum(readings.noise, 2 * spread(readings.noise / _FINE, readings.noise / _FINE / 2))
    between = between_takes(running, noise, levels)
    usual, least = np.maximum(noise, between), np.maximum(noise / 2, between)
    return readings.scales(usual if levels.all() else np.where(levels, usual, spread(usual, least)), least, salt)


def find_limit(regimes: Regimes, running: Running, false_alarms: float) -> int:
    """The distance that this share of rows would pass if their variance doubled; or held-out ones do, if more.

    Those are held out in short blocks. A whole take can be a regime that no other shows, and would hide every fault.
    """
    folds = (
        fold
        for unit in _some_units(running)
        for fold in unit.folds(np.arange(len(unit)) // (_BLOCK * running.span), _BLOCK_FOLDS, OWN_FROM)
    )
    distances = np.concatenate([np.zeros(1), *(_after_learning(regimes, *fold) for fold in folds)])
    by_chance = _TOLERANCE * chance_distance(running.x.shape[1], false_alarms)
    return min(math.ceil(max(by_chance, np.quantile(distances, 1 - false_alarms))), 0xFFFF)


def with_stored(regimes: Regimes, running: Running, count: int) -> Regimes:
    """With the log's regimes, that many at most.

    A unit that has learnt its own still goes by these, if they are the lasting ways of one unit. A blend of several
    units, or the stages of a log that drifts, would only hide its faults.
    """
    learnt = _learnt(replace(regimes, places=count), running)
    order, shared = np.argsort(-learnt.counts, kind="stable"), len(set(running.units)) == 1 and not learnt.drifting
    return regimes.storing(learnt.means[order], learnt.deviations[order], len(order) if shared else 0)


def forecast_alarms(regimes: Regimes, running: Running) -> AlarmForecast | None:
    """From whole groups if there are several, else from whole takes, else from stretches. None if rows are too few."""
    several = len(np.unique(running.units)) > 1
    parts, held_out = (running.units, "whole groups") if several else _takes_or_stretches(running)
    folds = running.folds(parts, _TAKE_FOLDS, OWN_FROM)
    as_packed = [
        _runtime(with_stored(regimes, rest, len(regimes.means))).predict(held.x).distances for held, rest in folds
    ]
    if not as_packed:
        return None
    own = (
        fold
        for unit in _some_units(running)
        for fold in unit.folds(_takes_or_stretches(unit)[0], _TAKE_FOLDS, OWN_FROM)
    )
    taught = [_after_learning(regimes, *fold) for fold in own] if several else []
    shares = [_share(regimes, [distances]) for distances in as_packed]
    return AlarmForecast(
        rows=sum(map(len, as_packed)),
        false_alarms=_share(regimes, as_packed),
        low=min(shares),
        high=max(shares),
        held_out=held_out,
        taught=_share(regimes, taught) if taught else None,
    )


def _takes_or_stretches(running: Running) -> tuple[NDArray[np.int64], str]:
    if len(np.unique(running.takes)) >= _FEWEST_TAKES:
        return running.takes, "whole takes"
    return np.arange(len(running)) * _STRETCHES // len(running), "stretches of the log"


def _some_units(running: Running) -> list[Running]:
    return sorted(running.by_unit(), key=len, reverse=True)[:_MOST_UNITS]


def _runtime(regimes: Regimes, lesson: Running | None = None) -> Runtime:
    runtime = Runtime(encode(model_of(regimes)))
    if lesson is not None:
        runtime.teach(lesson.x, np.zeros(len(lesson), np.int32))
    return runtime


def _learnt(regimes: Regimes, lesson: Running) -> Learnt:
    learnt: Learnt = decode_state(_runtime(regimes, lesson).save(), model_of(regimes)).parts["regimes"]
    return learnt


def _after_learning(regimes: Regimes, held: Running, rest: Running) -> Distances:
    """From the regimes of the rest alone."""
    return _runtime(replace(regimes, shared=0), rest).predict(held.x).distances


def _share(regimes: Regimes, distances: Iterable[Distances]) -> float:
    return float(np.mean(np.concatenate(list(distances)) > regimes.limit))
