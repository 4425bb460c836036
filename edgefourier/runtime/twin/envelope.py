"""The magic, the version and the checksum around a model or a saved state, and a state's records."""

import binascii
import struct

CORE_TAG = 128
_NEWEST_FORMAT = 3
_STATE_MAGIC, _OLD_EXAMPLES_MAGIC, _OLD_EXAMPLES_TAG = b"\x95\xa3EFS", b"\x95\xa3EFT", 2
_STATE_HEAD, _STATE_HEAD_BYTES, _RECORD_HEAD_BYTES, _CHECKSUM_BYTES = ">5sBBIBI", 16, 9, 5
_UINT32, _BIN32 = 0xCE, 0xC6


def check_envelope(data: bytes, magic: bytes, what: str) -> None:
    if len(data) <= len(magic) or data[: len(magic)] != magic:
        raise ValueError("not an edgefourier " + what)
    if not 1 <= data[len(magic)] <= _NEWEST_FORMAT:
        raise ValueError("the " + what + " is of a later format")
    content, checksum = memoryview(data)[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
    if len(content) < _STATE_HEAD_BYTES or checksum != _checksum(content):
        raise ValueError("the " + what + " is damaged or cut short")


def check_state(valid: bool) -> None:
    if not valid:
        raise ValueError("not a valid saved state")


def write_records(records: list[tuple[int, int, bytes]]) -> bytes:
    """A saved state, from each record's tag, owner and body."""
    content = b"".join([struct.pack(">BII", tag, owner, len(body)) + body for tag, owner, body in records])
    state = struct.pack(_STATE_HEAD, _STATE_MAGIC, _NEWEST_FORMAT, _UINT32, 0, _BIN32, len(content)) + content
    return state + _checksum(state)


def read_records(saved: bytes) -> list[tuple[int, int, bytes]]:
    """Those of a saved state of any format. One that is cut short has no owner."""
    if len(saved) > len(_STATE_MAGIC) and saved[len(_STATE_MAGIC)] < _NEWEST_FORMAT:
        return _old_records(saved)
    records, content = [], _open(saved, _STATE_MAGIC)[1]
    while content:
        tag, owner, size = struct.unpack_from(">BII", content + bytes(_RECORD_HEAD_BYTES))
        end = min(_RECORD_HEAD_BYTES + size, len(content))  # MicroPython cannot slice far beyond
        records.append((tag, owner if end == _RECORD_HEAD_BYTES + size else -1, content[_RECORD_HEAD_BYTES:end]))
        content = content[end:]
    return records


def _old_records(saved: bytes) -> list[tuple[int, int, bytes]]:
    """Formats 1 and 2 have an envelope for each record. Format 1 lacks the first three words, and believes labels."""
    if saved[: len(_STATE_MAGIC)] != _OLD_EXAMPLES_MAGIC:
        owner, words = _open(saved, _STATE_MAGIC)
        return [(CORE_TAG, owner, struct.pack(">3h", 0, 0, -1) * (saved[len(_STATE_MAGIC)] == 1) + words)]
    end = min(_STATE_HEAD_BYTES + int.from_bytes(saved[12:_STATE_HEAD_BYTES], "big") + _CHECKSUM_BYTES, len(saved))
    owner, examples = _open(saved[:end], _OLD_EXAMPLES_MAGIC)
    try:
        rest = _old_records(saved[end:])
    except ValueError:
        rest = []
    rest.insert(0, (_OLD_EXAMPLES_TAG, owner, examples))
    return rest


def _open(saved: bytes, magic: bytes) -> tuple[int, bytes]:
    check_envelope(saved, magic, "saved state")
    _, _, marker, number, bin_marker, size = struct.unpack_from(_STATE_HEAD, saved)
    content = saved[_STATE_HEAD_BYTES:-_CHECKSUM_BYTES]
    check_state((marker, bin_marker, size) == (_UINT32, _BIN32, len(content)))
    return number, content


def _checksum(content: bytes | memoryview) -> bytes:
    return struct.pack(">BI", _UINT32, binascii.crc32(content))
