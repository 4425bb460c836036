import pickle

import numpy as np
import pytest

from edgefourier.fourier import Tree

NO, YES = Tree.leaf(0), Tree.leaf(1)


def test_predicts_as_a_walk_from_the_root_does(case):
    assert (case.tree.predict(case.inputs) == case.indicators(case.tree).argmax(axis=1)).all()


def test_a_tree_rebuilt_from_its_key_is_the_same_value(case):
    copy = Tree.from_key(case.tree.key())
    assert copy is not case.tree
    assert {case.tree: "found"}[copy] == "found"


def test_trees_of_one_shape_differ_by_attribute_and_by_leaf():
    trees = [Tree.split(0, [NO, YES]), Tree.split(1, [NO, YES]), Tree.split(0, [YES, NO])]
    assert len(set(trees)) == len({tree.key() for tree in trees}) == 3


def test_replacing_a_sub_tree_shares_the_rest():
    left = Tree.split(1, [NO, YES])
    grown = Tree.split(0, [left, Tree.split(2, [YES, NO])]).replace([1, 0], Tree.split(3, [NO, YES]))
    assert grown.children[0] is left
    assert grown.children[1] == Tree.split(2, [Tree.split(3, [NO, YES]), NO])


def test_a_second_test_of_an_attribute_is_resolved():
    again = Tree.split(1, [Tree.leaf(2), Tree.split(0, [NO, YES])])
    expected = [Tree.split(1, [Tree.leaf(2), NO]), Tree.split(1, [Tree.leaf(2), YES])]
    assert list(Tree.split(0, [again, again]).children) == expected


def test_a_deep_tree_needs_no_recursion(chain):
    assert pickle.loads(pickle.dumps(chain)) == chain
    assert chain.predict(1 - np.eye(3000, dtype=np.int8)[2997:]).tolist() == [1, 0, 1]
    assert chain.replace([1] * 3000, YES) != chain
    assert chain.given(2999, 0).depth == 2999


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Tree.leaf(-1), "numbered from 0"),
        (lambda: Tree.split(0, [NO]), "two or more"),
        (lambda: Tree.split(0, [NO, YES]).predict(np.array([[2]])), "outside 0 to 1"),
        (lambda: Tree.split(0, [Tree.split(1, [NO, YES]), Tree.split(1, [NO, YES, NO])]).sizes(), "both 2 and 3"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
