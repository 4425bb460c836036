"""What fits in a user's flash and RAM."""

from dataclasses import dataclass, replace

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import Input, Schema
from edgefourier.model import Factor, Term
from edgefourier.model.encoding import FIXED_BYTES
from edgefourier.model.names import encode_names, input_bytes
from edgefourier.model.packed import HANDLE_BYTES, MAX_COLUMNS, MAX_SECTION_BYTES, class_columns, ram_bytes
from edgefourier.model.terms import MAX_TERMS, RAMP_BYTES
from edgefourier.packing.options import Options


@dataclass(frozen=True)
class Budget:
    schema: Schema
    max_bytes: int
    max_ram: int

    @property
    def columns(self) -> int:
        return class_columns(len(self.schema.classes))

    @property
    def label_bytes(self) -> int:
        """The names that every model holds."""
        return len(encode_names(replace(self.schema, inputs=())))

    def ram(self, concepts: int, count: int, corrected: int) -> int:
        return HANDLE_BYTES + ram_bytes(len(self.schema.classes), concepts, count, corrected)

    def count(self, terms: tuple[Term, ...], concepts: int, gated: bool = False) -> int:
        """How many terms fit, taken in order after the constant and counting it."""
        if self.columns + gated > MAX_COLUMNS:
            return 0
        weights = concepts * (self.columns + gated)
        names, records, named = self.label_bytes, 0, set()
        for count, term in enumerate((None, *terms[: MAX_TERMS - 1]), 1):
            if isinstance(term, Factor) and term.input not in named:
                named.add(term.input)
                names += input_bytes(self.schema.inputs[term.input])
            records += term.nbytes if term else 0
            if (
                FIXED_BYTES + records + count * weights + names > self.max_bytes
                or max(count * weights, names) > MAX_SECTION_BYTES
                or self.ram(concepts, count, 0) > self.max_ram
            ):
                return count - 1
        return count

    def corrected(self, count: int, concepts: int) -> int:
        """For how many of `count` terms RAM can hold a correction."""
        return min(count, (self.max_ram - self.ram(concepts, count, 0)) // (2 * self.columns))

    def concepts(self, count: int) -> int:
        """About how many concepts leave room for `count` terms."""
        name = np.mean([input_bytes(column) for column in self.schema.inputs])
        flash = self.max_bytes - FIXED_BYTES - self.label_bytes - (count - 1) * (RAMP_BYTES + name)
        by_flash = min(flash, MAX_SECTION_BYTES) // (count * self.columns)
        return int(max(1, min(by_flash, (self.max_ram - self.ram(0, count, 0)) // 2)))


def check_budget(schema: Schema, options: Options) -> None:
    """Refuse a budget that cannot hold one concept with a term on any one input."""
    budget = Budget(schema, options.max_bytes, options.max_ram)
    dearest = max(map(input_bytes, schema.inputs))
    if budget.label_bytes + dearest > MAX_SECTION_BYTES:
        raise EdgefourierError(
            f"a model holds {MAX_SECTION_BYTES:,} bytes of names, and the classes and categories take more; "
            "shorten them"
        )
    cheapest = min(input_bytes(column) for column in schema.inputs if column.name)
    least = FIXED_BYTES + budget.label_bytes + cheapest + RAMP_BYTES + 2 * budget.columns
    for flag, given, needed in ("--max-bytes", budget.max_bytes, least), ("--max-ram", budget.max_ram, budget.ram(1, 2, 0)):
        if given < needed:
            raise EdgefourierError(
                f"{flag} {given} is too small: the least model for these {len(schema.classes)} classes needs "
                f"{needed} bytes, and a useful one more"
            )


def name_inputs(schema: Schema, used: list[int], spare_bytes: int) -> Schema:
    """The schema that a model stores: unused inputs keep their names only if all of them fit in the spare bytes."""
    unused = set(range(len(schema.inputs))).difference(used)
    extra = sum(input_bytes(schema.inputs[at]) for at in unused)
    if extra <= spare_bytes and len(encode_names(schema)) <= MAX_SECTION_BYTES:
        return schema
    return replace(schema, inputs=tuple(Input("") if at in unused else each for at, each in enumerate(schema.inputs)))
