"""The terms that tell a moving signal from a still one, without which no event fires.

A classifier knows only the background that it was shown. These terms hold whatever that was.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Factor, Kind
from edgefourier.model.terms import TERM_MAX, positions
from edgefourier.signals import FrontEnd
from edgefourier.signals.bank import OCTAVE, Band, Feature, Reading, Total, TotalKind

MOST_FEATURES = 3
_DEEPEST = 4  # level of a band
_GENTLE = 0.02  # the quantile of the events' windows that is taken for the gentlest
_SLACK = OCTAVE  # an event may be half as strong as that
_QUIET = 0.1  # the quantile of the background that is taken for its stillest
_KNEE, _SHIFT = 140, 13  # a ramp that is straight for any logarithm, and rises by 16 for each octave


def motion_features(
    blank: FrontEnd, windows: NDArray[np.int16], y: NDArray[np.int32], background: int
) -> list[Feature]:
    """The loudness of a few bands, in one of which every class of event stands well above the stillest background."""
    levels = range(1, min(_DEEPEST, blank.framing.hop.bit_length() - 1) + 1)
    bands = (Band(level, channel, 1) for level in levels for channel in range(len(blank.channels)))
    features = [Feature(Reading(Total(TotalKind.MAGNITUDE, band), 0, blank.framing.window)) for band in bands]
    values = blank.measure(features, windows)
    margins = (values - _quiet(values, y == background)[:, None])[:, y != background]
    y, best, chosen = y[y != background], np.full(margins.shape[1], -np.inf), list[Feature]()
    for _ in range(min(MOST_FEATURES, len(blank.channels))):
        by_class = np.array([np.median(np.maximum(margins, best)[:, y == label], axis=1) for label in np.unique(y)])
        worth = by_class.min(axis=0) + (by_class.mean(axis=0) + margins.mean(axis=1)) / 4
        worth[[any(_channel(one) == _channel(other) for other in chosen) for one in features]] = -np.inf
        chosen.append(features[at := int(worth.argmax())])
        best = np.maximum(best, margins[at])
    return chosen


def motion_terms(
    rows: NDArray[np.float32], inputs: Sequence[int], y: NDArray[np.int32], background: int
) -> tuple[Factor, ...]:
    """A ramp on each of those features, which is above 0 from somewhat less movement than the gentlest event has."""
    values = rows[:, inputs].T
    quiet = _quiet(values, y == background)
    margin = np.quantile((values - quiet[:, None]).max(axis=0)[y != background], _GENTLE) - _SLACK
    origins = positions(np.maximum(quiet + margin, OCTAVE).astype(np.float32), _KNEE).tolist()
    return tuple(
        Factor(Kind.RAMP, at, origin, 0, TERM_MAX, _KNEE, _SHIFT) for at, origin in zip(inputs, origins, strict=True)
    )


def _quiet(values: NDArray[np.float32], is_background: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.asarray(np.quantile(values[:, is_background], _QUIET, axis=1), np.float64)


def _channel(feature: Feature) -> int:
    return feature.reading.total.band.channel
