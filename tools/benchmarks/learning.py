"""The host learner's test-then-train accuracy and speed, beside River's adaptive random forest on the same rows.

Times are CPU seconds with the log in memory. Ours include choosing the bins, from the first rows only. The last
column is all of `pack`, reading the file included, over the forest's time.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from river.forest import ARFClassifier
from tables import print_table

import edgefourier
from edgefourier.learning import Learner, Settings, choose_bins
from edgefourier.logs import find_logs, read_log
from edgefourier.logs.schema import Block, Schema, concatenate

SAMPLE_ROWS = 2000

VARIANTS = {
    "ADWIN": Settings(detector="adwin"),
    "Recent": Settings(follow="recent"),
    "Segment": Settings(follow="segment"),
    "FCT": Settings(method="fct"),
    "CBDT": Settings(method="cbdt"),
}


def ours(schema: Schema, block: Block, settings: Settings) -> NDArray[np.int32]:
    return Learner(choose_bins(schema, block[:SAMPLE_ROWS]), len(schema.classes), settings).learn(block)


def river(schema: Schema, block: Block) -> Callable[[], NDArray[np.int32]]:
    """River's run, with its rows made into dictionaries beforehand."""
    rows = [{number: value for number, value in enumerate(row) if value == value} for row in block.x.tolist()]
    nominal = [number for number, column in enumerate(schema.inputs) if column.categories]

    def run() -> NDArray[np.int32]:
        forest, predictions = ARFClassifier(n_models=10, nominal_attributes=nominal, seed=0), []
        for row, label in zip(rows, block.y.tolist(), strict=True):
            predictions.append(forest.predict_one(row) or 0)
            forest.learn_one(row, label)
        return np.array(predictions, np.int32)

    return run


def measure(run: Callable[[], NDArray[np.int32]], block: Block) -> tuple[float, float]:
    """Accuracy in percent, and rows per second."""
    start = time.process_time()
    predictions = run()
    return 100 * float(np.mean(predictions == block.y)), len(block) / (time.process_time() - start)


def compare(path: Path, with_river: bool) -> list[str]:
    log = read_log(path)
    block = concatenate([block[block.y >= 0] for block in log.blocks()])
    accuracy, speed = measure(lambda: ours(log.schema, block, Settings()), block)
    cells = [path.name.split(".")[0], f"{100 * np.mean(block.y[1:] == block.y[:-1]):.1f}", f"{accuracy:.1f}"]
    if not with_river:
        return cells + [f"{100 * np.mean(ours(log.schema, block, each) == block.y):.1f}" for each in VARIANTS.values()]
    peer_accuracy, peer_speed = measure(river(log.schema, block), block)
    cells += f"{peer_accuracy:.1f}", f"{speed:,.0f}", f"{peer_speed:,.0f}", f"{speed / peer_speed:.0f}"
    start = time.process_time()
    edgefourier.pack(path)
    return [*cells, f"{(time.process_time() - start) * peer_speed / len(block):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path, help="logs, or folders of them")
    parser.add_argument("--variants", action="store_true", help="compare settings with each other instead")
    arguments = parser.parse_args()
    others = list(VARIANTS) if arguments.variants else ["River", "EP rows/s", "River rows/s", "Ratio", "`pack` time"]
    lines = (compare(path, not arguments.variants) for path in find_logs(arguments.logs))
    print_table(("Log", "Last label", "EP", *others), lines)


if __name__ == "__main__":
    main()
