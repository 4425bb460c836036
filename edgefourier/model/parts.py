"""The parts that a model may have beside its core. Each has a tagged section, and perhaps a record in a saved state."""

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from edgefourier.model.bounds import decode_bounds, encode_bounds
from edgefourier.model.firing import decode_firing, encode_firing
from edgefourier.model.pool import decode_places, decode_pool, encode_pool
from edgefourier.model.refusal import Refusal, Status, require
from edgefourier.model.regimes import decode_learnt, decode_regimes, encode_regimes
from edgefourier.model.signal_section import decode_front_end, encode_front_end
from edgefourier.model.teaching import decode_examples, decode_teaching, encode_teaching

if TYPE_CHECKING:
    from edgefourier.model.packed import Model

CORE = 128
"""The tag of the core's record in a saved state. No section has it."""
SKIPPABLE = 0x70
"""The tags of parts that a model runs without, so that firmware may leave their switches off."""
HANDLE_BYTES = 8
"""What each adds to an `edgef` on a 32-bit chip."""
_FRAME = struct.Struct(">BH")


@dataclass(frozen=True)
class Part:
    name: str
    """That of its C file, its switch, its member of the handle and its module of the twin."""
    tag: int
    title: str
    field: str
    """The field of a `Model` that holds it: None, or a value that has `ram_bytes`, and `record_bytes` if it learns."""
    encode: Callable[[Any, "Model"], bytes]
    decode: Callable[[bytes, "Model"], Any]
    """It is given the model with the parts before it, and accepts exactly the sections that C does."""
    decode_record: Callable[[int, bytes, "Model"], Any] | None = None
    """What it has learnt, from a record's owner and body."""

    @property
    def is_skippable(self) -> bool:
        return bool(self.tag & SKIPPABLE)


SIGNAL = Part("signal", 1, "front end", "front_end", encode_front_end, decode_front_end)
TEACH = Part("teach", 2, "teaching", "teaching", encode_teaching, decode_teaching, decode_examples)
POOL = Part("pool", 32, "pool", "pool", encode_pool, decode_pool, decode_places)
REGIMES = Part("regimes", 8, "regimes", "regimes", encode_regimes, decode_regimes, decode_learnt)
BOUNDS = Part("bounds", 16, "bounds", "bounds", encode_bounds, decode_bounds)
EVENTS = Part("events", 4, "events", "firing", encode_firing, decode_firing)
PARTS = SIGNAL, TEACH, EVENTS, REGIMES, BOUNDS, POOL
"""In the order of their tags."""


def framed(tag: int, section: bytes) -> bytes:
    return _FRAME.pack(tag, len(section)) + section


def section_cost(size: int) -> int:
    """The most that a section of this size adds to a model's file."""
    return 1 + _FRAME.size + size


def sections_of(model: "Model") -> dict[int, bytes]:
    return {part.tag: part.encode(value, model) for part, value in model.parts.items()} | dict(model.skipped)


def encode_parts(sections: Mapping[int, bytes]) -> bytes:
    """What follows a header's fields."""
    return bytes([sum(sections)]) + b"".join(framed(*each) for each in sorted(sections.items())) if sections else b""


def with_parts(model: "Model", data: bytes) -> "Model":
    """The model with the parts that `encode_parts` was given."""
    sections = _split(data) if data else {}
    for part in PARTS:
        if part.tag in sections:
            model = replace(model, **{part.field: part.decode(sections.pop(part.tag), model)})
    return replace(model, skipped=tuple(sections.items()))


def _split(data: bytes) -> dict[int, bytes]:
    tags, at, sections = data[0], 1, {}
    if tags & ~SKIPPABLE & ~sum(part.tag for part in PARTS):
        raise Refusal("the model needs a part that this edgefourier lacks; upgrade edgefourier", Status.PART)
    for tag in (1 << bit for bit in range(8) if tags >> bit & 1):
        require(at + _FRAME.size <= len(data), "a part's section is absent")
        found, size = _FRAME.unpack_from(data, at)
        at += _FRAME.size + size
        require(found == tag and at <= len(data), "a part's section is wrongly framed")
        sections[tag] = data[at - size : at]
    require(at == len(data) and tags != 0, "bytes follow its last part")
    return sections
