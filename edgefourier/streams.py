"""Synthetic streams whose concepts recur, as in the papers' experiments."""

import csv
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import DEFAULT_LABEL, Block, Input, Log, Schema, block_rows, default_names

# Concepts and rows draw from separate random streams even when their seeds are equal.
_CONCEPT_STREAM, _ROW_STREAM = 0, 1


@dataclass(frozen=True, kw_only=True)
class _Recurring(ABC):
    """A log of equal runs, each drawn from one concept. The same fields always give the same rows."""

    inputs: int = 10
    concepts: int | Sequence[int] = 10
    """How many concepts to visit in turn, or the concept number of each run of a round."""
    run_length: int = 5000
    rounds: int = 3
    noise: float = 0.0
    """The share of rows given a wrong label."""
    seed: int = 0
    """Draws the rows."""
    concept_seed: int = 0
    """Draws the concepts: logs that share it mean the same by each concept number."""

    def __post_init__(self) -> None:
        if min(self.inputs, self.run_length) < 1 or min(self.schedule, default=-1) < 0:
            raise EdgefourierError("a generator needs at least one input, row, round and concept, numbered from 0")
        if not 0 <= self.noise <= 1:
            raise EdgefourierError(f"noise is a share of the rows, from 0 to 1, not {self.noise}")

    @property
    def name(self) -> str:
        return f"{type(self).__name__.lower()}-{self.seed}"

    @property
    def schema(self) -> Schema:
        inputs = tuple(map(Input, default_names(self.inputs)))
        return Schema(inputs, DEFAULT_LABEL, tuple(map(str, range(self._class_count))))

    @property
    def schedule(self) -> tuple[int, ...]:
        """The concept number of each run."""
        return tuple(range(self.concepts) if isinstance(self.concepts, int) else self.concepts) * self.rounds

    @property
    def rows(self) -> int:
        return len(self.schedule) * self.run_length

    def true_concepts(self) -> NDArray[np.int32]:
        """The concept number of each row."""
        return np.repeat(np.array(self.schedule, np.int32), self.run_length)

    def blocks(self) -> Iterator[Block]:
        random = np.random.default_rng([_ROW_STREAM, self.seed])
        step, classes = block_rows(self.inputs), self._class_count
        for concept in self.schedule:
            for start in range(0, self.run_length, step):
                rows = min(step, self.run_length - start)
                block = self._draw(concept, start, rows, random)
                shift = (random.random(rows) < self.noise) * random.integers(1, classes, rows)
                yield Block(block.x, ((block.y + shift) % classes).astype(np.int32))

    def _concept_random(self, concept: int) -> np.random.Generator:
        return np.random.default_rng([_CONCEPT_STREAM, self.concept_seed, concept])

    @property
    @abstractmethod
    def _class_count(self) -> int: ...

    @abstractmethod
    def _draw(self, concept: int, start: int, rows: int, random: np.random.Generator) -> Block:
        """Noiseless rows of a concept, from row `start` of its run."""


@dataclass(frozen=True, kw_only=True)
class Hyperplane(_Recurring):
    """Rotating hyperplane (Hulten, Spencer and Domingos 2001). The defaults are those of the EP paper.

    Inputs are uniform on the unit cube. A concept is a plane through its centre, and class 1 lies above it.
    """

    noise: float = 0.1
    drift: float = 0.0
    """How far each drifting weight moves per row, turning the plane gradually within a run."""
    drifting_inputs: int = 4

    def weights(self, concept: int) -> NDArray[np.float64]:
        """The concept's normal at the start of a run: a row is of class 1 if `(x - 0.5) @ weights >= 0`."""
        return self._concept_random(concept).uniform(-1, 1, self.inputs)

    @property
    def _class_count(self) -> int:
        return 2

    def _draw(self, concept: int, start: int, rows: int, random: np.random.Generator) -> Block:
        x = random.random((rows, self.inputs), np.float32)
        weights = self.weights(concept)
        height = (x - 0.5) @ weights
        if self.drift:
            moving = slice(self.drifting_inputs)
            travelled = weights[moving] + self.drift * np.arange(start, start + rows)[:, None]
            # Weights bounce between -1 and 1, so that the drifting inputs never swamp the rest.
            turned = np.abs((travelled - 1) % 4 - 2) - 1
            height += ((x[:, moving] - 0.5) * (turned - weights[moving])).sum(axis=1)
        return Block(x, (height >= 0).astype(np.int32))


@dataclass(frozen=True, kw_only=True)
class Rbf(_Recurring):
    """Random radial basis functions (Bifet et al. 2009). With one concept the stream is stationary.

    A concept is a set of centroids in the unit cube, each with a class, a weight and a spread. A row is a
    centroid, picked by weight, moved in a random direction by a normally distributed length.
    """

    concepts: int | Sequence[int] = 1
    classes: int = 2
    centroids: int = 40

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 <= self.classes <= self.centroids:
            raise EdgefourierError("Rbf needs at least two classes, and a centroid for each")

    @property
    def _class_count(self) -> int:
        return self.classes

    def _draw(self, concept: int, start: int, rows: int, random: np.random.Generator) -> Block:
        shape = self._concept_random(concept)
        centres = shape.random((self.centroids, self.inputs))
        weights, spreads = shape.random((2, self.centroids))
        picked = random.choice(self.centroids, rows, p=weights / weights.sum())
        directions = random.standard_normal((rows, self.inputs))
        lengths = random.standard_normal(rows) * spreads[picked] / np.linalg.norm(directions, axis=1)
        x = centres[picked] + directions * lengths[:, None]
        return Block(x.astype(np.float32), (picked % self.classes).astype(np.int32))


def write_csv(log: Log, path: str | PathLike[str]) -> None:
    """Write a file that reads back, under the log's schema, as the same rows. Unknown classes are left blank."""
    schema = log.schema
    labels = np.array([*schema.classes, ""], object)
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*(column.name for column in schema.inputs), schema.label])
        for block in log.blocks():
            columns = map(_cells, schema.inputs, block.x.T)
            writer.writerows(zip(*columns, labels[np.maximum(block.y, -1)], strict=True))


def _cells(column: Input, values: NDArray[np.float32]) -> list[str]:
    missing = np.isnan(values)
    if column.categories:
        texts = np.array(column.categories)[np.where(missing, 0, values).astype(np.intp)]
    else:
        texts = values.astype(str)
    cells: list[str] = np.where(missing, "?", texts).tolist()
    return cells
