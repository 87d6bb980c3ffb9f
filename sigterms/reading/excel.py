"""Excel workbooks. A sheet is held in memory whole: the format allows no less."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sigterms.errors import SigtermsError
from sigterms.reading import layout
from sigterms.reading.arrays import strings
from sigterms.reading.cells import as_text
from sigterms.reading.source import BATCH_BYTES, MAX_ROW_BYTES, TOO_LONG, Piece, Source

BATCH_ROWS = 1000
SMALL_SHEET = 2_000_000
"""Cells in a sheet that is cheap to hold, however few of them are filled."""
_FILLED = rb'"[^>]*+(?<!/)><[^/]'  # The end of a cell's tag, and the start of its value.
_LAST_FILLED_ROW = re.compile(rb'(?s).* r="[A-Z]+(\d+)' + _FILLED)
_BEYOND_Z = re.compile(rb' r="([A-Z]{2,3})\d+' + _FILLED)


class Excel:
    """Reads the visible sheet with the most expected names, the first if several have as many."""

    def __init__(self, source: Source, expect: Sequence[str]) -> None:
        sheets = _sheets(source)
        if not sheets:
            raise SigtermsError(f"{source.path} is empty. Export it again.")
        headers = {
            name: layout.find_header(rows[: layout.SAMPLE_ROWS], expect)
            for name, rows in sheets.items()
        }
        chosen = max(sheets, key=lambda name: layout.known_names(headers[name].names, expect))
        self._path, self._rows, self._first = source.path, sheets[chosen], headers[chosen].rows
        self.header, self.notices = headers[chosen].names, headers[chosen].notices
        if len(alike := [name for name in sheets if headers[name].names == self.header]) > 1:
            raise SigtermsError(
                f"{source.path} has the same columns on the sheets {', '.join(map(repr, alike))}. "
                "Put the rows that you mean on one sheet, or save each sheet as a file."
            )
        if len(sheets) > 1:
            others = ", ".join(repr(name) for name in sheets if name != chosen)
            self.notices.append(f"read the sheet {chosen!r}, and not {others}")

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        return layout.Records(self._path, self.header, self.notices).of(
            self._all_columns(), positions
        )

    def _all_columns(self) -> Iterator[Piece]:
        for start in range(self._first, len(self._rows), BATCH_ROWS):
            rows = self._rows[start : start + BATCH_ROWS]
            end = start + len(rows)
            columns = list(map(strings, zip(*rows, strict=True)))
            yield Piece(columns, np.arange(start, end) + 1, end / len(self._rows))


def _sheets(source: Source) -> dict[str, list[list[str]]]:
    """The cells of each visible sheet that has any."""
    try:
        with source.seekable() as stream:
            content = stream.read()
        if content.startswith(b"PK"):
            _check_size(source, zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        cells = {
            sheet.name: _cells(book.get_sheet_by_name(sheet.name, load_merged_cells=True))
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise SigtermsError(
            f"{source.path} is truncated, damaged, locked by a password, or a zip archive that is "
            "not a workbook. Unzip it, or save it again as xlsx or CSV."
        ) from None
    return {name: rows for name, rows in cells.items() if rows}


def _check_size(source: Source, archive: zipfile.ZipFile) -> None:
    """Refuse, before it fills the memory, a huge cell or a sheet that a stray cell makes huge."""
    for member in archive.infolist():
        is_sheet = re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename)
        if not is_sheet and not (member.file_size > MAX_ROW_BYTES and "Strings" in member.filename):
            continue
        rows, columns = 0, 0
        for xml in _whole_tags(source, archive, member):
            if last := _LAST_FILLED_ROW.match(xml):
                rows = int(last[1])
            columns = max(26, columns, *map(_column_number, set(_BEYOND_Z.findall(xml))))
        # A filled cell takes over 20 bytes, so nearly all of such a sheet is empty.
        if rows * columns > max(SMALL_SHEET, member.file_size):
            raise SigtermsError(
                f"{source.path} has a stray cell far from its table, which makes a sheet of "
                f"{rows:,} rows and up to {columns:,} columns. Clear that cell (Ctrl+End goes "
                "there), or save the table as CSV."
            )


def _whole_tags(
    source: Source, archive: zipfile.ZipFile, member: zipfile.ZipInfo
) -> Iterator[bytes]:
    """The XML of a part of the workbook, a few megabytes at a time."""
    rest = b""
    with archive.open(member) as xml:
        while more := xml.read(BATCH_BYTES):
            done, bracket, rest = (rest + more).rpartition(b"<")
            rest = bracket + rest
            if len(rest) > MAX_ROW_BYTES:
                raise SigtermsError(f"{source.path} has a cell that {TOO_LONG}. Shorten it.")
            yield done


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _cells(sheet: CalamineSheet) -> list[list[str]]:
    values = sheet.to_python(skip_empty_area=False)
    rows = [[cell if isinstance(cell, str) else as_text(cell) for cell in row] for row in values]
    # A cell merged down a column, such as a patient's id beside their notes, is that of each row.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows
