"""A front end to the bytes of a model's signal section, and back."""

import struct
from itertools import pairwise
from typing import TYPE_CHECKING

from edgefourier.model.refusal import require
from edgefourier.signals import Band, Feature, Framing, FrontEnd, Reading, Total, TotalKind
from edgefourier.signals.framing import MAX_SLICES, MAX_WINDOW
from edgefourier.signals.front_end import MAX_CHANNELS, MAX_COUNT, MAX_EXPONENT, Channel, total_order

if TYPE_CHECKING:
    from edgefourier.model.packed import Model

_FRAMING = struct.Struct(">HBBB")
_LOGARITHM, _RATIO = 4, 8
_END = 255
_PAIRS = TotalKind.TOGETHER, TotalKind.OPPOSED


def encode_front_end(front_end: FrontEnd, _: object = None) -> bytes:
    framing, edges = front_end.framing, front_end.framing.edges
    bands = {band: number for number, band in enumerate(front_end.bands)}
    bands |= {Band(0, channel): channel for channel in range(len(front_end.channels))}
    totals = {total: number for number, total in enumerate(front_end.totals)}
    fields = [channel.exponent % 256 for channel in front_end.channels]
    for level in sorted({band.level for band in front_end.splits}):
        splits = [bands[band] for band in front_end.splits if band.level == level]
        kept = [total for total in totals if total.band.level == level + 1]
        fields += [*splits, _END]
        fields += [field for total in kept for field in (total.kind, *(bands[band] for band in total.bands))]
        fields.append(_END)
    fields.append(_END)
    for feature in front_end.features:
        fields.append(_form(feature))
        for reading in feature.readings:
            fields += totals[reading.total], 16 * edges.index(reading.start) + edges.index(reading.stop) - 1
    return _FRAMING.pack(framing.hop, framing.hops, framing.cuts, len(front_end.channels)) + bytes(fields)


def decode_front_end(section: bytes, model: "Model") -> FrontEnd:
    """Accepts exactly the sections that C does. The channels have no names."""
    reader = _Reader(section)
    hop, hops, cuts, count = _FRAMING.unpack(reader.take(_FRAMING.size))
    fits = 1 <= hops << cuts <= MAX_SLICES and hop >> cuts > 0 and hop * hops <= MAX_WINDOW
    require(fits, "its window is out of range")
    exponents = struct.unpack(f"{count}b", reader.take(count))
    require(1 <= count <= MAX_CHANNELS and max(map(abs, exponents)) <= MAX_EXPONENT, "its channels are out of range")
    framing, (splits, totals) = Framing(hop * hops, hop, cuts), _levels(reader, count)
    features = tuple(_feature(reader, totals, framing.edges) for _ in model.schema.inputs)
    require(reader.at == len(section), "bytes follow its last feature")
    return FrontEnd(framing, tuple(Channel("", exponent) for exponent in exponents), splits, totals, features)


class _Reader:
    def __init__(self, section: bytes) -> None:
        self._section, self.at = section, 0

    def take(self, count: int) -> bytes:
        self.at += count
        require(self.at <= len(self._section), "its front end is cut short")
        return self._section[self.at - count : self.at]

    def byte(self) -> int:
        return self.take(1)[0]


def _form(feature: Feature) -> int:
    form = _RATIO if feature.over else _LOGARITHM if feature.logarithmic else 0
    return form + sum(reading.total.is_extreme << place for place, reading in enumerate(feature.readings))


def _levels(reader: _Reader, channels: int) -> tuple[tuple[Band, ...], tuple[Total, ...]]:
    bands: list[Band] = []
    splits: list[Band] = []
    totals: list[Total] = []

    def band(number: int, level: int) -> Band:
        known = number < len(bands) and bands[number].level == level if level else number < channels
        require(known, "it reads a band that is not of the right level")
        return bands[number] if level else Band(0, number)

    while numbers := list(iter(reader.byte, _END)):
        level = bands[-1].level if bands else 0
        splits += (own := [band(number, level) for number in numbers])
        bands += [child for parent in own for child in parent.children]
        require(len(bands) <= MAX_COUNT, "it has too many bands")
        for kind in iter(reader.byte, _END):
            first, second = reader.take(2)
            require(
                kind <= max(TotalKind) and (first < second if kind in _PAIRS else first == second), "a total is invalid"
            )
            totals.append(
                Total(TotalKind(kind), band(first, level + 1), band(second, level + 1) if kind in _PAIRS else None)
            )
    require(len(totals) <= MAX_COUNT, "it has too many totals")
    ascending = all(a < b for a, b in pairwise(splits)) and all(a < b for a, b in pairwise(map(total_order, totals)))
    require(ascending, "its bands or totals are out of order")
    return tuple(splits), tuple(totals)


def _feature(reader: _Reader, totals: tuple[Total, ...], edges: list[int]) -> Feature:
    def reading() -> Reading:
        number, (first, last) = reader.byte(), divmod(reader.byte(), 16)
        require(number < len(totals) and first <= last < len(edges) - 1, "a feature reads what is not kept")
        return Reading(totals[number], edges[first], edges[last + 1])

    form = reader.byte()
    feature = Feature(reading(), form >= _LOGARITHM, reading() if form & _RATIO else None)
    require(form == _form(feature), "a feature is of no known form")
    return feature
