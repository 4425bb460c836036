"""The flags that a model remembers, from which `evaluate`, `--like` and `merge` start."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from edgefourier.evaluation.schedule import Schedule
from edgefourier.model import Model
from edgefourier.model.adaptation import MAX_PATIENCE
from edgefourier.packing.options import Options, Teachable

_LABEL_EVERY = Options().schedule.label_every
_FORMAT_2_PATIENCE = 64


@dataclass(frozen=True)
class Flags:
    """Each field is the keyword of `pack` of that name, with its default."""

    label_every: int | None = None
    """None if the user has named no rate."""
    burst: int = 1
    delay: int = 0
    mistakes_only: bool = False
    max_bytes: int = Options.max_bytes
    max_ram: int = Options.max_ram
    balance: bool = False
    steady_shares: bool = False
    false_alarms: float = Teachable.false_alarms

    @classmethod
    def of(cls, model: Model | None) -> Self:
        """Those that a model was packed with, as far as it shows them; for None, the defaults."""
        if model is None:
            return cls()
        found: dict[str, Any] = {}
        for name, default in vars(cls()).items():
            kind: Callable[[float], object] = int if default is None else type(default)
            with suppress(KeyError, ValueError):  # a file is valid whatever its names hold
                if math.isfinite(value := float(model.schema.notes[name])):
                    found[name] = kind(value)
        return cls(**found) if found else cls(_implied_rate(model))

    def changed(self, **given: Any) -> Self:
        """With the values that are not None. A new label rate starts the whole schedule afresh."""
        given = {name: value for name, value in given.items() if value is not None}
        if "label_every" in given:
            given = {"burst": Flags.burst, "delay": Flags.delay, "mistakes_only": Flags.mistakes_only} | given
        return replace(self, **given)

    def schedule(self) -> Schedule:
        """The labels that the device is made ready for."""
        every = _LABEL_EVERY if self.label_every is None else self.label_every
        return Schedule(every, self.burst, self.delay, self.mistakes_only)

    def expects_no_labels(self, windows: bool) -> bool:
        """Few devices that classify windows are ever told an answer, so that is assumed until the user says more."""
        return windows and self.label_every is None and self.schedule() == Flags().schedule()

    def expected(self, windows: bool) -> Schedule:
        """The labels that the forecast and `evaluate` assume."""
        return Schedule(0) if self.expects_no_labels(windows) else self.schedule()

    def noted(self, notes: Mapping[str, str]) -> dict[str, str]:
        """A schema's notes, with these flags in place of any that it had.

        Defaults take no room. Budgets always take the same, so that the size of a model does not hang on its budget.
        """
        defaults = vars(Flags())
        own = {name: f"{value:.12g}" for name, value in vars(self).items() if value != defaults[name]}
        budgets = {"max_bytes": f"{self.max_bytes:05}", "max_ram": f"{self.max_ram:05}"}
        return {key: text for key, text in notes.items() if key not in defaults} | own | budgets


def _implied_rate(model: Model) -> int | None:
    """Formats 1 and 2 hold no flags, but the second's patience was a constant and twice the gap between labels."""
    patience = model.adaptation.patience
    if patience == MAX_PATIENCE:
        return None if model.corrected else 0
    rate = max(patience - _FORMAT_2_PATIENCE, 0) // 2
    return None if rate == _LABEL_EVERY else rate
