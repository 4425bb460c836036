"""The streams of the experiments, held in memory so that reading is never timed."""

from pathlib import Path

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.learning import Bins, choose_bins
from edgefourier.logs import MemoryLog, find_logs, read_log
from edgefourier.logs.schema import Block, Log, concatenate

_REAL = ("Electricity", "Spam", "Flight")
_MIN_ROWS = 1000


def load(log: Log) -> MemoryLog:
    """The labelled rows of a log."""
    block = concatenate(list(log.blocks()))
    return MemoryLog(log.schema, block[block.y >= 0], log.name)


def find_real(folder: Path) -> dict[str, MemoryLog]:
    """Those of the paper's real streams that are in `folder`, known by the start of a file's name."""
    files, found = find_logs([folder]), {}
    for name in _REAL:
        matches = [file for file in files if file.name.lower().startswith(name.lower())]
        if len(matches) > 1:
            raise EdgefourierError(f"{matches[0]} and {matches[1]} could both be {name}; move one away")
        if matches:
            found[name] = log = load(read_log(matches[0]))
            if len(log.block) < _MIN_ROWS:
                raise EdgefourierError(f"{log.name} has {len(log.block)} labelled rows; give at least {_MIN_ROWS}")
    if not found:
        raise EdgefourierError(f"{folder} has no log whose name starts with one of: {', '.join(_REAL).lower()}")
    return found


def early_bins(log: MemoryLog) -> Bins:
    """Bins from the first tenth alone, so that no learner gains from labels that it has yet to predict."""
    return choose_bins(log.schema, log.block[: len(log.block) // 10])


def with_noise(log: MemoryLog, share: float, seed: int) -> Block:
    """The rows, with a wrong label on `share` of them."""
    random, labels, classes = np.random.default_rng(seed), log.block.y, len(log.schema.classes)
    shift = (random.random(len(labels)) < share) * random.integers(1, classes, len(labels))
    return Block(log.block.x, ((labels + shift) % classes).astype(np.int32))
