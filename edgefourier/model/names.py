"""A schema as the names section of a model: records of a column number and a NUL-terminated text."""

import re
from collections import defaultdict
from dataclasses import replace

from edgefourier.errors import EdgefourierError
from edgefourier.logs.options import Clock
from edgefourier.logs.schema import Input, Schema
from edgefourier.signals import FrontEnd

_CHANNELS, _RATE, _CLOCK, _LABEL = 0x2000, 0x3000, 0x3001, 0xFFFF
NOTES = {
    "label_every": 0x3100,
    "burst": 0x3101,
    "delay": 0x3102,
    "mistakes_only": 0x3103,
    "max_bytes": 0x3104,
    "max_ram": 0x3105,
    "balance": 0x3106,
    "steady_shares": 0x3107,
    "false_alarms": 0x3108,
    "recording": 0x3200,
    "group": 0x3201,
    "label_from": 0x3202,
    "pattern": 0x3203,
    "units": 0x3204,
    "sizes": 0x3205,
}
"""The column of each of a schema's notes."""
_NUMBER = re.compile(r"[0-9]{1,20}(\.[0-9]+)?(e[-+][0-9]{1,2})?")
_RECORD = re.compile(rb"(..)([^\0]*)\0", re.DOTALL)


def input_bytes(column: Input) -> int:
    """What it costs to name an input."""
    return len(_records(0, column.name, *column.categories))


def encode_names(schema: Schema) -> bytes:
    named = [_records(at, column.name, *column.categories) for at, column in enumerate(schema.inputs) if column.name]
    notes = [_records(column, schema.notes[key]) for key, column in NOTES.items() if key in schema.notes]
    return b"".join([_records(_LABEL, schema.label, *schema.classes), *named, *notes])


def decode_names(section: bytes, inputs: int, classes: int) -> Schema:
    """Any bytes are valid: the runtime never depends on a name."""
    texts = _texts(section)
    columns = (texts.get(column, [""]) for column in range(inputs))
    label, *named = texts.get(_LABEL, [""])
    return Schema(
        tuple(Input(name, tuple(categories)) for name, *categories in columns),
        label,
        (*named[:classes], *map(str, range(len(named), classes))),
        {key: texts[column][0] for key, column in NOTES.items() if column in texts},
    )


def encode_channels(front_end: FrontEnd) -> bytes:
    named = [_records(_CHANNELS + at, channel.name) for at, channel in enumerate(front_end.channels) if channel.name]
    if front_end.rate is not None:
        named.append(_records(_RATE, f"{front_end.rate:.9g}"))
    if (clock := front_end.clock) is not None:
        named.append(_records(_CLOCK, clock.column, *(f"{step:.9g}" for step in (clock.gap, clock.period) if step)))
    return b"".join(named)


def name_channels(front_end: FrontEnd, section: bytes) -> FrontEnd:
    """The front end with the names, the rate and the clock that a names section holds."""
    texts = _texts(section)
    channels = (replace(own, name=texts.get(at, [""])[0]) for at, own in enumerate(front_end.channels, _CHANNELS))
    rate, (column, gap, period, *_) = texts.get(_RATE, [""])[0], [*texts.get(_CLOCK, []), "", "", ""]
    clock = Clock(column, longest, _positive(period)) if (longest := _positive(gap)) else None
    return replace(front_end, channels=tuple(channels), rate=_positive(rate), clock=clock)


def _positive(text: str) -> float | None:
    return float(text) or None if _NUMBER.fullmatch(text) else None


def _texts(section: bytes) -> dict[int, list[str]]:
    texts: defaultdict[int, list[str]] = defaultdict(list)
    at = 0
    while record := _RECORD.match(section, at):
        texts[int.from_bytes(record[1])].append(record[2].decode(errors="replace"))
        at = record.end()
    return texts


def _records(column: int, *texts: str) -> bytes:
    for text in texts:
        if "\0" in text:
            raise EdgefourierError(f"{text!r} holds a NUL character, which a model cannot store; rename it")
    return b"".join(column.to_bytes(2) + text.encode() + b"\0" for text in texts)
