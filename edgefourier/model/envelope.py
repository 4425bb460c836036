"""What a model file and a saved state share: a msgpack array with a magic, a version, and a checksum at its end.

Fields have fixed widths so that C finds them at fixed offsets. A msgpack writer would pick the shortest.
"""

import struct
import zlib

from edgefourier.model.refusal import Refusal, Status

NEWEST_FORMAT = 3
UINT32 = 0xCE
_CHECKSUM = struct.Struct(">BI")


def opening(magic: bytes, version: int) -> bytes:
    return magic + bytes([version])


def seal(content: bytes) -> bytes:
    return content + _CHECKSUM.pack(UINT32, zlib.crc32(content))


def damaged(what: str) -> Refusal:
    return Refusal(f"the {what} is damaged or cut short: its checksum does not match; copy it again", Status.DAMAGED)


def unseal(data: bytes, magic: bytes, least: int, what: str) -> tuple[int, bytes]:
    """The version, and what stands between it and the checksum, which must be at least `least` bytes."""
    if len(data) <= len(magic) or not data.startswith(magic):
        raise Refusal(f"not an edgefourier {what}")
    if not 1 <= (version := data[len(magic)]) <= NEWEST_FORMAT:
        raise Refusal(
            f"the {what} has format version {version}, and this edgefourier reads 1 to {NEWEST_FORMAT}; "
            "upgrade edgefourier, unless the file is damaged",
            Status.VERSION,
        )
    content = data[: -_CHECKSUM.size]
    if len(content) < len(magic) + 1 + least or seal(content) != data:
        raise damaged(what)
    return version, content[len(magic) + 1 :]
