"""ARFF, dense and sparse, as Weka and MOA write it."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.text import DAMAGE, Text
from edgefourier.logs.chunks import Chunk, ColumnKind, Reader
from edgefourier.logs.schema import block_rows

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\s,{}%]+""")
_NEEDS_TOKENS = re.compile(r"""['"%{}\s]|,,|^,""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def open_arff(file: Text) -> Reader:
    names: list[str] = []
    omitted: list[str] = []  # What each column holds where a sparse row leaves it out: zero, or its first category.
    declared: dict[int, ColumnKind] = {}
    literal: set[str] = set()
    for number, line in _lines(file):
        keyword, *rest = _tokens(line) or [""]
        if keyword.lower() == "@data" and names:
            return Reader(
                name=file.name,
                columns=tuple(names),
                declared=declared,
                literal=frozenset(literal - {"?", ""}),
                unit="line",
                costly=True,
                chunks=partial(_chunks, file, number, omitted),
            )
        if keyword.lower() in ("", "@relation"):
            continue
        if keyword.lower() != "@attribute" or len(rest) < 2:
            raise file.error(number, "expected @attribute with a name and a type, or after those @data")
        name, kind, *values = rest
        if kind == "{":
            declared[len(names)] = ColumnKind.CATEGORY
            literal.update(map(_unquote, values))
        elif kind.lower() == "date":
            declared[len(names)] = ColumnKind.TIMESTAMP
        elif kind.lower() not in ("numeric", "real", "integer", "string"):
            raise file.error(number, f"cannot read type {kind!r}; use numeric, nominal, string or date attributes")
        names.append(_unquote(name).strip())
        omitted.append(_unquote(values[0]) if kind == "{" and values else "" if kind.lower() == "string" else "0")
    raise EdgefourierError(f"{file.name} has no @data line: it is empty, cut off or not ARFF")


def _lines(file: Text) -> Iterator[tuple[int, str]]:
    for number, line in file.lines():
        if DAMAGE in line:
            raise file.bad_row(number, file.not_text)
        yield number, line


def _chunks(file: Text, data_line: int, omitted: list[str], _: Collection[int]) -> Iterator[Chunk]:
    data = islice(_lines(file), data_line, None)
    while lines := dict(islice(data, block_rows(len(omitted)))):
        if rows := {number: row for number, line in lines.items() if (row := _row(file, number, line, omitted))}:
            open_ended = not lines[max(rows)].endswith(("\n", "}"))
            yield Chunk(list(zip(*rows.values(), strict=True)), list(rows), open_ended=open_ended)


def _row(file: Text, number: int, line: str, omitted: list[str]) -> list[str] | None:
    """None for a comment, a blank line or a last line that is cut off."""
    width, bare = len(omitted), line.rstrip().rstrip(",")
    if bare and not _NEEDS_TOKENS.search(bare) and len(cells := bare.split(",")) == width:
        return cells
    if not (tokens := _tokens(line)):
        return None
    if len(tokens) > 3 and tokens[-3] == "{":
        del tokens[-3:]  # The row's weight.
    if tokens[0] == "{" and tokens[-1] == "}":
        indices, values = tokens[1:-1:2], tokens[2:-1:2]
        if len(indices) != len(values) or not all(index.isdecimal() and int(index) < width for index in indices):
            raise file.bad_row(number, f"expected pairs of an index below {width} and a value")
        given = dict(zip(map(int, indices), map(_unquote, values), strict=True))
        return list(map(given.get, range(width), omitted))
    if tokens[0] != "{" and len(tokens) == width:
        return list(map(_unquote, tokens))
    if not line.endswith("\n") and (tokens[0] == "{" or len(tokens) < width):
        file.note_cut_off(number)
        return None
    problem = "no closing brace" if tokens[0] == "{" else f"expected {width} values, found {len(tokens)}"
    raise file.bad_row(number, problem)


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquote(token: str) -> str:
    if token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
