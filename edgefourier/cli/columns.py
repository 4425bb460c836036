"""Aligned columns and wrapped lines of plain text."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

from edgefourier.text import printable

_WIDTH = 100


def wrapped(text: str, lead: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)


def table(rows: Iterable[Sequence[object]], sides: str) -> Iterator[str]:
    """Columns aligned to the left or right, as `sides` has `<` or `>`. Nothing is cut short or taken for markup."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        columns = zip(row, sides, widths, strict=True)
        yield "".join(f"  {cell:{side}{width + len(cell) - cell_len(cell)}}" for cell, side, width in columns).rstrip()
