"""What devices have learnt in the field, as new concepts of their model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from edgefourier.errors import EdgefourierError
from edgefourier.fleet.distance import Probes, distance
from edgefourier.fleet.taught import taught_spectrum, with_spare_means
from edgefourier.model import Model, Refusal, State, decode_state, section_bytes
from edgefourier.model.adaptation import OFF
from edgefourier.model.packed import MAX_CONCEPTS, MAX_SECTION_BYTES
from edgefourier.model.terms import ONE
from edgefourier.packing.footprint import warn_if_larger, without_unused_names

MIN_NOVELTY = 32
"""In bits, as `edgef_novelty` gives it."""
MIN_DISTANCE = 0.1
"""A stored concept covers any spectrum nearer than this."""
POOL_DISTANCE = 0.15
"""States nearer than this have met the same concept. It is the larger, as both sides are noisy."""

_NOVELTY_PER_BIT = 32
_WEIGHT_MAX = 127
_SQUEEZE = 1.25  # a new concept may be made this much less confident, to spare the others a bit of precision


class Fate(StrEnum):
    ADDED = "added"
    KNOWN = "known"
    WEAK = "weak"
    NO_ROOM = "no room"


@dataclass(frozen=True)
class Verdict:
    """What became of one state."""

    name: str
    labels: int
    """How many its correction learnt from or, if it was taught, its examples."""
    novelty: int
    """In bits."""
    fate: Fate
    concept: int | None
    """The concept of the new model that it went into, or that already covers it."""
    reason: str


@dataclass(frozen=True)
class Merged:
    model: Model
    """The old concepts keep their numbers. If nothing was added, this is the old model."""
    verdicts: tuple[Verdict, ...]
    """In the order of the states."""


@dataclass
class _Candidate:
    """Like states, pooled."""

    names: list[str]
    """The state with the most labels is first."""
    labels: int
    spectrum: NDArray[np.float64]
    answers: NDArray[np.float64]


def merge_states(model: Model, states: Mapping[str, bytes], max_bytes: int, max_ram: int) -> Merged:
    """Add a concept for each thing that the devices learnt and the model lacks, those with most labels first.

    `states` maps a name for messages to what `edgef_save` wrote. One that is damaged or foreign stops the merge.
    """
    if problem := _over_budget(_fitted(model, max_bytes), max_bytes, max_ram):
        raise EdgefourierError(f"with nothing added, {problem}")
    saved = {name: _decode(name, data, model) for name, data in states.items()}
    decoded = {name: state for name, (state, _) in saved.items()}
    taught = {name: sums for name, (_, sums) in saved.items() if sums.any()}
    labels = {name: int(taught[name][:, 0].sum()) if name in taught else own.labels for name, own in decoded.items()}
    strong = {name: _live(own, model) for name, own in decoded.items() if own.labels and _bits(own) >= MIN_NOVELTY}
    classes = len(model.schema.classes)
    strong |= {name: taught_spectrum(model, sums) for name, sums in taught.items() if sums[:classes].any()}
    model, spares = with_spare_means(model, taught)
    weak = Fate.WEAK, None, f"its correction has saved less than {MIN_NOVELTY} bits over its concept"
    fates: dict[str, tuple[Fate, int | None, str]] = dict.fromkeys(decoded, weak)
    fates |= dict.fromkeys(taught, (Fate.WEAK, None, "its spare classes are stored already, or other devices' differ"))
    merged, spectra, parents = model, list[NDArray[np.float64]](), list[int]()
    with threadpool_limits(1):
        probes = Probes(model)
        known = [probes.answers(weights.astype(np.float64)) for weights in model.weights]
        for candidate in _pool(strong, labels, probes, known):
            gap, nearest = _nearest(candidate.answers, known)
            parent = decoded[candidate.names[0]].active
            trial = _fitted(_extended(model, [*spectra, candidate.spectrum], [*parents, parent]), max_bytes)
            fate: tuple[Fate, int | None, str]
            if gap < MIN_DISTANCE:
                fate = Fate.KNOWN, nearest, f"only {gap:.2f} from concept {nearest}"
            elif problem := _over_budget(trial, max_bytes, max_ram):
                fate = Fate.NO_ROOM, None, f"with it, {problem}"
            else:
                pooled = f", as the mean of {len(candidate.names)} like states" if candidate.names[1:] else ""
                fate = Fate.ADDED, len(known), f"{gap:.2f} from the nearest concept, {nearest}{pooled}"
                merged = trial
                spectra.append(candidate.spectrum)
                parents.append(parent)
                known.append(candidate.answers)
            fates.update(dict.fromkeys(candidate.names, fate))
    for name, given in spares.items():
        note = f"gave spare class {', '.join(str(label - classes + 1) for label in given)} its mean"
        fates[name] = Fate.ADDED, fates[name][1], f"{note}; {fates[name][2]}" if name in strong else note
    warn_if_larger(merged, model)
    verdicts = (Verdict(name, labels[name], _bits(state), *fates[name]) for name, state in decoded.items())
    return Merged(merged if spectra else _fitted(model, max_bytes), tuple(verdicts))


def _decode(name: str, data: bytes, model: Model) -> tuple[State, NDArray[np.int64]]:
    """The state, and the sums of any examples."""
    try:
        state = decode_state(data, model)
        return state, state.parts.get("teach", np.zeros((0, 0), np.int64))
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}", refusal.status) from refusal


def _live(state: State, model: Model) -> NDArray[np.float64]:
    spectrum: NDArray[np.float64] = model.weights[state.active].astype(np.float64)
    spectrum[:, : model.corrected] = np.array(state.live) / ONE
    return spectrum


def _bits(state: State) -> int:
    return max(state.novelty, 0) // _NOVELTY_PER_BIT


def _nearest(answers: NDArray[np.float64], others: list[NDArray[np.float64]]) -> tuple[float, int]:
    return min(((distance(answers, other), at) for at, other in enumerate(others)), default=(np.inf, 0))


def _pool(
    spectra: dict[str, NDArray[np.float64]], labels: dict[str, int], probes: Probes, known: list[NDArray[np.float64]]
) -> list[_Candidate]:
    """Average like states, weighted by their labels, and put those with most labels first.

    A state that a stored concept covers stands alone, so that it cannot draw a new one back towards that concept.
    """
    covered, pools = list[_Candidate](), list[_Candidate]()
    for name, spectrum in sorted(spectra.items(), key=lambda item: (-labels[item[0]], item[1].tolist())):
        own = _Candidate([name], labels[name], spectrum, probes.answers(spectrum))
        gap, nearest = _nearest(own.answers, [pool.answers for pool in pools])
        if _nearest(own.answers, known)[0] < MIN_DISTANCE:
            covered.append(own)
        elif gap < POOL_DISTANCE:
            pool = pools[nearest]
            pool.names.append(name)
            pool.labels += own.labels
            pool.spectrum += (spectrum - pool.spectrum) * own.labels / pool.labels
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
    return replace(
        model,
        weights=weights.round().astype(np.int8),
        gates=None if model.gates is None else np.concatenate([model.gates, model.gates[parents]]),
        # A weight now counts for more, so the correction takes smaller steps.
        adaptation=replace(
            settings, score_shift=settings.score_shift - halvings, step_shift=min(settings.step_shift + halvings, OFF)
        ),
    )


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
    if model.concepts > MAX_CONCEPTS or _weight_bytes(model) > MAX_SECTION_BYTES:
        return f"the model would pass the format's limit of {MAX_CONCEPTS} concepts or {MAX_SECTION_BYTES:,} weights"
    budgets = ("--max-bytes", _size(model), max_bytes), ("--max-ram", model.device_bytes, max_ram)
    needs = [f"{flag} {needed}" for flag, needed, allowed in budgets if needed > allowed]
    return f"the model needs {' and '.join(needs)}" if needs else None
