"""The learner's choices. docs/learning.md gives the reason for each default."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args, get_origin, get_type_hints

from edgefourier.errors import EdgefourierError
from edgefourier.fourier import Method

_COUNTS = {
    "pool_size": (1, 1024),
    "max_trees": (1, 1024),
    "max_nodes": (3, 1_000_000),
    "max_order": (1, 24),
    "max_terms": (1, 4096),
    "grace": (1, 65535),
    "winner_count": (1, 1_000_000),
    "seed": (0, 2**64 - 1),
}
_SHARES = ("energy", "alpha", "accuracy_tie", "split_tie")
_CHANCES = ("drift_delta", "split_delta")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to learn."""

    method: Literal["ep", "ep-accuracy", "fct", "cbdt"] = "ep"
    """Merge spectra that agree, merge those of like accuracy, never merge, or keep no pool."""
    detector: Literal["seqdrift2", "adwin"] = "seqdrift2"
    transform: Method = "lazy"
    follow: Literal["segment", "recent", "latest"] = "latest"
    """Who answers: the best classifier since the last drift, as in the paper; the best on recent rows; or the same
    where a tree may also answer with the latest label at its leaf. The pool does not depend on it."""

    pool_size: int = 10
    energy: float = 0.95
    """The share of a tree's spectral energy to keep."""
    max_order: int = 5
    """The most predicates in one term. A winning tree is pruned to this depth."""
    max_terms: int = 128
    """The most terms in one concept."""
    alpha: float = 0.75
    """The agreement at which two spectra are merged."""
    accuracy_tie: float = 0.01
    """How much more accurate than the pool a tree must be for its spectrum to be kept."""
    drift_delta: float = 0.01
    winner_count: int = 1
    """How often a tree must win before memoFT remembers its sub-trees."""

    max_trees: int = 16
    max_nodes: int = 5000
    """For the whole forest."""
    grace: int = 32
    """The least number of rows between a leaf's tries to split."""
    split_delta: float = 0.00175
    split_tie: float = 0.25
    seed: int = 0
    """Deals the inputs out to the trees' roots."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            self._require(name, getattr(self, name) in choices, f"one of {', '.join(choices)}")
        for name, (low, high) in _COUNTS.items():
            value = getattr(self, name)
            self._require(
                name, isinstance(value, Integral) and low <= int(value) <= high, f"a whole number from {low} to {high}"
            )
        for name in _SHARES:
            value = getattr(self, name)
            self._require(name, isinstance(value, Real) and 0 <= float(value) <= 1, "from 0 to 1")
        for name in _CHANCES:
            value = getattr(self, name)
            self._require(name, isinstance(value, Real) and 0 < float(value) < 1, "between 0 and 1")

    def _require(self, name: str, met: bool, wanted: str) -> None:
        if not met:
            raise EdgefourierError(f"{name} must be {wanted}, not {getattr(self, name)!r}")


_CHOICES = {name: get_args(hint) for name, hint in get_type_hints(Settings).items() if get_origin(hint) is Literal}

DEFAULT_SETTINGS = Settings()
