"""The Fourier spectrum of a classifier, and its algebra.

An attribute with n values has the basis functions exp(2 pi i frequency value / n), and a term is a product of such
functions of distinct attributes. A spectrum is scaled like `numpy.fft.fftn(..., norm="forward")`. Over binary
attributes this is the real Walsh basis: a term is -1 where an odd number of its attributes are 1, and else +1.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.fourier.tree import Rows, merge_sizes

Term = tuple[tuple[int, int], ...]
"""(attribute, frequency) pairs, sorted, with no frequency of 0. Their number is the term's order."""

Coefficients = NDArray[Any]  # float64 or complex128

NEGLIGIBLE = 1e-14
"""A coefficient below this is what rounding leaves of a zero."""

_BASIS_CELLS = 1 << 20  # the inverse transform holds this many basis values at a time


@cache
def basis_table(size: int) -> Coefficients:
    """The basis functions of an attribute with `size` values, as `table[frequency, value]`."""
    turns = np.outer(np.arange(size), np.arange(size)) % size / size
    table: Coefficients = np.cos(2 * np.pi * turns) if size == 2 else np.exp(2j * np.pi * turns)
    table.flags.writeable = False
    return table


@dataclass(frozen=True, slots=True, eq=False)
class Spectrum:
    """The non-zero Fourier coefficients of each class's indicator function. Treat the arrays as read-only."""

    terms: tuple[Term, ...]  # distinct
    coefficients: Coefficients  # terms x classes; real if every size is 2, else complex
    sizes: Mapping[int, int]  # the number of values of each attribute in the terms

    @staticmethod
    def collect(terms: Iterable[Term], coefficients: Coefficients, sizes: Mapping[int, int]) -> "Spectrum":
        """The spectrum in which repeated terms are summed, and those that cancel are left out."""
        places: dict[Term, int] = {}
        rows = [places.setdefault(term, len(places)) for term in terms]
        sums = np.zeros((len(places), coefficients.shape[1]), coefficients.dtype)
        np.add.at(sums, np.array(rows, np.intp), coefficients)
        return Spectrum(tuple(places), sums, sizes).select(np.abs(sums).max(axis=1) > NEGLIGIBLE)

    @property
    def classes(self) -> int:
        return int(self.coefficients.shape[1])

    @property
    def orders(self) -> NDArray[np.intp]:
        """The order of each term."""
        return np.fromiter(map(len, self.terms), np.intp, len(self.terms))

    @property
    def energies(self) -> NDArray[np.float64]:
        """The energy of each term: its squared magnitude, summed over the classes."""
        energies: NDArray[np.float64] = (np.abs(self.coefficients) ** 2).sum(axis=1)
        return energies

    @property
    def nbytes(self) -> int:
        """The size when stored flat: the coefficients, and 4 bytes for each term's order and each of its pairs."""
        return self.coefficients.nbytes + 4 * (len(self.terms) + sum(map(len, self.terms)))

    def __len__(self) -> int:
        return len(self.terms)

    def __add__(self, other: "Spectrum") -> "Spectrum":
        """The spectrum of the sum. Each side may be local to its own attributes: it is zero on the other's terms."""
        return Spectrum.collect(
            self.terms + other.terms,
            np.concatenate([self.coefficients, other.coefficients]),
            merge_sizes([self.sizes, other.sizes]),
        )

    def __sub__(self, other: "Spectrum") -> "Spectrum":
        return self + other * -1

    def __mul__(self, factor: float) -> "Spectrum":
        return Spectrum(self.terms, self.coefficients * factor, self.sizes)

    __rmul__ = __mul__

    def coefficient(self, term: Term) -> Coefficients:
        """The coefficient of one term for each class, which is zero if the term is absent."""
        return self.coefficients[self.terms.index(term)] if term in self.terms else np.zeros(self.classes)

    def expand(self, sizes: Mapping[int, int]) -> Coefficients:
        """The dense table over the attributes of `sizes`, in its order: an axis for each, then one for the classes.

        They must include the spectrum's own. The others get frequency 0 in every term, and no coefficient changes
        (Sakthithasan et al., section IV-D). Sparse terms leave out a frequency of 0, so addition needs no expansion.
        """
        if len(merge_sizes([sizes, self.sizes])) > len(sizes):
            raise ValueError("a spectrum can only be expanded to attributes that include its own")
        table = np.zeros((*sizes.values(), self.classes), self.coefficients.dtype)
        for frequencies, coefficient in zip(map(dict, self.terms), self.coefficients, strict=True):
            table[tuple(frequencies.get(attribute, 0) for attribute in sizes)] = coefficient
        return table

    def select(self, keep: NDArray[np.bool_]) -> "Spectrum":
        """Only the terms where `keep` is true."""
        if keep.all():
            return self
        terms = tuple(term for term, kept in zip(self.terms, keep.tolist(), strict=True) if kept)
        return Spectrum(terms, self.coefficients[keep], self.sizes)

    def energy_by_order(self) -> NDArray[np.float64]:
        """The energy of order 0, 1, ... up to the highest present. For a whole tree they sum to 1."""
        return np.bincount(self.orders, self.energies, minlength=1).astype(np.float64)

    def up_to_order(self, max_order: int) -> "Spectrum":
        return self.select(self.orders <= max_order)

    def strongest(self, count: int) -> "Spectrum":
        """The `count` terms with the most energy."""
        if len(self) <= count:
            return self
        keep = np.zeros(len(self), np.bool_)
        keep[np.argsort(-self.energies, kind="stable")[:count]] = True
        return self.select(keep)

    def threshold(self, energy: float) -> "Spectrum":
        """The fewest orders, from 0 up, that hold the share `energy` of a tree's total; all, if they hold less.

        The total energy of a 0/1 function is its constant coefficient (Sakthithasan et al., Theorem 1), so it is known
        even if high orders were never computed. That is not so for a weighted sum: threshold before adding.
        """
        total = self.coefficient(()).real.sum()
        return self.up_to_order(int(np.searchsorted(np.cumsum(self.energy_by_order()), energy * total - 1e-12)))

    def scores(self, rows: Rows) -> NDArray[np.float64]:
        """The inverse transform, rows x classes. For a tree's full spectrum: 1 for the tree's class, else 0."""
        pairs = sorted({pair for term in self.terms for pair in term})
        place = {pair: number for number, pair in enumerate(pairs, 1)}
        order = max(map(len, self.terms), default=0) or 1
        # Factor 0 is the constant 1, which pads every term to the same order.
        padded = [[place[pair] for pair in term] + [0] * (order - len(term)) for term in self.terms]
        first, *others = np.array(padded, np.intp).reshape(len(self), order).T
        scores = np.empty((len(rows), self.classes))
        step = _BASIS_CELLS // max(len(self), len(pairs), 1) + 1
        for start in range(0, len(rows), step):
            here = np.arange(start, min(start + step, len(rows)))
            factors = np.ones((1 + len(pairs), len(here)), self.coefficients.dtype)
            for number, (attribute, frequency) in enumerate(pairs, 1):
                factors[number] = basis_table(self.sizes[attribute])[frequency].take(rows[here, attribute])
            basis = factors[first]
            for numbers in others:
                basis *= factors[numbers]
            scores[here] = (basis.T @ self.coefficients).real
        return scores

    def predict(self, rows: Rows) -> NDArray[np.intp]:
        """The class with the highest score for each row."""
        labels: NDArray[np.intp] = self.scores(rows).argmax(axis=1)
        return labels

    def walsh(self) -> tuple["Spectrum", tuple[tuple[int, int], ...]]:
        """The same function as a real spectrum over binary predicates, and the (attribute, value) of each predicate.

        Attribute p of the result is 1 where `attribute == value` for predicate p. A binary attribute needs only the
        value 1. No term's order changes.
        """
        used = sorted({attribute for term in self.terms for attribute, _ in term})
        spectrum = self
        for attribute in used:
            if self.sizes[attribute] > 2:
                spectrum = spectrum._by_value(attribute)
        spectrum = Spectrum.collect(spectrum.terms, spectrum.coefficients.real, self.sizes)
        predicates = sorted({pair for term in spectrum.terms for pair in term})
        number = {predicate: number for number, predicate in enumerate(predicates)}
        terms = tuple(tuple((number[pair], 1) for pair in term) for term in spectrum.terms)
        return Spectrum(terms, spectrum.coefficients, dict.fromkeys(number.values(), 2)), tuple(predicates)

    def _by_value(self, attribute: int) -> "Spectrum":
        """Turn one attribute's (attribute, frequency) pairs into (attribute, value) pairs, for `walsh`.

        With s_v = -1 where the attribute is v and +1 elsewhere, any g of mean zero is -sum(g(v) s_v) / 2.
        """
        size = self.sizes[attribute]
        by_frequency: dict[Term, Coefficients] = defaultdict(lambda: np.zeros((size, self.classes), np.complex128))
        untouched = np.ones(len(self), np.bool_)
        for row, term in enumerate(self.terms):
            rest = dict(term)
            if frequency := rest.pop(attribute, 0):
                untouched[row] = False
                by_frequency[tuple(rest.items())][frequency] = self.coefficients[row]
        kept = self.select(untouched)
        terms = [tuple(sorted((*rest, (attribute, value)))) for rest in by_frequency for value in range(size)]
        blocks = [basis_table(size) @ group / -2 for group in by_frequency.values()]
        return Spectrum.collect([*kept.terms, *terms], np.concatenate([kept.coefficients, *blocks]), self.sizes)
