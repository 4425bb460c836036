"""A spreadsheet's workbook, through calamine. Titles, headers and stray rows are judged as those of a text are."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from edgefourier.errors import EdgefourierError, warn
from edgefourier.logs.captures.head import HEAD_LINES, shape_of_rows
from edgefourier.logs.captures.noise import Noise
from edgefourier.logs.captures.syntax import Row, Syntax
from edgefourier.logs.captures.text import Text, TextInMemory
from edgefourier.logs.cells import spell
from edgefourier.logs.chunks import Chunk, Reader
from edgefourier.logs.formats.delimited import as_chunk, open_delimited, refuse_totals, text_reader
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.schema import block_rows
from edgefourier.text import listing

MAX_CELLS = 1 << 23
_EXCEL_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_OPEN_TAG = re.compile(rb'<table:(table|table-row|(?:covered-)?table-cell)(?=[ />])(?:[^>]*?-repeated="(\d+)")?([^>]*)')


def open_workbook(path: str, options: ReadOptions) -> Reader:
    """The longest of its visible sheets."""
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
    text = Text(path, options)
    if sheet.width == 1:  # It may be lines that were pasted from a terminal.
        lines = (f"{spell(row[0])}\n" for row in sheet.to_python())
        return open_delimited(TextInMemory(path, options, "\n" * (sheet.start or [0])[0] + "".join(lines)))
    shape = shape_of_rows(text, Syntax("\t"), islice(_rows(text, sheet), HEAD_LINES))
    reader = text_reader(text, shape)

    def chunks(_: Collection[int]) -> Iterator[Chunk]:
        noise, rows, count = Noise(text, shape), _rows(text, sheet), 0
        while some := [(row, f"{' '.join(row.cells)}\n") for row in islice(rows, block_rows(8 * sheet.width))]:
            noise.add_title((row.line, line, row.cells) for row, line in some if row.line < shape.header_line)
            if chunk := as_chunk(noise.rows(each for each in some if each[0].line >= shape.first_line), shape.decimal):
                refuse_totals(text, chunk)
                count += len(chunk)
                yield chunk
        noise.report(count)
        reader.dropped.update(noise.lines)

    return replace(reader, chunks=chunks)


def _rows(text: Text, sheet: Any) -> Iterator[Row]:
    """Those that are not blank, by their numbers in the sheet."""
    for number, row in enumerate(sheet.iter_rows(), 1):
        if row.count("") < len(row) and not text.skips(number):
            yield Row(number, number, [" ".join(spell(cell).split("\n")).replace("\r", "") for cell in row])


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
