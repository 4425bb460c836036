"""The choices that tuning makes."""

from dataclasses import dataclass
from typing import Any

from edgefourier.model import Adaptation
from edgefourier.model.adaptation import OFF


@dataclass(frozen=True)
class Recipe:
    """A rate or a ridge of n stands for 2**-n."""

    concepts: int = 1
    detailed: bool = False
    terms: int = 511
    ridge: int = 9
    departure: int = -3
    blend: float = 0.0
    shrinkage: float = 0.05
    sharpness: float = 1.0
    latest: bool = False
    gate_rate: int = OFF
    rate: int = 6
    decay: int = 6
    bias_rate: int = OFF
    bias_decay: int = 4
    penalty_cap: int = 32
    memory_cap: int = 0
    memory_bonus: int = 0
    memory_decay: int = OFF
    level_rate: int = OFF
    level_shift: int = 0

    def adaptation(self, score_shift: int, gate_shift: int) -> Adaptation:
        return Adaptation(
            penalty_cap=self.penalty_cap,
            memory_cap=self.memory_cap,
            memory_bonus=self.memory_bonus,
            horizon=0,
            score_shift=score_shift,
            gate_shift=min(gate_shift + self.gate_rate, OFF),
            step_shift=min(max(self.rate + 19 - score_shift, 0), OFF),
            decay_shift=self.decay,
            bias_step_shift=min(self.bias_rate + 7, OFF),
            bias_decay_shift=self.bias_decay,
            memory_decay_shift=self.memory_decay,
            level_step_shift=self.level_rate,
            level_shift=self.level_shift,
        )


Ladders = dict[str, tuple[Any, ...]]
"""For some fields of a recipe, the values to try, in an order in which neighbours are alike."""
