"""The first pass over a log: what its columns and labels hold, in a value that adds across logs."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.logs.cells import canonical, is_label, parse_number
from edgefourier.logs.chunks import Chunk, ColumnKind, Names, Reader, run_starts
from edgefourier.logs.columns.kinds import FEW, ColumnSurvey, extend
from edgefourier.logs.columns.matching import recalled
from edgefourier.logs.finding.search import find_sources
from edgefourier.logs.formats.opening import open_readers
from edgefourier.logs.options import DEFAULT_OPTIONS, ReadOptions
from edgefourier.logs.schema import DEFAULT_LABEL, MAX_CLASSES, MAX_INPUTS, Schema
from edgefourier.logs.sources import Logs
from edgefourier.text import listing

OTHER_LABEL = "name the label's column with --label, or take it from each file's name with --label-from file or folder"
NO_LABEL = "if the log shows only normal running, pack it with --normal"
_LONG_FORMAT = re.compile(r"entity_id|_field|field|sensor(?:_?name)?|variable|channel|metric|signal|key|topic|tag|name")
_LABELS = (DEFAULT_LABEL, "class", "target")


@dataclass
class Survey:
    """One log or many. Its size does not grow with their rows."""

    name: str
    """The first log's."""
    names: tuple[str, ...]
    """Every column, the label and those ignored too."""
    named: bool
    label: str
    """Empty if the log needs none, and has none."""
    label_guessed: bool
    """The label's column was taken for standing last."""
    markers: dict[str, str]
    """The columns of `--recording` and `--group`, by flag."""
    logs: int
    rows: int = 0
    columns: tuple[ColumnSurvey, ...] = ()
    """The columns that may become inputs."""
    class_counts: Counter[str] = field(default_factory=Counter)
    longest_runs: Counter[str] = field(default_factory=Counter)
    """The most rows over which each label lasts."""
    open_ended_labels: Counter[str] = field(default_factory=Counter)
    """Labels that end a file with no line end, and so may be cut short."""
    label_changes: int = 0
    """How often a row's label is not that of the labelled row before it."""
    dropped: Counter[str] = field(default_factory=Counter)
    """Lines that are not rows, by reason."""
    rate: float | None = None
    """Samples a second, if a log states them."""
    recordings: int = 0
    """How often the column of `--recording` changes."""

    @cached_property
    def kinds(self) -> tuple[ColumnKind, ...]:
        """Of each of `columns`. Raise if one could be of two kinds."""
        kinds = [column.kind() for column in self.columns]
        if kinds == [ColumnKind.ROW_ID]:
            return (ColumnKind.NUMBER,)
        # Where each class lasts, whatever only rises tells the classes of this log, and of no other.
        lasting = FEW * (self.label_changes + 1) <= self.class_counts.total()
        restarts = len(self.class_counts) + self.logs + self.recordings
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


def survey(logs: Logs, options: ReadOptions = DEFAULT_OPTIONS, old: Schema | None = None) -> Survey:
    """Read logs once. A limit that is passed stops the pass there.

    An `old` schema gives the label's column and the kind of each of its inputs, whatever they look like.
    """
    readers = (reader for source in find_sources(logs, options) for reader in open_readers(source, options, True))
    return reduce(merge_surveys, (_survey(reader, options, old) for reader in readers))


def _survey(reader: Reader, options: ReadOptions, old: Schema | None) -> Survey:
    if old is None:
        _refuse_long_format(reader, options)
    else:
        options = recalled(options, old, reader)
        if options.label is None and not reader.labels_apart and reader.names.find(old.label) is not None:
            options = replace(options, label=old.label)
    label, markers, names = _label_position(reader, options), reader.markers(options), list(reader.columns)
    columns = _blank_columns(reader, label, options, old)
    if not (reader.named or reader.labels_apart) and label == len(names) - 1:
        names[label] = DEFAULT_LABEL
    name = names[label] if label < len(names) else ""
    guessed = options.label is None and not reader.labels_apart and not (reader.named and is_label(name))
    found = Survey(reader.name, tuple(names), reader.named, name, guessed, options.markers, len(reader.files) or 1)
    categorical = [at for at, column in columns.items() if column.declared is ColumnKind.CATEGORY]
    for chunk in reader.chunks({label, *markers.values(), *categorical}):
        if reader.labels_apart and not found.rows:
            _refuse_copy(name, label, {column.name: at for at, column in columns.items()}, chunk)
        if name:
            _count_labels(found, reader, chunk, label)
        if "recording" in markers:
            found.recordings += int(np.count_nonzero(np.diff(chunk.coded(markers["recording"]).codes)))
        found.recordings += len(chunk.marks)
        found.rows += len(chunk)
        columns = {at: extend(column, reader, chunk, at) for at, column in columns.items()}
    rate = float(np.quantile([*reader.rates.values()], 0.5, method="lower")) if reader.rates else None
    return replace(found, columns=tuple(columns.values()), dropped=Counter(reader.dropped), rate=rate)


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
                f"{b.name} does not fit {a.name}: it {problem} {listing(unmatched)}; leave each out with --ignore, "
                "or join the files of a take's sensors with --pattern"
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
        longest_runs=a.longest_runs | b.longest_runs,
        rate=a.rate or b.rate,
        recordings=a.recordings + b.recordings,
        open_ended_labels=a.open_ended_labels + b.open_ended_labels,
        label_changes=a.label_changes + b.label_changes,
        dropped=a.dropped + b.dropped,
        logs=a.logs + b.logs,
    )


def _label_position(reader: Reader, options: ReadOptions) -> int:
    """One past the last column, if there is none."""
    last = len(reader.columns) - 1
    ignored = reader.names.find_all(options.ignore) | {*reader.markers(options).values()}
    named = [at for at, name in enumerate(reader.columns) if at not in ignored and name.lower() in _LABELS]
    if not (options.labelled or options.label or reader.labels_apart):
        return named[-1] if named else last + 1
    if not last or (not reader.named and reader.declared.get(last) is ColumnKind.NUMBER and not reader.labels_apart):
        raise EdgefourierError(
            f"{reader.name} has only the column{'s' * bool(last)} {listing(reader.columns)}, but a log needs inputs "
            "and a label; if the file has more, name what separates them with --separator; "
            f"if its name is the label, pass --label-from file; {NO_LABEL}"
        )
    if reader.labels_apart or (not reader.named and options.label == DEFAULT_LABEL):
        return last
    if options.label is not None:
        return reader.names.require(options.label, "for --label")
    ignored |= {at for at in reader.index if not is_label(reader.columns[at])}
    last = max((at for at, name in enumerate(reader.columns) if name and at not in ignored), default=0)
    return named[0] if len(named) == 1 and reader.columns[named[0]].lower() == DEFAULT_LABEL else last


def _refuse_long_format(reader: Reader, options: ReadOptions) -> None:
    """Such a log has the shape of any other, so only its names can tell."""
    names = [name.casefold() for name in reader.columns]
    values = {"value", "_value", "reading", "payload"} | ({"state"} if "entity_id" in names else set())
    told = [*options.ignore, *options.numeric, *options.categorical, *options.markers.values(), options.label or ""]
    keys = {at for at, name in enumerate(names[:-1]) if _LONG_FORMAT.fullmatch(name) and values.intersection(names)}
    if untold := keys - reader.names.find_all(told):
        key = reader.columns[min(untold)]
        raise EdgefourierError(
            f"{reader.name} looks like a long format, with a row for each reading of each {key!r}; pivot it so that "
            f"each sensor has a column and each moment a row, or pass --categorical {key!r} or --numeric {key!r}"
        )


def _refuse_copy(label: str, at: int, inputs: dict[str, int], chunk: Chunk) -> None:
    if label in inputs and chunk.texts(inputs[label]) == chunk.texts(at):
        raise EdgefourierError(f"y is also the input {label!r}, and gives itself away; pass label={label!r}, not y")


def _count_labels(found: Survey, reader: Reader, chunk: Chunk, label: int) -> None:
    """A run of one label passes over rows that have none, and ends with its file."""
    codes, words = chunk.coded(label)
    rows = np.flatnonzero(np.array(list(map(reader.has, words))).take(codes))
    files = np.zeros_like(rows) if chunk.files is None else chunk.files[rows]
    starts = run_starts(codes[rows] + len(words) * files)
    firsts, lasts, longest = rows[starts], rows[np.roll(starts, -1) - 1], np.zeros(len(words), np.int64)
    np.maximum.at(longest, codes[firsts], lasts - firsts + 1)
    found.class_counts += Counter(dict(zip(words, np.bincount(codes[rows]).tolist(), strict=False)))
    found.longest_runs |= Counter(dict(zip(words, longest.tolist(), strict=True)))
    found.label_changes += len(starts) - len(run_starts(files))
    if chunk.open_ended and label == len(reader.columns) - 1:
        found.open_ended_labels[words[codes[-1]]] += 1
    _check_class_count(reader.name, found.label, found.class_counts)


def _blank_columns(reader: Reader, label: int, options: ReadOptions, old: Schema | None) -> dict[int, ColumnSurvey]:
    names = reader.names
    numeric, categorical = names.find_all(options.numeric), names.find_all(options.categorical)
    if both := sorted(numeric & categorical):
        raise EdgefourierError(f"column {reader.columns[both[0]]!r} cannot be both --numeric and --categorical")
    declared = {**reader.declared} | dict.fromkeys(numeric, ColumnKind.NUMBER)
    declared |= dict.fromkeys(categorical, ColumnKind.CATEGORY)
    for column in old.inputs if old else ():
        kind = ColumnKind.CATEGORY if column.categories else ColumnKind.NUMBER
        declared |= dict.fromkeys(names.find_all([column.name]), kind)
    passed_over = {label, *names.find_all(options.ignore), *reader.markers(options).values()}
    kept = [name for at, name in enumerate(reader.columns) if name and at not in passed_over]
    if len(kept) > MAX_INPUTS:
        raise EdgefourierError(
            f"{reader.name} has {len(kept):,} inputs, and the limit is {MAX_INPUTS:,}; keep the most useful"
        )
    return {(at := names.require(name, "to read")): ColumnSurvey(name, declared.get(at)) for name in kept}


def _check_class_count(log: str, label: str, classes: Counter[str]) -> None:
    if len(classes) > MAX_CLASSES and len(canonical(classes)) > MAX_CLASSES:
        numeric = all(parse_number(text) is not None for text in classes)
        raise EdgefourierError(
            f"{log}: column {label!r} has more than the limit of {MAX_CLASSES} classes"
            f"{', and looks like a continuous number' if numeric else ''}; "
            f"group its values into classes, or {OTHER_LABEL}{f'; {NO_LABEL}' * numeric}"
        )
