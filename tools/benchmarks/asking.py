"""Accuracy when the device asks for its labels, beside a regular schedule of the same rate."""

import argparse
from pathlib import Path

import numpy as np
from halves import Halves, split

from edgefourier.evaluation.schedule import Replay, Schedule
from edgefourier.logs import MemoryLog
from edgefourier.model import encode
from edgefourier.packing import Options
from edgefourier.packing.pipeline import pack_logs

RATES = 20, 100
STARTS = 8
"""Which rows get labels is luck, so each figure is the mean of replays that start at different rows."""


def accuracies(log: Halves, every: int) -> list[float]:
    """On a regular schedule, and asking."""
    model = encode(pack_logs([MemoryLog(log.schema, log.first)], Options(schedule=Schedule(every))).model)
    starts = [log.second[start * every // STARTS :] for start in range(STARTS)]
    return [
        100 * float(np.mean([np.mean(Replay(model, schedule).run(rows).labels == rows.y) for rows in starts]))
        for schedule in (Schedule(every), Schedule(every, ask=True))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "logs", nargs="+", type=Path, help="each is packed from its first half and scored on the second"
    )
    parser.add_argument("--ignore", action="append", default=[], help="a column to leave out, where a log has it")
    arguments = parser.parse_args()

    def show(name: str, figures: list[float]) -> None:
        print(f"| {name} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |", flush=True)

    print("| Stream | " + " | ".join(f"One in {every} | Asking" for every in RATES) + " |")
    print("|---|" + "--:|--:|" * len(RATES))
    rows = []
    for log in (split(path, arguments.ignore) for path in arguments.logs):
        rows.append([figure for every in RATES for figure in accuracies(log, every)])
        show(log.name, rows[-1])
    show("Mean", np.mean(rows, axis=0).tolist())


if __name__ == "__main__":
    main()
