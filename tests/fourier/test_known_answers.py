"""The worked examples of the paper (Sakthithasan et al.) and the thesis (Nugraha). Their function is our class 1."""

import numpy as np
import pytest

from edgefourier.fourier import Exhaustive, MemoFT, Transformer, Tree, transform

NO, YES = Tree.leaf(0), Tree.leaf(1)
STUMP = Tree.split(3, [YES, NO])  # thesis figure 4.3
EXAMPLE = Tree.split(3, [YES, Tree.split(1, [NO, YES])])  # paper figure 1, thesis figure 3.2


def table(spectrum, *attributes):
    return spectrum.expand(dict.fromkeys(attributes, 2))[..., 1].ravel().tolist()


def path(*tests):
    """The tree that is 1 at the end of these (attribute, value) tests alone."""
    tree = YES
    for attribute, value in reversed(tests):
        tree = Tree.split(attribute, [NO, tree] if value else [tree, NO])
    return tree


@pytest.mark.parametrize("method", ["lazy", "schema", "direct"])
def test_thesis_tables_3_1_and_3_2(method):
    spectrum = Transformer(2, method).won(0, EXAMPLE)
    assert table(spectrum, 1, 2, 3) == [3 / 4, 1 / 4, 0, 0, -1 / 4, 1 / 4, 0, 0]
    assert table(spectrum, 1, 3) == [3 / 4, 1 / 4, -1 / 4, 1 / 4]


def test_paper_equation_3_classifies_010_as_1():
    assert transform(EXAMPLE, 2).scores(np.array([[0, 0, 1, 0]])).tolist() == [[0, 1]]


def test_thesis_energies_by_order():
    spectrum = transform(EXAMPLE, 2)
    assert np.bincount(spectrum.orders, spectrum.coefficients[:, 1] ** 2).tolist() == [0.5625, 0.125, 0.0625]


def test_thesis_theorem_1_a_spectrum_is_the_sum_of_its_sub_trees():
    halves = transform(path((3, 0)), 2) + transform(path((3, 1), (1, 1)), 2)
    assert table(halves, 1, 3) == table(transform(EXAMPLE, 2), 1, 3)


def test_thesis_figure_4_4_s_adjustment_is_the_spectrum_of_the_changed_inputs():
    memo = MemoFT(2)
    before = memo.transform(STUMP)
    assert table(memo.adjust(before, STUMP, EXAMPLE) - before, 1, 3) == [1 / 4, -1 / 4, -1 / 4, 1 / 4]


def test_thesis_table_4_2_and_its_adjustment_in_figure_4_4():
    memo = MemoFT(2)
    before = memo.transform(STUMP)
    assert table(before, 1, 3) == [1 / 2, 1 / 2, 0, 0]
    assert table(memo.adjust(before, STUMP, EXAMPLE), 1, 3) == [3 / 4, 1 / 4, -1 / 4, 1 / 4]


def test_thesis_figures_4_9_to_4_12():
    first, second, third = path((3, 0), (4, 0)), path((3, 1), (1, 0), (4, 0)), path((3, 1), (1, 1), (2, 0))
    memo = MemoFT(2)
    assert table(memo.transform(first), 3, 4) == [0.25] * 4
    assert table(memo.transform(second), 3, 1, 4) == [0.125] * 4 + [-0.125] * 4
    assert table(memo.transform(third), 3, 1, 2) == [sign / 8 for sign in (1, 1, -1, -1, -1, -1, 1, 1)]
    fourth = memo.adjust(memo.transform(second), second, second.replace([1, 0, 1], path((2, 1))))
    half = [0.1875, 0.0625, -0.0625, 0.0625] * 2
    assert table(fourth, 3, 1, 2, 4) == half + [-coefficient for coefficient in half]


def test_the_key_holds_the_shape_of_thesis_figure_4_6():
    left, inner = Tree.split(1, [NO, YES]), Tree.split(3, [NO, YES])
    tree = Tree.split(0, [left, Tree.split(2, [inner, Tree.split(4, [NO, YES])])])
    assert "".join("1" if size else "0" for _, size in tree.key()) == "11001100100"


@pytest.mark.parametrize(("attributes", "terms"), [(10, 638), (20, 21_700)])
def test_the_schema_method_costs_what_thesis_equation_3_13_says(attributes, terms):
    counter = Exhaustive(2, max_order=5)
    counter.schema(path(*((attribute, 1) for attribute in range(attributes))).replace([0], YES))
    assert counter.evaluations == terms * 2  # the leaves of class 1


def test_decomposition_costs_less_when_sub_trees_test_different_attributes():
    """Thesis Theorem 2, and equation 3.8 for the direct transform."""
    tree = Tree.split(0, [path((1, 0), (2, 0), (3, 0)), path((4, 0), (5, 0), (6, 0))])
    direct, schema, memo = Exhaustive(2), Exhaustive(2), MemoFT(2)
    direct.direct(tree), schema.schema(tree), memo.transform(tree)
    assert memo.evaluations < schema.evaluations < direct.evaluations == 2 ** (2 * 7)
