"""What a user asks of a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from edgefourier.errors import EdgefourierError
from edgefourier.evaluation.schedule import Schedule
from edgefourier.learning import Settings
from edgefourier.model import Model
from edgefourier.model.terms import MAX_TERMS
from edgefourier.signals.variation import Variations


@dataclass(frozen=True)
class Teachable:
    spare: int = 0
    """How many classes may be added by teaching."""
    false_alarms: float = 0.01
    """The share of ordinary rows that may be called unfamiliar."""
    like: Model | None = None
    """A teachable model whose axes are to be kept, so that its devices keep their examples."""

    def __post_init__(self) -> None:
        if not (isinstance(self.spare, Integral) and self.spare >= 0):
            raise EdgefourierError(f"--spare-classes must be a number of classes, not {self.spare!r}")
        if not 0 <= self.false_alarms <= 0.5:
            raise EdgefourierError(f"--false-alarms is a share of rows from 0 to 0.5, not {self.false_alarms}")


@dataclass(frozen=True)
class Normal:
    """That the log shows only normal running."""

    false_alarms: float = Teachable.false_alarms
    """The share of its rows that may raise an alarm."""
    single_rows: bool = False
    """Whether each row is known to be a reading of its own, however like raw samples they look."""

    def __post_init__(self) -> None:
        Teachable(false_alarms=self.false_alarms)  # which checks it


def normal_for(
    asked: bool, false_alarms: float, single_rows: bool, like: Model | None, **others: object
) -> Normal | None:
    """A model that replaces another is of the same kind. `others` are the keywords that are only for classes."""
    if like is not None and asked and like.regimes is None:
        raise EdgefourierError("the old model tells classes apart; leave out --normal, or pack without --like")
    if not (asked or (like and like.regimes)):
        return None
    if given := [name for name, value in others.items() if value]:
        raise EdgefourierError(f"--{given[0].replace('_', '-')} is for classes, and --normal has none; leave it out")
    return Normal(false_alarms, single_rows)


def teachable_for(asked: bool, spare: int | None, false_alarms: float, like: Model | None) -> Teachable | None:
    """Spare classes or another rate of false alarms ask for a teachable model, and so does replacing one."""
    old = None if like is None or like.teaching is None else like
    if not asked and spare is None and false_alarms == Teachable.false_alarms and old is None:
        return None
    if spare is None:
        spare = 0 if old is None else old.spare_classes
    return Teachable(spare, false_alarms, old)


@dataclass(frozen=True)
class Options:
    max_bytes: int = 4096
    """The whole file."""
    max_ram: int = 4096
    """The device's state and its handle."""
    schedule: Schedule = field(default_factory=lambda: Schedule(label_every=10))
    """The labels that the device expects."""
    refine: bool = True
    """If not, the model holds the pool's own spectra."""
    balance: bool = False
    """Whether each class counts the same, however rare."""
    settings: Settings = field(default_factory=Settings)
    """The learner's. Its seed is the only one."""
    steady_shares: bool = False
    """Whether the device may take a lasting shift in the classes' shares for drift, and remove it."""
    held: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the `Recipe` that tuning must leave as given, to measure what a stage earns."""
    without: frozenset[str] = frozenset()
    """Stages to leave out, for the same purpose: "pool", "trees", "curves" or "tuning"."""
    max_terms: int = MAX_TERMS
    """With the constant. Behind a front end, it bounds the instructions for each sample."""
    overlap: int | None = None
    """If the rows are of windows, how many of those that follow one share samples with it."""
    inputs_are_chosen: bool = False
    """Whether every input was chosen for what it adds to the others, so that each gets a term."""
    straight: frozenset[int] = frozenset()
    """The inputs whose ramps must not curve."""
    variations: Variations | None = None
    """How rows might differ on another day. The fit is made to hold under these too."""
    teachable: Teachable | None = None
    normal: Normal | None = None
    expects_no_labels: bool = False
    """Whether the device is only made ready for the `schedule`'s labels, and will most likely get none."""
    counted_inputs: int | None = None
    """For how many inputs' repeats the bounds have RAM set aside. By default, that is a share of `max_ram`."""

    def __post_init__(self) -> None:
        if self.teachable and not self.refine:
            raise EdgefourierError("--no-refine packs the learner's own spectra, which cannot be taught; leave it out")
        for flag, value in ("--max-bytes", self.max_bytes), ("--max-ram", self.max_ram):
            if value < 1:
                raise EdgefourierError(f"{flag} must be a number of bytes, not {value}")

    @property
    def may_keep_concepts(self) -> bool:
        """Whether the device will learn from labels, so that places in RAM could be of use."""
        return self.refine and self.schedule.label_every > 0 and not (self.balance or self.expects_no_labels)
