import copy
import pickle
from itertools import pairwise

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError
from edgefourier.learning import Learner, Settings
from edgefourier.logs import Hyperplane, read_log
from edgefourier.logs.schema import UNKNOWN_CLASS, UNLABELLED, Block

DETECTORS = ["seqdrift2", "adwin"]


def contents(pool):
    return [
        (each.rows, each.ranges, dict(zip(each.spectrum.terms, each.spectrum.coefficients.tolist(), strict=True)))
        for each in pool.concepts
    ]


def pool_accuracy(learner, block):
    rows = learner.attributes.rows(block.x)
    return max(np.mean(concept.spectrum.predict(rows) == block.y) for concept in learner.snapshot().concepts)


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("seed", range(4))
def test_a_b_a_b_gives_two_concepts_and_one_dated_alarm_for_each_change(streams, detector, seed):
    block, drifts = streams.rules([0, 1, 0, 1], run=2050, seed=seed), []
    learner = streams.learner(block, detector=detector)
    learner.learn(block, drifts.append)
    assert learner.drifts == 3
    assert [drift.changed_at for drift in drifts] == pytest.approx([2050, 4100, 6150], abs=30)
    assert all(0 < drift.detected_at - drift.changed_at <= 400 for drift in drifts)
    assert np.mean(drifts[1].tree.predict(learner.attributes.rows(block.x[2050:4100])) == block.y[2050:4100]) > 0.9
    a, b = learner.snapshot().concepts
    assert (*a.ranges, *b.ranges) == tuple(
        list(pairwise([0, *(drift.changed_at for drift in drifts), 8200]))[run] for run in (0, 2, 1, 3)
    )
    assert a.rows + b.rows == 8200


@pytest.mark.parametrize("detector", DETECTORS)
def test_steady_rows_after_a_drift_raise_nothing(streams, detector):
    block = streams.rules([0] + [1] * 6)
    learner = streams.learner(block, detector=detector)
    learner.learn(block)
    assert learner.drifts == 1


@pytest.mark.parametrize("detector", DETECTORS)
def test_a_falling_error_discards_no_model(streams, detector):
    noisy, clean = streams.rules([0], run=4000, noise=0.4), streams.rules([0], run=4000, seed=1)
    learner = streams.learner(clean, detector=detector)
    learner.learn(noisy)
    nodes = learner.forest_nodes
    learner.learn(clean)
    assert learner.drifts == 0 and learner.forest_nodes >= nodes


@pytest.mark.parametrize("method", ["ep", "ep-accuracy", "fct", "cbdt"])
def test_accuracy_recovers_within_600_labels_every_time(streams, method):
    block = streams.rules(np.random.default_rng(0).permutation(16) - 8, run=1130)
    right = streams.learner(block, method=method).learn(block) == block.y
    assert right.reshape(16, -1)[:, 600:].mean(axis=1).min() > 0.85


def test_a_stored_concept_resumes_sooner_than_it_can_be_relearnt(streams):
    block = streams.rules([0, 1, 2] * 4)
    right = {method: streams.learner(block, method=method).learn(block) == block.y for method in ("ep", "cbdt")}
    early = {method: hits.reshape(12, -1)[3:, 20:150].mean() for method, hits in right.items()}
    assert early["ep"] > 0.9 > 0.8 > early["cbdt"]


@pytest.mark.parametrize("settings", [{}, {"detector": "adwin", "follow": "segment"}, {"transform": "eager"}])
def test_results_do_not_depend_on_how_the_stream_is_cut_into_blocks(streams, settings):
    block = streams.mixed(9000)
    block.y[::7] = UNLABELLED
    whole, pieces = (streams.learner(block, streams.MIXED, **settings) for _ in range(2))
    expected = whole.learn(block)
    bounds = [0, 0, 5, 2500, *range(4400, 5000), 5001, 9000]
    assert (np.concatenate([pieces.learn(block[start:stop]) for start, stop in pairwise(bounds)]) == expected).all()
    assert whole.drifts > 0 and contents(whole.snapshot()) == contents(pieces.snapshot())


def test_a_prediction_comes_before_its_label_and_asking_disturbs_nothing(streams):
    block = streams.rules([0, 1], run=600)
    asked, expected = streams.learner(block), streams.learner(block).learn(block)
    for row in range(len(block)):
        one = block[row : row + 1]
        if row % 50 == 0:
            asked.snapshot()
        assert asked.predict(one.x) == expected[row] == asked.learn(one)


def test_rows_without_labels_teach_nothing_but_count_in_ranges(streams):
    block = streams.rules([0, 1, 0])
    padded = Block(np.repeat(block.x, 3, axis=0), np.repeat(block.y, 3))
    padded.y[0::3], padded.y[1::3] = UNLABELLED, UNKNOWN_CLASS
    dense, sparse = streams.learner(block), streams.learner(block)
    assert (dense.learn(block) == sparse.learn(padded)[2::3]).all()
    for a, b in zip(dense.snapshot().concepts, sparse.snapshot().concepts, strict=True):
        assert a.rows == b.rows and (np.array(b.ranges) // 3 == a.ranges).all()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda learner: pickle.loads(pickle.dumps(learner))])
def test_a_copy_goes_on_alone_and_alike(streams, clone):
    block = streams.rules([0, 1, 0, 2])
    learner = streams.learner(block)
    learner.learn(block[:3000])
    twin = clone(learner)
    expected, pool = learner.learn(block[3000:]), learner.snapshot()
    del learner
    assert (twin.learn(block[3000:]) == expected).all()
    assert contents(twin.snapshot()) == contents(clone(pool))


def test_probabilities_sum_to_one_and_favour_the_prediction(streams):
    block = streams.mixed()
    learner = streams.learner(block, streams.MIXED)
    assert learner.snapshot().concepts == ()
    for part in block[:0], block:
        learner.learn(part)
        probabilities = learner.probabilities(block.x)
        assert probabilities.sum(axis=1) == pytest.approx(1) and probabilities.min() > 0
        assert (probabilities.argmax(axis=1) == learner.predict(block.x)).all()


@pytest.mark.parametrize("transform", ["eager", "schema", "direct"])
def test_every_transform_gives_the_same_pool(streams, transform):
    block = streams.whole(Hyperplane(inputs=3, concepts=4, run_length=1500, rounds=2))
    lazy, other = streams.learner(block, max_order=3), streams.learner(block, max_order=3, transform=transform)
    lazy.learn(block)
    other.learn(block)
    assert lazy.drifts == other.drifts > 3
    for a, b in zip(lazy.snapshot().concepts, other.snapshot().concepts, strict=True):
        assert a.ranges == b.ranges and (a.spectrum - b.spectrum).energies.sum() < 1e-20


@pytest.mark.parametrize("method", ["ep", "cbdt"])
def test_a_log_with_no_drift_gives_a_good_model(streams, method):
    block = streams.rules([0], run=8000)
    block.y[:] = (block.x[:, 0] > 0.3) & ((block.x[:, 1] > 0.6) | (block.x[:, 2] < 0.2))
    learner = streams.learner(block[:6000], method=method)
    learner.learn(block[:6000])
    assert learner.pool_bytes == 0 and pool_accuracy(learner, block[6000:]) > 0.96


def test_a_rare_fault_reaches_the_pool(streams):
    block = streams.rules([0], run=30_000)
    block.y[:] = block.x[:, 5] > 0.995
    learner = streams.learner(block)
    learner.learn(block)
    assert pool_accuracy(learner, block) > 0.9995


def test_long_runs_level_off(streams):
    log = Hyperplane(inputs=5, concepts=120, rounds=1, run_length=1500, noise=0)
    block = streams.whole(log)
    learner, sizes = streams.learner(block[:5000], pool_size=4, max_terms=32), []
    for start in range(0, len(block), 45_000):
        learner.learn(block[start : start + 45_000])
        sizes.append(len(pickle.dumps(learner)))
    concepts = learner.snapshot().concepts
    assert learner.drifts > 90 and len(concepts) == 4
    assert all(len(each.spectrum) <= 32 and each.spectrum.orders.max() <= 5 for each in concepts)
    assert max(sizes) - min(sizes) < 1 << 21  # memoFT's cache is all that fills


def test_a_leaf_outlives_the_limits_of_its_counters(streams):
    block = streams.rules([0], run=150_000, noise=0)
    block.y[:70_000] = 0
    learner = streams.learner(block[::50], max_trees=1, drift_delta=1e-300, follow="recent")
    assert np.mean((learner.learn(block) == block.y)[-5000:]) > 0.98


@pytest.mark.parametrize(("inputs", "classes"), [(8192, 2), (1, 255), (1500, 255)])
def test_the_limits_on_inputs_and_classes(streams, inputs, classes):
    random = np.random.default_rng(0)
    rows = 600 if inputs > 1 else 20_000
    x = random.integers(2, size=(rows, inputs)).astype(np.float32)
    x[:, -1] = y = random.integers(classes, size=rows)
    y[y > 2] = 0
    y[0] = classes - 1
    block = Block(x, y.astype(np.int32))
    learner = streams.learner(block)
    assert np.mean((learner.learn(block) == y)[-200:]) > 0.95
    assert learner.snapshot().concepts[0].spectrum.classes == classes


@pytest.mark.parametrize("useful", [0, 1])
def test_empty_and_constant_columns(streams, useful):
    block = streams.rules([7], noise=0)
    block.x[:, :4], block.x[:, 4 : 8 - useful] = np.nan, 3
    learner = streams.learner(block)
    learner.learn(block)
    assert pool_accuracy(learner, block) >= (0.98 if useful else 0.5)


@pytest.mark.parametrize(
    "wrong",
    [{"method": "EP"}, {"transform": "fft"}, {"pool_size": 0}, {"max_nodes": 2.5}, {"alpha": np.nan}, {"seed": -1}],
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(EdgefourierError, match=f"{next(iter(wrong))} must be"):
        Settings(**wrong)


def test_wrong_rows_are_refused_before_anything_is_learnt(streams):
    block = streams.rules([0], run=100)
    learner = streams.learner(block)
    for wrong in Block(block.x[:, 1:], block.y), Block(block.x, block.y[1:]), Block(block.x, block.y + 1):
        with pytest.raises(EdgefourierError):
            learner.learn(wrong)
    assert learner.snapshot().concepts == ()
    for classes in 1, 256:
        with pytest.raises(EdgefourierError, match="2 to 255 classes"):
            Learner(streams.bins(block), classes)


@pytest.mark.parametrize("follow", ["recent", "latest"])
def test_electricity(streams, shared, follow):
    block = streams.whole(read_log(shared / "streams/electricity.csv.gz"))
    block = block[: len(block) // 2]
    assert np.mean(streams.learner(block, follow=follow).learn(block) == block.y) > 0.88
