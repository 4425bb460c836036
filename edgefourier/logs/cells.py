"""What the text of one cell means: missing, a number or a word."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

_MISSING = {"", "?", "NA", "<NA>", "NaT", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}
_MISSING_IN_ANY_CASE = {"n/a", "nan", "-nan", "+nan", "null"}
_NO_READING = {"ovf", "-ovf", "unavailable", "unknown", "none", "nil", "undefined"}
_TRUTHS, _BITS = ("false", "true"), (0.0, 1.0)
_POINT_ZERO = re.compile(r"([-+]?\d+)\.0+")
_MEASURE = re.compile(r"([-+\N{MINUS SIGN}]?[\d.,]++(?:[eE][-+]?\d++)?+)\s?((?:[^\W\d_]|[%°])[^\s,.:]{0,7})")

_LABEL_NAME = re.compile(r"(?:.*[\W_])?(?:labels?|class(?:es)?|target)(?:[\W_].*)?", re.IGNORECASE)
_TIME_WORD = re.compile(r"t|ts|(?:date|up)?time(?:stamp)?|date|epoch|millis|micros|ticks?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d|\d{8}(?=[T_ ]\d)"
    rf"|(?:[a-z]{{3,9}},? )?(?:\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} +\d\d?,? \d+)"
)
_TIMESTAMP = re.compile(rf"(?:{_DATE})(?:[T_ ,:].*)?|(?:\d+ days? )?\d+:\d\d(?::\d\d.*| ?[ap]m|\.\d+)?", re.IGNORECASE)


def is_missing(text: str) -> bool:
    return text in _MISSING or text.lower() in _MISSING_IN_ANY_CASE


def is_no_reading(text: str) -> bool:
    """A word that boards and apps print in place of a number. Among other words it is a word like any other."""
    return text.strip().lower() in _NO_READING


def is_label(name: str) -> bool:
    """Whether a column is named like the label."""
    return _LABEL_NAME.fullmatch(name) is not None


def is_time(name: str) -> bool:
    return any(map(_TIME_WORD.fullmatch, name_words(name)))


def name_words(name: str) -> list[str]:
    """`time` and `ms`, of `timeMs` or `Time (ms)`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def is_value(text: str, decimal: str = ".") -> bool:
    """A number or a timestamp."""
    number = parse_number(text, decimal)
    return is_timestamp(text.strip()) if number is None else not math.isnan(number)


def is_word(text: str, decimal: str = ".") -> bool:
    """Neither a value nor missing."""
    return parse_number(text, decimal) is None and not is_timestamp(text.strip())


def is_timestamp(text: str) -> bool:
    """Whether the text has the shape of a date or a time. It is never parsed, so day and month need no order."""
    return _TIMESTAMP.fullmatch(text) is not None


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number in a cell, NaN if it is missing, or None for a word."""
    try:
        if float_may_read(text, decimal):
            return float(text.replace(decimal, ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        pass
    return math.nan if is_missing(text.strip()) else None


def unit_of(text: str, decimal: str) -> str:
    """What follows the number in `12.5 V` or `45%`; empty if the text is no such thing."""
    match = _MEASURE.fullmatch(text)
    return match[2] if match and parse_number(match[1], decimal) is not None else ""


def number_named(text: str) -> float | None:
    """The number that a class or category stands for. One that is called `NA` or `null` stands for none."""
    return None if is_missing(text) else parse_number(text)


def float_may_read(text: str, decimal: str) -> bool:
    """False where `float` would misread: `1_2` is not twelve, and beside decimal commas `1.234` may be thousands."""
    return "_" not in text and (decimal == "." or "." not in text)


def spell(value: object) -> str:
    """A value held in memory as a log would write it: 1.0 is `1`, and None is empty."""
    if isinstance(value, str):
        return value
    return "" if value is None else _without_point_zero(str(value))


def canonical(texts: Iterable[str]) -> tuple[str, ...]:
    """Distinct classes or categories in their fixed order: numbers by value, then words. `1.0` yields to `1`.

    Of those that differ only in how an accent or a space is encoded, one is kept.
    """
    distinct = {*{_plain(text): text for text in sorted(set(texts), reverse=True)}.values()}
    kept = (text for text in distinct if (short := _without_point_zero(text)) == text or short not in distinct)
    return tuple(sorted(kept, key=lambda text: (1, 0, text) if (n := number_named(text)) is None else (0, n, text)))


class Vocabulary:
    """Finds the number of a class or category from any spelling that can mean only that one."""

    def __init__(self, words: Sequence[str]) -> None:
        self._exact = {word: number for number, word in enumerate(words)}
        self._by_meaning: dict[float | str, int | None] = {}
        for number, meaning in enumerate(map(meaning_of, words)):
            self._by_meaning[meaning] = None if meaning in self._by_meaning else number
        for pair, other in (_TRUTHS, _BITS), (_BITS, _TRUTHS):
            if self._by_meaning.keys() == set(pair):
                self._by_meaning |= zip(other, [self._by_meaning[meaning] for meaning in pair], strict=True)

    def find(self, text: str) -> int | None:
        for spelling in text, _without_point_zero(text):
            if spelling in self._exact:
                return self._exact[spelling]
        return self._by_meaning.get(meaning_of(text))


def mark(text: str) -> int:
    """A 64-bit number for a group or a recording, which is the same in any log or process."""
    spelling = "" if is_missing(text) else composed(_without_point_zero(text))
    return int.from_bytes(hashlib.blake2b(spelling.encode(errors="replace"), digest_size=8).digest(), signed=True)


def composed(text: str) -> str:
    """An accented letter as one character, where macOS writes two."""
    return unicodedata.normalize("NFC", text)


def _plain(text: str) -> str:
    return composed(text).replace("\N{NO-BREAK SPACE}", " ")


def _without_point_zero(text: str) -> str:
    return match[1] if (match := _POINT_ZERO.fullmatch(text)) else text


def meaning_of(text: str) -> float | str:
    """What survives a trip through a spreadsheet or a data frame, or a slip in typing."""
    number = parse_number(text)
    # Past 2**53, different serial numbers are the same float.
    if number is not None and abs(number) < 2**53:
        return number
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")
