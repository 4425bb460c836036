"""Labels as Python values. A model holds them as text."""

import re
from collections.abc import Sequence

Label = bool | int | float | str

# Up to 15 digits, so that an array of them is exact whatever its type.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FRACTION = re.compile(r"-?[0-9]+\.[0-9]+")


def as_values(classes: Sequence[str]) -> tuple[Label, ...]:
    """Numbers or booleans if Python writes every class just so, or else the texts. `str` gives each text back."""
    if set(classes) == {"False", "True"}:
        return tuple(text == "True" for text in classes)
    numbers = tuple(number for text in classes if (number := _number(text)) is not None)
    return numbers if len(set(numbers)) == len(classes) else tuple(classes)


def _number(text: str) -> int | float | None:
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FRACTION.fullmatch(text) and str(float(text)) == text else None
