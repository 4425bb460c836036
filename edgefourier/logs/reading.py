"""Sources as a `Log`: their columns matched to a schema, and their cells numbered by it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError, warn
from edgefourier.logs import units
from edgefourier.logs.cells import Vocabulary, is_missing, is_no_reading, mark
from edgefourier.logs.chunks import Chunk, Coded, Names, Reader
from edgefourier.logs.columns.inference import infer_schema
from edgefourier.logs.columns.kinds import not_a_number
from edgefourier.logs.columns.matching import match_columns, recalled
from edgefourier.logs.columns.surveys import survey
from edgefourier.logs.finding.search import find_sources
from edgefourier.logs.formats.opening import open_readers
from edgefourier.logs.options import DEFAULT_OPTIONS, ReadOptions
from edgefourier.logs.schema import UNKNOWN_CLASS, UNLABELLED, Block, Schema, block_rows
from edgefourier.logs.sources import Logs, Source, name_of, names_in
from edgefourier.logs.takes import Seen, Timeline
from edgefourier.text import listing


def read_log(logs: Logs, options: ReadOptions = DEFAULT_OPTIONS) -> "SourceLog":
    """A log under the schema that it implies itself."""
    sources = find_sources(logs, options)
    return SourceLog(sources, infer_schema(survey(sources, options), options), options)


def open_log(logs: Logs, schema: Schema, options: ReadOptions = DEFAULT_OPTIONS) -> "SourceLog":
    """A log with one row for each row of data.

    Columns are matched by name, or by position if there are no names. An input that the first file lacks raises here; a
    faulty row raises when it is read. Without a label column every row is unlabelled.
    """
    sources = find_sources(logs, options, "predict", schema)
    Numbering(next(open_readers(sources[0], options)), schema, options)
    return SourceLog(sources, schema, options)


@dataclass(frozen=True)
class SourceLog:
    """Sources one after another. They are opened where they are read, which may be in another process."""

    sources: Sequence[Source]
    schema: Schema
    options: ReadOptions
    takes: NDArray[np.intp] | None = None
    """For each file or table, the number of its first take among a job's. By default, its own place."""
    title: str = ""
    seen: Seen = field(default_factory=Seen)

    @property
    def name(self) -> str:
        return self.title or name_of(self.sources)

    def blocks(self) -> Iterator[Block]:
        timeline = Timeline(self.seen, np.arange(len(names_in(self.sources))) if self.takes is None else self.takes)
        for reader in (reader for source in self.sources for reader in open_readers(source, self.options)):
            yield from Numbering(reader, self.schema, self.options).blocks(timeline)


class Numbering:
    """One pass over one reader. On its own, it is a `Log` that can be read once."""

    def __init__(self, reader: Reader, schema: Schema, options: ReadOptions) -> None:
        self.name, self.schema = reader.name, schema
        self._reader, self._options = reader, (options := recalled(options, schema, reader))
        self._match, self._markers = match_columns(reader, schema, options), reader.markers(options)
        self._lenient = Names([column.name for column in schema.inputs], "the model").find_all(options.numeric)
        inputs = {at: schema.inputs[number] for number, at in self._match.inputs.items()}
        self._categories = {at: Vocabulary(own.categories) for at, own in inputs.items() if own.categories}
        self._units, self._warned = dict[int, str](), set[int]()
        taken = {*inputs, *self._markers.values(), self._match.label}
        taken |= reader.names.find_all(options.ignore)
        self._spare = [at for at in range(len(reader.columns)) if at not in taken]

    def blocks(self, timeline: Timeline | None = None) -> Iterator[Block]:
        timeline = timeline or Timeline(Seen(), np.zeros(1, np.intp))
        timeline.open(self._reader, self._options, self._spare)
        reader, schema, match, step = self._reader, self.schema, self._match, block_rows(len(self.schema.inputs))
        labels = [at for at in (match.label, match.doubtful) if at is not None]
        classes, sampling = Vocabulary(schema.classes), self._options.sampling
        is_whole = len(match.inputs) == sum(bool(column.name) for column in schema.inputs)
        sizes = sampling.sizes if sampling and is_whole and not (reader.is_live or reader.is_windows) else ""
        for order, chunk in enumerate(reader.chunks({*labels, *self._categories, *self._markers.values()})):
            if not order:
                match.check(reader, schema, chunk)
            columns = self._inputs(chunk)
            y = np.full(len(chunk), UNLABELLED, np.int32)
            if match.label is not None and schema.classes:
                y = self._codes(chunk, match.label, classes)
            marked = {flag: chunk.coded(at) for flag, at in self._markers.items()}
            groups = _marks(marked.get("group", chunk.groups), timeline.seen.groups)
            breaks, takes = timeline.mark(chunk, y, _marks(marked.get("recording"), {}))
            timeline.check_stated_rates()
            # Windows that come in an array may have been cut from one take, or from many.
            marks = groups, breaks, None if reader.is_windows else takes
            for rows in (slice(start, start + step) for start in range(0, len(y), step)):
                x = np.full((len(y[rows]), len(schema.inputs)), np.nan, np.float32)
                x[:, list(match.inputs)] = columns[:, rows].T
                if sizes and not (order or rows.start):
                    units.check(reader.name, x, sizes)
                yield Block(x, y[rows], *(None if own is None else own[rows] for own in marks))
        timeline.check_stated_rates()

    def _inputs(self, chunk: Chunk) -> NDArray[np.float32]:
        """Those that the log has, by rows."""
        columns = np.empty((len(self._match.inputs), len(chunk)), np.float32)
        with np.errstate(over="ignore"):
            for column, (number, at) in zip(columns, self._match.inputs.items(), strict=True):
                if at in self._categories:
                    codes = self._codes(chunk, at, self._categories[at])
                    column[:] = np.where(codes < 0, np.nan, codes)
                else:
                    column[:] = self._numbers(chunk, number)
        return columns

    def _numbers(self, chunk: Chunk, number: int) -> NDArray[np.float64]:
        """A column's first numbers settle its unit."""
        reader, at = self._reader, self._match.inputs[number]
        values, words = chunk.numbers(at, self._units.get(at, ""))
        if reader.printed and at not in self._units:
            if unit := chunk.shared_unit(values, words):
                old = "".join(self.schema.notes.get("units", "").split(" ")[number:][:1])
                if old not in ("", unit):
                    raise EdgefourierError(
                        f"{reader.name} has {reader.columns[at]!r} in the unit {unit!r}, and the model in {old!r}"
                    )
                warn(f"{reader.name}: left out the unit {unit!r} after the numbers in {reader.columns[at]!r}")
                values, words = chunk.numbers(at, unit)
            if not np.isnan(values).all():
                self._units[at] = unit
        if number not in self._lenient and (word := next(filterfalse(is_no_reading, words), None)):
            if not reader.is_live:
                raise not_a_number(reader.columns[at], reader.locate(chunk, at, word), word)
            for word in filterfalse(is_no_reading, words):
                warn(f"{reader.locate(chunk, at, word)}: {listing([word])} is not a number, so it is missing")
        return values

    def _codes(self, chunk: Chunk, at: int, known: Vocabulary) -> NDArray[np.int32]:
        """A column of classes or categories by number. Each column's first unknown word gets a warning."""

        def number(text: str) -> int:
            found = known.find(text)
            return (UNLABELLED if is_missing(text) else UNKNOWN_CLASS) if found is None else found

        coded = chunk.coded(at)
        codes = np.array(list(map(number, coded.words)), np.int32).take(coded.codes)
        if at not in self._warned and UNKNOWN_CLASS in codes:
            self._warned.add(at)
            text = coded.words[coded.codes[np.argmax(codes == UNKNOWN_CLASS)]]
            problem = (
                f"label {listing([text])} is not one of the classes ({listing(self.schema.classes)}); "
                "such rows are never learnt from, and count as misses"
                if at == self._match.label
                else f"the model has no category {listing([text])} in {self._reader.columns[at]!r}, so it is missing"
            )
            warn(f"{self._reader.locate(chunk, at, text)}: {problem}")
        return codes


def _marks(column: Coded | None, spellings: dict[int, str]) -> NDArray[np.int64] | None:
    """Each row's `mark`. `spellings` gains the first of each."""
    if column is None:
        return None
    marks = list(map(mark, column.words))
    for own, text in zip(marks, column.words, strict=True):
        spellings.setdefault(own, "" if is_missing(text) else text)
    return np.array(marks, np.int64).take(column.codes)
