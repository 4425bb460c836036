"""The C runtime with its state, as firmware sees it."""

import os
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from operator import index
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from edgefourier.api.answers import AnswerReader, Prediction, Predictions
from edgefourier.api.model import Model, as_model, named_schema, read_small
from edgefourier.api.reading import ReadKeywords, Rows, one_row
from edgefourier.api.reasons import Reason, reasons
from edgefourier.api.teaching import Classes, teach_log, teach_rows, teaching_of
from edgefourier.api.windows import WindowReader, file_names, open_for, with_ends
from edgefourier.errors import EdgefourierError
from edgefourier.evaluation.margins import margins
from edgefourier.events.replay import Listener
from edgefourier.files import PathLike
from edgefourier.logs import Table
from edgefourier.logs.cells import Vocabulary, spell
from edgefourier.logs.rows import RowReader
from edgefourier.logs.schema import TAKES_PER_LOG, Block, Log
from edgefourier.model import Refusal, decode_state
from edgefourier.model.bounds import USUAL_LEVEL
from edgefourier.model.firing import MAX_EAGERNESS
from edgefourier.model.labels import Label
from edgefourier.model.packed import BIT, MAX_CONCEPTS
from edgefourier.model.regimes import NORMAL
from edgefourier.runtime import Answers, Runtime
from edgefourier.text import listing

_OLDEST = 0xFFFF


@dataclass(frozen=True, kw_only=True)
class Explanation(Prediction):
    rival: Label
    lead: float
    """The log odds, base 2, of `label` against `rival`, as the C runtime has them."""
    reasons: tuple[Reason, ...]
    """Strongest first. Their bits add up to `lead` exactly."""


class Device:
    """One device that has just loaded a model. It pickles with all that it has learnt.

    A row is a dict, a named tuple or a series, matched by name, or a sequence with one value for each input.

    If the model has a window, a row is a window: an array or a data frame of samples by channels. What takes many
    rows takes a log of samples, or an array of windows by samples by channels.

    Parameters
    ----------
    model : Model or path
        What `pack` made.
    """

    def __init__(self, model: Model | PathLike) -> None:
        self._model = as_model(model)
        self._schema = named_schema(self._model)
        self._runtime = Runtime(bytes(self._model))
        self._name(Classes.of(self._model))
        self._numbers = Vocabulary(self._schema.classes)
        self._reader = RowReader(self._schema)
        self._windows = self._model._contents.front_end and WindowReader(self._model)

    def predict(self, row: Any) -> Prediction:
        """Classify a row. No later answer depends on it.

        Parameters
        ----------
        row : dict, sequence or window
            One row, as `Device` describes it.

        Returns
        -------
        Prediction
            The `label`, its `confidence`, and how `unfamiliar` the row is.
        """
        return self._prediction(self._runtime.answer(self._encode(row), False))

    def step(self, row: Any) -> Prediction:
        """`predict` and then `observe` a row, in one call.

        Parameters
        ----------
        row : dict, sequence or window
            One row, as `Device` describes it.

        Returns
        -------
        Prediction
            The `label`, its `confidence`, and how `unfamiliar` the row is.
        """
        return self._prediction(self._runtime.answer(self._encode(row), True))

    def predict_many(self, rows: Any) -> Predictions:
        """Classify many rows. No later answer depends on it.

        Parameters
        ----------
        rows : array, data frame or sequence of dicts
            Rows with no labels.

        Returns
        -------
        Predictions
            Arrays with an element for each row, or each window.
        """
        return self._gather(self._unlabelled(rows), lambda block: self._runtime.predict(block.x))

    def probabilities(self, rows: Any) -> NDArray[np.float64]:
        """Give each class's probability for many rows. No later answer depends on it.

        Parameters
        ----------
        rows : array, data frame or sequence of dicts
            Rows with no labels.

        Returns
        -------
        ndarray
            Rows by `classes`.
        """
        parts = [self._runtime.predict(block.x).probabilities for block, _ in with_ends(self._unlabelled(rows))]
        return np.concatenate([np.empty((0, len(self._classes.texts))), *parts])

    def explain(self, row: Any, against: Label | None = None) -> Explanation:
        """`predict`, with the reasons why the answer beats another class.

        Parameters
        ----------
        row : dict, sequence or window
            One row, as `Device` describes it.
        against : label, optional
            The class to compare the answer with. By default, the runner-up.

        Returns
        -------
        Explanation
            The prediction, its lead over that class, and the reasons for the lead.
        """
        return self._explain(np.frombuffer(self._encode(row), np.float32), against)

    def observe(self, row: Any) -> None:
        """Take a row as evidence without its label: once for each row, in order, after its prediction.

        Parameters
        ----------
        row : dict, sequence or window
            One row, as `Device` describes it.
        """
        self._runtime.observe(self._encode(row))

    def feedback(self, row: Any, label: Label, *, age: int = 0) -> None:
        """Learn from a row's true label.

        Parameters
        ----------
        row : dict, sequence or window
            One row, as `Device` describes it.
        label : label
            Its true class, which must be one of the model's.
        age : int
            How many rows have come since that one.
        """
        number = self._numbers.find(spell(label).strip())
        if number is None:
            raise EdgefourierError(f"{label!r} is not one of the model's classes ({listing(self._schema.classes)})")
        if age < 0:
            raise EdgefourierError(f"age is a number of rows, not {age}")
        self._runtime.feedback(self._encode(row), number, min(index(age), _OLDEST))

    def replay(self, log: Rows, y: Any = None, **read: Unpack[ReadKeywords]) -> Predictions:
        """Predict each row in turn, observe it and, if it has a label, feed it back.

        Parameters
        ----------
        log, y, **read
            The log, its labels and how to read it, as for `edgefourier.pack`.

        Returns
        -------
        Predictions
            Arrays with an element for each row, or each window.
        """
        runtime, rows = copy(self._runtime), open_for(self._model, log, y, read, self._classes.texts)
        listener = Listener(runtime)
        predictions = self._gather(rows, lambda block: listener.replay(block, self._classes.for_feedback(block.y)))
        self._runtime = runtime  # Only now: a faulty row leaves the device as it was.
        return predictions

    def teach(self, row: Any, label: Label | None = None) -> None:
        """Take a row as a lasting example of a class or, for a model of normal running, of the unit's own regimes.

        Parameters
        ----------
        row : dict, sequence or window
            One row, as `Device` describes it.
        label : label, optional
            Its class. A new one takes a spare class. A model of normal running needs none.
        """
        if self._model._contents.regimes is not None:
            if label not in (None, NORMAL):
                raise EdgefourierError(f"a model of normal running has no class {label!r}; teach it with no label")
            self._runtime.teach(np.frombuffer(self._encode(row), np.float32)[None], np.zeros(1, np.int32))
            return
        text, x = spell(label).strip(), self._encode(row)
        self._name(self._classes.taking([text], teaching_of(self._model), self._runtime.examples))
        teach_rows(self._runtime, np.frombuffer(x, np.float32)[None], np.array([self._classes.number(text)], np.int32))

    def teach_many(self, log: Rows, y: Any = None, **read: Unpack[ReadKeywords]) -> None:
        """`teach` each row that has a label, or any of normal running. A faulty row leaves the device as it was.

        Parameters
        ----------
        log, y, **read
            The log, its labels and how to read it, as for `edgefourier.pack`.
        """
        runtime = copy(self._runtime)
        self._name(teach_log(runtime, self._classes, self._model, log, y, read))
        self._runtime = runtime

    def forget(self, label: Label | None = None) -> None:
        """Drop the examples of one class, or of all. A spare class is then free again.

        Parameters
        ----------
        label : label, optional
            The class. By default, all.
        """
        number = None if label is None else self._classes.number(spell(label).strip())
        if number is None and label is not None:
            raise EdgefourierError(f"{label!r} is not one of the device's classes ({listing(self._classes.texts)})")
        self._runtime.forget(number)
        self._name(self._classes.kept(self._runtime.examples))

    @property
    def classes(self) -> tuple[Label, ...]:
        """The model's, and then the spare ones: each by the label that it was taught under, or as "spare 1" and on."""
        return self._classes.labels

    @property
    def examples(self) -> dict[Label, int]:
        """How many each class has been taught."""
        return dict(zip(self.classes, self._runtime.examples, strict=True))

    @property
    def enough(self) -> bool:
        """Whether a model of normal running has been taught enough: lately few rows came as a surprise."""
        learnt = decode_state(self.save(), self._model._contents).parts.get("regimes")
        return bool(learnt and learnt.enough)

    def set_alarm(self, level: float = 1, rows: int = 1) -> None:
        """Say when an answer raises its `alarm`. A saved state does not hold this.

        Parameters
        ----------
        level : float
            What `unfamiliar` must pass, from 1/256 to 255. A lower level is more sensitive.
        rows : int
            On how many consecutive rows or windows.
        """
        if self._model._contents.bounds is None:
            raise EdgefourierError("a model of an older format raises no alarms; pack it again")
        if not (1 / USUAL_LEVEL <= level <= 255 and 1 <= index(rows) <= _OLDEST):
            raise EdgefourierError(
                f"level is from 1/256 to 255, and rows from 1 to {_OLDEST:,}; not {level} and {rows}"
            )
        self._runtime.set_alarm(round(level * USUAL_LEVEL), rows)

    def set_eagerness(self, eagerness: int) -> None:
        """Say how readily a model with a background fires. A saved state does not hold this.

        Parameters
        ----------
        eagerness : int
            Up to 5 to fire sooner and more often, and down to -5 to be surer. It starts at 0.
        """
        if self._model._contents.firing is None:
            raise EdgefourierError("the model does not fire for events; pack it with --background")
        if abs(index(eagerness)) > MAX_EAGERNESS:
            raise EdgefourierError(f"eagerness is from {-MAX_EAGERNESS} to {MAX_EAGERNESS}, not {eagerness}")
        self._runtime.set_eagerness(eagerness)

    def restart(self) -> None:
        """Say that the next window does not follow the last, so that no event spans the gap."""
        self._runtime.restart()

    def pin(self, concept: int | None) -> None:
        """Hold a concept that is known to be in force, stored or the device's own.

        Parameters
        ----------
        concept : int or None
            Its number. None lets switching go on.
        """
        stored = self._model._contents.concepts
        if concept is None or 0 <= concept < MAX_CONCEPTS:
            with suppress(Refusal):
                return self._runtime.pin(concept)
        own = f", and the device has kept {listing(list(map(str, self.kept)))}" if self.kept else ""
        raise EdgefourierError(f"the model's concepts are numbered from 0 to {stored - 1}{own}, so not {concept}")

    def correct(self, enabled: bool) -> None:
        """Drop the correction, which is what feedback has changed in the weights.

        Parameters
        ----------
        enabled : bool
            Whether to learn a new one. If not, kept concepts are not used either, unless one is pinned.
        """
        self._runtime.correct(bool(enabled))

    @property
    def novelty(self) -> int:
        """32 for each kept concept, and the progress towards another. From 32, the state is worth merging."""
        return self._runtime.novelty

    @property
    def kept(self) -> dict[int, int]:
        """How many labels each concept of the device's own has learnt from, by its number."""
        return self._runtime.kept

    def forget_concept(self, concept: int | None = None) -> None:
        """Drop a concept of the device's own, and any pin on it.

        Parameters
        ----------
        concept : int, optional
            Its number. By default, all are dropped.
        """
        first, places = self._model._contents.concepts, self._model.summary.places
        if not places:
            raise EdgefourierError("the model has no places for new concepts; pack it with more --max-ram")
        if concept is not None and not first <= concept <= first + places:
            raise EdgefourierError(f"the places are numbered from {first} to {first + places}, so not {concept}")
        self._runtime.forget_concept(concept)

    def save(self) -> bytes:
        """All that the device has learnt, as `edgef_save` writes it.

        Returns
        -------
        bytes
            The state, for `restore`, `edgefourier.merge` or a chip.
        """
        return self._runtime.save()

    def restore(self, state: bytes | PathLike) -> bool:
        """Go on from a saved state. A damaged one, or another model's, is refused, and nothing changes.

        Parameters
        ----------
        state : bytes or path
            What a device saved. It holds no names, so spare classes lose theirs.

        Returns
        -------
        bool
            False if only its examples carried over, as they do from another model with the same axes.
        """
        data = read_small(state) if isinstance(state, str | os.PathLike) else bytes(state)
        whole = self._runtime.restore(data)
        self._name(Classes.of(self._model))
        return whole

    def __reduce__(self) -> tuple[type["Device"], tuple[Model], tuple[Any, ...]]:
        saved, *unsaved = self._runtime.__reduce__()[2]
        return Device, (self._model,), (saved, self._classes.spare, *unsaved)

    def __setstate__(self, state: bytes | tuple[Any, ...]) -> None:
        saved, spare, *unsaved = (state, ()) if isinstance(state, bytes) else state  # 0.1.0 pickled the bytes alone
        self._runtime.__setstate__((saved, *unsaved))
        self._name(Classes(self._classes.own, spare))

    def _unlabelled(self, rows: Any) -> Log:
        """With blank labels apart, a value too many in a row is an error and is not taken for its label."""
        rows = Table(rows).data
        return open_for(self._model, rows, np.full(len(rows), np.nan), {})

    def _explain(self, x: NDArray[np.float32], against: Label | None) -> Explanation:
        if self._model._contents.regimes is not None:
            raise EdgefourierError(
                "a model of normal running weighs no classes; predict names the input that is farthest out"
            )
        prediction, answers = self._prediction(self._runtime.answer(x.tobytes(), False)), self._runtime.predict(x[None])
        label, losses, contents = answers.labels[0], answers.losses[0], self._model._contents
        behind = margins(contents, self.save(), x, prediction.concept)
        rivals = [number for number in behind.runner_up.tolist() if number != label]
        rival = next(iter(rivals), None) if against is None else self._classes.number(spell(against).strip())
        if rival is None or rival not in rivals:
            others = listing([self._classes.texts[number] for number in sorted(rivals)])
            raise EdgefourierError(
                f"the answer is {prediction.label!r}, and {against!r} is not one of the other classes ({others})"
            )
        lead, found = int(losses[rival] - losses[label]) / BIT, reasons(contents, x, behind.parts[rival])
        return Explanation(**vars(prediction), rival=self._classes.labels[rival], lead=lead, reasons=found)

    def _name(self, classes: Classes) -> None:
        self._classes = classes
        self._answers = AnswerReader(self._model._contents, classes)
        self._prediction = self._answers.one

    def _encode(self, row: Any) -> bytes:
        if self._windows:
            return self._windows.read(row).tobytes()
        if (x := self._reader.read(row)) is not None:
            return x
        table = Table(one_row(row)).data
        if len(table) != 1:
            raise EdgefourierError(f"this takes one row, not {len(table)}; predict_many and replay take tables")
        if isinstance(table, list) and (x := self._reader.read(table[0])) is not None:
            return x
        return next(self._unlabelled(table).blocks()).x.tobytes()

    def _gather(self, log: Log, answer: Callable[[Block], Answers]) -> Predictions:
        parts, ends = [], [np.empty(0, np.int64)]
        names, takes = file_names(log), [np.empty(0, np.int64)]
        for block, own in with_ends(log):
            parts.append(answer(block).fields)
            takes += [] if names is None or block.takes is None else [block.takes]
            ends += [] if own is None else [own]
        return replace(
            self._answers.many(parts),
            end=None if self._model._contents.front_end is None else np.concatenate(ends),
            file=None if names is None else names[np.concatenate(takes) // TAKES_PER_LOG],
        )


def predict(
    model: Model | PathLike, log: Rows, y: Any = None, *, teach: Rows = None, **read: Unpack[ReadKeywords]
) -> Predictions:
    """Replay a log on a fresh device: each row is predicted, observed and, if it has a label, fed back.

    Parameters
    ----------
    model : Model or path
        What `pack` made.
    log, y, **read
        The log, its labels and how to read it, as for `edgefourier.pack`.
    teach : log, optional
        Labelled rows that the device is first taught.

    Returns
    -------
    Predictions
        Arrays with an element for each row, or each window.
    """
    device = Device(model)
    if teach is not None:
        device.teach_many(teach, **read)
    return device.replay(log, y, **read)
