import pickle

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError
from edgefourier.logs import Hyperplane, MemoryLog, Rbf, open_log, read_log, write_csv
from edgefourier.logs.schema import BLOCK_CELLS, UNKNOWN_CLASS, UNLABELLED, Block, Input, Schema, concatenate


def rows(log):
    return concatenate(list(log.blocks()))


def side_of_plane(log, x):
    weights = np.array([log.weights(concept) for concept in range(max(log.schedule) + 1)])
    return ((x - 0.5) * weights[log.true_concepts()]).sum(axis=1) >= 0


@pytest.mark.parametrize("noise", [0, 0.1])
def test_hyperplane_labels_follow_the_true_concept_but_for_the_noise(noise):
    log = Hyperplane(concepts=3, run_length=2000, rounds=2, noise=noise)
    block = rows(log)
    assert log.true_concepts()[::2000].tolist() == [0, 1, 2, 0, 1, 2]
    assert len(block) == log.rows == 12000
    assert np.mean(side_of_plane(log, block.x) != block.y) == pytest.approx(noise, rel=0.1)
    assert block.y.mean() == pytest.approx(0.5, abs=0.02)


def test_devices_share_concepts_but_not_rows():
    first, second = (Hyperplane(concepts=[7, 2], run_length=500, noise=0, seed=seed) for seed in (1, 2))
    assert not np.array_equal(rows(first).x, rows(second).x)
    assert np.array_equal(side_of_plane(first, rows(second).x), rows(second).y)
    assert not np.allclose(first.weights(7), Hyperplane(concept_seed=1).weights(7))


def test_a_drifting_plane_turns_gradually():
    log = Hyperplane(concepts=1, rounds=1, run_length=2000, noise=0, drift=0.001)
    block = rows(log)
    wrong = side_of_plane(log, block.x) != block.y
    assert wrong[:100].mean() < 0.05 < 0.1 < wrong[1000:1500].mean()


def test_rbf_neighbours_agree_within_a_concept_only():
    block = rows(Rbf(concepts=2, classes=4, run_length=600, rounds=2))

    def agreement(a, b):
        return np.mean(a.y[np.linalg.norm(b.x[:, None] - a.x, axis=2).argmin(axis=1)] == b.y)

    assert set(block.y) == {0, 1, 2, 3}
    assert agreement(block[:600], block[1200:1800]) > 0.85
    assert agreement(block[:600], block[600:1200]) < 0.5


@pytest.mark.parametrize("kind", [Hyperplane, Rbf])
def test_a_generator_gives_the_same_bounded_blocks_in_another_process(kind):
    log = kind(run_length=10**9, inputs=50)
    block, again = next(log.blocks()), next(pickle.loads(pickle.dumps(log)).blocks())
    assert block.x.size <= BLOCK_CELLS
    assert (block.x.dtype, block.y.dtype) == (np.float32, np.int32)
    assert np.array_equal(block.x, again.x)
    assert np.array_equal(block.y, again.y)


@pytest.mark.parametrize("settings", [{"concepts": 0}, {"concepts": [-1]}, {"noise": 10}, {"classes": 41}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(EdgefourierError):
        Rbf(**settings)


def test_a_written_stream_reads_back_exactly(tmp_path):
    log = Rbf(classes=12, run_length=500)
    write_csv(log, tmp_path / "log.csv")
    read = read_log(tmp_path / "log.csv")
    assert read.schema == log.schema
    assert np.array_equal(rows(read).x, rows(log).x)
    assert np.array_equal(rows(read).y, rows(log).y)


def test_categories_and_gaps_survive_writing(tmp_path):
    schema = Schema((Input("a,b"), Input("site", ('5" pipe', "é"))), "state", ("007", "=1+1"))
    x = np.array([[np.nan, np.nan], [np.inf, 0], [1e-40, 1]], np.float32)
    write_csv(MemoryLog(schema, Block(x, np.array([UNKNOWN_CLASS, 1, 0], np.int32))), tmp_path / "log.csv")
    read = rows(open_log(tmp_path / "log.csv", schema))
    np.testing.assert_array_equal(read.x, x)
    assert read.y.tolist() == [UNLABELLED, 1, 0]
