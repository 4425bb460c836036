"""Packing behind a front end: sharing the budgets with it, and joining the two into one model."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import Input, Schema
from edgefourier.model import Factor, Model, fingerprint, parts
from edgefourier.model.bounds import BOUND_BYTES, Bounds
from edgefourier.model.names import encode_channels, input_bytes
from edgefourier.model.packed import class_columns
from edgefourier.model.signal_section import encode_front_end
from edgefourier.model.terms import MAX_TERMS, RAMP_BYTES
from edgefourier.packing.bounds import set_aside
from edgefourier.packing.budget import Budget
from edgefourier.packing.options import Options
from edgefourier.packing.teachable import axis_count, section_cost
from edgefourier.signals import FrontEnd
from edgefourier.signals.costs import Cost, instructions
from edgefourier.signals.rows import WindowLog
from edgefourier.signals.scale import without_wild
from edgefourier.signals.windows import Cutter, Windows

_FEATURES_SHARE = 0.8  # of flash and RAM; the rest is kept for products, further concepts and the correction
_FEATURES_TIME = 0.94  # and of the instructions
_SAMPLE_INSTRUCTIONS = 175  # on a Cortex-M0, with the classifier: less than an FFT alone would take
_WINDOW_INSTRUCTIONS = 50_000  # but however short a hop is, a millisecond at 50 MHz
_TAKE_INSTRUCTIONS = 2_500_000  # or 50 ms for a take of one window, and far less for each window of a longer one
_SECOND_INSTRUCTIONS = 1_600_000  # as far as a tenth of a 16 MHz chip can give that
_TERM_INSTRUCTIONS, _WEIGHT_INSTRUCTIONS, _CLASS_INSTRUCTIONS = 130, 16, 400  # predicted and observed
_LEVELS_BYTES = 16  # for the ends of the section's lists
_LEAST_FLASH, _LEAST_RAM = 16, 160  # enough for some one feature
_LEAST_TERMS = 32  # time is allowed for these, however many classes make each dear
_UNNAMED = Input("f")


def time_allowed(blank: FrontEnd, schema: Schema, take: float) -> int:
    """The instructions that the terms and the front end may take for each window, if takes are this many instants long.

    A steady signal needs few. A short take is one event, whose shape needs more, if the rate leaves time for that.
    """
    classes, window, hop = len(schema.classes), blank.framing.window, blank.framing.hop
    take = max(take, window)
    samples = hop * len(blank.channels)
    for_take = (
        min(_TAKE_INSTRUCTIONS * window / take**2, _SECOND_INSTRUCTIONS / blank.rate if blank.rate else math.inf) * hop
    )
    time = int(max(_SAMPLE_INSTRUCTIONS * samples, _WINDOW_INSTRUCTIONS, for_take)) - _CLASS_INSTRUCTIONS * classes
    return max(time, _SAMPLE_INSTRUCTIONS * samples // 2 + _LEAST_TERMS * _term_time(schema))


def allowances(
    blank: FrontEnd, schema: Schema, options: Options, time: int, reserved: Cost | None = None
) -> tuple[Cost, Cost]:
    """What the classifier spends on each feature, and what all the features may take with that.

    That is most of the budgets or, if the rest of the model is known to need only what is `reserved`, all else.
    """
    budget = Budget(schema, options.max_bytes, options.max_ram)
    each = Cost(RAMP_BYTES + budget.columns + input_bytes(_UNNAMED), 1, _term_time(schema))
    flash = budget.least_bytes(1) + _flash_bytes(blank) + _LEVELS_BYTES
    ram = budget.ram(1, 2, 0)
    for_bounds = set_aside(MAX_TERMS, replace(options, overlap=0))
    flash, ram = flash + for_bounds[0], ram + for_bounds[1]
    if options.teachable:
        axes = axis_count(len(schema.classes), options)
        section = section_cost(axes, 1, len(schema.classes) + options.teachable.spare, 0)
        each, flash, ram = replace(each, flash=each.flash + axes + BOUND_BYTES), flash + section[0], ram + section[1]
    share, reserved = (_FEATURES_SHARE, Cost(0, 0, 0)) if reserved is None else (1, reserved)
    return each, Cost(
        _share("--max-bytes", options.max_bytes, flash + reserved.flash, each.flash + _LEAST_FLASH, share),
        _share("--max-ram", options.max_ram, ram + reserved.ram, _LEAST_RAM, share),
        int(_FEATURES_TIME * time) - reserved.instructions,
    )


def options_behind(front_end: FrontEnd, schema: Schema, options: Options, time: int, takes: bool) -> Options:
    """The budgets less what the front end takes.

    If the logs are `takes`, each of one class, they say nothing of how long a class lasts, so the device is given no
    memory of earlier windows.
    """
    flash, ram = _flash_bytes(front_end), front_end.device_bytes
    for flag, given, taken in ("--max-bytes", options.max_bytes, flash), ("--max-ram", options.max_ram, ram):
        if given <= taken:
            raise EdgefourierError(f"{flag} {given} is too small: the front end alone takes {taken:,} bytes")
    term = _term_time(schema)
    return replace(
        options,
        max_bytes=options.max_bytes - flash,
        max_ram=options.max_ram - ram,
        max_terms=min(1 + max((time - instructions(front_end)) // term, len(front_end.features)), MAX_TERMS),
        inputs_are_chosen=True,
        # A curve spreads one class's noise unlike another's, which a logarithm has no need of and teaching cannot bear.
        straight=frozenset(at for at, own in enumerate(front_end.features) if own.logarithmic or options.teachable),
        overlap=front_end.framing.hops - 1,
        held={"memory_cap": 0, "memory_bonus": 0, **options.held} if takes else options.held,
    )


def feature_schema(schema: Schema, front_end: FrontEnd) -> Schema:
    """The file will hold no names for features, so they have the cheapest."""
    return replace(schema, inputs=(_UNNAMED,) * len(front_end.features))


class FeatureLog(WindowLog):
    """As the packer takes it."""

    @property
    def schema(self) -> Schema:
        return feature_schema(self.samples.schema, self.front_end)

    def windows(self) -> Iterator[Windows]:
        """One log of many may have none, and what was left out has already been said."""
        blocks = without_wild(self.samples.blocks(), self.front_end)
        return Cutter(self.front_end.framing, self.front_end.used_channels).cut(blocks)


def join(model: Model, front_end: FrontEnd, like: Model | None) -> Model:
    """The model behind the features that it uses; or, to replace `like`, behind all of them."""
    if like is not None:
        return replace(model.behind(front_end), fingerprint=like.fingerprint)
    bounded = model.bounds.each if model.bounds else ()
    used = sorted({*model.used_inputs, *(bound.input for bound in bounded)}) or [0]
    numbers = {old: new for new, old in enumerate(used)}
    terms = tuple(
        replace(term, input=numbers[term.input]) if isinstance(term, Factor) else term for term in model.terms
    )
    if bounded:
        model = replace(model, bounds=Bounds(tuple(replace(bound, input=numbers[bound.input]) for bound in bounded)))
    if (teaching := model.teaching) is not None:
        bounds = teaching.space.bounds.copy()
        bounds[:, 0] = np.searchsorted(used, bounds[:, 0])
        model = replace(model, teaching=replace(teaching, space=replace(teaching.space, bounds=bounds)))
    front_end = front_end.with_features(front_end.features[at] for at in used)
    model = replace(model, terms=terms).behind(front_end)
    return replace(model, fingerprint=zlib.crc32(encode_front_end(front_end), fingerprint(model.log_schema)) or 1)


def _flash_bytes(front_end: FrontEnd) -> int:
    return parts.section_cost(len(encode_front_end(front_end))) + len(encode_channels(front_end))


def _term_time(schema: Schema) -> int:
    return _TERM_INSTRUCTIONS + _WEIGHT_INSTRUCTIONS * class_columns(len(schema.classes))


def _share(flag: str, given: int, fixed: int, least: int, share: float) -> int:
    if given < fixed + least:
        raise EdgefourierError(
            f"{flag} {given} is too small: the least model for these channels and classes needs {fixed + least} bytes, "
            "and a useful one more"
        )
    return max(least, int(share * (given - fixed)))
