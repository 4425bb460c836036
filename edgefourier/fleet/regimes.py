"""What units have learnt of normal running, as further stored regimes of their model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.fleet.merge import Fate, Merged, Verdict
from edgefourier.model import Model, Refusal, decode_state, encode
from edgefourier.model.regimes import MAX_REGIMES, OWN_FROM, UNIT_SQUARE, Learnt, Regimes, regimes_bytes
from edgefourier.text import count


@dataclass
class _Regime:
    rows: int
    means: NDArray[np.float64]
    variances: NDArray[np.float64]

    def distance(self, other: "_Regime") -> float:
        """The mean distance of the other's rows from this one."""
        return float(UNIT_SQUARE * np.sum(((other.means - self.means) ** 2 + other.variances) / self.variances))

    def take(self, other: "_Regime") -> None:
        share, gaps = other.rows / (self.rows + other.rows), other.means - self.means
        self.variances = (1 - share) * (self.variances + share * gaps**2) + share * other.variances
        self.rows, self.means = self.rows + other.rows, self.means + share * gaps


def merge_regimes(model: Model, states: Mapping[str, bytes], max_bytes: int) -> Merged:
    """Add each well-learnt regime that no stored one covers, the heaviest first, and pool those that are alike.

    New ones are not shared: they serve units that have yet to learn, so one unit's fault blinds no unit that has.
    """
    old = model.regimes
    assert old is not None
    learnt, inputs = {name: _learnt(name, data, model) for name, data in states.items()}, old.means.shape[1]
    each = regimes_bytes(inputs, 1) - regimes_bytes(inputs, 0)
    room = min(len(old.means) + (max_bytes - len(encode(model))) // each, MAX_REGIMES)
    if room < len(old.means):
        raise EdgefourierError(f"--max-bytes {max_bytes} is too small: the model already has {len(encode(model)):,}")
    regimes = [_Regime(0, *own) for own in zip(old.means.astype(np.float64), old.deviations**2, strict=True)]
    found = [
        (name, _Regime(int(rows), means, deviations**2))
        for name, own in sorted(learnt.items())
        for rows, means, deviations in zip(own.counts, own.means, own.deviations, strict=True)
        if rows >= OWN_FROM
    ]
    fates: dict[str, list[tuple[Fate, int | None]]] = {name: [] for name in states}
    for name, regime in sorted(found, key=lambda item: -item[1].rows):
        fates[name].append(_place(regime, regimes, old, room))
    verdicts = tuple(_verdict(name, learnt[name], fates[name]) for name in states)
    if len(regimes) == len(old.means):
        return Merged(model, verdicts)
    means, variances = np.array([own.means for own in regimes]), np.array([own.variances for own in regimes])
    return Merged(replace(model, regimes=old.storing(means, np.sqrt(variances), old.shared)), verdicts)


def _learnt(name: str, data: bytes, model: Model) -> Learnt:
    try:
        learnt: Learnt | None = decode_state(data, model).parts.get("regimes")
    except Refusal as refusal:
        raise EdgefourierError(f"{name}: {refusal}") from None
    if learnt is None:
        raise EdgefourierError(f"{name} holds no regimes")
    return learnt


def _place(regime: _Regime, regimes: list[_Regime], old: Regimes, room: int) -> tuple[Fate, int | None]:
    distances = [own.distance(regime) for own in regimes]
    if distances[nearest := int(np.argmin(distances))] <= old.join:
        if nearest < len(old.means):
            return Fate.KNOWN, nearest
        regimes[nearest].take(regime)
        return Fate.ADDED, nearest
    if len(regimes) == room:
        return Fate.NO_ROOM, None
    regimes.append(regime)
    return Fate.ADDED, len(regimes) - 1


def _verdict(name: str, learnt: Learnt, fates: list[tuple[Fate, int | None]]) -> Verdict:
    if not fates:
        return Verdict(name, learnt.rows, 0, Fate.WEAK, None, f"no regime has learnt from {OWN_FROM} rows")
    fate, number = min(fates, key=lambda own: list(Fate).index(own[0]))
    words = {Fate.ADDED: "added", Fate.NO_ROOM: "left out for lack of room", Fate.KNOWN: "known already"}
    counts = {word: sum(own is which for own, _ in fates) for which, word in words.items()}
    reason = ", ".join(f"{count(own, 'regime')} {word}" for word, own in counts.items() if own)
    return Verdict(name, learnt.rows, 0, fate, number, reason)
