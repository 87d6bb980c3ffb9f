"""Numbering words straight from a text's bytes, with no Python object for each occurrence."""

import threading
import unicodedata

import numpy as np

GAP = 0
"""The number of anything that parts two words: a comma, or a token with no letter."""
STOP = 1
"""The number of the end of a clause."""
FIRST_WORD = 2
UNKNOWN = -1

PADDING = 48
"""How many bytes must follow the last span of a buffer, since keys are read at a fixed width."""

_ODD_NUMBERS = (
    np.random.default_rng(0).integers(1 << 62, size=PADDING // 8, dtype=np.uint64) * 4 + 1
)


class _Cache:
    """A direct-mapped table from spans shorter than ``width`` bytes to numbers.

    A hit is checked against the whole key, so a collision costs time and never a wrong number.
    That also lets threads read while one adds: a half-added entry is a miss.
    """

    def __init__(self, width: int, bits: int) -> None:
        self.width, self.shift = width, np.uint64(64 - bits)
        self.masks = (np.tri(width + 1, width, -1, np.uint8) * 255).view(np.uint64)
        self.slots = np.zeros(1 << bits, np.int32)
        self.keys = np.zeros(((1 << bits) + 1, width // 8), np.uint64)
        self.numbers = np.zeros((1 << bits) + 1, np.int32)
        self.size = 1  # Entry 0 is what empty slots point to.

    def _hash(self, data: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> tuple:
        shape = (len(data) - self.width + 1,)
        windows = np.ndarray(shape, f"V{self.width}", data, strides=(1,))
        keys = windows[starts].view(np.uint64).reshape(-1, self.width // 8)
        keys &= self.masks.take(sizes, axis=0, mode="clip")
        hashes = keys[:, 0] * _ODD_NUMBERS[0]
        for part in range(1, keys.shape[1]):
            hashes += keys[:, part] * _ODD_NUMBERS[part]
        hashes >>= self.shift
        return keys, hashes.view(np.int64)

    def get(self, data: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        keys, slots = self._hash(data, starts, sizes)
        entries = self.slots.take(slots, mode="clip").astype(np.intp)
        keys ^= self.keys.take(entries, axis=0, mode="clip")
        differences = keys[:, 0] | keys[:, 1]
        for part in range(2, keys.shape[1]):
            differences |= keys[:, part]
        numbers = self.numbers.take(entries, mode="clip")
        numbers[differences != 0] = UNKNOWN
        return numbers

    def add(
        self, data: np.ndarray, starts: np.ndarray, sizes: np.ndarray, numbers: np.ndarray
    ) -> None:
        """Fill free slots. The first word keeps a slot, and is likely to be the commoner one."""
        keys, slots = self._hash(data, starts, sizes)
        free = np.flatnonzero(self.slots[slots] == 0)
        new = free[np.unique(slots[free], return_index=True)[1]]
        entries = np.arange(self.size, self.size + len(new))
        self.size += len(new)
        self.numbers[entries], self.keys[entries] = numbers[new], keys[new]
        self.slots[slots[new]] = entries


class Lexicon:
    """Gives each distinct word a number, from ``FIRST_WORD`` up. Threads may share one."""

    def __init__(self) -> None:
        self.words = ["", ""]
        self._numbers: dict[bytes, int] = {}
        self._short, self._long = _Cache(16, 21), _Cache(PADDING, 20)
        self._lock = threading.Lock()

    def look_up(self, data: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Each span's number, or ``UNKNOWN`` where the caches do not have it."""
        numbers = self._short.get(data, starts, sizes)
        long = np.flatnonzero(sizes >= self._short.width)
        if len(long):
            numbers[long] = self._long.get(data, starts[long], sizes[long])
        return numbers

    def learn(self, data: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """The number of each span, which must be a finished token."""
        view = data.data
        bounds = zip(starts.tolist(), (starts + sizes).tolist(), strict=True)
        spans = [view[start:end].tobytes() for start, end in bounds]
        with self._lock:
            numbers = self._number(spans)
            short = sizes < self._short.width
            for cache, fits in (self._short, short), (self._long, ~short & (sizes < PADDING)):
                if fits.any():
                    cache.add(data, starts[fits], sizes[fits], numbers[fits])
        return numbers

    def numbers(self, words: list[str]) -> np.ndarray:
        with self._lock:
            return self._number([word.encode() for word in words])

    def _number(self, spans: list[bytes]) -> np.ndarray:
        known = self._numbers
        for span in [span for span in dict.fromkeys(spans) if span not in known]:
            word = span.decode()
            if word.isalpha() or _has_letter(word):
                known[span] = len(self.words)
                self.words.append(word)
            else:
                known[span] = GAP
        return np.fromiter(map(known.__getitem__, spans), np.int32, len(spans))


def _has_letter(token: str) -> bool:
    return not token.isdigit() and any(
        # Pairs of Thai vowel signs are parts of words, though Unicode calls them marks.
        char.isalpha() or "THAI CHARACTER" in unicodedata.name(char, "")
        for char in token
    )
