"""Tokens in the stretches of a text that are not plain ASCII."""

import re
import unicodedata

import numpy as np

from sigterms.tokens.lexicon import GAP, MARKS, UNKNOWN
from sigterms.tokens.spans import PADDING

_UNSEEN, SPACE, PUNCTUATION, MARK, WORD, PAIRED = range(6)
_PAIRED_NAMES = ("CJK ", "IDEOGRAPHIC ", "HIRAGANA", "KATAKANA", "THAI CHARACTER")
_kinds = np.zeros(0x110000, np.uint8)

MARK_NUMBERS = np.full(ord(max(MARKS)) + 2, GAP, np.int32)
"""The number of each mark of punctuation, by its code point. The last stands for all later ones."""
MARK_NUMBERS[list(map(ord, MARKS))] = list(MARKS.values())


INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
"""Unicode's default ignorable characters: soft hyphens, zero-width spaces, direction marks."""


def normalise(text: str) -> str:
    """NFKC and lower case. Lowering can leave a letter and a mark that compose, hence twice."""
    text = INVISIBLE.sub("", text)
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).lower())


def kind_of(char: str) -> int:
    category, name = unicodedata.category(char)[0], unicodedata.name(char, "")
    if category in "LMN" and name.startswith(_PAIRED_NAMES):
        return PAIRED
    if category in "LN":
        return WORD
    if category == "M":
        return MARK
    return SPACE if char.isspace() or char in "-‐" else PUNCTUATION


def _kinds_of(points: np.ndarray) -> np.ndarray:
    kinds = _kinds.take(points)
    if not kinds.all():
        for point in np.unique(points[kinds == _UNSEEN]).tolist():
            _kinds[point] = kind_of(chr(point))
        kinds = _kinds.take(points)
    marks = np.flatnonzero(kinds == MARK)
    if len(marks):  # A mark continues a word, and is nothing by itself.
        bases = np.maximum.accumulate(np.where(np.diff(marks, prepend=-2) > 1, marks - 1, 0))
        kinds[marks] = np.where(kinds[bases] == WORD, WORD, SPACE)
    return kinds


def split_stretches(stretches: bytes) -> tuple[np.ndarray, ...]:
    """Split UTF-8 stretches, each followed by a line feed, into tokens and punctuation.

    Returns the normalised bytes, and for each piece in order: its start and size in them, its
    number (``UNKNOWN`` for a token) and the stretch that it came from.
    """
    text = normalise("\n" + stretches.decode())
    points = np.frombuffer(text.encode("utf-32-le"), "<u4")
    data = np.frombuffer(text.encode() + bytes(PADDING), np.uint8)
    places = np.flatnonzero(data & 0xC0 != 0x80)  # Where each character's bytes begin.
    kinds = _kinds_of(points)
    before, kind, after = kinds[:-2], kinds[1:-1], kinds[2:]

    opens_word = (kind == WORD) & (before != WORD)
    opens_pair = (kind == PAIRED) & ((after == PAIRED) | (before != PAIRED))
    firsts = np.flatnonzero(opens_word | opens_pair | (kind == PUNCTUATION))
    kind_of_piece = kind[firsts]
    lasts = firsts + ((kind_of_piece == PAIRED) & (after[firsts] == PAIRED))
    lasts[kind_of_piece == WORD] = np.flatnonzero((kind == WORD) & (after != WORD))

    marks = MARK_NUMBERS.take(points[firsts + 1], mode="clip")
    numbers = np.where(kind_of_piece == PUNCTUATION, marks, UNKNOWN).astype(np.int32)
    starts = places[firsts + 1]
    sources = np.cumsum(points[1:] == ord("\n"))[firsts]
    return data, starts, places[lasts + 2] - starts, numbers, sources
