"""The features that `pack` chooses among."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, pairwise, product

import numpy as np
from numpy.typing import NDArray

from edgefourier.signals.bank import (
    TAPS,
    Band,
    Feature,
    Meter,
    Reading,
    Total,
    TotalKind,
    is_within_window,
    responses_before,
)
from edgefourier.signals.framing import MAX_SLICES, Framing
from edgefourier.signals.front_end import MAX_FILTER_LEVEL, MAX_RESPONSE_WINDOW

_WHOLE_TREE = 5  # levels, unless that makes more than _MOST_BANDS
_MOST_BANDS = 512
_DEEPEST = 8  # below the whole tree, only the lowest bands are split
_LOW_BANDS = 8
_LEAST_VALUES = 8  # in a window, for such a band
_FEW_CHANNELS = 2  # these leave room to follow narrow bands through time
_FEW_SHAPES = 3  # and these, to tell in which half of the window a shape lies
_NEIGHBOURS = 8  # a channel is paired with this many later ones, if there are not many more
_CUTS = 0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97  # the quantiles of a response that it is counted above
_CUT_SAMPLES = 1 << 17  # of a channel: enough to place those
_LEAST_COUNTED = 3  # responses in a span
_MOST_FILTERS = 32  # the widest are kept, since they run least often


def candidates(framing: Framing, channels: int) -> list[Feature]:
    """The features of bands, which need no data to place them."""
    depth = min(_WHOLE_TREE, framing.hop.bit_length() - 1, (_MOST_BANDS // channels).bit_length() - 2)
    octaves = range(1, min(_WHOLE_TREE, framing.hop.bit_length() - 1) + 1)
    spans, window = _spans(framing), framing.window
    features: list[Feature] = []
    for channel in range(channels):
        for band in _tree(channel, depth, framing):
            features += _levels(band, window)
            if band.path == 1 or (channels <= _FEW_CHANNELS and band.level <= depth and band.path < _LOW_BANDS):
                features += _courses(band, window, spans)
        features += _shapes(channel, octaves, window, spans)
    reach = max(1, _NEIGHBOURS**2 // channels)
    for first, second in combinations(range(channels), 2):
        if second - first <= reach:
            features += _pairs(first, second, octaves, window)
    return list(dict.fromkeys(feature for feature in features if feature.reading != feature.over))


def response_candidates(framing: Framing, windows: NDArray[np.int16]) -> list[Feature]:
    """The features of each channel's responses at each width, with cuts that suit these windows of samples."""
    count, _, channels = windows.shape
    meter = Meter(windows[:: count * framing.window // _CUT_SAMPLES + 1], framing)
    levels = [level for level in range(MAX_FILTER_LEVEL + 1) if _response_spans(level, framing, channels)]
    features: list[Feature] = []
    for level in levels[-max(_MOST_FILTERS // channels, 1) :]:
        spans = _response_spans(level, framing, channels)
        for band, walsh in product((Band(level, channel) for channel in range(channels)), range(1, TAPS)):
            responses = np.sort(meter.responses(band, walsh), axis=None)
            cuts = dict.fromkeys(int(responses[int(share * len(responses))]) for share in _CUTS)
            for span, held in spans.items():
                totals = [Total(kind, band, walsh=walsh) for kind in (TotalKind.PEAK, TotalKind.TROUGH)]
                if held >= _LEAST_COUNTED:
                    totals += (Total(TotalKind.ABOVE, band, walsh=walsh, cut=cut) for cut in cuts)
                features += (Feature(Reading(total, *span), logarithmic=False) for total in totals)
                if framing.window <= MAX_RESPONSE_WINDOW:
                    features.append(Feature(Reading(Total(TotalKind.MAGNITUDE, band, walsh=walsh), *span)))
    return features


def outline(framing: Framing, channels: int) -> list[Feature]:
    """A few of the candidates: each channel's loudness in each octave, its mean, and whether it comes in knocks."""
    deepest = min(_WHOLE_TREE, framing.hop.bit_length() - 1)
    levels = [level for level in (1, 3, 2, 4, 5) if level <= deepest]
    features = [Feature(_level(Band(level, at, 1), 0, framing.window)) for level in levels for at in range(channels)]
    sums = (Total(TotalKind.SUM, Band(min(2, deepest), at)) for at in range(channels))
    features[channels:channels] = (Feature(Reading(total, 0, framing.window), logarithmic=False) for total in sums)
    peaks = (Reading(Total(TotalKind.PEAK, Band(1, at, 1)), 0, framing.window) for at in range(channels))
    return features + [Feature(peak, over=_level(peak.total.band, 0, framing.window)) for peak in peaks]


def _spans(framing: Framing) -> list[tuple[int, int]]:
    """The window's halves and quarters, and its eighths if it is one event and not a part of a stream."""
    parts = 8 if framing.hops == 1 else 4
    while framing.slices < parts and 2 * framing.slices <= MAX_SLICES and framing.hop >> framing.cuts >= 8:
        framing = replace(framing, cuts=framing.cuts + 1)
    edges, spans = framing.edges, list[tuple[int, int]]()
    for count in 2, 4, 8:
        if count <= min(parts, framing.slices):
            spans += pairwise(edges[part * framing.slices // count] for part in range(count + 1))
    return spans


def _response_spans(level: int, framing: Framing, channels: int) -> dict[tuple[int, int], int]:
    """As much of the window as a level's responses cover and, with few channels, each half; with their counts."""
    parts, total = _spans(framing), Total(TotalKind.PEAK, Band(level, 0), walsh=1)
    edges = sorted({0, *(start for start, _ in parts)})
    starts = [at for at in edges if is_within_window(Reading(total, at, framing.window), framing)]
    if not starts:
        return {}
    spans = [(starts[0], framing.window)]
    if channels <= _FEW_SHAPES:
        spans += [(max(start, starts[0]), stop) for start, stop in parts[:2]]
    by_responses = {tuple(responses_before(at, level, framing) for at in span): span for span in reversed(spans)}
    return {span: last - first for (first, last), span in by_responses.items() if first < last}


def _tree(channel: int, depth: int, framing: Framing) -> Iterator[Band]:
    for level in range(1, min(_DEEPEST, framing.hop.bit_length() - 1) + 1):
        if level <= depth:
            yield from (Band(level, channel, path) for path in range(1 << level))
        elif framing.window >> level >= _LEAST_VALUES:
            yield from (Band(level, channel, path) for path in range(min(_LOW_BANDS, 1 << depth)))
        elif level <= _WHOLE_TREE:
            yield Band(level, channel, 1)


def _level(band: Band, start: int, stop: int) -> Reading:
    return Reading(Total(TotalKind.MAGNITUDE, band), start, stop)


def _neighbours(band: Band) -> Iterator[Band]:
    """The bands to set this one against, which takes out the loudness: the top octave, and its sibling."""
    yield Band(1, band.channel, 1)
    if band.path & 1 and band.path > 1:
        yield replace(band, path=band.path - 1)


def _levels(band: Band, window: int) -> Iterator[Feature]:
    own = _level(band, 0, window)
    yield Feature(own)
    yield from (Feature(own, over=_level(other, 0, window)) for other in _neighbours(band))
    if band.level > 1 and band.path:
        above = band.parent if band.path > 1 else replace(band, level=band.level - 1)
        yield Feature(own, over=_level(above, 0, window))


def _courses(band: Band, window: int, spans: list[tuple[int, int]]) -> Iterator[Feature]:
    """How a band goes in the course of the window, which gives a word or a gesture its order."""
    for start, stop in spans:
        if stop - start >> band.level:
            own = _level(band, start, stop)
            yield Feature(own, over=_level(band, 0, window))
            yield from (Feature(own, over=_level(other, start, stop)) for other in _neighbours(band))


def _shapes(channel: int, octaves: range, window: int, spans: list[tuple[int, int]]) -> Iterator[Feature]:
    """Where the signal lies, how far it goes, whether it rises as it falls, and whether it comes in knocks."""
    smooth = Band(min(2, octaves[-1]), channel)
    for start, stop in [(0, window), *spans]:
        yield Feature(Reading(Total(TotalKind.SUM, smooth), start, stop), logarithmic=False)
    for kind in TotalKind.PEAK, TotalKind.TROUGH:
        yield Feature(Reading(Total(kind, smooth), 0, window), logarithmic=False)
    for band in (Band(level, channel, 1) for level in octaves):
        peak, trough = (Reading(Total(kind, band), 0, window) for kind in (TotalKind.PEAK, TotalKind.TROUGH))
        yield Feature(peak, over=trough)
        yield from (Feature(extreme, over=_level(band, 0, window)) for extreme in (peak, trough))


def _pairs(first: int, second: int, octaves: range, window: int) -> Iterator[Feature]:
    """In each octave, which of two channels moves more, and whether they move together."""
    for a, b in ((Band(level, first, 1), Band(level, second, 1)) for level in octaves):
        together, opposed = (Reading(Total(kind, a, b), 0, window) for kind in (TotalKind.TOGETHER, TotalKind.OPPOSED))
        yield Feature(together, over=opposed)
        yield Feature(_level(a, 0, window), over=_level(b, 0, window))
