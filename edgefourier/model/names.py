"""A schema as the names section of a model: records of a column number and a NUL-terminated text."""

import re
from collections import defaultdict

from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import Input, Schema

_LABEL = 0xFFFF
_RECORD = re.compile(rb"(..)([^\0]*)\0", re.DOTALL)


def input_bytes(column: Input) -> int:
    """What it costs to name an input."""
    return len(_records(0, column.name, *column.categories))


def encode_names(schema: Schema) -> bytes:
    named = [_records(at, column.name, *column.categories) for at, column in enumerate(schema.inputs) if column.name]
    return _records(_LABEL, schema.label, *schema.classes) + b"".join(named)


def decode_names(section: bytes, inputs: int, classes: int) -> Schema:
    """Any bytes are valid: the runtime never depends on a name."""
    texts: defaultdict[int, list[str]] = defaultdict(list)
    at = 0
    while record := _RECORD.match(section, at):
        texts[int.from_bytes(record[1])].append(record[2].decode(errors="replace"))
        at = record.end()
    columns = (texts.get(column, [""]) for column in range(inputs))
    label, *named = texts.get(_LABEL, [""])
    return Schema(
        tuple(Input(name, tuple(categories)) for name, *categories in columns),
        label,
        (*named[:classes], *map(str, range(len(named), classes))),
    )


def _records(column: int, *texts: str) -> bytes:
    for text in texts:
        if "\0" in text:
            raise EdgefourierError(f"{text!r} holds a NUL character, which a model cannot store; rename it")
    return b"".join(column.to_bytes(2) + text.encode() + b"\0" for text in texts)
