"""A feature for each channel that says whether it moves at all. On a stuck one, ratios and levels can look usual."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from edgefourier.signals.bank import Band, Feature, Reading, Total, TotalKind
from edgefourier.signals.front_end import FrontEnd

_MOST_UNREAD = 3
_LEAST_SWING = 4  # counts; a slow reading that only flickers may well rest


def loudness_features(front_end: FrontEnd) -> dict[int, int]:
    """For each channel that has one, the place of its first feature that is 0 where the channel is constant."""
    found: dict[int, int] = {}
    for at, feature in enumerate(front_end.features):
        if feature == _loudness(feature.reading.total, front_end) and _is_movement(feature.reading.total):
            found.setdefault(feature.reading.total.band.channel, at)
    return found


def with_loudness(front_end: FrontEnd, others: Iterable[int] = ()) -> FrontEnd:
    """With such a feature for each channel in use, and for the `others`: of a total that it keeps anyway, if it can."""
    added = []
    for channel in sorted({*front_end.used_channels, *others} - {*loudness_features(front_end)}):
        kept = (total for total in front_end.totals if total.band.channel == channel and _is_movement(total))
        added.append(_loudness(next(kept, Total(TotalKind.MAGNITUDE, Band(1, channel, 1))), front_end))
    return front_end.with_features([*front_end.features, *added])


def lively_channels(front_end: FrontEnd, windows: NDArray[np.float32]) -> list[int]:
    """The channels that it does not read but that move in every window, as a sensor's other axes do.

    None if they are many, since each costs time for every sample.
    """
    unread = sorted({*range(len(front_end.channels))} - {*front_end.used_channels})
    swings = np.ptp(front_end.samples(windows)[:, :, unread].astype(np.int32), axis=1).min(axis=0)
    lively = [channel for channel, swing in zip(unread, swings.tolist(), strict=True) if swing >= _LEAST_SWING]
    return lively if len(lively) <= _MOST_UNREAD else []


def _is_movement(total: Total) -> bool:
    return total.kind is TotalKind.MAGNITUDE and not (total.holds_rest or total.walsh)


def _loudness(total: Total, front_end: FrontEnd) -> Feature:
    return Feature(Reading(total, 0, front_end.framing.window))
