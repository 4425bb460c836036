"""Concepts, the pool that holds them, and how two of them are compared and merged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.fourier import Spectrum
from edgefourier.learning.attributes import Attributes
from edgefourier.learning.bins import Bins, Predicate
from edgefourier.learning.walsh import sign_products

MAX_RANGES = 256

Ranges = tuple[tuple[int, int], ...]

_FEW_ROWS = 10  # a class that gets this many answers counts half as much towards agreement as a common one


@dataclass(frozen=True)
class Concept:
    """One regime of a stream."""

    spectrum: Spectrum
    """Over the numbering of `Attributes`. Its scores approximate each class's indicator."""
    rows: int
    """The labelled rows over which it was in force."""
    ranges: Ranges
    """Where it was in force, as (start, stop) in order, counting unlabelled rows too: the longest `MAX_RANGES`."""
    accuracy: float
    """The mean accuracy of the trees behind it."""
    weight: float
    """Its share in a merge: the sum of accuracy x rows over the trees behind it."""


@dataclass(frozen=True)
class Pool:
    """The concepts of one log, or of many."""

    concepts: tuple[Concept, ...] = ()

    @property
    def nbytes(self) -> int:
        """The size of the spectra when stored flat."""
        return sum(concept.spectrum.nbytes for concept in self.concepts)


def walsh_terms(concept: Concept, bins: Bins) -> dict[tuple[Predicate, ...], NDArray[np.float64]]:
    """A weight for each class on each sorted tuple of predicates, where () is the constant.

    The concept's scores are the sum of weight x product of signs, a sign being +1 if the predicate holds and else -1.
    """
    terms, weights = sign_products(concept.spectrum, Attributes(bins))
    return {tuple(bins.predicates[number] for number in term): row for term, row in zip(terms, weights, strict=True)}


def agreement(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> float:
    """How alike two classifiers' answers on the same rows are, from 0 to 1.

    This is the share of equal answers, taken class by class, so that a rare class is not drowned by a common one.
    """
    either = np.bincount(a, minlength=256) + np.bincount(b, minlength=256)
    both = 2 * np.bincount(a[a == b], minlength=256)
    return float((both / (either + _FEW_ROWS)).sum() / (either / (either + _FEW_ROWS)).sum())


def join_ranges(*many: Ranges) -> Ranges:
    """The longest of these ranges, in order, with neighbours made one."""
    joined: list[tuple[int, int]] = []
    for start, stop in sorted(each for ranges in many for each in ranges):
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, stop))
    return tuple(sorted(sorted(joined, key=lambda each: each[0] - each[1])[:MAX_RANGES]))


def merge(a: Concept, b: Concept, max_terms: int) -> Concept:
    """The weighted mean of two spectra (Sakthithasan et al., equation 6, divided by the sum of the weights)."""
    weight = a.weight + b.weight
    share = b.weight / weight
    spectrum = (a.spectrum * (1 - share) + b.spectrum * share).strongest(max_terms)
    accuracy = a.accuracy * (1 - share) + b.accuracy * share
    return Concept(spectrum, a.rows + b.rows, join_ranges(a.ranges, b.ranges), accuracy, weight)
