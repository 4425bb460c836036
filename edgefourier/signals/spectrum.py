"""Features for a log with no classes. Nothing says where a fault will show, so bands cover each whole spectrum."""

from collections.abc import Sequence

from edgefourier.signals.bank import Band, Feature, Reading, Total, TotalKind
from edgefourier.signals.framing import Framing

_LEAST_VALUES = 4  # of a band in a window; the magnitude of fewer is mostly noise
_TILT = 0.6  # a band's width goes as its frequency to this power: 0 would give equal bands, and 1 octaves


def spectrum(framing: Framing, channels: Sequence[int], bands: int) -> list[Feature]:
    """For each channel its mean, which stands for the lowest band, and the loudness of the others: `bands` at most."""
    features = []
    for band in (band for channel in channels for band in _bands(channel, bands, framing)):
        total = Total(TotalKind.MAGNITUDE if band.path else TotalKind.SUM, band)
        features.append(Feature(Reading(total, 0, framing.window), logarithmic=bool(band.path)))
    return features


def _bands(channel: int, count: int, framing: Framing) -> list[Band]:
    """From the lowest up. The one that is widest for its frequency is split, until there are enough."""
    bands = list(Band(0, channel).children)
    while len(bands) < count:
        deepest = min(framing.hop, framing.window // _LEAST_VALUES).bit_length() - 1
        if not (divisible := [band for band in bands if band.level < deepest]):
            break
        widest = max(divisible, key=lambda band: 2.0**-band.level / _middle(band) ** _TILT)
        bands = [band for band in bands if band != widest] + list(widest.children)
    return sorted(bands, key=_middle)


def _middle(band: Band) -> float:
    """As a share of half the rate."""
    return (band.sequency + 0.5) / 2.0**band.level
