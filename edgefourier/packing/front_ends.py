"""Packing logs of samples: a pass that chooses the front end, behind which the rest packs rows as it always does."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.learning.sample import MAX_CELLS, Sampler
from edgefourier.logs import ReadOptions, Survey
from edgefourier.logs.reading import SourceLog
from edgefourier.logs.schema import Block, Log, Schema
from edgefourier.model import Model
from edgefourier.packing.engine import Engine
from edgefourier.packing.forecast import Forecast, Packed, TeachingForecast
from edgefourier.packing.inputs import Rows
from edgefourier.packing.options import Options
from edgefourier.packing.windows import FeatureLog, allowances, join, options_behind, time_allowed
from edgefourier.signals import Framing, FrontEnd
from edgefourier.signals.framing import framing_for
from edgefourier.signals.front_end import MAX_CHANNELS, Channel
from edgefourier.signals.scale import scaled_channel
from edgefourier.signals.selection import Selection, kept, select
from edgefourier.signals.tally import Tally
from edgefourier.signals.windows import Cutter
from edgefourier.signals.words import resting_channels
from edgefourier.text import count, listing

CUTTING, CHOOSING = "Cutting windows", "Choosing features"
_IN_FLIGHT = 8  # a sample of windows takes megabytes
_MOST_WINDOWS, _LEAST_OF_A_CLASS = 4096, 32  # to choose features from
_MOST_ROWS = 16_000  # to fit: each sums up many samples, and has dozens of features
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
    sample, tally = _sample_all(blank, logs, found, like, engine)
    time = time_allowed(blank, schema, tally.rows / tally.recordings)
    if like is None or like.front_end is None:
        selection = _select(blank, sample, schema, options, time, engine)
    else:
        selection = kept(renamed(like.front_end, blank), _windows(sample, blank), sample)
    front_end = selection.front_end
    tell(describe_windows(front_end, tally))
    takes = found.label_changes < 2 * tally.recordings
    return Rows(
        [FeatureLog(log, front_end) for log in logs],
        tally.windows,
        replace(options_behind(front_end, schema, options, time, takes), variations=selection.variations),
        fingerprint=1,
        finish=partial(_finish, selection, like),
        limit=_MOST_ROWS,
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


def scaled_front_end(
    blank: FrontEnd, logs: Sequence[Log], found: Survey, like: Model | None, engine: Engine
) -> tuple[FrontEnd, list[int], Tally]:
    """The old model's, or else one with scales but no features; the channels that have readings; and what was cut."""
    sample, tally = _sample_all(blank, logs, found, like, engine)
    front_end = renamed(like.front_end, blank) if like and like.front_end else _scaled_channels(blank, sample)
    return front_end, _channels_read(blank, found), tally


def _channels_read(blank: FrontEnd, found: Survey) -> list[int]:
    read = {column.name for column in found.columns if column.numbers}
    return [at for at, channel in enumerate(blank.channels) if channel.name in read]


def _scaled_channels(blank: FrontEnd, sample: Block) -> FrontEnd:
    windows = _windows(sample, blank)
    channels = (scaled_channel(own.name, windows[:, :, at], sample.y) for at, own in enumerate(blank.channels))
    _note_coarse(scaled := replace(blank, channels=tuple(channels)), windows)
    return scaled


def needed_channels(blank: FrontEnd, found: Survey, like: Model | None) -> list[int]:
    """Those that a window must have readings of: all that have any, or else those that the old model uses."""
    if like is not None and like.front_end is not None:
        return like.front_end.used_channels
    return _channels_read(blank, found)


def _sample_all(
    blank: FrontEnd, logs: Sequence[Log], found: Survey, like: Model | None, engine: Engine
) -> tuple[Block, Tally]:
    """Some labelled windows, each as one long row, and what was cut for them."""
    schema, framing = logs[0].schema, blank.framing
    old = None if like is None else like.front_end
    channels = needed_channels(blank, found, like)
    tasks = [(log.name, partial(_sample, log, place, framing, channels)) for place, log in enumerate(logs)]
    sampler, tally = _sampler(schema, framing, 0), Tally()
    for _, (own, own_tally) in engine.run(CUTTING, tasks, _IN_FLIGHT):
        sampler.merge(own)
        tally += own_tally
    name = logs[0].name if len(logs) == 1 else f"the {len(logs):,} logs"
    if not tally.windows:
        raise EdgefourierError(tally.why_none(name, framing))
    tally.warn(name, framing)
    sample = sampler.sample()
    block = sample.block if sample.block.takes is not None else replace(sample.block, takes=sample.logs)
    if old is None and (absent := [text for number, text in enumerate(schema.classes) if number not in block.y]):
        raise EdgefourierError(
            f"no window of {framing.window:,} samples in {name} is of the class {listing(absent)} alone; "
            "record it for longer, or pack with a shorter --window"
        )
    return block, tally


def _select(blank: FrontEnd, sample: Block, schema: Schema, options: Options, time: int, engine: Engine) -> Selection:
    each, allowance = allowances(blank, schema, options, time)
    blank, windows = _scaled_channels(blank, sample), _windows(sample, blank)
    engine.progress(CHOOSING, 0, 0)
    with threadpool_limits(1):
        return select(blank, windows, sample, each, allowance, broad=bool(options.teachable))


def _windows(sample: Block, blank: FrontEnd) -> NDArray[np.float32]:
    return sample.x.reshape(-1, blank.framing.window, len(blank.channels))


def renamed(old: FrontEnd, blank: FrontEnd) -> FrontEnd:
    named = (replace(own, name=new.name) for own, new in zip(old.channels, blank.channels, strict=True))
    return replace(old, channels=tuple(named), rate=blank.rate, clock=blank.clock)


def _finish(selection: Selection, like: Model | None, packed: Packed) -> Packed:
    model = join(packed.model, selection.front_end, like)
    if like is None:
        warn_if_resting(model)
    assert packed.forecast is None or isinstance(packed.forecast, Forecast)
    return Packed(model, discounted(packed.forecast, selection))


def warn_if_resting(model: Model) -> None:
    assert model.front_end is not None
    if resting := resting_channels(model.front_end):
        warnings.warn(
            f"how the signal moves does not tell the classes apart, so the model also goes by the resting level of "
            f"{listing(resting)}; it will answer wrongly if that changes with the mounting or the weather",
            EdgefourierWarning,
            3,
        )


def discounted(forecast: Forecast | None, selection: Selection) -> Forecast | None:
    """With selection bias taken out of each accuracy that depends on the features."""
    if forecast is None:
        return None
    if (teaching := forecast.teaching) is not None:
        teaching = _scaled(teaching, selection, "untaught", "taught_one", "taught_five")
    return _scaled(replace(forecast, teaching=teaching), selection, "accuracy", "unlabelled", "frozen", "low")


def _scaled(figures: _Figures, selection: Selection, *names: str) -> _Figures:
    changes: dict[str, Any] = {name: selection.unbiased(getattr(figures, name)) for name in names}
    return replace(figures, **changes)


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
                f"column {channel.name!r} moves too little within a window, beside its whole range, for 16 bits to "
                f"show it in steps of {2.0**-channel.exponent:.3g}; if that movement matters, log the change from "
                "each reading to the next as a further column",
                EdgefourierWarning,
                3,
            )


def _sampler(schema: Schema, framing: Framing, place: int) -> Sampler:
    inputs = schema.inputs * framing.window
    limit = max(min(_MOST_WINDOWS, MAX_CELLS // len(inputs)), _LEAST_OF_A_CLASS * len(schema.classes))
    return Sampler(replace(schema, inputs=inputs), place, limit, in_stretches=False)


def _sample(log: Log, place: int, framing: Framing, channels: list[int]) -> tuple[Sampler, Tally]:
    cutter, sampler = Cutter(framing, channels), _sampler(log.schema, framing, place)
    for windows in cutter.cut(log.blocks()):
        rows = Block(windows.x.reshape(len(windows), -1), windows.y, windows.groups, takes=windows.takes)
        sampler.add(rows[rows.y >= 0])
    sampler.shrink()
    return sampler, cutter.tally
