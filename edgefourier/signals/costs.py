"""What each further feature would cost a device, given the bands and totals that it already keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from edgefourier.signals.bank import TAPS, Band, Feature, Total, TotalKind
from edgefourier.signals.framing import Framing
from edgefourier.signals.front_end import HANDLE_BYTES, MAX_COUNT, FrontEnd

# Instructions on a Cortex-M0, from tools/benchmarks/front_end.py.
_INSTANT, _SPLIT, _MAGNITUDE, _OTHER_TOTAL, _READING, _FEATURE = 62, 21, 15, 22, 110, 60
_FILTERS, _FILTER, _RESPONSE, _COUNT = 20, 60, 34, 36
_DOUBT = 4  # for each instant: about how far short those prices fall on one busy channel

_FLASH, _INSTRUCTIONS, _WORDS, _BANDS, _TOTALS = range(5)


@dataclass(frozen=True)
class Cost:
    flash: int
    ram: int
    instructions: int
    """For each window."""


@dataclass(frozen=True)
class _Filter:
    band: Band | None
    """None stands for the loop over all filters."""
    walsh: int = 0
    """If not 0, it stands for working out that response."""


_Item = Band | Total | _Filter
"""Something that features can share. A band stands for splitting it."""


def instructions(front_end: FrontEnd) -> int:
    """About what a front end takes for each window, erring high."""
    framing = front_end.framing
    items = {*front_end.splits, *(item for total in front_end.totals for item in _needs(total))}
    features = sum(_FEATURE + _READING * len(feature.readings) for feature in front_end.features)
    return framing.hop * (_INSTANT + _DOUBT) + sum(_price(item, framing)[_INSTRUCTIONS] for item in items) + features


class Prices:
    """What each of some features needs, and what each such item costs."""

    def __init__(self, framing: Framing, features: Sequence[Feature], each: Cost, allowance: Cost) -> None:
        """`each` is what the classifier will spend on any feature."""
        numbers: dict[_Item, int] = {}
        items = cache(lambda total: [numbers.setdefault(item, len(numbers)) for item in _needs(total)])
        self.needs = [list({at for reading in one.readings for at in items(reading.total)}) for one in features]
        self.items = np.array([_price(item, framing) for item in numbers])
        self.users: list[list[int]] = [[] for _ in numbers]
        for feature, needs in enumerate(self.needs):
            for item in needs:
                self.users[item].append(feature)
        readings = np.array([len(feature.readings) for feature in features])
        self.alone = np.zeros((len(features), 5), np.int64, order="F")
        """What each feature would cost if it were the only one."""
        self.alone[:, _FLASH] = 1 + 2 * readings + each.flash
        self.alone[:, _INSTRUCTIONS] = _FEATURE + _READING * readings + each.instructions
        for users, price in zip(self.users, self.items, strict=True):
            self.alone[users] += price
        slices = cache(lambda start, stop: framing.cut_at({start, stop}).slices)
        self.slices = np.array([max(slices(own.start, own.stop) for own in one.readings) for one in features])
        self.least_slices, self.ram_each = framing.hops, 4 + each.ram
        self.allowance = replace(allowance, instructions=allowance.instructions - framing.hop * _INSTANT)


class Ledger:
    """The features that have been bought, against an allowance."""

    def __init__(self, prices: Prices) -> None:
        self._prices, self._extra = prices, prices.alone.copy(order="F")
        self._spent, self._held = np.zeros(5, np.int64), set[int]()
        self._bought, self._slices = 0, prices.least_slices

    def shares(self) -> NDArray[np.float64]:
        """For each feature, the sum of the shares of the allowances that it would take; infinite if one would end."""
        extra, allowance = self._extra.T, self._prices.allowance
        after = self._spent[:, None] + extra
        ram = self._ram(after, np.maximum(self._prices.slices, self._slices), self._bought + 1)
        fits = (after[_FLASH] <= allowance.flash) & (ram <= allowance.ram)
        fits &= after[_INSTRUCTIONS] <= allowance.instructions
        fits &= (after[_BANDS] <= MAX_COUNT) & (after[_TOTALS] <= MAX_COUNT)
        shares = extra[_FLASH] / max(1, allowance.flash) + extra[_INSTRUCTIONS] / allowance.instructions
        shares += (ram - self._ram(self._spent, self._slices, self._bought)) / max(1, allowance.ram)
        return np.where(fits, shares, np.inf)

    def buy(self, feature: int) -> None:
        prices = self._prices
        self._spent += self._extra[feature]
        for item in set(prices.needs[feature]) - self._held:
            self._extra[prices.users[item]] -= prices.items[item]
            self._held.add(item)
        self._bought, self._slices = self._bought + 1, max(self._slices, prices.slices[feature])

    def _ram(self, spent: NDArray[np.int64], slices: int | NDArray[np.int64], features: int) -> NDArray[np.int64]:
        words = spent[_WORDS] + spent[_TOTALS] * (slices + 1)
        return np.asarray(4 * words + HANDLE_BYTES + self._prices.ram_each * features)


def _needs(total: Total) -> list[_Item]:
    filters = [_Filter(None), _Filter(total.band), _Filter(total.band, total.walsh)] if total.walsh else []
    return [total, *filters, *(above for band in total.bands for above in band.ancestors())]


def _price(item: _Item, framing: Framing) -> tuple[int, int, int, int, int]:
    """Bytes of flash, instructions for each window, words of RAM beside the totals, bands, and totals."""
    if isinstance(item, Band):
        return 1, _SPLIT * (framing.hop >> item.level + 1), 2, 2, 0
    if item.band is None:
        return 0, _FILTERS * framing.hop, 0, 0, 0
    values = framing.hop >> item.band.level
    if isinstance(item, _Filter):
        return (0, _RESPONSE * values, 0, 0, 0) if item.walsh else (3, _FILTER * values, TAPS, 0, 0)
    if item.kind is TotalKind.ABOVE:
        return 5, _COUNT * values, 0, 0, 1
    if item.walsh:
        return 1, _OTHER_TOTAL * values, 0, 0, 1
    return 3, (_MAGNITUDE if item.kind is TotalKind.MAGNITUDE else _OTHER_TOTAL) * values, 0, 0, 1
