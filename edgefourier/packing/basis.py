"""Products of factors: their values on rows, and their place in a model's list of terms."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Factor, Product, Term
from edgefourier.model.terms import ONE, PRODUCT_BYTES, multiply
from edgefourier.packing.regression import Matrix

Monomial = tuple[Factor, ...]
"""The factors of a product, in the order in which they are multiplied."""


class Basis:
    """Each term comes after those that it is made of, so every prefix is a basis too."""

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self.numbers: dict[Monomial, int] = {(): 0}

    def lacking(self, monomial: Monomial) -> list[Monomial]:
        """What adding a monomial would add, in order."""
        parts = (part for end in range(1, len(monomial) + 1) for part in (monomial[end - 1 : end], monomial[:end]))
        return [part for part in dict.fromkeys(parts) if part not in self.numbers]

    @staticmethod
    def record_bytes(monomial: Monomial) -> int:
        return monomial[0].nbytes if len(monomial) == 1 else PRODUCT_BYTES

    def add(self, monomial: Monomial) -> None:
        for part in self.lacking(monomial):
            self.terms.append(part[0] if len(part) == 1 else Product(self.numbers[part[:-1]], self.numbers[part[-1:]]))
            self.numbers[part] = len(self.terms)


class Values:
    """Monomials on a fixed set of rows, as the runtime computes them, and scaled so that `ONE` is 1."""

    def __init__(self, x: NDArray[np.float32]) -> None:
        self._x = np.asfortranarray(x)
        self._known: dict[Monomial, NDArray[np.int8]] = {(): np.full(len(x), ONE, np.int8)}

    def __call__(self, monomials: Sequence[Monomial]) -> Matrix:
        values = np.array([self._of(monomial) for monomial in monomials], np.int8).reshape(-1, len(self._x))
        return np.multiply(values, np.float32(1 / ONE), dtype=np.float32)

    def _of(self, monomial: Monomial) -> NDArray[np.int8]:
        if (values := self._known.get(monomial)) is None:
            single = len(monomial) == 1
            values = (
                monomial[0].values(self._x) if single else multiply(self._of(monomial[:-1]), self._of(monomial[-1:]))
            )
            self._known[monomial] = values
        return values
