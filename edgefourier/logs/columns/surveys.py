"""The first pass over a log: what its columns and labels hold, in a value that adds across logs."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from statistics import median_low

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.logs.cells import canonical, is_label, is_missing, is_timestamp, parse_number
from edgefourier.logs.chunks import Chunk, ColumnKind, Names, Reader
from edgefourier.logs.columns.kinds import FEW, ColumnSurvey, are_no_codes, summarise, trend_of_times
from edgefourier.logs.columns.matching import recalled
from edgefourier.logs.finding.search import find_sources
from edgefourier.logs.formats.opening import open_readers
from edgefourier.logs.options import DEFAULT_OPTIONS, ReadOptions
from edgefourier.logs.schema import DEFAULT_LABEL, MAX_CATEGORIES, MAX_CLASSES, MAX_INPUTS, Schema
from edgefourier.logs.sources import Logs
from edgefourier.text import listing

OTHER_LABEL = "name the label's column with --label, or take it from each file's name with --label-from file or folder"
NO_LABEL = "if the log shows only normal running, pack it with --normal"
_LONG_FORMAT = re.compile(r"entity_id|_field|field|sensor(?:_?name)?|variable|channel|metric|signal|key|topic|tag|name")
_LABELS = (DEFAULT_LABEL, "class", "target")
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
    """Empty if the log needs none, and has none."""
    class_counts: Counter[str]
    longest_runs: Counter[str]
    """The most rows over which each label lasts."""
    open_ended_labels: Counter[str]
    """Labels that end a file with no line end, and so may be cut short."""
    label_guessed: bool
    """The label's column was taken for standing last."""
    label_changes: int
    """How often a row's label is not that of the labelled row before it."""
    dropped: Counter[str]
    """Lines that are not rows, by reason."""
    rate: float | None
    """Samples a second, if a log states them."""
    recordings: int
    """How often the column of `--recording` changes."""
    markers: dict[str, str]
    """The columns of `--recording` and `--group`, by flag."""
    logs: int = 1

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
    numeric = set[int]()
    if old is None:
        _refuse_long_format(reader, options)
    else:
        options, own = recalled(options, old, reader), Names(reader.columns, reader.name)
        has_label = options.label is None and not reader.labels_apart and own.find(old.label) is not None
        categorical = options.categorical + tuple(column.name for column in old.inputs if column.categories)
        options = replace(options, label=old.label if has_label else options.label, categorical=categorical)
        numeric = own.find_all([column.name for column in old.inputs if not column.categories])
    label, markers, names = _label_position(reader, options), reader.markers(options), list(reader.columns)
    columns = _blank_columns(reader, label, options)
    if not (reader.named or reader.labels_apart) and label == len(names) - 1:
        names[label] = DEFAULT_LABEL
    name = names[label] if label < len(names) else ""
    declared = [at for at, own in columns.items() if own.declared is ColumnKind.CATEGORY]
    rows = changes = recordings = 0
    classes, longest, open_ended = Counter[str](), Counter[str](), Counter[str]()
    for chunk in reader.chunks({label, *markers.values(), *declared}):
        if name:
            if reader.labels_apart and not rows:
                _refuse_copy(name, label, {column.name: at for at, column in columns.items()}, chunk)
            classes += (present := _present(chunk, label, reader))
            _check_class_count(reader.name, name, classes)
            more, runs = _runs(chunk, label, present)
            changes, longest = changes + more, longest | runs
            open_ended.update(chunk.texts(label)[-1:] if chunk.open_ended and label == len(names) - 1 else ())
        rows += len(chunk)
        if "recording" in markers:
            recordings += int(np.count_nonzero(np.diff(chunk.coded(markers["recording"]).codes)))
        recordings += len(chunk.marks)
        columns = {at: _extend(column, reader, chunk, at) for at, column in columns.items()}
    return Survey(
        reader.name,
        rows,
        tuple(names),
        reader.named,
        tuple(replace(own, declared=ColumnKind.NUMBER) if at in numeric else own for at, own in columns.items()),
        name,
        classes,
        longest,
        open_ended,
        label_guessed=options.label is None and not reader.labels_apart and not is_label(name * reader.named),
        label_changes=changes,
        dropped=Counter(reader.dropped),
        rate=median_low(reader.rates.values()) if reader.rates else None,
        recordings=recordings,
        markers=options.markers,
        logs=max(1, len(reader.files)),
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
    names, last = Names(reader.columns, reader.name), len(reader.columns) - 1
    ignored = names.find_all(options.ignore) | {*reader.markers(options).values()}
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
        return names.require(options.label, "for --label")
    ignored |= {at for at in reader.index if not is_label(reader.columns[at])}
    last = max((at for at, name in enumerate(reader.columns) if name and at not in ignored), default=0)
    return named[0] if len(named) == 1 and reader.columns[named[0]].lower() == DEFAULT_LABEL else last


def _refuse_long_format(reader: Reader, options: ReadOptions) -> None:
    """Such a log has the shape of any other, so only its names can tell."""
    names = [name.casefold() for name in reader.columns]
    values = {"value", "_value", "reading", "payload"} | ({"state"} if "entity_id" in names else set())
    told = [*options.ignore, *options.numeric, *options.categorical, *options.markers.values(), options.label or ""]
    keys = {at for at, name in enumerate(names[:-1]) if _LONG_FORMAT.fullmatch(name) and values.intersection(names)}
    if untold := keys - Names(reader.columns, reader.name).find_all(told):
        key = reader.columns[min(untold)]
        raise EdgefourierError(
            f"{reader.name} looks like a long format, with a row for each reading of each {key!r}; pivot it so that "
            f"each sensor has a column and each moment a row, or pass --categorical {key!r} or --numeric {key!r}"
        )


def _refuse_copy(label: str, at: int, inputs: dict[str, int], chunk: Chunk) -> None:
    if label in inputs and chunk.texts(inputs[label]) == chunk.texts(at):
        raise EdgefourierError(f"y is also the input {label!r}, and gives itself away; pass label={label!r}, not y")


def _runs(chunk: Chunk, label: int, present: Counter[str]) -> tuple[int, Counter[str]]:
    """How often the label changes within a file, and the most rows over which each lasts."""
    codes, words = chunk.coded(label)
    rows = np.flatnonzero(np.array([word in present for word in words])[codes])
    keys = codes[rows] if chunk.files is None else codes[rows] + len(words) * chunk.files[rows]
    starts, longest = np.flatnonzero(np.diff(keys, prepend=-1)), np.zeros(len(words), np.int64)
    np.maximum.at(longest, codes[rows[starts]], rows[np.roll(starts, -1) - 1] - rows[starts] + 1)
    changes = len(starts) - len(np.unique(keys[starts] // len(words)))
    return changes, Counter(dict(zip(words, longest.tolist(), strict=True)))


def _blank_columns(reader: Reader, label: int, options: ReadOptions) -> dict[int, ColumnSurvey]:
    names = Names(reader.columns[: label if reader.labels_apart else None], reader.name)
    numeric, categorical = names.find_all(options.numeric), names.find_all(options.categorical)
    if both := sorted(numeric & categorical):
        raise EdgefourierError(f"column {reader.columns[both[0]]!r} cannot be both --numeric and --categorical")
    declared = {**reader.declared} | dict.fromkeys(numeric, ColumnKind.NUMBER)
    declared |= dict.fromkeys(categorical, ColumnKind.CATEGORY)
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
    if column.declared is ColumnKind.NUMBER:
        return replace(column, numbers=column.numbers + int(np.isfinite(chunk.numbers(at)[0]).sum()))
    if column.declared not in (None, ColumnKind.CATEGORY):
        return column
    if column.declared:
        values, words = np.empty(0), _present(chunk, at, reader)
    else:
        values, words = chunk.measures(at, column.unit)
        is_first = reader.printed and not (column.numbers or column.words or column.unit)
        if is_first and are_no_codes(words) and (unit := chunk.shared_unit(values, words)):
            return _extend(replace(column, unit=unit), reader, chunk, at)
    extended = column + summarise(column.name, values, words, None if column.declared else chunk.files)
    if words and column.first_word is None:
        word = next(iter(words))
        extended = replace(extended, first_word=(reader.locate(chunk, at, word), word))
        if is_timestamp(word):
            extended = replace(extended, trend=trend_of_times(chunk.texts(at)[:_TIMES_COMPARED]))
    if len(column.vocabulary) <= MAX_CATEGORIES < len(extended.vocabulary):
        # So many distinct words settle the kind, or raise, without the rest of the log.
        extended = replace(extended, declared=extended.kind())
    return extended


def _present(chunk: Chunk, at: int, reader: Reader) -> Counter[str]:
    return Counter({text: n for text, n in chunk.counts(at).items() if text in reader.literal or not is_missing(text)})


def _check_class_count(log: str, label: str, classes: Counter[str]) -> None:
    if len(classes) > MAX_CLASSES and len(canonical(classes)) > MAX_CLASSES:
        numeric = all(parse_number(text) is not None for text in classes)
        raise EdgefourierError(
            f"{log}: column {label!r} has more than the limit of {MAX_CLASSES} classes"
            f"{', and looks like a continuous number' if numeric else ''}; "
            f"group its values into classes, or {OTHER_LABEL}{f'; {NO_LABEL}' * numeric}"
        )
