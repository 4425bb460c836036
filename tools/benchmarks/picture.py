"""The README's picture, of the demo's pump beside a forest that never adapts: picture.py PNG"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from halves import split
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier

from edgefourier.demos.pump import FLUIDS, NEW_FLUID, RUN_LENGTH, table
from edgefourier.demos.saving import save_log
from edgefourier.logs import MemoryLog
from edgefourier.model import encode
from edgefourier.packing import Options
from edgefourier.packing.pipeline import pack_logs
from edgefourier.runtime import Runtime

SPAN = 100  # rows behind each point
FLUID_COLOURS = "#ffffff", "#eef2f7", "#fbf3e4", "#dff2e1"


def main(output: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        save_log(table, path := Path(folder, "pump.csv"))
        log = split(path)
    options = Options(max_bytes=1024)
    model = encode(pack_logs([MemoryLog(log.schema, log.first)], options).model)
    every = options.schedule.label_every
    forest = RandomForestClassifier(random_state=0).fit(log.first.x, log.first.y)
    answers = {
        f"edgefourier, {len(model)} bytes, one label in {every}": Runtime(model)
        .replay(log.second.x, log.given(every))
        .labels,
        "a fixed forest of 100 trees": forest.predict(log.second.x),
    }
    figure = Figure((8, 2.9), 110, layout="constrained")
    axes = figure.subplots()
    for run, fluid in enumerate(FLUIDS[len(FLUIDS) // 2 :]):
        axes.axvspan(run * RUN_LENGTH, (run + 1) * RUN_LENGTH, color=FLUID_COLOURS[fluid], linewidth=0)
        name = f"fluid {'ABCD'[fluid]}" + "\n(new)" * (fluid == NEW_FLUID)
        axes.text((run + 0.5) * RUN_LENGTH, 117, name, ha="center", va="top", color="#555555", size=9)
    for (name, labels), colour in zip(answers.items(), ("#1f5fbf", "#c2571a"), strict=True):
        right = 100 * np.convolve(labels == log.second.y, np.full(SPAN, 1 / SPAN), "valid")
        axes.plot(np.arange(len(right)) + SPAN, right, color=colour, label=f"{name}: {log.accuracy(labels):.0f}%")
    axes.set(xlim=(0, len(log.second)), ylim=(0, 120), yticks=range(0, 101, 20))
    axes.set(xlabel="Readings after the end of the log", ylabel=f"% right of the last {SPAN}")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
