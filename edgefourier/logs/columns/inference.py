"""From a survey to the schema that a model is built on."""

from dataclasses import replace

from edgefourier.errors import EdgefourierError, warn
from edgefourier.logs.chunks import ColumnKind, Names
from edgefourier.logs.columns.kinds import ColumnSurvey
from edgefourier.logs.columns.labels import find_classes, note_lookalikes, without_slips
from edgefourier.logs.columns.surveys import Survey
from edgefourier.logs.options import DEFAULT_OPTIONS, ReadOptions
from edgefourier.logs.schema import MAX_CATEGORIES, Input, Schema
from edgefourier.text import listing

_MOST_UNITS = 64


def infer_schema(survey: Survey, options: ReadOptions = DEFAULT_OPTIONS) -> Schema:
    """Number the inputs in the log's order, and categories and classes in sorted order.

    Warn of each column left out. Raise if no classifier can be learnt from the log.
    """
    names = Names(survey.names, survey.name)
    for flag, given in ("ignore", options.ignore), ("numeric", options.numeric), ("categorical", options.categorical):
        for name in given:
            if not names.find_all([name]):
                names.require(name, f"for --{flag}")
    if not survey.rows:
        raise EdgefourierError(f"{survey.name} is empty: it has no rows of data")
    forced = not names.find_all(options.categorical).isdisjoint(names.find_all([survey.label]))
    window = options.sampling.window if options.sampling and not options.sampling.events else 0
    classes = find_classes(survey, forced=forced, window=window) if options.labelled else ()
    inputs, units = _inputs(survey), {column.name: column.unit for column in survey.columns}
    notes = {"pattern": options.pattern, "label_from": options.label_from, **survey.markers}
    notes["units"] = " ".join(units.get(column.name, "") for column in inputs[:_MOST_UNITS]).rstrip()
    return Schema(inputs, survey.label, classes, {key: note for key, note in notes.items() if note})


def _inputs(survey: Survey) -> tuple[Input, ...]:
    if "" in survey.names:
        warn("left out a column that has no name, such as a data frame's index")
    inputs = {}
    for column, kind in zip(survey.columns, survey.kinds, strict=True):
        if kind is ColumnKind.NUMBER:
            inputs[column.name] = Input(column.name)
        elif kind is ColumnKind.CATEGORY:
            inputs[column.name] = Input(column.name, _categories(column, f"{survey.name}: column {column.name!r}"))
        else:
            flag = "--numeric" if column.numbers > column.words else "--categorical"
            remedy = f"; {flag} {column.name!r} keeps it" if len(column.vocabulary) <= MAX_CATEGORIES else ""
            warn(f"left out column {column.name!r}, which looks like {kind.value}{remedy}")
        if kind is ColumnKind.NUMBER and column.words and not column.declared:
            warn(f"{listing(sorted(column.vocabulary))} in column {column.name!r} is read as missing")
        if kind is ColumnKind.TIMESTAMP and column.trend.falls > max(2 * column.trend.rises, 2):
            raise EdgefourierError(
                f"{survey.name}: {column.name!r} runs backwards, with the newest row first, and rows are learnt in "
                f"the order that they stand in; sort the log by time, oldest first, or pass --ignore {column.name!r}"
            )
    if not inputs:
        raise EdgefourierError(f"{survey.name} has no input left to learn from, only the label {survey.label!r}")
    if survey.named:
        return tuple(inputs.values())
    # Later logs without names are matched by position, so a column that is left out keeps its place.
    return tuple(inputs.get(name, Input("")) for name in survey.names if name != survey.label)


def _categories(column: ColumnSurvey, where: str) -> tuple[str, ...]:
    categories = replace(column, vocabulary=without_slips(where, column.vocabulary)).categories
    note_lookalikes(where, categories)
    return categories
