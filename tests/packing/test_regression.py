import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from edgefourier.packing.regression import Targets, fit_discriminant, fit_softmax


def problem(classes):
    random = np.random.default_rng(classes)
    y = random.integers(classes, size=900).astype(np.int32)
    x = random.normal(size=(900, 5)) @ random.normal(size=(5, 5)) / 2 + random.normal(size=(classes, 5))[y] / 2
    return x, np.vstack([np.ones(900), x.T]).astype(np.float32), Targets.of(y, classes)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_softmax_agrees_with_scikit_learn(classes):
    x, values, targets = problem(classes)
    peer = LogisticRegression(C=1 / 20, tol=1e-8, max_iter=1000).fit(x, targets.y)
    assert fit_softmax(values, targets, 20)[:, 1:] == pytest.approx(peer.coef_, abs=0.04)


def test_the_discriminant_agrees_with_scikit_learn():
    x, values, targets = problem(5)
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(x, targets.y)
    assert np.mean((fit_discriminant(values, targets, 0) @ values).argmax(axis=0) == peer.predict(x)) > 0.99


def test_thinning_keeps_a_rare_class_and_its_share_of_the_mass():
    y = (np.arange(50_000) % 1000 == 7).astype(np.int32)
    rows, thinned = Targets.of(y, 2).thinned(1000)
    assert (y[rows].sum(), len(rows)) == (50, 1049)
    assert thinned.mean(thinned.y) == pytest.approx(0.001)
