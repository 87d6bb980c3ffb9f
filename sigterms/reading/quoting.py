"""Where the quoted cells of delimited text lie, found without a pass over it in Python.

Knowing this, a file can be cut into blocks that are parsed apart: on several cores, in bounded
memory, and whatever the length of a note. Arrow's streaming reader needs that length in advance,
and accepts a file that ends inside a quoted cell.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sigterms.reading.source import last_line_end

QUOTE, LF, CR = b'"\n\r'


@dataclass(frozen=True)
class Quoting:
    """The places in ``data`` of every quote, and of those that open and close a cell.

    ``data`` begins at the start of a row. A cell that is not closed closes past its end.
    """

    data: np.ndarray
    delimiter: str
    quotes: np.ndarray
    opens: np.ndarray
    closes: np.ndarray

    @classmethod
    def of(cls, data: np.ndarray, delimiter: str) -> Self:
        """A run of an even number of quotes changes nothing. An odd run closes an open cell;
        otherwise it opens one, but only at the start of a cell."""
        quotes = np.flatnonzero(data == QUOTE)
        firsts = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
        lengths = np.diff(firsts, append=len(quotes))
        odd = lengths & 1 == 1
        starts, lengths = quotes[firsts[odd]], lengths[odd]
        may_open = _is_border(data[starts - 1], delimiter) | (starts == 0)
        order = np.arange(len(starts))
        since_outside = order - np.maximum.accumulate(np.where(may_open, -1, order))
        opening = np.flatnonzero(since_outside & 1)
        closes = np.append(starts + lengths - 1, len(data))[opening + 1]
        return cls(data, delimiter, quotes, starts[opening], closes)

    def before(self, end: int) -> Self:
        """The same for the rows up to one that ends at ``end``."""
        quotes, cells = self.quotes.searchsorted(end), self.opens.searchsorted(end)
        places = self.quotes[:quotes], self.opens[:cells], self.closes[:cells]
        return type(self)(self.data[:end], self.delimiter, *places)

    def last_row_end(self, before: int | None = None) -> int:
        """Just past the last line break outside quotes, or 0."""
        while True:
            end = last_line_end(self.data[:before])
            cell = self.opens.searchsorted(end) - 1
            if cell < 0 or self.closes[cell] < end:
                return end
            before = self.opens[cell] + 1

    def closed_early(self) -> np.ndarray:
        """Which cells go on after their closing quote."""
        following = self.data.take(self.closes + 1, mode="clip")
        return (self.closes + 1 < len(self.data)) & ~_is_border(following, self.delimiter)

    def runaway(self) -> int | None:
        """The first quote that would swallow rows: never closed, or lines later in mid-cell."""
        if (early := self.closed_early()).any():
            breaks = np.flatnonzero((self.data == LF) | (self.data == CR))
            spanning = early & (breaks.searchsorted(self.opens) < breaks.searchsorted(self.closes))
            if spanning.any():
                return int(self.opens[spanning.argmax()])
        unclosed = len(self.opens) and self.closes[-1] == len(self.data)
        return int(self.opens[-1]) if unclosed else None


def _is_border(characters: np.ndarray, delimiter: str) -> np.ndarray:
    return (characters == ord(delimiter)) | (characters == LF) | (characters == CR)
