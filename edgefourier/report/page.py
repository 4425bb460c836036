"""The report's sections."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from edgefourier.evaluation.details import GroupScore, Outcomes, Traits
from edgefourier.evaluation.schedule import Schedule
from edgefourier.evaluation.takes import Takes
from edgefourier.evaluation.trial import Trial
from edgefourier.model.summary import Summary
from edgefourier.report import plots, tables
from edgefourier.report.markup import Html, tag
from edgefourier.report.takes import drawn_takes
from edgefourier.report.timeline import timeline
from edgefourier.text import count, label_rate, percent

_HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; """
    """style-src 'unsafe-inline'">"""
)
_BASELINES = {
    "frozen": "The frozen model is this one, never adapting.",
    "last_label": "Last label repeats the latest label that the device got.",
    "majority": "The majority class is this log's commonest.",
}
_NARROW = "(max-width: 40rem)"  # as in style.css


@dataclass(frozen=True)
class Findings:
    log: str
    model: Summary
    classes: Sequence[object]
    """With the spare ones."""
    trials: Sequence[Trial]
    """The first is the one that the user asked for, and that the rest describes. Others differ in label rate."""
    outcomes: Outcomes
    groups: Mapping[str, GroupScore]
    traits: Traits | None
    takes: Takes | None = None

    @property
    def noun(self) -> str:
        return "window" if self.model.signal else "row"

    @property
    def adapted(self) -> bool:
        """Whether what came before made any difference to the score, in the replay that the user asked for."""
        hits = self.trials[0].hits()
        return bool((hits["model"] != hits["frozen"]).any())

    @property
    def series(self) -> list[str]:
        """The model, and the baselines that say something beside it."""
        shown = {"frozen": self.adapted, "last_label": self.trials[0].labels_given > 0}
        return [key for key in plots.SERIES if shown.get(key, True)]


def render(found: Findings) -> str:
    """A device that adapted is judged first by how it did in time, and any other by how it did on each class."""
    model, trial, noun = found.model, found.trials[0], found.noun
    title = f"Predicting “{model.label}” in {Path(found.log).name}"
    in_time, by_class = _in_time(found), _scores(found)
    follows_labels = found.adapted and trial.labels_given > 0
    return page(
        title,
        _headline(title, found),
        *(in_time + by_class if follows_labels else by_class + in_time),
        *_takes(found),
        section(
            "Strongest terms",
            "Where a term holds, or as its input rises through its range, each bit doubles the odds for or against the "
            "class. A product goes from its least value to its greatest.",
            tables.concepts(model, trial.concepts.counts.sum(axis=0) / trial.concepts.rows, noun),
        ),
        section("Memory", "In bytes, without the runtime's code and stack.", tables.memory(model)),
    )


def page(title: str, *body: Html) -> str:
    style = Html(files(__package__).joinpath("style.css").read_text("utf-8"))
    head = tag("head", _HEAD, tag("title", f"edgefourier: {title}"), tag("style", style))
    return f"<!doctype html>\n{tag('html', head, tag('body', *body), lang='en')}\n"


def _takes(found: Findings) -> list[Html]:
    if found.takes is None or found.model.signal is None or not (windows := found.takes.by_class()):
        return []
    note = "The liveliest window in each of a class's first takes. A channel has the same scale in all of them."
    channels = [found.model.signal.channels[at] or f"channel {at}" for at in found.takes.channels]
    return [section("Takes", note, drawn_takes(found.classes, channels, windows))]


def _in_time(found: Findings) -> list[Html]:
    model, trial, noun = found.model, found.trials[0], found.noun
    lanes = {
        at: f"concept {at}" if at < model.concepts else f"new concept {at}"
        for at, rows in enumerate(trial.concepts.counts.sum(axis=0)[:-1])
        if at < model.concepts or rows
    }
    sections = [
        section(
            "Timeline",
            "In a class's lane the truth rises from the middle and the answers fall from it, each by its share of the "
            f"{noun}s there.{' A concept fills its lane where it gave the answers.' * (len(lanes) > 1)}",
            timeline(found.classes, lanes, trial, found.outcomes, noun),
        )
    ]
    if found.adapted:
        note = f"Averaged over {count(plots.window_spans(trial) * trial.concepts.span, noun)}."
        plot = plots.accuracy_over_time(trial, noun, found.series)
        sections.append(section("Accuracy over time", note, picture("Accuracy over time", plot)))
    if len({one.confusion.accuracy for one in found.trials}) > 1:
        plot = plots.accuracy_by_rate(sorted(found.trials, key=lambda one: one.schedule.label_every or float("inf")))
        note = "The same log, replayed at each rate."
        sections.append(section("Accuracy by label rate", note, picture("Accuracy by label rate", plot)))
    return sections


def _scores(found: Findings) -> list[Html]:
    confusion, by_confidence, noun = found.trials[0].confusion, found.outcomes.by_confidence, found.noun
    sections = [
        section(
            "Classes",
            f"Recall is the share of a class's {noun}s that were found. Precision is the share of its answers that "
            "were right.",
            tables.by_class(found.classes, confusion, noun),
        ),
        section(
            "Confusion",
            "True classes down, answers across. A shade is a share of its row: blue if right, red if wrong. "
            "Point at a cell for its count.",
            tables.confusion(found.classes, confusion),
        ),
    ]
    if found.groups:
        note = "Worst first. One device met them all, in the log's order."
        sections.append(section("Groups", note, tables.by_group(found.groups, noun)))
    if found.traits is not None and sum(found.traits.rows > 0) > 1:
        note = (
            "The features that raise the odds of a class most, on going from the other classes' windows to its own. "
            "Bars reach one standard deviation from each class's mean: blue for this class, grey for the rest."
        )
        sections.append(
            section("What tells each class apart", note, tables.traits(found.model, found.traits, confusion))
        )
    calibration = picture("Calibration", plots.calibration(by_confidence)), tables.thresholds(by_confidence, noun)
    sections.append(
        section(
            "Calibration",
            f"The mean confidence was {percent(found.outcomes.confidence)}, and {percent(confusion.accuracy)} of "
            "answers were right. Below the diagonal the model is too sure; a dot's area is its share of the answers. "
            "The table is for firmware that acts only on confident answers, with the C API's number in brackets.",
            tag("div", *calibration, class_="pair"),
        )
    )
    return sections


def _headline(title: str, found: Findings) -> Html:
    model, trial, noun = found.model, found.trials[0], found.noun
    accuracies, kappa = trial.accuracies(), trial.confusion.kappa
    scores = [
        tag("div", tag("b", percent(accuracies[key])), name, style=f"border-color:{colour}")
        for key, (name, colour, _) in plots.SERIES.items()
        if key in found.series
    ]
    recalls = [
        (recall, name)
        for name, recall in zip(found.classes, trial.confusion.recall, strict=False)
        if recall is not None
    ]
    if not found.adapted and len(recalls) > 1:
        recall, name = min(recalls, key=lambda own: own[0])
        scores.insert(1, tag("div", tag("b", percent(recall)), f"of “{name}”, the class found least", class_="least"))
    given = f": {trial.labels_given:,} in all" if trial.schedule.label_every else ""
    facts = (
        f"Accuracy on {count(trial.confusion.rows, f'labelled {noun}')}, through the C runtime. "
        f"The device got {_in_words(trial.schedule, noun)}{given}. "
        f"{'' if kappa is None else f'Kappa is {kappa:.3f}. '}"
        f"The model has {count(model.concepts, 'concept')} over {count(model.terms, 'term')} in {model.bytes:,} bytes."
    )
    baselines = " ".join(_BASELINES[key] for key in found.series[1:])
    parts = tag("p", facts), tag("div", *scores, class_="scores"), tag("p", baselines, class_="note")
    return tag("header", tag("p", "edgefourier report", class_="note"), tag("h1", title), *parts)


def _in_words(schedule: Schedule, noun: str) -> str:
    manners = {
        "at most, where it asked": schedule.ask,
        f"in bursts of {schedule.burst:,}": schedule.burst > 1,
        f"{count(schedule.delay, noun)} late": schedule.delay,
        "only after a mistake": schedule.mistakes_only,
    }
    return ", ".join([label_rate(schedule.label_every), *(manner for manner, holds in manners.items() if holds)])


def section(title: str, note: str, content: Html) -> Html:
    return tag("section", tag("h2", title), tag("p", note, class_="note"), tag("div", content, class_="wide"))


def picture(title: str, plot: plots.Plot) -> Html:
    wide, narrow = (f"data:image/svg+xml;base64,{b64encode(svg).decode()}" for svg in (plot.wide, plot.narrow))
    source = [tag("source", media=_NARROW, srcset=narrow)] if narrow != wide else []
    return tag("picture", *source, tag("img", src=wide, alt=title))
