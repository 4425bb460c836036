"""Executors for many logs, and merging what devices have learnt."""

from edgefourier.fleet.executors import open_executor
from edgefourier.fleet.merge import Fate, Merged, Verdict, merge_states

__all__ = ["Fate", "Merged", "Verdict", "merge_states", "open_executor"]
