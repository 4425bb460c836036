"""The first pass over a log: what its columns and labels hold, in a value that adds across logs."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from operator import ne

import numpy as np

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.cells import canonical, is_missing, is_timestamp, parse_number
from edgefourier.logs.chunks import Chunk, ColumnKind, Names, Reader
from edgefourier.logs.columns.kinds import FEW, ColumnSurvey, are_no_codes, summarise, trend_of_times
from edgefourier.logs.formats.opening import Source, open_reader
from edgefourier.logs.options import DEFAULT_OPTIONS, ReadOptions
from edgefourier.logs.schema import DEFAULT_LABEL, MAX_CATEGORIES, MAX_CLASSES, MAX_INPUTS
from edgefourier.text import listing

LABEL_NAME = re.compile(r"(?:.*[\W_])?(?:labels?|class(?:es)?|target)(?:[\W_].*)?", re.IGNORECASE)
OTHER_LABEL = "name the label's column with --label, or take it from each file's name with --label-from file or folder"

_LONG_FORMAT = re.compile(r"entity_id|_field|field|sensor(?:_?name)?|variable|channel|metric|signal|key|topic|tag|name")
_TIMES_COMPARED = 100


@dataclass(frozen=True)
class Survey:
    """One log or many. Its size does not grow with their rows."""

    name: str
    """The first log's."""
    rows: int
    names: tuple[str, ...]
    """Every column, the label and those ignored too."""
    named: bool
    columns: tuple[ColumnSurvey, ...]
    """The columns that may become inputs."""
    label: str
    class_counts: Counter[str]
    open_ended_labels: Counter[str]
    """Labels that end a file with no line end, and so may be cut short."""
    label_guessed: bool
    """The label's column was taken for standing last."""
    label_changes: int
    """How often a row's label is not that of the labelled row before it."""
    dropped: Counter[str]
    """Lines that are not rows, by reason."""
    period: float | None
    """The seconds from row to row, if the first log's format states them."""
    logs: int = 1

    @cached_property
    def kinds(self) -> tuple[ColumnKind, ...]:
        """Of each of `columns`. Raise if one could be of two kinds."""
        kinds = [column.kind() for column in self.columns]
        if kinds == [ColumnKind.ROW_ID]:
            return (ColumnKind.NUMBER,)
        # Where each class lasts, whatever only rises tells the classes of this log, and of no other.
        lasting = FEW * (self.label_changes + 1) <= self.class_counts.total()
        restarts = len(self.class_counts) + self.logs
        judged = [
            ColumnKind.ORDER if lasting and kind is ColumnKind.NUMBER and column.follows_the_order(restarts) else kind
            for column, kind in zip(self.columns, kinds, strict=True)
        ]
        return tuple(judged if ColumnKind.NUMBER in judged or ColumnKind.CATEGORY in judged else kinds)

    @property
    def clock(self) -> str | None:
        """The column that was left out for telling the time: of several, the one that moves most often."""
        pairs = zip(self.columns, self.kinds, strict=True)
        clocks = [column for column, kind in pairs if kind in (ColumnKind.TIMESTAMP, ColumnKind.ORDER)]
        return max(clocks, key=lambda column: column.trend.rises / (column.trend.steps or 1)).name if clocks else None


def survey(source: Source, options: ReadOptions = DEFAULT_OPTIONS) -> Survey:
    """Read a log once. A limit that is passed stops the pass there."""
    reader = open_reader(source, options)
    _note_long_format(reader)
    label = _label_position(reader, options)
    columns = _blank_columns(reader, label, options)
    names = list(reader.columns)
    if not (reader.named or reader.labels_apart) and label == len(names) - 1:
        names[label] = DEFAULT_LABEL
    rows, changes, classes, open_ended = 0, 0, Counter[str](), Counter[str]()
    for chunk in reader.chunks(
        {label, *(at for at, column in columns.items() if column.declared is ColumnKind.CATEGORY)}
    ):
        labels = chunk.texts(label)
        if reader.labels_apart and not rows:
            _refuse_copy(names[label], labels, {column.name: at for at, column in columns.items()}, chunk)
        rows += len(chunk)
        classes += (present := _present(labels, reader))
        labelled = labels if present.total() == len(labels) else [text for text in labels if text in present]
        changes += sum(map(ne, labelled, labelled[1:]))
        _check_class_count(reader.name, names[label], classes)
        if chunk.open_ended and label == len(names) - 1:
            open_ended[labels[-1]] += 1
        columns = {at: _extend(column, reader, chunk, at) for at, column in columns.items()}
    return Survey(
        reader.name,
        rows,
        tuple(names),
        reader.named,
        tuple(columns.values()),
        names[label],
        classes,
        open_ended,
        label_guessed=options.label is None and not reader.labels_apart,
        label_changes=changes,
        dropped=Counter(reader.dropped),
        period=reader.period,
    )


def merge_surveys(a: Survey, b: Survey) -> Survey:
    """The survey of both, with columns in `a`'s order and spelling. Raise, naming `b`, if its columns differ."""
    if a.label.casefold() != b.label.casefold():
        raise EdgefourierError(
            f"{b.name} has its labels in column {b.label!r}, but {a.name} in {a.label!r}; name one with --label"
        )
    theirs = Names([column.name for column in b.columns], b.name)
    ours = Names([column.name for column in a.columns], a.name)
    for problem, columns, other in ("lacks", a.columns, theirs), ("adds", b.columns, ours):
        if unmatched := [column.name for column in columns if other.find(column.name) is None]:
            raise EdgefourierError(
                f"{b.name} does not fit {a.name}: it {problem} {listing(unmatched)}; leave each out with --ignore"
            )
    classes = a.class_counts + b.class_counts
    _check_class_count(b.name, b.label, classes)
    known = {name.casefold() for name in a.names}
    return replace(
        a,
        rows=a.rows + b.rows,
        names=a.names + tuple(name for name in b.names if name.casefold() not in known),
        columns=tuple(column + b.columns[theirs.require(column.name, "to merge")] for column in a.columns),
        class_counts=classes,
        open_ended_labels=a.open_ended_labels + b.open_ended_labels,
        label_changes=a.label_changes + b.label_changes,
        dropped=a.dropped + b.dropped,
        logs=a.logs + b.logs,
    )


def _label_position(reader: Reader, options: ReadOptions) -> int:
    if len(reader.columns) == 1:
        raise EdgefourierError(
            f"{reader.name} has only the column {listing(reader.columns)}, but a log needs inputs and a label; "
            "if the file has more, name what separates them with --separator; "
            "if its name is the label, pass --label-from file"
        )
    names = Names(reader.columns, reader.name)
    if reader.labels_apart or (not reader.named and options.label == DEFAULT_LABEL):
        return len(reader.columns) - 1
    if options.label is not None:
        return names.require(options.label, "for --label")
    ignored = names.find_all(options.ignore) | {*reader.markers(options).values()}
    ignored |= {at for at in reader.index if not LABEL_NAME.fullmatch(reader.columns[at])}
    return max((at for at, name in enumerate(reader.columns) if name and at not in ignored), default=0)


def _note_long_format(reader: Reader) -> None:
    """Such a log has the shape of any other, so only its names can tell."""
    names = [name.casefold() for name in reader.columns]
    values = {"value", "_value", "reading", "payload"} | ({"state"} if "entity_id" in names else set())
    if values.intersection(names) and (
        keys := [name for name in reader.columns if _LONG_FORMAT.fullmatch(name.lower())]
    ):
        warnings.warn(
            f"{reader.name} looks like a long format, with a row for each reading of each {keys[0]!r}; "
            "pivot it so that each sensor has a column and each moment a row",
            EdgefourierWarning,
            3,
        )


def _refuse_copy(label: str, labels: list[str], inputs: dict[str, int], chunk: Chunk) -> None:
    if label in inputs and chunk.texts(inputs[label]) == labels:
        raise EdgefourierError(f"y is also the input {label!r}, and gives itself away; pass label={label!r}, not y")


def _blank_columns(reader: Reader, label: int, options: ReadOptions) -> dict[int, ColumnSurvey]:
    names = Names(reader.columns[: label if reader.labels_apart else None], reader.name)
    numeric, categorical = names.find_all(options.numeric), names.find_all(options.categorical)
    if both := sorted(numeric & categorical):
        raise EdgefourierError(f"column {reader.columns[both[0]]!r} cannot be both --numeric and --categorical")
    declared = {
        **reader.declared,
        **dict.fromkeys(numeric, ColumnKind.NUMBER),
        **dict.fromkeys(categorical, ColumnKind.CATEGORY),
    }
    passed_over = {label, *names.find_all(options.ignore), *reader.markers(options).values()}
    kept = [name for at, name in enumerate(reader.columns) if name and at not in passed_over]
    if len(kept) > MAX_INPUTS:
        raise EdgefourierError(
            f"{reader.name} has {len(kept):,} inputs, and the limit is {MAX_INPUTS:,}; keep the most useful"
        )
    return {(at := names.require(name, "to read")): ColumnSurvey(name, declared.get(at)) for name in kept}


def _extend(column: ColumnSurvey, reader: Reader, chunk: Chunk, at: int) -> ColumnSurvey:
    if column.declared is ColumnKind.TIMESTAMP and not column.trend.steps:
        return replace(column, trend=trend_of_times(chunk.texts(at)[:_TIMES_COMPARED]))
    if column.declared not in (None, ColumnKind.CATEGORY):
        return column
    if column.declared:
        values, words = np.empty(0), _present(chunk.texts(at), reader)
    else:
        values, words = chunk.measures(at, column.unit)
        is_first = reader.printed and not (column.numbers or column.words or column.unit)
        if is_first and are_no_codes(words) and (unit := chunk.shared_unit(values, words)):
            return _extend(replace(column, unit=unit), reader, chunk, at)
    extended = column + summarise(column.name, values, words)
    if words and column.first_word is None:
        word = next(iter(words))
        extended = replace(extended, first_word=(reader.locate(chunk, at, word), word))
        if is_timestamp(word):
            extended = replace(extended, trend=trend_of_times(chunk.texts(at)[:_TIMES_COMPARED]))
    if len(column.vocabulary) <= MAX_CATEGORIES < len(extended.vocabulary):
        # So many distinct words settle the kind, or raise, without the rest of the log.
        extended = replace(extended, declared=extended.kind())
    return extended


def _present(texts: list[str], reader: Reader) -> Counter[str]:
    return Counter({text: n for text, n in Counter(texts).items() if text in reader.literal or not is_missing(text)})


def _check_class_count(log: str, label: str, classes: Counter[str]) -> None:
    if len(classes) > MAX_CLASSES and len(canonical(classes)) > MAX_CLASSES:
        numeric = all(parse_number(text) is not None for text in classes)
        raise EdgefourierError(
            f"{log}: column {label!r} has more than the limit of {MAX_CLASSES} classes"
            f"{', and looks like a continuous number' if numeric else ''}; "
            f"group its values into classes, or {OTHER_LABEL}"
        )
