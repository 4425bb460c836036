"""Features as an engineer would name them."""

from edgefourier.signals.bank import Band, Feature, Reading, TotalKind
from edgefourier.signals.front_end import FrontEnd

_NOUNS = {TotalKind.MAGNITUDE: "level", TotalKind.SUM: "sum", TotalKind.PEAK: "peak", TotalKind.TROUGH: "trough"}


def describe(feature: Feature, front_end: FrontEnd) -> str:
    """Such as `log(ax 3.12-6.25 Hz level / ax 12.5-25 Hz level)`."""
    phrase = " / ".join(_reading(reading, front_end) for reading in feature.readings)
    return f"log({phrase})" if feature.logarithmic else phrase


def _reading(reading: Reading, front_end: FrontEnd) -> str:
    total, (band, partner) = reading.total, reading.total.bands
    whole = reading.stop - reading.start == front_end.framing.window
    span = "" if whole else f" in samples {reading.start + 1}-{reading.stop}"
    name, frequencies = _channel(band, front_end), _frequencies(band, front_end)
    if total.partner is not None:
        own = "" if band.path == partner.path else f" {_frequencies(partner, front_end)}"
        sign = "+" if total.kind is TotalKind.TOGETHER else "-"
        return f"({name} {sign} {_channel(partner, front_end)}{own}) {frequencies} level{span}"
    if total.kind is TotalKind.SUM and band.path == 0:
        return f"{name} sum{span}"
    return f"{name} {frequencies} {_NOUNS[total.kind]}{span}"


def _channel(band: Band, front_end: FrontEnd) -> str:
    return front_end.channels[band.channel].name or f"channel {band.channel}"


def _frequencies(band: Band, front_end: FrontEnd) -> str:
    """Where a band responds most. Its edges are soft."""
    low, parts = band.sequency, 2 << band.level
    if front_end.rate is None:
        return f"{low}-{low + 1}/{parts} of the rate"
    return "-".join(f"{float(f'{edge * front_end.rate / parts:.3g}'):g}" for edge in (low, low + 1)) + " Hz"
