"""What a model holds, in words and counts."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Factor, Model, describe_terms, section_bytes
from edgefourier.model.assumptions import describe_adaptation
from edgefourier.model.labels import Label, as_values
from edgefourier.model.parts import SIGNAL
from edgefourier.model.regimes import UNIT_SQUARE, Regimes
from edgefourier.model.state import State, novelty_of, spectrum_of
from edgefourier.model.terms import NEGATED, ONE, multiply
from edgefourier.model.words import CONSTANT

_STRONGEST = 8


@dataclass(frozen=True)
class Effect:
    """What one term does within one concept."""

    term: str
    label: Label
    """The class that it moves most."""
    bits: float
    """What that class's log odds, base 2, gain on the others' where the term holds or as its input rises through its
    range. A product goes from its least value to its greatest."""


@dataclass(frozen=True)
class Windows:
    """How a model takes raw samples."""

    window: int
    hop: int
    rate: float | None
    channels: tuple[str, ...]
    """In the order in which a device pushes them."""
    scales: tuple[float, ...]
    """What each channel's readings are multiplied by, to make `int16` samples."""
    offsets: tuple[int, ...]
    """What is then taken from each, once it is rounded."""


@dataclass(frozen=True)
class Lessons:
    """What a teachable model has room for."""

    axes: int
    spare_classes: int
    threshold: int
    """The greatest `edgef_answer.distance` that is familiar."""
    fingerprint: int
    """Of the axes. Examples carry over between models that share it."""


@dataclass(frozen=True)
class NormalRunning:
    """The regimes of a model that was packed with --normal."""

    stored: int
    shared: int
    """How many of those still count on a unit that has learnt its own."""
    places: int
    """For those."""
    spreads: float
    """The limit, as the root mean square of the inputs' z-scores."""
    fingerprint: int
    """Of the scales. A unit's regimes carry over between models that share it."""


@dataclass(frozen=True)
class LearntRegimes:
    rows: int
    """That the unit has learnt from, up to 1,023."""
    enough: bool
    counts: dict[int, int]
    """Each regime's share of those, by its number."""


@dataclass(frozen=True)
class Summary:
    bytes: int
    ram_bytes: int
    """The buffer that `edgef_load` needs."""
    concepts: int
    terms: int
    label: str
    classes: tuple[Label, ...]
    inputs: tuple[str, ...]
    """In the order of a row. A name that the model does not hold is empty."""
    used_inputs: tuple[int, ...]
    categories: dict[str, tuple[str, ...]]
    """Of each categorical input that has a name, in the order of their numbers."""
    first_concept: int
    flash: dict[str, int]
    ram: dict[str, int]
    strongest: tuple[tuple[Effect, ...], ...]
    """For each concept, strongest first."""
    effects: tuple[tuple[Effect, ...], ...]
    """As `strongest`, but of every term: the constant too, and those that count for nothing there."""
    concepts_found: int
    """Of `concepts`, those that were found in the log. Before several stands one more, for the whole log."""
    adapting: tuple[str, ...]
    """How it adapts and what that assumes, in plain words."""
    signal: Windows | None = None
    """If there is one, the inputs are features of its windows."""
    teaching: Lessons | None = None
    background: Label | None = None
    """If there is one, the other classes are events."""
    regimes: NormalRunning | None = None
    places: int = 0
    """How many concepts of its own a device can keep in RAM."""


@dataclass(frozen=True)
class OwnConcept:
    """One that a device holds in RAM."""

    number: int
    kept: bool
    """If not, it is on trial: it answers as any other does, but has yet to save enough mistakes."""
    labels: int
    """How many it has learnt from."""
    strongest: tuple[Effect, ...]
    effects: tuple[Effect, ...]


@dataclass(frozen=True)
class StateSummary:
    concept: int
    """The one that leads."""
    pinned: bool
    learning: bool
    """False after `correct(False)`."""
    novelty: int
    places: int
    own: tuple[OwnConcept, ...]
    examples: tuple[int, ...]
    """For each class of a teachable model, spare ones last."""
    regimes: LearntRegimes | None = None
    whole: bool = True
    """False if the model takes only some of the state. What it does not take is as after loading."""


def summarise(model: Model) -> Summary:
    flash, classes, schema = section_bytes(model), as_values(model.schema.classes), model.schema
    correction, saved = 2 * int(model.weights.shape[1]) * model.corrected, 2 * model.saved_words
    parts = {part.title: value.ram_bytes for part, value in model.parts.items()}
    ram = {
        "correction": correction,
        "switching": saved - correction,
        "scratch": model.ram_bytes - saved - sum(parts.values()),
    }
    row, signal = 0, None
    if (front_end := model.front_end) is not None:
        row, framing, channels = 4 * len(front_end.features), front_end.framing, front_end.channels
        parts[SIGNAL.title] += row
        names, scales = tuple(own.name for own in channels), tuple(2.0**own.exponent for own in channels)
        signal = Windows(
            framing.window, framing.hop, front_end.rate, names, scales, tuple(own.offset for own in channels)
        )
    ram |= {"handle": model.device_bytes - model.ram_bytes - row, **parts}
    lessons, effects = None, _effects(model, classes)
    if (teaching := model.teaching) is not None:
        lessons = Lessons(len(teaching.space.axes), model.spare_classes, teaching.threshold, teaching.space.fingerprint)
    return Summary(
        bytes=sum(flash.values()),
        ram_bytes=model.ram_bytes,
        concepts=model.concepts,
        terms=1 + len(model.terms),
        label=schema.label,
        classes=classes,
        inputs=tuple(column.name for column in schema.inputs),
        used_inputs=tuple(model.used_inputs),
        categories={column.name: column.categories for column in schema.inputs if column.categories},
        first_concept=model.start,
        flash=flash,
        ram=ram,
        strongest=tuple(map(_strongest, effects)),
        effects=effects,
        concepts_found=model.concepts - (model.version > 1 and model.concepts > 1),
        adapting=tuple(describe_adaptation(model)),
        signal=signal,
        teaching=lessons,
        background=None if model.firing is None else classes[model.firing.background],
        regimes=_normal_running(model.regimes) if model.regimes else None,
        places=model.pool.places if model.pool else 0,
    )


def summarise_state(model: Model, state: State, whole: bool) -> StateSummary:
    pool, own = state.parts.get("pool"), []
    for number, place in list(pool.places.items())[:-1] if pool else ():
        if place.age:
            alone = replace(model, weights=spectrum_of(model, place.parent, place.weights)[None])  # type: ignore[arg-type]
            (effects,) = _effects(alone, as_values(model.schema.classes))
            own.append(OwnConcept(number, place.is_kept, place.age, _strongest(effects), effects))
    learnt, stored = state.parts.get("regimes"), len(model.regimes.means) if model.regimes else 0
    return StateSummary(
        regimes=learnt and LearntRegimes(learnt.rows, learnt.enough, dict(enumerate(learnt.counts.tolist(), stored))),
        concept=(pool and pool.leader) or state.active,
        pinned=bool(state.pinned),
        learning=not state.frozen,
        novelty=novelty_of(state),
        places=model.pool.places if model.pool else 0,
        own=tuple(own),
        examples=tuple(state.parts["teach"][:, 0].tolist()) if "teach" in state.parts else (),
        whole=whole,
    )


def _normal_running(regimes: Regimes) -> NormalRunning:
    stored, inputs = regimes.means.shape
    spreads = round((regimes.limit / UNIT_SQUARE / inputs) ** 0.5, 2)
    return NormalRunning(stored, regimes.shared, regimes.places, spreads, regimes.scales.fingerprint)


def _strongest(effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
    return tuple(one for one in effects if one.bits and one.term != CONSTANT)[:_STRONGEST]


def leads(model: Model) -> NDArray[np.float64]:
    """Concepts by classes by terms: the bits that a class gains on the mean of the others where a term is 1."""
    weights, classes = model.weights.astype(np.float64), len(model.schema.classes)
    if classes == 2:
        weights = np.concatenate([np.zeros_like(weights), weights], axis=1)
    bits: NDArray[np.float64] = (weights - weights.mean(axis=1, keepdims=True)) * classes / max(classes - 1, 1)
    return bits * model.bits_per_weight


def _effects(model: Model, classes: tuple[Label, ...]) -> tuple[tuple[Effect, ...], ...]:
    words, concepts = describe_terms(model), []
    for bits in leads(model) * _ranges(model):
        moved = np.where(bits.max(axis=0) >= -bits.min(axis=0), bits.argmax(axis=0), bits.argmin(axis=0))
        effects = [Effect(words[term], classes[at], round(float(bits[at, term]), 2)) for term, at in enumerate(moved)]
        concepts.append(tuple(sorted(effects, key=lambda effect: -abs(effect.bits))))
    return tuple(concepts)


def _ranges(model: Model) -> NDArray[np.float64]:
    """How far each term's value can move, where a test that goes from -1 to 1 has 2. A tree's node may move down."""
    ends = np.full((1 + len(model.terms), 2), ONE, np.int8)
    for number, term in enumerate(model.terms, 1):
        if isinstance(term, Factor):
            own, other = np.array([term.low, term.high], np.int8), term.parent
        else:
            own, other = ends[term.left], term.right
        corners = own if other is None else multiply(own[:, None], ends[other])
        ends[number] = corners.min(), corners.max()
    ranges: NDArray[np.float64] = np.where((ends == NEGATED).all(axis=1), -1, np.diff(ends / ONE)[:, 0])
    ranges[0] = 1  # The constant always holds.
    return ranges
