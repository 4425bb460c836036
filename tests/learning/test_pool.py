import numpy as np
import pytest

from edgefourier.errors import EdgefourierError
from edgefourier.fourier import Tree, transform
from edgefourier.learning import Attributes, Bins, Concept, Learner, Predicate, Settings, merge_pools, walsh_terms
from edgefourier.learning.aggregation import Segment, store
from edgefourier.learning.pool import MAX_RANGES, agreement, join_ranges
from edgefourier.learning.walsh import Classifier


def packed_scores(concept, bins, x):
    return sum(
        np.outer(np.prod([np.ones(len(x)), *(2 * predicate.holds(x) - 1 for predicate in term)], axis=0), weights)
        for term, weights in walsh_terms(concept, bins).items()
    )


@pytest.mark.parametrize("seed", range(12))
def test_any_tree_packs_exactly_even_split_many_ways(streams, seed):
    random, x = np.random.default_rng(seed), streams.mixed(400).x
    bins = streams.bins(streams.mixed(400), streams.MIXED)
    attributes, count = Attributes(bins), len(bins.predicates)
    sizes = {count: 6, count + 1: 5} if seed % 3 else {}
    sizes |= dict.fromkeys([0, 5, 7, 20, count - 9, count - 1], 2)

    def tree(depth):
        attribute = random.choice(list(sizes))
        if not depth:
            return Tree.leaf(random.integers(3))
        return Tree.split(attribute, [tree(depth - 1) for _ in range(sizes[attribute])])

    x[:20, 0] = 9  # a number that is no category
    grown = tree(3)
    spectrum, expected = transform(grown, 3), grown.predict(attributes.rows(x))
    assert packed_scores(Concept(spectrum, 1, (), 1, 1), bins, x) == pytest.approx(np.eye(3)[expected], abs=1e-9)
    assert (Classifier(spectrum, attributes).predict(attributes.encode(x)) == expected).all()


def test_learnt_concepts_over_mixed_inputs_pack_to_their_labels(streams):
    block = streams.mixed()
    learner = streams.learner(block, streams.MIXED)
    learner.learn(block)
    for concept, half in zip(learner.snapshot().concepts, (block[:3000], block[3000:]), strict=True):
        assert np.mean(packed_scores(concept, learner.attributes.bins, half.x).argmax(axis=1) == half.y) > 0.93


def test_agreement_does_not_overlook_a_rare_class():
    rows = np.arange(2000)
    even, rare = (rows % 2).astype(np.uint8), (rows < 30).astype(np.uint8)
    assert agreement(even, even) == 1 and agreement(even, 1 - even) == 0
    assert agreement(even, even ^ (rows < 200)) == pytest.approx(0.9)
    assert agreement(rare, 0 * rare) < 0.6


def test_ranges_join_and_stay_bounded():
    assert join_ranges(((0, 5), (9, 12)), ((5, 7),)) == ((0, 7), (9, 12))
    many = tuple((1000 * length, 1001 * length) for length in range(1, 400))
    assert join_ranges(many) == many[-MAX_RANGES:]


class TestStore:
    """One input, the numbers 0 to 999. The tree `above(n)` answers whether it is above 10 n."""

    attributes = Attributes(Bins(1, tuple(Predicate(0, "above", 10 * cut) for cut in range(100))))
    codes = attributes.encode(np.arange(1000)[:, None])

    def offer(self, concepts, cut, rows=1000, wrong=(), **settings):
        """Store the winner of a segment that it explains, but for the `wrong` rows."""
        spectrum = transform(Tree.split(cut, [Tree.leaf(0), Tree.leaf(1)]), 2)
        labels = ((np.arange(1000) > 10 * cut) ^ np.isin(np.arange(1000), wrong)).astype(np.int32)
        answers = [Classifier(each.spectrum, self.attributes).predict(self.codes) for each in concepts]
        segment = Segment(0, rows, rows, self.codes, labels, np.array(answers, np.uint8).reshape(-1, 1000))
        return store(concepts, spectrum, segment, self.attributes, Settings(**settings))

    @pytest.mark.parametrize(("cut", "tie"), [(50, 0), (52, 0.03)])
    def test_a_duplicate_or_a_tie_only_adds_its_rows(self, cut, tie):
        self.offer(concepts := [], 50)
        assert self.offer(concepts, cut, method="fct", accuracy_tie=tie) is None
        assert [(each.rows, len(each.spectrum)) for each in concepts] == [(2000, 2)]

    def test_spectra_that_agree_are_averaged_by_accuracy_and_rows(self):
        self.offer(concepts := [], 50, wrong=range(200))
        assert self.offer(concepts, 52, rows=3200) == 0
        assert concepts[0].spectrum.coefficient(((50, 1),)) == pytest.approx([0.1, -0.1])
        assert concepts[0].spectrum.coefficient(((52, 1),)) == pytest.approx([0.4, -0.4])

    @pytest.mark.parametrize(
        ("cut", "settings", "place"),
        [
            (52, {"method": "fct"}, 1),
            (52, {"alpha": 0.99}, 1),
            (60, {}, 1),  # right on all of the rows in dispute
            (60, {"wrong": range(501, 540)}, 0),  # right on little over half of them
            (90, {"method": "ep-accuracy"}, 0),
            (52, {"method": "ep-accuracy", "wrong": range(50)}, 1),
        ],
    )
    def test_what_each_method_merges(self, cut, settings, place):
        self.offer(concepts := [], 50)
        assert self.offer(concepts, cut, **settings) == place

    def test_a_full_pool_evicts_the_concept_with_the_fewest_rows(self):
        concepts = []
        for cut, rows in (10, 3000), (35, 1000), (60, 2000), (90, 500):
            self.offer(concepts, cut, rows, pool_size=3)
        assert [each.rows for each in concepts] == [3000, 500, 2000]

    def test_energy_thresholding_drops_weak_orders(self):
        self.offer(concepts := [], 50, energy=0.5)
        assert concepts[0].spectrum.terms == ((),)


@pytest.fixture(scope="module")
def fleet(streams):
    """Twelve devices that each visit three of six concepts, one of which also meets a seventh."""
    random, sample = np.random.default_rng(0), streams.rules([0])
    schedules = [random.choice(6, 3, replace=False) for _ in range(12)]
    schedules[2][1] = 7
    bins, pools = streams.bins(sample), []
    for seed, schedule in enumerate(schedules):
        learner = Learner(bins, 2)
        learner.learn(streams.rules(schedule, seed=seed))
        pools.append(learner.snapshot())
    return pools, bins, sample


def test_a_fleet_stores_each_concept_once_and_loses_none(fleet):
    pools, bins, sample = fleet
    merged = merge_pools(pools, bins, sample)
    answers = np.array([each.spectrum.predict(Attributes(bins).rows(sample.x)) for each in merged.concepts])
    matches = (answers[:, :, None] == (sample.x > 0.5)).mean(axis=1)
    assert sorted(matches.argmax(axis=1)) == [0, 1, 2, 3, 4, 5, 7] and matches.max(axis=1).min() > 0.95
    assert sum(each.rows for each in merged.concepts) == 12 * 6000


@pytest.mark.parametrize("pool_size", [3, 10])
def test_merging_one_at_a_time_is_merging_all_at_once(fleet, pool_size):
    (merged, *rest), bins, sample = fleet
    settings = Settings(pool_size=pool_size)
    for pool in rest:
        merged = merge_pools([merged, pool], bins, sample, settings)
    at_once = merge_pools(*fleet, settings)
    assert len(merged.concepts) == min(pool_size, 7)
    for a, b in zip(merged.concepts, at_once.concepts, strict=True):
        assert a.rows == b.rows and not len(a.spectrum - b.spectrum)


def test_merging_needs_sample_rows(fleet):
    pools, bins, sample = fleet
    with pytest.raises(EdgefourierError, match="sample rows"):
        merge_pools(pools, bins, sample[:0])
