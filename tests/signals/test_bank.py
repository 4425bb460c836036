"""The bank of features against brute force, and C against the bank."""

import json
from dataclasses import replace

import numpy as np
import pytest
from models import ODD_FLOATS, random_readings, random_signal_model
from scipy.linalg import hadamard

from edgefourier.logs.schema import Block
from edgefourier.model import decode, encode
from edgefourier.runtime import Runtime
from edgefourier.signals import Band, Feature, Framing, FrontEnd, Reading, Total, TotalKind
from edgefourier.signals.bank import as_floats, logarithm, measure
from edgefourier.signals.front_end import Channel
from edgefourier.signals.scale import without_wild
from edgefourier.signals.windows import Cutter
from edgefourier.signals.words import describe


def walsh(band):
    """The band's signs over a block of samples: its first split acts on the lowest bit of a sample's place."""
    mask = int(f"{band.path:0{band.level}b}"[::-1], 2)
    return np.array([(-1) ** (place & mask).bit_count() for place in range(1 << band.level)])


def brute_force_responses(reading, window, framing):
    total, size, hop = reading.total, 1 << reading.total.band.level, framing.hop
    ends = [start + end for start in range(0, len(window), hop) for end in range(size, hop + 1, size)]
    values = [window[end - size : end, total.band.channel].astype(int) @ walsh(total.band) for end in ends]
    crossing = framing.hops > 1 and hop // size < 32
    return np.array(
        [
            hadamard(8)[total.walsh] @ values[at - 7 : at + 1]
            for at, end in enumerate(ends)
            if reading.start < end <= reading.stop
            and at >= 7
            and (crossing or (ends[at - 7] - 1) // hop == (end - 1) // hop)
        ],
        int,
    )


def brute_force(reading, window, framing):
    total, hop = reading.total, framing.hop
    if total.walsh:
        a = brute_force_responses(reading, window, framing)
        peak, trough = max(a, default=-(2**30)), max(-a, default=-(2**30))
        return {"MAGNITUDE": abs(a).sum(), "PEAK": peak, "TROUGH": trough, "ABOVE": sum(a > total.cut)}[total.kind.name]
    size = 1 << reading.total.band.level
    ends = [start + end for start in range(0, len(window), hop) for end in range(size, hop + 1, size)]
    blocks = [window[end - size : end].astype(int) for end in ends if reading.start < end <= reading.stop]
    a, b = (np.array([block[:, band.channel] @ walsh(band) for block in blocks], int) for band in reading.total.bands)
    sums = abs(a).sum(), abs(a + b).sum(), abs(a - b).sum(), a.sum()
    return [*sums, max(a, default=-(2**30)), max(-a, default=-(2**30))][reading.total.kind]


@pytest.mark.parametrize("seed", range(16))
def test_a_reading_is_a_total_of_walsh_coefficients(seed):
    front_end = random_signal_model(seed).front_end
    window = front_end.samples(random_readings(seed, front_end.framing.window, len(front_end.channels)))
    readings = [reading for feature in front_end.features for reading in feature.readings]
    expected = np.array([brute_force(reading, window, front_end.framing) for reading in readings])
    got = measure([Feature(reading, False) for reading in readings], window[None], front_end.framing)[:, 0]
    assert got.tolist() == pytest.approx(expected, rel=2**-23) and (abs(got) <= abs(expected)).all()


@pytest.mark.parametrize("level", range(1, 6))
def test_sequency_counts_a_band_s_changes_of_sign(level):
    for band in (Band(level, 0, path) for path in range(1 << level)):
        assert band.sequency == np.count_nonzero(np.diff(walsh(band)))


@pytest.mark.parametrize("hertz", [30, 150, 220, 340, 470])
def test_a_tone_is_strongest_in_the_band_whose_name_holds_its_pitch(hertz):
    features = [Feature(Reading(Total(TotalKind.MAGNITUDE, Band(3, 0, path)), 0, 1024)) for path in range(8)]
    front_end = FrontEnd(Framing(1024, 1024), (Channel("mic"),), (), (), (), 1000).with_features(features)
    tone = 1000 * np.sin(2 * np.pi * hertz / 1000 * np.arange(1024, dtype=np.float32))
    name = describe(features[front_end.rows(tone[None, :, None]).argmax()], front_end)
    low, high = map(float, name.removeprefix("log(mic ").removesuffix(" Hz level)").split("-"))
    assert low <= hertz <= high and high - low == pytest.approx(62.5, abs=1)


def test_the_logarithm_rises_and_is_within_a_50th_of_a_doubling():
    values = np.unique(np.geomspace(1, 2**30, 100_000).astype(np.int64)) - 1
    assert (np.diff(logarithm(values)) >= 0).all() and (logarithm(-values) == logarithm(values)).all()
    assert logarithm(values) == pytest.approx(256 * np.log2(values + 1), abs=5)


def test_large_totals_are_rounded_toward_zero():
    assert as_floats(np.array([0, -5, 2**24 + 3, -(2**30) + 1])).tolist() == [0, -5, 2**24 + 2, -(2**30) + 64]


@pytest.mark.parametrize("seed", range(48))
def test_c_gives_the_bank_s_rows_with_missing_readings_and_restarts(seed):
    model = random_signal_model(seed)
    framing, channels = model.front_end.framing, len(model.front_end.channels)
    signal, random = Runtime(encode(model)), np.random.default_rng(seed)
    for length in 5 * framing.window + 3, framing.window - 1, 2 * framing.window:
        x = random_readings(random, length, channels)
        x[0] = 0  # a device would repeat a wild one from before the restart
        odd = (random.random(x.shape) < 0.1) & (np.arange(length) % 2 == 1)[:, None]
        x[odd] = random.choice(ODD_FLOATS, odd.sum())
        windows = Cutter(framing, range(channels)).cut(
            without_wild([Block(x, np.zeros(length, np.int32))], model.front_end)
        )
        assert signal.push(x).tobytes() == b"".join(model.front_end.rows(some.x).tobytes() for some in windows)
        signal.restart()


def test_c_gives_the_known_rows(root):
    kinds = set()
    for case in json.loads((root / "formats" / "signal_vectors.json").read_text()):
        front_end = decode(data := bytes.fromhex(case["model"])).front_end
        samples = np.frombuffer(bytes.fromhex(case["samples"]), ">i2").reshape(-1, len(front_end.channels))
        rows = Runtime(data).push(front_end.readings(samples))
        assert [[f"{bits:08x}" for bits in row] for row in rows.view(np.uint32)] == case["rows"]
        kinds |= {total.kind for total in front_end.totals}
    assert kinds == set(TotalKind) - {TotalKind.ABOVE}


def test_readings_are_scaled_rounded_away_from_zero_and_clipped():
    front_end = replace(random_signal_model(0).front_end, channels=(Channel("a", 2),))
    readings = np.float32([0.124, 0.125, -0.125, 8191.75, 9000, -8192, -np.inf])
    assert front_end.samples(readings[:, None]).ravel().tolist() == [0, 1, -1, 32767, 32767, -32768, -32768]


def test_only_a_band_of_sums_holds_the_resting_level():
    for seed in range(16):
        front_end = random_signal_model(seed, features=40).front_end
        shape = 8, front_end.framing.window, len(front_end.channels)
        windows = np.random.default_rng(seed).integers(-500, 500, shape, np.int16)
        moving = [feature for feature in front_end.features if not feature.holds_rest]
        moved = windows + np.arange(3000, 3000 + 1000 * shape[2], 1000, np.int16)
        assert (front_end.measure(moving, windows) == front_end.measure(moving, moved)).all()


def test_a_response_is_named_by_its_shape_and_length_and_its_cut_in_the_log_s_units():
    total = Total(TotalKind.ABOVE, Band(2, 0), walsh=6, cut=16 * 8 * 3)
    front_end = FrontEnd(Framing(64, 64), (Channel("ax", 3),), (), (), (), 100)
    name = describe(Feature(Reading(total, 32, 64), False), front_end)
    assert name == "ax 3.12-4.69 Hz shape ++----++ over 320 ms: count above 3 in samples 33-64"
