"""The report of a model that fires for events."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from edgefourier.events import words
from edgefourier.events.scoring import EventScores, Outcome, Scorecard
from edgefourier.model.summary import Summary
from edgefourier.report import tables
from edgefourier.report.markup import Html, table, tag
from edgefourier.report.page import page, section
from edgefourier.report.timeline import framed_lanes
from edgefourier.text import count

_MISTAKES_SHOWN = 50
_COLUMNS = 600


def render_events(
    log: str,
    model: Summary,
    classes: Sequence[object],
    card: Scorecard,
    scores: EventScores,
    parts: Mapping[str, Mapping[Any, EventScores]],
) -> str:
    """`parts` has the scores by "class", by "group" and by "eagerness"."""
    title = f"Events of “{model.label}” in {Path(log).name}"
    notes = {
        "class": (
            "Classes",
            "An event is found if its class fires between its start and a window after its end, and confused if only "
            "another does. Any other firing is false, and so is a second one for the same event.",
        ),
        "group": ("Groups", "Each by itself."),
        "eagerness": ("Eagerness", "The same log after each setting of edgef_set_eagerness. A device starts at 0."),
    }
    by_class, *others = (
        section(
            *notes[name],
            table(([key, *words.cells(own)] for key, own in each.items()), "figures", (name, *words.HEADINGS)),
        )
        for name, each in parts.items()
        if each
    )
    note = "In a class's lane its events rise from the middle, and its firings fall from it."
    return page(
        title,
        _headline(title, model, scores),
        by_class,
        section("Timeline", note, _timeline(classes, card)),
        *_mistakes(classes, card),
        *others,
        section("Memory", "In bytes, without the runtime's code and stack.", tables.memory(model)),
    )


def _headline(title: str, model: Summary, scores: EventScores) -> Html:
    heard = f"{count(scores.events, 'event')} in {words.duration(scores.samples, scores.rate)}, through the C runtime."
    figures = (
        tag("div", tag("b", figure), f"{name}{f': {remark}' * bool(remark)}")
        for name, figure, remark in words.facts(scores)
    )
    return tag(
        "header",
        tag("p", "edgefourier report", class_="note"),
        tag("h1", title),
        tag("p", f"{heard} The model takes {model.bytes:,} bytes."),
        tag("div", *figures, class_="scores"),
        tag("p", words.background_caution(scores) or "", class_="note"),
    )


def _timeline(classes: Sequence[object], card: Scorecard) -> Html:
    def marks(outcomes: list[Outcome], kind: str, height: int) -> Html:
        columns = sorted({min(one.place * _COLUMNS // max(card.samples, 1), _COLUMNS - 2) for one in outcomes})
        return tag("path", class_=kind, d="".join(f"M{column} 0v{height}h2V0z" for column in columns))

    lanes = []
    for number, name in enumerate(classes):
        events = [one for one in card.outcomes if one.truth == number]
        fired = [one for one in card.outcomes if one.fired == number]
        if events or fired:
            paths = (
                marks(events, "truth", -1),
                marks([one for one in fired if one.verdict == "found"], "right", 1),
                marks([one for one in fired if one.verdict != "found"], "wrong", 1),
            )
            shape = tag("svg", *paths, viewBox=f"0 -1 {_COLUMNS} 2", preserveAspectRatio="none")
            lanes.append(tag("div", tag("span", name, title=name), shape, class_="lane class"))
    keys = {"truth": "event", "right": "fired rightly", "wrong": "fired wrongly"}
    return framed_lanes(lanes, keys, card.samples, "sample")


def _mistakes(classes: Sequence[object], card: Scorecard) -> list[Html]:
    def name(label: int | None) -> object:
        return "-" if label is None else classes[label] if label >= 0 else "(no such class)"

    wrong = sorted((one for one in card.outcomes if one.verdict != "found"), key=lambda one: one.place)
    rows = [(f"{one.place:,}", one.verdict, name(one.truth), name(one.fired)) for one in wrong[:_MISTAKES_SHOWN]]
    note = f"The first {_MISTAKES_SHOWN} of {len(wrong):,}." if len(wrong) > _MISTAKES_SHOWN else "All that there were."
    return [section("Mistakes", note, table(rows, "figures", ("sample", "mistake", "event", "fired")))] * bool(rows)
