"""Model files and saved states: Python's loader beside C's, and beside a stock msgpack reader."""

import re
import zlib
from dataclasses import fields, replace

import msgpack
import numpy as np
import pytest
from edgefourier.runtime._native import ffi, lib
from models import random_model, random_rows
from states import encode_state

from edgefourier import EdgefourierError
from edgefourier.logs.schema import Input, Schema
from edgefourier.model import (
    Adaptation,
    Refusal,
    Status,
    decode,
    decode_state,
    encode,
    fingerprint,
    identity,
    section_bytes,
)
from edgefourier.model.envelope import seal
from edgefourier.runtime import Runtime, check
from edgefourier.runtime.twin import twin_of


def status_of(load, *arguments):
    try:
        load(*arguments)
    except Refusal as refusal:
        return refusal.status
    return Status.OK


def damaged(data):
    yield from (data[:size] for size in range(len(data)))
    yield data + b"\0"
    number = int.from_bytes(data)
    yield from ((number ^ 1 << bit).to_bytes(len(data)) for bit in range(8 * len(data)))


def resealed(data, seed):
    """Changed, cut or lengthened content under a right checksum."""
    content, random = data[:-5], np.random.default_rng(seed)
    for at in range(len(content)):
        yield seal(content[:at])
        yield seal(content[:at] + b"\0" + content[at:])
        for byte in 0, 1, 32, 0x80, 0xFF, (content[at] + 1) % 256, (content[at] - 1) % 256, int(random.integers(256)):
            yield seal(content[:at] + bytes([byte]) + content[at + 1 :])


def used_runtime(model):
    runtime = Runtime(encode(model))
    runtime.replay(random_rows(0, 30, 4), np.arange(30) % 2)
    return runtime


@pytest.mark.parametrize("seed", range(20))
def test_a_model_comes_back_whole_and_c_describes_it_alike(seed):
    model = random_model(seed)
    data, info = encode(model), check(encode(model))
    assert encode(decode(data)) == data
    assert (decode(data).schema, decode(data).terms) == (model.schema, model.terms)
    assert (info.identity, info.ram_bytes, info.schema) == (identity(model), model.ram_bytes, model.fingerprint)
    assert sum(section_bytes(model).values()) == len(data)


def test_any_msgpack_reader_opens_a_model_and_a_state():
    model = random_model(2)
    data, saved = encode(model), used_runtime(model).save()
    magic, version, *sections, checksum = msgpack.unpackb(data)
    assert (magic, version, len(sections), checksum) == ("EFP", 3, 4, zlib.crc32(data[:-5]))
    assert msgpack.unpackb(saved)[:3] == ["EFS", 3, 0]
    assert encode_state(decode_state(saved, model), model) == saved


@pytest.mark.parametrize("version", [1, 3])
def test_the_header_is_as_the_specification_says(root, version):
    model = random_model(5, version=version)
    text, data = (root / "formats" / "SPEC.md").read_text(), encode(model)
    rows = re.findall(r"^\| (\d+) \| u(\d+) \| `(\w+)`", text, re.MULTILINE)
    stated = {name: int.from_bytes(data[int(at) : int(at) + int(bits) // 8]) for at, bits, name in rows}
    stated |= {"patience": 65535} if version == 1 else {}
    assert stated == {
        "schema": model.fingerprint,
        "inputs": len(model.schema.inputs),
        "terms": 1 + len(model.terms),
        "corrected": model.corrected,
        "classes": len(model.schema.classes),
        "concepts": model.concepts,
        "start": model.start,
        "gated": model.gates is not None,
        **{field.name: getattr(model.adaptation, field.name) for field in fields(Adaptation)},
    }
    assert f"{len(msgpack.unpackb(data)[2])} bytes in format {version}" in text


def test_every_truncation_and_bit_flip_is_refused_by_both():
    model = random_model(0, terms=6, concepts=2)
    for data in damaged(encode(model)):
        assert status_of(decode, data) == status_of(check, data) != Status.OK
    runtime = used_runtime(model)
    saved = runtime.save()
    for data in damaged(saved):
        assert status_of(decode_state, data, model) == status_of(runtime.restore, data) != Status.OK
    assert runtime.save() == saved


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_python_accepts_exactly_the_models_that_c_does(seed):
    statuses = []
    for data in resealed(encode(random_model(seed, terms=8, concepts=2)), seed):
        statuses.append(status_of(decode, data))
        assert statuses[-1] == status_of(check, data)
    assert set(statuses) == {Status.OK, Status.FORMAT, Status.VERSION, Status.DAMAGED}


@pytest.mark.parametrize("seed", range(4))
def test_python_accepts_exactly_the_states_that_c_does(seed):
    model = random_model(seed, terms=4)
    runtime, statuses = used_runtime(model), []
    for data in resealed(Runtime(encode(model)).save(), seed):
        statuses.append(status_of(decode_state, data, model))
        assert statuses[-1] == status_of(runtime.restore, data)
    assert set(statuses) == {Status.OK, Status.FORMAT, Status.VERSION, Status.DAMAGED, Status.FOREIGN}


def test_names_come_back_as_written_in_python_and_in_c():
    inputs = Input("température"), Input(""), Input("mode", ("", "a\nb", "=1+1")), Input("x" * 300)
    model = replace(random_model(0, classes=3), schema=Schema(inputs, "état", ("-1", "4", "90")))
    runtime = Runtime(encode(model))

    def name(column, entry):
        return ffi.string(text) if (text := lib.edgef_name(runtime._handle, column, entry)) else None

    assert decode(encode(model)).schema == model.schema
    assert [name(0xFFFF, entry) for entry in range(5)] == ["état".encode(), b"-1", b"4", b"90", None]
    assert [name(2, entry) for entry in range(4)] == [b"mode", b"", b"a\nb", b"=1+1"]
    assert (name(0, 0), name(1, 0)) == ("température".encode(), None)


def test_a_later_host_only_field_is_passed_over():
    model = random_model(0)
    names = msgpack.unpackb(encode(model))[5]
    longer = names + b"\x20\x00later\0"
    data = seal(encode(model)[: -7 - len(names)] + len(longer).to_bytes(2) + longer)
    assert (decode(data).schema, check(data).identity) == (model.schema, identity(model))


def test_a_later_part_is_skipped_or_refused_as_its_tag_says():
    model, x = random_model(2), random_rows(0, 20, 4)
    data = encode(replace(model, skipped=((64, b"later"),)))
    assert encode(decode(data)) == data and twin_of(data).parts == []
    assert (Runtime(data).predict(x).losses == Runtime(encode(model)).predict(x).losses).all()
    data = encode(replace(model, skipped=((128, b"later"),)))
    assert status_of(decode, data) == status_of(check, data) == Status.PART


def test_a_name_that_cannot_be_stored_is_refused():
    model = random_model(0, classes=2)
    for name, message in ("a\0b", "NUL"), ("x" * 65536, "names can take 65,535 bytes"):
        with pytest.raises(EdgefourierError, match=message):
            encode(replace(model, schema=replace(model.schema, label=name)))


def test_the_fingerprint_follows_the_numbering_alone():
    a, b = Input("a"), Input("b", ("on", "off"))
    schema = Schema((a, b), "label", ("x", "y"))
    assert fingerprint(replace(schema, inputs=(Input("A"), b), label="other")) == fingerprint(schema)
    others = {"inputs": (b, a)}, {"inputs": (a, Input("b", ("off", "on")))}, {"classes": ("y", "x")}
    assert all(fingerprint(replace(schema, **change)) != fingerprint(schema) for change in others)
