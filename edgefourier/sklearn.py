"""A packed model as a scikit-learn classifier, or outlier detector."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin
from sklearn.utils import assert_all_finite, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from edgefourier.api import Device, pack
from edgefourier.api.packing import Detector, Method
from edgefourier.api.reading import label_apart
from edgefourier.errors import EdgefourierError
from edgefourier.logs import Table
from edgefourier.logs.cells import Vocabulary, is_missing, spell
from edgefourier.logs.formats.table import open_table
from edgefourier.logs.schema import default_names
from edgefourier.text import listing

__all__ = ["AlarmDetector", "PackedClassifier", "WindowClassifier"]


class PackedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`fit` packs rows that are in time order, `predict` changes nothing, and `partial_fit` is the device's feedback.

    Every numeric column is an input, and NaN is missing. A data frame may also have columns of categories.

    Parameters
    ----------
    max_bytes, max_ram, label_every, burst, delay, mistakes_only, balance, refine, method, detector
        As for `edgefourier.pack`.
    random_state : int, RandomState or None
        The seed.

    Attributes
    ----------
    model_ : edgefourier.Model
        To save or export.
    device_ : edgefourier.Device
        The device that answers and adapts.
    classes_ : ndarray
        The labels, sorted.
    """

    def __init__(
        self,
        *,
        max_bytes: int = 4096,
        max_ram: int = 4096,
        label_every: int = 10,
        burst: int = 1,
        delay: int = 0,
        mistakes_only: bool = False,
        balance: bool = False,
        refine: bool = True,
        method: Method = "ep",
        detector: Detector = "seqdrift2",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.max_bytes = max_bytes
        self.max_ram = max_ram
        self.label_every: int | None = label_every
        self.burst = burst
        self.delay = delay
        self.mistakes_only = mistakes_only
        self.balance = balance
        self.refine = refine
        self.method = method
        self.detector = detector
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Pack a model, and start a device on it.

        Parameters
        ----------
        X : array-like or data frame
            Rows by inputs, in time order.
        y : array-like
            The label of each.

        Returns
        -------
        self
        """
        return self._fit(X, y)

    def _fit(self, X: Any, y: Any, **more: Any) -> Self:
        label = label_apart(getattr(y, "name", None), _names(X))
        rows, y = self._labelled(X, y, reset=True)
        classes = unique_labels(y)
        texts = [spell(value).strip() for value in classes]
        if len(set(texts)) < len(texts) or any(map(is_missing, texts)):
            raise EdgefourierError(f"of the labels {listing(texts)}, one reads as missing or as another; rename it")
        options = self.get_params() | more
        if not isinstance(seed := options.pop("random_state"), Integral):
            seed = check_random_state(seed).randint(2**31)
        self.model_ = pack(rows, y, seed=seed, label=label, categorical=label, numeric=_numeric(rows), **options)
        self.device_ = Device(self.model_)
        self.classes_ = classes
        numbers = Vocabulary(list(map(str, self.model_.classes)))
        self._numbers = np.array([numbers.find(text) for text in texts])  # the model orders classes its own way
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Observe each row in turn and feed back its label. If there is no model yet, pack one from these rows.

        It never adds a class: a label that is not in `classes_` raises, and none of the rows is learnt from.

        Parameters
        ----------
        X : array-like or data frame
            Shaped as for `fit`.
        y : array-like
            The label of each.
        classes : array-like, optional
            All the labels. They must be those that the model is packed from.

        Returns
        -------
        self
        """
        fitted = hasattr(self, "model_")
        if classes is not None and set(classes) != set(self.classes_ if fitted else unique_labels(y)):
            raise EdgefourierError("classes must be those of the first rows: a model has the classes it is packed from")
        if not fitted:
            return self.fit(X, y)
        rows, y = self._labelled(X, y, reset=False)
        if not (among := np.isin(y, self.classes_)).all():
            raise EdgefourierError(
                f"label {y[~among][0]} is not in classes_, and partial_fit cannot add a class, so it has learnt "
                "nothing from these rows; call fit with rows of every class, or teach a spare class through a Device"
            )
        self.device_.replay(rows, y)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Classify rows. No later answer depends on it.

        Parameters
        ----------
        X : array-like or data frame
            Shaped as for `fit`.

        Returns
        -------
        ndarray
            One of `classes_` for each row.
        """
        check_is_fitted(self)
        answers = self.device_.probabilities(self._rows(X)).argmax(axis=1)
        predictions: NDArray[Any] = self.classes_[self._numbers.argsort()[answers]]
        return predictions

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Give each class's probability. No later answer depends on it.

        Parameters
        ----------
        X : array-like or data frame
            Shaped as for `fit`.

        Returns
        -------
        ndarray
            Rows by `classes_`.
        """
        check_is_fitted(self)
        return self.device_.probabilities(self._rows(X))[:, self._numbers]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _rows(self, X: Any, reset: bool = False) -> Any:
        """A frame with names stays a frame, so that the model gets its names and categories."""
        if (names := _names(X)) and all(isinstance(name, str) for name in names):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")

    def _labelled(self, X: Any, y: Any, reset: bool) -> tuple[Any, NDArray[Any]]:
        rows = self._rows(X, reset)
        y = column_or_1d(y, warn=True)
        check_consistent_length(rows, y)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        return rows, y


class WindowClassifier(PackedClassifier):
    """`PackedClassifier` for raw signals. `X` is windows by samples by channels or, for one channel, by samples.

    `hop` is how often the device will answer. It does not say that the windows in `X` overlap: where they do, pass
    `fit` their recordings or wearers as `groups`, so that validation keeps neighbours together.

    It fails those of scikit-learn's estimator checks whose `X` has under four columns, which is about half of them,
    since no window is that short. It passes the others, and once each sample is repeated it passes those too, but for
    the two in which a window begins with a NaN.

    Parameters
    ----------
    hop, rate, max_bytes, max_ram, label_every, balance
        As for `edgefourier.pack`.
    random_state : int, RandomState or None
        The seed.

    Attributes
    ----------
    model_ : edgefourier.Model
        To save or export.
    device_ : edgefourier.Device
        The device that answers and adapts.
    classes_ : ndarray
        The labels, sorted.
    """

    def __init__(
        self,
        *,
        hop: int | None = None,
        rate: float | None = None,
        max_bytes: int = 4096,
        max_ram: int = 4096,
        label_every: int | None = None,
        balance: bool = False,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.hop = hop
        self.rate = rate
        self.max_bytes = max_bytes
        self.max_ram = max_ram
        self.label_every = label_every
        self.balance = balance
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose features, pack a model, and start a device on it.

        Parameters
        ----------
        X : array-like
            Windows by samples by channels or, for one channel, windows by samples.
        y : array-like
            The label of each.
        groups : array-like, optional
            The recording or wearer of each, which validation holds out whole.

        Returns
        -------
        self
        """
        return self._fit(X, y, group=groups)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _rows(self, X: Any, reset: bool = False) -> Any:
        windows = validate_data(self, X, reset=reset, allow_nd=True, ensure_all_finite="allow-nan")
        if windows.ndim > 3:
            raise EdgefourierError(f"X must be windows by samples by channels, not of shape {windows.shape}")
        return np.atleast_3d(windows)


class AlarmDetector(OutlierMixin, BaseEstimator):  # type: ignore[misc]
    """`pack` with `normal=True`, as a novelty detector: `fit` takes only normal running, and -1 is an alarm.

    `X` is rows by inputs or, for raw signals, windows by samples by channels. NaN is missing.

    Parameters
    ----------
    false_alarms : float
        The greatest share of normal rows that may raise an alarm.
    max_bytes, max_ram, rate
        As for `edgefourier.pack`.

    Attributes
    ----------
    model_ : edgefourier.Model
        To save or export.
    device_ : edgefourier.Device
        The unit that answers, and that `partial_fit` teaches.
    offset_ : float
        -1, the score below which a row is an alarm.
    """

    def __init__(
        self, *, false_alarms: float = 0.01, max_bytes: int = 4096, max_ram: int = 4096, rate: float | None = None
    ) -> None:
        self.false_alarms = false_alarms
        self.max_bytes = max_bytes
        self.max_ram = max_ram
        self.rate = rate

    def fit(self, X: Any, y: Any = None) -> Self:
        """Pack a model from normal running, in time order, and start a unit on it.

        Parameters
        ----------
        X : array-like or data frame
            Rows by inputs or, for raw signals, windows by samples by channels.
        y : None
            Not used.

        Returns
        -------
        self
        """
        rows = self._rows(X, reset=True)
        window = 1 if np.ndim(rows) == 2 else None
        self.model_ = pack(rows, normal=True, window=window, numeric=_numeric(rows), **self.get_params())
        self.device_, self.offset_ = Device(self.model_), -1.0
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Let the unit learn these rows as its own normal running. If there is no model yet, pack one from them.

        Parameters
        ----------
        X : array-like or data frame
            Shaped as for `fit`.
        y : None
            Not used.

        Returns
        -------
        self
        """
        if not hasattr(self, "model_"):
            return self.fit(X)
        self.device_.teach_many(self._rows(X))
        return self

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """Score how normal each row is.

        Parameters
        ----------
        X : array-like or data frame
            Shaped as for `fit`.

        Returns
        -------
        ndarray
            Each row's `unfamiliar`, negated: the lower, the less normal.
        """
        check_is_fitted(self)
        unfamiliar = self.device_.predict_many(self._rows(X)).unfamiliar
        assert unfamiliar is not None
        return -unfamiliar

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """`score_samples`, less `offset_`.

        Parameters
        ----------
        X : array-like or data frame
            Shaped as for `fit`.

        Returns
        -------
        ndarray
            Negative for an alarm.
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> NDArray[np.int_]:
        """Say which rows raise an alarm.

        Parameters
        ----------
        X : array-like or data frame
            Shaped as for `fit`.

        Returns
        -------
        ndarray
            -1 for an alarm, and else 1.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def _rows(self, X: Any, reset: bool = False) -> Any:
        if (names := _names(X)) and all(isinstance(name, str) for name in names):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, allow_nd=True, ensure_all_finite="allow-nan")


def _numeric(rows: Any) -> list[str]:
    """The columns of numbers, none of which may be left out for looking like a clock or an id."""
    if isinstance(rows, np.ndarray):
        return list(default_names(rows.shape[-1]))
    declared = open_table(Table(rows), None).declared
    return [
        name
        for at, name in enumerate(_names(rows))
        if at not in declared and np.asarray(rows[name]).dtype.kind in "iuf"
    ]


def _names(rows: Any) -> list[Any]:
    """Of a frame's columns. Arrow's `columns` are the arrays themselves."""
    return list(getattr(rows, "column_names", getattr(rows, "columns", ())))
