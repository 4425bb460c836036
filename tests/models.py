"""Seeded random models and rows that reach the corners of the format."""

from dataclasses import fields, replace

import numpy as np

from edgefourier.logs.schema import Input, Schema
from edgefourier.model import Adaptation, Factor, Kind, Model, Product, fingerprint
from edgefourier.model.bounds import REPEAT_LIMITS, Bound, Bounds, ranks
from edgefourier.model.envelope import NEWEST_FORMAT
from edgefourier.model.firing import Firing
from edgefourier.model.pool import DevicePool
from edgefourier.model.regimes import Regimes, Scales
from edgefourier.model.teaching import Space, Teaching
from edgefourier.model.terms import ONE, ZERO, positions
from edgefourier.signals import Band, Feature, Framing, FrontEnd, Reading, Total, TotalKind
from edgefourier.signals.bank import is_within_window
from edgefourier.signals.front_end import Channel

ODD_FLOATS = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, -1e-45, 3e38, -3e38, 1, 2], np.float32)


def random_rows(seed, rows, inputs):
    random = np.random.default_rng(seed)
    x = random.normal(0, 2, (rows, inputs)).astype(np.float32)
    return np.where(random.random(x.shape) < 0.15, random.choice(ODD_FLOATS, x.shape), x)


def random_model(seed, inputs=4, classes=None, terms=None, concepts=None, version=None):
    """Odd seeds draw every setting from its whole range; even ones stay near what the packer writes.

    Seeds 0 and 1 give format 1, 2 and 3 the newest, and so on in turn.
    """
    random = np.random.default_rng(seed)
    classes = classes or int(random.choice([2, 2, 3, 7]))
    terms = terms or int(random.integers(1, 20))
    concepts = concepts or int(random.integers(1, 5))
    schema = Schema(tuple(Input(f"x{i}") for i in range(inputs)), "label", tuple(f"c{c}" for c in range(classes)))
    weights = random.integers(-128, 128, (concepts, classes if classes > 2 else 1, terms), np.int8)
    version = version or (1, NEWEST_FORMAT)[seed // 2 % 2]
    patience = 65535 if version == 1 else (0, 3, 1, 65535)[seed // 4 % 4]
    return Model(
        schema=schema,
        fingerprint=fingerprint(schema),
        terms=tuple(_random_term(random, number, inputs, version > 1) for number in range(1, terms)),
        weights=weights,
        gates=random.integers(-128, 128, (concepts, terms), np.int8) if random.random() < 0.5 else None,
        start=int(random.integers(concepts)),
        corrected=int(random.integers(terms + 1)),
        adaptation=Adaptation(
            *(_random_setting(random, field.name, seed % 2) for field in fields(Adaptation)[:-1]), patience
        ),
        version=version,
    )


def integer_model(seed, **shape):
    """A model whose cuts and ramps suit integers of any size. Some ramps are steep, and some pass their knees."""
    model, random = random_model(seed, **shape), np.random.default_rng(seed)

    def widened(term):
        if not isinstance(term, Factor):
            return term
        bits = int(random.integers(1, 31))
        at = np.float32([random.integers(-(2**bits), 2**bits) + (random.choice([0, 0.3]) if bits < 20 else 0)])
        if term.kind is not Kind.RAMP:
            return replace(term, origin=int(positions(at)[0]) * (random.random() > 0.1))
        knee = 126 + bits + int(random.integers(-3, 3))
        shift = max(int(random.integers(8, 21)), 149 - knee - 4)
        low, high = min(term.low, -16), max(term.high, 16)
        return replace(term, origin=int(positions(at, knee)[0]), low=low, high=high, knee=knee, shift=shift)

    return replace(model, terms=tuple(map(widened, model.terms)))


def pair_model(seed):
    """Of two classes, on integers. The seed is its score shift, and its low bits give levels, memory and a bonus."""
    model = integer_model(2 + 4 * seed, classes=2, terms=20)
    settings = replace(
        model.adaptation,
        score_shift=seed,
        level_step_shift=3 if seed & 1 else 16,
        memory_cap=40 * (seed & 2),
        memory_bonus=10 * (seed & 4),
    )
    return replace(model, adaptation=settings)


def integer_rows(model, seed):
    """Whole numbers on both sides of each of a model's cuts and along each ramp, the extremes, and missing values."""
    random, inputs = np.random.default_rng(seed), len(model.schema.inputs)
    x = [np.full(inputs, value) for value in (0, 4, 5, -4, -5, np.nan, 2**31 - 128, 128 - 2**31)]
    for term in (term for term in model.terms if isinstance(term, Factor) and term.origin):
        span = term.high - term.low << term.shift if term.kind is Kind.RAMP else 0
        for place in {0, span, *random.integers(span + 1, size=3).tolist()}:
            for nudge in -1, 0, 1:
                x.append(np.float64(x[random.integers(len(x))]).copy())
                x[-1][term.input] = np.clip(np.rint(term.input_at(term.origin + place)) + nudge, -2e9, 2e9)
    return np.float32(x)


FRAMINGS = [(64, 32, 1), (48, 48, 3), (75, 25, 2), (128, 8, 0), (7, 7, 0), (512, 256, 2), (36, 12, 2), (16, 16, 4)]


def random_signal_model(seed, channels=None, features=12, framing=None, **shape):
    """A model behind a front end with every kind of total and feature, some deeper than a hop or a slice allows."""
    random = np.random.default_rng(seed)
    framing, channels = Framing(*framing or FRAMINGS[seed % len(FRAMINGS)]), channels or int(random.integers(1, 5))

    def of_responses():
        level = int(random.integers(min(framing.hop.bit_length(), 5)))
        band = Band(level, int(random.integers(channels)), int(random.integers(1 << level) * (random.random() < 0.3)))
        kind = TotalKind(random.choice([0, 4, 5, 6, 6][framing.window > 4096 :]))
        cut = int(random.choice([0, 3, -40_000, -(2**31), 2**31 - 1])) * (kind is TotalKind.ABOVE)
        span = sorted(random.choice(framing.edges, 2, replace=False).tolist())
        return Reading(Total(kind, band, walsh=int(random.integers(1, 8)), cut=cut), *span)

    def reading():
        if seed % 8 != 6 and random.random() < 0.6 and is_within_window(own := of_responses(), framing):
            return own
        level, kind = int(random.integers(1, framing.hop.bit_length() + 1)), TotalKind(random.integers(TotalKind.ABOVE))
        numbers = random.choice(channels << level, 2, replace=False).tolist()
        a, b = sorted(Band(level, *divmod(number, 1 << level)) for number in numbers)
        span = sorted(random.choice(framing.edges, 2, replace=False).tolist())
        return Reading(Total(kind, a, b if kind in (TotalKind.TOGETHER, TotalKind.OPPOSED) else None), *span)

    forms = random.integers(3, size=features)
    chosen = [Feature(reading(), bool(form), reading() if form == 2 else None) for form in forms]
    old = seed % 8 == 6  # a section as format 2 has it, with no offsets and no filters
    scales = zip(random.choice([0, 0, 3, -2], channels), random.choice([0, 0, 5, -3000], channels), strict=True)
    own = tuple(Channel(f"s{at}", int(scale), int(offset) * (not old)) for at, (scale, offset) in enumerate(scales))
    front_end = FrontEnd(framing, own, (), (), (), 50.0, clips_wild=old).with_features(chosen)
    return random_model(seed, features, version=NEWEST_FORMAT, **shape).behind(front_end)


def teachable(model, seed=0, spare=None, axes=None):
    """The model with random axes, means and bounds. Even seeds find about half of `random_rows` familiar."""
    random, inputs = np.random.default_rng(seed), len(model.schema.inputs)
    axes = int(random.integers(1, 7)) if axes is None else axes
    classes = len(model.schema.classes) + (int(random.integers(3)) if spare is None else spare)
    weights = random.integers(-128, 128, (axes, random.integers(len(model.terms) + 1) // 2 + 1 + len(model.terms) // 2))
    bounds = [(random.integers(inputs), random.choice([0, 0x3F70]), 0xC090) for _ in range(random.integers(4))]
    shift, stride = int(random.integers(16) if seed % 2 else 9), int(random.integers(256))
    space = Space(seed, weights.astype(np.int8), shift, np.array(bounds, np.uint16).reshape(-1, 3), stride)
    stored = random.integers(1 - seed % 2, 256, classes) * (np.arange(classes) < len(model.schema.classes) + seed % 2)
    means = random.integers(*((0, 256) if seed % 2 else (96, 160)), (classes, axes + 1))
    means[:, -1] *= seed % 2
    teaching = Teaching(
        space, stored.astype(np.uint8), means.astype(np.uint8), 0, int(random.integers(256)), seed % 4 < 2
    )
    positions = space.positions(model.terms, random_rows(seed, 64, inputs))
    threshold = np.median(np.square(positions[:, None] - means[stored > 0]).sum(axis=2).min(axis=1))
    return replace(model, version=NEWEST_FORMAT, teaching=replace(teaching, threshold=min(int(threshold), 65535)))


def pooled(model, seed=0, places=None):
    """The model with places, and a correction for them to hold. Odd seeds draw the settings from their whole ranges."""
    random, corrected = np.random.default_rng(seed), max(model.corrected, 1)
    ends = ((0, 0, 0), (256, 32, 256)) if seed % 2 else ((8, 9, 0), (32, 14, 12))
    settings = places or int(random.integers(1, 4)), *random.integers(*ends).tolist()
    pool = DevicePool(*settings, model.weights.shape[1] * corrected)
    return replace(model, version=NEWEST_FORMAT, corrected=corrected, pool=pool)


def bounded(model, seed=0):
    """The model with a random bound on each input, and a second on one. Even seeds find most `random_rows` in range."""
    random, inputs = np.random.default_rng(seed), len(model.schema.inputs)
    ends = random_rows(seed, inputs + 1, 2) if seed % 2 else np.float32(random.normal([-5, 5], 1, (inputs + 1, 2)))
    each = (
        Bound(at % inputs, *sorted(own), bool(random.integers(2)), int(random.choice(REPEAT_LIMITS)))
        for at, own in enumerate(ranks(ends).tolist())
    )
    return replace(model, version=NEWEST_FORMAT, bounds=Bounds(tuple(each)))


def with_regimes(model, seed=0, places=None):
    """A model of normal running, with that one's inputs. Even seeds suit its random rows, and odd ones are wild."""
    random, inputs, wild = np.random.default_rng(seed), len(model.schema.inputs), seed % 2
    stored = int(random.integers(1, 4))
    exponents = random.integers(-20, 40, inputs) if wild else np.full(inputs, 12 if model.front_end is None else 3)
    usual, least, *spreads = np.uint8(random.integers(*((48, 193) if wild else (88, 104)), (2 + stored, inputs)))
    means = np.int32(random.integers(-(2**22) + 1, 2**22, (stored, inputs)) >> (0 if wild else 16) << 8)
    scales = Scales(seed, np.int8(exponents), usual, least if wild else least - 16)
    places = places or int(random.integers(1, 5))
    regimes = Regimes(
        scales, 30 * inputs, 60 * inputs, places, means, np.array(spreads), int(random.integers(stored + 1))
    )
    schema, weights = replace(model.schema, classes=("normal",)), np.zeros((1, 1, 1), np.int8)
    bare = replace(model, schema=schema, terms=(), weights=weights, gates=None, start=0, corrected=0)
    return replace(bare, version=NEWEST_FORMAT, regimes=regimes, bounds=Bounds(()))


def firing(model, seed=0):
    """A model that has a window, with a random rule for firing."""
    random, classes = np.random.default_rng(seed), len(model.schema.classes)
    fields = random.integers([classes, 120, 8 if seed % 4 == 3 else 3, 4]).tolist()
    moving, reach = min(len(model.terms), 1 + seed % 4), int(random.integers(1 << 14))
    return replace(model, firing=Firing(*fields, moving, reach, classes + model.spare_classes))


def every_kind():
    """Small models of the newest format that have each part between them: the known answers, and the fuzzer's seeds."""
    plain = [random_model(seed, 3, version=NEWEST_FORMAT) for seed in range(8)]
    windowed = [random_signal_model(seed, channels=1 + seed % 2, terms=2) for seed in range(len(FRAMINGS))]
    taught = [teachable(model, seed) for seed, model in enumerate(plain[:4] + windowed[:2])]
    watching = [bounded(model, seed) for seed, model in enumerate([*plain[:2], teachable(plain[2], 2)])]
    watching += [with_regimes(model, seed) for seed, model in enumerate(plain[:2] + windowed[:1])]
    return [
        *plain,
        *watching,
        *windowed,
        *taught,
        *(firing(model, seed) for seed, model in enumerate([*windowed[:3], *taught[-2:]])),
        *(pooled(model, seed) for seed, model in enumerate(plain[:6] + taught[:1])),
    ]


def random_readings(seed, rows, channels):
    """Stretches of faint noise, loud noise, and the waves and levels that are worst at full scale."""
    random, stretches = np.random.default_rng(seed), []
    while sum(map(len, stretches)) < rows:
        shape = int(random.integers(1, rows // 4 + 2)), channels
        square = np.where(np.arange(shape[0])[:, None] >> random.integers(0, 12, channels) & 1, 1.0, -1.0)
        square *= random.choice([15_000, 125_000, 125_000, 1e6], channels)  # clipped or wild, by the scale
        stretches.append([square, random.normal(0, 3, shape), random.normal(0, 20000, shape)][random.integers(3)])
    return np.concatenate(stretches)[:rows].astype(np.float32)


def _random_term(random, number, inputs, branches):
    if random.random() < 0.3:
        return Product(*random.integers(number, size=2).tolist())
    kind = Kind(random.integers(1, len(Kind) + 1))
    ramp = (int(random.integers(120, 130)), int(random.integers(15, 21))) if kind is Kind.RAMP else ()
    if ramp and random.random() < 0.1:
        ramp = int(random.choice([0, 1, 254, 255])), int(random.integers(32))
    origin = int(positions(random_rows(random, 1, 1)[0], *ramp[:1])[0])
    low, high = sorted(random.integers(-128, 128, 2).tolist())
    parent = int(random.integers(number)) if branches and not ramp and random.random() < 0.5 else None
    return Factor(kind, int(random.integers(inputs)), origin, low, high, *ramp, parent=parent)


def _random_setting(random, name, wild):
    if "shift" not in name:
        return int(random.integers(256 if wild else 48))
    usual = {"score_shift": (8, 12), "gate_shift": (9, 14), "step_shift": (11, 17)}.get(name, (1, 10))
    return int(random.integers(*((0, 32) if wild else usual)))


def planes_model(places=4, inputs=4):
    """A model that knows one plane, `x0 > 0`, and has a ramp on each input from -1 to 1 with which to learn others."""
    schema = Schema(tuple(Input(f"x{i}") for i in range(inputs)), "label", ("no", "yes"))
    ramps = tuple(Factor(Kind.RAMP, at, ZERO - (ONE << 18), knee=125, shift=18) for at in range(inputs))
    weights = np.zeros((1, 1, 1 + inputs), np.int8)
    weights[0, 0, 1] = 100
    settings = Adaptation(score_shift=7, step_shift=16, decay_shift=6, patience=64)
    pool = DevicePool(places, 28, 12, 3, 1 + inputs)
    return Model(schema, fingerprint(schema), ramps, weights, None, 0, 1 + inputs, settings, pool=pool)


def visits(planes, rows=300, seed=0, wrong=0.0, inputs=4):
    """Rows for `planes_model`, and labels of which some are wrong. Plane n is `xn > 0`, and plane ~n its opposite."""
    random, plane = np.random.default_rng(seed), np.repeat(planes, rows)
    x = random.uniform(-1, 1, (len(plane), inputs)).astype(np.float32)
    y = (x[np.arange(len(x)), np.where(plane < 0, ~plane, plane)] > 0) ^ (plane < 0)
    return x, (y ^ (random.random(len(x)) < wrong)).astype(np.int32)
