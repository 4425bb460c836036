"""Accuracy on raw signals from groups that were not learnt from, beside a forest on FFT features.

A set's groups are dealt into three folds. Two are packed, and the third's windows are predicted with no labels.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from tables import print_table

import edgefourier
from edgefourier.logs import ReadOptions, read_log
from edgefourier.logs.schema import concatenate
from edgefourier.signals import Framing
from edgefourier.signals.windows import Cutter

FOLDS, BANDS = 3, 16
MARKS = {"label": "label", "recording": "recording", "group": "group"}


def fft_features(x: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each channel's mean, deviation, least and greatest, and the log power in its bands."""
    power = np.abs(np.fft.rfft(x * np.hanning(x.shape[1])[:, None], axis=1)[:, 1:]) ** 2
    bands = [np.log1p(band.sum(axis=1)) for band in np.array_split(power, BANDS, axis=1)]
    return np.hstack([x.mean(axis=1), x.std(axis=1), x.min(axis=1), x.max(axis=1), *bands])


def score(path: Path, framing: Framing) -> list[float]:
    """The largest model's bytes and features; then our forecast, our accuracy and the forest's, as groups' means."""
    log = read_log(path, ReadOptions(**MARKS))
    samples = concatenate(list(log.blocks()))
    parts = list(Cutter(framing, range(len(log.schema.inputs))).cut([samples]))
    x, y, groups = (np.concatenate([getattr(part, name) for part in parts]) for name in ("x", "y", "groups"))
    order, features, sizes, accuracies = list(dict.fromkeys(groups)), fft_features(x), [], []
    for unseen in (order[fold::FOLDS] for fold in range(FOLDS)):
        known = ~np.isin(groups, unseen)
        rows = samples[~np.isin(samples.groups, unseen)]
        table = pd.DataFrame(rows.x).add_prefix("s").assign(recording=rows.recordings, group=rows.groups, label=rows.y)
        model = edgefourier.pack(table, window=framing.window, hop=framing.hop, label_every=0, **MARKS)
        forest = RandomForestClassifier(50, random_state=0).fit(features[known], y[known])
        sizes.append((model.summary.bytes, len(model.summary.inputs)))
        for own in (groups == group for group in unseen):
            answers = edgefourier.predict(model, x[own]).label, forest.predict(features[own])
            accuracies.append([model.forecast.accuracy, *(np.mean(each == y[own]) for each in answers)])
    return [*max(sizes), *100 * np.mean(accuracies, axis=0)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("signals", type=Path, help="a folder of sets.csv and NAME.csv.gz")
    folder, lines = parser.parse_args().signals, []
    for row in csv.DictReader((folder / "sets.csv").read_text().splitlines()):
        lines.append(
            [row["name"], *score(folder / f"{row['name']}.csv.gz", Framing(int(row["window"]), int(row["hop"])))]
        )
    lines.append(["Mean", *np.mean([line[1:] for line in lines], axis=0)])
    cells = ([name, f"{size:,.0f}", f"{count:.0f}", *map("{:.1f}".format, rest)] for name, size, count, *rest in lines)
    print_table(("Set", "Bytes", "Features", "Forecast", "edgefourier", "Forest of 50 on FFT features"), cells)


if __name__ == "__main__":
    main()
