"""From a survey to the schema that a model is built on."""

import unicodedata
import warnings
from collections import Counter

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.cells import canonical, is_timestamp, parse_number
from edgefourier.logs.columns import FEW
from edgefourier.logs.options import DEFAULT_OPTIONS, ReadOptions
from edgefourier.logs.schema import MAX_CATEGORIES, Input, Schema
from edgefourier.logs.sheet import Kind, Names, listing
from edgefourier.logs.surveys import Survey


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
    classes = _classes(
        survey, forced=not names.find_all(options.categorical).isdisjoint(names.find_all([survey.label]))
    )
    return Schema(_inputs(survey), survey.label, classes)


def _inputs(survey: Survey) -> tuple[Input, ...]:
    if "" in survey.names:
        _note("left out a column that has no name, such as a data frame's index")
    kinds = [column.kind() for column in survey.columns]
    if kinds == [Kind.ROW_ID]:
        kinds = [Kind.NUMBER]
    inputs = {}
    for column, kind in zip(survey.columns, kinds, strict=True):
        if kind in (Kind.NUMBER, Kind.CATEGORY):
            inputs[column.name] = Input(column.name, column.categories if kind is Kind.CATEGORY else ())
        else:
            flag = "--numeric" if column.numbers > column.words else "--categorical"
            remedy = f"; {flag} {column.name!r} keeps it" if len(column.vocabulary) <= MAX_CATEGORIES else ""
            _note(f"left out column {column.name!r}, which looks like {kind.value}{remedy}")
    if not inputs:
        raise EdgefourierError(f"{survey.name} has no input left to learn from, only the label {survey.label!r}")
    if survey.named:
        return tuple(inputs.values())
    # Later logs without names are matched by position, so a column that is left out keeps its place.
    return tuple(inputs.get(name, Input("")) for name in survey.names if name != survey.label)


def _classes(survey: Survey, *, forced: bool) -> tuple[str, ...]:
    counts, where = survey.class_counts, f"{survey.name}: column {survey.label!r}"
    cut_off = [
        text
        for text, count in survey.open_ended_labels.items()
        if counts[text] == count and any(other.startswith(text) and counts[other] > count for other in counts)
    ]
    if cut_off:
        _note(f"{where} ends in {listing(cut_off)}, which looks cut off and is not taken as a class")
    classes = canonical(text for text in counts if text not in cut_off)
    if not classes:
        raise EdgefourierError(f"{where} has no labels; label some rows, or name another column with --label")
    if len(classes) == 1:
        raise EdgefourierError(
            f"{where} has only one class, {listing(classes)}; log at least two, or name another column with --label"
        )
    timestamps = all(map(is_timestamp, classes))
    if not forced and (timestamps or _is_continuous(classes, counts)):
        raise EdgefourierError(
            f"{where} looks like {'a timestamp' if timestamps else 'a continuous number'}, not a class "
            f"({listing(classes, 3)}); name another column with --label, "
            f"or pass --categorical {survey.label!r} if each value is a class"
        )
    _note_lookalikes(where, classes)
    return classes


def _is_continuous(classes: tuple[str, ...], counts: Counter[str]) -> bool:
    numbers = [number for text in classes if (number := parse_number(text.replace(",", "."))) is not None]
    if len(numbers) < len(classes) or len(classes) == 2:
        return False
    fractional = not all(number.is_integer() for number in numbers)
    many, seldom_repeated = len(classes) > FEW, 2 * sum(counts[text] == 1 for text in classes) > len(classes)
    return fractional + many + seldom_repeated >= 2


def _note_lookalikes(where: str, classes: tuple[str, ...]) -> None:
    groups: dict[float | str, list[str]] = {}
    for text in classes:
        number = parse_number(text)
        letters = "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
        groups.setdefault(letters if number is None else number, []).append(text)
    for group in groups.values():
        if len(group) > 1:
            _note(f"{where}: labels {listing(group)} differ only in case, spaces or the like; each is a class")


def _note(message: str) -> None:
    warnings.warn(message, EdgefourierWarning, 3)
