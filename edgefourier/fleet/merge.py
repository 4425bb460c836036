"""What devices have learnt in the field, as new concepts of their model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from edgefourier.errors import EdgefourierError
from edgefourier.fleet.distance import Probes, distance
from edgefourier.fleet.taught import taught_spectrum, with_spare_means
from edgefourier.model import Model, Refusal, State, decode_state, section_bytes
from edgefourier.model.adaptation import OFF
from edgefourier.model.packed import MAX_CONCEPTS, MAX_SECTION_BYTES
from edgefourier.model.state import NOVEL, NOVELTY_UNIT, kept_places, novelty_of, spectrum_of
from edgefourier.packing.footprint import warn_if_larger, without_unused_names

MIN_DISTANCE = 0.1
"""A stored concept covers any spectrum nearer than this."""
POOL_DISTANCE = 0.15
"""States nearer than this have met the same concept. It is the larger, as both sides are noisy."""

_WEIGHT_MAX = 127
_SQUEEZE = 1.25  # a new concept may be made this much less confident, to spare the others a bit of precision


class Fate(StrEnum):
    """A state that holds several things has the first fate that any of them met."""

    ADDED = "added"
    NO_ROOM = "no room"
    KNOWN = "known"
    WEAK = "weak"


@dataclass(frozen=True)
class Verdict:
    """What became of one state."""

    name: str
    labels: int
    """How many its kept concepts and its correction learnt from or, if it was taught, its examples."""
    novelty: int
    """As `edgef_novelty` gives it."""
    fate: Fate
    concept: int | None
    """The concept of the new model that it went into, or that already covers it."""
    reason: str
    """It says what became of each kept concept."""


@dataclass(frozen=True)
class Merged:
    model: Model
    """The old concepts keep their numbers. If nothing was added, this is the old model."""
    verdicts: tuple[Verdict, ...]
    """In the order of the states."""


@dataclass(frozen=True, eq=False)
class _Finding:
    """One thing that a device has learnt."""

    state: str
    place: int | None
    """Its number on the device, if it is a kept concept."""
    labels: int
    parent: int
    """The stored concept from which it was learnt."""
    spectrum: NDArray[np.float64]


class _Outcome(NamedTuple):
    fate: Fate
    concept: int | None
    reason: str


@dataclass
class _Candidate:
    """Like findings, pooled."""

    members: list[_Finding]
    """The one with the most labels is first."""
    labels: int
    spectrum: NDArray[np.float64]
    answers: NDArray[np.float64]


def merge_states(model: Model, states: Mapping[str, bytes], max_bytes: int, max_ram: int) -> Merged:
    """Add a concept for each thing that the devices learnt and the model lacks, those with most labels first.

    `states` maps a name for messages to what `edgef_save` wrote. One that is damaged or foreign stops the merge.
    """
    if problem := _over_budget(_fitted(model, max_bytes), max_bytes, max_ram):
        raise EdgefourierError(f"with nothing added, {problem}")
    decoded = {name: _decode(name, data, model) for name, data in states.items()}
    taught = {name: sums for name, state in decoded.items() if np.any(sums := state.parts.get("teach", 0))}
    findings = [finding for name, state in decoded.items() for finding in _findings(name, state, model)]
    model, spares = with_spare_means(model, taught)
    merged, spectra, parents = model, list[NDArray[np.float64]](), list[int]()
    outcomes: dict[_Finding, _Outcome] = {}
    with threadpool_limits(1):
        probes = Probes(model)
        known = [probes.answers(weights.astype(np.float64)) for weights in model.weights]
        for candidate in _pool(findings, probes, known):
            gap, nearest = _nearest(candidate.answers, known)
            parent = candidate.members[0].parent
            trial = _fitted(_extended(model, [*spectra, candidate.spectrum], [*parents, parent]), max_bytes)
            trial = _with_fewer_places(trial, max_ram)
            if gap < MIN_DISTANCE:
                outcome = _Outcome(Fate.KNOWN, nearest, f"only {gap:.2f} from concept {nearest}")
            elif problem := _over_budget(trial, max_bytes, max_ram):
                outcome = _Outcome(Fate.NO_ROOM, None, f"with it, {problem}")
            else:
                pooled = f", as the mean of {len(candidate.members)} alike" if candidate.members[1:] else ""
                outcome = _Outcome(Fate.ADDED, len(known), f"{gap:.2f} from the nearest concept, {nearest}{pooled}")
                merged = trial
                spectra.append(candidate.spectrum)
                parents.append(parent)
                known.append(candidate.answers)
            outcomes.update(dict.fromkeys(candidate.members, outcome))
    warn_if_larger(merged, model)
    verdicts = []
    for name, state in decoded.items():
        own = {finding: outcomes[finding] for finding in findings if finding.state == name}
        given = [label - len(model.schema.classes) + 1 for label in spares.get(name, ())]
        verdicts.append(_verdict(name, state, own, given, model))
    return Merged(merged if spectra else _fitted(model, max_bytes), tuple(verdicts))


def _findings(name: str, state: State, model: Model) -> Iterator[_Finding]:
    """The device's kept concepts; and what it was taught or else, if it is novel, what it is learning now."""
    if model.firing:  # it gets no labels, so it would never switch to a further concept
        return
    for number, place in kept_places(state).items():
        yield _Finding(name, number, place.age, place.parent, spectrum_of(model, place.parent, place.weights))
    sums = state.parts.get("teach", np.zeros((0, 1), np.int64))
    if sums[: len(model.schema.classes)].any():
        yield _Finding(name, None, int(sums[:, 0].sum()), state.active, taught_spectrum(model, sums))
    elif state.labels and state.novelty >= NOVEL * NOVELTY_UNIT:
        yield _Finding(name, None, state.labels, state.active, spectrum_of(model, state.active, state.live))


def _verdict(name: str, state: State, outcomes: dict[_Finding, _Outcome], spares: list[int], model: Model) -> Verdict:
    """`spares` are the spare classes that the state gave a mean, counted from 1."""
    examples = int(state.parts["teach"][:, 0].sum()) if "teach" in state.parts else 0
    labels = sum(finding.labels for finding in outcomes) or examples or state.labels
    reasons = [f"gave spare class {', '.join(map(str, spares))} its mean"] * bool(spares)
    for finding, (fate, concept, reason) in outcomes.items():
        became = f" as {concept}" if fate is Fate.ADDED else ""
        reasons.append(reason if finding.place is None else f"its concept {finding.place}: {fate}{became}, {reason}")
    weak = "its spare classes are stored already, or other devices' differ" if examples else "it has met nothing new"
    if model.firing and not (examples and state.parts["teach"][len(model.schema.classes) :].any()):
        weak = "it was taught no new event" + "; to improve a known one, record it and pack again" * bool(examples)
    ranked = sorted(outcomes.values(), key=lambda outcome: list(Fate).index(outcome.fate))
    fate, concept, _ = ranked[0] if ranked else _Outcome(Fate.WEAK, None, "")
    return Verdict(name, labels, novelty_of(state), Fate.ADDED if spares else fate, concept, "; ".join(reasons) or weak)


def _decode(name: str, data: bytes, model: Model) -> State:
    try:
        return decode_state(data, model)
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}", refusal.status) from refusal


def _nearest(answers: NDArray[np.float64], others: list[NDArray[np.float64]]) -> tuple[float, int]:
    return min(((distance(answers, other), at) for at, other in enumerate(others)), default=(np.inf, 0))


def _pool(findings: list[_Finding], probes: Probes, known: list[NDArray[np.float64]]) -> list[_Candidate]:
    """Average like findings, weighted by their labels, and put those with most labels first.

    One that a stored concept covers stands alone, so that it cannot draw a new one back towards that concept.
    """
    covered, pools = list[_Candidate](), list[_Candidate]()
    for finding in sorted(findings, key=lambda finding: (-finding.labels, finding.spectrum.tolist())):
        own = _Candidate([finding], finding.labels, finding.spectrum.copy(), probes.answers(finding.spectrum))
        gap, nearest = _nearest(own.answers, [pool.answers for pool in pools])
        if _nearest(own.answers, known)[0] < MIN_DISTANCE:
            covered.append(own)
        elif gap < POOL_DISTANCE:
            pool = pools[nearest]
            pool.members.append(finding)
            pool.labels += own.labels
            pool.spectrum += (own.spectrum - pool.spectrum) * own.labels / pool.labels
            pool.answers = probes.answers(pool.spectrum)
        else:
            pools.append(own)
    return sorted(pools, key=lambda pool: -pool.labels) + covered


def _extended(model: Model, spectra: list[NDArray[np.float64]], parents: list[int]) -> Model:
    """The model with more concepts. Each takes the gate of the concept under which it was learnt."""
    peaks = np.abs(spectra).max(axis=(1, 2), keepdims=True) / _WEIGHT_MAX
    settings = model.adaptation
    halvings = min(int(np.ceil(np.log2(max(peaks.max() / _SQUEEZE, 1)))), settings.score_shift)
    scale = 2.0**halvings
    weights = np.concatenate([model.weights / scale, spectra / np.maximum(peaks, scale)])
    # A weight now counts for more, so the device takes smaller steps.
    pool = model.pool and replace(model.pool, first_step_shift=min(model.pool.first_step_shift + halvings, OFF))
    return replace(
        model,
        pool=pool,
        weights=weights.round().astype(np.int8),
        gates=None if model.gates is None else np.concatenate([model.gates, model.gates[parents]]),
        adaptation=replace(
            settings, score_shift=settings.score_shift - halvings, step_shift=min(settings.step_shift + halvings, OFF)
        ),
    )


def _with_fewer_places(model: Model, max_ram: int) -> Model:
    """Places take the RAM that is left, so they make way for a stored concept, down to the last."""
    while (pool := model.pool) and pool.places > 1 and (model.device_bytes > max_ram or _numbers(model) > MAX_CONCEPTS):
        model = replace(model, pool=replace(pool, places=pool.places - 1))
    return model


def _numbers(model: Model) -> int:
    """How many its concepts and places take."""
    return model.concepts + (model.pool.places + 1 if model.pool else 0)


def _fitted(model: Model, max_bytes: int) -> Model:
    """The model as it is or, if that is too large, without the names of inputs that it does not use."""
    return model if _size(model) <= max_bytes else without_unused_names(model)


def _weight_bytes(model: Model) -> int:
    return model.weights.size + (0 if model.gates is None else model.gates.size)


def _size(model: Model) -> int:
    """The file's bytes, also of a model with more concepts than a file can hold."""
    weightless = replace(model, weights=model.weights[:0], gates=None)
    return sum(section_bytes(weightless).values()) + _weight_bytes(model)


def _over_budget(model: Model, max_bytes: int, max_ram: int) -> str | None:
    if _numbers(model) > MAX_CONCEPTS or _weight_bytes(model) > MAX_SECTION_BYTES:
        return f"the model would pass the format's limit of {MAX_CONCEPTS} concepts or {MAX_SECTION_BYTES:,} weights"
    budgets = ("--max-bytes", _size(model), max_bytes), ("--max-ram", model.device_bytes, max_ram)
    needs = [f"{flag} {needed}" for flag, needed, allowed in budgets if needed > allowed]
    return f"the model needs {' and '.join(needs)}" if needs else None
