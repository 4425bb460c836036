"""The two transforms that compute every term over a tree's attributes: the direct DFT and the schema method.

Both are localised (Sakthithasan et al., section IV-D): an attribute that the tree does not test is in no term.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.fourier.spectrum import NEGLIGIBLE, Coefficients, Spectrum, Term, basis_table
from edgefourier.fourier.tree import Tree

_MAX_CELLS = 1 << 24  # the most numbers in the table of coefficients, or of inputs
_MAX_EVALUATIONS = 1 << 33
_BLOCK_CELLS = 1 << 20  # the basis values to hold at a time
_WILDCARD = -1


@dataclass
class Exhaustive:
    """Transforms trees term by term. A tree that would take more than seconds is refused."""

    classes: int
    max_order: int | None = None
    evaluations: int = 0  # basis values used so far: one for each term at each input or schema

    def direct(self, tree: Tree) -> Spectrum:
        """The paper's equation 1: each coefficient is a sum over every input."""
        sizes = dict(sorted(tree.sizes().items()))
        count = math.prod(sizes.values())
        terms_by_order = self._count_terms(sizes, count)
        inputs = np.indices(tuple(sizes.values()), np.int16).reshape(len(sizes), count)
        column = {attribute: number for number, attribute in enumerate(sizes)}
        local = Tree.from_key(tuple((column[number] if size else number, size) for number, size in tree.key()))
        return _sum(sizes, terms_by_order, inputs, local.predict(inputs.T), np.full(count, 1 / count), self.classes)

    def schema(self, tree: Tree) -> Spectrum:
        """The paper's Theorem 2: each coefficient is a sum over the leaves.

        A leaf's schema is its path, with a wildcard for each other attribute. Its share of a term is zero if the term
        has an attribute that is a wildcard, and else the basis function at the path times the leaf's share of inputs.
        As the thesis skips the leaves of class 0, this skips those of the commonest class: the indicators sum to 1.
        """
        sizes = dict(sorted(tree.sizes().items()))
        leaves = Counter(node.label for node in tree.walk() if not node.children)
        [(skipped, count)] = leaves.most_common(1)
        terms_by_order = self._count_terms(sizes, leaves.total() - count)
        schemata, labels, shares = _schemata(tree, sizes)
        rest = labels != skipped
        labels -= labels > skipped
        others = _sum(sizes, terms_by_order, schemata[:, rest], labels[rest], shares[rest], self.classes - 1)
        remainder = (others.orders == 0) - others.coefficients.sum(axis=1)
        return Spectrum(others.terms, np.insert(others.coefficients, skipped, remainder, axis=1), sizes)

    def _count_terms(self, sizes: Mapping[int, int], schemata: int) -> list[list[int]]:
        """`counts[order][n]` is the number of terms of that order over the first n attributes."""
        counts = [[1] * (len(sizes) + 1)]
        terms = 1
        for _ in range(len(sizes) if self.max_order is None else min(self.max_order, len(sizes))):
            row = [0]
            for size, shorter in zip(sizes.values(), counts[-1], strict=False):
                row.append(row[-1] + shorter * (size - 1))
            counts.append(row)
            terms += row[-1]
            if terms > _MAX_CELLS:
                break
        if max(terms * self.classes, schemata * len(sizes)) > _MAX_CELLS or terms * schemata > _MAX_EVALUATIONS:
            raise EdgefourierError(
                f"a tree over {len(sizes)} attributes is too large to transform term by term; "
                "use memoFT (the lazy transform) or a lower order cut-off"
            )
        self.evaluations += terms * schemata
        return counts


def _schemata(tree: Tree, sizes: Mapping[int, int]) -> tuple[NDArray[np.int16], NDArray[np.intp], NDArray[np.float64]]:
    """Each leaf's schema, as attributes x leaves; its class; and its share of the inputs."""
    column = {attribute: number for number, attribute in enumerate(sizes)}
    schemata, labels, shares = [], [], []
    stack = [(tree, [_WILDCARD] * len(sizes), 1.0)]
    while stack:
        node, schema, share = stack.pop()
        if not node.children:
            schemata.append(schema)
            labels.append(node.label)
            shares.append(share)
        for value, child in enumerate(node.children):
            narrower = schema.copy()
            narrower[column[node.attribute]] = value
            stack.append((child, narrower, share / len(node.children)))
    return np.array(schemata, np.int16).T, np.array(labels), np.array(shares)


def _sum(
    sizes: Mapping[int, int],
    counts: list[list[int]],
    schemata: NDArray[np.int16],
    labels: NDArray[np.intp],
    shares: NDArray[np.float64],
    classes: int,
) -> Spectrum:
    """Sum every term's basis function over `schemata`, which is attributes x schemata.

    The terms of an order are listed by their last pair. Those that end in one pair extend the first so many terms
    of the order below, so each run is one array product, and the highest order's basis is never stored.
    """
    pairs = [(attribute, frequency) for attribute, size in sizes.items() for frequency in range(1, size)]
    columns = [column for column, size in enumerate(sizes.values()) for _ in range(1, size)]
    starts = [np.cumsum([0, *(below[column] for column in columns)]).tolist() for below in counts[:-1]]
    dtype = np.float64 if len(pairs) == len(sizes) else np.complex128
    # The appended 0 is what a wildcard picks.
    tables = [np.append(basis_table(sizes[attribute])[frequency].conj(), 0) for attribute, frequency in pairs]
    sums: list[Coefficients] = [np.zeros((row[-1], classes), dtype) for row in counts]
    step = _BLOCK_CELLS // max((row[-1] for row in counts[:-1]), default=1) + 1
    for first in range(0, len(labels), step):
        block = slice(first, first + step)
        weights = np.eye(classes)[labels[block]] * shares[block, None]
        factors = [table[schemata[column, block]] for table, column in zip(tables, columns, strict=True)]
        sums[0] += weights.sum(axis=0)
        basis = np.ones((1, len(weights)), dtype)
        for order, bounds in enumerate(starts, 1):
            runs = zip(factors, bounds, bounds[1:], strict=False)
            if order < len(starts):
                basis = np.concatenate([basis[: stop - start] * factor for factor, start, stop in runs])
                sums[order] += basis @ weights
            else:
                for factor, start, stop in runs:
                    sums[order][start:stop] += basis[: stop - start] @ (factor[:, None] * weights)
    kept = [np.flatnonzero(np.abs(table) @ np.ones(classes) > NEGLIGIBLE) for table in sums]
    kept[0] = np.arange(1)  # the constant term, even where it is 0
    terms = [term for order, numbers in enumerate(kept) for term in _terms(numbers, pairs, starts[:order])]
    coefficients = np.concatenate([table[numbers] for table, numbers in zip(sums, kept, strict=True)])
    return Spectrum(tuple(terms), coefficients, sizes)


def _terms(numbers: NDArray[np.intp], pairs: list[tuple[int, int]], starts: list[list[int]]) -> list[Term]:
    """The terms at these places in the list of order `len(starts)`, given where each run starts in each order."""
    places = np.empty((len(numbers), len(starts)), np.intp)
    for position, bounds in reversed(list(enumerate(starts))):
        places[:, position] = np.searchsorted(bounds, numbers, side="right") - 1
        numbers = numbers - np.take(bounds, places[:, position])
    return [tuple(map(pairs.__getitem__, row)) for row in places.tolist()]
