"""The rule by which an event model fires, and its section."""

import struct
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from edgefourier.model.refusal import require

if TYPE_CHECKING:
    from edgefourier.model.packed import Model

MAX_EAGERNESS = 5
EAGERNESS_STEP = 16
"""By how much each step of eagerness lowers the threshold."""
MAX_SMOOTHING = 7
MAX_REACH = 0xFFFF

_FIELDS = struct.Struct(">BBBBBH")
SECTION_BYTES = _FIELDS.size
_COUNTERS = 4


@dataclass(frozen=True)
class Firing:
    background: int
    """The class that never fires."""
    threshold: int
    """A class fires when its smoothed probability is above this, where 255 is 1."""
    smoothing: int
    """Each window makes up 2**-smoothing of that."""
    pause: int
    """Nothing fires for this many windows after a firing, nor the same class until it has been unlikely for as many."""
    motion_terms: int
    """How many of the model's last terms say how much the signal moves. Unless one is above 0, nothing fires."""
    reach: int
    """The greatest squared distance at which a class that was taught counts as seen."""
    classes: int
    """With the spare ones. The section does not hold this."""

    @property
    def ram_bytes(self) -> int:
        return firing_ram_bytes(self.classes)


def firing_ram_bytes(classes: int) -> int:
    return (_COUNTERS + classes + 3) // 4 * 4


def encode_firing(firing: Firing, model: "Model") -> bytes:
    return _FIELDS.pack(*astuple(firing)[:-1])


def decode_firing(section: bytes, model: "Model") -> Firing:
    require(len(section) == _FIELDS.size, "its events section has the wrong size")
    background, threshold, smoothing, pause, motion_terms, reach = _FIELDS.unpack(section)
    own = len(model.schema.classes)
    in_range = background < own and smoothing <= MAX_SMOOTHING and motion_terms <= len(model.terms)
    require(in_range and model.front_end is not None, "a field of its events section is out of range")
    return Firing(background, threshold, smoothing, pause, motion_terms, reach, own + model.spare_classes)
