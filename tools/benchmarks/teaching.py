"""Teaching on one recording for a later one.

A set's groups are dealt into three folds, and two are packed. Each group of the third is taught the first windows of
each class, which come in a row from one recording, and is scored on its other recordings. Where a recording is a single
window, the first five are taught; where a class has only one recording, its second half is scored. A second
model lacks one class, which is either taught or must be found unfamiliar.
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score
from tables import print_table

import edgefourier
from edgefourier.api.answers import Predictions
from edgefourier.logs import ReadOptions, read_log
from edgefourier.signals import Framing
from edgefourier.signals.windows import Cutter

FOLDS, COUNTS = 3, (0, 1, 5)
Set = tuple[NDArray[np.floating], NDArray[np.integer], NDArray[np.integer], NDArray[np.integer]]
"""Rows or windows, and each one's class, group and recording."""


def collars(seed: int, between_animals: float, between_takes: float) -> Set:
    """Rows of five behaviours of nine animals. A collar slips round, so each take lies elsewhere."""
    random, shape = np.random.default_rng(seed), (9, 5, 5, 20)
    group, take, y, _ = np.indices(shape).reshape(4, -1)
    means, sides = random.normal(0, 1.1, (5, 10)), random.normal(0, 0.7, (5, 10))
    animals, takes = random.normal(0, between_animals, (9, 5, 10)), random.normal(0, between_takes, (*shape[:3], 10))
    takes += random.choice([-1, 1], (*shape[:3], 1)) * sides
    x = means[y] + animals[group, y] + takes[group, take, y] + random.normal(0, 0.6, (len(y), 10))
    return x, y, group, (5 * group + take) * 5 + y


def windows(path: Path, framing: Framing) -> Set:
    log = read_log(path, ReadOptions(label="label", recording="recording", group="group"))
    parts = list(Cutter(framing, range(len(log.schema.inputs))).cut(log.blocks()))
    return tuple(np.concatenate([getattr(part, name) for part in parts]) for name in ("x", "y", "groups", "recordings"))


def packed(x: NDArray, y: NDArray, groups: NDArray, **flags: int) -> edgefourier.Model:
    if x.ndim == 2:  # a table has its groups in a column
        x, groups = pd.DataFrame(x).add_prefix("x").assign(group=groups), "group"
    return edgefourier.pack(x, y, group=groups, teachable=True, label_every=0, **flags)


def score(x: NDArray, y: NDArray, groups: NDArray, recordings: NDArray, **flags: int) -> Iterator[list[float]]:
    """For each group, the accuracy after each of `COUNTS` examples; and a left-out class's recall and AUC."""

    def answers(model: edgefourier.Model, taught: NDArray, later: list[int]) -> Predictions:
        device = edgefourier.Device(model)
        if len(taught):
            device.teach_many(x[taught], y[taught])
        return device.predict_many(x[later])

    order, labels = list(dict.fromkeys(groups)), np.unique(y)
    for fold in range(FOLDS):
        known, new = ~np.isin(groups, order[fold::FOLDS]), labels[fold * len(labels) // FOLDS]
        whole, others = packed(x[known], y[known], groups[known], **flags), known & (y != new)
        lacking = packed(x[others], y[others], groups[others], spare_classes=1, **flags)
        for group in order[fold::FOLDS]:
            classes, later = [np.flatnonzero((groups == group) & (y == c)) for c in np.unique(y[groups == group])], []
            for rows in classes:
                rest = rows[~np.isin(recordings[rows], recordings[rows[: max(COUNTS)]])]
                later += list(rest if len(rest) else rows[len(rows) // 2 :])
            lessons = [np.concatenate([rows[:count] for rows in classes]) for count in COUNTS]
            shares = [np.mean(answers(whole, taught, later).label == y[later]) for taught in lessons]
            taught, is_new = lessons[-1], y[later] == new
            recall = np.mean(answers(lacking, taught, later).label[is_new] == new)
            area = roc_auc_score(is_new, answers(lacking, taught[y[taught] != new], later).unfamiliar)
            yield [100 * share for share in (*shares, recall, area)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("signals", type=Path, help="a folder of sets.csv and NAME.csv.gz")
    parser.add_argument("names", nargs="*", help="sets to score, of those and `collars` (default: all)")
    flags, sets = parser.parse_args(), {}
    for row in csv.DictReader((flags.signals / "sets.csv").read_text().splitlines()):
        if row["name"] in (flags.names or [row["name"]]):
            framing = Framing(int(row["window"]), int(row["hop"]))
            sets[row["name"]] = score(*windows(flags.signals / f"{row['name']}.csv.gz", framing), hop=framing.hop)
    if "collars" in (flags.names or ["collars"]):
        sets["collars, animals alike"] = score(*collars(11, 0.15, 0.8))
        sets["collars, animals unlike"] = score(*collars(12, 0.6, 0.6))
    rows = ([name, *map("{:.1f}".format, np.mean(list(found), axis=0))] for name, found in sets.items())
    print_table(("Set", "Untaught", "One example", "Five", "New class", "Unfamiliar"), rows)


if __name__ == "__main__":
    main()
