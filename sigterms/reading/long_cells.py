"""Carrying long quoted cells past the CSV parser.

The parser looks at each byte, and nearly all the bytes of a file of notes are in a few cells whose
ends are known already. So it is given the rows with a mark in the place of each such cell.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.reading.arrays import to_arrow
from sigterms.reading.quoting import Quoting
from sigterms.strings import Strings

LONG_BYTES = 200
MARK = "\x1a"


def lift(quoting: Quoting) -> tuple[np.ndarray, pa.StringArray] | None:
    """The rows with marks, and the texts that these stand for. None if that would save little."""
    long = (quoting.closes - quoting.opens > LONG_BYTES) & ~quoting.closed_early()
    data, opens, closes = quoting.data, quoting.opens[long], quoting.closes[long]
    if 2 * (closes - opens).sum() <= len(data):
        return None
    # Each cell keeps its quotes and its first byte, which becomes the mark.
    rows = _slices(data, np.append(0, closes), np.append(opens + 2, len(data)))
    marked = rows.data.copy()
    marked[rows.offsets[1:-1] - 1] = ord(MARK)

    # Within a cell the quotes come in pairs, and the first of each pair goes.
    firsts = quoting.quotes.searchsorted(opens) + 1
    pairs = (quoting.quotes.searchsorted(closes) - firsts) // 2
    earlier = pairs.cumsum() - pairs
    doubles = quoting.quotes[np.repeat(firsts - 2 * earlier, pairs) + 2 * np.arange(pairs.sum())]
    starts = np.sort(np.append(opens, doubles)) + 1
    parts = _slices(data, starts, np.sort(np.append(closes, doubles)))
    offsets = parts.offsets[np.append(0, (pairs + 1).cumsum())]
    return marked, Strings(parts.data, offsets).to_arrow().cast(pa.string())


def put_back(columns: list[pa.StringArray], texts: pa.StringArray) -> list[pa.StringArray] | None:
    """The columns with the texts for their marks. None if the file had such a mark of its own."""
    marks = np.array([_is_mark(Strings.from_arrow(column)) for column in columns])
    if marks.sum() != len(texts):
        return None
    holding = np.flatnonzero(marks.any(axis=1))
    places = marks[holding].T.cumsum().reshape(-1, len(holding)) - 1
    restored = list(columns)
    for at, place in zip(holding, places.T, strict=True):
        own = texts if len(holding) == 1 else texts.take(to_arrow(place[marks[at]]))
        if len(own) < len(columns[at]):
            own = pc.replace_with_mask(columns[at], to_arrow(marks[at]), own)
        restored[at] = own
    return restored


def _is_mark(cells: Strings) -> np.ndarray:
    is_mark = np.diff(cells.offsets) == 1
    is_mark[is_mark] = cells.data[cells.offsets[:-1][is_mark]] == ord(MARK)
    return is_mark


def _slices(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Strings:
    """A copy of some stretches of the data, which are in order and do not overlap."""
    with_gaps = Strings(data, np.column_stack([starts, ends]).ravel()).to_arrow()
    return Strings.from_arrow(with_gaps.take(to_arrow(np.arange(0, len(with_gaps), 2))))
