"""Which of a later log's columns are a schema's inputs and label."""

from collections import Counter
from dataclasses import dataclass, replace

from edgefourier.errors import EdgefourierError, warn
from edgefourier.logs.cells import Vocabulary, is_missing
from edgefourier.logs.chunks import Chunk, Reader
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.schema import DEFAULT_LABEL, Schema, default_names
from edgefourier.text import listing


@dataclass(frozen=True)
class Match:
    inputs: dict[int, int]
    """The reader's column for each input that is read."""
    label: int | None
    doubtful: int | None = None
    """A column of which only its cells can tell whether it holds the labels."""

    def check(self, reader: Reader, schema: Schema, first: Chunk) -> None:
        """Raise if the doubtful column was taken for the label and holds no class; warn if it was not, and does."""
        if self.doubtful is None or not schema.classes:
            return
        classes, name = Vocabulary(schema.classes), reader.columns[self.doubtful]
        known = {classes.find(text) is not None for text in first.counts(self.doubtful) if not is_missing(text)}
        if self.label is not None and known == {False}:
            raise EdgefourierError(
                f"{reader.name} has no column names and one column more than the model has inputs, but {name} holds "
                f"none of its classes ({listing(schema.classes)}); leave the extra column out with --ignore, "
                "or name the labels' with --label"
            )
        if self.label is None and known == {True}:
            warn(
                f"{reader.name} has no column {schema.label!r}, so no row has a label; "
                f"if they are in {name!r}, pass --label {name!r}"
            )


def recalled(options: ReadOptions, schema: Schema, reader: Reader) -> ReadOptions:
    """With the `--recording` and `--group` that a model was packed with, where this log has those columns."""
    taken = reader.names.find_all([*options.ignore, *options.markers.values(), options.label or ""])
    known = {flag: name for flag, name in schema.notes.items() if reader.names.find_all([name]) - taken}
    return replace(
        options, recording=options.recording or known.get("recording"), group=options.group or known.get("group")
    )


def match_columns(reader: Reader, schema: Schema, options: ReadOptions) -> Match:
    """By name, or by position if the reader has none. An absent input raises."""
    return (_by_name if reader.named else _by_position)(reader, schema, options)


def _by_name(reader: Reader, schema: Schema, options: ReadOptions) -> Match:
    names = reader.names
    ignored = names.find_all(options.ignore)
    inputs = {
        number: at
        for number, column in enumerate(schema.inputs)
        if column.name and (at := names.require(column.name, "for the model's input")) not in ignored
    }
    if len(set(inputs.values())) < len(inputs):
        [(shared, _)] = Counter(inputs.values()).most_common(1)
        raise EdgefourierError(
            f"{reader.name} has one column {reader.columns[shared]!r}, but the model has two inputs of that name in "
            "different letter case; add the other"
        )
    last, taken = len(reader.columns) - 1, set(inputs.values())
    if reader.labels_apart:
        return Match(inputs, last)
    if options.label is not None and options.label.strip().casefold() != schema.label.casefold():
        if (named := names.require(options.label, "for --label")) in taken:
            raise EdgefourierError(f"--label {options.label!r} names one of the model's inputs, not its labels")
        return Match(inputs, named)
    if (label := names.find(schema.label)) is None:
        spare = last >= len(schema.inputs) and last not in taken | ignored | {*reader.markers(options).values()}
        return Match(inputs, None, last if spare else None)
    return Match(inputs, None if label in taken or (label in ignored and options.label is None) else label)


def _by_position(reader: Reader, schema: Schema, options: ReadOptions) -> Match:
    names, count = reader.names, len(schema.inputs)
    # A schema that was itself made without names already holds a place for each column that was left out.
    own_names = {column.name for column in schema.inputs}
    holds_places = "" in own_names and own_names <= {"", *default_names(count + 1)}
    ignored = set() if holds_places else names.find_all([*options.ignore, *options.markers.values()])
    positions = [at for at in range(len(reader.columns)) if at not in ignored]
    label = doubtful = None
    if reader.labels_apart:
        label = positions[-1]
    elif options.label not in (None, DEFAULT_LABEL, schema.label):
        label = names.require(str(options.label), "for --label")
    elif len(positions) == count + 1:
        label = next(iter(names.find_all([schema.label])), positions[-1])
        doubtful = label if options.label is None else None
    positions = [at for at in positions if at != label]
    if len(positions) != count:
        raise EdgefourierError(
            f"{reader.name} has {len(reader.columns) - reader.labels_apart} columns with no names, but the model has "
            f"{count} inputs; give them in order, with or without the label, or name the columns"
        )
    return Match({number: at for number, at in enumerate(positions) if schema.inputs[number].name}, label, doubtful)
