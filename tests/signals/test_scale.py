"""A channel's scale and offset come from the bulk of its readings, and a device applies them as the host does."""

import numpy as np
import pytest
from models import random_signal_model
from takes import PACES, shaking, write_takes

import edgefourier
from edgefourier.errors import EdgefourierWarning
from edgefourier.logs.schema import Block
from edgefourier.model import encode
from edgefourier.runtime import Runtime
from edgefourier.runtime.twin import twin_of
from edgefourier.signals import Band, Feature, Framing, FrontEnd, Reading, Total, TotalKind
from edgefourier.signals.front_end import Channel
from edgefourier.signals.scale import scaled_channel, without_wild

Y = np.arange(200, dtype=np.int32) % 2


def noise(size, rest=0.0):
    return np.random.default_rng(0).normal(rest, size, (200, 64))


def channel_for(readings):
    return scaled_channel("a", readings.astype(np.float32), Y)


def samples_of(readings):
    front_end = FrontEnd(Framing(64, 64), (channel_for(readings),), (), (), ())
    return front_end.samples(readings.astype(np.float32)[:, :, None])[:, :, 0]


def test_integers_that_fit_stay_as_they_are():
    assert (
        channel_for(noise(12_000).round().clip(-32768, 32767)) == channel_for(noise(3, 30_000).round()) == Channel("a")
    )


@pytest.mark.parametrize(("size", "rest"), [(1e-4, 0), (0.3, 9.81), (1e7, 0), (2, 101_325), (0.002, -20), (5e3, 1e9)])
def test_what_moves_is_finely_resolved_with_room_for_twice_the_range(size, rest):
    samples = samples_of(noise(size, rest))
    assert samples.std() > 40 and np.abs(samples).max() <= 2**14


@pytest.mark.parametrize("rest", [40_000, -8_300_000, 16_770_000])
def test_a_wide_converter_loses_no_count(rest):
    counts = noise(50, rest).round()
    assert (samples_of(counts) == counts - channel_for(counts).offset).all()


@pytest.mark.parametrize("sentinels", [[-9999], [1e30, -1e30], [np.inf], [65535, 3e9], [-999] * 150])
def test_wild_readings_have_no_say(sentinels):
    clean = noise(0.1)
    spoilt = clean.copy()
    spoilt.flat[np.random.default_rng(1).choice(clean.size, len(sentinels), replace=False)] = sentinels
    assert channel_for(spoilt) == channel_for(clean)


@pytest.mark.parametrize("spread", [0, 100])
def test_the_knocks_of_one_class_are_not_wild(spread):
    readings = noise(0.5)
    readings[Y == 1, 20] = np.random.default_rng(1).normal(1000, spread, 100)
    assert 2**10 < np.abs(samples_of(readings)).max() <= 2**14


@pytest.mark.parametrize(
    ("channel", "readings", "expected"),
    [
        (Channel("a", 0, 16_770_000), [16_777_215, 0, 16_700_000, np.nan, 16_770_001], [7215, 7215, -32768, -32768, 1]),
        (Channel("a", 2, -5), [0.125, -9999e2, np.inf, 32766.5, 32766.75], [6, 6, 6, 32767, 32767]),
        (Channel("a", -100, 2**28 - 1024), [np.inf, 2.0**127, -3e38, 0, np.nan], [0, 0, 0, 0, 0]),
    ],
)
def test_the_host_the_runtime_and_the_twin_take_the_same_samples(channel, readings, expected):
    """Each reading comes twice, to fill a window whose one feature is its sum."""
    total = Feature(Reading(Total(TotalKind.SUM, Band(1, 0)), 0, 2), logarithmic=False)
    front_end = FrontEnd(Framing(2, 2), (channel,), (), (), ()).with_features([total])
    sums, x = encode(random_signal_model(0, features=1).behind(front_end)), np.repeat(np.float32(readings), 2)[:, None]
    [tame] = without_wild([Block(x, np.zeros(len(x), np.int32))], front_end)
    known = ~np.isnan(readings)
    assert front_end.samples(tame.x)[::2, 0][known].tolist() == np.array(expected)[known].tolist()
    sampler = twin_of(sums).part("signal")
    assert Runtime(sums).push(x).ravel().tolist() == [2 * sample for sample in expected]
    assert [row[0] for reading in x.tolist() if (row := sampler.push(reading))] == [2 * sample for sample in expected]


def test_a_wild_reading_repeats_the_last_across_blocks():
    front_end = FrontEnd(Framing(4, 4), (Channel("a"),), (), (), ())
    blocks = (
        Block(np.float32(x)[:, None], np.zeros(len(x), np.int32)) for x in ([1, 2], [9e9, np.nan, -9e9], [9e9, 3])
    )
    tame = np.concatenate([block.x for block in without_wild(blocks, front_end)])
    np.testing.assert_array_equal(tame.ravel(), [1, 2, 2, np.nan, 2, 2, 3])


def test_a_sentinel_spoils_neither_the_model_nor_a_later_answer(tmp_path):
    random = np.random.default_rng(0)

    def take(kind):
        readings = shaking(random, kind, 600) / 4096
        readings[random.integers(600)] = -9999
        return readings

    model = edgefourier.pack(write_takes(tmp_path / "takes", 3, take), label_from="file", window=64)
    later = write_takes(tmp_path / "later", 1, take)
    for kind in PACES:
        with pytest.warns(EdgefourierWarning, match="took . readings? as missing"):
            assert set(edgefourier.predict(model, later / f"{kind}_0.csv").label) == {kind}
