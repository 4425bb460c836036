"""How a model switches and corrects itself on the device."""

from dataclasses import dataclass

OFF = 31
"""The largest shift, which leaves nothing of any step."""
MAX_PATIENCE = 0xFFFF
"""More rows than a device counts, so labels are never overdue."""


@dataclass(frozen=True)
class Adaptation:
    """The settings in a model's header, in their order there. Caps and the bonus are in quarter bits."""

    penalty_cap: int = 32
    """How far a concept can fall behind: the less, the readier to switch."""
    loss_cap: int = 255
    """How far any class can trail the best, since any label may be a mistake."""
    memory_cap: int = 0
    """How much earlier rows can count against a class."""
    memory_bonus: int = 0
    """How much a fresh label counts against the other classes."""
    horizon: int = 0
    """The greatest age, in rows, at which a label is fresh."""
    score_shift: int = 9
    """From a weighted sum of terms to a score."""
    gate_shift: int = OFF
    """From a weighted sum of terms to a penalty, for switching on inputs alone."""
    step_shift: int = OFF
    """The correction's learning rate."""
    decay_shift: int = OFF
    """The correction loses a sixteenth every 2**decay_shift labels."""
    memory_decay_shift: int = OFF
    """What is held against a class loses 2**-memory_decay_shift of itself at each row."""
    level_step_shift: int = OFF
    """How fast the level follows each class's score."""
    level_shift: int = 0
    """How much of the level is taken from the score."""
    patience: int = MAX_PATIENCE
    """How many rows labels may be late by before what they taught is set aside. It takes two bytes."""
