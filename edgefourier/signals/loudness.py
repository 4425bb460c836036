"""A feature for each channel that says whether it moves at all. On a stuck one, ratios and levels can look usual."""

from edgefourier.signals.bank import Band, Feature, Reading, Total, TotalKind
from edgefourier.signals.front_end import FrontEnd


def loudness_features(front_end: FrontEnd) -> dict[int, int]:
    """For each channel that has one, the place of its first feature that is 0 where the channel is constant."""
    found: dict[int, int] = {}
    for at, feature in enumerate(front_end.features):
        if feature == _loudness(feature.reading.total, front_end) and _is_movement(feature.reading.total):
            found.setdefault(feature.reading.total.band.channel, at)
    return found


def with_loudness(front_end: FrontEnd) -> FrontEnd:
    """With such a feature for each channel in use: of a total that it keeps anyway, if any will do."""
    added = []
    for channel in sorted({*front_end.used_channels} - {*loudness_features(front_end)}):
        kept = (total for total in front_end.totals if total.band.channel == channel and _is_movement(total))
        added.append(_loudness(next(kept, Total(TotalKind.MAGNITUDE, Band(1, channel, 1))), front_end))
    return front_end.with_features([*front_end.features, *added])


def _is_movement(total: Total) -> bool:
    return total.kind is TotalKind.MAGNITUDE and not (total.holds_rest or total.walsh)


def _loudness(total: Total, front_end: FrontEnd) -> Feature:
    return Feature(Reading(total, 0, front_end.framing.window))
