"""The choice of transform for a forest, and the rule for which of its trees memoFT spends memory on."""

from collections import Counter
from collections.abc import Hashable
from typing import Literal, get_args

from edgefourier.errors import EdgefourierError
from edgefourier.fourier.exhaustive import Exhaustive
from edgefourier.fourier.memoft import CACHE_BYTES, MAX_TERMS, MemoFT
from edgefourier.fourier.spectrum import Spectrum
from edgefourier.fourier.tree import Tree

Method = Literal["lazy", "eager", "schema", "direct"]


class Transformer:
    """Gives the spectra of a forest's winning trees. Every method gives the same spectrum, at a different cost.

    The exception is a tree with more than `MAX_TERMS` terms, of which memoFT keeps only the strongest.

    A `slot` names a place in the forest, whose tree grows and is regrown. Call `won` at a drift. For the eager
    method, also call `grew` whenever a tree in one of the slots in `followed` has changed.

    By the thesis's winner-count rule, memoFT keeps nothing for a slot until it has won `winner_count` times.
    """

    def __init__(
        self,
        classes: int,
        method: Method = "lazy",
        max_order: int | None = None,
        winner_count: int = 1,
        cache_bytes: int = CACHE_BYTES,
    ) -> None:
        if method not in get_args(Method):
            raise EdgefourierError(f"there is no transform {method!r}; choose from {', '.join(get_args(Method))}")
        self._method = method
        self._winner_count = winner_count
        self._exhaustive = Exhaustive(classes, max_order)
        self.memo = MemoFT(classes, max_order, MAX_TERMS, cache_bytes)
        self._forgetful = MemoFT(classes, max_order, MAX_TERMS, cache_bytes=0)
        self._wins: Counter[Hashable] = Counter()
        self.followed: dict[Hashable, tuple[Tree, Spectrum]] = {}

    def grew(self, slot: Hashable, tree: Tree) -> None:
        """Bring a followed slot's spectrum up to date with `tree`. Other slots are ignored."""
        if slot in self.followed:
            old, spectrum = self.followed[slot]
            if old != tree:
                self.followed[slot] = tree, self.memo.adjust(spectrum, old, tree)

    def won(self, slot: Hashable, tree: Tree) -> Spectrum:
        """The spectrum of the tree that was best at a drift."""
        if self._method == "direct":
            return self._exhaustive.direct(tree)
        if self._method == "schema":
            return self._exhaustive.schema(tree)
        if slot in self.followed:
            self.grew(slot, tree)
            return self.followed[slot][1]
        self._wins[slot] += 1
        if self._wins[slot] < self._winner_count:
            return self._forgetful.transform(tree)
        spectrum = self.memo.transform(tree)
        if self._method == "eager":
            self.followed[slot] = tree, spectrum
        return spectrum
