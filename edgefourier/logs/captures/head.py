"""The shape of a text's rows, which is the commonest among its first lines."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from math import isnan

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.header import find_header
from edgefourier.logs.captures.shape import Shape
from edgefourier.logs.captures.syntax import COMMENT, Syntax, commonest, find_syntax
from edgefourier.logs.captures.text import DAMAGE, Text
from edgefourier.logs.cells import parse_number
from edgefourier.logs.chunks import Names
from edgefourier.logs.schema import DEFAULT_LABEL, MAX_INPUTS, default_names

Head = list[tuple[int, str]]
"""Lines that are not blank, with their numbers."""

HEAD_LINES, _HEAD_CHARACTERS, _SAMPLE_CELLS = 400, 100_000, 2000
_DECIMAL_COMMA = re.compile(r"[-+]?(?:0,\d+|\d+,(?:\d\d?|\d{4,}))(?:[eE][-+]?\d+)?")


def _read_head(text: Text) -> Head:
    head: Head = []
    characters = 0
    for number, line in text.lines():
        if line.strip():
            head.append((number, line))
            characters += len(line)
        if len(head) == HEAD_LINES or (characters > _HEAD_CHARACTERS and len(head) > 10):
            break
    if not head:
        raise EdgefourierError(f"{text.name} is empty")
    damaged = [number for number, line in head if DAMAGE in line]
    if 2 * len(damaged) > len(head):
        raise text.bad_row(damaged[0], text.not_text)
    return head


def find_shape(text: Text, head: Head | None = None, syntax: Syntax | None = None) -> Shape:
    """From the text's first lines, unless others are given, and by the syntax that they share, unless it is known.

    Raise, naming the option that settles it, where they can be read in more than one way.
    """
    head = head or _read_head(text)
    numbers, lines = [number for number, _ in head], [line for _, line in head]
    syntax = syntax or find_syntax(lines, text.options.separator).with_unit(lines, labelled=text.options.labelled)
    if not (rows := [row._replace(cells=list(map(str.strip, row.cells))) for row in syntax.rows(numbers, lines)]):
        raise EdgefourierError(f"{text.name} is empty")
    voters = [row for row in rows if row.cells[1:] or not (syntax.keys[1:] or COMMENT.match(row.cells[0]))]
    cells, _ = commonest(len(row.cells) for row in voters or rows)
    if cells > 2 * MAX_INPUTS:
        raise EdgefourierError(f"{text.name} has {cells:,} columns, and the limit is {MAX_INPUTS:,} inputs")
    usual = [row for row in rows if len(row.cells) == cells]
    others = [row.cells for row in usual[1:] if row.cells != usual[0].cells or syntax.keys]
    sample = others[-max(3, _SAMPLE_CELLS // cells) :] or [usual[0].cells]
    decimal = _decimal(text, syntax, [row.cells for row in usual[:100]])
    numeric = [at for at, column in enumerate(zip(*sample, strict=True)) if _holds_numbers(column, decimal)]
    with_numbers = [row for row in sample if _holds_numbers([row[at] for at in numeric[:20]], decimal)] or sample
    words = frozenset(row[at] for at in set(range(cells)) - {*numeric} for row in with_numbers) - {""}
    shape = Shape(syntax, decimal, cells, default_names(cells), False, tuple(numeric), words)
    if syntax.keys:
        shape = _with_keys(shape, [line for line in lines if syntax.has_keys(line)][-1])
    if not shape.named and (header := find_header(text, shape, rows, sample, lines)):
        shape = replace(
            shape, columns=tuple(header.cells), named=True, header_line=header.line, first_line=header.last_line + 1
        )
    # A sketch that prints a separator after each value. After numbers, the column may be labels yet to come.
    is_trailing = not any(row.cells[-1] for row in usual) and (not text.options.labelled or cells - 2 not in numeric)
    if is_trailing and not shape.named:
        shape = replace(shape, columns=shape.columns[:-1])
    options = text.options
    stated = Names(shape.columns, text.name).find_all(
        [*options.numeric, *options.categorical, *options.ignore, *options.markers.values()]
    )
    shape = replace(shape, numeric=tuple(at for at in numeric if at not in stated and at < len(shape.columns)))
    if shape.first_line > 1:
        return shape
    first = next((row for row in usual if not (shape.fault(row.cells) or shape.is_title(row.cells))), usual[0])
    return replace(shape, header_line=first.line, first_line=first.line)


def _with_keys(shape: Shape, line: str) -> Shape:
    """The shape with its columns named by the line's keys, if most of them have one."""
    keys = shape.syntax.names(line)[: shape.cells]
    keys = keys[: len(keys) - line.rstrip(" \r\n").endswith(shape.syntax.separator)]
    if 2 * sum(map(bool, keys)) <= len(keys):
        return shape
    defaults = [*default_names(len(keys) - 1), DEFAULT_LABEL]
    return replace(shape, columns=tuple(key or name for key, name in zip(keys, defaults, strict=True)), named=True)


def _decimal(text: Text, syntax: Syntax, rows: list[Sequence[str]]) -> str:
    if (given := text.options.decimal) is not None:
        if given not in (".", ","):
            raise EdgefourierError(f"--decimal takes . or , and not {given!r}")
        return given
    cells = set() if syntax.separator == "," else {cell for row in rows for cell in row}
    has_points = any("." in cell and parse_number(cell) is not None for cell in cells)
    return "," if not has_points and any(map(_DECIMAL_COMMA.fullmatch, cells)) else "."


def _holds_numbers(cells: Sequence[str], decimal: str) -> bool:
    numbers = sum(number is not None and not isnan(number) for number in map(parse_number, cells, repeat(decimal)))
    return numbers > 0 and 2 * numbers >= sum(map(bool, cells))
