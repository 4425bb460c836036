"""The magic, the version and the checksum around a model or a saved record, for the twin."""

import binascii
import struct

_CHECKSUM_BYTES = 5
_RECORD_HEAD = ">5sBBIBI"
_RECORD_HEAD_BYTES = 16
_UINT32, _BIN32 = 0xCE, 0xC6


def check_envelope(data: bytes, magic: bytes, what: str) -> None:
    if len(data) <= len(magic) or data[: len(magic)] != magic:
        raise ValueError("not an edgefourier " + what)
    if data[len(magic)] not in (1, 2):
        raise ValueError("the " + what + " is of a later format")
    content, checksum = data[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
    if len(content) < _RECORD_HEAD_BYTES or checksum != _checksum(content):
        raise ValueError("the " + what + " is damaged or cut short")


def write_record(magic: bytes, version: int, owner: int, content: bytes) -> bytes:
    record = struct.pack(_RECORD_HEAD, magic, version, _UINT32, owner, _BIN32, len(content)) + content
    return record + _checksum(record)


def read_record(record: bytes, magic: bytes, version: int, owner: int) -> bytes:
    """The content that `write_record` was given."""
    check_envelope(record, magic, "saved state")
    if struct.unpack_from(_RECORD_HEAD, record)[3] != owner:
        raise ValueError("the state was saved under another model")
    content = record[_RECORD_HEAD_BYTES:-_CHECKSUM_BYTES]
    check_state(record == write_record(magic, version, owner, content))
    return content


def record_bytes(saved: bytes) -> int:
    """The length that the first record claims, but no more than there is: MicroPython cannot slice far beyond."""
    return min(_RECORD_HEAD_BYTES + int.from_bytes(saved[12:_RECORD_HEAD_BYTES], "big") + _CHECKSUM_BYTES, len(saved))


def check_state(valid: bool) -> None:
    if not valid:
        raise ValueError("not a valid saved state")


def _checksum(content: bytes) -> bytes:
    return struct.pack(">BI", _UINT32, binascii.crc32(content))
