"""A spreadsheet's workbook, through calamine. Its rows then go the way of any text, with their titles and blanks."""

import csv
import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.captures.text import Text
from edgefourier.logs.cells import spell
from edgefourier.logs.chunks import Reader
from edgefourier.logs.formats.delimited import open_delimited
from edgefourier.logs.options import ReadOptions
from edgefourier.text import listing


def open_workbook(path: Path, options: ReadOptions) -> Reader:
    """The longest of its sheets."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = [sheet for sheet in map(book.get_sheet_by_name, book.sheet_names) if sheet.start is not None]
    except (CalamineError, OSError) as error:
        raise EdgefourierError(f"cannot read {path} as a workbook ({error}); save the log as CSV") from error
    if not sheets:
        raise EdgefourierError(f"{path} is empty")
    sheet = max(sheets, key=lambda sheet: sheet.height)
    if others := [other.name for other in sheets if other is not sheet]:
        message = f"{path}: read the longest sheet, {sheet.name!r}, and left out {listing(others)}"
        warnings.warn(f"{message}; to use those, save each as a file", EdgefourierWarning, 2)
    # Blank lines stand for the rows above the first cell, so that a line's number is its row's.
    text = io.StringIO()
    text.write("\n" * (sheet.start or (0, 0))[0])
    rows = ([spell(cell).replace("\r", "").replace("\n", " ") for cell in row] for row in sheet.to_python())
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    # A single column may be lines that were pasted from a terminal.
    options = replace(options, separator="tab") if sheet.width > 1 else options
    return open_delimited(_Rows(str(path), options, text.getvalue()))


@dataclass(frozen=True)
class _Rows(Text):
    text: str = field(repr=False)

    def read(self, characters: int) -> Iterator[str]:
        file = io.StringIO(self.text)
        while piece := file.read(characters):
            yield piece + file.readline()
