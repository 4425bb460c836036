"""A whole window on each line, with no header and the channels interleaved, as NanoEdge AI Studio keeps signals."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.chunks import Chunk, ColumnKind, Reader
from edgefourier.logs.columns.kinds import not_a_number
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.schema import default_names

_LEAST_CELLS = 32  # a line of fewer is more likely one sample of so many channels
_CELLS_JUDGED, _LONGEST_CYCLE = 1 << 15, 288
_USUAL_CYCLE = 36  # a multiple of the usual numbers of channels


def as_samples(reader: Reader, options: ReadOptions, check: bool = False) -> Reader:
    """The reader with a row for each sample, if its lines are windows. `check` holds `--window` to the data."""
    width, window = len(reader.columns), options.sampling.window if options.sampling else 0
    if not window or reader.named or reader.window or width % window or width < _LEAST_CELLS:
        return reader
    channels = width // window

    def chunks(_: Collection[int]) -> Iterator[Chunk]:
        for chunk in reader.chunks(()):
            lines = np.empty((len(chunk), width))
            for at in range(width):
                lines[:, at], words = chunk.numbers(at)
                for word in words:
                    raise not_a_number(reader.columns[at], reader.locate(chunk, at, word), word)
            if check and (found := count_channels(lines, channels)) != channels:
                raise EdgefourierError(
                    f"{reader.name} has a window on each line, and its {width:,} cells show {found} interleaved, not "
                    f"the {channels} channels that --window {window} implies; pass --window {width // found}, or for "
                    "any other window save the log with a header and a row for each sample"
                )
            files = None if chunk.files is None else chunk.files.repeat(window)
            columns = list(lines.reshape(-1, channels).T)
            yield Chunk(columns, np.repeat(chunk.places, window), marks=chunk.marks, files=files)

    numbers = dict.fromkeys(range(channels), ColumnKind.NUMBER)
    return replace(reader, columns=default_names(channels), declared=numbers, window=window, chunks=chunks)


def count_channels(lines: NDArray[np.float64], assumed: int) -> int:
    """How many channels are interleaved in these lines. It is `assumed` unless they show otherwise.

    With n channels, cells that are n apart are successive samples, so a line looks the same when it is shifted by n.
    """
    lines, width = lines[np.isfinite(lines).all(axis=1)], lines.shape[1]
    lines = lines[:: 1 + min(lines.size // _CELLS_JUDGED, len(lines))]
    cycle = math.lcm(assumed, math.gcd(width, _USUAL_CYCLE))
    cycle = cycle if 4 * cycle <= width else assumed
    if cycle > min(_LONGEST_CYCLE, width / 4) or (pairs := len(lines) * (width // cycle - 1)) < 32 or not np.ptp(lines):
        return assumed
    # By lag, and by place in the cycle: how far a cell is from the one that many later.
    later = (lines[:, lag : width - cycle + lag] for lag in range(1, cycle + 1))
    steps = np.array([np.abs(own - lines[:, :-cycle]).reshape(-1, cycle).mean(axis=0) for own in later])
    sizes, chance = np.log(steps + 1e-9 * steps.max() + 1e-300), 0.1 + 5 / math.sqrt(pairs)
    counts = [count for count in range(1, cycle + 1) if cycle % count == 0]
    change = {count: np.abs(sizes - np.roll(sizes, count, axis=1)).max() for count in counts}
    alike = [count for count in counts if change[count] < chance]
    if change[assumed] > chance + math.log(2):  # Some of the assumed channels are mixtures.
        return alike[0] if steps[alike[0] - 1].mean() < steps[assumed - 1].mean() / 2 else assumed

    centred = lines.reshape(-1, assumed) - lines.reshape(-1, assumed).mean(axis=0)
    scaled = (centred / (centred.std(axis=0) + 1e-300)).reshape(lines.shape)

    def correlation(lag: int, places: int) -> float:
        """Of the last cells of each assumed sample with those that come so much later."""
        products = scaled[:, : -2 * assumed] * scaled[:, lag : width - 2 * assumed + lag]
        return float(products.reshape(-1, assumed)[:, -places:].mean())

    own = correlation(assumed, assumed)
    for count in reversed([count for count in alike if count < assumed and assumed % count == 0]):
        # A tone near a quarter of the rate is unlike its next sample, so a longer lag is tried too.
        likeness = max(abs(correlation(lag, count)) for lag in (count, count + assumed))
        # Sensors of one kind look alike too, but each follows its own last sample more closely than another's.
        is_closer = likeness > chance / 2 and 1 - likeness < 0.8 * (1 - own)
        # Noise shows its channels only by their levels and spreads, if those differ.
        if is_closer or (1 not in alike and likeness > abs(own) - chance / 2):
            return count_channels(lines, count)
    return assumed
