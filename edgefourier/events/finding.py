"""Finding each event within the samples that carry its label.

A stretch that is labelled among background is the event itself. A take, which has one label throughout, holds the
event somewhere, or several repeats of it, and the rest of it is background.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median, median_low

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.events.bursts import MOST_PARTS, Burst, BurstFinder, strongest
from edgefourier.events.clips import Clip, Event
from edgefourier.events.lasting import LONGEST, comes_to_rest, lasts
from edgefourier.logs.schema import UNLABELLED
from edgefourier.signals.framing import MAX_WINDOW
from edgefourier.signals.hint import USUAL_WINDOW
from edgefourier.text import listing

HOPS = 8
"""In a window, by default."""

_FAINT = 0.1  # of the energy of a take's strongest burst. A weaker one is background.
_PAUSE = 0.5  # the longest within one event, such as a double knock: of the window, or else in seconds
_ALIKE, _ALIKE_IN_REPEATS = 0.2, 0.6  # the most oddness that a repeat may have
_LONGER = 2  # an event is no more than this many times as long as its class's usual one
_LEAST_STRETCHES = 3
_MOSTLY_STILL = 0.4
_ENDS = 0.1  # of a take that is trimmed to its event
_TURNING = 1.3  # times the mean square of the strokes. Where a sine turns it has twice that, and a pause far less
_ROOM = 1.2  # a window is this many times the usual event, so that several in a row hold all of it


@dataclass(frozen=True, eq=False)
class _Run:
    """Samples that have one label."""

    clip: Clip
    event: Event

    @property
    def x(self) -> NDArray[np.float32]:
        return self.clip.x[self.event.start : self.event.stop]

    @property
    def is_take(self) -> bool:
        return len(self.event) == len(self.clip)


def find_events(
    clips: Sequence[Clip], classes: Sequence[str], window: int | None = None, rate: float | None = None
) -> list[Clip]:
    """The clips with each run of a label narrowed to the events in it. `rate` helps only if there is no `window`."""
    labelled = [_Run(clip, event) for clip in clips for event in clip.known]
    if not labelled:
        return list(clips)
    finder = BurstFinder([run.x for run in labelled], [gap for clip in clips for gap in clip.gaps()])
    bursts = {run: strongest(finder.find(run.x), _FAINT) for run in labelled}
    pause, found = _PAUSE * (window or rate or 0), dict[tuple[Clip, Event], list[Event]]()
    for label in sorted({run.event.label for run in labelled}):
        stretches = {run: own for run, own in bursts.items() if not run.is_take}
        loose = _are_loose(stretches, label, window)
        if takes := {run: own for run, own in bursts.items() if run.event.label == label and (run.is_take or loose)}:
            name = classes[label] if label >= 0 else "?"
            takes = {run: _whole_if_strokes(own, finder.weighted(run.x)) for run, own in takes.items()}
            if _usual_count(takes) > 1:
                takes = {run: _grouped(own, run, pause, window) for run, own in takes.items()}
            lengths = (_lasting(finder.weighted(run.x), bursts[run], own, window, rate) for run, own in takes.items())
            if length := median_low(lengths):
                raise _no_event(name, length, window)
            if not pause:
                _require_plain(takes, name)
            found |= {(run.clip, run.event): events for run, events in _events(takes, name, window)}
    return [
        replace(clip, events=tuple(each for event in clip.events for each in found.get((clip, event), [event])))
        for clip in clips
    ]


def window_for(clips: Sequence[Clip], hop: int | None) -> int:
    """A whole number of hops that holds the usual event of most classes with room to spare."""
    events = [event for clip in clips for event in clip.known]
    usual = [median(len(event) for event in events if event.label == label) for label in {e.label for e in events}]
    length = _ROOM * float(np.quantile(usual, 0.75))
    if hop is None:
        step = 1 << max(int(length / HOPS).bit_length() - 2, 1)  # so that a hop can be halved, and halved again
        hop = step * max(round(length / HOPS / step), 1)
        return min(HOPS * hop, MAX_WINDOW)
    return max(hop, 1) * max(round(length / max(hop, 1)), 2)


def _usual_count(runs: dict[_Run, list[Burst]]) -> int:
    return median_low(len(strongest(bursts)) for bursts in runs.values())


def _are_loose(stretches: dict[_Run, list[Burst]], label: int, window: int | None) -> bool:
    """Whether a class's labelled stretches are takes that follow each other in one file.

    One class may well come in many bursts, as leafing through a book does, so with no window all classes have a say.
    """
    own = {run: bursts for run, bursts in stretches.items() if run.event.label == label}
    if own and window and median(len(run.event) for run in own) <= LONGEST * window:
        return False
    if len(own) < _LEAST_STRETCHES:
        return True
    judged = own if window else stretches
    busy = median(sum(map(len, bursts)) / len(run.event) for run, bursts in judged.items())
    return busy < _MOSTLY_STILL or _usual_count(judged) > MOST_PARTS


def _fill(bursts: list[Burst], length: int) -> bool:
    return bursts[0].start <= _ENDS * length and bursts[-1].stop >= (1 - _ENDS) * length


def _whole_if_strokes(bursts: list[Burst], x: NDArray[np.float64]) -> list[Burst]:
    """One burst, if the take is trimmed to one smooth movement.

    That is still for a moment wherever it turns. But it turns far from the level at which it began and ended, whereas
    repeats pause at that level.
    """
    if len(bursts) < 2 or not _fill(bursts, len(x)) or sum(map(len, bursts)) < _MOSTLY_STILL * len(x):
        return bursts
    away = ((x - (x[0] + x[-1]) / 2) ** 2).sum(axis=1)
    in_gaps = np.concatenate([away[before.stop : after.start] for before, after in pairwise(bursts)])
    in_bursts = np.concatenate([away[burst.start : burst.stop] for burst in bursts])
    return [Burst.joining(bursts)] if in_gaps.mean() > _TURNING * in_bursts.mean() else bursts


def _grouped(bursts: list[Burst], run: _Run, pause: float, window: int | None) -> list[Burst]:
    """With the bursts that are parts of one event joined."""
    length = len(run.event)
    strong = strongest(bursts)
    if not bursts:
        return []
    if length <= (window or 0) or (
        _fill(strong, length) and len(strong) <= MOST_PARTS and length <= 2 * (window or length)
    ):
        return [Burst.joining(bursts)]

    def split(chain: list[Burst]) -> list[Burst]:
        gaps = [after.start - before.stop for before, after in pairwise(chain)]
        whole, longest = Burst.joining(chain), max(gaps, default=0)
        fits = len(whole) <= _ROOM * window if window else len(chain) <= MOST_PARTS
        if not gaps or (fits and longest < (pause or _PAUSE * min(map(len, chain)))):
            return [whole]
        cuts = [0, *(at for at, gap in enumerate(gaps, 1) if gap >= 0.6 * longest), len(chain)]
        return [each for start, stop in pairwise(cuts) for each in split(chain[start:stop])]

    return split(bursts)


def _lasting(
    x: NDArray[np.float64], bursts: list[Burst], grouped: list[Burst], window: int | None, rate: float | None
) -> int:
    """The samples for which a take goes on in one way, or 0 if it may well hold events."""
    if rests := comes_to_rest(x, bursts):
        longest = max(grouped, key=len)
        x = x[longest.start : longest.stop]
    return len(x) if lasts(x, rests, window, rate) else 0


def _require_plain(takes: dict[_Run, list[Burst]], name: str) -> None:
    """With no measure of time, two bursts in every take may be two knocks, or one double knock."""
    if 1 < (count := _usual_count(takes)) <= MOST_PARTS:
        raise EdgefourierError(
            f"the takes of {name!r} hold {count} bursts of movement, which may be repeats or parts of one "
            "event; give --window, as the samples that one event takes, or --rate"
        )


def _no_event(name: str, length: int, window: int | None) -> EdgefourierError:
    return EdgefourierError(
        f"the takes of {name!r} move for about {length:,} samples with no pause, as a steady state or unbroken repeats "
        f"do, and an event does not. For a state, such as a hum, pack with --window {window or USUAL_WINDOW} and no "
        "--background. For repeats, record them with pauses. If all that is one event, give a --window that holds it"
    )


def _events(takes: dict[_Run, list[Burst]], name: str, window: int | None) -> Iterator[tuple[_Run, list[Event]]]:
    """The events in one class's takes. A burst that is unlike the others is unlabelled."""
    strong = [burst for bursts in takes.values() for burst in strongest(bursts)]
    if not strong:
        raise EdgefourierError(f"nothing moves in the takes of {name!r}; check the sensor, or make it the --background")
    usual, profile = median(map(len, strong)), np.median([np.sqrt(burst.energies) for burst in strong], axis=0)

    def oddness(burst: Burst) -> float:
        """How far it is from the usual event, in which channels move and by how much."""
        own = np.sqrt(burst.energies)
        sizes = np.maximum([np.linalg.norm(own), np.linalg.norm(profile)], 1e-30)
        return float(np.linalg.norm(own / sizes[0] - profile / sizes[1]) + abs(np.log(sizes[0] / sizes[1])) / 2)

    # Where most takes hold one event, a second burst is more likely a fumble than a repeat.
    most_odd = _ALIKE_IN_REPEATS if _usual_count(takes) > 1 else _ALIKE
    if window and usual > LONGEST * window:
        raise _no_event(name, round(usual), window)
    unused = []
    for run, bursts in takes.items():
        single = [burst for burst in bursts if len(burst) <= _LONGER * usual]
        chosen = [burst for burst in single if oddness(burst) <= most_odd] or sorted(single, key=oddness)[:1]
        first, label = run.event.start, run.event.label
        if chosen:
            yield run, [Event(first + b.start, first + b.stop, label if b in chosen else UNLABELLED) for b in bursts]
        else:
            unused.append(run.clip.name)
            yield run, [replace(run.event, label=UNLABELLED)]
    if unused:
        warnings.warn(
            f"left out {listing(unused, 3)}: found no one {name!r} there, but either no movement or repeats with no "
            "pause between them",
            EdgefourierWarning,
            3,
        )
