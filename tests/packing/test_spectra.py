import numpy as np
import pytest

from edgefourier.fourier import Tree, transform
from edgefourier.learning import Attributes, Concept, Pool, choose_bins
from edgefourier.logs.schema import Block, Input, Schema
from edgefourier.model import encode
from edgefourier.packing.budget import Budget
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.spectra import Spectra
from edgefourier.runtime import Runtime


@pytest.mark.parametrize("classes", [2, 3])
def test_a_tree_with_a_many_way_split_packs_exactly(classes):
    random = np.random.default_rng(0)
    schema = Schema((Input("mode", tuple("abcd")), Input("heat")), "label", tuple("xyz"[:classes]))
    x = np.column_stack([random.integers(4, size=2000), random.normal(size=2000)]).astype(np.float32)
    x[random.random(x.shape) < 0.1] = np.nan
    bins = choose_bins(schema, Block(x, np.zeros(2000, np.int32)))
    attributes = Attributes(bins)
    rows = attributes.rows(x)
    mode = len(bins.predicates)
    branches = (
        Tree.split(mode - 1 - 3 * value, map(Tree.leaf, [value % classes, (value + 1) % classes]))
        for value in range(len(attributes.categories(mode)) + 1)
    )
    tree = Tree.split(mode, branches)
    assert len(tree.children) > 2
    pool = Pool((Concept(transform(tree, classes), 1, (), 1.0, 1.0),))
    model = Spectra(Budget(schema, 4096, 4096), bins, pool).model(Recipe())
    assert Runtime(encode(model)).predict(x).labels.tolist() == tree.predict(rows).tolist()
