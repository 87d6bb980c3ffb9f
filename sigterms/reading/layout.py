"""What people put around a table: a title above it, blank rows in it and a total below it."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from sigterms.reading.arrays import is_empty, to_arrow, to_numpy
from sigterms.reading.columns import name_key
from sigterms.reading.source import Piece

SAMPLE_ROWS = 50
_END_OF_FILE = "\x1a"  # Windows's copy command ends a file with it.
_TOTAL = re.compile(
    r"(grand |sub-?)?totals?( rows| records| notes| count)?:?[ \d,.]*"
    r"|(sum|summe|gesamt|totaal|totale):?"
    r"|\(\d+ rows?( affected)?\)|\d+ rows selected\.?|completion time: \S+",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[-+\d\s.,'%]*|=SUM\(.*\)")


def filled(cells: Iterable[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell not in ("", _END_OF_FILE)]


def known_names(cells: Sequence[str], expect: Sequence[str]) -> int:
    return len({name_key(cell) for cell in cells if len(cell) < 200} & set(map(name_key, expect)))


def find_header(rows: Sequence[Sequence[str]], expect: Sequence[str]) -> int:
    """The row with the most expected names, else the first that spans most of the table."""
    widths = [len(filled(row)) for row in rows]
    usual = np.median([width for width in widths if width] or [0])
    ranks = [
        (known_names(row, expect), 2 * width > usual)
        for row, width in zip(rows, widths, strict=True)
    ]
    return ranks.index(max(ranks))


def is_total(cells: Iterable[str]) -> bool:
    """A word such as Total and then figures alone, or a database's count of rows."""
    first, *others = filled(cells) or [""]
    return bool(_TOTAL.fullmatch(first)) and all(map(_FIGURE.fullmatch, others))


def title_notice(above: Sequence[Sequence[str]]) -> list[str]:
    if not any(map(filled, above)):
        return []
    return [f"took row {len(above) + 1} as the header, and skipped what is above it"]


def total_notice(row: int) -> str:
    return f"skipped row {row:,}, a total"


def records_only(
    pieces: Iterable[Piece], header: Sequence[str], positions: Sequence[int], notices: list[str]
) -> Iterator[Piece]:
    """The chosen columns of pieces that have them all, less the rows that are no records."""
    held: Piece | None = None
    blanks = 0
    for piece in pieces:
        blank = _blank_rows(piece)
        blanks += int(blank.sum())
        for row in _header_rows(piece, header):
            notices.append(
                f"skipped row {piece.rows[row]:,}, which repeats or underlines the header"
            )
            blank[row] = True
        if blank.all():
            continue
        if held:
            yield Piece([held.columns[at] for at in positions], held.rows, held.done)
        held = _only(piece, ~blank) if blank.any() else piece
    if held:
        count = len(held.rows)
        if is_total(column[-1].as_py() for column in held.columns):
            notices.append(total_notice(held.rows[-1]))
            count -= 1
        yield Piece([held.columns[at][:count] for at in positions], held.rows[:count], held.done)
    if blanks:
        notices.append(f"skipped {blanks:,} blank row{'s' * (blanks > 1)}")


def _blank_rows(piece: Piece) -> np.ndarray:
    if len(piece.columns) == 1:  # Here an empty cell is an empty note, and a blank line is null.
        return to_numpy(piece.columns[0].is_null())
    blank = np.ones(len(piece.rows), bool)
    for column in sorted(piece.columns, key=lambda column: column.nbytes):
        blank &= is_empty(pc.utf8_ltrim_whitespace(column))
        if not blank.any():
            break
    return blank


def _header_rows(piece: Piece, header: Sequence[str]) -> list[int]:
    """Joining two exports repeats the header, and a database may put dashes under it."""
    if len(piece.columns) == 1:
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
    mask = to_arrow(kept)
    return Piece([column.filter(mask) for column in piece.columns], piece.rows[kept], piece.done)
