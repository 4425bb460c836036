"""One pool from the pools of many logs. Spectra add, so only one small sample of rows has to be in one place."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.learning.attributes import Attributes
from edgefourier.learning.bins import Bins
from edgefourier.learning.pool import Concept, Pool, agreement, merge
from edgefourier.learning.settings import DEFAULT_SETTINGS, Settings
from edgefourier.learning.walsh import Classifier
from edgefourier.logs.schema import Block

_SAMPLE_ROWS = 4096


@dataclass(frozen=True, eq=False)
class _Member:
    concept: Concept
    answers: NDArray[np.uint8]


def merge_pools(pools: Iterable[Pool], bins: Bins, block: Block, settings: Settings = DEFAULT_SETTINGS) -> Pool:
    """Merge the pools of logs that share `bins`, in order, by how their concepts agree on the rows of `block`.

    Merging the result with the next pool is the same as merging all at once. Nothing is evicted: past `pool_size`, the
    two concepts that lose least by it become one. Row ranges are dropped.
    """
    if not len(block):
        raise EdgefourierError("pools are compared on sample rows; give at least one")
    attributes = Attributes(bins)
    codes = attributes.encode(block.x[:: -(-len(block) // _SAMPLE_ROWS)])

    def member(concept: Concept) -> _Member:
        return _Member(replace(concept, ranges=()), Classifier(concept.spectrum, attributes).predict(codes))

    def unite(a: _Member, b: _Member) -> _Member:
        return member(merge(a.concept, b.concept, settings.max_terms))

    @lru_cache(maxsize=2 * settings.pool_size**2)
    def likeness(a: _Member, b: _Member) -> float:
        return agreement(a.answers, b.answers)

    def loss(pair: tuple[_Member, _Member]) -> float:
        """Ward's criterion: a stray tree joins its nearest concept before two well-attested concepts are confused."""
        return (1 - likeness(*pair)) ** 2 / sum(1 / each.concept.weight for each in pair)

    members: list[_Member] = []
    for pool in pools:
        # A log's own labels have told its concepts apart, so they are compared only with those of earlier logs.
        unmatched = []
        for new in map(member, pool.concepts):
            nearest = max(members, key=lambda known: likeness(known, new), default=None)
            if nearest and likeness(nearest, new) >= settings.alpha:
                members[members.index(nearest)] = unite(nearest, new)
            else:
                unmatched.append(new)
        members += unmatched
        while len(members) > settings.pool_size:
            pair = min(combinations(members, 2), key=loss)
            members = [*(each for each in members if each not in pair), unite(*pair)]
    return Pool(tuple(each.concept for each in members))
