"""Features as an engineer would name them."""

from edgefourier.signals.bank import TAPS, Band, Feature, Reading, Total, TotalKind, signs
from edgefourier.signals.front_end import FrontEnd

_NOUNS = {TotalKind.MAGNITUDE: "level", TotalKind.SUM: "sum", TotalKind.PEAK: "peak", TotalKind.TROUGH: "trough"}


def describe(feature: Feature, front_end: FrontEnd) -> str:
    """Such as `log(ax 3.12-6.25 Hz level / ax 12.5-25 Hz level)`."""
    phrase = " / ".join(_reading(reading, front_end) for reading in feature.readings)
    return f"log({phrase})" if feature.logarithmic else phrase


def resting_channels(front_end: FrontEnd) -> list[str]:
    """The names of the channels whose resting level some feature depends on."""
    totals = {reading.total for feature in front_end.features for reading in feature.readings}
    bands = sorted(band for total in totals if total.holds_rest for band in total.bands)
    return list(dict.fromkeys(_channel(band, front_end) for band in sorted(bands, key=lambda band: band.channel)))


def _reading(reading: Reading, front_end: FrontEnd) -> str:
    total, (band, partner) = reading.total, reading.total.bands
    whole = reading.stop - reading.start == front_end.framing.window
    span = "" if whole else f" in samples {reading.start + 1}-{reading.stop}"
    name, frequencies = _channel(band, front_end), _frequencies(band, front_end)
    if total.walsh:
        return f"{name} {_response(total, front_end)}{span}"
    if total.partner is not None:
        own = "" if band.path == partner.path else f" {_frequencies(partner, front_end)}"
        sign = "+" if total.kind is TotalKind.TOGETHER else "-"
        return f"({name} {sign} {_channel(partner, front_end)}{own}) {frequencies} level{span}"
    if total.kind is TotalKind.SUM and band.path == 0:
        return f"{name} sum{span}"
    return f"{name} {frequencies} {_NOUNS[total.kind]}{span}"


def _response(total: Total, front_end: FrontEnd) -> str:
    """Such as `3.12-4.69 Hz shape ++----++ over 320 ms: count above 1.5`. A sign stands for an eighth of that time."""
    band, instants, rate = total.band, TAPS << total.band.level, front_end.rate
    words = f"shape {''.join('-+'[sign > 0] for sign in signs(total.walsh))} over "
    words += f"{instants} samples" if rate is None else f"{_rounded(1000 * instants / rate)} ms"
    if rate is not None or band.path:
        splits = int(f"{total.walsh:03b}"[::-1], 2)  # the function is that of three more splits
        words = f"{_frequencies(Band(band.level + 3, band.channel, band.path << 3 | splits), front_end)} {words}"
    if total.kind is not TotalKind.ABOVE:
        return f"{words}: {_NOUNS[total.kind]}"
    # A response adds half of its samples and subtracts the rest, so this is the gap between their means.
    gap = total.cut / (instants / 2) / 2.0 ** front_end.channels[band.channel].exponent
    return f"{words}: count above {_rounded(gap)}"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):g}"


def _channel(band: Band, front_end: FrontEnd) -> str:
    return front_end.channels[band.channel].name or f"channel {band.channel}"


def _frequencies(band: Band, front_end: FrontEnd) -> str:
    """Where a band responds most. Its edges are soft."""
    low, parts = band.sequency, 2 << band.level
    if front_end.rate is None:
        return f"{low}-{low + 1}/{parts} of the rate"
    return "-".join(_rounded(edge * front_end.rate / parts) for edge in (low, low + 1)) + " Hz"
