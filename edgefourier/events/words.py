"""Scores of events in words, for a terminal or a report."""

from collections.abc import Mapping
from typing import Any

from edgefourier.events.scoring import ENOUGH_SECONDS, EventScores
from edgefourier.text import count, percent

HEADINGS = "events", "found", "confused", "missed", "false", "F1", "delay"


def cells(scores: EventScores) -> list[str]:
    """One for each of the `HEADINGS`."""
    counts = scores.events, scores.found, scores.confused, scores.missed, scores.false_firings
    return [*(f"{each:,}" for each in counts), percent(scores.f1 if scores.events else None), _delay(scores)]


def facts(scores: EventScores) -> list[tuple[str, str, str]]:
    """Each is a name, a figure and a remark."""
    if scores.false_per_hour is None:
        often = f"in {scores.samples:,} samples; pack with --rate to have it for an hour"
    else:
        often = f"{scores.false_per_hour:,.1f} an hour"
    shares = {"found": scores.found, "confused": scores.confused, "missed": scores.missed}
    return [
        *((name, f"{own:,}", percent(own / scores.events)) for name, own in shares.items() if scores.events),
        ("false firings", f"{scores.false_firings:,}", often),
        *[("delay", _delay(scores), "from an event's end to its firing, as a median")] * bool(scores.found),
        *[("F1", percent(scores.f1), "")] * bool(scores.events),
    ]


def background_caution(scores: EventScores) -> str | None:
    if scores.enough_background:
        return None
    had = duration(scores.background_samples, scores.rate)
    # Something that did not happen in a time may still happen three times in it, on average, with odds of 1 in 20.
    hourly = scores.rate and 3 * 3600 * scores.rate / max(scores.background_samples, 1)
    unseen = f": even {hourly:,.0f} an hour could have gone unseen" if hourly and scores.background_samples else ""
    return (
        f"There is too little background ({had}) to judge false firings{unseen}. Record at least "
        f"{ENOUGH_SECONDS // 60} minutes of all that the device will meet between events."
    )


def confusions(confusion: Mapping[Any, Mapping[Any, int]]) -> str:
    """A sentence, or nothing if no event was confused."""
    pairs = [(times, truth, fired) for truth, row in confusion.items() for fired, times in row.items()]
    said = (f"{truth} as {fired} ({times:,})" for times, truth, fired in sorted(pairs, key=lambda pair: -pair[0]))
    return f"Confused: {', '.join(said)}." if pairs else ""


def duration(samples: int, rate: float | None) -> str:
    if rate is None:
        return count(samples, "sample")
    seconds = samples / rate
    return count(round(seconds), "second") if seconds < 120 else f"{seconds / 60:,.0f} minutes"


def _delay(scores: EventScores) -> str:
    if scores.delay is None:
        return "-"
    return f"{scores.delay:+,.0f} samples" if scores.rate is None else f"{1000 * scores.delay / scores.rate:+,.0f} ms"
