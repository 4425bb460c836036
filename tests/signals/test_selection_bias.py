"""A forecast is not flattered by features that were chosen with its held-out windows in sight."""

import numpy as np
import pytest

import edgefourier


def tones(count, loudness, seed=0):
    """Six pitches in noise."""
    random, y = np.random.default_rng(seed), np.arange(count) % 6
    x = random.normal(0, 100, (count, 64, 4))
    x[:, :, 0] += loudness * np.sin(0.5 * (1 + y[:, None]) * np.arange(64) + random.uniform(0, 7, (count, 1)))
    return x, y


@pytest.mark.parametrize("groups", [None, np.arange(180) // 30], ids=["no groups", "groups"])
@pytest.mark.parametrize("loudness", [0, 300])
def test_the_forecast_is_near_the_accuracy_on_fresh_windows(loudness, groups):
    model = edgefourier.pack(*tones(180, loudness), group=groups, label_every=0)
    x, y = tones(1200, loudness, seed=1)
    assert model.forecast.accuracy == pytest.approx(np.mean(edgefourier.predict(model, x).label == y), abs=0.07)


@pytest.mark.parametrize("y", [[0, 1], [0] * 7 + [1], [0] * 6 + [1, 2, 3], [0, 1] * 6])
@pytest.mark.parametrize("groups", [1, 2])
def test_a_handful_of_windows_still_packs(y, groups):
    x, _ = tones(len(y), 300)
    assert len(edgefourier.pack(x, y, group=np.arange(len(y)) % groups).summary.classes) == len(set(y))
