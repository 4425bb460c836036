"""Examples by their labels, where the runtime has only numbers: a label that is new takes a spare class."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edgefourier.api.alarms import teach_normal
from edgefourier.api.events import event_examples
from edgefourier.api.model import Model
from edgefourier.api.reading import ReadKeywords, Rows
from edgefourier.api.windows import find_for, open_for, survey_for
from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.cells import Vocabulary, is_missing
from edgefourier.logs.schema import UNLABELLED
from edgefourier.model.labels import Label, as_values
from edgefourier.model.teaching import MAX_EXAMPLES, Teaching
from edgefourier.runtime import Runtime
from edgefourier.text import listing


@dataclass(frozen=True)
class Classes:
    """The names of one device's classes, in the order of their numbers."""

    own: tuple[str, ...]
    spare: tuple[str, ...]

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(model._contents.schema.classes, tuple(map(_unnamed, range(model._contents.spare_classes))))

    @property
    def texts(self) -> tuple[str, ...]:
        return self.own + self.spare

    @property
    def labels(self) -> tuple[Label, ...]:
        own = as_values(self.own)
        return own + tuple(text if isinstance(own[0], str) else as_values([text])[0] for text in self.spare)

    @property
    def count(self) -> int:
        """How many there are, up to the last spare one that has a name."""
        last = max((at for at, text in enumerate(self.spare) if text != _unnamed(at)), default=-1)
        return len(self.own) + last + 1

    def array(self, numbers: NDArray[np.uint8]) -> NDArray[Any]:
        """The labels of these classes. A spare one's text must not turn numbers into text."""
        labels = self.labels[: max(len(self.own), int(numbers.max(initial=0)) + 1)]
        mixed = len({isinstance(label, str) for label in labels}) > 1
        return np.array(labels, object if mixed else None)[numbers]

    def for_feedback(self, y: NDArray[np.int32]) -> NDArray[np.int32]:
        """A spare class takes none."""
        return np.where(y < len(self.own), y, UNLABELLED)

    def number(self, text: str) -> int | None:
        found = Vocabulary(self.own).find(text)
        if found is None and (spare := Vocabulary(self.spare).find(text)) is not None:
            return len(self.own) + spare
        return found

    def taking(self, texts: Iterable[str], teaching: Teaching, examples: list[int]) -> Self:
        """With a spare class that is not in use named after each of these texts that is new."""
        texts, first = list(texts), len(self.own)
        used = {*map(self.number, texts), *np.flatnonzero(teaching.weights + np.array(examples)).tolist()}
        free = [at for at in range(len(self.spare)) if first + at not in used]
        for text in texts:
            if self.number(text) is not None:
                continue
            if is_missing(text):
                raise EdgefourierError(f"an example needs a label, and {text!r} reads as none")
            if not free:
                raise EdgefourierError(
                    f"{text!r} is not one of the classes ({listing(self.texts)}), and no spare class is free for it; "
                    "check its spelling, or pack with more --spare-classes"
                )
            at = free.pop(0)
            self = replace(self, spare=(*self.spare[:at], text, *self.spare[at + 1 :]))
        return self

    def kept(self, examples: list[int]) -> Self:
        """Without the names of spare classes that have no examples."""
        counts = enumerate(examples[len(self.own) :])
        return replace(self, spare=tuple(self.spare[at] if count else _unnamed(at) for at, count in counts))


def teaching_of(model: Model) -> Teaching:
    if (teaching := model._contents.teaching) is None:
        raise EdgefourierError("the model cannot be taught; pack it with --teachable or --normal")
    return teaching


def teach_rows(runtime: Runtime, x: NDArray[np.float32], y: NDArray[np.int32]) -> None:
    if runtime.teach(x, y):
        message = f"a class holds {MAX_EXAMPLES:,} examples, and further ones are passed over"
        warnings.warn(message, EdgefourierWarning, 3)


def teach_log(runtime: Runtime, classes: Classes, model: Model, log: Rows, y: Any, read: ReadKeywords) -> Classes:
    """Teach each labelled row or window, and return the classes with any new names."""
    if model._contents.regimes is not None:
        teach_normal(runtime, model, log, y, read)
        return classes
    teaching, log, y = teaching_of(model), find_for(model, log, y, read, "learn"), None
    found = survey_for(model, log, read)
    classes = classes.taking(found.class_counts, teaching, runtime.examples)
    rows, taught = open_for(model, log, y, read, classes.texts), 0
    for block in rows.blocks() if model._contents.firing is None else [event_examples(model, runtime, rows)]:
        examples = block[block.y >= 0]
        teach_rows(runtime, examples.x, examples.y)
        taught += len(examples)
    if not taught:
        raise EdgefourierError(f"{rows.name} has nothing with a label in {rows.schema.label!r}, so nothing to teach")
    return classes.kept(runtime.examples)


def _unnamed(spare: int) -> str:
    return f"spare {spare + 1}"
