"""The runtime's answers as users get them: classes and inputs by name, and distances as multiples of their limit."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.api.teaching import Classes
from edgefourier.model import Model
from edgefourier.model.labels import Label
from edgefourier.runtime.native import ANSWER

FULL_CONFIDENCE = 255
ALARM = "alarm"
"""What a model of normal running answers in place of its one class."""
_FIELDS = struct.Struct("4BI2H2BHB")  # an `edgef_answer`


@dataclass(frozen=True)
class Prediction:
    label: Label
    """For a model of normal running, "normal" or "alarm"."""
    confidence: float
    """The label's estimated probability, from 0 to 1."""
    concept: int
    """For a model of normal running, the nearest regime."""
    unfamiliar: float | None = None
    """How far the row is from the log and from all that was taught. Above 1, it is unlike any of that.

    None if the model is of an older format, and not teachable."""
    farthest: str | None = None
    """The input that is farthest out, if any one is."""
    alarm: bool = False
    """Whether enough rows on end were unfamiliar enough: see `Device.set_alarm`."""
    event: Label | None = None
    """The label, on the one step at which an event fires."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """The fields of `Prediction`, with an element for each row."""

    label: NDArray[Any]
    confidence: NDArray[np.float64]
    concept: NDArray[np.intp]
    end: NDArray[np.int64] | None = None
    """If the model has a window, the elements are for windows, and this is each one's last row in its file, from 1."""
    unfamiliar: NDArray[np.float64] | None = None
    file: NDArray[np.object_] | None = None
    """If the log has several files, the one that each is from."""
    farthest: NDArray[np.object_] | None = None
    alarm: NDArray[np.bool_] | None = None
    event: NDArray[np.object_] | None = None
    """If the model has a background: the label where an event fires, and elsewhere None."""

    def __len__(self) -> int:
        return len(self.label)


class AnswerReader:
    """For one device, whose spare classes may have names."""

    def __init__(self, model: Model, classes: Classes) -> None:
        self._classes, self._labels, self._alarms = classes, classes.labels, model.regimes is not None
        self._judges, self._inputs = tells_unfamiliar(model), [*(column.name for column in model.schema.inputs), None]
        self._events = None if model.firing is None else np.array([*self._labels, None], object)

    def one(self, answer: bytes) -> Prediction:
        label, confidence, concept, _, distance, limit, farthest, alarm, _, _, fires = _FIELDS.unpack_from(answer)
        named = ALARM if alarm and self._alarms else self._labels[label]
        prediction = object.__new__(Prediction)  # A frozen dataclass's __init__ would double the time of a row.
        vars(prediction).update(
            label=named,
            confidence=confidence / FULL_CONFIDENCE,
            concept=concept,
            unfamiliar=distance / (limit or 1) if self._judges else None,
            farthest=self._inputs[farthest] if self._judges and farthest < len(self._inputs) else None,
            alarm=alarm > 0,
            event=named if fires else None,
        )
        return prediction

    def many(self, parts: list[NDArray[np.void]]) -> Predictions:
        """From runs of `ANSWER`s."""
        fields = np.concatenate([np.empty(0, ANSWER), *parts])
        labels, alarms = self._classes.array(fields["label"]), fields["alarm"] > 0
        labels = np.where(alarms, ALARM, labels) if self._alarms else labels
        core = labels, fields["confidence"] / FULL_CONFIDENCE, fields["active"].astype(np.intp)
        events = (
            None if self._events is None else self._events[np.where(fields["event"], fields["label"].astype(int), -1)]
        )
        if not self._judges:
            return Predictions(*core, event=events)
        farthest = np.array(self._inputs, object).take(fields["farthest"], mode="clip")
        return Predictions(
            *core,
            unfamiliar=fields["distance"] / fields["limit"].clip(1),
            farthest=farthest,
            alarm=alarms,
            event=events,
        )


def tells_unfamiliar(model: Model) -> bool:
    return bool(model.bounds or model.teaching or model.regimes)
