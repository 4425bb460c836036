"""Setting takes among background, as a device would meet them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.events.clips import Clip

_MOST_BACKGROUND = 1 << 18  # samples to draw from
_DRAWS = 4  # the quietest of so many is taken, since few events come in the midst of other movement
_SEAM = 16  # a window's worth of this many parts, of which one joins two pieces


class Stage:
    """Pads clips with pieces of a log's background, shifted so that the levels meet."""

    def __init__(self, clips: Sequence[Clip], window: int, seed: int = 0) -> None:
        self._window, self._random = window, np.random.default_rng(seed)
        gaps = [gap for clip in clips for gap in clip.gaps() if len(gap) >= max(window // 4, 2)]
        self._gaps = gaps[:: sum(map(len, gaps)) // _MOST_BACKGROUND + 1]
        sizes = np.array([len(gap) for gap in self._gaps], np.float64)
        self._shares = sizes / sizes.sum() if self._gaps else sizes
        spreads = np.median([gap.var(axis=0) for gap in self._gaps], axis=0) if self._gaps else np.ones(1)
        self._weights = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)

    def padded(self, clip: Clip) -> Clip:
        """With a window's samples before its first event and after its last. Without events, at least a window."""
        known, window = clip.known, self._window
        before = max(window - (known[0].start if known else len(clip)), 0)
        after = max(window - (len(clip) - known[-1].stop), 0) if known else before
        if not before + after:
            return clip
        x = np.concatenate([self._following(clip.x[::-1], before, -1)[::-1], clip.x, self._following(clip.x, after, 1)])
        return replace(clip.moved(x, before), padding=(before, after))

    def _following(self, x: NDArray[np.float32], count: int, way: int) -> NDArray[np.float32]:
        """Background to go on from the end of `x`, forwards or backwards in time."""
        seam = max(self._window // _SEAM, 1)
        pieces, last, level = [x[:0]], x[-1], x[-seam:].mean(axis=0)
        while self._gaps and sum(map(len, pieces)) < count:
            piece = min((self._draw() for _ in range(_DRAWS)), key=lambda own: own.var(axis=0) @ self._weights)[::way]
            # A take that is cut short ends in mid-movement. It comes to rest where the background does, if that is
            # no farther than the take has just moved; a new posture stays.
            rest, reach = np.median(piece, axis=0), 2 * np.ptp(x[-2 * seam :], axis=0)
            level = np.where(np.abs(rest - level) <= reach, rest, level)
            piece = piece - rest + level
            piece += (last - piece[0]) * np.exp(-np.arange(1, len(piece) + 1) / seam, dtype=np.float32)[:, None]
            pieces.append(piece)
            last = piece[-1]
        return np.concatenate(pieces)[:count] if self._gaps else np.tile(level, (count, 1))

    def _draw(self) -> NDArray[np.float32]:
        gap = self._gaps[self._random.choice(len(self._gaps), p=self._shares)]
        start = self._random.integers(max(len(gap) - self._window, 0) + 1)
        return gap[start : start + self._window]
