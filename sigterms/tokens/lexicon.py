"""Numbering words straight from a text's bytes, with no Python object for each occurrence."""

import threading
import unicodedata

import numpy as np

from sigterms.tokens.spans import WIDTHS, SpanTable, lines

UNKNOWN = 0
PUNCTUATION = {
    "GAP": 1,  # A token with no letter, or a mark that is none of those below.
    "COMMA": 2,
    "STOP": 3,
    "SEMICOLON": 4,
    "COLON": 5,  # Or a question mark: an answer may follow either.
    "OPEN": 6,
    "CLOSE": 7,
    "LINE": 8,  # A line break.
    "END": 9,  # Of a text.
    "WRAP": 10,  # A line break after which the sentence goes on.
    "DASH": 11,  # A tab, or a hyphen that does not join two words.
}
GAP, COMMA, STOP, SEMICOLON, COLON, OPEN, CLOSE, LINE, END, WRAP, DASH = PUNCTUATION.values()
FIRST_WORD = 12
MARKS = {
    ",": COMMA,
    ";": SEMICOLON,
    "(": OPEN,
    ")": CLOSE,
    **dict.fromkeys(".!。।•", STOP),
    **dict.fromkeys(":?؟", COLON),
}

FIRST_CHUNK = 4096
"""Of many unknown spans so many are added first, since most of the rest will repeat them."""


class Lexicon:
    """Gives each distinct word a number, from ``FIRST_WORD`` up. Threads may share one."""

    def __init__(self) -> None:
        self.words = [""] * FIRST_WORD
        self._numbers = {"": UNKNOWN}
        self._tables = list(map(SpanTable, WIDTHS))
        self._lock = threading.Lock()

    def look_up(
        self, data: np.ndarray, starts: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each span's number, and the places of those that are ``UNKNOWN`` to every table."""
        numbers, unknown = self._tables[0].get(data, starts, sizes)
        for table in self._tables[1:]:
            if len(unknown) and table.size:
                numbers[unknown], missed = table.get(data, starts[unknown], sizes[unknown])
                unknown = unknown[missed]
        return numbers, unknown

    def learn(self, data: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """The number of each span, which must be a finished token."""
        numbers, left = np.empty(len(starts), np.int32), np.arange(len(starts))
        chunk = FIRST_CHUNK
        while len(left):
            now, left = left[:chunk], left[chunk:]
            chunk *= 4
            numbers[now] = self.numbers(
                lines(data, starts[now], sizes[now]).decode().split("\n")[:-1]
            )
            with self._lock:
                for table in self._tables:
                    if len(now):
                        now = now[table.add(data, starts[now], sizes[now], numbers[now])]
            if len(left):
                numbers[left], unknown = self.look_up(data, starts[left], sizes[left])
                left = left[unknown]
        return numbers

    def numbers(self, words: list[str]) -> np.ndarray:
        known = self._numbers
        with self._lock:
            # A note's counts are stored in the order of these numbers, which must not be its own.
            for word in sorted(set(words).difference(known)):
                if has_letter(word):
                    known[word] = len(self.words)
                    self.words.append(word)
                else:
                    known[word] = GAP
        return np.fromiter(map(known.__getitem__, words), np.int32, len(words))


def has_letter(token: str) -> bool:
    if token.isascii() and token.isalnum():
        return not token.isdigit()
    return token.isalpha() or any(
        # Pairs of Thai vowel signs are parts of words, though Unicode calls them marks.
        char.isalpha() or "THAI CHARACTER" in unicodedata.name(char, "")
        for char in token
    )
