"""Spans of a buffer of bytes, and a hash table that looks up a whole array of them at once."""

import numpy as np

WIDTHS = (16, 32, 64)
"""A span that is too long for one table, or whose slot there is taken, goes on to the next."""
PADDING = max(WIDTHS)
"""How many bytes must follow the last span of a buffer, since keys are read at a fixed width."""

FIRST_SLOTS = 1 << 14
MOST_BYTES = 1 << 26
MOST_LOAD = 1 / 6

_ODD_NUMBERS = (
    np.random.default_rng(0).integers(1 << 62, size=PADDING // 8, dtype=np.uint64) * 4 + 1
)


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Every position in the spans."""
    return np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())


def lines(data: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> bytes:
    """The spans, each followed by a line feed."""
    content = data[ranges(starts, sizes + 1)]
    content[(sizes + 1).cumsum() - 1] = ord("\n")
    return content.tobytes()


class SpanTable:
    """From spans with no zero byte to numbers above 0.

    A slot of ``width`` bytes holds a span, padded with zeros, and ends with its 32-bit number. A
    hit is checked against the whole span, so a collision costs time and never a wrong number. The
    number is written last, so threads may read while one adds: a half-added entry is a miss.
    """

    def __init__(self, width: int) -> None:
        self.size, self._width, self._longest = 0, width, width - 4
        masks = np.tri(self._longest + 2, width, -1, np.uint8) * 255
        masks[-1] = 0  # A span that is too long matches nothing.
        self._masks = masks.view(np.uint64)
        self._slots = np.zeros((FIRST_SLOTS, width // 4), np.int32)
        self._flags = f"u{min(width // 4, 8)}"
        self._hit = (np.arange(width // 4) < width // 4 - 1).view(self._flags)

    def get(
        self, data: np.ndarray, starts: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each span's number or 0, and the places of the zeros."""
        slots, keys = self._slots, self._keys(data, starts, sizes)
        keys ^= slots.take(_places(keys, len(slots)), axis=0, mode="clip")
        differs = (keys == 0).view(self._flags) != self._hit
        missed = np.flatnonzero(differs if len(self._hit) == 1 else differs[:, 0] | differs[:, 1])
        numbers = keys[:, -1].copy()
        numbers[missed] = 0
        return numbers, missed

    def add(
        self, data: np.ndarray, starts: np.ndarray, sizes: np.ndarray, numbers: np.ndarray
    ) -> np.ndarray:
        """Fill free slots, and say which spans found none. The first comer keeps a slot."""
        fits = np.flatnonzero(sizes <= self._longest)
        if self.size + len(fits) > MOST_LOAD * len(self._slots) and self._slots.nbytes < MOST_BYTES:
            old, grown = self._slots, np.zeros((4 * len(self._slots), self._width // 4), np.int32)
            entries = old[old[:, -1] > 0]
            earlier, entries[:, -1] = entries[:, -1].copy(), 0
            _fill(grown, entries, earlier)  # Longer hashes: no two of them collide.
            self._slots = grown
        left = np.ones(len(starts), bool)
        if len(fits):
            keys = self._keys(data, starts[fits], sizes[fits])
            added, left[fits] = _fill(self._slots, keys, numbers[fits])
            self.size += added
        return left

    def _keys(self, data: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        shape = (len(data) - self._width + 1,)
        windows = np.ndarray(shape, f"V{self._width}", data, strides=(1,))
        keys = windows[starts].view(np.uint64).reshape(-1, self._width // 8)
        keys &= self._masks.take(sizes, axis=0, mode="clip")
        return keys.view(np.int32)


def _places(keys: np.ndarray, slots: int) -> np.ndarray:
    parts = keys.view(np.uint64)
    hashes = parts[:, 0] * _ODD_NUMBERS[0]
    for part in range(1, parts.shape[1]):
        hashes += parts[:, part] * _ODD_NUMBERS[part]
    hashes >>= 65 - slots.bit_length()
    return hashes.view(np.int64)


def _fill(slots: np.ndarray, keys: np.ndarray, numbers: np.ndarray) -> tuple[int, np.ndarray]:
    """How many keys were added, and which have their slot taken by another."""
    places = _places(keys, len(slots))
    free = np.flatnonzero(slots[places, -1] == 0)
    new = free[np.unique(places[free], return_index=True)[1]]
    slots[places[new]] = keys[new]
    slots[places[new], -1] = numbers[new]
    return len(new), (slots[places, :-1] != keys[:, :-1]).any(axis=1)
