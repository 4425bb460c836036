"""The windows that an event model learns from, and the fold in which each is held out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.events.clips import Clip
from edgefourier.logs.schema import UNLABELLED

FOLDS = 3

_WHOLE = 0.85  # a window that holds this much of an event, or is this full of it, is an example of it
_PART = 0.5  # one that holds less is background, which teaches a device to wait for the whole
_SPEED, _GAIN, _CHANNEL_GAIN = 0.18, 0.2, 0.1  # standard deviations of the logarithms, between repeats of an event
_TILT = (
    0.25  # of the resting level, as a share of the channel's spread, so that a model leans on it as little as it can
)
_SHARES = 0.4, 0.3, 0.25, 0.05  # of the windows: events, their edges, other background, and a still sensor
_LIVELY = 0.75  # of other background is drawn by how much it moves, since the still parts are all alike
_NOISE = 0.5  # the most that a still sensor's noise is taken to be, as a share of the movement in the gentlest events
_MADE_UP_CLASSES, _MADE_UP_WINDOWS = 32, 24
_MOST_PLACES = 1 << 16


class Timeline:
    """Clips end to end, each of which is at least a window long."""

    def __init__(self, clips: Sequence[Clip], window: int, background: int) -> None:
        self.clips, self.window, self.background = clips, window, background
        self.x = np.concatenate([clip.x for clip in clips])
        self.spreads = self.x[:: len(self.x) // _MOST_PLACES + 1].std(axis=0)
        self.edges = np.cumsum([0, *map(len, clips)])
        events = [
            (at + e.start, at + e.stop, e.label)
            for at, clip in zip(self.edges, clips, strict=False)
            for e in clip.events
        ]
        self.starts, self.stops, self.labels = np.array(events, np.int64).reshape(-1, 3).T
        self.known = np.flatnonzero(self.labels >= 0)

    def clip_at(self, places: NDArray[np.integer]) -> NDArray[np.intp]:
        return np.searchsorted(self.edges, places, "right") - 1

    def spans(self, middles: NDArray[np.int64], speeds: NDArray[np.float64]) -> NDArray[np.float64]:
        """The starts and the stops of windows round some places, played at some speeds."""
        clips = self.clip_at(middles)
        first, last = self.edges[clips], self.edges[clips + 1]
        lengths = np.minimum(speeds * self.window, last - first)
        starts = np.clip(middles - lengths / 2, first, last - lengths)
        return np.array([starts, starts + lengths])

    def cut(self, starts: NDArray[np.float64], stops: NDArray[np.float64]) -> NDArray[np.float32]:
        """A window for each span."""
        places = starts[:, None] + (stops - starts)[:, None] * (np.arange(self.window) + 0.5) / self.window
        return self.x[places.astype(np.intp)]

    def classes(self, starts: NDArray[np.float64], stops: NDArray[np.float64]) -> NDArray[np.int32]:
        """Each span's. That of a doubtful one is negative."""
        y = np.full(len(starts), self.background, np.int32)
        firsts, lasts = np.searchsorted(self.stops, starts), np.searchsorted(self.starts, stops)
        for at in np.flatnonzero(firsts < lasts):
            near, start, stop = slice(firsts[at], lasts[at]), starts[at], stops[at]
            held = np.minimum(self.stops[near], stop) - np.maximum(self.starts[near], start)
            shares = held / np.minimum(self.stops[near] - self.starts[near], stop - start)
            if shares.max() >= _PART:
                whole = set(self.labels[near][shares >= _WHOLE].tolist())
                y[at] = max(whole.pop(), UNLABELLED) if len(whole) == 1 else UNLABELLED
        return y


class Folds:
    """Whole groups if every class is in several; else whole takes if it is in enough; else thirds of its events."""

    def __init__(self, line: Timeline) -> None:
        self._line, labels = line, line.labels[line.known]
        clips = line.clip_at(line.starts[line.known])
        ways = (
            ("whole groups", [clip.group or 0 for clip in line.clips], 2),
            ("whole takes", [clip.take for clip in line.clips], FOLDS),
        )
        self.kind, units = "events", np.arange(len(labels))
        for kind, marks, least in ways:
            own = np.array(marks)[clips]
            if all(len(np.unique(own[labels == label])) >= least for label in np.unique(labels)):
                self.kind, units = kind, own
                break
        _, firsts, self.units = np.unique(units, return_index=True, return_inverse=True)
        if self.kind == "events":
            self._folds = np.zeros(len(labels), np.intp)
            for own in (np.flatnonzero(labels == label) for label in np.unique(labels)):
                self._folds[own] = np.arange(len(own)) * FOLDS // len(own)
        else:
            self._folds = np.argsort(np.lexsort((firsts, labels[firsts])))[self.units] % FOLDS
        self._eventful = np.isin(np.arange(len(line.clips)), clips)
        self._clips = clips

    def nearest(self, places: NDArray[np.integer]) -> NDArray[np.intp]:
        """The number, among the known events, of the nearest one in the same clip; if it has none, of any."""
        line = self._line
        starts, stops = line.starts[line.known], line.stops[line.known]
        after = np.searchsorted(starts, places).clip(max=len(starts) - 1)
        pair = np.array([np.maximum(after - 1, 0), after])
        distances = np.maximum(starts[pair] - places, places - stops[pair])
        distances += len(line.x) * (self._clips[pair] != line.clip_at(places))
        return np.asarray(np.where(distances[0] <= distances[1], *pair))

    def at(self, places: NDArray[np.integer]) -> NDArray[np.intp]:
        """Background goes with the nearest event. Clips that have none are cut in thirds, taken together.

        A made-up window, whose place is negative, is in no fold.
        """
        line, clips = self._line, self._line.clip_at(places.clip(0))
        before = np.cumsum([0, *(np.diff(line.edges) * ~self._eventful)])
        thirds = (before[clips] + places - line.edges[clips]) * FOLDS // max(before[-1], 1)
        return np.where(places < 0, -1, np.where(self._eventful[clips], self._folds[self.nearest(places)], thirds))


@dataclass(frozen=True)
class Examples:
    x: NDArray[np.float32]
    """Windows by samples by channels."""
    y: NDArray[np.int32]
    places: NDArray[np.int64]
    """Where on the timeline each one's middle is, or -1 if it is made up."""

    def __getitem__(self, kept: NDArray[np.bool_]) -> "Examples":
        return Examples(self.x[kept], self.y[kept], self.places[kept])


def draw_examples(line: Timeline, count: int, seed: int) -> Examples:
    """About so many windows: every shift of every event, a little faster or stronger than it came, among background."""
    random = np.random.default_rng(seed)
    events, edges, others, still = (round(share * count) for share in _SHARES)
    parts = [
        _keep(line, _near_events(line, 4 * events, 0.5, random), events, True, random),
        _keep(line, _near_events(line, 4 * edges, 1, random), edges, False, random),
        _keep(line, _anywhere(line, 2 * others, random), others, False, random),
    ]
    parts.append(_still(line, parts[0], still, random))
    return Examples(*(np.concatenate(each) for each in zip(*(vars(part).values() for part in parts), strict=True)))


def made_up_events(events: Examples, first: int, seed: int) -> Examples:
    """Classes, numbered from `first`, that stand in for those that a device may be taught.

    Each is one of the log's with its channels exchanged and inverted, and perhaps reversed or done twice as fast.
    """
    random, (_, length, channels) = np.random.default_rng(seed), events.x.shape
    rest = events.x.mean(axis=1, keepdims=True)
    sizes, parts = np.maximum((events.x - rest).std(axis=(0, 1)), 1e-30), []
    for label in np.resize(np.unique(events.y), _MADE_UP_CLASSES):
        own = random.choice(np.flatnonzero(events.y == label), _MADE_UP_WINDOWS)
        times = (np.arange(length) * random.choice([1, 1, 2]) % length)[:: random.choice([1, -1])]
        moves = ((events.x[own] - rest[own]) / sizes)[:, times][:, :, random.permutation(channels)]
        parts.append(rest[own] + moves * sizes * random.choice(np.array([1, -1], np.float32), channels))
    y = first + np.arange(_MADE_UP_CLASSES, dtype=np.int32).repeat(_MADE_UP_WINDOWS)
    return Examples(np.concatenate(parts), y, np.full(len(y), -1))


def _near_events(line: Timeline, count: int, reach: float, random: np.random.Generator) -> NDArray[np.int64]:
    """Places up to `reach` of a window beyond the middle of an event, or beyond its ends. Each class has as many."""
    labels = line.labels[line.known]
    chances = 1 / np.bincount(labels)[labels]
    events = random.choice(line.known, count, p=chances / chances.sum())
    lengths = line.stops[events] - line.starts[events]
    spans = reach * np.maximum(lengths, line.window)
    places = line.starts[events] + lengths / 2 + random.uniform(-1, 1, count) * spans
    clips = line.clip_at(line.starts[events])
    return np.asarray(places.clip(line.edges[clips], line.edges[clips + 1] - 1), np.int64)


def _anywhere(line: Timeline, count: int, random: np.random.Generator) -> NDArray[np.int64]:
    step = max(line.window // 4, 2)
    parts = line.x[: len(line.x) // step * step].reshape(-1, step, line.x.shape[1])
    spreads = parts.std(axis=1)
    moves = (spreads / np.maximum(spreads.mean(axis=0), 1e-30)).sum(axis=1, dtype=np.float64) + 1e-9
    middles = np.arange(len(parts)) * step + step // 2
    outside = np.searchsorted(line.starts, middles) == np.searchsorted(line.stops, middles)
    outside |= not outside.any()
    chances = outside * (_LIVELY * moves / moves[outside].sum() + (1 - _LIVELY) / outside.sum())
    return np.asarray(
        random.choice(len(parts), count, p=chances / chances.sum()) * step + random.integers(step, size=count)
    )


def _keep(line: Timeline, places: NDArray[np.int64], count: int, events: bool, random: np.random.Generator) -> Examples:
    """The first so many windows round these places that are events, or that are background."""
    spans = line.spans(places, np.exp(random.normal(0, _SPEED, len(places))))
    y = line.classes(*spans)
    kept = np.flatnonzero((y >= 0) & ((y != line.background) == events))[:count]
    x = line.cut(*spans[:, kept])
    rest = x.mean(axis=1, keepdims=True)
    gains = random.normal(0, _GAIN, (len(x), 1, 1)) + random.normal(0, _CHANNEL_GAIN, rest.shape)
    x = rest + (x - rest) * np.exp(gains, dtype=np.float32)
    x += (_TILT * line.spreads * random.normal(size=rest.shape)).astype(np.float32)
    return Examples(x, y[kept], places[kept])


def _still(line: Timeline, events: Examples, count: int, random: np.random.Generator) -> Examples:
    """A sensor that lies any way up, with any noise, and one that sticks or comes unstuck within the window."""
    channels, shape = line.x.shape[1], (count, line.window, line.x.shape[1])
    levels = line.x[random.integers(len(line.x), size=(2, count, 1, channels)), np.arange(channels)]
    sizes = _NOISE * np.quantile(events.x.std(axis=1), 0.1, axis=0) * 2 ** random.uniform(-6, 0, (count, 1, 1))
    x = levels[0] + sizes * random.normal(size=shape)
    stuck = (np.arange(line.window) > random.uniform(0, 2 * line.window, (count, 1))) ^ (
        random.random((count, 1)) < 0.3
    )
    ends = np.where(random.random((count, 1, channels)) < 0.5, line.x.min(axis=0), line.x.max(axis=0))
    x = np.where(stuck[:, :, None], np.where(random.random((count, 1, 1)) < 0.5, levels[1], ends), x)
    return Examples(x.astype(np.float32), np.full(count, line.background, np.int32), np.full(count, -1))
