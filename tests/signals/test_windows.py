"""Cutting logs into windows, and choosing among their features."""

import numpy as np
import pytest
from models import random_model

from edgefourier.errors import EdgefourierError
from edgefourier.learning.sample import Sampler
from edgefourier.logs.schema import Block, Input, Schema
from edgefourier.model.signal_section import decode_front_end, encode_front_end
from edgefourier.signals import Framing, FrontEnd
from edgefourier.signals.candidates import candidates, response_candidates
from edgefourier.signals.choice import Chooser
from edgefourier.signals.costs import Cost
from edgefourier.signals.framing import framing_for
from edgefourier.signals.front_end import Channel
from edgefourier.signals.windows import Cutter


def rough_log(seed, rows=600):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3)).astype(np.float32)
    for start in random.integers(rows, size=25):
        x[start : start + random.integers(1, 8), random.integers(3)] = np.nan
    labels, groups, recordings = (np.cumsum(random.random(rows) < rate) for rate in (0.03, 0.005, 0.03))
    return Block(x, np.where(random.random(rows) < 0.7, -1, labels % 3).astype(np.int32), groups, recordings % 2)


def as_firmware_would(log, window, hop, channels):
    """The stated rules, a row at a time."""
    found, run, marks = [], [], None
    for at, row in enumerate(log.x[:, channels]):
        if marks != (marks := (log.groups[at], log.recordings[at])):
            run, last, ages = [], row, np.full(len(row), hop)
        last, ages = np.where(np.isnan(row), last, row), np.where(np.isnan(row), ages + 1, 0)
        run = [*run, last.tolist()] if ages.max() <= hop else []
        if len(run) >= window and len(run) % hop == 0:
            labels = set(log.y[at + 1 - window : at + 1]) - {-1}
            found.append((at + 1, labels.pop() if len(labels) == 1 else -1, (len(run) - window) // hop, run[-window:]))
    return found


@pytest.mark.parametrize("size", [1, 7, 600])
@pytest.mark.parametrize("seed", range(4))
def test_windows_follow_the_rules_however_the_log_comes_in_blocks(seed, size):
    log, cutter, got = rough_log(seed), Cutter(Framing(12, 4), [0, 2]), []
    for own in cutter.cut(log[start : start + size] for start in range(0, len(log), size)):
        got += zip(own.ends, own.y, own.places, own.x[:, :, [0, 2]].tolist(), strict=True)
    assert got == as_firmware_would(log, 12, 4, [0, 2]) and len(got) > 30
    assert np.array_equal(log.x, rough_log(seed).x, equal_nan=True)
    tally = cutter.tally
    assert (tally.rows, tally.windows) == (600, len(got))
    assert tally.recordings - tally.too_short == sum(place == 0 for _, _, place, _ in got)
    assert tally.filled + tally.unfilled == np.isnan(log.x[:, [0, 2]]).any(axis=1).sum()


def test_the_default_hop_is_half_of_an_even_window_and_all_of_an_odd_one():
    assert [framing_for(window, None).hop for window in (128, 100, 119)] == [64, 50, 119]


@pytest.mark.parametrize("hop", [0, -64, 48, 129, 256, 4])
def test_a_hop_that_does_not_fit_is_refused_with_those_that_do(hop):
    with pytest.raises(EdgefourierError, match=r"choose from 8, 16, 32, 64, 128$"):
        framing_for(128, hop)


@pytest.mark.parametrize("channels", [1, 3, 64])
@pytest.mark.parametrize(("window", "hop"), [(4, 2), (5, 5), (119, 119), (96, 32), (128, 8), (16384, 16384)])
def test_the_candidates_are_bounded_and_each_can_be_written(window, hop, channels):
    blank, windows = blank_for(window, hop, channels), np.random.default_rng(0).integers(-99, 99, (2, window, channels))
    features = candidates(blank.framing, channels) + response_candidates(blank.framing, windows.astype(np.int16))
    assert 5 < len(features) < 25_000
    for start in range(0, len(features), len(features) // 5):
        front_end = blank.with_features(features[start : start + 20])
        model = random_model(0, len(front_end.features))
        assert decode_front_end(encode_front_end(front_end), model) == front_end


def blank_for(window, hop, channels):
    return FrontEnd(Framing(window, hop), (Channel(""),) * channels, (), (), ())


def choose(x, y, allowance=None):
    blank = blank_for(x.shape[1], x.shape[1], x.shape[2])
    allowance = allowance or Cost(3000, 3000, 50_000)
    chooser = Chooser(blank, x.astype(np.int16), Cost(12, 1, 150), allowance)
    return blank.with_features(chooser.features[at] for at in chooser.choose(y, y, with_rest=False))


def test_it_starts_with_the_channel_that_tells_and_stops_when_the_classes_are_far_apart():
    random, y = np.random.default_rng(0), np.arange(400, dtype=np.int32) % 2
    x = random.normal(0, 100, (400, 64, 4))
    x[:, :, 2] += 300 * y[:, None] * np.sin(2.5 * np.arange(64) + random.uniform(0, 7, (400, 1)))
    front_end = choose(x, y)
    assert front_end.features[0].reading.total.band.channel == 2 and 12 <= len(front_end.features) < 25


def test_it_tells_gestures_that_differ_only_in_their_order():
    y = np.arange(200, dtype=np.int32) % 2
    x = np.random.default_rng(0).normal(0, 100, (200, 119, 1)) * np.linspace(0.3, 1, 119)[:, None]
    x[y == 1] = x[y == 1, ::-1]
    first = choose(x, y).rows(x.astype(np.float32))[:, 0]
    assert abs(np.corrcoef(first, y)[0, 1]) > 0.85


@pytest.mark.parametrize(("flash", "ram"), [(100, 3000), (3000, 200)])
@pytest.mark.slow
def test_it_keeps_within_its_allowance(flash, ram):
    random, y = np.random.default_rng(0), np.arange(800, dtype=np.int32) % 8
    x = random.normal(size=(800, 64, 6)) * random.uniform(50, 200, (8, 1, 6))[y]
    front_end = choose(x, y, Cost(flash, ram, 50_000))
    assert 2 < len(front_end.features) < len(choose(x, y).features)
    assert front_end.device_bytes + len(front_end.features) <= ram
    assert (
        12 * len(front_end.features) + len(encode_front_end(front_end)) - len(encode_front_end(blank_for(64, 64, 6)))
        <= flash + 16
    )


def test_a_sample_of_windows_is_bounded_keeps_a_rare_class_and_does_not_depend_on_blocks():
    y = np.where(np.arange(200_000) // 400 == 77, 1, 0).astype(np.int32)
    log, samples = Block(np.arange(200_000, dtype=np.float32)[:, None], y), []
    for size in 999, 200_000:
        sampler = Sampler(Schema((Input("x"),) * 4, "label", ("a", "b")), limit=2048, in_stretches=False)
        for windows in Cutter(Framing(4, 4), [0]).cut(log[at : at + size] for at in range(0, len(log), size)):
            sampler.add(Block(windows.x[:, :, 0], windows.y))
        samples.append(sampler.sample().block)
    assert np.bincount(samples[0].y).tolist() == [1948, 100] and (samples[0].x == samples[1].x).all()
