"""The self-test's digest of what a device answers and learns. templates/self_test.c works out the same number."""

import array
import struct

from edgefourier.runtime.twin.calls import Twin


def digest_of(twin: Twin, steps: bytes) -> int:
    """From a row that is all missing, each step sets one input (2 bytes) to a float (4). The twin must be fresh."""
    digest, core, sampler, examples = 0, twin.core, twin.part("signal"), twin.part("teach")
    noise, windows = 1, 0
    while sampler and windows < 2:  # of full-scale noise
        samples = []
        for _ in sampler.exponents:
            noise = (noise * 1664525 + 1013904223) & 0xFFFFFFFF
            samples.append((noise >> 16) - 32768)
        if features := sampler.push_samples(samples):
            digest = _digested(digest, list(struct.unpack(f"{len(features)}I", array.array("f", features))))
            windows += 1
    row, count = [0x7FC00000] * core.inputs, len(steps) // 6
    for step in range(count):
        at, bits = struct.unpack_from(">HI", steps, 6 * step)
        row[at] = bits
        answer = twin.step(row)
        digest = _digested(digest, answer.fields() + answer.losses)
        if examples:  # It keeps one class at a time, so that the concepts answer for the others.
            for label in range(len(examples.sums)):
                examples.forget(label)
            examples.teach(row, step % len(examples.sums))
        if regimes := twin.part("regimes"):
            regimes.teach(row, 0)
        elif not twin.part("events"):  # Firmware for alarms or events gets no labels, so it need not link their code.
            twin.feedback(row, step % core.classes)
    return digest


def _digested(digest: int, numbers: list[int]) -> int:
    for number in numbers:
        digest = (digest * 31 + number) & 0xFFFFFFFF
    return digest
