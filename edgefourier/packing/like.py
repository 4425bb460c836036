"""Numbering new logs as an old model does, so that a retrained model drops into the same firmware."""

import warnings
import zlib
from dataclasses import replace

import msgpack

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs import ReadOptions, Survey, infer_schema
from edgefourier.logs.cells import Vocabulary
from edgefourier.logs.chunks import Names
from edgefourier.logs.schema import MAX_CLASSES, Input, Schema
from edgefourier.model import Model, fingerprint
from edgefourier.text import listing


def schema_like(found: Survey, read: ReadOptions, old: Model) -> Schema:
    """The schema that reads the surveyed logs with `old`'s numbering of inputs, categories and classes."""
    new = infer_schema(found, read)
    classes = old.schema.classes
    if added := _absent(new.classes, classes):
        if len(classes) + len(added) > MAX_CLASSES:
            raise EdgefourierError(f"with {listing(added)}, the old model would have more than {MAX_CLASSES} classes")
        _note(
            f"added the class {listing(added)} after the old model's {listing(classes)}, which keep their numbers; "
            "firmware that checks the old schema will refuse this model, so export it again"
        )
        classes += tuple(added)
    names = Names([column.name for column in new.inputs], found.name)
    matched = set()
    for column in old.log_schema.inputs:
        if column.name:
            matched.add(at := names.require(column.name, "for the old model's input"))
            if added := _absent(new.inputs[at].categories, column.categories):
                _note(f"the old model has no category {listing(added)} in {column.name!r}; such cells are missing")
    others = [column for at, column in enumerate(new.inputs) if at not in matched]
    inputs, others = _name_the_rest(old, others)
    if left_out := [column.name for column in others if column.name]:
        _note(f"left out {listing(left_out)}: the old model has no input of that name")
    paths = {} if read.pattern or read.label_from else old.schema.notes
    units = {"units": old.schema.notes.get("units", "")} if "units" in {*new.notes, *old.schema.notes} else {}
    notes = {key: note for key, note in paths.items() if key in ("pattern", "label_from")}
    return Schema(inputs, new.label, classes, notes | dict(new.notes) | units)


def require_classes(found: Survey, old: Model) -> None:
    """A model never answers a class that it has no rows of, and it would replace one that does."""
    if lacking := _absent(old.schema.classes, tuple(found.class_counts)):
        raise EdgefourierError(
            f"{found.name} has no rows of the old model's class {listing(lacking)}, so the new model would never "
            "answer it; add the earlier logs, or pack without --like"
        )


def fingerprint_like(schema: Schema, old: Model) -> int:
    """The old model's, unless classes were added: firmware that was built for it may index a table by the class."""
    added = schema.classes[len(old.schema.classes) :]
    return zlib.crc32(msgpack.packb(added), old.fingerprint) or 1 if added else old.fingerprint


def _name_the_rest(old: Model, others: list[Input]) -> tuple[tuple[Input, ...], list[Input]]:
    """The inputs, with `others` in the places that have no name if the fingerprint confirms it, and the others left."""
    schema, spare = old.log_schema, iter(others)
    guess = tuple(column if column.name else next(spare, column) for column in schema.inputs)
    if fingerprint(replace(schema, inputs=guess)) == old.fingerprint:
        return guess, list(spare)
    nameless = [at for at, column in enumerate(schema.inputs) if not column.name]
    if len(nameless) == len(schema.inputs) or not set(nameless).isdisjoint(old.used_columns):
        raise EdgefourierError(
            "the old model is stripped of its names, and the log's columns, their order or their categories are not "
            "those that it was packed from; give --like the model that `pack` wrote"
        )
    if nameless:
        _note(
            f"the old model holds no name for {len(nameless)} of its inputs, and the log's other columns are not those "
            "that it was packed from, in their order; those inputs stay unused"
        )
    return schema.inputs, others


def _absent(words: tuple[str, ...], known: tuple[str, ...]) -> list[str]:
    vocabulary = Vocabulary(known)
    return [word for word in words if vocabulary.find(word) is None]


def _note(message: str) -> None:
    warnings.warn(message, EdgefourierWarning, 3)
