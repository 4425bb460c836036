"""A spreadsheet's workbook, through calamine. Titles, headers and stray rows are judged as those of a text are."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from edgefourier.errors import EdgefourierError, warn
from edgefourier.logs.captures.head import find_shape
from edgefourier.logs.captures.syntax import Syntax
from edgefourier.logs.captures.text import Text
from edgefourier.logs.cells import spell
from edgefourier.logs.chunks import Reader
from edgefourier.logs.formats.delimited import open_delimited
from edgefourier.text import listing

MAX_CELLS = 1 << 23
_EXCEL_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_OPEN_TAG = re.compile(rb'<table:(table|table-row|(?:covered-)?table-cell)(?=[ />])(?:[^>]*?-repeated="(\d+)")?([^>]*)')


def open_workbook(file: Text) -> Reader:
    """The longest of its visible sheets."""
    path = file.name
    try:
        _check_extent(path)
        with CalamineWorkbook.from_path(path) as book:
            shown = [own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible]
            sheets = [sheet for sheet in map(book.get_sheet_by_name, shown) if sheet.start is not None]
            hidden = [name for name in book.sheet_names if name not in shown]
    except (CalamineError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise EdgefourierError(f"cannot read {path} as a workbook ({error}); save the log as CSV") from error
    if not sheets:
        raise EdgefourierError(f"{path} is empty")
    sheet = max(sheets, key=lambda sheet: sheet.height)
    alike = [own.name for own in sheets if own.height > 1 and own.to_python(nrows=1) == sheet.to_python(nrows=1)]
    if alike[1:]:
        raise EdgefourierError(f"{path} has the same columns on the sheets {listing(alike)}; save each as a file")
    if others := [own.name for own in sheets if own is not sheet] + hidden:
        message = f"{path}: read the longest visible sheet, {sheet.name!r}, and left out {listing(others)}"
        warn(f"{message}; to use those, save each as a file")
    text = replace(file, read=partial(_lines, sheet))
    # A single column may be lines that were pasted from a terminal, and only then is there a syntax to find.
    return open_delimited(text, find_shape(text, syntax=Syntax("\t") if sheet.width > 1 else None))


def _lines(sheet: Any, characters: int) -> Iterator[str]:
    """A line for each row, with tabs between its cells."""

    def cell(value: object) -> str:
        text = spell(value).replace("\n", " ").replace("\r", "")
        return '"' + text.replace('"', '""') + '"' if sheet.width > 1 and ('"' in text or "\t" in text) else text

    lines = ("\t".join(map(cell, row)) + "\n" for row in sheet.iter_rows())
    return iter(lambda: "".join(islice(lines, 1 + characters // (8 * sheet.width))), "")


def _check_extent(path: str) -> None:
    """Calamine holds every cell up to the farthest one, empty or not. An `.xls` file cannot have very many."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for part in filter(re.compile(r"xl/worksheets/[^/]+\.xml|content\.xml").fullmatch, archive.namelist()):
            height = width = 0
            with archive.open(part) as file:
                texts = iter(lambda file=file: file.read(1 << 22), b"")  # type: ignore[misc]
                for row, column in (_open_cells if part == "content.xml" else _excel_cells)(texts):
                    if (height := max(height, row)) * (width := max(width, column)) > MAX_CELLS:
                        raise EdgefourierError(
                            f"{path} has a cell in row {row:,}, column {column:,}, which takes a sheet past the limit "
                            f"of {MAX_CELLS:,} cells; delete it if it is a stray one, or save the log as CSV"
                        )


def _excel_cells(texts: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """The row and the column of each cell that is not empty."""
    for letters, row in (cell for text in texts for cell in _EXCEL_CELL.findall(text)):
        yield int(row), sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters)))


def _open_cells(texts: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    row = column = 0
    for tag, repeats, rest in (tag for text in texts for tag in _OPEN_TAG.findall(text)):
        if tag.endswith(b"cell"):
            column += int(repeats or 1)
            if not rest.endswith(b"/"):
                yield row, column
        else:
            row, column = (row + int(repeats or 1)) * (tag != b"table"), 0
