"""Telling a log of raw samples from a log of features."""

import warnings

import numpy as np

from edgefourier.errors import EdgefourierWarning
from edgefourier.logs.schema import Block, Schema
from edgefourier.signals.front_end import MAX_CHANNELS

_LEAST_RUN = 48  # rows of one label, on average
USUAL_WINDOW = 128


def suggest_window(schema: Schema, rows: Block) -> None:
    """Warn if labels last, and the numeric inputs tell the classes no less by how they move than by their values.

    One of the first kind swings about much the same mean in every class, but faster in some. `rows` must mostly be
    consecutive.
    """
    numeric = [at for at, column in enumerate(schema.inputs) if column.name and not column.categories]
    run = len(rows) / (1 + np.count_nonzero(rows.y[1:] != rows.y[:-1]))
    if run < _LEAST_RUN or not 0 < len(numeric) <= MAX_CHANNELS:
        return
    classes = [rows.x[rows.y == label][:, numeric].astype(np.float64) for label in range(len(schema.classes))]
    classes = [x for own in classes if len(x := own[np.isfinite(own).all(axis=1)]) >= _LEAST_RUN]
    if len(classes) < 2:
        return
    means, spreads = np.array([x.mean(axis=0) for x in classes]), np.array([x.std(axis=0) for x in classes])
    steps = np.array([np.abs(np.diff(x, axis=0)).mean(axis=0) for x in classes])
    apart = np.ptp(means, axis=0) > spreads.max(axis=0)
    swinging = ~apart & (steps.max(axis=0) > 1.5 * steps.min(axis=0))
    if swinging.any() and swinging.sum() >= apart.sum():
        window = min(USUAL_WINDOW, 1 << int(run).bit_length() - 1)
        warnings.warn(
            "the rows look like raw samples, of which one alone says little: the classes differ in how the inputs "
            f"move, more than in their values; try --window {window}, or the rows that an event or a few cycles take",
            EdgefourierWarning,
            2,
        )
