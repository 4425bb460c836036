"""The lines with which `pack` opens."""

from collections.abc import Iterator, Mapping

from edgefourier.logs import ReadOptions, Survey
from edgefourier.logs.cells import Vocabulary
from edgefourier.logs.chunks import ColumnKind
from edgefourier.logs.schema import Schema
from edgefourier.text import count, listing

_SHOWN = 8


def describe(
    survey: Survey, schema: Schema, options: ReadOptions, takes: Mapping[int, int] | None = None
) -> Iterator[str]:
    """A few lines on what the logs were taken to be. `takes` counts each class's."""
    inputs, classes = [column.name for column in schema.inputs if column.name], Vocabulary(schema.classes)
    rows = [0] * len(schema.classes)
    for text, times in survey.class_counts.items():
        if (number := classes.find(text)) is not None:
            rows[number] += times
    unlabelled = f", {survey.rows - sum(rows):,} of them unlabelled" if rows and survey.rows > sum(rows) else ""
    source = survey.name if survey.logs == 1 else count(survey.logs, "log")
    yield f"Read {count(survey.rows, 'row')} from {source}{unlabelled}."
    yield f"  {count(len(inputs), 'input')}: {_some([listing([name]) for name in inputs])}"
    origin = f"each {options.label_from}'s name" if options.label_from else f"column {schema.label!r}"
    origin = "each file's path" if "{label" in (options.pattern or "") else origin
    shares = [
        f"{listing([text])} ({rows[at]:,}{' in ' + count(takes[at], 'take') if takes else ''})"
        for at, text in enumerate(schema.classes)
    ]
    if shares:
        yield f"  {count(len(shares), 'class')} from {origin}{', the last' * survey.label_guessed}: {_some(shares)}"
    reasons = {column.name: kind.value for column, kind in zip(survey.columns, survey.kinds, strict=True)}
    reasons = {
        name: "no input of the old model" if why in (ColumnKind.NUMBER.value, ColumnKind.CATEGORY.value) else why
        for name, why in reasons.items()
    }
    flags = {name.strip().casefold(): f"--{flag}" for flag, name in survey.markers.items()}
    if not schema.classes:
        flags[survey.label.casefold()] = "--normal needs no label"
    used = {name.casefold() for name in (*inputs, *[survey.label] * bool(schema.classes))}
    left_out = [
        f"{listing([name])} ({reasons.get(name) or flags.get(name.casefold(), '--ignore')})"
        if name
        else "a column with no name"
        for name in survey.names
        if name.casefold() not in used
    ]
    left_out = [f"{count(lines, 'line')} {why}" for why, lines in survey.dropped.items()] + left_out
    yield f"  Left out: {_some(left_out) or 'nothing'}"


def _some(texts: list[str]) -> str:
    return ", ".join(texts[:_SHOWN]) + (f" and {len(texts) - _SHOWN:,} more" if texts[_SHOWN:] else "")
