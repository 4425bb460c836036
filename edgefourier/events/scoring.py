"""Setting a device's firings against the events that there were."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Literal, get_args

from edgefourier.events.clips import Clip, Event
from edgefourier.logs.schema import UNLABELLED

Verdict = Literal["found", "confused", "missed", "false"]

ENOUGH_SECONDS, _ENOUGH_WINDOWS = 600, 600  # of background, if the rate is known and if it is not


@dataclass(frozen=True)
class EventScores:
    """What became of the events in a log. Each was found, confused or missed."""

    events: int
    found: int
    confused: int
    """Those at which only another class fired."""
    missed: int
    false_firings: int
    """With second firings for one event."""
    f1: float
    """The harmonic mean of the share of events that were found and the share of firings that found one."""
    delay: float | None
    """The median, in samples, from the end of a found event to its firing. It is negative if that came first."""
    samples: int
    background_samples: int
    rate: float | None
    """Samples a second, if known."""
    false_per_hour: float | None
    """None unless the rate is known."""
    enough_background: bool
    """Whether there was enough to judge false firings: ten minutes or, with no rate, 600 windows end to end."""


@dataclass(frozen=True)
class Outcome:
    """An event, a firing, or one of each."""

    verdict: Verdict
    truth: int | None
    fired: int | None
    place: int
    """The samples, in all clips, up to the firing or else to the event's end."""
    delay: int = 0
    """Samples from the event's end to the firing. One that comes before the end is negative."""


@dataclass
class Scorecard:
    """An event is found by the first firing of its class from its start until a window after its end.

    Failing that, a firing of another class in that time confuses it. Every other firing is false, a second one for
    the same event included.
    """

    window: int
    outcomes: list[Outcome] = field(default_factory=list)
    samples: int = 0
    """That were recorded, and listened to."""
    background: int = 0
    """Those of them that were in no event."""

    def add(self, clip: Clip, firings: Sequence[tuple[int, int]]) -> None:
        """Each firing is the number of the clip's samples up to it, and its class."""
        left, waiting, first = dict(firings), clip.known, self.samples - clip.padding[0]
        verdict: Verdict
        for verdict in "found", "confused":
            events, waiting = waiting, []
            for event in events:
                ends = (end for end in self._within(event, left) if verdict == "confused" or left[end] == event.label)
                if (end := next(ends, None)) is None:
                    waiting.append(event)
                else:
                    self.outcomes.append(Outcome(verdict, event.label, left.pop(end), first + end, end - event.stop))
        self.outcomes += (Outcome("missed", event.label, None, first + event.stop) for event in waiting)
        excused = {end for event in clip.events if event.label == UNLABELLED for end in self._within(event, left)}
        self.outcomes += (Outcome("false", None, left[end], first + end) for end in left if end not in excused)
        recorded = len(clip) - sum(clip.padding)
        self.samples += recorded
        self.background += recorded - sum(map(len, clip.events))

    def scores(self, rate: float | None, label: int | None = None) -> EventScores:
        """Of all classes, or of one class's events and false firings."""
        own = [one for one in self.outcomes if label in (None, one.fired if one.truth is None else one.truth)]
        found, confused, missed, false = (sum(one.verdict == each for one in own) for each in get_args(Verdict))
        firings = sum(one.fired is not None and label in (None, one.fired) for one in self.outcomes)
        events, delays = found + confused + missed, [one.delay for one in own if one.verdict == "found"]
        return EventScores(
            events=events,
            found=found,
            confused=confused,
            missed=missed,
            false_firings=false,
            f1=2 * found / max(events + firings, 1),
            delay=float(median(delays)) if delays else None,
            samples=self.samples,
            background_samples=self.background,
            rate=rate,
            false_per_hour=rate and false * 3600 * rate / max(self.samples, 1),
            enough_background=self.background >= (rate * ENOUGH_SECONDS if rate else self.window * _ENOUGH_WINDOWS),
        )

    def _within(self, event: Event, firings: dict[int, int]) -> list[int]:
        return [end for end in firings if event.start < end <= event.stop + self.window]
