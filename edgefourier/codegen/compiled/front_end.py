"""A front end as straight lines of C: the splits and totals that an instant reaches, and a window's features."""

from collections.abc import Iterator

from edgefourier.signals import Band, Feature, FrontEnd, Reading, TotalKind

_UPDATES = {
    TotalKind.MAGNITUDE: "{total} += absolute({a});",
    TotalKind.TOGETHER: "{total} += absolute({a} + {b});",
    TotalKind.OPPOSED: "{total} += absolute({a} - {b});",
    TotalKind.SUM: "{total} += {a};",
    TotalKind.PEAK: "{total} = higher({total}, {a});",
    TotalKind.TROUGH: "{total} = higher({total}, -{a});",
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
    yield from ["(void)samples;", "(void)firsts;", "(void)tick;"] * (not front_end.splits)
    for level in sorted({band.level for band in front_end.splits}):
        splits = [(f"firsts[{at}]", band) for at, band in enumerate(front_end.splits) if band.level == level]
        yield from ("", f"if (!(tick & {1 << level})) {{")
        yield from (f"    {first} = {_name(band)};" for first, band in splits)
        yield from ("    return;", "}")
        yield from ["int32_t *totals = RUNNING(signal);"] * (level == 0)
        # Each total follows the split that completes its bands, so that few values are held at once.
        for first, band in splits:
            for child, sign in zip(band.children, "+-", strict=True):
                yield from [f"int32_t {_name(child)} = {first} {sign} {_name(band)};"] * (child in used)
            for at, total in enumerate(front_end.totals):
                if max(total.bands).parent == band:
                    a, b = map(_name, total.bands)
                    yield _UPDATES[total.kind].format(total=f"totals[{at}]", a=a, b=b)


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
