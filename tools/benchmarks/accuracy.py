"""Accuracy on the second half of each log, of models packed from the first, with every label, every 20th or none.

peers: beside other learners.  ablation: with each stage left out.  budgets: by --max-bytes.
forecasts: how often the range that `pack` gives holds what comes.
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from halves import Halves, split
from matplotlib.figure import Figure
from numpy.typing import NDArray
from peers import PEERS, Score
from tables import print_table

from edgefourier.errors import EdgefourierError
from edgefourier.evaluation.schedule import Schedule
from edgefourier.logs import MemoryLog, find_logs
from edgefourier.model import encode
from edgefourier.model.adaptation import OFF
from edgefourier.packing import Options
from edgefourier.packing.pipeline import pack_logs
from edgefourier.runtime import Runtime

RATES = {1: "Every label", 20: "Every 20th", 0: "No labels"}
BUDGETS = 256, 512, 1024, 2048, 4096, 8192, 16384

ABLATIONS: dict[str, dict[str, Any]] = {
    "Refining (`--no-refine`)": {"refine": False},
    "The pool": {"without": {"pool"}},
    "Trees": {"without": {"trees"}},
    "Curved terms": {"without": {"curves"}},
    "The discriminant": {"held": {"cautious": False}},
    "Several concepts": {"held": {"several": False}},
    "Gates": {"held": {"gated": False}},
    "The correction": {"held": {"rate": OFF}},
    "Places": {"held": {"places": False}},
    "Class memory": {"held": {"memory_cap": 0, "memory_bonus": 0}},
    "The loss cap": {"held": {"loss_cap": 255}},
    "Tuning": {"without": {"tuning"}},
}


def ours(log: Halves, **options: Any) -> Score:
    """A model for each rate, through the C runtime. The size is the largest file's."""
    accuracies, sizes = [], []
    for rate in RATES:
        packed = pack_logs([MemoryLog(log.schema, log.first)], Options(schedule=Schedule(rate), **options))
        data = encode(packed.model)
        accuracies.append(log.accuracy(Runtime(data).replay(log.second.x, log.given(rate)).labels))
        sizes.append(len(data))
    return Score(accuracies, max(sizes))


def within(size: int, log: Halves) -> Score:
    """A budget that holds no model gives the commonest class."""
    try:
        return ours(log, max_bytes=size, max_ram=size)
    except EdgefourierError:
        return Score([log.accuracy(np.bincount(log.first.y).argmax(keepdims=True))] * len(RATES), 0)


def measure(pool: Executor, logs: list[Halves], learner: Any) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Accuracies, as logs by rates, and each log's size."""
    scores = list(pool.map(learner, logs))
    return np.array([score.accuracies for score in scores]), np.array([score.size for score in scores])


def decimals(values: NDArray[np.float64]) -> list[str]:
    return [f"{value:.1f}" for value in values]


def greatest(losses: NDArray[np.float64], logs: list[Halves]) -> str:
    """Of a table of logs by rates, and where it is."""
    log, rate = np.unravel_index(losses.argmax(), losses.shape)
    return f"{losses.max():.1f}: {logs[log].name}, {list(RATES.values())[rate].lower()}" if losses.max() > 0 else ""


def peers(pool: Executor, logs: list[Halves], _: argparse.Namespace) -> None:
    learners = {"edgefourier": ours} | {name: partial(peer, rates=list(RATES)) for name, peer in PEERS.items()}
    accuracies, sizes = map(np.array, zip(*(measure(pool, logs, each) for each in learners.values()), strict=True))
    for at, title in enumerate(RATES.values()):
        table = np.column_stack([accuracies[:, :, at].T, accuracies[1:, :, at].max(axis=0)])
        rows = [(log.name, *decimals(row)) for log, row in zip(logs, table, strict=True)]
        print_table((title, *learners, "Best peer"), [*rows, ("**Mean**", *decimals(table.mean(axis=0)))])
    rows = [(log.name, *(f"{size:,}" for size in row)) for log, row in zip(logs, sizes.T, strict=True)]
    print_table(("Bytes", *learners), rows)


def ablation(pool: Executor, logs: list[Halves], _: argparse.Namespace) -> None:
    whole = measure(pool, logs, ours)[0]

    def rows() -> Iterator[tuple[str, ...]]:
        yield "Nothing: accuracy", *decimals(whole.mean(axis=0)), ""
        for stage, options in ABLATIONS.items():
            change = measure(pool, logs, partial(ours, **options))[0] - whole
            yield stage, *(f"{mean:+.1f}" for mean in change.mean(axis=0)), greatest(-change, logs)

    print_table(("Left out", *RATES.values(), "Greatest loss"), rows())


def budgets(pool: Executor, logs: list[Halves], arguments: argparse.Namespace) -> None:
    runs = [measure(pool, logs, partial(within, size)) for size in BUDGETS]
    means = np.array([accuracies.mean(axis=0) for accuracies, _ in runs])
    every = np.array([accuracies for accuracies, _ in runs])
    rows = (
        (f"{size:,}", f"{sizes.mean():,.0f}", *decimals(mean), int((falls > 1).sum()), greatest(falls, logs))
        for size, (_, sizes), mean, falls in zip(
            BUDGETS, runs, means, np.maximum.accumulate(every) - every, strict=True
        )
    )
    print_table(("Budgets", "Mean bytes", *RATES.values(), "Falls over a point", "Greatest fall"), rows)
    if arguments.plot:
        others = {name: measure(pool, logs, partial(PEERS[name], rates=list(RATES))) for name in list(PEERS)[:-1]}
        plot([sizes.mean() for _, sizes in runs], means, others).savefig(arguments.plot)


def ranges(log: Halves) -> list[tuple[float, float, float]]:
    """For each rate, in percent: the forecast's low, the accuracy that came, and its high."""
    found = []
    for rate in RATES:
        packed = pack_logs([MemoryLog(log.schema, log.first)], Options(schedule=Schedule(rate)))
        reached = log.accuracy(Runtime(encode(packed.model)).replay(log.second.x, log.given(rate)).labels)
        if packed.forecast is None:
            raise SystemExit(f"{log.name} is too short for a forecast")
        found.append((100 * packed.forecast.low, reached, 100 * packed.forecast.high))
    return found


def forecasts(pool: Executor, logs: list[Halves], _: argparse.Namespace) -> None:
    low, reached, high = np.array(list(pool.map(ranges, logs))).T
    spans = (
        (log.name, *(f"{came:.1f} ({least:.0f} to {most:.0f})" for least, came, most in zip(*own, strict=True)))
        for log, *own in zip(logs, low.T, reached.T, high.T, strict=True)
    )
    held = (f"{count} of {len(logs)}" for count in ((low <= reached) & (reached <= high)).sum(axis=1))
    summary = ("**In range**", *held), ("**Mean width**", *decimals((high - low).mean(axis=1)))
    print_table(("", *RATES.values()), [*spans, *summary])


def plot(sizes: list[float], means: NDArray[np.float64], others: dict[str, tuple[NDArray[Any], ...]]) -> Figure:
    figure = Figure((10, 3.4), 90, layout="constrained")
    panels = figure.subplots(1, len(RATES), sharey=True)
    for at, (axes, title) in enumerate(zip(panels, RATES.values(), strict=True)):
        axes.plot(sizes, means[:, at], "o-", markersize=4, label="edgefourier")
        for (name, (accuracies, pickles)), marker in zip(others.items(), "s^D", strict=True):
            axes.plot(pickles.mean(), accuracies[:, at].mean(), marker, label=f"{name} (pickled)")
        axes.set(title=title, xscale="log", xlabel="Mean bytes")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("Mean accuracy, %")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def main() -> None:
    parts = {part.__name__: part for part in (peers, ablation, budgets, forecasts)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("logs", nargs="+", type=Path, help="logs with the label last, or folders of them")
    parser.add_argument("--ignore", action="append", default=[], metavar="COL", help="in any log that has it")
    parser.add_argument("--plot", type=Path, metavar="PNG", help="for `budgets`: draw them beside the peers")
    parser.add_argument("--jobs", type=int, help="processes (default: one a core)")
    arguments = parser.parse_args()
    logs = [split(path, arguments.ignore) for path in find_logs(arguments.logs)]
    with ProcessPoolExecutor(arguments.jobs) as pool:
        parts[arguments.part](pool, logs, arguments)


if __name__ == "__main__":
    main()
