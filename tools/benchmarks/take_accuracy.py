"""Accuracy and size from a few short takes of each class, beside the figures of other methods on the same splits."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from tables import print_table

import edgefourier

PEERS = "MiniRocket as published", "nearest neighbour"


def score(path: Path, window: int) -> list[float]:
    """The takes that were packed; the model's features, bytes and RAM; and its accuracy on the set's test takes."""
    log = pd.read_csv(path)
    x = log.iloc[:, :-4].to_numpy().reshape(len(log) // window, window, -1)
    y, packed = log.label.to_numpy()[::window], log.part.to_numpy()[::window] == "pack"
    model = edgefourier.pack(x[packed], y[packed], hop=window, label_every=0)
    accuracy, summary = np.mean(edgefourier.predict(model, x[~packed]).label == y[~packed]), model.summary
    return [packed.sum(), len(summary.inputs), summary.bytes, sum(summary.ram.values()), 100 * accuracy]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("takes", type=Path, help="a folder of sets.csv, peers.csv and NAME.csv.gz")
    folder, lines = parser.parse_args().takes, []
    peers = pd.read_csv(folder / "peers.csv", index_col=["set", "peer"]).accuracy
    for name, window in pd.read_csv(folder / "sets.csv").itertuples(index=False):
        lines.append([name, *score(folder / f"{name}.csv.gz", window), *(peers[name, peer] for peer in PEERS)])
    lines.append(["Mean", *np.mean([line[1:] for line in lines], axis=0)])
    cells = ([name, *map("{:,.0f}".format, own[:4]), *map("{:.1f}".format, own[4:])] for name, *own in lines)
    print_table(("Set", "Takes", "Features", "Bytes", "RAM", "edgefourier", *PEERS), cells)


if __name__ == "__main__":
    main()
