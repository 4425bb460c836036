import pickle

import numpy as np
import pytest
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
    parametrize_with_checks,
)
from users import machine, machine_model, steps

import edgefourier
from edgefourier.sklearn import PackedClassifier, WindowClassifier


@parametrize_with_checks([PackedClassifier()])
@pytest.mark.slow
def test_scikit_learns_checks(estimator, check):
    check(estimator)


class RepeatingClassifier(WindowClassifier):
    def _rows(self, X, reset=False):
        windows = super()._rows(X, reset)
        return np.repeat(windows, 4 if windows.shape[1] < 4 else 1, axis=1)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_the_window_classifier_fails_only_the_checks_whose_windows_are_too_short():
    def failures(estimator):
        return [each for each in check_estimator(estimator, on_fail=None) if each["status"] == "failed"]

    short = [each["exception"].__cause__ or each["exception"] for each in failures(WindowClassifier())]
    assert 0 < len(short) <= 25 and all("must be from 4" in str(error) for error in short)
    assert ["lack a reading at their start" in str(each["exception"]) for each in failures(RepeatingClassifier())] == [
        True
    ] * 2


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("PackedClassifier", PackedClassifier())


def test_fit_packs_predict_is_stateless_and_partial_fit_is_feedback():
    rows, later = machine(), machine(1000, seed=1)
    classifier = PackedClassifier(label_every=5).fit(rows.drop(columns="state"), rows.state)
    assert classifier.model_ == machine_model()
    for regime in later[:500], later[500:]:
        x, y = regime.drop(columns="state"), regime.state
        classifier.partial_fit(x[:50], y[:50])
        state = classifier.device_.save()
        assert classifier.score(x[50:], y[50:]) > 0.9 and classifier.device_.save() == state
        assert (pickle.loads(pickle.dumps(classifier)).predict_proba(x) == classifier.predict_proba(x)).all()


def test_classes_keep_scikit_learns_order_and_type():
    rows = steps(["9", "10", "100"])
    x, y = rows[["level"]].to_numpy(), rows.label.to_numpy()
    classifier = PackedClassifier().fit(x, y)
    assert classifier.classes_.tolist() == ["10", "100", "9"] and classifier.model_.classes == (9, 10, 100)
    assert (
        classifier.predict(x).tolist() == classifier.classes_[classifier.predict_proba(x).argmax(1)].tolist() == list(y)
    )


def test_a_column_that_counts_up_is_still_an_input():
    x = np.column_stack([np.arange(200), np.ones(200)])
    assert PackedClassifier(label_every=0).fit(x, x[:, 0] >= 100).model_.summary.inputs[0] == "x0"


def test_an_input_may_be_called_label():
    rows = steps(["a", "b"], 100)
    x = rows[["level"]].rename(columns={"level": "Label"})
    assert PackedClassifier().fit(x, rows.label.to_numpy()).score(x, rows.label) == 1


def test_labels_that_a_model_cannot_hold_are_refused():
    rows = steps(["EU", "NA", "US"], 60)
    with pytest.raises(edgefourier.EdgefourierError, match="reads as missing"):
        PackedClassifier().fit(rows[["level"]], rows.label)
    with pytest.raises(edgefourier.EdgefourierError, match="classes must be those of the first rows"):
        PackedClassifier().partial_fit([[0], [1]], [0, 1], classes=[0, 1, 2])
    with pytest.raises(edgefourier.EdgefourierError, match="label 2 is not in classes_"):
        PackedClassifier().partial_fit([[0], [1]], [0, 1]).partial_fit([[0]], [2])
