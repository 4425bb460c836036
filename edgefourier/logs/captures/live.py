"""Lines as a board prints them. Their shape has to be told from the latest, since no one can wait for the commonest."""

import codecs
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.captures.head import HEAD_LINES, Head, find_shape
from edgefourier.logs.captures.shape import Shape
from edgefourier.logs.captures.syntax import find_syntax, is_prose
from edgefourier.logs.captures.text import DAMAGE, MAX_LINE, Text
from edgefourier.logs.cells import is_value, is_word
from edgefourier.logs.formats.delimited import open_delimited
from edgefourier.logs.formats.nanoedge import as_samples
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.reading import Numbering
from edgefourier.logs.schema import Log, Schema

AGREEING = 6
"""So many lines of numbers in a run are rows, and no banner."""


def whole_lines(data: Iterator[bytes], name: str, encoding: str) -> Iterator[str]:
    """For each part of data, the lines that it completes, if any; at last, what is left."""
    rest = ""
    try:
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("surrogateescape"), True)
        for part in data:
            *lines, rest = (rest + decoder.decode(part)).split("\n")
            if len(rest) > MAX_LINE:
                raise EdgefourierError(f"{name} has a line longer than the limit of {MAX_LINE:,} characters")
            # A quote that noise opened must not hold up the lines after it.
            yield "".join((line.replace('"', "") if line.count('"') % 2 else line) + "\n" for line in lines)
        yield rest + decoder.decode(b"", final=True)
    except (LookupError, UnicodeError) as error:
        raise EdgefourierError(f"cannot read {name}: {error}; check --encoding") from error


def latest_shape(text: Text, head: Head) -> tuple[Shape, int]:
    """The shape of the last line, under any line above that names its cells; and the run of such rows that it ends."""
    syntax = find_syntax([line for _, line in head[-1:]], text.options.separator)
    rows = list(syntax.rows(range(len(head)), [line for _, line in head]))
    if not rows:
        raise EdgefourierError(f"{text.name} is empty")
    alike = [row for row in rows if len(row.cells) == len(rows[-1].cells)]
    values = {row.line: sum(is_value(cell.replace(",", ".")) for cell in row.cells) for row in alike}
    enough = len(alike[-1].cells) / 2 if syntax.separator == " " else 1
    run = next((back for back, row in enumerate(reversed(rows)) if values.get(row.line, 0) < enough), len(rows))
    alike = [row for row in alike[:-1] if values[row.line] >= enough or not is_prose(row.cells)] + alike[-1:]
    header = text.options.header
    if header is None:
        header = len(alike) > 1 and not values[alike[0].line] and any(map(is_word, alike[0].cells))
    options = replace(text.options, header=header, separator=syntax.separator)
    return find_shape(Text(text.name, options), [head[row.line] for row in alike]), run


def open_stream(read: Callable[[], bytes], name: str, schema: Schema, options: ReadOptions) -> Log:
    """A log whose blocks come as its lines do, once. This waits for the first line that the schema can take."""
    if options.label_from or options.pattern:
        raise EdgefourierError(f"--label-from or --pattern needs a file, and {name} has no name")
    arriving, seen = whole_lines(iter(read, b""), name, options.encoding), list[str]()
    text, shape = Text(name, options, live=True).holding(seen), None
    for part in filter(None, arriving):
        seen[:] = ["".join(seen) + part]
        head = [(number, line) for number, line in text.lines() if line.strip() and DAMAGE not in line]
        ends = range(min(len(head), HEAD_LINES), 0, -1)[: min(AGREEING, part.count("\n") + 1)]
        shape = next(filter(None, (_fitting_shape(text, head[:end], schema) for end in ends)), None)
        if shape or seen[0].count("\n") > HEAD_LINES:
            break
    # If no line fits, the way that a file is read says why.
    return _log(text.holding(chain(seen, arriving)), shape or find_shape(text), schema)


def _log(text: Text, shape: Shape, schema: Schema) -> Log:
    return Numbering(as_samples(open_delimited(text, shape), text.options), schema, text.options)


def _fitting_shape(text: Text, head: Head, schema: Schema) -> Shape | None:
    """Raise if the lines are plainly rows, and do not fit."""
    (number, line), run = head[-1], 0
    alone = replace(text, options=replace(text.options, skip_lines="")).holding(["\n" * (number - 1) + line])
    try:
        with warnings.catch_warnings(action="ignore", category=EdgefourierWarning):
            shape, run = latest_shape(text, head)
            return shape if any(not np.isnan(block.x).all() for block in _log(alone, shape, schema).blocks()) else None
    except EdgefourierError:
        if run >= AGREEING:
            raise
        return None
