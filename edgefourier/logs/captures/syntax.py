"""How a line of text holds its cells: what separates them, and what a terminal or a sketch puts round them."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.text import DAMAGE, split_lines
from edgefourier.logs.cells import is_value

T = TypeVar("T", bound=Hashable)

OPEN_QUOTE = "a quote opens and is not closed"
COMMENT = re.compile('"?# ')

# The comma comes last and so loses ties: where another separator fits as well, commas are decimal marks.
_SEPARATORS = "\t;|,"
_TIME = r"(?:[\d/.-]+[ T])?\d+:\d\d:\d\d[\d.,:]*"
# The time as serial monitors add it, and the prefixes of ESP-IDF's and Zephyr's loggers.
_STAMP = re.compile(
    rf"^(?:{_TIME}(?: ?-?> ?|\t(?=[^\t,]*,[^\t,]*,[^\t]*$))"
    rf"|\[(?:{_TIME}| *\d+\.\d+)\] ?(?:<\w+> \w+: )?|(?:\x1b\[[\d;]*m)?[EWIDV] \(\d+\) [\w.-]+: )+"
    r"|\x1b\[0m"
)
# Several cells and then the only semicolon. `1,5;` is rather one number, and a label yet to come.
_TERMINATED = re.compile(r" *+(?![-+]?\d+,\d+;)[^;,\t| ]*+[,\t| ][^;]++; *$")
_TERMINATOR = re.compile("; *$")
_BRACKETS = re.compile(r"^[(\[{]([^()\[\]{}]*)[)\]}],? *$")
_IN_KEY = r'[^\s,;|:="]'
_PAIR = re.compile(
    rf'(?<![^,;|\s])("?)(?P<key>[^\W\d]{_IN_KEY}*+(?: (?!\d){_IN_KEY}++| \d+(?=: )){{0,3}})(?<![-+]\d\d)\1'
    r' *[:=]\s? *(?P<value>"[^"]*"|[^,;|\s]*)'
)
_SPACED_UNIT = re.compile(r"(?<=\d) (?:[^\W\d_]|[%°])[^\s,;|:=]{0,7}(?= *(?:[,;|\t]|$))")
# Only a word that is known for a unit, since any other at the end of a line may be a label.
_LAST_UNIT = re.compile(
    r"\d +([%°]\w*|(?:[cmk]?m|rad|deg|°)/[sh](?:\^?2|²|/s)?|[mkuµ]?[gTVAWN]|[CFK]|[hk]?Pa|k?Hz|[cm]?m"
    r"|deg|dps|rpm|ppm|lux|dB)\s*$"
)
_NUMBER = re.compile(r"(?<!\w)\d")
_PROSE = re.compile(r"[:.!?] *$|: |\.\.|\b(?:the|is|at|for|please|found|ready)\b", re.IGNORECASE)
_GREETING = re.compile(
    r"\b(?:please|ready|found|hello|welcome|connected|(?:start|boot|initiali[sz]|calibrat)(?:ed|ing)|v\d+\.\d+)\b",
    re.IGNORECASE,
)
_QUOTED = r'[^"]*+(?:""[^"]*+)*+'
_FEW_VALUES = 20


class Row(NamedTuple):
    line: int
    last_line: int
    """Later than `line` if a quoted cell holds line ends."""
    cells: Sequence[str]


@dataclass(frozen=True)
class Syntax:
    separator: str = ","
    stamped: bool = False
    """Each line begins with the time at which a terminal got it."""
    terminated: bool = False
    """Each line ends in a semicolon, which separates nothing."""
    bracketed: bool = False
    """As Python prints a tuple, or JSON an object."""
    keys: tuple[str, ...] = ()
    """Of `ax:0.5,ay:1.5`, as the Serial Plotter takes it."""
    unit: str = ""
    """Of `X: 0.5 Y: 9.8 m/s^2`, where the spaces would make a cell of it."""

    def with_unit(self, lines: list[str], labelled: bool) -> "Syntax":
        """With the unit that most of these lines end in. In lines that are `labelled`, one letter may be a class."""
        if self.separator != " " or not self.keys:
            return self
        found = [_LAST_UNIT.search(self._bare(line)) for line in lines if self.has_keys(line)]
        unit, count = commonest(match[1] if match else "" for match in found)
        is_class = labelled and len(unit) == 1 and unit.isalpha()
        return self if is_class or 2 * count <= len(found) else replace(self, unit=unit)

    def plain(self, text: str) -> str:
        """The lines as Arrow takes them. One with other keys, or with numbers and no keys, becomes a single cell."""
        if self.stamped or self.terminated or self.bracketed or self.keys:
            text = "".join(self._without_keys(self._bare(line)) for line in split_lines(text))
        if DAMAGE in text:
            text = "".join(line.replace('"', "") if DAMAGE in line else line for line in split_lines(text))
        if self.separator == " " and any(gap in f"\n{text}\n" for gap in ("  ", " \n", "\n ")):
            text = re.sub(r'(?m)("[^"\n]*")|^ +| +$|(?<= ) +', r"\1", text)
        elif self.separator != " " and '"' in text and ' "' in text:
            text = re.sub(rf'(?<![^{re.escape(self.separator)}\n]) *("(?:[^"\n]|"")*+"?)', r"\1", text)
        return text.replace(self.separator, self.mark)

    @property
    def mark(self) -> str:
        """The separator in plain lines."""
        return self.separator if self.separator.isascii() else "\x1f"

    def rows(self, numbers: Sequence[int], lines: Sequence[str]) -> Iterator[Row]:
        """Those that are not blank. If the last opens a quote that never closes, its `last_line` is 0.

        `csv.reader` splits alike, but refuses a long cell unless its limit is raised for the whole process.
        """
        mark, start = re.escape(self.mark), 0
        record = re.compile(rf'(?:[^"\n]+|(?<![^{mark}\n])"{_QUOTED}"?|")*+\n?')
        cell = re.compile(rf'{mark}(?:"({_QUOTED})"?)?([^{mark}\n]*)')
        for text in record.findall(self.plain("".join(line.removesuffix("\n") + "\n" for line in lines))):
            if '"' in text:
                cells = [quoted.replace('""', '"') + rest for quoted, rest in cell.findall(self.mark + text)]
            else:
                cells = text[:-1].split(self.mark)
            joined = "".join(cells)
            end = start + joined.count("\n")
            if joined.strip():
                yield Row(numbers[start], numbers[end] if end < len(numbers) else 0, cells)
            start = end + 1

    def closes_quote(self, line: str) -> bool:
        """Whether a quoted cell that runs into this line ends there as a cell should."""
        return re.match(rf'{_QUOTED}" *(?:{re.escape(self.mark)}|$)', self.plain(line)) is not None

    def has_keys(self, line: str) -> bool:
        return _keys(self._bare(line)) == self.keys

    def names(self, line: str) -> list[str | None]:
        """The key of each cell of a line that has the keys."""
        line = self._bare(line) if self.separator == " " else _SPACED_UNIT.sub("", self._bare(line))
        [row] = replace(self, keys=()).rows([1], [_PAIR.sub(r'"\g<key>"', line)])
        return [cell.strip() if cell.strip() in self.keys else None for cell in row.cells]

    def _bare(self, line: str) -> str:
        line = _STAMP.sub("", line) if self.stamped else line
        line = _TERMINATOR.sub("", line) if self.terminated else line
        if self.bracketed:
            line = _BRACKETS.sub(r"\1", line if '"' in line else line.replace("'", '"'))
        return re.sub(rf"(?<=\d) +{re.escape(self.unit)} *$", "", line) if self.unit else line

    def _without_keys(self, line: str) -> str:
        if not self.keys or not (_keys(line) or _NUMBER.search(line)):
            return line
        return _PAIR.sub(r"\g<value>", line) if _keys(line) == self.keys else "-" + "\n" * line.endswith("\n")


def find_syntax(lines: list[str], separator: str | None) -> Syntax:
    """That which most of these lines share."""

    def most(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(pattern.match(syntax._bare(line)) is not None for line in lines) > len(lines)

    lines = [line for line in lines if not COMMENT.match(line)] or lines or [""]
    syntax = Syntax()
    syntax = replace(syntax, stamped=most(_STAMP))
    syntax = replace(syntax, terminated=separator != ";" and most(_TERMINATED))
    syntax = replace(syntax, bracketed=most(_BRACKETS))
    syntax = replace(syntax, keys=_shared_keys(list(map(syntax._bare, lines))))
    if separator is None:
        return replace(syntax, separator=_separator([syntax._without_keys(syntax._bare(line)) for line in lines]))
    if separator not in ("tab", r"\t") and (len(separator) != 1 or separator in '"\r\n\0'):
        raise EdgefourierError(f"--separator takes one character or the word tab, not {separator!r}")
    return replace(syntax, separator=separator if len(separator) == 1 else "\t")


def commonest(values: Iterable[T]) -> tuple[T, int]:
    """With its count. A tie goes to the one that came later, as rows do after a title."""
    return max(reversed(Counter(values).items()), key=lambda item: item[1])


def is_prose(cells: Sequence[str]) -> bool:
    """Written as a message is, and as names are not."""
    return _PROSE.search(" ".join(cells)) is not None


def is_greeting(cells: Sequence[str]) -> bool:
    """As a board says at its start, with commas in it. Names are nouns, and one that is `ready` stands alone."""
    return cells[-1].endswith(("...", "!")) or any(" " in cell and _GREETING.search(cell) for cell in cells)


def _keys(line: str) -> tuple[str, ...]:
    return tuple(pair["key"] for pair in _PAIR.finditer(line)) if ":" in line or "=" in line else ()


def _shared_keys(lines: list[str]) -> tuple[str, ...]:
    found = list(map(_keys, lines))
    keys, count = commonest(found)
    if not keys or 3 * count <= len(lines):
        return ()
    keyed = [line for line, own in zip(lines, found, strict=True) if own == keys]
    numbers = {pair["value"] for line in keyed for pair in _PAIR.finditer(line) if is_value(pair["value"])}
    # Under a header, `gear:2` is a category, and `rpm=900` in some rows a remark.
    separator, first = _separator(keyed), found.index(keys)
    above = [line for line, own in zip(lines[:first], found, strict=False) if not own]
    is_headed = any(0 < line.count(separator) == keyed[0].count(separator) for line in above)
    is_reading = len(numbers) > _FEW_VALUES and count >= 0.9 * (len(lines) - first)
    return keys if numbers and (is_reading or not is_headed or len(keys) > keyed[0].count(separator)) else ()


def _separator(lines: list[str]) -> str:
    # Neither what is quoted nor a tab that only pads a separator counts.
    bare = [re.sub(r'"[^"]*"|(?<=[,;])\t+', "", line) if '"' in line or "\t" in line else line for line in lines]
    counts: dict[str, float] = {separator: _agreeing(bare, separator) for separator in _SEPARATORS}
    if 2 * max(counts.values()) <= len(lines):
        # Spaces also stand in dates and messages, so they count for less, and only beside a number.
        numeric = [" ".join(words) for words in map(str.split, bare) if any(map(is_value, words))]
        counts[" "] = _agreeing(numeric, " ") / 2
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else ","


def _agreeing(lines: list[str], separator: str) -> int:
    return max(Counter(line.count(separator) for line in lines if separator in line).values(), default=0)
