"""Packing logs of samples: a pass that chooses the front end, behind which the rest packs rows as it always does."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs import ReadOptions, Survey
from edgefourier.logs.reading import SourceLog
from edgefourier.logs.schema import Log, Schema
from edgefourier.model import Model
from edgefourier.packing.engine import Engine
from edgefourier.packing.forecast import Forecast, Packed, TeachingForecast
from edgefourier.packing.inputs import Rows
from edgefourier.packing.options import Options
from edgefourier.packing.windows import FeatureLog, allowances, join, options_behind
from edgefourier.signals import Framing, FrontEnd
from edgefourier.signals.choice import Chooser
from edgefourier.signals.framing import framing_for
from edgefourier.signals.front_end import MAX_CHANNELS, Channel, exponent_for
from edgefourier.signals.hindsight import without_hindsight
from edgefourier.signals.loudness import with_loudness
from edgefourier.signals.sample import WindowSampler
from edgefourier.signals.tally import Tally
from edgefourier.signals.windows import Cutter
from edgefourier.text import count, listing

CUTTING, CHOOSING = "Cutting windows", "Choosing features"
_IN_FLIGHT = 8  # a sample of windows takes megabytes
_COARSE = 8  # steps, from the least to the greatest sample of a lively window
_Figures = TypeVar("_Figures", Forecast, TeachingForecast)


@dataclass(frozen=True)
class Windowing:
    """`--window`, `--hop` and `--rate`."""

    framing: Framing
    rate: float | None = None


def windowing_for(window: int | None, hop: int | None, rate: float | None, like: Model | None) -> Windowing | None:
    """None for a log of rows. A model that is packed like another keeps its front end."""
    old = None if like is None else like.front_end
    if rate is not None and not (math.isfinite(rate) and 1e-6 <= rate <= 1e9):
        raise EdgefourierError(f"--rate must be a positive number of samples a second, not {rate}")
    if old is not None:
        if window not in (None, old.framing.window) or hop not in (None, old.framing.hop):
            raise EdgefourierError(
                f"the old model has --window {old.framing.window} --hop {old.framing.hop}, which its firmware relies "
                "on; leave those out, or pack without --like"
            )
        return Windowing(old.framing, rate or old.rate)
    if window is None:
        if hop is not None or rate is not None:
            raise EdgefourierError(f"{'--rate' if hop is None else '--hop'} is for raw samples, and needs --window")
        return None
    if like is not None:
        raise EdgefourierError("the old model takes rows, not samples; leave out --window, or pack without --like")
    return Windowing(framing_for(window, hop), rate)


def window_rows(
    logs: Sequence[SourceLog],
    found: Survey,
    windowing: Windowing,
    options: Options,
    like: Model | None,
    engine: Engine,
    tell: Callable[[str], object],
) -> Rows:
    """A row of features for each window of the logs' samples."""
    schema = logs[0].schema
    blank = blank_front_end(windowing, schema, found, logs[0].options)
    front_end, tally, share = choose_front_end(blank, logs, found, like, options, engine)
    front_end = front_end if like else with_loudness(front_end)
    tell(describe_windows(front_end, tally))
    takes = found.label_changes < 2 * tally.recordings
    return Rows(
        [FeatureLog(log, front_end) for log in logs],
        tally.windows,
        options_behind(front_end, schema, options, takes),
        fingerprint=1,
        finish=lambda packed: Packed(join(packed.model, front_end, like), discounted(packed.forecast, share)),
        front_end=front_end,
    )


def blank_front_end(windowing: Windowing, schema: Schema, found: Survey, read: ReadOptions) -> FrontEnd:
    """The channels, the rate and the clock of the surveyed logs, with no features yet."""
    if texts := [column for column in schema.inputs if column.categories]:
        raise EdgefourierError(
            f"column {texts[0].name!r} holds text ({listing(texts[0].categories, 3)}), and with --window every input "
            "is a channel of numbers; leave it out with --ignore, or name it with --group or --recording"
        )
    if len(schema.inputs) > MAX_CHANNELS:
        raise EdgefourierError(
            f"{found.name} has {len(schema.inputs):,} channels, and the limit is {MAX_CHANNELS}; with --window, a row "
            "is one instant and a column one channel, unless a file with no header has a whole window on each line"
        )
    rate, clock = (read.sampling.rate, read.sampling.clock) if read.sampling else (None, None)
    return FrontEnd(windowing.framing, tuple(Channel(column.name) for column in schema.inputs), (), (), (), rate, clock)


def choose_front_end(
    blank: FrontEnd, logs: Sequence[Log], found: Survey, like: Model | None, options: Options, engine: Engine
) -> tuple[FrontEnd, Tally, float]:
    """The front end, what was cut for it, and the share of a forecast's accuracy that is not owed to hindsight."""
    schema, framing = logs[0].schema, blank.framing
    old = None if like is None else like.front_end
    read = {column.name for column in found.columns if column.numbers}
    channels = old.used_channels if old else [at for at, channel in enumerate(blank.channels) if channel.name in read]
    each, allowance = allowances(blank, schema, options)
    tasks = [(log.name, partial(_sample, log, place, framing, channels)) for place, log in enumerate(logs)]
    sampler, tally = WindowSampler(framing.window, len(blank.channels), len(schema.classes)), Tally()
    for _, (own, own_tally) in engine.run(CUTTING, tasks, _IN_FLIGHT):
        sampler.merge(own)
        tally += own_tally
    name = logs[0].name if len(logs) == 1 else f"the {len(logs):,} logs"
    if not tally.windows:
        raise EdgefourierError(tally.why_none(name, framing))
    tally.warn(name, framing)
    windows, y, sessions = sampler.sample()
    if old is not None:
        named = (replace(own, name=new.name) for own, new in zip(old.channels, blank.channels, strict=True))
        return replace(old, channels=tuple(named), rate=blank.rate, clock=blank.clock), tally, 1.0
    if absent := [text for number, text in enumerate(schema.classes) if number not in y]:
        raise EdgefourierError(
            f"no window of {framing.window:,} samples in {name} is of the class {listing(absent)} alone; "
            "record it for longer, or pack with a shorter --window"
        )
    exponents = map(exponent_for, sampler.least.tolist(), sampler.greatest.tolist(), sampler.whole.tolist())
    blank = replace(blank, channels=tuple(map(Channel, (channel.name for channel in blank.channels), exponents)))
    _note_coarse(blank, windows)
    engine.progress(CHOOSING, 0, 0)
    with threadpool_limits(1):
        chooser = Chooser(blank, windows, each, allowance, broad=bool(options.teachable))
        chosen = chooser.choose(y, sessions)
        share = without_hindsight(chooser, chosen, y, sessions)
    return blank.with_features(chooser.features[at] for at in chosen), tally, share


def discounted(forecast: Forecast | None, share: float) -> Forecast | None:
    """With that share of each accuracy that depends on the features."""
    if forecast is None:
        return None
    if (teaching := forecast.teaching) is not None:
        teaching = _scaled(teaching, share, "untaught", "taught_one", "taught_five")
    return _scaled(replace(forecast, teaching=teaching), share, "accuracy", "unlabelled", "frozen", "low")


def _scaled(figures: _Figures, share: float, *names: str) -> _Figures:
    return replace(figures, **{name: share * getattr(figures, name) for name in names})


def describe_windows(front_end: FrontEnd, tally: Tally) -> str:
    framing, rate = front_end.framing, "" if front_end.rate is None else f" at {front_end.rate:,g} Hz"
    return (
        f"Cut {count(tally.windows, 'window')} of {framing.window:,} samples{rate}, one every {framing.hop:,}, "
        f"from {count(tally.recordings - tally.too_short, 'recording')}."
    )


def _note_coarse(front_end: FrontEnd, windows: NDArray[np.float32]) -> None:
    """Warn of a channel whose scale rounds away most of what moves in it."""
    for at, channel in enumerate(front_end.channels):
        swings = np.ptp(np.nan_to_num(windows[:, :, at], posinf=0, neginf=0).astype(np.float64), axis=1)
        if channel.exponent and swings.any() and np.quantile(swings[swings > 0], 0.9) * 2.0**channel.exponent < _COARSE:
            warnings.warn(
                f"column {channel.name!r} moves too little beside its largest reading for 16 bits to show it, in steps "
                f"of {2.0**-channel.exponent:.3g}; subtract its offset, or blank its wild readings",
                EdgefourierWarning,
                3,
            )


def _sample(log: Log, place: int, framing: Framing, channels: list[int]) -> tuple[WindowSampler, Tally]:
    cutter = Cutter(framing, channels)
    sampler = WindowSampler(framing.window, len(log.schema.inputs), len(log.schema.classes), place)
    for windows in cutter.cut(log.blocks()):
        sampler.add(windows)
    sampler.shrink()
    return sampler, cutter.tally
