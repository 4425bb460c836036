"""The templates of a bundle, and what they say about one model."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edgefourier.codegen.identifiers import distinct, quoted, words
from edgefourier.logs.schema import Schema
from edgefourier.model import Factor, Kind, Model

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).parent / "templates"
_TEST_STEPS = 24
_BYTES_IN_A_LINE = 16


def _c_bytes(data: bytes, width: int = _BYTES_IN_A_LINE) -> str:
    lines = (data[at : at + width] for at in range(0, len(data), width))
    return "\n".join("    " + " ".join(f"0x{byte:02X}," for byte in line) for line in lines)


def _python_bytes(data: bytes, width: int = _BYTES_IN_A_LINE) -> str:
    lines = (data[at : at + width] for at in range(0, len(data), width))
    return "\n".join('    b"' + "".join(f"\\x{byte:02x}" for byte in line) + '"' for line in lines)


@cache
def _jinja() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters |= {"c_bytes": _c_bytes, "python_bytes": _python_bytes, "hex": "0x{:08X}".format, "repr": repr}
    return jinja


def render(template: str, **values: object) -> str:
    """A value is never read as a template, so a user's text stays as it is."""
    return _jinja().get_template(template).render(values)


@dataclass(frozen=True)
class Names:
    """A schema's names as C identifiers, without the model's prefix."""

    inputs: list[str]
    classes: list[str]
    categories: list[list[str]]
    """For each input."""

    @classmethod
    def of(cls, schema: Schema) -> "Names":
        inputs = distinct({str(at): words(column.name) for at, column in enumerate(schema.inputs)})
        wanted = {
            f"{at}_{number}": f"{inputs[at]}_{words(category) or f'AT_{number}'}"
            for at, column in enumerate(schema.inputs)
            for number, category in enumerate(column.categories)
        }
        categories = iter(distinct(wanted))
        classes = distinct({str(at): words(label) for at, label in enumerate(schema.classes)})
        return cls(inputs, classes, [list(islice(categories, len(column.categories))) for column in schema.inputs])


def enum(prefix: str, identifiers: list[str], texts: Iterable[str]) -> str:
    last = len(identifiers) - 1
    entries = [f"{prefix}_{name} = {number}{',' * (number < last)}" for number, name in enumerate(identifiers)]
    width = max(map(len, entries))
    comments = (quoted(text) if text else "the model holds no name" for text in texts)
    body = "".join(f"    {entry:{width}} /* {comment} */\n" for entry, comment in zip(entries, comments, strict=True))
    return f"enum {{\n{body}}};"


def self_test_steps(model: Model) -> bytes:
    """Inputs and values that reach the model's terms: at each cut and just past it, and half-way up each ramp."""
    probes = []
    for term in model.terms:
        if isinstance(term, Factor):
            rises = [(term.high - term.low << term.shift) // 2] if term.kind is Kind.RAMP else [0, 1]
            probes += [(term.input, term.input_at(term.origin + rise)) for rise in rises]
    with np.errstate(over="ignore"):
        return np.array(list(islice(cycle(probes or [(0, 0.0)]), _TEST_STEPS)), ">u2,>f4").tobytes()
