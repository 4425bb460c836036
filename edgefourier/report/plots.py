"""The report's plots, as SVG. They hold numbers and fixed words only: users' text stays in the page's HTML."""

import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from edgefourier.evaluation.trial import Trial

BLUE = "#1f66b3"
SERIES = {
    "model": ("this model", BLUE, "-"),
    "frozen": ("frozen model", "#d9822b", "-"),
    "last_label": ("last label", "#2f9c7c", "--"),
    "majority": ("majority class", "#7b8492", ":"),
}
"""The name, colour and line of each way to answer."""

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "edgefourier",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#aab1bc",
    "grid.color": "#e8ebf0",
    "legend.frameon": False,
}
_WIDE, _NARROW, _BELOW = 10.0, 3.9, 0.5  # inches
_MARGINS = {_WIDE: (0.11, 0.025), _NARROW: (0.22, 0.06)}  # shares of the width, as the timeline has in style.css
_LEAST_WINDOW = 100
_BINS = 10


class Plot(NamedTuple):
    """For a wide screen and for a narrow one."""

    wide: bytes
    narrow: bytes


def row_ticks(rows: int, most: int) -> list[int]:
    ticks = MaxNLocator(most, integer=True, steps=[1, 2, 5, 10]).tick_values(0, rows)
    return [int(row) for row in ticks if 0 <= row <= rows]


def window_spans(trial: Trial) -> int:
    """How many spans of the timeline an accuracy is averaged over, so that it is neither noisy nor blurred."""
    spans = len(trial.scored)
    return int(np.clip(np.ceil(_LEAST_WINDOW / trial.scored.mean()), max(1, spans // 50), max(1, spans // 5)))


def accuracy_over_time(trial: Trial, noun: str, series: Sequence[str]) -> Plot:
    window, rows = np.ones(window_spans(trial)), trial.concepts.rows
    edges = np.minimum(np.arange(len(trial.scored) + 1) * trial.concepts.span, rows)
    scored = np.convolve(trial.scored, window, "same")
    scored = np.where(scored, scored, np.nan)
    shares = {name: np.convolve(hits, window, "same") / scored for name, hits in trial.hits().items() if name in series}

    def draw(axes: Axes, narrow: bool) -> None:
        _accuracies(axes, (edges[1:] + edges[:-1]) / 2, shares, "", narrow)
        axes.set_xticks(ticks := row_ticks(rows, 5), [f"{row:,}" for row in ticks])
        axes.set(xlabel=noun, xlim=(0, rows))

    return both_widths(draw)


def both_widths(draw: Callable[[Axes, bool], None]) -> Plot:
    """A plot over time."""
    return Plot(_svg(draw, _WIDE, 3.3, above=0.4), _svg(draw, _NARROW, 3.1, above=0.6))


def accuracy_by_rate(trials: Sequence[Trial]) -> Plot:
    scores, places = [trial.accuracies() for trial in trials], np.arange(len(trials), dtype=np.float64)
    shares = {name: np.array([score[name] for score in scores]) for name in SERIES}

    def draw(axes: Axes, narrow: bool) -> None:
        _accuracies(axes, places, shares, "o", narrow)
        rates, gap = [trial.schedule.label_every for trial in trials], "\n" if narrow else " "
        axes.set_xticks(places, [{0: "none", 1: "all"}.get(every, f"1 in{gap}{every:,}") for every in rates])
        axes.set_xlabel("" if narrow else "labels that the device gets")
        above = axes.secondary_xaxis("top")
        above.set_xticks(places, [f"{share:.{0 if narrow else 1}%}" for share in shares["model"]], color=BLUE)
        above.spines["top"].set_visible(False)
        above.tick_params(length=0, pad=7)

    return Plot(_svg(draw, _WIDE, 3.3, above=0.65), _svg(draw, _NARROW, 3.3, above=0.85))


def calibration(by_confidence: NDArray[np.int64]) -> Plot:
    """From the right and the wrong answers at each confidence."""
    levels, answers = np.linspace(0, 1, len(by_confidence)), by_confidence.sum(axis=1)
    bins = np.minimum(levels * _BINS, _BINS - 1).astype(np.intp)
    rows, right, claimed = (np.bincount(bins, own) for own in (answers, by_confidence[:, 0], answers * levels))
    rows, right, claimed = rows[rows > 0], right[rows > 0], claimed[rows > 0]

    def draw(axes: Axes, _: bool) -> None:
        axes.plot([0, 1], [0, 1], ":", color=SERIES["majority"][1], lw=1.2)
        axes.plot(claimed / rows, right / rows, color=BLUE, lw=1, alpha=0.5)
        axes.scatter(claimed / rows, right / rows, 4 + 300 * rows / rows.sum(), BLUE, linewidths=0, clip_on=False)
        axes.set(xlabel="confidence", ylabel="answers that were right", xlim=(0, 1), ylim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid()
        axes.set_axisbelow(True)

    svg = _svg(draw, _NARROW, 3.3, above=0.2)
    return Plot(svg, svg)


def _accuracies(
    axes: Axes, x: NDArray[np.float64], shares: dict[str, NDArray[np.float64]], marker: str, narrow: bool
) -> None:
    for depth, key in enumerate(key for key in SERIES if key in shares):
        name, colour, line = SERIES[key]
        width = (2.0 if key == "model" else 1.2) * (0.6 if narrow else 1)
        axes.plot(
            x, shares[key], marker + line, color=colour, label=name, lw=width, ms=4, zorder=9 - depth, clip_on=False
        )
    axes.set(ylabel="accuracy", ylim=(np.clip(axes.get_ylim()[0], 0, 0.9), 1))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y")
    axes.figure.legend(loc="upper center", ncols=2 if narrow else len(SERIES), borderaxespad=0)


def _svg(draw: Callable[[Axes, bool], None], width: float, height: float, above: float) -> bytes:
    with style.context(["default", _STYLE]):
        figure, svg, (left, right) = Figure((width, height)), io.BytesIO(), _MARGINS[width]
        figure.subplots_adjust(left, _BELOW / height, 1 - right, 1 - above / height)
        draw(figure.add_subplot(), width == _NARROW)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
