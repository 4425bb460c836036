"""The host learner as a River classifier."""

import math
from array import array
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from river import base

from edgefourier.api import Model, pack
from edgefourier.api.packing import Detector, Method
from edgefourier.api.reading import label_apart
from edgefourier.errors import EdgefourierError
from edgefourier.learning import Learner, Settings, choose_bins
from edgefourier.learning.sample import Sampler
from edgefourier.logs.cells import parse_number, spell
from edgefourier.logs.schema import (
    DEFAULT_LABEL,
    MAX_CATEGORIES,
    MAX_CLASSES,
    MAX_INPUTS,
    Block,
    Input,
    Schema,
    concatenate,
)

__all__ = ["EPClassifier"]

_PLAIN = frozenset({float, int})
_BATCH = 256
_LAST_DOUBLING = 16_384
_LONGEST_WAIT = 4096


class EPClassifier(base.Classifier):
    """A forest of Hoeffding trees with a pool of their Fourier spectra (Sakthithasan et al. 2015, Algorithm EP).

    A feature is a number or a category, as its first value is. An absent one is missing. The learner needs cuts and
    classes in advance, so it is built anew from a bounded sample of the stream: each time the rows double, up to
    16,384; at a new class; and soon after a new feature or category.

    Parameters
    ----------
    method
        How concepts are pooled: `ep`, `ep-accuracy`, `fct` or `cbdt`.
    detector
        How drift is detected: `seqdrift2` or `adwin`.
    seed
        The same stream and seed give the same answers.
    """

    _waiting: tuple[tuple[bytes, int], ...] = ()  # rows and labels, learnt at one go when an answer is wanted

    def __init__(self, method: Method = "ep", detector: Detector = "seqdrift2", seed: int = 0) -> None:
        self.method = method
        self.detector = detector
        self.seed = seed
        self._settings = Settings(method=method, detector=detector, seed=seed)
        self._features = _Features()
        self._classes: dict[Any, int] = {}
        self._learner: Learner | None = None
        self._width = 1  # of a row, with room for features to come
        self._sampler = Sampler(self._schema())
        self._unsampled: list[Block] = []
        self._rows = 0
        self._next_build = math.inf

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        """Learn from one labelled row.

        Parameters
        ----------
        x : dict
            The row's features, by name.
        y : label
            Its class.
        """
        new_class = y not in self._classes
        if new_class and len(self._classes) == MAX_CLASSES:
            raise EdgefourierError(f"label {y!r} would pass the limit of {MAX_CLASSES} classes; group them")
        if self._features.add(x):
            self._next_build = min(self._next_build, self._rows + min(self._rows // 8, _LONGEST_WAIT))
        label = self._classes.setdefault(y, len(self._classes))
        if new_class or len(self._features) > self._width or self._rows >= self._next_build:
            self._build()
        self._waiting += ((self._features.encode(x, self._width), label),)
        self._rows += 1
        if len(self._waiting) + len(self._unsampled) >= _BATCH:
            self._flush()

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        """Give each class's probability for one row.

        Parameters
        ----------
        x : dict
            The row's features, by name.
        **kwargs
            Not used.

        Returns
        -------
        dict
            By label. It is empty until a row has been learnt.
        """
        if self._learner is None:
            return {}
        self._catch_up()
        shares = self._learner.probabilities(_table([self._features.encode(x, self._width)]))[0, : len(self._classes)]
        return dict(zip(self._classes, (shares / shares.sum()).tolist(), strict=True))

    def pack(self, **options: Any) -> Model:
        """Pack a model of the stream so far. Learning can go on.

        Parameters
        ----------
        **options
            The keywords of `edgefourier.pack`.

        Returns
        -------
        edgefourier.Model
        """
        self._flush()
        sample, labels = self._sampler.sample().block, list(self._classes)
        numeric, categorical = self._features.names(categorical=False), self._features.names(categorical=True)
        label = label_apart(options.pop("label", None), numeric + categorical)
        own = {**self._get_params(), "label": label, "numeric": numeric, "categorical": [*categorical, label]}
        return pack(self._features.decode(sample.x), [labels[number] for number in sample.y], **own | options)

    def _catch_up(self) -> None:
        if self._waiting:
            assert self._learner is not None
            rows, labels = zip(*self._waiting, strict=True)
            block = Block(_table(rows), np.array(labels, np.int32))
            self._learner.learn(block)
            self._unsampled.append(block)
            self._waiting = ()

    def _flush(self) -> None:
        self._catch_up()
        if self._unsampled:
            self._sampler.add(concatenate(self._unsampled))
            self._unsampled = []

    def _build(self) -> None:
        self._flush()
        sample = self._sampler.sample().block
        if len(self._features) > self._width:
            self._width = min(max(len(self._features), self._width * 3 // 2), MAX_INPUTS)
        room = (0, 0), (0, self._width - sample.x.shape[1])
        sample, schema = Block(np.pad(sample.x, room, constant_values=np.nan), sample.y), self._schema()
        self._sampler = Sampler(schema)
        self._sampler.add(sample)
        self._learner = Learner(choose_bins(schema, sample), len(schema.classes), self._settings)
        self._learner.learn(sample)
        self._next_build = 2 * self._rows if 2 * self._rows <= _LAST_DOUBLING else math.inf

    def _schema(self) -> Schema:
        inputs = self._features.inputs() + (Input(""),) * (self._width - len(self._features))
        return Schema(inputs, DEFAULT_LABEL, tuple(map(str, range(max(2, len(self._classes))))))


class _Features:
    """The features and categories seen so far, numbered as they came."""

    _numeric = frozenset[Hashable]()

    def __init__(self) -> None:
        self._places: dict[Hashable, int] = {}
        self._categories: list[dict[str, int]] = []  # empty for a number

    def __len__(self) -> int:
        return len(self._places)

    def add(self, x: Mapping[Hashable, Any]) -> bool:
        """Number what is new in a row, and say whether anything was. A row that is refused changes nothing."""
        if self._numeric.issuperset(x) and _PLAIN.issuperset(map(type, x.values())):
            return False
        values = {name: _read(value) for name, value in x.items()}
        for name, value in values.items():
            if isinstance(value, str) and name in self._places and not self._categories[self._places[name]]:
                raise EdgefourierError(f"feature {name!r} has held numbers, but now holds {value!r}")
        present = {name: value for name, value in values.items() if isinstance(value, str) or not math.isnan(value)}
        new = sorted(present.keys() - self._places.keys(), key=repr)
        if len(self) + len(new) > MAX_INPUTS:
            raise EdgefourierError(
                f"the stream has more than the limit of {MAX_INPUTS:,} features; hash or select them"
            )
        for name in new:
            self._places[name] = len(self._places)
            self._categories.append({first: 0} if isinstance(first := present[name], str) else {})
        self._numeric |= {name for name in present if not self._categories[self._places[name]]}
        grew = bool(new)
        for name in present:
            known = self._categories[self._places[name]]
            if 0 < len(known) < MAX_CATEGORIES and (word := spell(x[name]).strip()) not in known:
                known[word], grew = len(known), True
        return grew

    def encode(self, x: Mapping[Hashable, Any], width: int) -> bytes:
        """Native floats. Whatever has no number yet is missing."""
        row = [math.nan] * width
        for name, value in x.items():
            if (place := self._places.get(name)) is None:
                continue
            if known := self._categories[place]:
                row[place] = known.get(spell(value).strip(), math.nan)
            elif not isinstance(number := _read(value), str):
                row[place] = number
        return array("f", row).tobytes()

    def decode(self, x: NDArray[np.float32]) -> list[dict[str, float | str | None]]:
        columns = [
            [None if math.isnan(code) else column.categories[int(code)] for code in values]
            if column.categories
            else values
            for column, values in zip(self.inputs(), x.T.tolist(), strict=False)
        ]
        names = list(map(str, self._places))
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def inputs(self) -> tuple[Input, ...]:
        return tuple(Input(str(name), tuple(self._categories[place])) for name, place in self._places.items())

    def names(self, categorical: bool) -> list[str]:
        return [column.name for column in self.inputs() if bool(column.categories) == categorical]


def _table(rows: Sequence[bytes]) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)


def _read(value: object) -> float | str:
    """A number, NaN if it is missing, or a word, by the rules for a log's cells."""
    if isinstance(value, float):
        return value
    if type(value) is int and value.bit_length() < 1024:
        return float(value)
    text = spell(value).strip()
    return text if (number := parse_number(text)) is None else number
