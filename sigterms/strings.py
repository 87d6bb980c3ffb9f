"""Millions of terms or ids, without a Python object for each."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Strings:
    """String ``i`` is the UTF-8 in ``data[offsets[i]:offsets[i + 1]]``, as Arrow lays it out."""

    data: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        encoded = list(map(str.encode, strings))
        offsets = np.fromiter(map(len, [b"", *encoded]), np.int64).cumsum()
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    @classmethod
    def from_arrow(cls, array: Any) -> Self:
        """Share the memory of an Arrow ``string`` or ``large_string`` array with no nulls."""
        _, offsets, data = array.buffers()
        if not len(array):
            return cls.of([])
        kind = np.dtype(np.int64 if str(array.type) == "large_string" else np.int32)
        bounds = np.frombuffer(offsets, kind)[array.offset : array.offset + len(array) + 1]
        content = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
        return cls(content, bounds.astype(np.int64) - bounds[0])

    def to_arrow(self) -> Any:
        import pyarrow as pa

        buffers = pa.py_buffer(self.offsets), pa.py_buffer(self.data)
        return pa.LargeStringArray.from_buffers(len(self), *buffers)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        return iter(self.take(np.arange(len(self))))

    def take(self, indices: np.ndarray) -> list[str]:
        view = self.data.data
        bounds = zip(
            self.offsets[indices].tolist(), self.offsets[indices + 1].tolist(), strict=True
        )
        return [str(view[start:end], "utf-8") for start, end in bounds]

    def find(self, string: str) -> int | None:
        """Where ``string`` is, if the strings are sorted."""
        index = bisect_left(self, string)
        return index if index < len(self) and self[index] == string else None
