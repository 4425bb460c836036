"""Which of a text's first lines names its columns, if any does."""

import re
from collections.abc import Sequence
from itertools import takewhile

from edgefourier.logs.captures.shape import Shape
from edgefourier.logs.captures.syntax import OPEN_QUOTE, Row, is_greeting, is_prose
from edgefourier.logs.captures.text import DAMAGE, Text
from edgefourier.logs.cells import is_label, is_no_reading, is_value, is_word, parse_number, unit_of
from edgefourier.logs.schema import DEFAULT_LABEL

_COLUMNS_JUDGED = 1000
_SETTING = re.compile(r".+: ?\w.*")


def find_header(
    text: Text, shape: Shape, rows: list[Row], sample: list[Sequence[str]], lines: Sequence[str]
) -> Row | None:
    """Of the lines down to the first row of numbers, the one with the most names, unless it is data.

    `sample` has some rows of data. Raise if a line could be either.
    """
    if text.options.header is False:
        return None
    spaced, filled = shape.syntax.separator == " " or shape.cells == 1, max(map(len, map(_trimmed, sample)))
    if len(rows[0].cells) == shape.cells - 1 > 0 and not spaced and all(map(is_word, rows[0].cells)):
        rows = [rows[0]._replace(cells=_one_more(rows[0].cells, sample, lines)), *rows[1:]]
    fitting = [row for row in rows if filled <= len(row.cells) and len(_trimmed(row.cells)) <= shape.cells]
    above = list(takewhile(lambda row: shape.is_title(row.cells) or shape.strays(row.cells), fitting))

    def is_message(cells: Sequence[str]) -> bool:
        """A banner's line can have as many words, or as many `name:value`, as a row has cells."""
        is_settings = all(map(_SETTING.fullmatch, cells)) and any(map(str.isdigit, "".join(cells)))
        is_sentence = is_prose(cells) if spaced else shape.syntax.separator == "," and is_greeting(cells)
        return not text.options.header and (is_settings or is_sentence)

    def merit(row: Row) -> tuple[int, int, int]:
        """Units stand below the names and leave cells empty; messages stand above them and have spaces."""
        names = {cell for cell in row.cells[-_COLUMNS_JUDGED:] if is_word(cell, shape.decimal)}
        return len(names), -len(re.findall("[ :]", "".join(row.cells))), row.line if spaced else -row.line

    candidates = [row for row in above if not (shape.is_title(row.cells) or is_message(row.cells))]
    best = max(candidates + fitting[len(above) :][:1], key=merit, default=fitting[0])
    below = [row.cells for row in fitting if row.line > best.line and row.cells != best.cells]
    if text.options.header or _is_header(text, best, below[: 2 * len(sample) + 10], shape.decimal):
        if DAMAGE in "".join(best.cells) or not best.last_line:
            raise text.bad_row(best.line, text.not_text if best.last_line else OPEN_QUOTE)
        return best._replace(cells=_trimmed(best.cells))
    if (place := rows.index(best)) and not spaced:
        line, _, cells = rows[place - 1]
        if len(cells) > max(2, shape.cells / 2) and all(map(is_word, cells)) and not is_message(cells):
            problem = f"this header names {len(cells)} columns, but the rows have {shape.cells} cells"
            raise text.error(line, f"{problem}; give it a name for each, or pass --skip-lines {line}")
    return None


def _is_header(text: Text, first: Row, body: list[Sequence[str]], decimal: str) -> bool:
    """Judged by the last columns, which hold the label."""
    start = max(0, len(first.cells) - _COLUMNS_JUDGED)
    values = [cell for cell in first.cells[start:] if is_value(cell, decimal)]
    words = [
        (cell, {row[at] for row in body if at < len(row)})
        for at, cell in enumerate(first.cells[start:], start)
        if is_word(cell, decimal) and not (values and is_no_reading(cell))
    ]
    recurring = sum(word in below or _has_unit_of(word, below, decimal) for word, below in words)
    above_values = sum(word not in below and any(is_value(cell, decimal) for cell in below) for word, below in words)
    # pandas writes 0,1,2 above the columns of a frame that has no names, but data may begin so too.
    numbered = len(values) > 2 and values == [str(position) for position in range(start, start + len(values))]
    if above_values > len(values) or (not values and 2 * recurring < len(words)):
        return True
    if numbered and words and not recurring:
        return True
    if recurring == len(words) and not numbered:
        return False
    raise text.error(first.line, "this could be column names or a row of data; pass --header or --no-header")


def _has_unit_of(word: str, below: set[str], decimal: str) -> bool:
    return bool(unit := unit_of(word, decimal)) and any(unit_of(cell, decimal) == unit for cell in below)


def _one_more(names: Sequence[str], rows: list[Sequence[str]], lines: Sequence[str]) -> Sequence[str]:
    """A header that is one name short, with the name that it lacks if the rows show which that is.

    R begins each row with a distinct name, which it quotes, and a sketch may print a label that its header leaves out.
    """
    first, last, ends_in_label = [row[0] for row in rows], {row[-1] for row in rows} - {""}, is_label(names[-1])
    alike = all(map(str.isdecimal, first)) or all(parse_number(name) is None for name in first)
    if alike and last and len(set(first)) == len(first) and (ends_in_label or "".join(lines[-1:]).startswith('"')):
        return ["", *names]
    is_classes = last and all(map(is_word, last)) and all(not is_word(row[-2]) for row in rows)
    return [*names, DEFAULT_LABEL] if is_classes and not ends_in_label and not is_greeting(names) else names


def _trimmed(cells: Sequence[str]) -> Sequence[str]:
    """Without the empty ones at the end."""
    return cells[: next((len(cells) - at for at, cell in enumerate(reversed(cells)) if cell), 0)]
