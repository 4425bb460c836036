"""MetaCT, the paper's baseline, after its account of Gama and Kosina's "Learning about the Learning Process" (2011).

One tree answers, while a referee learns where it is right. At a drift the pair is stored. The stored referees then look
at the latest inputs, without labels: the tree of the most confident resumes if that one expects enough hits, and
otherwise a new pair starts.
"""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.learning import Bins, Learner, Settings
from edgefourier.logs.schema import Block

HIT_RATIO = 0.7
"""The paper does not give its value."""

_BLOCK = 200  # SeqDrift2's


def never_restarting(settings: Settings) -> Settings:
    """The same growth, with no pool, under a detector too strict to fire."""
    return replace(settings, method="cbdt", detector="seqdrift2", drift_delta=1e-300)


@dataclass(frozen=True)
class _Pair:
    tree: Learner
    referee: Learner


def metact(bins: Bins, classes: int, settings: Settings, block: Block) -> NDArray[np.int32]:
    """Predict each row and then learn from it, with trees grown as `settings` grows them."""
    one_tree = replace(never_restarting(settings), max_trees=1)

    def plant() -> _Pair:
        return _Pair(Learner(bins, classes, one_tree), Learner(bins, 2, one_tree))

    active, stored = plant(), deque[_Pair](maxlen=settings.pool_size)
    predictions, errors = [], []
    for start in range(0, len(block), _BLOCK):
        rows = block[start : start + _BLOCK]
        predictions.append(active.tree.learn(rows))
        right = predictions[-1] == rows.y
        errors.append(int(np.sum(~right)))
        if not _has_risen(errors, settings.drift_delta):
            active.referee.learn(Block(rows.x, right.astype(np.int32)))
            continue
        expected, failed = [pair.referee.predict(rows.x).mean() for pair in stored], active
        if max(expected, default=0) >= HIT_RATIO:
            active = stored[int(np.argmax(expected))]
            stored.remove(active)
        else:
            active = plant()
        stored.append(failed)
        errors = []
    return np.concatenate(predictions)


def _has_risen(errors: list[int], delta: float) -> bool:
    """SeqDrift2's test of the last block's errors against the earlier blocks', for a rise only."""
    *earlier, last = errors
    if not earlier:
        return False
    rows = _BLOCK * len(errors)
    mean = sum(errors) / rows
    variance = mean * (1 - mean) * rows / (rows - 1)
    log = math.log(8 * (1 - 0.5 ** len(earlier)) / delta)
    return last - sum(earlier) / len(earlier) >= (log + math.sqrt(log**2 + 18 * _BLOCK * log * variance)) / 3
