"""`learn`: the host learner on its own, tested on each row before it trains on it."""

import time
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from edgefourier.api.packing import Detector, Method
from edgefourier.api.reading import ReadKeywords, Rows, as_logs, counted, read_options
from edgefourier.evaluation.metrics import Confusion
from edgefourier.learning import Bins, Learner, Settings, choose_bins
from edgefourier.learning.sample import Sampler
from edgefourier.logs import read_log
from edgefourier.logs.schema import UNLABELLED, Block, Log
from edgefourier.progress import Progress, silent


@dataclass(frozen=True)
class Learning:
    rows: int
    """Those with a label, which are scored."""
    accuracy: float
    kappa: float | None
    drifts: int
    pool_bytes: int
    rows_per_second: float
    """Of predicting and learning, without reading the log."""


def learn(
    log: Rows,
    y: Any = None,
    *,
    method: Method = "ep",
    detector: Detector = "seqdrift2",
    seed: int = 0,
    progress: Progress = silent,
    **read: Unpack[ReadKeywords],
) -> Learning:
    """Run the forest and its pool of spectra over a log. No label is seen before its row has been predicted.

    Parameters
    ----------
    log, y, **read
        The log, its labels and how to read it, as for `edgefourier.pack`.
    method : {"ep", "ep-accuracy", "fct", "cbdt"}
        How the learner pools concepts.
    detector : {"seqdrift2", "adwin"}
        How it detects drift.
    seed : int
        The same log and seed give the same result.
    progress : callable, optional
        Is given a stage in words, how much of it is done, and its total or 0.

    Returns
    -------
    Learning
        The learner's accuracy, its count of drifts, its size and its speed.
    """
    settings = Settings(method=method, detector=detector, seed=seed)
    progress("reading", 0, 0)
    rows = read_log(as_logs(log, y), read_options(read))
    classes = len(rows.schema.classes)
    learner, confusion = Learner(_bins(rows, progress), classes, settings), Confusion(classes)
    done, seconds = 0, 0.0
    for block in counted(rows, "learning", progress):
        started = time.perf_counter()
        answers = learner.learn(block)
        done, seconds = done + len(block), seconds + time.perf_counter() - started
        confusion.add(block.y, answers)
    return Learning(
        confusion.rows, confusion.accuracy, confusion.kappa, learner.drifts, learner.pool_bytes, done / seconds
    )


def _bins(log: Log, progress: Progress) -> Bins:
    """Cuts from the inputs alone. Those that labels suggest would give away answers."""
    sampler = Sampler(log.schema)
    for block in counted(log, "choosing cuts", progress):
        sampler.add(block)
    sample = sampler.sample().block
    return choose_bins(log.schema, Block(sample.x, np.full_like(sample.y, UNLABELLED)))
