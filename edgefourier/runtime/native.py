"""The C runtime through cffi, one call a batch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Refusal, Status, decode, decode_state
from edgefourier.model.packed import BIT
from edgefourier.model.parts import BOUNDS, EVENTS, REGIMES, TEACH
from edgefourier.runtime._native import ffi, lib

_NO_CONCEPT = _ALL_CONCEPTS = _ALL_CLASSES = 255
Row = bytes | NDArray[np.float32]
"""As bytes, it is native floats."""
_FIELDS = ffi.typeof("edgef_answer").fields
ANSWER = np.dtype(
    {
        "names": [name for name, _ in _FIELDS],
        "formats": [field.type.cname.removesuffix("_t") for _, field in _FIELDS],
        "offsets": [field.offset for _, field in _FIELDS],
        "itemsize": ffi.sizeof("edgef_answer"),
    }
)
"""An `edgef_answer`."""


@dataclass(frozen=True)
class Answers:
    """What the runtime said of each row."""

    fields: NDArray[np.void]
    """An `ANSWER` for each."""
    losses: NDArray[np.int16]
    """Rows by classes: -log2 of the class's probability, in 1/256 bit."""

    def __getitem__(self, rows: slice) -> "Answers":
        return Answers(self.fields[rows], self.losses[rows])

    @property
    def labels(self) -> NDArray[np.uint8]:
        return self._column("label")

    @property
    def confidence(self) -> NDArray[np.uint8]:
        """255 is 1."""
        return self._column("confidence")

    @property
    def concepts(self) -> NDArray[np.uint8]:
        return self._column("active")

    @property
    def distances(self) -> NDArray[np.uint32]:
        return self._column("distance")

    @property
    def unfamiliarity(self) -> NDArray[np.float64]:
        """Each distance as a multiple of its limit."""
        ratios: NDArray[np.float64] = self.distances / np.maximum(self._column("limit"), 1)
        return ratios

    @property
    def events(self) -> NDArray[np.bool_]:
        """Whether each row's label fires."""
        return self._column("event").astype(np.bool_)

    @property
    def motion(self) -> NDArray[np.uint16]:
        return self._column("motion")

    @property
    def table(self) -> NDArray[np.uint8]:
        """Rows of a label, a confidence and a concept."""
        return np.column_stack([self.labels, self.confidence, self.concepts])

    @property
    def probabilities(self) -> NDArray[np.float64]:
        odds: NDArray[np.float64] = np.exp2(self.losses / -BIT)
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def _column(self, name: str) -> NDArray[Any]:
        return self.fields[name]


def check(model: bytes) -> Any:
    """The model's `edgef_info`."""
    info = ffi.new("edgef_info *")
    _succeed(lib.edgef_check(info, model, len(model)))
    return info


class Runtime:
    """One device, just after loading a model. It pickles with all that it has learnt, but for labels on their way."""

    def __init__(self, model: bytes) -> None:
        self.info, self._bytes, self._model = check(model), model, ffi.new("uint8_t[]", model)
        self._device = ffi.new("host_device *", {"info": self.info[0]})
        self._handle, self._ram = ffi.addressof(self._device, "ef"), ffi.new("uint8_t[]", self.info.ram_bytes)
        _succeed(lib.edgef_load(self._handle, self._ram, len(self._ram), self._model, len(model), 0))
        self._classes = self.info.classes + self.info.spare_classes
        self._answer, self._samples = ffi.new("edgef_answer *"), ffi.new("int16_t[]", self.info.channels)
        self._answer_bytes = ffi.buffer(self._answer)
        self.given = np.empty(0, np.int32)
        """The labels of the latest replay, less those that the device did not ask for."""
        self._waiting = np.empty((0, self.info.inputs), np.float32), np.empty(0, np.int32), self._blank(0).fields

    def predict(self, x: NDArray[np.float32]) -> Answers:
        """Classify each row. No later answer depends on it."""
        x, answers = self._rows(x), self._blank(len(x))
        lib.predict_rows(*_outputs(answers), self._device, _view("float", x), len(x))
        return answers

    def answer(self, row: bytes, observe: bool) -> bytes:
        """A row's `ANSWER`, without the cost of arrays."""
        if status := lib.answer_bytes(self._answer, self._device, row, len(row), observe):
            _succeed(status)
        answer: bytes = self._answer_bytes[:]
        return answer

    def replay(
        self, x: NDArray[np.float32], labels: NDArray[np.int32], delay: int = 0, mistakes_only: bool = False
    ) -> Answers:
        """Predict and observe each row, then feed back the row `delay` before it, unless its label is negative.

        Successive calls with the same delay continue one stream.
        """
        x, labels = self._labelled(x, labels)
        early_x, early_labels, early_fields = self._waiting
        if start := len(early_x):
            x, labels = np.concatenate([early_x, x]), np.concatenate([early_labels, labels])
        answers = self._blank(len(x))
        answers.fields[:start] = early_fields
        rows = _view("float", x), _view("int32_t", labels)
        _succeed(lib.replay(*_outputs(answers), self._device, *rows, start, len(x), delay, mistakes_only))
        due = max(0, len(x) - delay)
        self._waiting = x[due:].copy(), labels[due:].copy(), answers.fields[due:].copy()
        self.given = labels[start:]
        return answers[start:]

    def ask(self, every: int) -> None:
        """From now on, a replay feeds back only the labels that `edgef_ask` chooses."""
        self._device.asks = True
        lib.edgef_ask_every(ffi.addressof(self._device, "asker"), every)

    def teach(self, x: NDArray[np.float32], labels: NDArray[np.int32]) -> int:
        """Take each row as an example, and return how many were refused: their class is full, or does not exist."""
        x, labels = self._labelled(x, labels)
        self._require_teaching()
        return int(lib.teach_rows(self._device, _view("float", x), _view("int32_t", labels), len(x)))

    def forget(self, label: int | None) -> None:
        self._require_teaching()
        _succeed(lib.edgef_forget(self._handle, _ALL_CLASSES if label is None else label))

    @property
    def examples(self) -> list[int]:
        """How many each class has."""
        return [lib.edgef_examples(self._handle, label) for label in range(self._classes)]

    def push(self, readings: NDArray[np.floating]) -> NDArray[np.float32]:
        """Take instants by channels, in the log's units, and give a row for each window that they complete."""
        if readings.shape[1:] != (self.info.channels,):
            raise Refusal(f"the model takes {self.info.channels} channels, not {readings.shape[1:]}", Status.ARGUMENT)
        readings = np.ascontiguousarray(readings, np.float32)
        rows = np.empty((len(readings) // self.info.hop + 1, self.info.inputs), np.float32)
        given = _view("float", readings), len(readings)
        return rows[: lib.push_readings(_view("float", rows), self._samples, self._device, *given)]

    def restart(self) -> None:
        lib.edgef_restart(self._handle)

    def set_eagerness(self, eagerness: int) -> None:
        _succeed(lib.edgef_set_eagerness(self._handle, eagerness))

    def observe(self, row: Row) -> None:
        _adapt(lib.edgef_observe(self._handle, *_floats(row)))

    def feedback(self, row: Row, label: int, age: int = 0) -> None:
        _adapt(lib.edgef_feedback(self._handle, *_floats(row), label, age))

    def set_alarm(self, level: int, rows: int) -> None:
        _succeed(lib.edgef_set_alarm(self._handle, level, rows))

    def pin(self, concept: int | None) -> None:
        _succeed(lib.edgef_pin(self._handle, _NO_CONCEPT if concept is None else concept))

    def correct(self, enabled: bool) -> None:
        lib.edgef_correct(self._handle, enabled)

    @property
    def novelty(self) -> int:
        return int(lib.edgef_novelty(self._handle))

    @property
    def kept(self) -> dict[int, int]:
        """How many labels each kept concept has learnt from, by its number."""
        numbers = range(self.info.concepts, self.info.concepts + self.info.places)
        return {number: labels for number in numbers if (labels := lib.edgef_kept(self._handle, number))}

    def forget_concept(self, concept: int | None) -> None:
        _succeed(lib.edgef_forget_concept(self._handle, _ALL_CONCEPTS if concept is None else concept))

    def save(self) -> bytes:
        saved = ffi.new("uint8_t[]", self.info.saved_bytes)
        _succeed(lib.edgef_save(saved, len(saved), self._handle))
        return bytes(saved)

    def restore(self, saved: bytes) -> bool:
        """False if only some parts carried over, as examples do from another model with the same axes."""
        if (status := lib.edgef_restore(self._handle, saved, len(saved))) not in (Status.OK, Status.PARTIAL):
            try:
                decode_state(saved, decode(self._bytes))
            except Refusal as reason:  # C has only a status, and the decoder says why in words.
                raise Refusal(str(reason), Status(status)) from None
            _succeed(status)
        return not status

    def __reduce__(self) -> tuple[type["Runtime"], tuple[bytes], tuple[bytes, ...]]:
        return Runtime, (self._bytes,), (self.save(), *(ram[:] for ram in self._unsaved()))

    def __setstate__(self, state: tuple[bytes, ...]) -> None:
        self.restore(state[0])
        for ram, content in zip(self._unsaved(), state[1:], strict=False):
            ram[:] = content

    def _unsaved(self) -> list[Any]:
        """The RAM that no saved state holds: the levels of events, the alarm, and the inputs' repeats."""
        parts = decode(self._bytes).parts
        own = (part for part in (EVENTS, BOUNDS) if part in parts)
        return [ffi.buffer(getattr(self._handle, part.name).ram, parts[part].ram_bytes) for part in own]

    def _rows(self, x: NDArray[np.float32]) -> NDArray[np.float32]:
        if x.shape[1:] != (self.info.inputs,):
            raise Refusal(f"the model takes rows of {self.info.inputs} inputs, not {x.shape[1:]}", Status.ARGUMENT)
        return np.ascontiguousarray(x, np.float32)

    def _labelled(self, x: NDArray[np.float32], y: NDArray[np.int32]) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        x, y = self._rows(x), np.array(y, np.int32)
        if y.shape != (len(x),):
            raise Refusal(f"{len(x)} rows need as many labels, not {y.size}", Status.ARGUMENT)
        return x, y

    def _require_teaching(self) -> None:
        if not self.info.parts & (TEACH.tag | REGIMES.tag):
            raise Refusal("the model cannot be taught; pack it with --teachable", Status.PART)

    def _blank(self, rows: int) -> Answers:
        return Answers(np.zeros(rows, ANSWER), np.empty((rows, self._classes), np.int16))


def _view(element: str, values: NDArray[Any]) -> Any:
    return ffi.from_buffer(f"{element}[]", values)


def _floats(row: Row) -> tuple[Any, int]:
    floats = ffi.from_buffer("float[]", row if isinstance(row, bytes) else np.ascontiguousarray(row, np.float32))
    return floats, len(floats)


def _outputs(answers: Answers) -> tuple[Any, Any]:
    return _view("edgef_answer", answers.fields), _view("int16_t", answers.losses)


def _adapt(status: int) -> None:
    """An unfamiliar row is passed over."""
    if status != Status.UNFAMILIAR:
        _succeed(status)


def _succeed(status: int) -> None:
    if status:
        raise Refusal(f"the C runtime returned EDGEF_ERR_{Status(status).name}", Status(status))
