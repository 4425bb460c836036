"""A model to bytes and back. `decode` accepts exactly the files that the C runtime does."""

import struct
import zlib
from dataclasses import astuple, replace

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import MAX_INPUTS
from edgefourier.model.adaptation import MAX_PATIENCE, OFF, Adaptation
from edgefourier.model.envelope import NEWEST_FORMAT, opening, seal, unseal
from edgefourier.model.names import decode_names, encode_channels, encode_names, name_channels
from edgefourier.model.packed import MAX_COLUMNS, MAX_SECTION_BYTES, Model, class_columns
from edgefourier.model.parts import encode_parts, framed, sections_of, with_parts
from edgefourier.model.refusal import require
from edgefourier.model.terms import MAX_TERMS, Factor, Kind, Product, Term

_MAGIC = b"\x97\xa3EFP"
_SECTIONS = ("header", "terms", "weights", "names")
_BIN16 = 0xC5
_BIN = struct.Struct(">BH")
_HEADER = struct.Struct(">IHHHBBBB12BH")
_FORMAT_1_PATIENCE = MAX_PATIENCE.to_bytes(2)
"""What the header of format 1 lacks at its end."""
_STEP = struct.Struct(">HIbb")
_RAMP = struct.Struct(">HIbbBB")
_PRODUCT = struct.Struct(">HH")
_BRANCH = struct.Struct(">HIbbH")
_BRANCH_KINDS = {Kind.EQUALS: 4, Kind.ABOVE: 5}
_STEPS_OF_BRANCHES = {kind: step for step, kind in _BRANCH_KINDS.items()}
FIXED_BYTES = len(seal(opening(_MAGIC, NEWEST_FORMAT))) + len(_SECTIONS) * _BIN.size + _HEADER.size
"""The header, the framing and the checksum."""


def encode(model: Model) -> bytes:
    return seal(_framed(model.version, _sections(model)))


def identity(model: Model) -> int:
    """A checksum of all that is executed, which leaves out the names."""
    return zlib.crc32(_framed(model.version, _sections(model)[:-1]))


def section_bytes(model: Model) -> dict[str, int]:
    """Where the file's bytes go. The framing and the checksum count as header."""
    header, terms, weights, names = map(len, _sections(model))
    parts = {part.title: len(framed(0, part.encode(value, model))) for part, value in model.parts.items()}
    header += FIXED_BYTES - _HEADER.size - sum(parts.values())
    return {"header": header, **parts, "terms": terms, "weights": weights, "names": names}


def decode(data: bytes) -> Model:
    version, content = unseal(data, _MAGIC, _HEADER.size - len(_FORMAT_1_PATIENCE) + 2 * _BIN.size, "model")
    header, records, weights, names = _split(content)
    header += _FORMAT_1_PATIENCE * (version == 1)
    require(
        len(header) == _HEADER.size or (len(header) > _HEADER.size and version > 1), "its header has the wrong length"
    )
    fingerprint, inputs, count, corrected, classes, concepts, start, gated, *settings = _HEADER.unpack_from(header)
    adaptation = Adaptation(*settings)
    columns = class_columns(classes) + gated
    require(1 <= inputs <= MAX_INPUTS and classes >= 1, "it has too few or too many inputs or classes")
    require(1 <= count <= MAX_TERMS and corrected <= count, "it has too few or too many terms")
    require(
        gated <= 1 and columns <= MAX_COLUMNS and start < concepts, "its gates or its first concept are out of range"
    )
    require(all(value <= OFF for name, value in vars(adaptation).items() if "shift" in name), "a shift is too large")
    require(len(weights) == concepts * columns * count, "it has the wrong number of weights")
    table = np.frombuffer(weights, np.int8).reshape(concepts, columns, count)
    model = Model(
        schema=decode_names(names, inputs, classes),
        fingerprint=fingerprint,
        terms=_decode_terms(records, count, inputs),
        weights=table[:, : columns - gated],
        gates=table[:, -1] if gated else None,
        start=start,
        corrected=corrected,
        adaptation=adaptation,
        version=version,
    )
    model = with_parts(model, header[_HEADER.size :])
    return model if model.front_end is None else model.behind(name_channels(model.front_end, names))


def names_section(model: Model) -> bytes:
    """Features go by what they measure, so the file holds only their channels' names."""
    if model.front_end is None:
        return encode_names(model.schema)
    return encode_names(replace(model.schema, inputs=())) + encode_channels(model.front_end)


def _sections(model: Model) -> list[bytes]:
    gates = [] if model.gates is None else [model.gates[:, None]]
    counts = len(model.schema.inputs), 1 + len(model.terms), model.corrected, len(model.schema.classes), model.concepts
    header = _HEADER.pack(model.fingerprint, *counts, model.start, len(gates), *astuple(model.adaptation))
    return [
        (header[: -len(_FORMAT_1_PATIENCE)] if model.version == 1 else header) + encode_parts(sections_of(model)),
        b"".join(map(_encode_term, model.terms)),
        np.concatenate([model.weights, *gates], axis=1).tobytes(),
        names_section(model),
    ]


def _framed(version: int, sections: list[bytes]) -> bytes:
    for name, section in zip(_SECTIONS, sections, strict=False):
        if len(section) > MAX_SECTION_BYTES:
            raise EdgefourierError(f"a model's {name} can take {MAX_SECTION_BYTES:,} bytes, not {len(section):,}")
    return opening(_MAGIC, version) + b"".join(_BIN.pack(_BIN16, len(section)) + section for section in sections)


def _split(content: bytes) -> list[bytes]:
    sections = []
    for name in _SECTIONS:
        require(len(content) >= _BIN.size, f"its {name} section is absent")
        marker, size = _BIN.unpack_from(content)
        require(marker == _BIN16 and size <= len(content) - _BIN.size, f"its {name} section is wrongly framed")
        sections.append(content[_BIN.size : _BIN.size + size])
        content = content[_BIN.size + size :]
    require(not content, "bytes follow its last section")
    return sections


def _encode_term(term: Term) -> bytes:
    if isinstance(term, Product):
        return _PRODUCT.pack(term.left, term.right)
    if term.parent is not None:
        head = _BRANCH_KINDS[term.kind] * MAX_INPUTS + term.input
        return _BRANCH.pack(head, term.origin, term.low, term.high, term.parent)
    common = term.kind * MAX_INPUTS + term.input, term.origin, term.low, term.high
    return _RAMP.pack(*common, term.knee, term.shift) if term.kind is Kind.RAMP else _STEP.pack(*common)


def _decode_terms(records: bytes, count: int, inputs: int) -> tuple[Term, ...]:
    terms: list[Term] = []
    at = 0
    for number in range(1, count):
        kind, column = divmod(int.from_bytes(records[at : at + 2]), MAX_INPUTS)
        step = _STEPS_OF_BRANCHES.get(kind)
        layout = _BRANCH if step else _RAMP if kind == Kind.RAMP else _STEP if kind else _PRODUCT
        require(at + layout.size <= len(records), f"term {number} is cut short")
        if kind:
            require(bool(step) or kind <= max(Kind), f"term {number} is of no known kind")
            _, origin, low, high, *rest = layout.unpack_from(records, at)
            if step:
                require(rest[0] < number, f"term {number} branches from a term that does not precede it")
                factor = Factor(step, column, origin, low, high, parent=rest[0])
            else:
                factor = Factor(Kind(kind), column, origin, low, high, *rest)
            valid = column < inputs and factor.low <= factor.high and factor.shift <= OFF
            require(valid, f"term {number} has a field out of range")
            terms.append(factor)
        else:
            left, right = layout.unpack_from(records, at)
            require(max(left, right) < number, f"term {number} multiplies a term that does not precede it")
            terms.append(Product(left, right))
        at += layout.size
    require(at == len(records), "bytes follow its last term")
    return tuple(terms)
