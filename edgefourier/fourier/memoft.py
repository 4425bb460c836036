"""memoFT: a tree's spectrum from the spectra of its sub-trees, which are remembered.

After Nugraha, "Optimizing the Computation of the Fourier Spectrum from Decision Trees" (2015), with two extensions
that it proposes: splits with any number of children, and one cache for all trees. The thesis splits a tree only where
both children split again; here every split is a decomposition point.
"""

from bisect import insort
from collections import OrderedDict
from collections.abc import Collection, Sequence
from functools import cache
from itertools import compress, count

import numpy as np

from edgefourier.fourier.spectrum import NEGLIGIBLE, Coefficients, Spectrum, Term, basis_table
from edgefourier.fourier.tree import Tree, merge_sizes

MAX_TERMS = 4096
"""A path of d splits can have 2^d terms, so by default each sub-tree keeps only this many, the strongest."""

MAX_DEPTH = 40
"""A split this deep moves no coefficient by more than 2^-40, and is ignored. This also bounds the recursion."""

CACHE_BYTES = 1 << 21


def transform(tree: Tree, classes: int, max_order: int | None = None, max_terms: int | None = MAX_TERMS) -> Spectrum:
    """The spectrum of `tree`, up to `max_order`. It is exact unless a sub-tree has more than `max_terms` terms."""
    return MemoFT(classes, max_order, max_terms).transform(tree)


class MemoFT:
    """Transforms trees, and keeps the most recently used sub-tree spectra within `cache_bytes`.

    The cache is keyed by sub-tree, and trees are equal when their pre-order keys are. So a sub-tree is found again
    wherever it hangs, in whichever tree, and after its own tree was regrown.
    """

    def __init__(
        self,
        classes: int,
        max_order: int | None = None,
        max_terms: int | None = MAX_TERMS,
        cache_bytes: int = CACHE_BYTES,
    ) -> None:
        self.classes = classes
        self.max_order = max_order
        self.max_terms = max_terms
        self.cache_bytes = cache_bytes
        self.evaluations = 0  # basis values used so far: at each split, one per child for each term considered
        self.nbytes = 0  # the cache's spectra and keys, as stored flat
        self._cache: OrderedDict[Tree, tuple[Spectrum, int]] = OrderedDict()

    def transform(self, tree: Tree) -> Spectrum:
        """Lazy evaluation: the spectrum of a whole tree. Only the splits above something new are computed."""
        return self._spectrum(tree.cut(MAX_DEPTH))

    def adjust(self, spectrum: Spectrum, old: Tree, new: Tree) -> Spectrum:
        """Eager evaluation: the spectrum of `new`, from that of `old` and the places where they differ (Theorem 3)."""
        adjusted = spectrum + self._difference(old.cut(MAX_DEPTH), new.cut(MAX_DEPTH))
        return adjusted.strongest(self.max_terms or len(adjusted))

    def _spectrum(self, tree: Tree) -> Spectrum:
        if not tree.children:
            return _constant(tree.label, self.classes)
        if remembered := self._cache.get(tree):
            self._cache.move_to_end(tree)
            return remembered[0]
        children = [self._spectrum(child) for child in tree.children]
        if not children[0].sizes and children.count(children[0]) == len(children):
            return children[0]  # every leaf has the same class, as is common in an unpruned tree
        spectrum = self._join(tree.attribute, children)
        nbytes = spectrum.nbytes + 4 * tree.nodes
        self._cache[tree] = spectrum, nbytes
        self.nbytes += nbytes
        while self.nbytes > self.cache_bytes:
            _, (_, freed) = self._cache.popitem(last=False)
            self.nbytes -= freed
        return spectrum

    def _difference(self, old: Tree, new: Tree) -> Spectrum:
        if old == new:
            return Spectrum((), np.zeros((0, self.classes)), {})
        if old.children and (old.attribute, len(old.children)) == (new.attribute, len(new.children)):
            return self._join(new.attribute, [*map(self._difference, old.children, new.children)])
        return self._spectrum(new) - self._spectrum(old)

    def _join(self, attribute: int, children: Sequence[Spectrum]) -> Spectrum:
        """The spectrum of a split: the sum of each child's, confined to its value of the attribute (Theorem 1).

        For each term of any child, that is one DFT across the children. Frequency 0 leaves the term as it is, and
        each other frequency adds the attribute to it. No term is visited that no child has, which is the saving of
        Theorem 2.
        """
        size = len(children)
        sizes = merge_sizes([{attribute: size}, *(child.sizes for child in children)])
        below, by_value = _align(children)
        by_frequency = (_forward(size) @ by_value.reshape(size, -1)).reshape(by_value.shape)

        energies = np.vecdot(by_frequency, by_frequency).real
        self.evaluations += size * energies.size
        if self.max_order is not None and len(sizes) > self.max_order:
            (full,) = (np.fromiter(map(len, below), np.intp, len(below)) == self.max_order).nonzero()
            energies[1:, full] = 0
            self.evaluations -= size * (size - 1) * len(full)
        keep = energies > NEGLIGIBLE**2
        if self.max_terms and keep.size > self.max_terms:
            keep.flat[np.argsort(-energies, axis=None, kind="stable")[self.max_terms :]] = False

        unchanged, *extended = keep.tolist()
        terms = list(compress(below, unchanged))
        for frequency, kept in enumerate(extended, 1):
            pair = attribute, frequency
            for term in compress(below, kept):
                longer = [*term]
                insort(longer, pair)
                terms.append(tuple(longer))
        return Spectrum(tuple(terms), by_frequency.reshape(-1, self.classes).compress(keep.ravel(), axis=0), sizes)


def _align(spectra: Sequence[Spectrum]) -> tuple[Collection[Term], Coefficients]:
    """The terms of any of the spectra, and their coefficients as spectra x terms x classes."""
    first, *others = spectra
    places = dict(zip(first.terms, count()))
    rows = [[places.setdefault(term, len(places)) for term in other.terms] for other in others]
    dtype = np.result_type(*[spectrum.coefficients for spectrum in spectra])
    table = np.zeros((len(spectra), len(places), first.classes), dtype)
    table[0, : len(first)] = first.coefficients
    for number, (where, other) in enumerate(zip(rows, others, strict=True), 1):
        table[number][where] = other.coefficients
    return places, table


@cache
def _forward(size: int) -> Coefficients:
    return basis_table(size).conj() / size


@cache
def _constant(label: int, classes: int) -> Spectrum:
    if label >= classes:
        raise ValueError(f"a leaf has class {label}, but the classes are 0 to {classes - 1}")
    coefficients = np.eye(1, classes, label)
    coefficients.flags.writeable = False
    return Spectrum(((),), coefficients, {})
