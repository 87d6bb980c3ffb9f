"""What people put around a table: a title, units, blank rows, a total and a footer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.reading.arrays import is_empty, to_arrow, to_numpy
from sigterms.reading.columns import name_key
from sigterms.reading.labels import MISSING
from sigterms.reading.source import Piece

SAMPLE_ROWS = 50
FOOTER_ROWS = 40
_END_OF_FILE = "\x1a"  # Windows's copy command ends a file with it.
_TOTAL = re.compile(
    r"(grand |sub-?)?totals?( rows| records| notes| count)?:?[ \d,.]*(rows|records|notes)?"
    r"|(sum|summe|gesamt|totaal|totale):?",
    re.IGNORECASE,
)
_CLOSING_LINE = re.compile(
    r"\(\d+ rows?( affected)?\)|\d+ rows selected\.?|completion time: \S+|```|\\\.", re.IGNORECASE
)
_FIGURE = re.compile(r"[-+\d\s.,'%]*|=SUM\(.*\)")
_UNIT = re.compile(r"\(.*\)|\[[^*]*\]|[-–%]")

Cells = Sequence[str]


def filled(cells: Iterable[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell not in ("", _END_OF_FILE)]


def known_names(cells: Cells, expect: Sequence[str]) -> int:
    """How many of the expected names the row has. A number may be a position, so is not counted."""
    names = {name_key(name) for name in expect if not name.isdecimal()}
    return len({name_key(cell) for cell in cells if len(cell) < 200} & names)


@dataclass(frozen=True)
class Header:
    """The columns' names, and how many rows come before the first record."""

    names: list[str]
    rows: int
    notices: list[str]


def find_header(rows: Sequence[Cells], expect: Sequence[str]) -> Header:
    """The row with the most expected names, else the first that spans most of the table.

    If columns are expected by position, and no row names them, they are called 1, 2, 3...
    """
    widths = [len(filled(row)) for row in rows]
    usual = np.median([width for width in widths if width] or [0])
    ranks = [
        (known_names(row, expect), 2 * width > usual)
        for row, width in zip(rows, widths, strict=True)
    ]
    at = ranks.index(max(ranks))
    positions = [name for name in expect if name.isdecimal() and int(name) <= len(rows[at])]
    if positions and not _names_columns(rows[at], rows[at + 1 :], positions, expect):
        first = next((number for number, width in enumerate(widths) if width), 0)
        names = [str(number + 1) for number in range(len(rows[at]))]
        return Header(names, first, ["has no header, so its first row was read as a record"])
    skipped = f"took row {at + 1} as the header, and skipped what is above it"
    return Header(list(rows[at]), at + 1, [skipped] if any(widths[:at]) else [])


def _names_columns(
    row: Cells, below: Sequence[Cells], positions: list[str], expect: Sequence[str]
) -> bool:
    cells = filled(row)
    numbers = list(map(str, range(len(cells) + 1)))
    if cells in (numbers[:-1], numbers[1:]):  # As pandas and R number them.
        return set(positions) <= set(cells)
    # A record's label may be a word such as "patient", but then other records have it too.
    repeated = {cell.strip() for other in below if other != row for cell in other}
    return known_names([cell for cell in cells if cell not in repeated], expect) > 0


def is_total(cells: Iterable[str]) -> bool:
    """A word such as Total and then figures alone, or a database's count of rows."""
    first, *others = filled(cells) or [""]
    named = _TOTAL.fullmatch(first) or _CLOSING_LINE.fullmatch(first)
    return bool(named) and all(map(_FIGURE.fullmatch, others))


@dataclass(frozen=True)
class Row:
    """A row by itself. ``fault`` is the refusal that it earns if it is no part of a footer."""

    number: int
    cells: list[str]
    fault: SigtermsError | None = None


class Records:
    """Tells the records of the table called ``name`` from its other rows, and notes each skip."""

    def __init__(self, name: object, header: Cells, notices: list[str]) -> None:
        self._name, self._header, self._notices = name, header, notices

    def of(self, pieces: Iterable[Piece | Row], positions: Sequence[int]) -> Iterator[Piece]:
        """The chosen columns of pieces that have them all. A ``Row`` is one of the wrong width."""
        held: list[Piece] = []  # Enough to hold a footer, and records to compare it with.
        ragged: list[Row] = []
        self._blanks = 0
        for piece in pieces:
            if isinstance(piece, Row):
                ragged.append(piece)
            elif len((piece := self._without_spacers(piece)).rows):
                if not held:
                    piece = self._without_units(piece)
                held.append(piece)
            if ragged and len(ragged) + _count_after(held, ragged[0].number) > FOOTER_ROWS:
                refuse(ragged)
            while sum(len(later.rows) for later in held[1:]) >= SAMPLE_ROWS:
                yield _chosen(held.pop(0), positions)
        last = [row for piece in held for row in _rows(piece, slice(-2 * SAMPLE_ROWS, None))]
        end = self._footer_start(sorted(last + ragged, key=lambda row: row.number))
        refuse([row for row in ragged if row.number < end])
        for piece in held:
            yield _chosen(_only(piece, piece.rows < end), positions)
        if self._blanks:
            self._notices.append(f"skipped {self._blanks:,} blank row{'s' * (self._blanks > 1)}")

    def _without_spacers(self, piece: Piece) -> Piece:
        skipped = _blank_rows(piece)
        self._blanks += int(skipped.sum())
        for row in _header_rows(piece, self._header):
            self._notices.append(
                f"skipped row {piece.rows[row]:,}, which repeats or underlines the header"
            )
            skipped[row] = True
        return _only(piece, ~skipped)

    def _without_units(self, piece: Piece) -> Piece:
        """Under the header may be a row of units or types, which has none of the usual figures."""
        first, *body = _rows(piece, slice(SAMPLE_ROWS))
        if len(body) < 5 or len(first.cells) == 1:
            return piece
        signs = _signs_of_units(first.cells, _columns(body))
        if not signs:
            return piece
        if signs == 1:
            raise SigtermsError(
                f"{self._name}, row {first.number:,} looks like units or a second header, and "
                "not like the rows under it. Remove it, or if it is a record, move it down."
            )
        self._notices.append(f"skipped row {first.number:,}, which gives units and is no record")
        return _only(piece, piece.rows != first.number)

    def _footer_start(self, rows: list[Row]) -> float:
        """The number of the first row of the totals and remarks that end the table, if any do."""
        for at in range(max(len(rows) - FOOTER_ROWS, 0), len(rows)):
            first, *others = rows[at:]
            set_apart = at > 0 and first.number > rows[at - 1].number + 1
            goes_on = at > 0 and not set_apart and _outline(first) == _outline(rows[at - 1])
            if goes_on and others and not is_total(first.cells):
                continue
            columns = _columns([row for row in rows[:at] if not row.fault])
            total = _is_closing_total(first, columns)
            if (total or _is_remark(first, columns, set_apart)) and all(
                _continues_footer(row, columns) for row in others
            ):
                span = f"rows {first.number:,} to" if others else "row"
                kind = "a total" if total and not others else "a footer"
                self._notices.append(f"skipped {span} {rows[-1].number:,}, {kind}")
                return first.number
            if not first.fault and _may_be_remark(first, columns, set_apart, not others):
                raise SigtermsError(
                    f"{self._name}, row {first.number:,} looks like the start of a footer. Remove "
                    "the footer, or if this is a record, move it to the top of the table."
                )
        return np.inf


def _outline(row: Row) -> list[tuple[bool, bool]]:
    """Which cells are filled, and which of them with more than a word."""
    return [(bool(cell), " " in cell) for cell in row.cells]


def _signs_of_units(cells: Cells, columns: list[Cells]) -> float:
    """How many columns of figures have a word here. Infinite if the row can be nothing else."""
    pairs = list(zip(cells, columns, strict=True))
    coded = [(cell, column) for cell, column in pairs if all(map(_has_digit, column))]
    if any(cell and cell in column for cell, column in pairs) or not coded:
        return 0
    if all(_UNIT.fullmatch(cell) for cell in filled(cells)):
        return np.inf
    has_figure = any(_shape(cell) in map(_shape, column) for cell, column in coded)
    if has_figure or any(_words(cell) > 3 for cell in cells):
        return 0
    return sum(cell.lower() not in MISSING and not _has_digit(cell) for cell, _ in coded)


def _shape(cell: str) -> str:
    return re.sub(r"[-\d.,]*\d", "0", cell)


def _is_closing_total(row: Row, columns: list[Cells]) -> bool:
    """A note may read "Total 250", but then the rest of its row is like the other rows."""
    if not is_total(row.cells):
        return False
    if row.fault or _CLOSING_LINE.fullmatch(filled(row.cells)[0]):
        return True
    return len(columns) > 1 and not all(map(_fits, row.cells, columns))


def _is_remark(row: Row, columns: list[Cells], set_apart: bool) -> bool:
    if len(columns) < 2:
        return False
    if not row.fault:
        if not _is_out_of_place(row, columns):
            return False
        is_sentence = _words(filled(row.cells)[0]) > 2
        strangers = sum(map(_is_stranger, row.cells, columns)) if is_sentence else 0
        return len(filled(row.cells)) == 1 or strangers > 1
    # A short row may also be a record that was cut off, or the rest of the text above it.
    if set_apart:
        return len(row.cells) == 1 or _is_out_of_place(row, columns)
    return _is_out_of_place(row, columns) and max(map(_words, columns[-1])) <= 1


def _may_be_remark(row: Row, columns: list[Cells], set_apart: bool, is_last: bool) -> bool:
    """Whether a row is too unlike the others to pass for a record, and too like them to skip."""
    if len(columns) < 2 or not (set_apart or is_last):
        return False
    pairs = list(zip(row.cells, columns, strict=True))
    gaps = [column for cell, column in pairs if not cell and all(column)]
    if len(filled(row.cells)) == 1:
        return bool(gaps) if set_apart else len(gaps) > 1 and not row.cells[0]
    if set_apart and any(_words(cell) > 1 and _is_stranger(cell, column) for cell, column in pairs):
        return True
    return _is_out_of_place(row, columns) and any(map(_is_prose, gaps))


def _continues_footer(row: Row, columns: list[Cells]) -> bool:
    alone = len(filled(row.cells)) == 1
    return alone or _is_closing_total(row, columns) or _is_out_of_place(row, columns)


def _is_out_of_place(row: Row, columns: list[Cells]) -> bool:
    """Whether the first thing in the row is a stranger to its column."""
    pairs = zip(row.cells, columns, strict=False)
    return next((_is_stranger(cell, column) for cell, column in pairs if cell), False)


def _is_stranger(cell: str, column: Cells) -> bool:
    """Whether the cell has words where the other rows have codes or figures."""
    if cell.lower() in MISSING or _is_prose(column):
        return False
    return _words(cell) > max(map(_words, column)) or _lacks_figures(cell, column)


def _fits(cell: str, column: Cells) -> bool:
    if cell in column:
        return True
    is_category = len(set(column)) <= min(len(column) / 2, 10)
    is_new_code = is_category and bool(_FIGURE.fullmatch(cell))
    return bool(cell) and not is_new_code and not _lacks_figures(cell, column)


def _lacks_figures(cell: str, column: Cells) -> bool:
    values = filled(column)
    is_coded = bool(values) and all(map(_has_digit, values)) and not _is_prose(column)
    return is_coded and not _has_digit(cell)


def _is_prose(column: Cells) -> bool:
    return any(len(re.findall(r"[^\W\d]{2,}", cell[:200])) > 1 and " " in cell for cell in column)


def _has_digit(cell: str) -> bool:
    return len(cell) <= 40 and any(map(str.isdigit, cell))


def _words(cell: str) -> int:
    return len(cell[:200].split())


def _rows(piece: Piece, part: slice) -> list[Row]:
    cells = zip(*(column[part].to_pylist() for column in piece.columns), strict=True)
    return [
        Row(number, [cell.strip() for cell in row])
        for number, row in zip(piece.rows[part].tolist(), cells, strict=True)
    ]


def _columns(rows: list[Row]) -> list[Cells]:
    return list(zip(*(row.cells for row in rows), strict=True))


def _count_after(pieces: list[Piece], row: int) -> int:
    return sum(int((piece.rows > row).sum()) for piece in pieces)


def refuse(ragged: list[Row]) -> None:
    """Raise the fault of the first row that has one."""
    for row in ragged:
        if row.fault:
            raise row.fault


def _blank_rows(piece: Piece) -> np.ndarray:
    if len(piece.columns) == 1:  # Here an empty cell is an empty note, and a blank line is null.
        return to_numpy(piece.columns[0].is_null())
    blank = np.ones(len(piece.rows), bool)
    for column in sorted(piece.columns, key=lambda column: column.nbytes):
        blank &= is_empty(pc.utf8_ltrim_whitespace(column))
        if not blank.any():
            break
    return blank


def _header_rows(piece: Piece, header: Cells) -> list[int]:
    """Joining two exports repeats the header, and a database may put dashes under it."""
    if len(piece.columns) == 1 or all(map(str.isdecimal, header)):
        return []
    named = [(name.strip(), cells) for name, cells in zip(header, piece.columns, strict=False)]
    name, cells = min(named, key=lambda column: (not column[0], column[1].nbytes))
    suspects = to_numpy(pc.ends_with(cells, name or "--")) | to_numpy(pc.ends_with(cells, "--"))
    rows = {
        row: [c[row].as_py().strip("\ufeff ") for _, c in named]
        for row in np.flatnonzero(suspects).tolist()
    }
    return [
        row
        for row, found in rows.items()
        if found == [name for name, _ in named] or all(re.fullmatch("--+", c) for c in found)
    ]


def _only(piece: Piece, kept: np.ndarray) -> Piece:
    if kept.all():
        return piece
    mask = to_arrow(kept)
    return Piece([column.filter(mask) for column in piece.columns], piece.rows[kept], piece.done)


def _chosen(piece: Piece, positions: Sequence[int]) -> Piece:
    return Piece([piece.columns[at] for at in positions], piece.rows, piece.done)
