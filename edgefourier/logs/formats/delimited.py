"""CSV and its kin, and captures from a serial port."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from edgefourier.logs.captures.head import find_shape
from edgefourier.logs.captures.noise import Noise
from edgefourier.logs.captures.shape import Shape
from edgefourier.logs.captures.syntax import COMMENT, OPEN_QUOTE
from edgefourier.logs.captures.text import DAMAGE, MAX_LINE, Text, count_lines, marked, split_lines
from edgefourier.logs.chunks import Chunk, ColumnKind, Reader
from edgefourier.logs.formats import arrow

_TOTALS = re.compile(r"(?:grand )?(?:totals?|sum)\b", re.IGNORECASE)
_INFLUX = ("result", "table", "_measurement")


def open_delimited(text: Text, shape: Shape | None = None) -> Reader:
    shape, dropped, rates = shape or find_shape(text), dict[str, int](), dict[str, float]()
    own = _INFLUX if shape.columns[:3] == ("", "result", "table") else ()
    return Reader(
        name=text.name,
        columns=shape.columns,
        named=shape.named,
        declared={at: ColumnKind.BOOKKEEPING for at, name in enumerate(shape.columns) if name in own},
        unit="line",
        printed=True,
        costly=True,
        is_live=text.live,
        chunks=partial(_chunks, text, shape, dropped, rates),
        dropped=dropped,
        rates=rates,
    )


def open_together(first: Text, names: Sequence[str], contents: Sequence[bytes]) -> Reader | None:
    """Small files as one, if all have the first's header and then only rows of its shape. They are parsed at one go."""
    shape = find_shape(first)
    header = contents[0][: contents[0].find(b"\n") + 1] * (shape.first_line - 1)
    if shape.header_line > 1 or shape.first_line > 2 or not all(data.startswith(header) for data in contents):
        return None
    if first.options.labelled and not all(data.endswith(b"\n") for data in contents):
        return None  # A label may be cut short.
    bodies = [data[len(header) :] + b"\n" * (not data.endswith(b"\n")) for data in contents]
    text = marked(b"".join(bodies).replace(b"\r\n", b"\n").decode(errors="surrogateescape"))
    before = np.cumsum([0, *(body.count(b"\n") for body in bodies)])
    noise = Noise(first, shape)
    if "\r" in text or not (whole := _at_one_go(1, text, (), noise)) or _totals(whole):
        return None
    files = np.searchsorted(before, whole.places) - 1

    def chunks(verbatim: Collection[int]) -> Iterator[Chunk]:
        is_spelt = not set(verbatim).isdisjoint(shape.numeric)
        again = _at_one_go(1, text, verbatim, Noise(first, shape)) if is_spelt else None
        yield replace(again or whole, files=files, marks=noise.marks)

    origins = tuple(zip(names, (before[:-1] - bool(header)).tolist(), strict=True))
    rates = {names[int(np.searchsorted(before, line)) - 1]: rate for line, rate in noise.rates.items()}
    return replace(open_delimited(first, shape), chunks=chunks, files=origins, dropped=noise.lines, rates=rates)


def _chunks(
    source: Text, shape: Shape, dropped: dict[str, int], rates: dict[str, float], verbatim: Collection[int]
) -> Iterator[Chunk]:
    """Arrow parses each run of lines that has no noise, and the others are cleaned line by line."""
    noise, rows, first, rest = Noise(source, shape), 0, shape.first_line, ""
    # Each chunk has a cost for each column, so a wide log is read in larger ones.
    for start, text in source.batches(shape.cells // 512 * MAX_LINE):
        if (above := shape.first_line - start) > 0:
            lines = text.split("\n", above)
            noise.add_title(start, [f"{line}\n" for line in lines[: max(0, shape.header_line - start)]])
            text = "".join(lines[above:])
        text, rest = rest + text, ""
        if (chunk := _at_one_go(first, text, verbatim, noise)) is None:
            chunk, rest = noise.sift(first, split_lines(text))
        rates.update({f"{source.name}, line {line},": rate for line, rate in noise.rates.items()})
        if chunk:
            if (totals := _totals(chunk)) and (last := chunk.texts(0)[-1]) in totals and chunk.counts(0)[last] == 1:
                raise source.bad_row(int(chunk.places[-1]), "this looks like a row of totals")
            marks = [mark for mark in noise.marks if mark[0] < chunk.places[-1]]
            del noise.marks[: len(marks)]
            yield replace(chunk, marks=marks)
        whole = isinstance(chunk.places, range)
        rows, first = rows + len(chunk), first + (len(chunk) if whole else count_lines(text) - count_lines(rest))
        if len(rest) > MAX_LINE:
            break
    if "\n" in rest:
        raise source.bad_row(first, OPEN_QUOTE)
    if rest:
        noise.add(first, rest, OPEN_QUOTE)
    noise.report(rows)
    dropped.update(noise.lines)


def _at_one_go(first: int, text: str, verbatim: Collection[int], noise: Noise) -> Chunk | None:
    """The rows, or None if the lines must be judged one by one."""
    shape, mark, numeric = noise.shape, noise.shape.syntax.mark, set(noise.shape.numeric).difference(verbatim)
    if not (text and numeric):
        return None
    text = shape.syntax.plain(text)
    # A blank line fails, or reads as a row of gaps.
    if (chunk := _parse(text, first, shape, numeric)) and not _has_blank_row(chunk, numeric):
        return chunk
    blank, header = f'{mark} \t\n"', f"{mark.join(shape.columns)}\n"
    kept = {at: line for at, line in enumerate(split_lines(text), first) if line.strip(blank) and line != header}
    comments = {at: line for at, line in kept.items() if COMMENT.match(line) and shape.fault(line.split(mark))}
    kept = {at: line for at, line in kept.items() if at not in comments}
    if not (kept and (chunk := _parse("".join(kept.values()), first, shape, numeric))):
        return None
    for number, line in comments.items():
        noise.add(number, line, "")
    return replace(chunk, places=np.array([*kept]))


def _parse(text: str, first: int, shape: Shape, numeric: set[int]) -> Chunk | None:
    width, quoted = len(shape.columns), '"' in text
    if DAMAGE in text or (quoted and text.count('"', text.rfind("\n", 0, -1) + 1) % 2):
        return None
    columns = arrow.parse(text, shape.syntax.mark, [at in numeric for at in range(shape.cells)], shape.decimal)
    if len(columns) < width or (quoted and len(columns[min(numeric)]) != count_lines(text)):
        return None
    chunk = Chunk(columns, range(first, first + len(columns[min(numeric)])), shape.decimal, not text.endswith("\n"))
    return None if any(any(chunk.counts(at)) for at in range(width, len(columns))) else chunk


def _totals(chunk: Chunk) -> list[str]:
    return [] if isinstance(chunk.columns[0], np.ndarray) else list(filter(_TOTALS.match, chunk.coded(0).words))


def _has_blank_row(chunk: Chunk, numeric: set[int]) -> bool:
    gaps = np.flatnonzero(np.isnan(chunk.numbers(min(numeric))[0]))
    return len(gaps) > 0 and len(reduce(lambda rows, at: rows[np.isnan(chunk.numbers(at)[0][rows])], numeric, gaps)) > 0
