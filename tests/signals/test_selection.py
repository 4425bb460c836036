"""What a model goes by: shapes from a few takes, no one fragile feature, and a resting level only at need."""

import warnings

import numpy as np
import pytest
from takes import PACES, shaking, write_takes

import edgefourier
from edgefourier.errors import EdgefourierWarning
from edgefourier.signals.variation import regrouped

MOUNTS = np.array([[0, 0, 4096], [500, 0, 4060], [0, -500, 4060]])


def mounted(random, size, turn=0):
    return lambda kind: shaking(random, kind, 900, size) + MOUNTS[([*PACES].index(kind) + turn) % 3]


def accuracy_on(model, folder):
    return np.mean([edgefourier.predict(model, folder / f"{kind}_0.csv").label == kind for kind in PACES])


@pytest.mark.parametrize("takes", [1, 3])
def test_a_mounting_is_ignored_where_movement_tells_the_classes_apart(tmp_path, takes):
    random = np.random.default_rng(takes)
    with warnings.catch_warnings():
        warnings.simplefilter("error", EdgefourierWarning)
        model = edgefourier.pack(write_takes(tmp_path / "a", takes, mounted(random, 70)), label_from="file", window=64)
    assert accuracy_on(model, write_takes(tmp_path / "b", 1, mounted(random, 70, turn=1))) > 0.95


@pytest.mark.slow
def test_a_teachable_model_ignores_it_too(tmp_path):
    folder = write_takes(tmp_path / "a", 3, mounted(np.random.default_rng(0), 70))
    model = edgefourier.pack(folder, label_from="file", window=64, teachable=True)
    assert not any(feature.holds_rest for feature in model._contents.front_end.features)


@pytest.mark.parametrize("takes", [1, 3])
@pytest.mark.slow
def test_a_resting_level_is_used_and_named_where_nothing_else_tells(tmp_path, takes):
    random = np.random.default_rng(takes)
    with pytest.warns(EdgefourierWarning, match="resting level of .*x"):
        model = edgefourier.pack(write_takes(tmp_path / "a", takes, mounted(random, 0)), label_from="file", window=64)
    assert accuracy_on(model, write_takes(tmp_path / "b", 1, mounted(random, 0))) > 0.95


@pytest.mark.parametrize("takes", [20, 300])
@pytest.mark.slow
def test_classes_that_differ_tenfold_survive_a_rattle(takes):
    random, places = np.random.default_rng(0), np.arange(64)[:, None]

    def swings(count):
        y = np.arange(count) % 2
        turns = random.uniform(0.02, 0.04, (count, 1, 1)) * places + random.random((count, 1, 3))
        x = np.sin(2 * np.pi * turns) + random.normal(0, 0.03, (count, 64, 3))
        return np.rint(x * (100 * 10**y)[:, None, None]), y

    model, (x, y) = edgefourier.pack(*swings(takes), label_every=0), swings(300)
    for rattle in random.normal(0, 120, x.shape), 180 * np.sin(2.6 * places):
        assert np.mean(edgefourier.predict(model, x + rattle).label == y) > 0.98


@pytest.mark.slow
def test_a_shape_is_learnt_from_ten_takes_wherever_it_lies():
    """The classes are each other's mirror in time, so they have the same spectrum and the same values."""
    random = np.random.default_rng(0)

    def takes(count):
        y, x = np.arange(count) % 2, random.normal(0, 40, (count, 150))
        for take, label in zip(x, y, strict=True):
            take[(start := random.integers(10, 115)) : start + 24] += np.linspace(0, 300, 24)[:: 1 - 2 * label]
        return x[:, :, None].round(), y

    model, (x, y) = edgefourier.pack(*takes(20), hop=150, label_every=0), takes(300)
    assert np.mean(edgefourier.predict(model, x).label == y) > 0.95


def test_a_few_groups_keep_how_far_they_differ_but_not_in_which_features_together():
    random, y = np.random.default_rng(0), np.arange(4000, dtype=np.int32) % 2

    def regrouped_with(count):
        groups = np.arange(4000) // 2 % count
        x = (random.normal(0, 10, count)[groups] + 100 * y)[:, None].repeat(2, axis=1).astype(np.float32)
        return x[y == 1], regrouped(x, y, groups)[y == 1]

    x, few = regrouped_with(4)
    assert np.allclose(few.mean(axis=0), x.mean(axis=0), atol=1) and np.allclose(few.std(axis=0), x.std(axis=0), 0.1)
    assert np.corrcoef(few.T)[0, 1] < 0.3 and np.corrcoef(regrouped_with(500)[1].T)[0, 1] > 0.95
    assert np.array_equal(*regrouped_with(1))


@pytest.mark.slow
def test_classes_that_differ_only_in_loudness_are_told_apart_in_a_new_group():
    random, y, groups = np.random.default_rng(0), np.arange(400) % 2, np.arange(400) // 80
    x = np.rint(random.normal(0, 100, (400, 64, 2)) * (3**y * random.uniform(0.8, 1.25, 5)[groups])[:, None, None])
    model = edgefourier.pack(x[groups < 4], y[groups < 4], group=groups[groups < 4], label_every=0)
    assert np.mean(edgefourier.predict(model, x[groups == 4]).label == y[groups == 4]) > 0.95
