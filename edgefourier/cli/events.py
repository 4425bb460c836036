"""What `pack`, `evaluate` and `demo` say of events."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from edgefourier.api.events import EventEvaluation
from edgefourier.cli.columns import table, wrapped
from edgefourier.events import words
from edgefourier.events.scoring import EventScores
from edgefourier.packing.events.rule import EventForecast
from edgefourier.text import count

_GROUPS_SHOWN = 20


def event_forecast(forecast: EventForecast) -> Iterator[str]:
    if forecast.caution:
        yield from wrapped(f"It cannot tell how many events it will find: {forecast.caution}.")
        yield from _background(forecast)
        return
    yield f"Trial fits were tried on {forecast.held_out} that they had not seen ({count(forecast.events, 'event')}):"
    yield from event_scores(forecast)


def event_scores(scores: EventScores) -> Iterator[str]:
    yield from table(words.facts(scores), "<><")
    yield from _background(scores)


def event_evaluation(result: EventEvaluation, report: str | None) -> Iterator[str]:
    yield f"{count(result.events, 'event')} in {words.duration(result.samples, result.rate)}:"
    yield from event_scores(result)
    worst = dict(sorted(result.groups.items(), key=lambda item: item[1].f1)[:_GROUPS_SHOWN])
    eagerness = {key: own for key, own in result.by_eagerness.items() if key % 2 == 0}
    for title, parts in ("class", result.classes), ("group", worst), ("eagerness", eagerness):
        if parts:
            rows = [(title, *words.HEADINGS), *((name, *words.cells(own)) for name, own in parts.items())]
            yield from ("", *table(rows, "<" + ">" * len(words.HEADINGS)))
    if confused := words.confusions(result.confusion):
        yield from ("", *wrapped(confused))
    if report is not None:
        yield from ("", f"Wrote {report}.")


def event_fields(result: EventEvaluation) -> dict[str, Any]:
    """JSON would write the label True as `true`."""
    fields = asdict(result)
    confusion = {str(truth): {str(k): v for k, v in row.items()} for truth, row in result.confusion.items()}
    return fields | {"classes": {str(k): v for k, v in fields["classes"].items()}, "confusion": confusion}


def _background(scores: EventScores) -> Iterator[str]:
    if caution := words.background_caution(scores):
        yield from ("", *wrapped(caution))
