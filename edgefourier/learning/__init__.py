"""The host learner: bins, a forest of Hoeffding trees, drift detectors and the pool of spectra."""

from edgefourier.learning.attributes import Attributes
from edgefourier.learning.bins import Bins, Predicate, choose_bins
from edgefourier.learning.fleet import merge_pools
from edgefourier.learning.learner import Drift, Learner
from edgefourier.learning.pool import Concept, Pool, walsh_terms
from edgefourier.learning.settings import Settings

__all__ = [
    "Attributes",
    "Bins",
    "Concept",
    "Drift",
    "Learner",
    "Pool",
    "Predicate",
    "Settings",
    "choose_bins",
    "merge_pools",
    "walsh_terms",
]
