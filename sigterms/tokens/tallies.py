"""Counting and numbering by sorting packed integers, which NumPy does faster than all else."""

from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import Literal

import numpy as np
from scipy import sparse

LOW_HALF = 0xFFFFFFFF


def tally(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], runs: np.ndarray | None = None
) -> sparse.csr_array:
    """How often each cell is named. With ``runs``, each row stands for that many in a row."""
    bits = shape[1].bit_length()
    kind: type[np.unsignedinteger] = np.uint32 if (shape[0] + 1) << bits <= 1 << 32 else np.uint64
    row_starts = np.arange(shape[0] + 1, dtype=kind) << bits
    cells = row_starts[:-1][rows] if runs is None else np.repeat(row_starts[:-1][rows], runs)
    np.bitwise_or(cells, columns, out=cells, dtype=kind, casting="unsafe")
    cells.sort()
    edges = np.flatnonzero(_edges(cells))
    cells, counts = cells.take(edges[:-1]), np.diff(edges)
    pointers = np.searchsorted(cells, row_starts).astype(np.int32)
    cells &= (1 << bits) - 1
    data = counts.astype(np.min_scalar_type(counts.max(initial=1)))
    return sparse.csr_array((data, cells.astype(np.int32), pointers), shape)


def add_up(parts: Iterable[sparse.csr_array]) -> sparse.csr_array:
    """The sum of one matrix or more. Adding like to like spares copying a large sum each time."""
    sums: list[sparse.csr_array] = []
    for part in parts:
        while sums and sums[-1].nnz <= 2 * part.nnz:
            part = sums.pop() + part
        sums.append(part)
    return reduce(add, reversed(sums))


def sorted_distinct(values: np.ndarray, kind: Literal["stable"] | None = None) -> np.ndarray:
    """``np.unique``, which sorts ``values`` in place."""
    values.sort(kind=kind)
    return values[_edges(values)[:-1]]


def union(parts: Iterable[np.ndarray]) -> np.ndarray:
    """The distinct integers of sorted arrays, in order. As in ``add_up``, like joins like."""
    merged = [np.zeros(0, np.int64)]

    def merge_last_two() -> None:
        both = np.concatenate([merged.pop(), merged.pop()])
        merged.append(sorted_distinct(both, "stable"))  # That sort merges runs in one pass.

    for part in parts:
        merged.append(part)
        while len(merged) > 1 and len(merged[-2]) <= 2 * len(merged[-1]):
            merge_last_two()
    while len(merged) > 1:
        merge_last_two()
    return merged[0]


def number_pairs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, and each key's place among them. A key is two 32-bit numbers."""
    packed, seconds = keys >> 32, keys & LOW_HALF
    first_bits, second_bits = (int(half.max(initial=0)).bit_length() for half in (packed, seconds))
    place_bits = len(keys).bit_length()
    if first_bits + second_bits + place_bits > 63:
        return np.unique(keys, return_inverse=True)
    packed <<= second_bits
    packed |= seconds
    del seconds
    packed <<= place_bits
    packed |= np.arange(len(keys))
    packed.sort()
    order, places = packed & (1 << place_bits) - 1, np.empty(len(keys), np.int32)
    packed >>= place_bits
    is_new = _edges(packed)[:-1]
    places[order] = is_new.cumsum(dtype=np.int32) - 1
    return keys[order[is_new]], places


def _edges(ordered: np.ndarray) -> np.ndarray:
    """Where each run of equal values begins, and where the last ends."""
    is_edge = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
    return is_edge
