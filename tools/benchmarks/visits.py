"""Accuracy on concepts that the log lacked, by how often the device has met them.

Each log's first half is packed, and its second replayed. A column `concept` or `wearer` gives the truth, which no
device sees. A cell is the mean over the new concepts: of a visit's first third, and of all of it.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from tables import print_table

import edgefourier

VISITS = 1, 2, 3, 5, 8


def row_for(path: Path, every: int) -> list[object]:
    log = pd.read_csv(path)
    truth = "concept" if "concept" in log else "wearer"
    first, second = log[: len(log) // 2], log[len(log) // 2 :]
    apart = {"ignore": [truth]} if truth == "concept" else {"group": truth}
    model = edgefourier.pack(first, label="label", label_every=every, **apart)
    given = second.drop(columns=truth).assign(label=second.label.where(np.arange(len(second)) % every == every - 1))
    device, met, scores = edgefourier.Device(model), Counter[object](), dict[int, list[list[float]]]()
    right, runs = device.replay(given).label == second.label, (second[truth] != second[truth].shift()).cumsum()
    for (_, concept), hits in right.groupby([runs, second[truth]]):
        if concept not in first[truth].to_numpy():
            met[concept] += 1
            scores.setdefault(met[concept], []).append([hits.iloc[: len(hits) // 3].mean(), hits.mean()])
    cells = ["{:.0f}, {:.0f}".format(*100 * np.mean(scores[at], axis=0)) if at in scores else "" for at in VISITS]
    return [path.name.split(".")[0], every, model.summary.places, len(device.kept), *cells, f"{100 * right.mean():.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--every", type=int, action="append", help="label rate (default: 5 and 20)")
    flags = parser.parse_args()
    rows = (row_for(path, every) for every in flags.every or (5, 20) for path in flags.logs)
    print_table(("Stream", "Every", "Places", "Kept", *(f"Visit {at}" for at in VISITS), "All rows"), rows)


if __name__ == "__main__":
    main()
