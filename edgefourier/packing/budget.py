"""What fits in a user's flash and RAM."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import Input, Schema
from edgefourier.model import Factor, Model, Term, encode
from edgefourier.model.encoding import FIXED_BYTES
from edgefourier.model.names import encode_names, input_bytes
from edgefourier.model.packed import HANDLE_BYTES, MAX_COLUMNS, MAX_SECTION_BYTES, class_columns, ram_bytes
from edgefourier.model.terms import MAX_TERMS, RAMP_BYTES
from edgefourier.packing.options import Options


@dataclass(frozen=True)
class Budget:
    """Counts of terms include the constant."""

    schema: Schema
    max_bytes: int
    max_ram: int
    max_terms: int = MAX_TERMS

    @property
    def columns(self) -> int:
        return class_columns(len(self.schema.classes))

    @cached_property
    def name_bytes(self) -> list[int]:
        """What it costs to name each input."""
        return list(map(input_bytes, self.schema.inputs))

    @cached_property
    def label_bytes(self) -> int:
        """The names that every model holds."""
        return len(encode_names(replace(self.schema, inputs=())))

    def least_bytes(self, concepts: int) -> int:
        """A model with one ramp, but for its input's name."""
        return FIXED_BYTES + self.label_bytes + RAMP_BYTES + 2 * concepts * self.columns

    def ram(self, concepts: int, count: int, corrected: int) -> int:
        return HANDLE_BYTES + ram_bytes(len(self.schema.classes), concepts, count, corrected)

    @property
    def room(self) -> int:
        """The bytes that are left for terms, their weights and their inputs' names."""
        return self.max_bytes - FIXED_BYTES - self.label_bytes

    def most_terms(self, concepts: int) -> int:
        """How many terms RAM and the format have places for, however cheap."""
        by_ram = (self.max_ram - self.ram(concepts, 0, 0)) // 2 * 2
        return min(self.max_terms, by_ram, MAX_SECTION_BYTES // (concepts * self.columns))

    def count(self, terms: tuple[Term, ...], concepts: int, gated: bool = False) -> int:
        """How many terms fit, taken in order."""
        if self.columns + gated > MAX_COLUMNS:
            return 0
        weights = concepts * (self.columns + gated)
        names, records, named = self.label_bytes, 0, set()
        for count, term in enumerate((None, *terms[: self.max_terms - 1]), 1):
            if isinstance(term, Factor) and term.input not in named:
                named.add(term.input)
                names += self.name_bytes[term.input]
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
        """About how many concepts leave room for `count` terms; at least one."""
        flash = self.max_bytes - FIXED_BYTES - self.label_bytes - (count - 1) * (RAMP_BYTES + median(self.name_bytes))
        by_flash = min(flash, MAX_SECTION_BYTES) // (count * self.columns)
        return int(max(1, min(by_flash, (self.max_ram - self.ram(0, count, 0)) // 2)))

    def named(self, model: Model) -> Model:
        """The model with the names of its unused inputs if all of them fit, and else with none of those."""
        used = set(model.used_inputs)
        inputs = tuple(column if at in used else Input("") for at, column in enumerate(self.schema.inputs))
        lean = replace(model, schema=replace(self.schema, inputs=inputs))
        names = len(encode_names(self.schema))
        size = len(encode(lean)) - len(encode_names(lean.schema)) + names
        return replace(model, schema=self.schema) if size <= self.max_bytes and names <= MAX_SECTION_BYTES else lean


def check_budget(schema: Schema, options: Options) -> tuple[int, int]:
    """Refuse a budget that cannot hold one concept with one term. Returns the flash and RAM that those leave."""
    budget = Budget(schema, options.max_bytes, options.max_ram)
    if budget.label_bytes + max(budget.name_bytes) > MAX_SECTION_BYTES:
        raise EdgefourierError(
            f"a model holds {MAX_SECTION_BYTES:,} bytes of names, and the classes and categories take more; "
            "shorten them"
        )
    name = min(size for size, column in zip(budget.name_bytes, schema.inputs, strict=True) if column.name)
    needs = (
        ("--max-bytes", options.max_bytes, budget.least_bytes(1) + name),
        ("--max-ram", options.max_ram, budget.ram(1, 2, 0)),
    )
    for flag, given, needed in needs:
        if given < needed:
            raise EdgefourierError(
                f"{flag} {given} is too small: the least model for these {len(schema.classes)} classes needs "
                f"{needed} bytes, and a useful one more"
            )
    return needs[0][1] - needs[0][2], needs[1][1] - needs[1][2]
