"""A model's places in RAM for concepts of the device's own: their section, and their record in a saved state."""

import struct
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from edgefourier.model.adaptation import OFF
from edgefourier.model.refusal import Refusal, Status, require

if TYPE_CHECKING:
    from edgefourier.model.packed import Model

SECTION = struct.Struct(">4B")
_HEAD_WORDS, _PLACE_WORDS = 2, 5
_KEPT = 32767
_LEAST_TRUST, _MOST_TRUST = 256, 1536
_NO_CONCEPT = 255


@dataclass(frozen=True)
class DevicePool:
    """The section's settings, in their order there. Caps are in quarter bits."""

    places: int
    """How many concepts it can keep. The fresh place is one more."""
    fresh_cap: int
    """How far the fresh place can fall behind: the less, the readier a device is to start a new concept."""
    first_step_shift: int
    """A new place's learning rate."""
    least_cap: int
    """With the device's trust in its labels, the most that one label can hold against a concept."""
    weights: int
    """In each place. It follows from the model's header."""

    @property
    def record_bytes(self) -> int:
        return 2 * (_HEAD_WORDS + (self.places + 1) * (_PLACE_WORDS + self.weights))

    @property
    def ram_bytes(self) -> int:
        return -(-self.record_bytes // 4) * 4


@dataclass
class Place:
    penalty: int
    age: int
    """How many labels it has learnt from. An empty place has none."""
    idle: int
    """How often another place has taken the lead since it last did."""
    worth: int
    """Its novelty while it is on trial."""
    parent: int
    """The stored concept whose weights serve for the terms that have no correction."""
    weights: list[list[int]]
    """Columns by corrected terms, times `ONE`."""

    @property
    def is_kept(self) -> bool:
        return self.worth == _KEPT


@dataclass
class PoolState:
    trust: int
    """The log odds that a label agrees with an answer that was sure, in 1/256 bit."""
    leader: int
    """The number of the place that the live weights started from, or 0."""
    places: dict[int, Place]
    """By their numbers as concepts. The last is the fresh place."""


def encode_pool(pool: DevicePool, model: "Model") -> bytes:
    return SECTION.pack(pool.places, pool.fresh_cap, pool.first_step_shift, pool.least_cap)


def decode_pool(section: bytes, model: "Model") -> DevicePool:
    require(len(section) == SECTION.size, "its pool section has the wrong size")
    places, fresh_cap, shift, least_cap = section
    in_range = 0 < places < _NO_CONCEPT - model.concepts and shift <= OFF and model.corrected > 0
    require(in_range, "a field of its pool section is out of range")
    return DevicePool(places, fresh_cap, shift, least_cap, model.weights.shape[1] * model.corrected)


def decode_places(owner: int, body: bytes, model: "Model") -> PoolState:
    """Accepts exactly the records that the C runtime does."""
    assert model.pool is not None
    if owner != _identity(model):
        raise Refusal("the state was saved under another model; use the model that the device ran", Status.FOREIGN)
    if len(body) != model.pool.record_bytes:
        raise Refusal("not a valid saved state: its pool has the wrong length")
    words = np.frombuffer(body, ">i2").astype(np.int16)
    (trust, leader), places = words[:_HEAD_WORDS].tolist(), {}
    for number, own in enumerate(words[_HEAD_WORDS:].reshape(model.pool.places + 1, -1), model.concepts):
        penalty, age, idle, worth, parent = own[:_PLACE_WORDS].tolist()
        weights = own[_PLACE_WORDS:].reshape(-1, model.corrected).tolist()
        places[number] = Place(penalty, age, idle, worth, parent, weights)
    valid = all(min(own.age, own.idle) >= 0 and 0 <= own.parent < model.concepts for own in places.values())
    if not (valid and _LEAST_TRUST <= trust <= _MOST_TRUST and leader in (0, *places) and words.min() >= -_KEPT):
        raise Refusal("not a valid saved state: a value of its pool is out of range")
    return PoolState(trust, leader, places)


def _identity(model: "Model") -> int:
    from edgefourier.model.encoding import identity  # which imports this module, through the list of parts

    return identity(model)
