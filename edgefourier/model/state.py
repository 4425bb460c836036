"""What a device has learnt, as `edgef_save` writes it."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.model.encoding import identity
from edgefourier.model.envelope import NEWEST_FORMAT, UINT32, damaged, opening, seal, unseal
from edgefourier.model.packed import Model
from edgefourier.model.parts import CORE, TEACH
from edgefourier.model.pool import Place
from edgefourier.model.refusal import Refusal, Status
from edgefourier.model.terms import ONE

WORD_MAX = 32767
NO_LABEL, BELIEVED = 0, -1
NOVEL, NOVELTY_UNIT = 32, 32
"""The novelty from which a device has met something new, and what 1 of it is in a state."""
_MAGIC, _OLD_EXAMPLES_MAGIC = b"\x95\xa3EFS", b"\x95\xa3EFT"
_BIN32 = 0xC6
_FRAME = struct.Struct(">BIBI")
_RECORD = struct.Struct(">BII")
_ENVELOPE_BYTES = len(seal(opening(_MAGIC, NEWEST_FORMAT))) + _FRAME.size


@dataclass
class State:
    """The core's words in their order, each from -WORD_MAX to WORD_MAX, and then what the parts have learnt."""

    silence: int
    """Rows since the latest label."""
    pace: int
    """About eight times the recent rows between labels."""
    labels_seen: int
    """What labels have named since they were last overdue: nothing, 1 + their only class, or `BELIEVED` if several."""
    active: int
    pinned: int
    frozen: int
    labels: int
    """How many labels the correction has learnt from."""
    novelty: int
    """In 1/32 of what `edgef_novelty` counts."""
    penalties: list[int]
    trackers: list[list[int]]
    """Each class's memory and level."""
    live: list[list[int]]
    """Columns by corrected terms: the active concept's weights times `ONE`, plus the correction."""
    parts: dict[str, Any] = field(default_factory=dict)
    """By a part's name, what its `decode_record` gave."""


def is_state(data: bytes) -> bool:
    """Whether it starts as one does."""
    return data.startswith((_MAGIC, _OLD_EXAMPLES_MAGIC))


def kept_places(state: State) -> dict[int, Place]:
    """The concepts that the device has kept, by their numbers."""
    places = list(state.parts["pool"].places.items()) if "pool" in state.parts else []
    return {number: place for number, place in places[:-1] if place.is_kept}


def novelty_of(state: State) -> int:
    """What `edgef_novelty` gives."""
    return max(state.novelty, 0) // NOVELTY_UNIT + NOVEL * len(kept_places(state))


def spectrum_of(model: Model, concept: int, first: list[list[int]]) -> NDArray[np.float64]:
    """A stored concept's weights, with some from RAM in place of those of the corrected terms."""
    spectrum: NDArray[np.float64] = model.weights[concept].astype(np.float64)
    spectrum[:, : model.corrected] = np.array(first) / ONE
    return spectrum


def record_bytes(model: Model) -> dict[int, int]:
    """By tag, what each record adds to a saved state. The core's counts the envelope."""
    sizes = {part.tag: _RECORD.size + value.record_bytes for part, value in model.parts.items() if part.decode_record}
    return sizes | {CORE: _ENVELOPE_BYTES + _RECORD.size + 2 * model.saved_words}


def decode_state(data: bytes, model: Model) -> State:
    """Accepts the states that `edgef_restore` takes whole, and refuses others for its reason."""
    known, state, learnt = {part.tag: part for part in model.parts}, None, {}
    for tag, owner, body in _records(data):
        if tag == CORE and owner == identity(model):
            state = _decode_words(body, model)
        elif tag in known and (decode := known[tag].decode_record):
            learnt[known[tag].name] = decode(owner, body, model)
        else:
            raise Refusal("the state was saved under another model; use the model that the device ran", Status.FOREIGN)
    if state is None:
        raise Refusal("not a valid saved state: it lacks the core's record")
    state.parts = learnt
    return state


def _records(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each one's tag, owner and body, as format 3 has them."""
    if data.startswith(_OLD_EXAMPLES_MAGIC) and data[len(_MAGIC) : len(_MAGIC) + 1] < bytes([NEWEST_FORMAT]):
        end = _ENVELOPE_BYTES + int.from_bytes(data[12:16])
        yield TEACH.tag, *_open(data[:end], _OLD_EXAMPLES_MAGIC)[1:]
        data = data[end:]
    version, owner, content = _open(data, _MAGIC)
    if version < NEWEST_FORMAT:
        yield CORE, owner, struct.pack(">3h", 0, 0, BELIEVED) * (version == 1) + content
        return
    while content:
        if len(content) < _RECORD.size or (head := _RECORD.unpack_from(content))[2] > len(content) - _RECORD.size:
            raise Refusal("not a valid saved state: it is wrongly framed")
        tag, owner, size = head
        yield tag, owner, content[_RECORD.size : _RECORD.size + size]
        content = content[_RECORD.size + size :]


def _open(data: bytes, magic: bytes) -> tuple[int, int, bytes]:
    """An envelope's version, its number and its content."""
    version, content = unseal(data, magic, _FRAME.size, "saved state")
    marker, number, bin_marker, size = _FRAME.unpack_from(content)
    if (marker, bin_marker, size) != (UINT32, _BIN32, len(content) - _FRAME.size):
        raise damaged("saved state")
    return version, number, content[_FRAME.size :]


def _decode_words(body: bytes, model: Model) -> State:
    if len(body) != 2 * model.saved_words:
        raise Refusal("not a valid saved state: it has the wrong length")
    words: NDArray[np.int16] = np.frombuffer(body, ">i2")
    head, penalties, trackers, live = np.split(words, np.cumsum([8, model.concepts, 2 * len(model.schema.classes)]))
    rows = trackers.reshape(-1, 2), live.reshape(model.weights.shape[1], model.corrected)
    state = State(*head.tolist(), *(each.tolist() for each in (penalties, *rows)))
    in_range = 0 <= state.active < model.concepts and {state.pinned, state.frozen} <= {0, 1} and state.labels >= 0
    if not in_range or words.min() < -WORD_MAX:
        raise Refusal("not a valid saved state: a value is out of range")
    return state
