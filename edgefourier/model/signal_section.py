"""A front end to the bytes of a model's signal section, and back."""

import struct
from itertools import pairwise
from typing import TYPE_CHECKING

from edgefourier.model.refusal import require
from edgefourier.signals import Band, Feature, Framing, FrontEnd, Reading, Total, TotalKind
from edgefourier.signals.bank import TAPS, is_within_window
from edgefourier.signals.framing import MAX_SLICES, MAX_WINDOW
from edgefourier.signals.front_end import (
    MAX_CHANNELS,
    MAX_COUNT,
    MAX_EXPONENT,
    MAX_FILTER_LEVEL,
    MAX_OFFSET,
    MAX_RESPONSE_WINDOW,
    Channel,
    total_order,
)

if TYPE_CHECKING:
    from edgefourier.model.packed import Model

_FRAMING = struct.Struct(">HBBB")
_INT32 = struct.Struct(">i")
_LOGARITHM, _RATIO = 4, 8
_KINDS = 8  # a total of responses has its Walsh function and its kind in one byte
_END = 255
_PAIRS = TotalKind.TOGETHER, TotalKind.OPPOSED
_OF_RESPONSES = TotalKind.MAGNITUDE, TotalKind.PEAK, TotalKind.TROUGH, TotalKind.ABOVE


def encode_front_end(front_end: FrontEnd, _: object = None) -> bytes:
    framing, edges = front_end.framing, front_end.framing.edges
    bands = _band_numbers(front_end)
    totals = {total: number for number, total in enumerate(front_end.totals)}
    fields = [channel.exponent % 256 for channel in front_end.channels]
    for level in sorted({band.level for band in front_end.splits}):
        splits = [bands[band] for band in front_end.splits if band.level == level]
        kept = [total for total in totals if total.band.level == level + 1 and not total.walsh]
        fields += [*splits, _END]
        fields += [field for total in kept for field in (total.kind, *(bands[band] for band in total.bands))]
        fields.append(_END)
    fields.append(_END)
    for feature in front_end.features:
        fields.append(_form(feature))
        for reading in feature.readings:
            fields += totals[reading.total], 16 * edges.index(reading.start) + edges.index(reading.stop) - 1
    return (
        _FRAMING.pack(framing.hop, framing.hops, framing.cuts, len(front_end.channels))
        + bytes(fields)
        + _trailer(front_end)
    )


def offsets_at(front_end: FrontEnd) -> int:
    """The place of the channels' offsets in the section, or 0 if it has none."""
    return 0 if front_end.clips_wild else len(encode_front_end(front_end)) - len(_trailer(front_end))


def decode_front_end(section: bytes, model: "Model") -> FrontEnd:
    """Accepts exactly the sections that C does. The channels have no names."""
    reader = _Reader(section)
    hop, hops, cuts, count = _FRAMING.unpack(reader.take(_FRAMING.size))
    fits = 1 <= hops << cuts <= MAX_SLICES and hop >> cuts > 0 and hop * hops <= MAX_WINDOW
    require(fits, "its window is out of range")
    exponents = struct.unpack(f"{count}b", reader.take(count))
    require(1 <= count <= MAX_CHANNELS and max(map(abs, exponents)) <= MAX_EXPONENT, "its channels are out of range")
    framing, (splits, totals) = Framing(hop * hops, hop, cuts), _levels(reader, count)
    records = [(form := reader.byte(), reader.take(4 if form & _RATIO else 2)) for _ in model.schema.inputs]
    clips_wild = reader.is_done
    offsets = (0,) * count if clips_wild else struct.unpack(f">{count}i", reader.take(4 * count))
    require(max(map(abs, offsets)) <= MAX_OFFSET, "its offsets are out of range")
    totals += _filters(reader, count, splits, framing)
    require(len(totals) <= MAX_COUNT, "it has too many totals")
    features = tuple(_feature(form, readings, totals, framing) for form, readings in records)
    channels = tuple(Channel("", exponent, offset) for exponent, offset in zip(exponents, offsets, strict=True))
    return FrontEnd(framing, channels, splits, totals, features, clips_wild=clips_wild)


def _band_numbers(front_end: FrontEnd) -> dict[Band, int]:
    bands = {band: number for number, band in enumerate(front_end.bands)}
    bands |= {Band(0, channel): channel for channel in range(len(front_end.channels))}
    return bands


def _trailer(front_end: FrontEnd) -> bytes:
    """The offsets and the filters, of which format 2 has neither."""
    bands, fields = _band_numbers(front_end), list[int]()
    if not front_end.clips_wild:
        fields += b"".join(_INT32.pack(channel.offset) for channel in front_end.channels)
    for band in front_end.filters:
        fields += band.level, bands[band]
        for total in (total for total in front_end.totals if total.walsh and total.band == band):
            fields.append(_KINDS * total.walsh + total.kind)
            fields += _INT32.pack(total.cut) * (total.kind is TotalKind.ABOVE)
        fields.append(_END)
    return bytes(fields)


class _Reader:
    def __init__(self, section: bytes) -> None:
        self._section, self.at = section, 0

    def take(self, count: int) -> bytes:
        self.at += count
        require(self.at <= len(self._section), "its front end is cut short")
        return self._section[self.at - count : self.at]

    def byte(self) -> int:
        return self.take(1)[0]

    @property
    def is_done(self) -> bool:
        return self.at == len(self._section)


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
                kind <= TotalKind.TROUGH and (first < second if kind in _PAIRS else first == second),
                "a total is invalid",
            )
            totals.append(
                Total(TotalKind(kind), band(first, level + 1), band(second, level + 1) if kind in _PAIRS else None)
            )
    ascending = all(a < b for a, b in pairwise(splits)) and all(a < b for a, b in pairwise(map(total_order, totals)))
    require(ascending, "its bands or totals are out of order")
    return tuple(splits), tuple(totals)


def _filters(reader: _Reader, channels: int, splits: tuple[Band, ...], framing: Framing) -> tuple[Total, ...]:
    """The totals of responses."""
    bands = {(0, channel): Band(0, channel) for channel in range(channels)}
    bands |= {(band.level, at): band for at, band in enumerate(child for own in splits for child in own.children)}
    filters: list[Band] = []
    totals: list[Total] = []
    while not reader.is_done:
        level, number = reader.take(2)
        require((level, number) in bands and level <= MAX_FILTER_LEVEL, "a filter reads a band that is not kept")
        filters.append(bands[level, number])
        for walsh, kind in (divmod(code, _KINDS) for code in iter(reader.byte, _END)):
            overflows = kind == TotalKind.MAGNITUDE and framing.window > MAX_RESPONSE_WINDOW
            require(kind in _OF_RESPONSES and 0 < walsh < TAPS and not overflows, "a total of responses is invalid")
            [cut] = _INT32.unpack(reader.take(4)) if kind == TotalKind.ABOVE else [0]
            totals.append(Total(TotalKind(kind), filters[-1], walsh=walsh, cut=cut))
        require(bool(totals) and totals[-1].band == filters[-1], "a filter has no totals")
    ascending = all(a < b for a, b in pairwise(filters)) and all(a < b for a, b in pairwise(map(total_order, totals)))
    require(ascending, "its filters or their totals are out of order")
    return tuple(totals)


def _feature(form: int, record: bytes, totals: tuple[Total, ...], framing: Framing) -> Feature:
    readings, edges = [], framing.edges
    for number, span in zip(record[::2], record[1::2], strict=True):
        first, last = divmod(span, 16)
        require(number < len(totals) and first <= last < framing.slices, "a feature reads what is not kept")
        readings.append(Reading(totals[number], edges[first], edges[last + 1]))
        require(is_within_window(readings[-1], framing), "a feature reads responses from before the window")
    feature = Feature(readings[0], form >= _LOGARITHM, *readings[1:])
    require(form == _form(feature), "a feature is of no known form")
    return feature
