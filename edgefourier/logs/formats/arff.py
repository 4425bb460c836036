"""ARFF, dense and sparse, as Weka and MOA write it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.text import DAMAGE, Text, split_lines
from edgefourier.logs.chunks import Chunk, ColumnKind, Reader
from edgefourier.logs.schema import block_rows

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\s,{}%]+""")
_NEEDS_TOKENS = re.compile(r"""['"%{}\s]|,,|^,""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def open_arff(file: Text) -> Reader:
    names: list[str] = []
    omitted: list[str] = []
    declared: dict[int, ColumnKind] = {}
    literal: set[str] = set()
    for number, line in file.lines():
        if DAMAGE in line:
            raise file.bad_row(number, file.not_text)
        keyword, *rest = _tokens(line) or [""]
        if keyword.lower() == "@data" and names:
            rows = _Rows(file, number, tuple(omitted))
            return Reader(
                name=file.name,
                columns=tuple(names),
                declared=declared,
                literal=frozenset(literal - {"?", ""}),
                unit="line",
                costly=True,
                chunks=rows.chunks,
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


@dataclass(frozen=True)
class _Rows:
    file: Text
    data_line: int
    omitted: tuple[str, ...]
    """What each column holds where a sparse row leaves it out: zero, or the first category declared."""

    def chunks(self, verbatim: Collection[int]) -> Iterator[Chunk]:
        step = block_rows(len(self.omitted))
        for first, text in self.file.batches():
            batch = split_lines(text)
            for start in range(max(0, self.data_line + 1 - first), len(batch), step):
                lines = dict(enumerate(batch[start : start + step], first + start))
                rows = {number: row for number, line in lines.items() if (row := self._row(number, line))}
                if rows:
                    open_ended = not lines[max(rows)].endswith(("\n", "}"))
                    yield Chunk(list(zip(*rows.values(), strict=True)), list(rows), open_ended=open_ended)

    def _row(self, number: int, line: str) -> list[str] | None:
        """None for a comment, a blank line or a last line that is cut off."""
        if DAMAGE in line:
            raise self.file.bad_row(number, self.file.not_text)
        width, bare = len(self.omitted), line.rstrip().rstrip(",")
        if bare and not _NEEDS_TOKENS.search(bare) and len(cells := bare.split(",")) == width:
            return cells
        tokens = _tokens(line)
        if not tokens:
            return None
        if len(tokens) > 3 and tokens[-3] == "{":
            del tokens[-3:]  # The row's weight.
        if tokens[0] == "{" and tokens[-1] == "}":
            return self._sparse_row(number, tokens[1:-1])
        if tokens[0] != "{" and len(tokens) == width:
            return list(map(_unquote, tokens))
        if not line.endswith("\n") and (tokens[0] == "{" or len(tokens) < width):
            self.file.note_cut_off(number)
            return None
        problem = "no closing brace" if tokens[0] == "{" else f"expected {width} values, found {len(tokens)}"
        raise self.file.bad_row(number, problem)

    def _sparse_row(self, number: int, tokens: list[str]) -> list[str]:
        row = list(self.omitted)
        if len(tokens) % 2 or not all(index.isdecimal() and int(index) < len(row) for index in tokens[::2]):
            raise self.file.bad_row(number, f"expected pairs of an index below {len(row)} and a value")
        for index, value in zip(tokens[::2], tokens[1::2], strict=True):
            row[int(index)] = _unquote(value)
        return row


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquote(token: str) -> str:
    if token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
