"""How the time and memory of `pack` grow from a CSV log of 1 million rows and 10 inputs to one of 10 million."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from metering import meter_pack
from tables import print_table

from edgefourier.evaluation.schedule import Replay, Schedule
from edgefourier.logs import Hyperplane, write_csv
from edgefourier.model import decode

CONCEPTS, RUN_LENGTH, LABEL_EVERY = 10, 5000, 10


def accuracy(model: bytes, log: Hyperplane) -> float:
    """On a device that is told one label in ten."""
    device = Replay(model, Schedule(LABEL_EVERY))
    return float(np.concatenate([device.run(block).labels == block.y for block in log.blocks()]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the shorter log; each takes 110 bytes of disk")
    rounds = max(parser.parse_args().rows // (CONCEPTS * RUN_LENGTH), 1)
    stream = Hyperplane(concepts=CONCEPTS, run_length=RUN_LENGTH)
    readings, lines = [], []
    for log in replace(stream, rounds=rounds), replace(stream, rounds=10 * rounds):
        with tempfile.TemporaryDirectory() as folder:
            write_csv(log, path := Path(folder, "log.csv"))
            metered = meter_pack([path])
        readings.append(whole := metered.whole)
        costs = (f"{cost:.0f}" for cost in (whole.seconds, whole.cpu_seconds, whole.peak_megabytes))
        score = 100 * accuracy(metered.model, replace(stream, seed=1))
        lines.append((f"{log.rows:,}", *costs, decode(metered.model).concepts, f"{score:.1f}"))
    print_table(("Rows", "Seconds", "CPU seconds", "Peak MB", "Concepts", "Accuracy %"), lines)
    short, long = readings
    print(
        f"Ten times the rows take {long.seconds / short.seconds:.1f} times as long "
        f"({long.cpu_seconds / short.cpu_seconds:.1f} in CPU time)."
    )


if __name__ == "__main__":
    main()
