import pickle
from dataclasses import replace

import numpy as np
import pytest

from edgefourier.learning.sample import MAX_CELLS, MAX_ROWS, Sampler
from edgefourier.logs import Hyperplane
from edgefourier.logs.schema import UNLABELLED, Block, Input, Schema, concatenate


def schema_of(inputs, classes=2):
    return Schema(tuple(Input(f"x{i}") for i in range(inputs)), "label", tuple(map(str, range(classes))))


def numbered(y, inputs=1):
    """Rows whose first input is their own number."""
    x = np.random.default_rng(0).random((len(y), inputs), np.float32)
    x[:, 0] = np.arange(len(y))
    return Block(x, np.asarray(y, np.int32))


def coin(rows):
    return np.random.default_rng(1).integers(2, size=rows)


def sample_of(blocks, classes=2):
    """Each block is a log."""
    schema = schema_of(blocks[0].x.shape[1], classes)
    total = Sampler(schema)
    for place, block in enumerate(blocks):
        own = Sampler(schema, place)
        own.add(block)
        own.shrink()
        total.merge(own)
    return total.sample()


def rows_by_concept(logs):
    """How many of the sample's rows each concept has, found from the rows' own values."""
    blocks = [concatenate(list(log.blocks())) for log in logs]
    keys = np.concatenate([block.x[:, :2].copy().view(np.int64)[:, 0] for block in blocks])
    kept = np.isin(keys, sample_of(blocks).block.x[:, :2].copy().view(np.int64))
    return np.bincount(np.concatenate([log.true_concepts() for log in logs])[kept])


def test_logs_that_fit_are_kept_whole_and_apart():
    logs = [numbered(coin(MAX_ROWS - 700)), numbered([]), numbered([UNLABELLED] * 200), numbered(coin(500))]
    sample = sample_of(logs)
    assert sample.starts.tolist() == [0, MAX_ROWS - 700, MAX_ROWS - 500]
    assert np.array_equal(sample.block.x, concatenate(logs).x)
    assert np.array_equal(sample.block.y, concatenate(logs).y)


def test_a_long_log_gives_unbroken_stretches_from_all_over_and_its_end():
    log = numbered(coin(500_000), inputs=3)
    sample = sample_of([log])
    rows = sample.block.x[:, 0].astype(int)
    assert 0.98 * MAX_ROWS < len(rows) <= MAX_ROWS
    assert np.array_equal(sample.block.y, log.y[rows])
    assert np.all(np.diff(rows) > 0)
    assert np.array_equal(np.flatnonzero(np.diff(rows) > 1) + 1, sample.starts[1:])
    assert rows[-2000:].tolist() == list(range(498_000, 500_000))
    assert np.bincount(rows // 100_000).min() > MAX_ROWS / 10


@pytest.mark.parametrize(("inputs", "rows"), [(500, 20_000), (8192, 1500)])
def test_a_wide_log_is_bounded_in_cells(inputs, rows):
    assert 0.9 * MAX_CELLS < sample_of([numbered(coin(rows), inputs)]).block.x.size <= MAX_CELLS


def test_sparse_labels_all_stay():
    y = np.where(np.arange(2_000_000) % 200 == 7, coin(2_000_000), UNLABELLED)
    sample = sample_of([numbered(y[:1_500_000]), numbered(y[1_500_000:])])
    assert np.count_nonzero(sample.block.y >= 0) == 10_000
    assert 0.98 * MAX_ROWS < len(sample.block) <= MAX_ROWS
    assert len(sample.starts) == 2
    assert sample.starts[1] / len(sample.block) == pytest.approx(0.75, abs=0.01)


def test_a_long_unlabelled_end_does_not_push_out_labels():
    sample = sample_of([numbered(np.append(coin(200_000), np.full(400_000, UNLABELLED)))])
    assert np.count_nonzero(sample.block.y >= 0) >= 0.7 * MAX_ROWS
    assert len(sample.block) <= MAX_ROWS


def test_rare_classes_stay_and_common_ones_keep_their_shares():
    y = (np.arange(1_000_000) // 700 % 5 == 0).astype(int)
    y[123_456] = 2
    y[400_100:400_160] = 3
    counts = np.bincount(sample_of([numbered(y, inputs=2)], classes=4).block.y)
    assert counts[2:].tolist() == [1, 60]
    assert counts[1] / counts.sum() == pytest.approx(0.2, abs=0.08)


def test_every_class_of_a_log_sorted_by_class_stays():
    sample = sample_of([numbered(np.arange(255).repeat(1000))], classes=255)
    assert len(np.unique(sample.block.y)) == 255


def test_a_concept_of_one_device_in_200_stays():
    logs = [Hyperplane(concepts=[0, 0, 1], run_length=1400, rounds=1, seed=seed) for seed in range(200)]
    logs[70] = replace(logs[70], concepts=[0, 2, 1])
    common, less_common, rare = rows_by_concept(logs)
    assert rare >= 1000
    assert common / less_common == pytest.approx(2, rel=0.2)


def test_each_of_many_concepts_keeps_enough_rows_to_learn_from():
    log = Hyperplane(concepts=16, run_length=1400, rounds=20)
    assert rows_by_concept([log]).min() >= 1000


def test_many_tiny_logs_stay_apart():
    sample = sample_of([numbered(coin(30))] * 2000)
    assert len(sample.block) == MAX_ROWS
    assert np.array_equal(sample.starts, np.arange(0, MAX_ROWS, 30))


@pytest.mark.filterwarnings("error")
def test_missing_and_infinite_inputs_are_no_obstacle():
    log = numbered(coin(100_000), inputs=4)
    log.x[:, 1], log.x[::2, 2], log.x[::3, 3] = np.nan, np.inf, np.nan
    assert len(sample_of([log]).block) == MAX_ROWS


def test_blocks_pickling_and_peeking_change_nothing():
    log = numbered(np.where(np.arange(400_000) % 3, UNLABELLED, coin(400_000)), inputs=2)
    sampler = Sampler(schema_of(2))
    assert len(sampler.sample().block) == len(sampler.sample().starts) == 0
    for start in range(0, len(log), 33_333):
        sampler.add(log[start : start + 33_333])
        sampler.sample()
        sampler = pickle.loads(pickle.dumps(sampler))
    assert sampler.rows == len(log)
    assert np.array_equal(sampler.sample().block.x, sample_of([log]).block.x)


def test_a_caller_may_reuse_its_block():
    sampler, block = Sampler(schema_of(1)), numbered([0, 1])
    sampler.add(block)
    block.x[:] = 9
    assert sampler.sample().block.x.ravel().tolist() == [0, 1]
