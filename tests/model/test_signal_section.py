"""The signal section: C and Python accept the same files, and a runtime without the part says so."""

from dataclasses import replace

import msgpack
import numpy as np
import pytest
from models import random_signal_model

from edgefourier.logs.options import Clock
from edgefourier.model import Refusal, Status, decode, encode, identity, section_bytes
from edgefourier.model.envelope import seal
from edgefourier.runtime import check

PARTS = 37


def status(open_, data):
    try:
        open_(data)
    except Refusal as refusal:
        return refusal.status
    return Status.OK


@pytest.mark.parametrize("seed", range(16))
def test_a_front_end_survives_its_bytes_and_c_agrees_on_its_sizes(seed):
    model = random_signal_model(seed)
    model = model.behind(replace(model.front_end, rate=0.025 * 10**seed, clock=Clock("t (ms)", 1.28e9)))
    data = encode(model)
    assert (decode(data).front_end, decode(data).schema) == (model.front_end, model.schema)
    assert len(msgpack.unpackb(data)) == 7 and sum(section_bytes(model).values()) == len(data)
    assert check(data).identity == identity(model) == identity(decode(encode(model.stripped())))
    info, framing = check(data), model.front_end.framing
    assert (info.ram_bytes, info.window, info.hop) == (model.ram_bytes, framing.window, framing.hop)


def test_the_identity_covers_the_front_end():
    model = random_signal_model(0)
    other = model.behind(model.front_end.with_features(model.front_end.features[::-1]))
    assert identity(other) != identity(model)


@pytest.mark.parametrize("seed", range(6))
def test_under_a_right_checksum_c_and_python_judge_each_changed_byte_alike(seed):
    model, seen = random_signal_model(seed, features=3, terms=2), set()
    content, random = encode(model)[:-5], np.random.default_rng(seed)
    for at in range(PARTS, PARTS + section_bytes(model)["front end"]):
        for byte in {
            0,
            255,
            17,
            content[at] ^ 1,
            (content[at] + 1) % 256,
            (content[at] - 1) % 256,
            random.integers(256),
        }:
            data = seal(content[:at] + bytes([byte]) + content[at + 1 :])
            seen.add(verdict := status(check, data))
            assert status(decode, data) == verdict, (at, byte)
            assert verdict or encode(decode(data)) == data
    assert seen == {Status.OK, Status.FORMAT, Status.PART}


def test_every_shorter_or_longer_section_is_refused():
    model = random_signal_model(1, features=3)
    content, start = encode(model)[:-5], PARTS + 4
    size = int.from_bytes(content[start - 2 : start])
    for length in {*range(size + 3)} - {size}:
        section = (content[start : start + size] + b"\xff\0")[:length]
        header = content[9 : start - 2] + length.to_bytes(2) + section
        data = seal(content[:7] + len(header).to_bytes(2) + header + content[start + size :])
        assert status(check, data) == status(decode, data) == Status.FORMAT


def test_format_1_has_no_parts():
    content = encode(random_signal_model(0, terms=1))[:-5]
    data = seal(content[:5] + b"\1" + content[6:])
    assert status(check, data) == status(decode, data) == Status.FORMAT
