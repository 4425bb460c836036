"""Setting the rule for firing by what trial models do with the clips that they have not seen."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from edgefourier.events.examples import FOLDS, Folds, Timeline
from edgefourier.events.replay import firings, rows_of
from edgefourier.events.scoring import EventScores, Scorecard
from edgefourier.model import Model, encode
from edgefourier.model.firing import EAGERNESS_STEP, MAX_REACH, Firing
from edgefourier.runtime import Runtime
from edgefourier.signals import Framing

_THRESHOLD = 100  # two windows in a row that are nearly sure, or three that are fairly so
_STEPS = range(-4, 4)  # of eagerness
_PAUSES = 3 / 8, 3 / 4  # of a window
_STEP_PRICE, _PAUSE_PRICE = 0.004, 0.01  # in F1. A few events cannot justify a rule that is far from the usual.

TOO_FEW_EVENTS = f"some class has too few to hold any out; record each at least {FOLDS} times, and better ten"


@dataclass(frozen=True)
class EventForecast(EventScores):
    """The scores of trial fits on the parts of the log that each had not seen."""

    held_out: str
    """ "whole groups", "whole takes" or "events"."""
    caution: str | None
    """If the log cannot tell what to expect, why, and what to record. The figures then promise nothing."""


@dataclass(frozen=True)
class Tuned:
    threshold: int
    pause: int
    card: Scorecard


def usual_rule(framing: Framing, background: int, motion_terms: int, classes: int) -> Firing:
    """Probabilities are smoothed over about half a window."""
    smoothing = max(framing.hops.bit_length() - 2, 0)
    threshold = _THRESHOLD if smoothing else 2 * _THRESHOLD - 50
    return Firing(background, threshold, smoothing, _pauses(framing)[0], motion_terms, MAX_REACH, classes)


def tune_rule(line: Timeline, folds: Folds, trials: Mapping[int, Model], framing: Framing, usual: Firing) -> Tuned:
    """The best threshold and pause. Each fold's trial listens to whole clips, and answers for its own part of them."""
    pauses = _pauses(framing)
    heard = {(pause, step): [list[tuple[int, int]]() for _ in line.clips] for pause in pauses for step in _STEPS}
    for fold, model in trials.items():
        runtimes = {pause: Runtime(encode(replace(model, firing=replace(usual, pause=pause)))) for pause in pauses}
        for number, clip in enumerate(line.clips):
            middles = line.edges[number] + np.arange(line.window, len(clip) + 1, framing.hop) - line.window // 2
            if (own := folds.at(middles) == fold).any():
                rows = rows_of(runtimes[usual.pause], clip)
                for (pause, step), found in heard.items():
                    runtimes[pause].set_eagerness(step)
                    fired = firings(runtimes[pause], rows)
                    found[number] += (each for each in fired if own[(each[0] - line.window) // framing.hop])
    cards = {rule: Scorecard(line.window) for rule in heard}
    for rule, card in cards.items():
        for clip, fired in zip(line.clips, heard[rule], strict=True):
            card.add(clip, sorted(fired))
    f1 = {rule: card.scores(None).f1 for rule, card in cards.items()}

    def worth(rule: tuple[int, int]) -> float:
        """With the thresholds on either side, since the best of many noisy scores is mostly luck."""
        pause, step = rule
        near = np.mean([f1.get((pause, step + by), f1[rule]) for by in (-1, 0, 0, 1)])
        return float(near - _STEP_PRICE * abs(step) - _PAUSE_PRICE * (pause != usual.pause))

    pause, step = max(cards, key=worth)
    return Tuned(usual.threshold - EAGERNESS_STEP * step, pause, cards[pause, step])


def _pauses(framing: Framing) -> list[int]:
    return sorted({max(round(share * framing.hops), 1) for share in _PAUSES})
