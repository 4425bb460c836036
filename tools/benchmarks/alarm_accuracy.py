"""Faults caught by a model that has seen only normal running, beside the figures that come with the sets.

Each set's `pack` part is packed. Each unit is taught its own `teach` part, if it has one, and judges its `score` part.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score
from tables import print_table

import edgefourier

PEER = "k-means on FFT features"


def score(path: Path, window: int) -> list[float]:
    """The model's bytes; the units' mean AUC; and over all windows, the faults caught, the false alarms and F1."""
    rows = pd.read_csv(path)
    columns, log = [*rows.columns[:-4], "recording"], rows[rows.part == "pack"]
    marks = {"group": "unit"} if log.unit.nunique() > 1 else {}
    model = edgefourier.pack(
        log[[*columns, *marks.values()]], normal=True, window=window, recording="recording", **marks
    )
    units = []
    for unit, field in rows[rows.part == "score"].groupby("unit", dropna=False):
        lesson = rows[(rows.part == "teach") & rows.unit.isin([unit])][columns]
        answers = edgefourier.predict(model, field[columns], teach=lesson if len(lesson) else None)
        units.append((field.label.to_numpy()[answers.end - 1] != "ok", answers.unfamiliar))
    area = np.mean([roc_auc_score(faults, distances) for faults, distances in units if 0 < faults.mean() < 1])
    faults, distances = map(np.concatenate, zip(*units, strict=True))
    alarms = distances > 1
    shares = area, alarms[faults].mean(), alarms[~faults].mean(), f1_score(faults, alarms)
    return [model.summary.bytes, *(100 * share for share in shares)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("alarms", type=Path, help="a folder of sets.csv, peers.csv and NAME.csv.gz")
    folder, lines = parser.parse_args().alarms, []
    peers = pd.read_csv(folder / "peers.csv", index_col=["set", "peer"])
    for name, window in pd.read_csv(folder / "sets.csv").itertuples(index=False):
        lines.append([name, *score(folder / f"{name}.csv.gz", window), *peers.loc[(name, PEER), ["AUC", "F1"]]])
    lines.append(["Mean", *np.mean([line[1:] for line in lines], axis=0)])
    cells = ([name, f"{size:,.0f}", *map("{:.1f}".format, rest)] for name, size, *rest in lines)
    print_table(("Set", "Bytes", "AUC", "Caught", "False", "F1", "Peer's AUC", "Peer's F1"), cells)


if __name__ == "__main__":
    main()
