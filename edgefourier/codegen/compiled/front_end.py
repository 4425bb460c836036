"""A front end as straight lines of C: the splits and totals that an instant reaches, and a window's features."""

from collections.abc import Iterator

from edgefourier.signals import Band, Feature, FrontEnd, Reading, TotalKind
from edgefourier.signals.bank import TAPS

_UPDATES = {
    TotalKind.MAGNITUDE: "{total} += absolute({a});",
    TotalKind.TOGETHER: "{total} += absolute({a} + {b});",
    TotalKind.OPPOSED: "{total} += absolute({a} - {b});",
    TotalKind.SUM: "{total} += {a};",
    TotalKind.PEAK: "{total} = higher({total}, {a});",
    TotalKind.TROUGH: "{total} = higher({total}, -{a});",
    TotalKind.ABOVE: "{total} += {a} > {cut};",
}


def _name(band: Band) -> str:
    path = "".join("sd"[band.path >> bit & 1] for bit in reversed(range(band.level)))
    return f"c{band.channel}_{path}" if path else f"samples[{band.channel}]"


def fold(front_end: FrontEnd) -> Iterator[str]:
    """The body of the function that takes an instant."""
    used = {*front_end.splits, *(band for total in front_end.totals for band in total.bands)}
    yield "front_end *signal = FRONT_END(ef);"
    yield "int32_t *firsts = BANDS(signal);"
    yield "unsigned tick = signal->tick;"
    yield "int32_t *totals = RUNNING(signal);"
    yield from ["(void)tick;"] * (not front_end.splits)
    yield from (line for band in front_end.filters if band.level == 0 for line in _filter(band, front_end))
    for level in sorted({band.level for band in front_end.splits}):
        splits = [(f"firsts[{at}]", band) for at, band in enumerate(front_end.splits) if band.level == level]
        yield from ("", f"if (!(tick & {1 << level})) {{")
        yield from (f"    {first} = {_name(band)};" for first, band in splits)
        yield from ("    return;", "}")
        # Each total follows the split that completes its bands, so that few values are held at once.
        for first, band in splits:
            for child, sign in zip(band.children, "+-", strict=True):
                yield from [f"int32_t {_name(child)} = {first} {sign} {_name(band)};"] * (child in used)
            for at, total in enumerate(front_end.totals):
                if not total.walsh and max(total.bands).parent == band:
                    a, b = map(_name, total.bands)
                    yield _UPDATES[total.kind].format(total=f"totals[{at}]", a=a, b=b)
            for child in band.children:
                yield from _filter(child, front_end) if child in front_end.filters else ()


def _filter(band: Band, front_end: FrontEnd) -> Iterator[str]:
    """Take a band's new value, and total its responses. The histories follow the splits' first values."""
    history = f"firsts + {len(front_end.splits) + TAPS * front_end.filters.index(band)}"
    totals = [(at, total) for at, total in enumerate(front_end.totals) if total.walsh and total.band == band]
    yield f"shift_in({history}, {_name(band)});"
    yield "{" if front_end.framing.crosses_hops(band.level) else f"if (tick >= {(TAPS - 1) << band.level}) {{"
    for walsh in sorted({total.walsh for _, total in totals}):
        yield f"    int32_t walsh{walsh} = respond({history}, {walsh});"
    for at, total in totals:
        cut = "INT32_MIN" if total.cut == -(1 << 31) else f"INT32_C({total.cut})"
        yield "    " + _UPDATES[total.kind].format(total=f"totals[{at}]", a=f"walsh{total.walsh}", cut=cut)
    yield "}"


def make_row(front_end: FrontEnd) -> Iterator[str]:
    """The body of the function that makes a window's features."""
    edges = front_end.framing.edges

    def span(reading: Reading) -> range:
        return range(edges.index(reading.start), edges.index(reading.stop))

    def read(reading: Reading) -> str:
        total, extreme, joined = front_end.totals.index(reading.total), int(reading.total.is_extreme), "0"
        for number in span(reading):
            joined = f"join({joined}, slice{number}[{total}], {extreme})"
        return f"reading_of({joined}, {extreme})"

    def value(feature: Feature) -> str:
        if not feature.logarithmic:
            return read(feature.reading)
        return " -\n                     ".join(f"log_magnitude({read(reading)})" for reading in feature.readings)

    slices = {number for feature in front_end.features for reading in feature.readings for number in span(reading)}
    yield from (f"const volatile int32_t *slice{at} = slice_at(ef, slot, {at});" for at in sorted(slices))
    yield ""
    yield from (f"row[{at}] = feature_of({value(feature)});" for at, feature in enumerate(front_end.features))
