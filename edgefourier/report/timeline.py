"""The timeline: a lane for each class and each concept. Its names are HTML, and its shapes stretch to any width."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from edgefourier.evaluation.details import Outcomes
from edgefourier.evaluation.trial import Trial
from edgefourier.report.markup import Html, tag
from edgefourier.report.plots import row_ticks

_TALL = 20  # steps from a lane's middle to its edge
_MOST_COLUMNS, _LEAST_ROWS = 256, 8
_ROOMY_LANES = 12


def timeline(
    classes: Sequence[object], concepts: Mapping[int, str], trial: Trial, outcomes: Outcomes, noun: str
) -> Html:
    """Truth rises from the middle of a class's lane and answers fall from it, so right answers mirror the truth."""
    line = trial.concepts
    spans = max(-(-len(line.counts) // _MOST_COLUMNS), min(_LEAST_ROWS // line.span, len(line.counts) // 64))
    starts = np.arange(0, len(line.counts), spans)
    active, truths, answers = (np.add.reduceat(own, starts) for own in (line.counts, trial.truths, outcomes.in_time))
    rows = active.sum(axis=1)
    edges, lanes = np.append(0, rows.cumsum()), []

    def lane(name: object, box: str, shapes: dict[str, NDArray[np.int64]], kind: str) -> None:
        paths = (
            tag("path", class_=key, d="".join(_bars(edges, own / rows))) for key, own in shapes.items() if own.any()
        )
        shape = tag("svg", *paths, viewBox=f"0 {-_TALL} {line.rows} {box}", preserveAspectRatio="none")
        lanes.append(tag("div", tag("span", name, title=name), shape, class_=f"lane {kind}"))

    for number, name in enumerate(classes):
        right, judged, every = answers[:, number].cumsum(axis=1).T
        truth = truths[:, number] if number < truths.shape[1] - 1 else 0 * rows
        if number < truths.shape[1] - 1 or every.any():
            lane(name, f"{2 * _TALL}", {"truth": truth, "unjudged": -every, "wrong": -judged, "right": -right}, "class")
    if truths[:, -1].any():
        lane("(no such class)", f"{2 * _TALL}", {"truth": truths[:, -1]}, "class")
    for number, name in concepts.items() if len(concepts) > 1 else ():
        lane(name, f"{_TALL}", {"active": active[:, number]}, "concept")
    keys = {"truth": "true", "right": "answered rightly", "wrong": "answered wrongly"}
    keys |= {"unjudged": "answered, with no label"} if answers[..., 2].any() else {}
    return framed_lanes(lanes, keys, line.rows, noun)


def framed_lanes(lanes: Sequence[Html], keys: dict[str, str], rows: int, noun: str) -> Html:
    """Under a legend that has the words for each kind of shape, and above an axis."""
    ticks = (tag("span", f"{row:,}", style=f"left:{row / rows:.2%}") for row in row_ticks(rows, 5))
    legend = tag("p", *(tag("span", tag("i", class_=key), words) for key, words in keys.items()), class_="legend")
    axis = tag("div", *ticks, class_="ticks"), tag("p", noun, class_="axis")
    return tag("div", legend, *lanes, *axis, class_="timeline crowded" if len(lanes) > _ROOMY_LANES else "timeline")


def _bars(edges: NDArray[np.int64], shares: NDArray[np.float64]) -> Iterator[str]:
    """A path that rises by each share, or falls by a negative one. Even one row in a column shows."""
    heights, at = (np.sign(shares) * np.ceil(_TALL * abs(shares))).astype(int).tolist(), 0
    yield "M0 0"
    for height, run in groupby(heights):
        at += len(list(run))
        yield f"V{-height}H{edges[at]}"
    yield "V0z"
