"""`--background`: what it asks for, and the logs as a timeline of events."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.events.clips import Clip, read_clips, require_room, tamed
from edgefourier.events.examples import Timeline
from edgefourier.events.finding import HOPS, find_events, window_for
from edgefourier.events.staging import Stage
from edgefourier.events.words import duration
from edgefourier.logs import Survey
from edgefourier.logs.cells import Vocabulary, spell
from edgefourier.logs.reading import SourceLog
from edgefourier.model import Model
from edgefourier.packing.engine import Engine
from edgefourier.packing.front_ends import Windowing, blank_front_end, needed_channels, renamed, windowing_for
from edgefourier.signals import Framing, FrontEnd
from edgefourier.signals.framing import framing_for
from edgefourier.signals.front_end import Channel
from edgefourier.signals.scale import scaled_channel
from edgefourier.text import count, listing

FINDING = "Finding events"
_IN_FLIGHT = 8
_HOPS = HOPS, 10, 9, 7, 6, 12, 11, 5  # in a window, in the order of preference
_UNKNOWN_HOP = 8  # how many samples a clock may skip, before there is a hop to say
_LEAST_WINDOW = 16
_QUANTILES, _MOST_STRETCHES = 256, 512  # by which a stretch stands for its readings when scales are set


@dataclass(frozen=True)
class Listening:
    """`--background`, with `--window`, `--hop` and `--rate`."""

    background: str
    framing: Framing
    """Its window is 0 until the events have been found, if none was given."""
    rate: float | None
    hop: int | None = None
    """As given."""


def listening_for(
    background: object, window: int | None, hop: int | None, rate: float | None, like: Model | None
) -> Listening | None:
    """None unless the log is of events. A model that is packed like another keeps its background."""
    if like is not None and like.firing is not None:
        old = like.schema.classes[like.firing.background]
        if background is not None and Vocabulary([old]).find(spell(background).strip()) is None:
            raise EdgefourierError(f"the old model has --background {old!r}; leave it out, or pack without --like")
        background = old
    elif background is None:
        return None
    elif like is not None:
        raise EdgefourierError("the old model does not fire for events; leave out --background, or pack without --like")
    elif hop is None and window is not None:
        hop = _hop_for(window)
    text = spell(background).strip()
    if window is None and like is None:
        if hop is not None and hop < 2:
            raise EdgefourierError(f"--hop must be at least 2 samples, not {hop}")
        windowing_for(_LEAST_WINDOW, None, rate, None)  # which checks the rate
        return Listening(text, Framing(0, hop or _UNKNOWN_HOP), rate, hop)
    windowing = windowing_for(window, hop, rate, like)
    assert windowing is not None
    return Listening(text, windowing.framing, windowing.rate, hop)


def require_no_labels(asked: object) -> None:
    if asked:
        raise EdgefourierError(
            "a model with a --background takes no labels in the field, and does not adapt; leave out --label-every and "
            "the other flags for that. To add an event on the device, pack with --teachable"
        )


def read_events(
    logs: Sequence[SourceLog],
    found: Survey,
    wanted: Listening,
    seed: int,
    like: Model | None,
    engine: Engine,
    tell: Callable[[str], object],
) -> tuple[FrontEnd, Timeline]:
    """The front end, which has no features yet unless it is the old model's; and all the clips, ready to learn from."""
    schema, name = logs[0].schema, logs[0].name if len(logs) == 1 else "the logs"
    if (background := Vocabulary(schema.classes).find(wanted.background)) is None:
        raise EdgefourierError(
            f"--background {wanted.background!r} is not a label in {name}, where there are {listing(schema.classes)}; "
            "name the label of what lies between events, or record a few minutes of that"
        )
    blank = blank_front_end(Windowing(wanted.framing, wanted.rate), schema, found, logs[0].options)
    old, channels = like and like.front_end, needed_channels(blank, found, like)
    require_room(found.rows * len(blank.channels), name)
    tasks = [(log.name, partial(read_clips, log, background, channels)) for log in logs]
    clips = [clip for _, own in engine.run(FINDING, tasks, _IN_FLIGHT) for clip in own]
    blank = renamed(old, blank) if old else replace(blank, channels=_scaled(blank, clips))
    clips = find_events([tamed(clip, blank) for clip in clips], schema.classes, wanted.framing.window, blank.rate)
    counts = Counter(event.label for clip in clips for event in clip.known)
    if absent := [text for number, text in enumerate(schema.classes) if number != background and not counts[number]]:
        raise EdgefourierError(f"found no event of {listing(absent)} in {name}; record it again, or leave it out")
    if not wanted.framing.window:
        window = window_for(clips, wanted.hop)
        blank = replace(blank, framing=framing_for(window, wanted.hop or window // HOPS))
    tell(_described(clips, schema.classes, counts, blank, wanted))
    stage = Stage(clips, blank.framing.window, seed)
    return blank, Timeline([stage.padded(clip) for clip in clips], blank.framing.window, background)


def _hop_for(window: int) -> int:
    framing_for(window, None)  # which checks its range
    if (hops := next((hops for hops in _HOPS if window % hops == 0 and window > hops), None)) is None:
        fitting = max(round(window / HOPS), 2) * HOPS
        raise EdgefourierError(
            f"--window {window} cannot be cut into about {HOPS} equal hops, as events need; try --window {fitting}"
        )
    return window // hops


def _scaled(blank: FrontEnd, clips: Sequence[Clip]) -> tuple[Channel, ...]:
    """Every labelled stretch counts alike, so that a short knock in a long take is not taken for a wild reading."""
    events = [(clip.x[event.start : event.stop], event.label) for clip in clips for event in clip.known]
    gaps = [(gap, -1) for clip in clips for gap in clip.gaps()]
    stretches = [each for kind in (events, gaps) for each in kind[:: len(kind) // _MOST_STRETCHES + 1]]
    if not stretches:
        return blank.channels
    shares = np.linspace(0, 1, _QUANTILES)
    readings = np.array([np.quantile(x, shares, axis=0, method="nearest") for x, _ in stretches])
    y = np.array([label for _, label in stretches], np.int32)
    return tuple(scaled_channel(own.name, readings[:, :, at], y) for at, own in enumerate(blank.channels))


def _described(
    clips: Sequence[Clip], classes: Sequence[str], counts: Counter[int], blank: FrontEnd, wanted: Listening
) -> str:
    framing, rate = blank.framing, blank.rate
    usual = median(len(event) for clip in clips for event in clip.known)
    each = ", ".join(f"{classes[label]} {counts[label]:,}" for label in sorted(counts))
    background = duration(sum(len(gap) for clip in clips for gap in clip.gaps()), rate)
    window = (
        f"{framing.window:,} samples{f' ({framing.window / rate:.3g} s)' if rate else ''}, one every {framing.hop:,}"
    )
    found = f"Found {count(counts.total(), 'event')} of about {usual:,.0f} samples ({each})"
    lead = "Windows are of" if wanted.framing.window else "From their lengths, chose a window of"
    return f"{found}, and {background} of background.\n{lead} {window}."
