"""Lists of arrays that move to disk once they outgrow memory."""

import mmap
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

MEMORY_BYTES = 160 << 20

Arrays = tuple[np.ndarray, ...]


class Spill:
    """Records of flat arrays, in order. With no ``folder`` they stay in memory, however many.

    The file has no name, so nobody else can open it, and it goes when the process does.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._size = folder, 0
        self._held: list[Arrays] = []
        self._file: IO[bytes] | None = None
        self._written: list[tuple[int, list[tuple[np.dtype, int]]]] = []
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._written) + len(self._held)

    def append(self, *arrays: np.ndarray) -> None:
        self._held.append(arrays)
        self._size += sum(array.nbytes for array in arrays)
        if self._folder is None or self._size <= MEMORY_BYTES:
            return
        if self._file is None:
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        for record in self._held:
            self._written.append((self._file.tell(), [(each.dtype, len(each)) for each in record]))
            self._file.writelines(np.ascontiguousarray(each).data for each in record)
        self._held.clear()

    def read(self, number: int) -> Arrays:
        """Only once all are appended."""
        if self._file is None:
            return self._held[number]
        start, layout = self._written[number]
        arrays = tuple(np.empty(length, kind) for kind, length in layout)
        with self._lock:
            self._file.seek(start)
            for array in arrays:
                self._file.readinto(array.data)  # type: ignore[attr-defined]
        return arrays

    def drain(self) -> Iterator[Arrays]:
        """Each record for the last time, which frees its memory."""
        yield from map(self.read, range(len(self._written)))
        while self._held:
            yield self._held.pop(0)


class SpilledCounts(Sequence[sparse.csr_array]):
    """Counts in blocks of rows, each ``width`` columns wide, kept in a ``Spill``."""

    def __init__(self, blocks: Iterator[sparse.csr_array], width: int, folder: Path | None) -> None:
        self._spill, self._width = Spill(folder), width
        for block in blocks:
            self._spill.append(block.data, block.indices, block.indptr)

    def __len__(self) -> int:
        return len(self._spill)

    def __getitem__(self, number: Any) -> Any:
        data, indices, indptr = self._spill.read(number)
        return sparse.csr_array((data, indices, indptr), (len(indptr) - 1, self._width))


def joined_bytes(pieces: Iterator[np.ndarray], folder: Path | None) -> np.ndarray:
    """Arrays of bytes as one. A large one is a mapped file: no memory until it is read."""
    place = str(folder) if folder else None
    with tempfile.SpooledTemporaryFile(MEMORY_BYTES if folder else 0, dir=place) as file:
        size = sum(file.write(piece.data) for piece in pieces)
        if folder and size > MEMORY_BYTES:
            file.flush()
            return np.frombuffer(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ), np.uint8)
        file.seek(0)
        return np.frombuffer(file.read(), np.uint8)
