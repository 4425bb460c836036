"""A packed model as users hold it."""

from functools import cached_property
from pathlib import Path

from edgefourier.errors import EdgefourierError
from edgefourier.files import MODEL, PathLike
from edgefourier.logs.schema import Schema
from edgefourier.model import decode, decode_state
from edgefourier.model.labels import Label, as_values
from edgefourier.model.state import is_state
from edgefourier.model.summary import StateSummary, Summary, summarise, summarise_state
from edgefourier.packing import Forecast
from edgefourier.packing.events.rule import EventForecast
from edgefourier.packing.forecast import AlarmForecast
from edgefourier.runtime import Runtime

_LARGER_THAN_ANY = 1 << 20


class Model:
    """The bytes of a model file, validated. It never changes: a `Device` runs it and adapts.

    Parameters
    ----------
    data : bytes
        The file's contents. Damaged ones are refused.
    """

    def __init__(self, data: bytes) -> None:
        if isinstance(data, str | Path):
            raise TypeError("Model takes a file's bytes; to read a file, call edgefourier.load")
        self._data = bytes(memoryview(data))
        self._contents = decode(self._data)
        self._forecast: Forecast | EventForecast | None = None
        self._alarm_forecast: AlarmForecast | None = None

    @property
    def classes(self) -> tuple[Label, ...]:
        """In the order of their numbers on the device."""
        return as_values(self._contents.schema.classes)

    @property
    def forecast(self) -> Forecast | EventForecast | None:
        """What `pack` expects on unseen rows. The file does not hold it, and a very short log gives none."""
        return self._forecast

    @property
    def alarm_forecast(self) -> AlarmForecast | None:
        """In place of `forecast`, for a model of normal running: the false alarms that `pack` expects."""
        return self._alarm_forecast

    @cached_property
    def summary(self) -> Summary:
        return summarise(self._contents)

    def summarise_state(self, state: bytes | PathLike) -> StateSummary:
        """What a device that runs this model has learnt, once it has restored a state.

        Parameters
        ----------
        state : bytes or path
            What a device saved. Of one that an earlier model saved, this shows what carries over. One that is damaged,
            or of which nothing does, is refused.

        Returns
        -------
        StateSummary
        """
        data = bytes(state) if isinstance(state, bytes | bytearray) else read_small(state)
        runtime = Runtime(bytes(self))
        whole = runtime.restore(data)
        return summarise_state(self._contents, decode_state(runtime.save(), self._contents), whole)

    def save(self, path: PathLike) -> None:
        """Write the file, whole or not at all. It replaces a model or an empty file, and nothing else.

        Parameters
        ----------
        path : path
            Where to write it.
        """
        MODEL.write(path, self._data)

    def __bytes__(self) -> bytes:
        return self._data

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes], dict[str, object]]:
        return Model, (self._data,), {"_forecast": self._forecast, "_alarm_forecast": self._alarm_forecast}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._data == other._data

    def __hash__(self) -> int:
        return hash(self._data)

    def __repr__(self) -> str:
        summary = self.summary
        return (
            f"<Model of {summary.label!r}: {summary.concepts} concepts, {summary.terms} terms, {summary.bytes} bytes>"
        )


def load(path: PathLike) -> Model:
    """Read a model file. One that is damaged, or is no model, is refused.

    Parameters
    ----------
    path : path
        A file that `pack` or `Model.save` wrote.

    Returns
    -------
    Model
    """
    data = read_small(path)
    if is_state(data):
        raise EdgefourierError(f"{path} is a saved state, not a model; to see it: edgefourier inspect MODEL {path}")
    try:
        return Model(data)
    except EdgefourierError as error:
        raise EdgefourierError(f"{path}: {error}") from None


def as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else load(model)


def read_small(path: PathLike) -> bytes:
    """A model or a state, but only the start of a log that was named by mistake."""
    with Path(path).open("rb") as file:
        return file.read(_LARGER_THAN_ANY)


def named_schema(model: Model) -> Schema:
    """The schema to read rows by. Without the names, every input would be read as missing."""
    contents = model._contents
    schema = contents.log_schema
    if not all(schema.inputs[used].name for used in contents.used_columns):
        raise EdgefourierError(
            "the model was stripped of its inputs' names for a device, so no log can be matched to it; "
            "use the file that pack wrote"
        )
    return schema
