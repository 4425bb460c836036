"""From the labels that a survey counted to classes, unless the column was never meant as the label."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from edgefourier.errors import EdgefourierError, warn
from edgefourier.logs.cells import canonical, is_label, is_timestamp, meaning_of, number_named
from edgefourier.logs.chunks import UNLIKE
from edgefourier.logs.columns.kinds import FEW
from edgefourier.logs.columns.surveys import NO_LABEL, OTHER_LABEL, Survey
from edgefourier.logs.schema import MAX_CLASSES
from edgefourier.text import listing

_PERHAPS_LABEL = re.compile("activity|condition|gesture|state|status|fault|category|type|kind", re.IGNORECASE)


def find_classes(survey: Survey, *, forced: bool, window: int) -> tuple[str, ...]:
    """In sorted order. `forced` says that each value is a class, whatever it looks like."""
    counts, where = survey.class_counts, f"{survey.name}: column {survey.label!r}"
    if damaged := [text for text in counts if _is_damaged(text, survey)]:
        warn(f"{where} holds {listing(damaged)}, which looks cut off or garbled and is not taken as a class")
    kept = [text for text in without_slips(where, counts) if text not in damaged]
    if stray := [text for text in kept if _is_stray(text, survey, window)]:
        warn(f"{where} holds {listing(stray)} for far less than a window, and that is not taken as a class")
    classes = canonical(text for text in kept if text not in stray)
    if not classes:
        raise EdgefourierError(f"{where} has no labels; label some rows, or {OTHER_LABEL}")
    if len(classes) == 1:
        raise EdgefourierError(
            f"{where} has only one class, {listing(classes)}; log at least two, or {OTHER_LABEL}; {NO_LABEL}"
        )
    timestamps = all(map(is_timestamp, classes))
    if not forced and (timestamps or _is_continuous(classes, counts)):
        raise EdgefourierError(
            f"{where} looks like {'a timestamp' if timestamps else 'a continuous number'}, not a class "
            f"({listing(classes, 3)}); {OTHER_LABEL}; if each value is a class, pass --categorical {survey.label!r}; "
            f"{NO_LABEL}"
        )
    if survey.label_guessed and not forced and (doubt := _doubt(survey, classes)):
        raise EdgefourierError(
            f"{where} is the last, and would be taken for the label, but {doubt}; {OTHER_LABEL}; {NO_LABEL}"
        )
    note_lookalikes(where, classes)
    return classes


def _is_damaged(text: str, survey: Survey) -> bool:
    """The start of another label at the very end of a file, or a very rare one like another from a lossy link."""
    counts = survey.class_counts
    if counts[text] == survey.open_ended_labels[text]:
        return any(other.startswith(text) and counts[other] > counts[text] for other in counts)
    is_rare = counts[text] <= 2 and counts.total() > FEW * len(counts)
    is_lossy = is_rare and survey.dropped[UNLIKE] > 0 and number_named(text) is None
    return is_lossy and bool(get_close_matches(text, [other for other in counts if counts[other] > 2], 1, 0.5))


def _is_stray(text: str, survey: Survey, window: int) -> bool:
    """As an app writes a word of its own while the operator changes the label."""
    counts, runs = survey.class_counts, survey.longest_runs
    return 4 * runs[text] <= window <= max(runs.values()) and 50 * counts[text] < counts.total()


def _numbers(classes: tuple[str, ...]) -> list[float]:
    """None unless all classes are."""
    numbers = [number for text in classes if (number := number_named(text.replace(",", "."))) is not None]
    return numbers if len(numbers) == len(classes) else []


def _is_continuous(classes: tuple[str, ...], counts: Counter[str]) -> bool:
    if len(numbers := _numbers(classes)) <= 2:
        return False
    fractional = not all(number.is_integer() for number in numbers)
    many, seldom_repeated = len(classes) > FEW, 2 * sum(counts[text] == 1 for text in classes) > len(classes)
    return fractional + many + seldom_repeated >= 2


def _doubt(survey: Survey, classes: tuple[str, ...]) -> str | None:
    """Why the last column may not be the label."""
    if not survey.columns:
        return None
    numbers, neighbour = _numbers(classes), survey.columns[-1]
    few_valued = [column for column in survey.columns if 2 <= len(column.vocabulary) + len(column.levels) <= FEW]
    if rivals := [column.name for column in few_valued if is_label(column.name)]:
        return f"{listing(rivals)} is named like one"
    if not numbers or survey.label.lower() == "y" or _PERHAPS_LABEL.search(survey.label):
        return None
    reading = f"its values ({listing(classes, 4)}) look like readings"
    rivals = [
        column.name
        for column in few_valued
        if _PERHAPS_LABEL.search(column.name) or (column.words > column.numbers and len(numbers) > 2)
    ]
    if rivals:
        return f"{reading}, and {listing(rivals)} like classes"
    not_codes = len(numbers) > FEW or not all(number.is_integer() and -1 <= number <= MAX_CLASSES for number in numbers)
    # As gz follows gy, and s12 follows s11.
    series = (
        survey.named and len({re.sub(r"\d+|[xyz]", "#", name.lower()) for name in (survey.label, neighbour.name)}) == 1
    )
    same_values = len(numbers) > 2 and len(neighbour.levels ^ {*numbers}) <= len(numbers) / 2
    return reading if not_codes or series or same_values else None


def without_slips(where: str, counts: Counter[str]) -> Counter[str]:
    """Classes or categories, less those that misspell a far commoner one. One letter may differ by its case alone."""
    slips = [
        text
        for group in _alike(counts, meaning_of)
        for text in group
        if sum(counts[other] >= 10 * counts[text] for other in group) == 1 and text[1:] and number_named(text) is None
    ]
    if slips:
        warn(f"{where} holds {listing(slips)} in a few rows, and that is taken for the word that it nearly spells")
    return Counter({text: rows for text, rows in counts.items() if text not in slips})


def note_lookalikes(where: str, texts: Iterable[str]) -> None:
    for group in _alike(texts, lambda text: meaning_of("".join(text.split()))):
        warn(f"{where}: {listing(group)} differ only in case, spaces or the like, and are kept apart")


def _alike(texts: Iterable[str], meaning: Callable[[str], object]) -> list[list[str]]:
    groups: dict[object, list[str]] = {}
    for text in texts:
        groups.setdefault(meaning(text), []).append(text)
    return [group for group in groups.values() if len(group) > 1]
