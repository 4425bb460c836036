"""The whole job for events, on a made-up wand that is waved now and then, and handled in between."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from edgefourier.api import Model, evaluate, pack
from edgefourier.api.events import EventEvaluation
from edgefourier.progress import Progress

RATE, TAKES, BACKGROUND = 100, 6, "idle"
COLUMNS = "ax", "ay", "az", "take", "gesture"
_Signal = NDArray[np.float64]

_SHAPES: dict[str, Callable[[_Signal], list[_Signal]]] = {
    "circle": lambda turn: [np.sin(turn), np.cos(turn), 0 * turn],
    "flick": lambda turn: [0 * turn, 0.4 * np.sin(turn), 1.6 * np.sin(1.5 * turn)],
    "shake": lambda turn: [1.2 * np.sin(4 * turn), 0 * turn, 0.3 * np.cos(4 * turn)],
    "zigzag": lambda turn: [0.5 * np.cos(turn / 2), 1.3 * np.sin(3 * turn), 0.4 * np.sin(3 * turn)],
}
GESTURES = "circle", "flick", "shake"
"""Those in the log. The other is for a device to be taught."""
_GESTURE, _TAKE, _IDLE_TAKE = 80, 300, 2000  # samples
_COUNTS_PER_G = 1024
_LATER_GESTURES = 90


@dataclass(frozen=True)
class EventDemo:
    model: Model
    result: EventEvaluation
    """On one unbroken recording of other gestures."""


def run_event_demo(progress: Progress) -> EventDemo:
    def records(rows: list[tuple[int | str, ...]]) -> list[dict[str, int | str]]:
        return [dict(zip(COLUMNS, row, strict=True)) for row in rows]

    model = pack(records(table()[1:]), background=BACKGROUND, rate=RATE, recording="take", progress=progress)
    x, labels = performance(GESTURES * (_LATER_GESTURES // len(GESTURES)), seed=1)
    result = evaluate(model, records([(*at, 0, label) for at, label in zip(x.tolist(), labels, strict=True)]))
    assert isinstance(result, EventEvaluation)
    return EventDemo(model, result)


def table() -> list[tuple[int | str, ...]]:
    """The log's header, and then its takes, each of which has one label throughout."""
    return [COLUMNS, *((*at, take, label) for take, (label, x) in enumerate(takes()) for at in x.tolist())]


def takes(gestures: tuple[str, ...] = GESTURES, seed: int = 0) -> Iterator[tuple[str, NDArray[np.int16]]]:
    """A few seconds with one gesture somewhere in them, several times for each; and then some handling."""
    random = np.random.default_rng(seed)
    for name, _ in product(gestures, range(TAKES)):
        x, movement = _handling(_TAKE, 0.05, random), _gesture(name, random)
        start = random.integers(20, _TAKE - len(movement) - 20)
        x[start : start + len(movement)] += movement
        yield name, _counts(x, random)
    for _ in range(TAKES):
        yield BACKGROUND, _counts(_handling(_IDLE_TAKE, 0.3, random), random)


def performance(gestures: tuple[str, ...], seed: int) -> tuple[NDArray[np.int16], list[str]]:
    """One recording of these gestures in turn, with handling between them, and each sample's label."""
    random = np.random.default_rng(seed)
    parts, labels = [], list[str]()
    for name in *gestures, None:
        parts.append(_handling(int(random.integers(300, 1100)), 0.3, random))
        labels += [BACKGROUND] * len(parts[-1])
        if name:
            parts.append(_gesture(name, random))
            labels += [name] * len(parts[-1])
    return _counts(np.concatenate(parts), random), labels


def _gesture(name: str, random: np.random.Generator) -> _Signal:
    """In g. Each has its own speed, size and aim."""
    along = np.linspace(0, 1, round(_GESTURE * random.uniform(0.8, 1.2))) ** random.uniform(0.85, 1.15)
    shape = np.column_stack(_SHAPES[name](2 * np.pi * along)) * np.sin(np.pi * along)[:, None].clip(0) ** 0.5
    return np.asarray(shape @ (np.eye(3) + random.normal(0, 0.12, (3, 3))) * random.uniform(0.75, 1.3))


def _handling(length: int, size: float, random: np.random.Generator) -> _Signal:
    """Aimless movement that comes and goes, and is at rest at both ends."""

    def smooth(span: int, columns: int) -> _Signal:
        taper = np.hanning(span) / np.linalg.norm(np.hanning(span))
        noise = random.normal(size=(columns, length + span - 1))
        return np.column_stack([np.convolve(each, taper, "valid") for each in noise])

    ends = np.minimum(np.arange(length), np.arange(length)[::-1]).clip(max=60)[:, None] / 60
    return np.asarray(size * ends * smooth(150, 1).clip(0, 1.5) * (smooth(30, 3) + 0.3 * smooth(8, 3)))


def _counts(x: _Signal, random: np.random.Generator) -> NDArray[np.int16]:
    gravity = random.normal([0, 0, 1], 0.1)
    return np.asarray(np.rint((gravity + x + random.normal(0, 0.01, x.shape)) * _COUNTS_PER_G), np.int16)
