"""The report on a model of normal running."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from edgefourier.evaluation.alarms import Alarms, AlarmScores
from edgefourier.model.summary import Summary
from edgefourier.report import plots, tables
from edgefourier.report.markup import table, tag
from edgefourier.report.page import page, picture, section
from edgefourier.text import count, percent

_LEVELS = 0.5, 0.75, 1, 1.5, 2, 4
_SPANS = 600
_RED = "#c8402f"


def render_alarms(log: str, model: Summary, alarms: Alarms, scores: AlarmScores) -> str:
    title, noun = f"Alarms in {Path(log).name}", "window" if model.signal else "row"
    figures = {"false alarms": scores.false_alarms, "faults caught": scores.caught, "F1": scores.f1, "AUC": scores.auc}
    cards = [tag("div", tag("b", percent(share)), name) for name, share in figures.items() if share is not None]
    facts = f"{count(len(alarms.y), noun)}, through the C runtime. One is an alarm if its “unfamiliar” is above 1."
    by_label = [
        (label, "healthy" if own.healthy else "fault", f"{own.rows:,}", percent(own.alarms), own.farthest or "")
        for label, own in scores.labels.items()
    ]
    levels = [(f"{level:g} ({round(256 * level)})", *map(percent, alarms.shares(level))) for level in _LEVELS]
    head = tag("p", "edgefourier report", class_="note"), tag("h1", title), tag("p", facts)
    return page(
        title,
        tag("header", *head, tag("div", *cards, class_="scores")),
        section(
            "Timeline",
            "How unfamiliar the log was, from the least to the greatest in each span. Faults are shaded.",
            picture("Unfamiliarity over time", _over_time(alarms, noun)),
        ),
        section(
            "Labels",
            "With the input that was most often farthest out in each label's alarms.",
            table(by_label, "figures", ("label", "taken as", f"{noun}s", "alarms", "farthest out")),
        ),
        section(
            "Sensitivity",
            "What firmware would get at each level of alarm, with the C API's number in brackets.",
            table(levels, "figures", ("level", "false alarms", "faults caught")),
        ),
        section("Memory", "In bytes, without the runtime's code and stack.", tables.memory(model)),
    )


def _over_time(alarms: Alarms, noun: str) -> plots.Plot:
    rows = len(alarms.y)
    starts = np.arange(0, rows, -(-rows // _SPANS))
    edges, values = np.append(starts, rows), alarms.unfamiliar.clip(1 / 64)
    least, greatest, faulty = (
        np.append(own := ufunc.reduceat(each, starts), own[-1])
        for ufunc, each in ((np.minimum, values), (np.maximum, values), (np.maximum, alarms.faulty))
    )

    def draw(axes: Axes, narrow: bool) -> None:
        across = axes.get_xaxis_transform()
        axes.fill_between(edges, 0, faulty, step="post", color=_RED, alpha=0.12, linewidth=0, transform=across)
        axes.fill_between(edges, least, greatest, step="post", color=plots.BLUE, linewidth=0.8)
        axes.axhline(1, color=_RED, linewidth=1, linestyle="--")
        axes.set_xticks(ticks := plots.row_ticks(rows, 5), [f"{row:,}" for row in ticks])
        axes.set(xlabel=noun, xlim=(0, rows), yscale="log", ylabel="unfamiliar")
        axes.yaxis.set(
            major_locator=LogLocator(2, numticks=8),
            major_formatter=StrMethodFormatter("{x:g}"),
            minor_locator=NullLocator(),
        )

    return plots.both_widths(draw)
