"""A model as a value."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import Input, Schema
from edgefourier.model.adaptation import Adaptation
from edgefourier.model.bounds import Bounds
from edgefourier.model.envelope import NEWEST_FORMAT
from edgefourier.model.firing import Firing
from edgefourier.model.parts import HANDLE_BYTES as PART_HANDLE_BYTES
from edgefourier.model.parts import PARTS, Part
from edgefourier.model.pool import DevicePool
from edgefourier.model.regimes import Regimes
from edgefourier.model.teaching import Teaching
from edgefourier.model.terms import ONE, Factor, Term
from edgefourier.signals import FrontEnd
from edgefourier.signals.rows import feature_inputs

MAX_CONCEPTS = 255
MAX_COLUMNS = 255
MAX_SECTION_BYTES = 0xFFFF
BIT = 256
"""A score of one bit: twice the odds."""
HANDLE_BYTES = 32
"""The size of an `edgef` with no parts, on a 32-bit chip."""
_ALIGNMENT = 4


@dataclass(frozen=True, eq=False)
class Model:
    """All that a device needs to classify rows and to follow concepts."""

    schema: Schema
    """A name that the file does not hold is empty; a class without one goes by its number."""
    fingerprint: int
    terms: tuple[Term, ...]
    """Terms 1 and on. Term 0 is the constant."""
    weights: NDArray[np.int8]
    """Concepts by columns by terms. There is a column for each class or, with two classes, for the second alone."""
    gates: NDArray[np.int8] | None
    """Concepts by terms: each concept's evidence from the inputs alone."""
    start: int
    """The concept that is active after loading."""
    corrected: int
    """How many of the first terms have a correction in RAM."""
    adaptation: Adaptation
    front_end: FrontEnd | None = None
    """How a device makes its rows from raw samples, if it does. The schema's inputs are then its features."""
    teaching: Teaching | None = None
    """How a device learns classes from examples, if it can."""
    pool: DevicePool | None = None
    """The places in which a device keeps concepts of its own, if it has any."""
    regimes: Regimes | None = None
    """The ways of running that are normal, if that is all that it knows. It then has one class and no terms."""
    bounds: Bounds | None = None
    """What its log's inputs were like. Models of formats 1 and 2 lack them."""
    firing: Firing | None = None
    """When a class fires as an event, if the model has a background."""
    version: int = NEWEST_FORMAT
    """The format of its file. It is part of the identity, so a model that is read from an old file keeps it."""
    skipped: tuple[tuple[int, bytes], ...] = ()
    """The tag and the section of each part that a later release added, and that the model runs without."""

    @property
    def parts(self) -> dict[Part, Any]:
        """Those that it has, each with its field's value."""
        return {part: value for part in PARTS if (value := getattr(self, part.field)) is not None}

    @property
    def concepts(self) -> int:
        return len(self.weights)

    @property
    def used_inputs(self) -> list[int]:
        if self.regimes is not None:
            return list(range(len(self.schema.inputs)))
        return sorted({term.input for term in self.terms if isinstance(term, Factor)})

    @property
    def bits_per_weight(self) -> float:
        """The log odds, base 2, that a weight of 1 adds where its term is `ONE`."""
        return ONE * ONE / BIT / 2.0**self.adaptation.score_shift

    @property
    def saved_words(self) -> int:
        return _saved_words(len(self.schema.classes), self.concepts, self.corrected)

    @property
    def ram_bytes(self) -> int:
        """The buffer that `edgef_load` needs."""
        core = ram_bytes(len(self.schema.classes), self.concepts, 1 + len(self.terms), self.corrected)
        return core + sum(int(value.ram_bytes) for value in self.parts.values())

    @property
    def device_bytes(self) -> int:
        """The RAM that `--max-ram` bounds: the buffer, the handle, and the row that any front end makes."""
        row = 0 if self.front_end is None else 4 * len(self.schema.inputs)
        return self.ram_bytes + HANDLE_BYTES + PART_HANDLE_BYTES * len(self.parts) + row

    @property
    def spare_classes(self) -> int:
        """How many classes follow the schema's, and exist only once they are taught."""
        return 0 if self.teaching is None else self.teaching.classes - len(self.schema.classes)

    def stripped(self) -> "Model":
        """The same model with no names but its classes'. It keeps its identity, so saved states fit both."""
        schema = Schema((Input(""),) * len(self.schema.inputs), "", self.schema.classes)
        return replace(self, schema=schema, front_end=self.front_end and self.front_end.stripped())

    def behind(self, front_end: FrontEnd) -> "Model":
        """The same model, with a front end that has a feature for each of its inputs."""
        return replace(self, schema=replace(self.schema, inputs=feature_inputs(front_end)), front_end=front_end)

    @property
    def log_schema(self) -> Schema:
        """That of the logs that it reads, whose columns are channels if it has a front end."""
        if self.front_end is None:
            return self.schema
        return replace(self.schema, inputs=tuple(Input(channel.name) for channel in self.front_end.channels))

    @property
    def used_columns(self) -> list[int]:
        """The inputs of `log_schema` that it needs."""
        return self.used_inputs if self.front_end is None else self.front_end.used_channels


def class_columns(classes: int) -> int:
    return 1 if classes == 2 else classes


def ram_bytes(classes: int, concepts: int, terms: int, corrected: int) -> int:
    """The buffer of a model with no parts. `terms` counts the constant."""
    return _ALIGNMENT + 2 * (_saved_words(classes, concepts, corrected) + classes + (terms + 1) // 2)


def _saved_words(classes: int, concepts: int, corrected: int) -> int:
    return 8 + concepts + 2 * classes + class_columns(classes) * corrected


def fingerprint(schema: Schema) -> int:
    """A checksum of how inputs, categories and classes are numbered. Never 0, which firmware passes for "any"."""
    columns = [(column.name.casefold(), *column.categories) for column in schema.inputs]
    return zlib.crc32(msgpack.packb([*columns, schema.classes])) or 1
