"""What each further feature would cost a device, given the bands and totals that it already keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.signals.bank import Band, Feature, Total, TotalKind
from edgefourier.signals.framing import Framing
from edgefourier.signals.front_end import HANDLE_BYTES, MAX_COUNT, FrontEnd

# Instructions on a Cortex-M0, from tools/benchmarks/front_end.py.
_INSTANT, _SPLIT, _MAGNITUDE, _OTHER_TOTAL, _READING, _FEATURE = 46, 21, 15, 22, 110, 60
_DOUBT = 4  # for each instant: about how far short those prices fall on one busy channel

_FLASH, _INSTRUCTIONS, _SPLITS, _TOTALS = range(4)


@dataclass(frozen=True)
class Cost:
    flash: int
    ram: int
    instructions: int
    """For each window."""


def instructions(front_end: FrontEnd) -> int:
    """About what a front end takes for each window, erring high."""
    framing, items = front_end.framing, list[Band | Total]([*front_end.splits, *front_end.totals])
    features = sum(_FEATURE + _READING * len(feature.readings) for feature in front_end.features)
    return framing.hop * (_INSTANT + _DOUBT) + sum(_price(item, framing)[_INSTRUCTIONS] for item in items) + features


class Ledger:
    """The features that have been bought, against an allowance."""

    def __init__(self, blank: FrontEnd, features: Sequence[Feature], each: Cost, allowance: Cost) -> None:
        """`each` is what the classifier will spend on any feature."""
        framing = blank.framing
        numbers: dict[Band | Total, int] = {}
        needs = [[numbers.setdefault(item, len(numbers)) for item in _needs(feature)] for feature in features]
        width = max(map(len, needs))
        self._needs = np.array([own + [-1] * (width - len(own)) for own in needs])
        self._prices = np.array([*(_price(item, framing) for item in numbers), (0, 0, 0, 0)])
        readings = np.array([len(feature.readings) for feature in features])
        self._own = np.zeros((len(features), 4), np.int64)
        self._own[:, _FLASH] = 1 + 2 * readings + each.flash
        self._own[:, _INSTRUCTIONS] = _FEATURE + _READING * readings + each.instructions
        self._slices = np.array([_slices(feature, framing) for feature in features])
        self._spent = np.zeros(4, np.int64)
        self._ram_each = 4 + each.ram
        self._allowance = replace(allowance, instructions=allowance.instructions - framing.hop * _INSTANT)
        self._bought, self._most_slices = 0, framing.hops

    def shares(self) -> NDArray[np.float64]:
        """For each feature, the sum of the shares of the allowances that it would take; infinite if one would end."""
        extra = self._own + self._prices[self._needs].sum(axis=1)
        after, allowance = self._spent + extra, self._allowance
        ram = self._ram(after.T, np.maximum(self._slices, self._most_slices), self._bought + 1)
        fits = (after[:, _FLASH] <= allowance.flash) & (ram <= allowance.ram)
        fits &= after[:, _INSTRUCTIONS] <= allowance.instructions
        fits &= (2 * after[:, _SPLITS] <= MAX_COUNT) & (after[:, _TOTALS] <= MAX_COUNT)
        shares = extra[:, _FLASH] / max(1, allowance.flash) + extra[:, _INSTRUCTIONS] / allowance.instructions
        shares += (ram - self._ram(self._spent, self._most_slices, self._bought)) / max(1, allowance.ram)
        return np.where(fits, shares, np.inf)

    def buy(self, feature: int) -> None:
        self._spent += self._own[feature] + self._prices[self._needs[feature]].sum(axis=0)
        self._prices[self._needs[feature]] = 0
        self._bought, self._most_slices = self._bought + 1, max(self._most_slices, self._slices[feature])

    def _ram(self, spent: NDArray[np.int64], slices: int | NDArray[np.int64], features: int) -> NDArray[np.int64]:
        words = 2 * spent[_SPLITS] + spent[_TOTALS] * (slices + 1)
        return np.asarray(4 * words + HANDLE_BYTES + self._ram_each * features)


def _needs(feature: Feature) -> list[Band | Total]:
    totals = [reading.total for reading in feature.readings]
    splits = [above for total in totals for band in total.bands for above in band.ancestors()]
    return list(dict.fromkeys([*totals, *splits]))


def _price(item: Band | Total, framing: Framing) -> tuple[int, int, int, int]:
    if isinstance(item, Band):
        return 1, _SPLIT * (framing.hop >> item.level + 1), 1, 0
    step = _MAGNITUDE if item.kind is TotalKind.MAGNITUDE else _OTHER_TOTAL
    return 3, step * (framing.hop >> item.band.level), 0, 1


def _slices(feature: Feature, framing: Framing) -> int:
    return framing.cut_at({at for reading in feature.readings for at in (reading.start, reading.stop)}).slices
