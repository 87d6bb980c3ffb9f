"""Where the quoted cells of delimited text lie, found without a pass over it in Python.

Knowing this, a file can be cut into blocks that are parsed apart: on several cores, in bounded
memory, and whatever the length of a note. Arrow's streaming reader needs that length in advance,
and accepts a file that ends inside a quoted cell.
"""

import numpy as np

QUOTE, LF, CR = b'"\n\r'


def quoted_spans(content: bytearray | memoryview, delimiter: str) -> tuple[np.ndarray, np.ndarray]:
    """The opening and closing quote of each quoted cell. An unclosed one closes past the end.

    ``content`` begins at the start of a row. A run of an even number of quotes changes nothing.
    An odd run closes an open cell; otherwise it opens one, but only at the start of a cell.
    """
    data = np.frombuffer(content, np.uint8)
    quotes = np.flatnonzero(data == QUOTE)
    firsts = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    lengths = np.diff(firsts, append=len(quotes))
    odd = lengths % 2 == 1
    starts, lengths = quotes[firsts[odd]], lengths[odd]
    may_open = _is_border(data[starts - 1], delimiter) | (starts == 0)
    order = np.arange(len(starts))
    since_outside = order - np.maximum.accumulate(np.where(may_open, -1, order))
    opening = np.flatnonzero(since_outside % 2)
    return starts[opening], np.append(starts + lengths - 1, len(data))[opening + 1]


def last_row_end(content: bytearray, delimiter: str) -> int:
    """Just past the last line break outside quotes, or 0."""
    opens, closes = quoted_spans(content, delimiter)
    end = len(content) - content.endswith(b"\r")  # Its line feed may be still to come.
    while True:
        feed = content.rfind(b"\n", 0, end)
        end = max(feed, content.rfind(b"\r", feed + 1, end))
        span = np.searchsorted(opens, end) - 1
        if span < 0 or closes[span] < end:
            return end + 1
        end = opens[span]


def runaway_quote(content: memoryview, delimiter: str) -> int | None:
    """The first quote that would swallow rows: never closed, or closed lines later in mid-cell."""
    data = np.frombuffer(content, np.uint8)
    opens, closes = quoted_spans(content, delimiter)
    inner = closes + 1 < len(data)
    odd = np.flatnonzero(~_is_border(data[closes[inner] + 1], delimiter))
    if len(odd):
        breaks = np.flatnonzero((data == LF) | (data == CR))
        spanning = odd[np.searchsorted(breaks, opens[odd]) < np.searchsorted(breaks, closes[odd])]
        if len(spanning):
            return int(opens[spanning[0]])
    return int(opens[-1]) if len(opens) and closes[-1] == len(data) else None


def _is_border(characters: np.ndarray, delimiter: str) -> np.ndarray:
    return (characters == ord(delimiter)) | (characters == LF) | (characters == CR)
