"""The report's plots, as SVG. They hold numbers and fixed words only: users' text stays in the page's HTML."""

import io
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter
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
_WIDTH, _LEFT, _RIGHT, _BELOW = 10.0, 0.7, 0.25, 0.5  # inches; equal margins line the time axes up
_LEAST_WINDOW = 100


def window_spans(trial: Trial) -> int:
    """How many spans of the timeline an accuracy is averaged over, so that it is neither noisy nor blurred."""
    spans = len(trial.scored)
    return int(np.clip(np.ceil(_LEAST_WINDOW / trial.scored.mean()), max(1, spans // 50), max(1, spans // 5)))


def accuracy_over_time(trial: Trial) -> bytes:
    def draw(axes: Axes) -> None:
        window, edges = np.ones(window_spans(trial)), _edges(trial)
        scored = np.convolve(trial.scored, window, "same")
        scored = np.where(scored, scored, np.nan)
        shares = {name: np.convolve(hits, window, "same") / scored for name, hits in trial.hits().items()}
        _accuracies(axes, (edges[1:] + edges[:-1]) / 2, shares, marker="")
        _time_axis(axes, trial)

    return _svg(draw, height=3.3)


def concepts_over_time(trial: Trial) -> bytes:
    counts = trial.concepts.counts
    concepts = counts.shape[1]

    def draw(axes: Axes) -> None:
        shades = LinearSegmentedColormap.from_list("share", ["#f3f5f8", BLUE])
        extent = 0, len(counts) * trial.concepts.span, concepts - 0.5, -0.5
        shares = counts.T / counts.sum(axis=1)
        axes.imshow(shares, shades, vmin=0, vmax=1, aspect="auto", interpolation="none", extent=extent)
        axes.hlines(
            np.arange(1, concepts) - 0.5, 0, trial.concepts.rows, color="white", linewidth=min(3, 40 / concepts)
        )
        axes.set(ylabel="concept", yticks=range(0, concepts, -(-concepts // 20)))
        _time_axis(axes, trial)

    return _svg(draw, height=min(4.5, 0.9 + 0.22 * concepts), above=0.1)


def accuracy_by_rate(trials: Sequence[Trial]) -> bytes:
    def draw(axes: Axes) -> None:
        scores, places = [trial.accuracies() for trial in trials], np.arange(len(trials), dtype=np.float64)
        _accuracies(axes, places, {name: np.array([score[name] for score in scores]) for name in SERIES}, marker="o")
        rates = [trial.schedule.label_every for trial in trials]
        axes.set_xticks(places, [{0: "none", 1: "all"}.get(every, f"1 in {every:,}") for every in rates])
        axes.set_xlabel("labels that the device gets")
        above = axes.secondary_xaxis("top")
        above.set_xticks(places, [f"{score['model']:.1%}" for score in scores], color=BLUE)
        above.spines["top"].set_visible(False)
        above.tick_params(length=0, pad=7)

    return _svg(draw, height=3.3, above=0.65)


def _accuracies(axes: Axes, x: NDArray[np.float64], shares: dict[str, NDArray[np.float64]], marker: str) -> None:
    for depth, (key, (name, colour, line)) in enumerate(SERIES.items()):
        width = 2.0 if key == "model" else 1.2
        axes.plot(
            x, shares[key], marker + line, color=colour, label=name, lw=width, ms=4, zorder=9 - depth, clip_on=False
        )
    axes.set(ylabel="accuracy", ylim=(np.clip(axes.get_ylim()[0], 0, 0.9), 1))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y")
    axes.figure.legend(loc="upper center", ncols=len(SERIES), borderaxespad=0)


def _edges(trial: Trial) -> NDArray[np.int64]:
    return np.minimum(np.arange(len(trial.scored) + 1) * trial.concepts.span, trial.concepts.rows)


def _time_axis(axes: Axes, trial: Trial) -> None:
    axes.set(xlabel="row", xlim=(0, trial.concepts.rows))
    axes.xaxis.set_major_locator(MaxNLocator(9, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda row, _: f"{row:,.0f}"))


def _svg(draw: Callable[[Axes], None], height: float, above: float = 0.4) -> bytes:
    with style.context(["default", _STYLE]):
        figure, svg = Figure((_WIDTH, height)), io.BytesIO()
        figure.subplots_adjust(_LEFT / _WIDTH, _BELOW / height, 1 - _RIGHT / _WIDTH, 1 - above / height)
        draw(figure.add_subplot())
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
