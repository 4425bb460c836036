"""A few takes of each class, side by side and to one scale, so that a wrong label or a dead sensor stands out."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from edgefourier.report.markup import Html, tag

COLOURS = "#1f66b3", "#d9822b", "#2f9c7c", "#7a5fb0", "#c2452f", "#3d4554"
"""One for each channel that is drawn."""
_HEIGHT, _COLUMNS = 100, 128


def drawn_takes(
    classes: Sequence[object], channels: Sequence[str], takes: Mapping[int, Sequence[NDArray[np.float32]]]
) -> Html:
    """A row for each class. Each channel has its own scale, which is the same in every take."""
    every = np.concatenate([window for own in takes.values() for window in own]).astype(np.float64)
    least, spans = every.min(axis=0), np.ptp(every, axis=0)

    def drawing(window: NDArray[np.float32]) -> Html:
        depths = _HEIGHT * (1 - (window - least) / np.where(spans > 0, spans, 1))
        lines = (
            tag("polyline", points=_points(own), stroke=colour) for own, colour in zip(depths.T, COLOURS, strict=False)
        )
        return tag("svg", *lines, viewBox=f"0 -4 {len(window) - 1} {_HEIGHT + 8}", preserveAspectRatio="none")

    keys = (
        tag("span", tag("i", style=f"background:{colour}"), f"{name}: {low:.4g} to {low + span:.4g}")
        for name, colour, low, span in zip(channels, COLOURS, least, spans, strict=False)
    )
    rows = (tag("div", tag("span", classes[at], title=classes[at]), *map(drawing, own)) for at, own in takes.items())
    return tag("div", tag("p", *keys, class_="legend"), *rows, class_="takes")


def _points(depths: NDArray[np.float64]) -> str:
    """Every sample or, of a long window, each column's least and greatest, so that no knock is lost."""
    columns = np.array_split(np.arange(len(depths)), min(_COLUMNS, len(depths)))
    places = sorted({int(own[pick(depths[own])]) for own in columns for pick in (np.argmin, np.argmax)})
    return " ".join(f"{at},{depths[at]:.0f}" for at in places)
