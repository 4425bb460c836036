"""A log whose rows are already numbered and in memory."""

from collections.abc import Iterator
from dataclasses import dataclass

from edgefourier.logs.schema import Block, Schema, block_rows


@dataclass(frozen=True)
class MemoryLog:
    """A `Log` over one block, handed out in views of bounded size."""

    schema: Schema
    block: Block
    name: str = "memory"

    def blocks(self) -> Iterator[Block]:
        step = block_rows(len(self.schema.inputs))
        for start in range(0, len(self.block), step):
            yield self.block[start : start + step]
