"""The regimes of normal running: those that a model holds, and those that a unit has learnt for itself."""

import struct
import zlib
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from edgefourier.model.refusal import Refusal, Status, require

if TYPE_CHECKING:
    from edgefourier.model.packed import Model

MAX_INPUTS, MAX_REGIMES, MAX_EXPONENT = 1024, 32, 97
MAX_COORDINATE = 0x3FFFFF00
MAX_COUNT = 1023
OCTAVE = 8
"""A stored spread is its logarithm, base 2, times this. In RAM it has 256 times the precision."""
NARROWEST, WIDEST = 6 * OCTAVE, 24 * OCTAVE
UNIT_SQUARE = 16
"""What an input that is one spread from a regime's mean adds to the distance."""
OWN_FROM = 32
"""Once a unit has learnt so many rows, it sets aside the stored regimes that are not shared."""
ENOUGH_CALM = 100
NORMAL = "normal"
"""The one class of a model that has regimes."""
_MAX_TREND, _CHANCE_TREND = 8192, 800
_HEAD = struct.Struct(">IHHBBB")
_SCALE_BYTES, _CELL_BYTES, _TALLIES = 3, 4, 3


@dataclass(frozen=True, eq=False)
class Scales:
    """How each input becomes a coordinate. A unit's regimes carry over between models that share these."""

    fingerprint: int
    exponents: NDArray[np.int8]
    """A coordinate is the input times 2 to this power."""
    usual: NDArray[np.uint8]
    """The spread that a new regime starts with."""
    least: NDArray[np.uint8]

    @classmethod
    def of(cls, exponents: NDArray[np.int8], usual: NDArray[np.uint8], least: NDArray[np.uint8], salt: int) -> Self:
        """`salt` is a fingerprint of what the inputs mean."""
        return cls(zlib.crc32(exponents.tobytes() + usual.tobytes() + least.tobytes(), salt), exponents, usual, least)

    def coarse(self, x: NDArray[np.float64]) -> NDArray[np.int32]:
        """Rows of inputs as stored means."""
        return _as_stored(np.ldexp(x, self.exponents.astype(np.int32)))


@dataclass(frozen=True, eq=False)
class Regimes:
    scales: Scales
    join: int
    """The greatest distance at which a row that is being learnt joins a regime."""
    limit: int
    """The greatest that is familiar."""
    places: int
    """For how many regimes of its own a unit has RAM."""
    means: NDArray[np.int32]
    """Stored regimes by inputs, as are the spreads. Each is a multiple of 256."""
    spreads: NDArray[np.uint8]
    shared: int
    """How many of the first ones still count on a unit that has learnt its own."""

    @property
    def ram_bytes(self) -> int:
        return regimes_ram_bytes(self.means.shape[1], self.places)

    @property
    def record_bytes(self) -> int:
        return _record_bytes(self.means.shape[1], self.places)

    def storing(self, means: NDArray[np.floating], spreads: NDArray[np.floating], shared: int) -> "Regimes":
        """With these stored regimes. Both arrays are in coordinates."""
        return replace(self, means=_as_stored(means), spreads=spread_codes(spreads), shared=shared)

    @property
    def deviations(self) -> NDArray[np.float64]:
        """The stored spreads, in coordinates."""
        return np.exp2(self.spreads / OCTAVE)


@dataclass(frozen=True)
class Learnt:
    """A unit's own regimes."""

    rows: int
    """How many it has learnt from, up to `MAX_COUNT`."""
    enough: bool
    counts: NDArray[np.int64] = field(compare=False)
    means: NDArray[np.float64] = field(compare=False)
    """Regimes by inputs, in coordinates."""
    deviations: NDArray[np.float64] = field(compare=False)
    """The spreads that rows are judged by, in coordinates: wider for an input that had a trend."""
    drifting: bool
    """Whether a trend has doubled some input's spread."""
    body: bytes
    """The record that holds all this."""


def spread_codes(deviations: NDArray[np.floating]) -> NDArray[np.uint8]:
    codes: NDArray[np.float64] = np.rint(OCTAVE * np.log2(np.maximum(deviations, 1)))
    return codes.clip(NARROWEST, WIDEST).astype(np.uint8)


def regimes_bytes(inputs: int, stored: int) -> int:
    return _HEAD.size + inputs * (_SCALE_BYTES + _CELL_BYTES * stored)


def regimes_ram_bytes(inputs: int, places: int) -> int:
    return (4 * inputs + _record_bytes(inputs, places) + 3) // 4 * 4


def encode_regimes(regimes: Regimes, model: "Model") -> bytes:
    scales = regimes.scales
    head = _HEAD.pack(
        scales.fingerprint, regimes.join, regimes.limit, regimes.places, len(regimes.means), regimes.shared
    )
    by_input = np.column_stack([scales.exponents.view(np.uint8), scales.usual, scales.least])
    return head + by_input.tobytes() + (regimes.means + regimes.spreads).astype(">i4").tobytes()


def decode_regimes(data: bytes, model: "Model") -> Regimes:
    inputs = len(model.schema.inputs)
    require(len(model.schema.classes) == 1 and model.teaching is None, "it has both classes and regimes")
    require(len(data) >= _HEAD.size and inputs <= MAX_INPUTS, "its regimes are wrongly framed")
    fingerprint, join, limit, places, stored, shared = _HEAD.unpack_from(data)
    require(len(data) == regimes_bytes(inputs, stored), "its regimes are wrongly framed")
    exponents, usual, least = np.frombuffer(data, np.uint8, _SCALE_BYTES * inputs, _HEAD.size).reshape(inputs, -1).T
    cells = np.frombuffer(data, ">i4", offset=regimes_bytes(inputs, 0)).astype(np.int32).reshape(stored, inputs)
    means, spreads = cells & ~0xFF, (cells & 0xFF).astype(np.uint8)
    require(
        1 <= places <= MAX_REGIMES
        and 1 <= stored <= MAX_REGIMES
        and shared <= stored
        and limit > 0
        and _within(exponents.view(np.int8), -MAX_EXPONENT, MAX_EXPONENT)
        and _within(means, -MAX_COORDINATE, MAX_COORDINATE)
        and _within(np.vstack([usual, least, spreads]), NARROWEST, WIDEST),
        "a value in its regimes is out of range",
    )
    return Regimes(
        Scales(fingerprint, exponents.view(np.int8), usual, least), join, limit, places, means, spreads, shared
    )


def decode_learnt(owner: int, body: bytes, model: "Model") -> Learnt:
    """It refuses what the C runtime does."""
    regimes = model.regimes
    assert regimes is not None
    if owner != regimes.scales.fingerprint:
        raise Refusal(
            "the regimes were learnt under a model with other scales, so they cannot be carried over; "
            "pack the update with --like, or let the unit learn again",
            Status.FOREIGN,
        )
    inputs, used = regimes.means.shape[1], int.from_bytes(body[:2]) if len(body) >= 2 else 0
    if used > regimes.places:
        message = f"the unit has learnt {used} regimes, and this model has RAM for {regimes.places}; raise --max-ram"
        raise Refusal(message, Status.FOREIGN)
    if len(body) < _record_bytes(inputs, used):
        raise Refusal("not a valid saved state: its regimes are wrongly framed")
    words = np.frombuffer(body, ">u2", _TALLIES + inputs).astype(np.int64)
    (_, rows, calm), trends = words[:_TALLIES].tolist(), words[_TALLIES:] - _MAX_TREND
    place = np.dtype([("count", ">u2"), ("cells", [("mean", ">u4"), ("spread", ">u2")], (inputs,))])
    places = np.frombuffer(body, place, used, _record_bytes(inputs, 0))
    counts, means, spreads = places["count"], places["cells"]["mean"], places["cells"]["spread"]
    if not (
        used <= rows <= (MAX_COUNT if used else 0)
        and calm < 2 * ENOUGH_CALM
        and _within(trends, -_MAX_TREND, _MAX_TREND)
        and _within(counts, 1, MAX_COUNT)
        and _within(means, 0, 2 * MAX_COORDINATE)
        and _within(spreads, NARROWEST << 8, WIDEST << 8)
    ):
        raise Refusal("not a valid saved state: a value in its regimes is out of range")
    widening = np.maximum(np.abs(trends) - _CHANCE_TREND, 0) / 256 / OCTAVE
    found = counts.astype(np.int64), means - float(MAX_COORDINATE), np.exp2(spreads / 256 / OCTAVE + widening)
    return Learnt(rows, calm >= ENOUGH_CALM, *found, bool(widening.max() >= 1), body)


def _as_stored(means: NDArray[np.floating]) -> NDArray[np.int32]:
    rounded: NDArray[np.float64] = np.rint(means / 256) * 256
    return rounded.clip(-MAX_COORDINATE, MAX_COORDINATE).astype(np.int32)


def _record_bytes(inputs: int, places: int) -> int:
    return 2 * (_TALLIES + inputs) + places * (2 + 6 * inputs)


def _within(values: NDArray[np.integer], least: int, most: int) -> bool:
    return bool(((values >= least) & (values <= most)).all())
