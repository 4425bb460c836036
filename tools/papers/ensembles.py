"""Section V of the paper: EP against EP by accuracy (EPa), FCT, CBDT and MetaCT."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import published
from markdown_table import beside, table
from metact import metact
from numpy.typing import NDArray
from streams import early_bins, load, with_noise

from edgefourier.learning import Bins, Drift, Learner, Settings
from edgefourier.logs import Hyperplane, MemoryLog
from edgefourier.logs.schema import Block

PAPER = Settings(follow="segment", detector="seqdrift2", drift_delta=0.01, max_nodes=5000, pool_size=10)
METHODS = ("EP", "EPa", "FCT", "CBDT", "MetaCT")

_VARIANTS = {
    "EP": PAPER,
    "EPa": replace(PAPER, method="ep-accuracy"),
    "FCT": replace(PAPER, method="fct"),
    "CBDT": replace(PAPER, method="cbdt"),
    "EP, pool of 1": replace(PAPER, pool_size=1),
    "FCT, pool of 1": replace(PAPER, method="fct", pool_size=1),
    "EP, ADWIN": replace(PAPER, detector="adwin"),
}
_NOISY = {f"{method}, {share:.0%}": (method, share) for share in (0.2, 0.3) for method in ("EP", "FCT")}


@dataclass(frozen=True)
class Run:
    """One test-then-train pass. MetaCT has only the first field."""

    right: NDArray[np.bool_]
    seconds: float = np.nan
    pool_bytes: float = np.nan
    """The mean over the rows."""
    drifts: float = np.nan


Trials = dict[str, dict[str, list[Run]]]
"""By stream, then by variant, a run for each seed."""


def measure(real: Mapping[str, MemoryLog], quick: bool) -> Trials:
    trials: Trials = {}
    for seed in range(2 if quick else 10):
        hyperplane = load(Hyperplane(seed=seed, concept_seed=seed, run_length=500 if quick else 5000))
        for stream, log in {"Hyperplane": hyperplane, **real}.items():
            for variant, run in _runs(log, seed):
                trials.setdefault(stream, {}).setdefault(variant, []).append(run)
    return trials


def _runs(log: MemoryLog, seed: int) -> Iterator[tuple[str, Run]]:
    bins = early_bins(log)
    for variant, settings in _VARIANTS.items():
        yield variant, _run(log, bins, replace(settings, seed=seed), log.block)
    for variant, (method, share) in _NOISY.items():
        yield variant, _run(log, bins, replace(_VARIANTS[method], seed=seed), with_noise(log, share, seed))
    yield "MetaCT", Run(metact(bins, len(log.schema.classes), PAPER, log.block) == log.block.y)


def _run(log: MemoryLog, bins: Bins, settings: Settings, taught: Block) -> Run:
    """Learn from `taught`, and score against the log's own labels."""
    rows, sizes = [0], [0]

    def note(drift: Drift) -> None:
        rows.append(drift.detected_at)
        sizes.append(learner.pool_bytes)

    start = time.process_time()
    learner = Learner(bins, len(log.schema.classes), settings)
    predictions = learner.learn(taught, note)
    seconds = time.process_time() - start
    pool_bytes = np.average(sizes, weights=np.diff([*rows, len(taught)]))
    return Run(predictions == log.block.y, seconds, float(pool_bytes), learner.drifts)


def by_parts(runs: Sequence[Run], parts: int = 10) -> NDArray[np.float64]:
    """The accuracy in per cent over equal parts of the stream."""
    right = np.mean([run.right for run in runs], axis=0)
    return np.array([100 * part.mean() for part in np.array_split(right, parts)])


def tables(trials: Trials) -> Iterator[str]:
    for title, rows in {
        "Accuracy, %": _accuracy,
        "Mean pool memory, KB (Table I)": _memory,
        "Rows a second (Table II)": _speed,
        "Noise: relative loss of accuracy, %": _noise,
        "Pool size: accuracy, %": _pool_size,
        "Detectors": _detectors,
    }.items():
        cells = {stream: rows(stream, runs) for stream, runs in trials.items()}
        yield table(title, ["", *cells["Hyperplane"]], ([stream, *row.values()] for stream, row in cells.items()))
    last = {method: by_parts(trials["Hyperplane"][method], 30)[20:] for method in METHODS}
    wins = [beside(str(np.sum(last["EP"] > last[other])), n) for other, n in published.LAST_ROUND_WINS.items()]
    yield table("Concepts won in Hyperplane's third round", ["", *published.LAST_ROUND_WINS], [["EP beats", *wins]])


_Runs = Mapping[str, Sequence[Run]]


def _accuracy(_stream: str, runs: _Runs) -> dict[str, str]:
    return _percentages(runs, METHODS) | {"EP - FCT": _lead(runs["EP"], runs["FCT"])}


def _memory(stream: str, runs: _Runs) -> dict[str, str]:
    return {
        method: beside(f"{np.mean([run.pool_bytes for run in runs[method]]) / 1024:.1f}", theirs)
        for method, theirs in zip(published.TABLE_METHODS, published.POOL_KB[stream], strict=True)
    }


def _speed(stream: str, runs: _Runs) -> dict[str, str]:
    return {
        method: beside(f"{round(max(len(run.right) / run.seconds for run in runs[method]), -3):,.0f}", theirs)
        for method, theirs in zip(published.TABLE_METHODS, published.ROWS_PER_SECOND[stream], strict=True)
    }


def _noise(_stream: str, runs: _Runs) -> dict[str, str]:
    return {
        variant: f"{100 - 100 * _percent(runs[variant]).mean() / _percent(runs[method]).mean():.1f}"
        for variant, (method, _) in _NOISY.items()
    }


def _pool_size(_stream: str, runs: _Runs) -> dict[str, str]:
    return _percentages(runs, ["EP, pool of 1", "FCT, pool of 1"]) | {
        "EP's gain from a pool of 10": _lead(runs["EP"], runs["EP, pool of 1"]),
        "FCT's gain": _lead(runs["FCT"], runs["FCT, pool of 1"]),
    }


def _detectors(_stream: str, runs: _Runs) -> dict[str, str]:
    return {
        "SeqDrift2 - ADWIN, points": _lead(runs["EP"], runs["EP, ADWIN"]),
        "Drifts, SeqDrift2": f"{np.mean([run.drifts for run in runs['EP']]):.0f}",
        "Drifts, ADWIN": f"{np.mean([run.drifts for run in runs['EP, ADWIN']]):.0f}",
    }


def _percent(runs: Sequence[Run]) -> NDArray[np.float64]:
    return np.array([100 * run.right.mean() for run in runs])


def _percentages(runs: _Runs, variants: Sequence[str]) -> dict[str, str]:
    return {variant: f"{_percent(runs[variant]).mean():.1f}" for variant in variants}


def _lead(a: Sequence[Run], b: Sequence[Run]) -> str:
    """The mean difference in accuracy, seed by seed, and its standard error."""
    differences = _percent(a) - _percent(b)
    return f"{differences.mean():+z.2f} ± {differences.std(ddof=1) / len(differences) ** 0.5:.2f}"
