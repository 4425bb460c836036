import itertools

import numpy as np
import pytest

from edgefourier.fourier import Tree


class Case:
    """A random tree, with every input and the answers of a plain walk down it."""

    classes = 3

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.sizes = dict(enumerate([2] * 7 if seed % 2 else self.random.integers(2, 5, 5).tolist()))
        self.tree = self.grow(5)
        self.inputs = np.array(list(itertools.product(*map(range, self.sizes.values()))))

    def grow(self, depth):
        if depth == 0 or (depth < 4 and self.random.random() < 0.3):
            return Tree.leaf(self.random.integers(self.classes))
        attribute = self.random.integers(len(self.sizes))
        return Tree.split(attribute, [self.grow(depth - 1) for _ in range(self.sizes[attribute])])

    def changed(self, tree):
        """The tree with one sub-tree replaced."""
        node, path = tree, []
        while node.children and self.random.random() < 0.9:
            path.append(self.random.integers(len(node.children)))
            node = node.children[path[-1]]
        return tree.replace(path, self.grow(2))

    def indicators(self, tree):
        labels = []
        for row in self.inputs:
            node = tree
            while node.children:
                node = node.children[row[node.attribute]]
            labels.append(node.label)
        return np.eye(self.classes)[labels]

    def fft(self, tree, max_order=None):
        shape = tuple(self.sizes.values())
        table = np.fft.fftn(self.indicators(tree).reshape(*shape, -1), axes=range(len(shape)), norm="forward")
        if max_order is not None:
            table[np.count_nonzero(np.indices(shape), axis=0) > max_order] = 0
        return table


@pytest.fixture(params=range(12))
def case(request):
    return Case(request.param)


@pytest.fixture(scope="session")
def chain():
    """3,000 splits deep, each on a new attribute. Its full spectrum has 2^3000 terms."""
    tree = Tree.leaf(0)
    for attribute in reversed(range(3000)):
        tree = Tree.split(attribute, [Tree.leaf(attribute % 2), tree])
    return tree
