"""A bounded summary of one column, and the kind of column that it shows."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.cells import canonical, is_no_reading, is_time, is_timestamp, name_words, spell
from edgefourier.logs.chunks import Chunk, ColumnKind, Reader
from edgefourier.logs.schema import MAX_CATEGORIES
from edgefourier.text import listing

FEW = 20
"""Up to this many distinct numbers may be codes, and this many rows may show a pattern by chance."""

_ID_WORDS = {"id", "idx", "index", "row", "seq", "sequence", "unnamed"}
_CODE_WORDS = {"id", "uuid", "guid", "hash", "serial", "mac", "address", "key", "token", "session"}
_PACKET = re.compile(r"(?:0x)?(?:[\da-f]{2}){4,}|(?:0x)?[\da-f]{2}(?:[-: ](?:0x)?[\da-f]{2}){3,}", re.IGNORECASE)
_STRIDE = 16  # rows, over which a clock rises although its packets come out of order
_UNIX_TIME_2001 = 1e9
_TIMES_COMPARED = 100
_OTHER_NOTATION = re.compile(r"[-+]?(?:[\d.' ]*\d,[\d,.]*\d|\d*\.\d+)(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:([,.])\d{3}(?:\1\d{3})*[.,]\d+|(?:['\u2019\s]\d{3})+(?:[.,]\d+)?)")
_QUANTITY = re.compile(r"(?:\w+ ?[=:]|b')?[-+<>~$€£ ]*\d[\d.,'\s]*[^\d\s]{0,5}|0[xX][\da-fA-F]+")


@dataclass(frozen=True)
class Trend:
    """How a column's numbers move from one row to the next."""

    steps: int = 0
    rises: int = 0
    falls: int = 0
    counts_rows: bool = True
    """Every step is a rise by one."""

    def __add__(self, other: "Trend") -> "Trend":
        counts_rows = self.counts_rows and other.counts_rows
        return Trend(self.steps + other.steps, self.rises + other.rises, self.falls + other.falls, counts_rows)


@dataclass(frozen=True)
class ColumnSurvey:
    name: str
    declared: ColumnKind | None = None
    """The kind that the user or the format states."""
    numbers: int = 0
    levels: frozenset[float] = frozenset()
    """The distinct numbers, if they are few; else one more than a few, with the least."""
    trend: Trend = Trend()
    stride: Trend = Trend()
    """Of every sixteenth row."""
    words: int = 0
    vocabulary: Counter[str] = field(default_factory=Counter)
    """The rows of each word, up to one more than the limit on categories."""
    repeats: int = 0
    """Words that had already been seen in their chunk."""
    first_word: tuple[str, str] | None = None
    """Its place and its text."""
    unit: str = ""
    """That follows each of its numbers."""

    def __add__(self, other: "ColumnSurvey") -> "ColumnSurvey":
        if self.unit and other.unit and self.unit != other.unit:
            raise EdgefourierError(
                f"column {self.name!r} is in {self.unit!r} in one log and in {other.unit!r} in another; convert one"
            )
        vocabulary = self.vocabulary + other.vocabulary if other.words else self.vocabulary
        if len(vocabulary) > MAX_CATEGORIES:
            vocabulary = Counter({word: vocabulary[word] for word in sorted(vocabulary)[: MAX_CATEGORIES + 1]})
        return ColumnSurvey(
            self.name,
            self.declared or other.declared,
            self.numbers + other.numbers,
            frozenset(sorted(self.levels | other.levels)[: FEW + 1]),
            self.trend + other.trend,
            self.stride + other.stride,
            self.words + other.words,
            vocabulary,
            self.repeats + other.repeats,
            self.first_word or other.first_word,
            self.unit or other.unit,
        )

    @property
    def categories(self) -> tuple[str, ...]:
        return canonical([*self.vocabulary, *map(spell, self.levels)])

    def kind(self) -> ColumnKind:
        """Raise if the column could be of two kinds, or has too many categories."""
        only_gaps = all(map(is_no_reading, self.vocabulary)) and (self.numbers >= self.words or len(self.levels) > FEW)
        kind = self.declared or (self._kind_of_numbers() if only_gaps else self._kind_of_words())
        if kind is ColumnKind.CATEGORY and len(self.levels) > FEW:
            raise EdgefourierError(
                f"column {self.name!r} holds categories in one log and numbers in another; "
                f"pass --numeric {self.name!r} or --categorical {self.name!r}"
            )
        if kind is ColumnKind.CATEGORY and len(self.vocabulary) + len(self.levels) > MAX_CATEGORIES:
            raise EdgefourierError(
                f"column {self.name!r} has more than the limit of {MAX_CATEGORIES:,} categories; "
                f"group them or pass --ignore {self.name!r}"
            )
        return kind

    def follows_the_order(self, restarts: int) -> bool:
        """Whether its numbers only rise or only fall, but for so many restarts."""
        ways = [sorted((trend.rises, trend.falls)) for trend in (self.trend, self.stride)]
        ways = ways if self._is_shuffled_clock else ways[:1]
        return not self.declared and any(
            on >= max(FEW, 2 * restarts) and back <= min(restarts, on / 30) for back, on in ways
        )

    @property
    def _is_shuffled_clock(self) -> bool:
        """It rises over any few rows, and mostly from one to the next, as a noisy reading that creeps does not."""
        return self.stride.rises >= max(FEW, 0.95 * self.stride.steps) and self.trend.rises > 2 * self.trend.falls

    def _kind_of_numbers(self) -> ColumnKind:
        """A measurement may only rise too, so it takes an exact count, a telling name or Unix time to leave one out."""
        trend = self.stride if self._is_shuffled_clock and self.trend.falls > self.trend.rises / 20 else self.trend
        onward, back = max(trend.rises, trend.falls), min(trend.rises, trend.falls)
        # A clock or a counter starts again now and then, when the device does.
        if onward < FEW // 2 or back > onward / 20:
            return ColumnKind.NUMBER
        signs_of_time = is_time(self.name) + (min(self.levels) >= _UNIX_TIME_2001)
        rises_each_row = trend.rises >= 0.9 * trend.steps
        if signs_of_time + (onward >= 0.9 * trend.steps) >= 2:
            return ColumnKind.TIMESTAMP
        counts_rows = trend.counts_rows and trend.steps >= FEW
        is_named_so = rises_each_row and _ID_WORDS.intersection(name_words(self.name))
        return ColumnKind.ROW_ID if counts_rows or is_named_so else ColumnKind.NUMBER

    def _kind_of_words(self) -> ColumnKind:
        mostly_words = self.words > self.numbers
        if mostly_words and self._mostly(is_timestamp):
            return ColumnKind.TIMESTAMP
        many = len(self.vocabulary) > FEW
        if many and self._mostly(_PACKET.fullmatch) and _CODE_WORDS.isdisjoint(name_words(self.name)):
            raise EdgefourierError(
                f"column {self.name!r} holds packets in hexadecimal, such as {listing([min(self.vocabulary)])}; decode "
                f"them to a column for each channel, or pass --ignore {self.name!r}"
            )
        if not self._mostly(_OTHER_NOTATION.fullmatch) and mostly_words:
            quantities = _are_no_codes(self.vocabulary) and self._mostly(_is_quantity)
            if many and not quantities and self.repeats <= self.words / 10:
                return ColumnKind.FREE_TEXT
            if not quantities and len(self.levels) <= FEW:
                return ColumnKind.CATEGORY
        assert self.first_word is not None
        raise not_a_number(self.name, *self.first_word, also=f"--categorical {self.name!r} if it holds categories")

    def _mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(word)) for word in self.vocabulary) > len(self.vocabulary)


def extend(column: ColumnSurvey, reader: Reader, chunk: Chunk, at: int) -> ColumnSurvey:
    """The survey of column `at`, with one more chunk."""
    if column.declared is ColumnKind.TIMESTAMP and not column.trend.steps:
        return replace(column, trend=_trend_of_times(chunk, at))
    if column.declared is ColumnKind.CATEGORY:
        values, words = np.empty(0), Counter({word: n for word, n in chunk.counts(at).items() if reader.has(word)})
    elif column.declared in (None, ColumnKind.NUMBER):
        values, words = chunk.numbers(at, column.unit)
        is_first = reader.printed and not (column.numbers or column.words or column.unit)
        if is_first and (column.declared or _are_no_codes(words)) and (unit := chunk.shared_unit(values, words)):
            return extend(replace(column, unit=unit), reader, chunk, at)
    else:
        return column
    if column.declared is ColumnKind.NUMBER:
        return replace(column, numbers=column.numbers + int(np.isfinite(values).sum()))
    extended = column + _summarise(column.name, values, words, None if column.declared else chunk.files)
    if words and column.first_word is None:
        word = next(iter(words))
        trend = _trend_of_times(chunk, at) if is_timestamp(word) else extended.trend
        extended = replace(extended, first_word=(reader.locate(chunk, at, word), word), trend=trend)
    if len(column.vocabulary) <= MAX_CATEGORIES < len(extended.vocabulary):
        # So many distinct words settle the kind, or raise, without the rest of the log.
        extended = replace(extended, declared=extended.kind())
    return extended


def _summarise(
    name: str, values: NDArray[np.float64], words: Counter[str], files: NDArray[np.int64] | None
) -> ColumnSurvey:
    if not (known := np.isfinite(values)).all():
        values, files = values[known], None if files is None else files[known]
    some = set(values[:: 1 + len(values) // (2 * FEW)].tolist())  # Most columns show in a few rows that they have many.
    levels = {*some, float(values.min())} if len(some) > FEW else np.unique(values)[: FEW + 1].tolist()
    return ColumnSurvey(
        name,
        numbers=len(values),
        levels=frozenset(levels),
        trend=_trend(values, files),
        stride=_trend(values[::_STRIDE], None if files is None else files[::_STRIDE]),
        words=words.total(),
        vocabulary=words,
        repeats=words.total() - len(words),
    )


def _trend(values: NDArray[np.float64], files: NDArray[np.int64] | None) -> Trend:
    """No step is taken between `files`."""
    within = slice(None) if files is None else files[1:] == files[:-1]
    before, after = values[:-1][within], values[1:][within]
    rises, falls = int(np.count_nonzero(after > before)), int(np.count_nonzero(after < before))
    return Trend(len(after), rises, falls, rises == len(after) and bool((after == before + 1).all()))


def _trend_of_times(chunk: Chunk, at: int) -> Trend:
    """From one row to the next a late field is mostly all that changes, so day and month need no order."""
    texts = filter(None, chunk.texts(at)[:_TIMES_COMPARED])
    steps = list(pairwise([int(digits) for digits in re.findall(r"\d{1,18}", text)] for text in texts))
    return Trend(len(steps), sum(a < b for a, b in steps), sum(a > b for a, b in steps), counts_rows=False)


def _are_no_codes(words: Collection[str]) -> bool:
    """Whether numbers with units are too many or too fine to be categories, as `10A` and `16A` may be."""
    return len(words) > FEW or any("." in word for word in words)


def not_a_number(column: str, place: str, word: str, also: str = "") -> EdgefourierError:
    """The error for a word where numbers belong, with each option that could settle it."""
    problem = "is not a plain number"
    remedies = [f"--numeric {column!r} to read such cells as missing", also]
    if _GROUPED.fullmatch(word):
        return EdgefourierError(
            f"{place}: {listing([word])} in column {column!r} has its thousands grouped; save the log without that"
        )
    if re.fullmatch(r"(?:0x)?(?=.*\d)(?:[\da-f]{2})+|0x[\da-f]+", word, re.IGNORECASE):
        problem = "is not a plain number, and may be hexadecimal"
    elif _OTHER_NOTATION.fullmatch(word):
        if re.fullmatch(r"[-+]?[1-9]\d?\d?[.,]\d{3}", word):
            problem = "is not a plain number, and may have its thousands grouped"
        remedies.insert(0, f"--decimal {',' if ',' in word else '.'} if that is the decimal mark")
    elif line := re.search(r", line (\d+)$", place):
        remedies.insert(0, f"--skip-lines {line[1]} if the line is not data (units, a second header)")
    return EdgefourierError(
        f"{place}: {listing([word])} in column {column!r} {problem}; "
        f"mend it, or pass {', or '.join(filter(None, remedies))}"
    )


def _is_quantity(word: str) -> bool:
    """A number with a unit, a key or grouped digits, or in hexadecimal, but not a version such as 1.2.3."""
    return _QUANTITY.fullmatch(word) is not None and word.count(".") < 2
