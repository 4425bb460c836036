"""An ordered list of terms, built from products of factors."""

from edgefourier.model import Factor, Product, Term
from edgefourier.model.terms import PRODUCT_BYTES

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

    def record_bytes(self, monomial: Monomial) -> int:
        return monomial[0].nbytes if len(monomial) == 1 else PRODUCT_BYTES

    def add(self, monomial: Monomial) -> None:
        for part in self.lacking(monomial):
            self.terms.append(part[0] if len(part) == 1 else Product(self.numbers[part[:-1]], self.numbers[part[-1:]]))
            self.numbers[part] = len(self.terms)
