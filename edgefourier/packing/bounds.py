"""Giving a model bounds on its inputs, in a small share of its budgets."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Factor, Model, encode, parts
from edgefourier.model.bounds import ALARM_BYTES, BOUND_BYTES, REPEAT_LIMITS, REPEATS_BYTES, Bound, Bounds, ranks
from edgefourier.packing.options import Options
from edgefourier.signals import FrontEnd
from edgefourier.signals.loudness import loudness_features

_SHARE = 32  # one part in so many of each budget is set aside. Bounds also take what the terms leave unused
_BARE_BYTES = 512  # of flash count towards no share, since in a small model each term tells
_MARGIN = 0.5  # of an input's range, on either side of it
_FEW_ROWS = 10  # a range from so few rows that share no sample gets its whole width more: it is a poor guess
_RARE = 0.002  # the share of readings, at either end, that may be wild; and of missing ones that do not count
_WILD = 10  # how many times the range of the others a wild reading lies beyond them
_REPEATS_MARGIN = 4  # times the log's longest run of one value
_LEAST_RANK, _ONE_RANK, _GREATEST_RANK = ranks(np.array([-np.inf, 1, np.inf], np.float32)).tolist()


def set_aside(inputs: int, options: Options) -> tuple[int, int]:
    """The flash and the RAM that the rest of a model must leave for its bounds."""
    count = min(inputs, max((options.max_bytes - _BARE_BYTES) // _SHARE // BOUND_BYTES, 1))
    counted = 0 if options.overlap is not None else min(count, options.max_ram // _SHARE // REPEATS_BYTES)
    counted = counted if options.counted_inputs is None else options.counted_inputs
    return parts.section_cost(BOUND_BYTES * count), parts.HANDLE_BYTES + ALARM_BYTES + REPEATS_BYTES * counted


def with_bounds(model: Model, x: NDArray[np.float32], options: Options, front_end: FrontEnd | None = None) -> Model:
    """The model with as many bounds as fit in the budgets, the most telling first. `x` is its log's rows, in order.

    `front_end` is the one that made them. A model that has a distance of its own gets no ranges, since it can be
    taught that a row outside them is normal. Its bounds only tell a sensor that is stuck.
    """
    has_distance = model.teaching is not None or model.regimes is not None
    if front_end is None:
        bounds = _row_bounds(model, x, (set_aside(x.shape[1], options)[0] - parts.section_cost(0)) // BOUND_BYTES)
        if has_distance:
            bounds = [replace(bound, least=_LEAST_RANK, greatest=_GREATEST_RANK) for bound in bounds]
            bounds = [replace(bound, may_be_missing=True) for bound in bounds] if model.teaching else bounds
            bounds = [bound for bound in bounds if bound.repeats or not bound.may_be_missing]
    else:
        loud = _loud_inputs(x, front_end)
        bounds = [Bound(at, _ONE_RANK, _GREATEST_RANK) for at in loud]
        if not has_distance:
            inputs, overlap = dict.fromkeys(loud + _by_first_term(model)), front_end.framing.hops - 1
            bounds = [find_range(x[:, at], at, overlap, x[:, at].min() / 2 if at in loud else None) for at in inputs]
    bare = replace(model, bounds=Bounds(()))
    if len(encode(bare)) + BOUND_BYTES * bool(bounds) > options.max_bytes or bare.device_bytes > options.max_ram:
        return model  # the budgets hold hardly one term
    bounds = bounds[: (options.max_bytes - len(encode(bare))) // BOUND_BYTES]
    room = (options.max_ram - bare.device_bytes) // REPEATS_BYTES
    for at in [at for at, bound in enumerate(bounds) if bound.repeats][room:]:
        bounds[at] = replace(bounds[at], repeats=0)
    return replace(model, bounds=Bounds(tuple(bounds)))


def find_range(
    column: NDArray[np.float32], at: int, overlap: int = 0, floor: float | None = None, bulk: bool = False
) -> Bound:
    """With a margin, which stops at any `floor`. Each row shares samples with `overlap` of those that follow it.

    The range of the `bulk` leaves out all rare readings, and not only wild ones.
    """
    known, missing = column[np.isfinite(column)].astype(np.float64), bool(np.isnan(column).mean() > _RARE)
    if not len(known):
        return Bound(at, _LEAST_RANK, _GREATEST_RANK, missing)
    low, high = np.quantile(known, [_RARE, 1 - _RARE])
    if not bulk:
        tame = known[np.abs(known - known.clip(low, high)) <= _WILD * (high - low)] if high > low else known
        low, high = tame.min(), tame.max()
    margin = (high - low) * (_MARGIN + _FEW_ROWS * (1 + overlap) / len(known))
    floor = -np.inf if floor is None else floor
    with np.errstate(over="ignore"):
        least, greatest = ranks(np.array([max(low - margin, floor), high + margin]).astype(np.float32)).tolist()
    return Bound(at, least, greatest, missing)


def _by_first_term(model: Model) -> list[int]:
    """The inputs that terms read. Terms come strongest first."""
    return list(dict.fromkeys(term.input for term in model.terms if isinstance(term, Factor)))


def _row_bounds(model: Model, x: NDArray[np.float32], least_count: int) -> list[Bound]:
    """On the inputs that it uses and then, up to that count, on others. Firmware need not supply those."""
    used = _by_first_term(model) or model.used_inputs
    others = [at for at, column in enumerate(model.schema.inputs) if column.name and at not in used]
    bounds = []
    for at in used + others[: max(least_count - len(used), 0)]:
        floor = None if (x[:, at] < 0).any() else -0.5  # -1 is what many sensors give when they fail
        bound = replace(find_range(x[:, at], at, floor=floor), repeats=_repeat_limit(x[:, at]))
        bounds.append(bound if at in used else replace(bound, may_be_missing=True))
    return bounds


def _loud_inputs(x: NDArray[np.float32], front_end: FrontEnd) -> list[int]:
    """The loudness of each channel that was never still. It is 0 if that sticks, at any level."""
    return [at for at in loudness_features(front_end).values() if x[:, at].min() > 0]


def _repeat_limit(column: NDArray[np.float32]) -> int:
    known = column[~np.isnan(column)]
    longest = np.diff(np.flatnonzero(np.r_[True, known[1:] != known[:-1], True])).max()
    return next((limit for limit in REPEAT_LIMITS if limit >= _REPEATS_MARGIN * max(longest, 1)), 0)
