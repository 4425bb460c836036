"""Windows as they might have come on another day: earlier or later, larger or smaller, or on a looser mount.

A few takes show little of how the next will differ. Features that hold on these copies are more likely to hold on it.
Likewise a few groups, such as wearers, show how far each feature varies between groups, but not which vary together.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.arrays import members

_SHIFT = 0.08  # a standard deviation, as a share of the window. Stretching too gained nothing, and spoilt fine rhythms.
_GAIN = 0.05  # of the logarithm of each channel's size
_LOG_RATTLE = math.log(0.2), math.log(3)  # of its size over the channel's own standard deviation
_RATTLE_PITCH = 0.1, 0.5  # cycles a sample
_MOST_COPIES = 6  # of each window, shifted
_ENOUGH_WINDOWS, _ENOUGH_SAMPLES = 1536, 1 << 21  # with those copies
_RATTLED = 16  # one window in so many has a rattled copy: enough to outvote a fragile feature that is not needed
_HALF_TRUSTED = 16  # groups
_INT16 = np.iinfo(np.int16)


@dataclass(frozen=True)
class Variations:
    """By how much the rows of some windows' copies differ from the windows' own."""

    changes: NDArray[np.float32]
    """Copies by features."""
    y: NDArray[np.int32]
    per_row: float
    """How many copies were made of each window, on average."""

    def of(self, y: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """For rows of these classes: which to copy, and the change to add to each copy, from one of its own class."""
        rows, changes = [np.empty(0, np.intp)], [self.changes[:0]]
        for label in np.intersect1d(y, self.y):
            own, theirs = np.flatnonzero(y == label), self.changes[self.y == label]
            turns = np.arange(round(self.per_row * len(own)))
            rows.append(own[turns * len(own) // max(len(turns), 1)])
            changes.append(theirs[turns % len(theirs)])
        return np.concatenate(rows), np.concatenate(changes)


def trust_in(groups: NDArray[np.int64] | None) -> float:
    """How much of the covariance between groups to keep. The rest is shrunk to its diagonal."""
    return 1.0 if groups is None else (count := len(np.unique(groups))) / (count + _HALF_TRUSTED)


def regrouped(x: NDArray[np.float32], y: NDArray[np.int32], groups: NDArray[np.int64]) -> NDArray[np.float32]:
    """Rows as other groups might give them: part of each group's offset from its class is replaced by as much noise.

    A fit would otherwise learn to cancel the very offsets that the log's groups happen to have.
    """
    offsets, trust = np.zeros(x.shape), trust_in(groups)
    for rows in members(y):
        own = x[rows].astype(np.float64)
        own -= own.mean(axis=0)
        for cell in members(groups[rows]):
            offsets[rows[cell]] = own[cell].mean(axis=0)
    noise = np.random.default_rng(0).normal(0, offsets.std(axis=0), x.shape)
    return np.asarray(x + (math.sqrt(trust) - 1) * offsets + math.sqrt(1 - trust) * noise, np.float32)


def varied(windows: NDArray[np.int16], least: int = 0) -> tuple[NDArray[np.int16], NDArray[np.intp]]:
    """The windows and then copies of them, more for each if they are few; and the window that each came from.

    However many they are, each has at `least` so many shifted copies.
    """
    (count, length, channels), random = windows.shape, np.random.default_rng(0)
    enough = min(_ENOUGH_WINDOWS, _ENOUGH_SAMPLES // (length * channels))
    moved = np.resize(random.permutation(count), np.clip(enough - count, least * count, _MOST_COPIES * count))
    shaken = np.resize(random.permutation(count), (count + len(moved)) // _RATTLED)
    copies = [windows, _shifted(windows[moved], random), _rattled(windows[shaken], random)]
    return np.concatenate(copies), np.concatenate([np.arange(count), moved, shaken])


def _shifted(windows: NDArray[np.int16], random: np.random.Generator) -> NDArray[np.int16]:
    """Each window shifted and resized a little. What comes in at an edge mirrors what was there."""
    count, length, channels = windows.shape
    places = np.abs(np.arange(length) + np.rint(random.normal(0, _SHIFT * length, (count, 1))).astype(np.intp))
    places = length - 1 - np.abs(length - 1 - places)
    moved = windows[np.arange(count)[:, None], places].astype(np.float32)
    rest = moved.mean(axis=1, keepdims=True)
    return _as_samples(rest + (moved - rest) * np.exp(random.normal(0, _GAIN, (count, 1, channels)), dtype=np.float32))


def _rattled(windows: NDArray[np.int16], random: np.random.Generator) -> NDArray[np.int16]:
    """Each window with a mix of noise and a high tone added, from a fraction of its own size to a few times it."""
    count, length, channels = windows.shape
    sizes = windows.std(axis=1, keepdims=True) * np.exp(random.uniform(*_LOG_RATTLE, (count, 1, 1)))
    turns = random.uniform(*_RATTLE_PITCH, (count, 1, 1)) * np.arange(length)[:, None]
    tone = np.sqrt(2) * np.sin(2 * np.pi * (turns + random.random((count, 1, channels))))
    mix = random.uniform(0, np.pi / 2, (count, 1, 1))
    return _as_samples(windows + sizes * (np.cos(mix) * tone + np.sin(mix) * random.normal(size=windows.shape)))


def _as_samples(values: NDArray[np.floating]) -> NDArray[np.int16]:
    samples: NDArray[np.int16] = np.rint(values).clip(_INT16.min, _INT16.max).astype(np.int16)
    return samples
