import numpy as np
import pytest
from numpy.testing import assert_allclose

from edgefourier.fourier import Tree, transform

NO, YES = Tree.leaf(0), Tree.leaf(1)


def test_a_tree_equals_its_full_spectrum_on_every_input(case):
    spectrum = transform(case.tree, case.classes)
    assert_allclose(spectrum.scores(case.inputs), case.indicators(case.tree), atol=1e-12)
    assert (spectrum.predict(case.inputs) == case.tree.predict(case.inputs)).all()


def test_only_many_way_splits_make_a_spectrum_complex(case):
    spectrum = transform(case.tree, case.classes)
    assert np.iscomplexobj(spectrum.coefficients) == (max(case.tree.sizes().values()) > 2)


def test_many_boolean_rows_are_scored_in_blocks():
    rows = np.random.default_rng(0).random((600_000, 2)) < 0.5
    spectrum = transform(Tree.split(0, [NO, Tree.split(1, [NO, YES])]), 2)
    assert (spectrum.scores(rows)[:, 1] == rows.all(axis=1)).all()


def test_spectra_over_different_attributes_add_as_their_functions_do(case):
    other = case.grow(2)
    total = 0.7 * transform(case.tree, case.classes) + transform(other, case.classes) * 0.2
    assert_allclose(total.expand(case.sizes), 0.7 * case.fft(case.tree) + 0.2 * case.fft(other), atol=1e-12)


def test_terms_that_cancel_are_dropped(case):
    nothing = transform(case.tree, case.classes) - transform(case.tree, case.classes)
    assert (len(nothing), nothing.nbytes) == (0, 0)
    assert not nothing.scores(case.inputs).any()


def test_spectra_must_agree_on_an_attribute_s_size():
    with pytest.raises(ValueError, match="both 2 and 3"):
        transform(Tree.split(0, [NO, YES]), 2) + transform(Tree.split(0, [NO, YES, NO]), 2)


def test_expansion_cannot_drop_an_attribute():
    with pytest.raises(ValueError, match="include its own"):
        transform(Tree.split(0, [NO, YES]), 2).expand({1: 2})


def test_a_class_s_total_energy_is_its_constant_coefficient(case):
    spectrum = transform(case.tree, case.classes)
    assert_allclose((np.abs(spectrum.coefficients) ** 2).sum(axis=0), spectrum.coefficient(()), atol=1e-12)


@pytest.mark.parametrize("energy", [0.3, 0.8, 0.95, 1.0])
def test_thresholding_keeps_the_fewest_orders_that_hold_the_energy(case, energy):
    order = next(k for k in range(8) if (np.abs(case.fft(case.tree, k)) ** 2).sum() >= energy - 1e-12)
    kept = transform(case.tree, case.classes).threshold(energy)
    assert_allclose(kept.expand(case.sizes), case.fft(case.tree, order), atol=1e-12)


def test_thresholding_counts_the_energy_of_orders_never_computed():
    parity = Tree.split(0, [Tree.split(1, [NO, YES]), Tree.split(1, [YES, NO])])
    cut = transform(Tree.split(2, [parity, NO]), 2, max_order=1)
    assert cut.energy_by_order().tolist() == [0.625, 0.125]
    assert len(cut.threshold(0.7)) == 2  # order 0 holds 83% of what was computed, but 62.5% of the total


def test_the_strongest_terms_hold_the_most_energy(case):
    energies = np.sort((np.abs(case.fft(case.tree)) ** 2).sum(axis=-1), axis=None)
    assert transform(case.tree, case.classes).strongest(5).energies.sum() == pytest.approx(energies[-5:].sum())


@pytest.mark.parametrize("max_order", [2, None])
def test_walsh_terms_over_predicates_give_the_same_scores(case, max_order):
    spectrum = transform(case.tree, case.classes, max_order)
    walsh, predicates = spectrum.walsh()
    truths = np.transpose([case.inputs[:, attribute] == value for attribute, value in predicates])
    assert np.isrealobj(walsh.coefficients)
    assert all(list(term) == sorted(term) for term in walsh.terms)
    assert walsh.orders.max() == spectrum.orders.max()
    assert_allclose(walsh.scores(truths), spectrum.scores(case.inputs), atol=1e-12)
