"""A source as a `Log`: its columns matched to a schema, and its cells numbered by it."""

import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierWarning
from edgefourier.logs.cells import Vocabulary, is_missing, is_no_reading, mark
from edgefourier.logs.chunks import Chunk, Names, Reader
from edgefourier.logs.clocks import Breaks
from edgefourier.logs.columns.inference import infer_schema
from edgefourier.logs.columns.kinds import not_a_number
from edgefourier.logs.columns.matching import Match, match_columns
from edgefourier.logs.columns.surveys import survey
from edgefourier.logs.formats.opening import Source, open_reader, pinned
from edgefourier.logs.formats.window_arrays import WindowArray, WindowArrayLog
from edgefourier.logs.options import DEFAULT_OPTIONS, ReadOptions
from edgefourier.logs.schema import TAKES_PER_LOG, UNKNOWN_CLASS, UNLABELLED, Block, Log, Schema, block_rows
from edgefourier.text import listing


def read_log(source: Source, options: ReadOptions = DEFAULT_OPTIONS) -> Log:
    """A log under the schema that it implies itself."""
    source = pinned(source)
    return open_log(source, infer_schema(survey(source, options), options), options)


def open_log(source: Source, schema: Schema, options: ReadOptions = DEFAULT_OPTIONS) -> Log:
    """A log with one row for each row of data in the source.

    Columns are matched by name, or by position if the source has none. An absent input raises here; a faulty row
    raises when it is read. Without a label column every row is unlabelled.
    """
    log = reader_log(open_reader(source, options), schema, options)
    return WindowArrayLog(log, source) if isinstance(source, WindowArray) else log


def reader_log(reader: Reader, schema: Schema, options: ReadOptions) -> Log:
    numeric = Names([column.name for column in schema.inputs], "the model").find_all(options.numeric)
    return _ReaderLog(
        schema, reader, match_columns(reader, schema, options), frozenset(numeric), reader.markers(options), options
    )


def group_names(log: Log) -> dict[int, str]:
    """By mark, each group that reading has met so far, as it was first spelt. A missing one is empty."""
    rows = log.rows if isinstance(log, WindowArrayLog) else log
    return rows.group_names if isinstance(rows, _ReaderLog) else {}


@dataclass(frozen=True)
class _ReaderLog:
    schema: Schema
    reader: Reader
    match: Match
    lenient: frozenset[int]
    """Numeric inputs in which a word is missing, not an error."""
    markers: dict[str, int]
    options: ReadOptions
    group_names: dict[int, str] = field(default_factory=dict, compare=False)

    @property
    def name(self) -> str:
        return self.reader.name

    def blocks(self) -> Iterator[Block]:
        inputs, classes = self.schema.inputs, Vocabulary(self.schema.classes)
        categories = {
            number: Vocabulary(column.categories) for number, column in enumerate(inputs) if column.categories
        }
        numeric = {at for number, at in self.match.inputs.items() if number not in categories}
        numeric -= {*self.markers.values()}
        step, warned, breaks = block_rows(len(inputs)), set[int](), Breaks(self.reader, self.options)
        units: dict[int, str] = {}
        last, take = np.empty(0, np.int64), 0
        for order, chunk in enumerate(self.reader.chunks(set(range(len(self.reader.columns))) - numeric)):
            if not order:
                self.match.check(self.reader, self.schema, chunk)
            columns = {}
            for number, at in self.match.inputs.items():
                if number in categories:
                    codes = self._codes(chunk, at, inputs[number].name, categories[number], warned)
                    columns[number] = np.where(codes < 0, np.nan, codes).astype(np.float32)
                else:
                    columns[number] = self._numbers(chunk, number, units)
            y = (
                np.full(len(chunk), UNLABELLED, np.int32)
                if self.match.label is None
                else self._codes(chunk, self.match.label, self.schema.label, classes, warned)
            )
            marks = {flag: self._marks(chunk.texts(at), flag) for flag, at in self.markers.items()}
            if not order:
                take = (zlib.crc32(b"".join(own.tobytes() for own in columns.values())) >> 1) * TAKES_PER_LOG
            marks["take"] = np.full(len(chunk), take)
            if "recording" in marks:
                own = marks["recording"]
                marks["take"] = take + np.cumsum(np.diff(own, prepend=last if order else own[0]) != 0)
                last, take = own[-1:], marks["take"][-1]
            if (recordings := breaks.mark(chunk, marks.get("recording"))) is not None:
                marks["recording"] = recordings
            for start in range(0, len(y), step):
                rows = slice(start, start + step)
                x = np.full((len(y[rows]), len(inputs)), np.nan, np.float32)
                for number, values in columns.items():
                    x[:, number] = values[rows]
                yield Block(
                    x,
                    y[rows],
                    *(marks[flag][rows] if flag in marks else None for flag in ("group", "recording", "take")),
                )

    def _marks(self, texts: list[str], flag: str) -> NDArray[np.int64]:
        numbers = {text: mark(text) for text in dict.fromkeys(texts)}
        if flag == "group":
            for text, number in numbers.items():
                self.group_names.setdefault(number, "" if is_missing(text) else text)
        return np.fromiter(map(numbers.__getitem__, texts), np.int64, len(texts))

    def _numbers(self, chunk: Chunk, number: int, units: dict[int, str]) -> NDArray[np.float32]:
        """A column's first numbers settle its entry in `units`."""
        at = self.match.inputs[number]
        values, words = chunk.measures(at, units.get(at, ""))
        if self.reader.printed and at not in units:
            if unit := chunk.shared_unit(values, words):
                message = f"{self.name}: left out the unit {unit!r} after the numbers in {self.reader.columns[at]!r}"
                warnings.warn(message, EdgefourierWarning, 2)
                values, words = chunk.measures(at, unit)
            if not np.isnan(values).all():
                units[at] = unit
        if number not in self.lenient and (word := next(filterfalse(is_no_reading, words), None)):
            raise not_a_number(self.reader.columns[at], self.reader.locate(chunk, at, word), word)
        with np.errstate(over="ignore"):
            return values.astype(np.float32)

    def _codes(self, chunk: Chunk, at: int, name: str, known: Vocabulary, warned: set[int]) -> NDArray[np.int32]:
        """A column of classes or categories by number. Each column's first unknown word gets a warning."""
        texts = chunk.texts(at)
        codes = _encode(texts, known)
        if at not in warned and UNKNOWN_CLASS in codes:
            warned.add(at)
            text = texts[int(np.argmax(codes == UNKNOWN_CLASS))]
            problem = (
                f"label {listing([text])} is not one of the classes ({listing(self.schema.classes)}); "
                "such rows are never learnt from, and count as misses"
                if at == self.match.label
                else f"the model has no category {listing([text])} in {name!r}, so it is missing"
            )
            warnings.warn(f"{self.reader.locate(chunk, at, text)}: {problem}", EdgefourierWarning, 2)
        return codes


def _encode(texts: list[str], vocabulary: Vocabulary) -> NDArray[np.int32]:
    def number(text: str) -> int:
        if (found := vocabulary.find(text)) is not None:
            return found
        return UNLABELLED if is_missing(text) else UNKNOWN_CLASS

    numbers = {text: number(text) for text in set(texts)}
    return np.fromiter(map(numbers.__getitem__, texts), np.int32, len(texts))
