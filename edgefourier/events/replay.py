"""A device listening to clips."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edgefourier.events.clips import Clip
from edgefourier.logs.schema import Block
from edgefourier.model.parts import EVENTS
from edgefourier.runtime import Answers, Runtime


class Listener:
    """Replays the blocks of one log on a device, which it restarts wherever the signal breaks."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._recording = runtime, -1

    def replay(self, block: Block, labels: NDArray[np.int32]) -> Answers:
        runtime = self._runtime
        if not runtime.info.parts & EVENTS.tag or block.recordings is None:  # Nothing else heeds a break.
            return runtime.replay(block.x, labels)
        parts = []
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(block.recordings)) + 1), len(block)]):
            if block.recordings[start] != self._recording:
                runtime.restart()
            self._recording = block.recordings[start]
            parts.append(runtime.replay(block.x[start:stop], labels[start:stop]))
        return Answers(np.concatenate([one.fields for one in parts]), np.concatenate([one.losses for one in parts]))


def rows_of(runtime: Runtime, clip: Clip) -> NDArray[np.float32]:
    """The row of each of a clip's windows."""
    runtime.restart()
    return runtime.push(clip.x)


def ends_of(runtime: Runtime, windows: int) -> NDArray[np.int64]:
    """How many of a clip's samples there are up to the end of each window."""
    return np.asarray(runtime.info.window + runtime.info.hop * np.arange(windows), np.int64)


def firings(runtime: Runtime, rows: NDArray[np.float32]) -> list[tuple[int, int]]:
    """For a clip's rows: the samples up to each firing, and its class."""
    runtime.restart()
    answers = runtime.replay(rows, np.full(len(rows), -1, np.int32))
    fired = answers.events
    return list(zip(ends_of(runtime, len(rows))[fired].tolist(), answers.labels[fired].tolist(), strict=True))


def liveliest_rows(runtime: Runtime, clip: Clip) -> Iterator[tuple[NDArray[np.float32], int]]:
    """For each event, the window about it that moves most, which is the one that firmware teaches; and its class."""
    rows = rows_of(runtime, clip)
    middles, motion = ends_of(runtime, len(rows)) - runtime.info.window // 2, runtime.predict(rows).motion
    for event in clip.known:
        reach = max(len(event), runtime.info.window) / 2
        near = np.flatnonzero(np.abs(middles - (event.start + event.stop) / 2) <= reach)
        yield rows[near[motion[near].argmax()]], event.label
