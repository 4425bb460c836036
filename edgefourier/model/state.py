"""What a device has learnt, as `edgef_save` writes it."""

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.model.encoding import identity
from edgefourier.model.envelope import UINT32, opening, seal, unseal
from edgefourier.model.packed import GUARD_WORDS, Model
from edgefourier.model.refusal import Refusal, Status

WORD_MAX = 32767
NO_LABEL, BELIEVED = 0, -1
_MAGIC = b"\x95\xa3EFS"
_BIN32 = 0xC6
_FRAME = struct.Struct(">BIBI")


@dataclass
class State:
    """The saved words, in their order but for format 2's, which are saved first. Each is from -WORD_MAX to WORD_MAX."""

    active: int
    pinned: int
    frozen: int
    labels: int
    """How many labels the correction has learnt from."""
    novelty: int
    """In 1/32 bit."""
    penalties: list[int]
    trackers: list[list[int]]
    """Each class's memory and level."""
    live: list[list[int]]
    """Columns by corrected terms: the active concept's weights times `ONE`, plus the correction."""
    silence: int = 0
    """Rows since the latest label."""
    pace: int = 0
    """About eight times the recent rows between labels."""
    labels_seen: int = NO_LABEL
    """What labels have named since they were last overdue: nothing, 1 + their only class, or `BELIEVED` if several."""


def encode_state(state: State, model: Model) -> bytes:
    words = [state.silence, state.pace, state.labels_seen][: GUARD_WORDS[model.version]]
    words += [state.active, state.pinned, state.frozen, state.labels, state.novelty, *state.penalties]
    words += [word for part in state.trackers + state.live for word in part]
    frame = _FRAME.pack(UINT32, identity(model), _BIN32, 2 * len(words))
    return seal(opening(_MAGIC, model.version) + frame + np.array(words, ">i2").tobytes())


def decode_state(data: bytes, model: Model) -> State:
    """Accepts exactly the states that `edgef_restore` does."""
    version, content = unseal(data, _MAGIC, _FRAME.size, "saved state")
    marker, owner, bin_marker, size = _FRAME.unpack_from(content)
    if owner != identity(model):
        raise Refusal("the state was saved under another model; use the model that the device ran", Status.FOREIGN)
    framed = (version, marker, bin_marker) == (model.version, UINT32, _BIN32)
    if not (framed and size == len(content) - _FRAME.size == 2 * model.saved_words):
        raise Refusal("not a valid saved state: it is wrongly framed")
    words: NDArray[np.int16] = np.frombuffer(content, ">i2", offset=_FRAME.size)
    lengths = GUARD_WORDS[version], 5, model.concepts, 2 * len(model.schema.classes)
    guard, head, penalties, trackers, live = np.split(words, np.cumsum(lengths))
    active, pinned, frozen, labels, novelty = head.tolist()
    if not (0 <= active < model.concepts and {pinned, frozen} <= {0, 1} and labels >= 0 and words.min() >= -WORD_MAX):
        raise Refusal("not a valid saved state: a value is out of range")
    rows = trackers.reshape(-1, 2).tolist(), live.reshape(model.weights.shape[1], model.corrected).tolist()
    return State(active, pinned, frozen, labels, novelty, penalties.tolist(), *rows, *guard.tolist())
