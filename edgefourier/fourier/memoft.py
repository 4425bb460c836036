"""memoFT: a tree's spectrum from the spectra of its sub-trees."""

import numpy as np

from edgefourier.fourier.spectrum import Spectrum, basis_table, merge_sizes
from edgefourier.fourier.tree import Tree


def transform(tree: Tree, classes: int, max_order: int | None = None, max_terms: int | None = 4096) -> Spectrum:
    """The spectrum of `tree`, up to `max_order`. It is exact unless a sub-tree has more than `max_terms` terms."""
    done: dict[Tree, Spectrum] = {}
    for node in reversed(list(tree.cut(40).walk())):
        if not node.children:
            done[node] = Spectrum(((),), np.eye(1, classes, node.label), {})
            continue
        size = len(node.children)
        weights = basis_table(size).conj() / size
        terms, blocks = [], []
        for value, child in enumerate(done[child] for child in node.children):
            low = child if max_order is None else child.up_to_order(max_order - 1)
            terms += list(child.terms)
            blocks.append(child.coefficients / size)
            for frequency in range(1, size):
                terms += [tuple(sorted((*term, (node.attribute, frequency)))) for term in low.terms]
                blocks.append(low.coefficients * weights[frequency, value])
        sizes = merge_sizes([{node.attribute: size}, *(done[child].sizes for child in node.children)])
        joined = Spectrum.collect(terms, np.concatenate(blocks), sizes)
        done[node] = joined.strongest(max_terms or len(joined))
    return done[node]
