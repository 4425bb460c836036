"""Write generated streams of many shapes into a folder, for accuracy.py: fresh_streams.py FOLDER [SEED]"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs import Hyperplane, MemoryLog, Rbf, write_csv
from edgefourier.logs.schema import Block, Input, Log, Schema, default_names

ROWS = 16_000
RUN = 800
NOISE = 0.05
RARE = 1 / 20

Rule = Callable[[NDArray[np.float32], NDArray[np.intp]], NDArray[np.bool_]]
"""From inputs by rows, each uniform on 0 to 1, and each row's concept from 0 to 3, to its label."""

RULES: dict[str, Rule] = {
    "still-circle": lambda x, _: (x[0] - 0.5) ** 2 + (x[1] - 0.5) ** 2 < 0.15,
    "still-wave": lambda x, _: x[1] > 0.5 + 0.3 * np.sin(3 * np.pi * x[0]),
    "still-tree": lambda x, _: np.where(x[0] > 0.4, (x[1] > 0.7) | (x[2] < 0.2), (x[3] > 0.3) & (x[4] < 0.8)),
    "moving-circle": lambda x, k: (x[0] - 0.3 - 0.13 * k) ** 2 + (x[1] - 0.5) ** 2 < 0.1,
    "moving-sum": lambda x, k: x[0] + x[1] > np.array([0.8, 1.1, 0.7, 1.25])[k],
    "moving-xor": lambda x, k: (x[0] > 0.5) ^ (np.choose(k, x[1:5]) > 0.5),
    "moving-rules": lambda x, k: np.choose(
        k, [(x[0] < 0.4) & (x[1] > 0.3), (x[1] < 0.3) | (x[2] > 0.7), abs(x[0] - 0.5) < 0.2, x[3] > 0.35]
    ),
    "signalled-flip": lambda x, k: (x[0] + x[1] > 1) ^ (k % 2 == 1),
}


def streams(seed: int) -> Iterator[tuple[str, Log]]:
    random = np.random.default_rng(seed)
    schema = Schema(tuple(map(Input, default_names(6))), "label", ("no", "yes"))
    for name, rule in RULES.items():
        x = random.random((ROWS, 6), np.float32)
        concepts = np.concatenate([random.permutation(4) for _ in range(ROWS // RUN // 4)]).repeat(RUN)
        y = rule(x.T, concepts) ^ (random.random(ROWS) < NOISE)
        if name.startswith("signalled"):  # one input hints at the concept, too faintly to tell from a single row
            x[:, 5] = random.normal(concepts % 2, 1)
        yield name, MemoryLog(schema, Block(x, y.astype(np.int32)))
    x = random.normal(size=(ROWS, 6)).astype(np.float32)
    heights = x @ random.normal(size=6)
    yield "still-rare", MemoryLog(schema, Block(x, (heights > np.quantile(heights, 1 - RARE)).astype(np.int32)))
    common = {"noise": NOISE, "seed": seed, "concept_seed": seed}
    yield "still-plane", Hyperplane(inputs=20, concepts=1, run_length=ROWS, rounds=1, **common)
    yield "still-blobs", Rbf(inputs=8, classes=5, centroids=20, concepts=1, run_length=ROWS, rounds=1, **common)
    yield "moving-plane", Hyperplane(inputs=8, concepts=5, run_length=RUN, rounds=4, **common)
    yield "moving-blobs", Rbf(inputs=8, classes=3, centroids=9, concepts=4, run_length=RUN, rounds=5, **common)


def main(folder: str, seed: str = "0") -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, log in streams(int(seed)):
        write_csv(log, Path(folder, f"{name}.csv"))


if __name__ == "__main__":
    main(*sys.argv[1:])
