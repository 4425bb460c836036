"""Figures and users' text for people to read, in a terminal or a report."""

import re
from collections.abc import Sequence

# Control characters, line separators, and the marks that reorder the text round them.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with each control character spelt out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def label_rate(every: int) -> str:
    return {0: "no labels", 1: "every label"}.get(every, f"one label in {every:,}")


def side(bits: float, label: object) -> str:
    return f"{'for' if bits >= 0 else 'against'} {label}"


def listing(texts: Sequence[str], most: int = 10) -> str:
    """Users' texts for a message, quoted and cut short."""
    shown = ", ".join(repr(text if len(text) <= 60 else f"{text[:57]}...") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"
