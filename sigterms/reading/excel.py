"""Excel workbooks. A sheet is held in memory whole: the format allows no less."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sigterms.errors import SigtermsError
from sigterms.reading import layout
from sigterms.reading.arrays import strings
from sigterms.reading.source import Piece, Source
from sigterms.reading.spelling import spell

BATCH_ROWS = 1000


class Excel:
    """Reads the visible sheet with the most expected names, the first if several have as many."""

    def __init__(self, source: Source, expect: Sequence[str]) -> None:
        sheets = _sheets(source)
        if not sheets:
            raise SigtermsError(f"{source.path} is empty. Export it again.")
        tops = {
            name: layout.find_header(rows[: layout.SAMPLE_ROWS], expect)
            for name, rows in sheets.items()
        }
        chosen = max(sheets, key=lambda name: layout.known_names(sheets[name][tops[name]], expect))
        self._rows, self._top = sheets[chosen], tops[chosen]
        self.header = self._rows[self._top]
        self.notices = layout.title_notice(self._rows[: self._top])
        if len(alike := [n for n in sheets if sheets[n][tops[n]] == self.header]) > 1:
            raise SigtermsError(
                f"{source.path} has the same columns on the sheets {', '.join(map(repr, alike))}. "
                "Put the rows that you mean on one sheet, or save each sheet as a file."
            )
        if len(sheets) > 1:
            others = ", ".join(repr(name) for name in sheets if name != chosen)
            self.notices.append(f"read the sheet {chosen!r}, and not {others}")

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        return layout.records_only(self._all_columns(), self.header, positions, self.notices)

    def _all_columns(self) -> Iterator[Piece]:
        for start in range(self._top + 1, len(self._rows), BATCH_ROWS):
            rows = self._rows[start : start + BATCH_ROWS]
            end = start + len(rows)
            columns = list(map(strings, zip(*rows, strict=True)))
            yield Piece(columns, np.arange(start, end) + 1, end / len(self._rows))


def _sheets(source: Source) -> dict[str, list[list[str]]]:
    """The cells of each visible sheet that has any."""
    try:
        with source.seekable() as stream:
            book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        cells = {
            sheet.name: _cells(book.get_sheet_by_name(sheet.name, load_merged_cells=True))
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError:
        raise SigtermsError(
            f"{source.path} is truncated, damaged, locked by a password, or a zip archive that is "
            "not a workbook. Unzip it, or save it again as xlsx or CSV."
        ) from None
    return {name: rows for name, rows in cells.items() if rows}


def _cells(sheet: CalamineSheet) -> list[list[str]]:
    rows = [list(map(spell, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell merged down a column, such as a patient's id beside their notes, is that of each row.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows
