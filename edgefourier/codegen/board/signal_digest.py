"""The self-test's checksum of a front end's rows. The exporting host and the board both work it out."""

import binascii
import math
import struct

from edgefourier.runtime.twin.signal import FrontEnd


def front_end_digest(front_end: FrontEnd) -> int:
    """Of two windows of full-scale noise."""
    noise, digest, rows = 1, 0, 0
    while rows < 2:
        readings = []
        for exponent in front_end.exponents:
            noise = noise * 75 % 65537
            readings.append(math.ldexp(noise - 32768, -exponent))
        if row := front_end.push(readings):
            digest, rows = binascii.crc32(struct.pack(f">{len(row)}i", *row), digest), rows + 1
    return digest
