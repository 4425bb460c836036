"""The host learner: bins, a forest of Hoeffding trees, drift detectors and the pool of spectra."""

from edgefourier.learning.bins import Bins, Predicate, choose_bins

__all__ = ["Bins", "Predicate", "choose_bins"]
