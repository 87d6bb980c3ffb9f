"""Where the quoted cells of delimited text lie, and the other ways in which programs use quotes.

Knowing this, a file can be cut into blocks that are parsed apart, in bounded memory and whatever
the length of a note. Arrow's streaming reader needs that length in advance, and accepts a file that
ends inside a quoted cell.
"""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sigterms.reading.source import last_line_end

QUOTE, LF, CR, BACKSLASH, SPACE = b'"\n\r\\ '


@dataclass(frozen=True)
class Quoting:
    """The places in ``data`` of the quotes that open and close a cell.

    ``data`` begins at the start of a row. A cell that is not closed closes past its end.
    ``strays`` counts the quotes that neither open nor close a cell, and are not doubled.
    """

    data: np.ndarray
    delimiter: str
    opens: np.ndarray
    closes: np.ndarray
    strays: int = 0

    @classmethod
    def of(cls, data: np.ndarray, delimiter: str) -> Self:
        """By the standard, unless another habit alone accounts for every quote.

        Those are a backslash before a quote in a text, and spaces before a cell's opening quote.
        ``data`` is then a copy in the standard's spelling, of the same length.
        """
        quotes = np.flatnonzero(data == QUOTE)
        standard = cls._find(data, delimiter, quotes)
        if standard._is_tidy():
            return standard
        escapes = quotes[_run_before(data, quotes, BACKSLASH) % 2 == 1] - 1
        spellings = [data, _with_quotes(data, escapes)] if len(escapes) else [data]
        for respelled in spellings:
            other = cls._find(respelled, delimiter, np.flatnonzero(respelled == QUOTE), padded=True)
            if other._is_tidy():
                starts = other.opens - _run_before(data, other.opens, SPACE)
                moved = respelled.copy()
                moved[other.opens], moved[starts] = SPACE, QUOTE
                return replace(other, data=moved, opens=starts)
        return standard

    @classmethod
    def none(cls, data: np.ndarray, delimiter: str) -> Self:
        """For text in which a quote is a character like any other."""
        return cls(data, delimiter, np.zeros(0, int), np.zeros(0, int))

    @classmethod
    def _find(
        cls, data: np.ndarray, delimiter: str, quotes: np.ndarray, padded: bool = False
    ) -> Self:
        """A run of an even number of quotes changes nothing. An odd run closes an open cell;
        otherwise it opens one, but only at the start of a cell."""
        firsts = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
        lengths = np.diff(firsts, append=len(quotes))
        odd = lengths & 1 == 1
        starts, lengths = quotes[firsts[odd]], lengths[odd]
        edges = starts - _run_before(data, starts, SPACE) if padded else starts
        may_open = _is_border(data[edges - 1], delimiter) | (edges == 0)
        order = np.arange(len(starts))
        since_outside = order - np.maximum.accumulate(np.where(may_open, -1, order))
        opening = np.flatnonzero(since_outside & 1)
        closes = np.append(starts + lengths - 1, len(data))[opening + 1]
        strays = len(starts) - len(opening) - np.count_nonzero(closes < len(data))
        return cls(data, delimiter, starts[opening], closes, int(strays))

    def before(self, end: int) -> Self:
        """The same for the rows up to one that ends at ``end``."""
        cells = self.opens.searchsorted(end)
        return type(self)(self.data[:end], self.delimiter, self.opens[:cells], self.closes[:cells])

    def last_row_end(self, before: int | None = None) -> int:
        """Just past the last line break outside quotes, or 0."""
        while True:
            end = last_line_end(self.data[:before])
            cell = self.opens.searchsorted(end) - 1
            if cell < 0 or self.closes[cell] < end:
                return end
            before = self.opens[cell] + 1

    def runaway(self) -> int | None:
        """The first quote that would swallow rows: never closed, or lines later in mid-cell."""
        if (early := self._closed_early()).any():
            breaks = np.flatnonzero((self.data == LF) | (self.data == CR))
            spanning = early & (breaks.searchsorted(self.opens) < breaks.searchsorted(self.closes))
            if spanning.any():
                return int(self.opens[spanning.argmax()])
        unclosed = len(self.opens) and self.closes[-1] == len(self.data)
        return int(self.opens[-1]) if unclosed else None

    def are_needed(self, width: int) -> bool | None:
        """Whether the quotes keep cells whole (True) or are text that would merge them (False).

        They are text if each line that they enclose is a record by itself. None if they enclose no
        delimiter and no line break, so that it makes no difference.
        """
        if not len(self.opens):
            return None
        borders = np.flatnonzero(_is_border(self.data, self.delimiter))
        encloses = borders.searchsorted(self.opens) < borders.searchsorted(self.closes)
        if not encloses.any():
            return True if self.runaway() is not None else None
        marks = self.data[borders]
        ends = np.append(borders[marks != ord(self.delimiter)], len(self.data))
        starts = np.append(0, ends[:-1] + 1)
        cells = borders.searchsorted(ends) - borders.searchsorted(starts) + 1
        opened = self.opens[encloses].searchsorted(ends)
        enclosed = (opened > self.closes[encloses].searchsorted(starts)) & (ends > starts)
        if width == 1:  # Any line is a record, but no CSV has a quote in a cell without quotes.
            return not self.of(self.data, self.delimiter).strays or self.runaway() is not None
        if np.mean(cells[enclosed] == width) < 0.9:
            return True
        one_line = ends.searchsorted(self.opens) == ends.searchsorted(self.closes)
        if (one_line & encloses).any() or self.runaway() is not None:
            return False
        if self.delimiter == "\t" and enclosed.sum() > 2:
            return False

        def shapes(chosen: np.ndarray) -> list[set[bytes]]:
            lines = np.flatnonzero(chosen & (cells == width))[:1000]
            rows = [self.data[starts[line] : ends[line]].tobytes() for line in lines]
            masked = [re.sub(rb"\d+", b"0", row).split(self.delimiter.encode()) for row in rows]
            return list(map(set, zip(*masked, strict=True)))

        # A text of a few lines may have just so many commas by chance, but not ids or labels too.
        usual = shapes(~enclosed) or [{b"0"}] * width
        pairs = zip(shapes(enclosed), usual, strict=True)
        return not any(inside <= outside - {b""} for inside, outside in pairs)

    def _closed_early(self) -> np.ndarray:
        """Which cells go on after their closing quote."""
        following = self.data.take(self.closes + 1, mode="clip")
        return (self.closes + 1 < len(self.data)) & ~_is_border(following, self.delimiter)

    def _is_tidy(self) -> bool:
        return not self.strays and not self._closed_early().any()


def _is_border(characters: np.ndarray, delimiter: str) -> np.ndarray:
    return (characters == ord(delimiter)) | (characters == LF) | (characters == CR)


def _run_before(data: np.ndarray, places: np.ndarray, character: int) -> np.ndarray:
    """How many times the character stands just before each place."""
    counts = np.zeros(len(places), int)
    going = np.arange(len(places))
    while len(going):
        previous = places[going] - counts[going] - 1
        going = going[(previous >= 0) & (data[previous] == character)]
        counts[going] += 1
    return counts


def _with_quotes(data: np.ndarray, places: np.ndarray) -> np.ndarray:
    copy = data.copy()
    copy[places] = QUOTE
    return copy
