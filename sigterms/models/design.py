"""The products that fitting takes of a notes-by-features matrix, a chunk of notes at a time.

A chunk stays in the processor's cache between two products, and chunks run on all cores. They are
cut and added up in a fixed way, so that no result depends on the number of cores.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from sigterms.features.base import Block, Inputs
from sigterms.parallel import ordered_map

CHUNK_ENTRIES = 2**20
LARGE_ENTRIES = 2**23
"""More plain counts than this stay small integers, and each product converts a chunk anew."""
NARROW = 1000
"""A matrix of so few columns is held by columns: its short rows would slow every product."""
DENSE_ENTRIES = 2**21
DENSE_SPEEDUP = 400


def dot(left: np.ndarray, right: np.ndarray) -> float:
    """Not by BLAS, whose threads stall on a busy machine and add up in an order of their own."""
    return float(np.einsum("i,i", left, right))


def row_chunks(matrix: sparse.csr_array) -> Iterator[tuple[slice, sparse.csr_array]]:
    """Runs of rows with about equally many entries. There is always at least one."""
    marks = np.linspace(0, matrix.nnz, matrix.nnz // CHUNK_ENTRIES + 2)[1:-1]
    for first, last in pairwise([0, *np.searchsorted(matrix.indptr, marks), matrix.shape[0]]):
        starts = matrix.indptr[first : last + 1]
        entries = slice(starts[0], starts[-1])
        arrays = matrix.data[entries], matrix.indices[entries], starts - starts[0]
        yield slice(first, last), sparse.csr_array(arrays, shape=(last - first, matrix.shape[1]))


def scatter_matrix(values: sparse.sparray, factors: np.ndarray) -> np.ndarray:
    """The weighted sums of products of the columns about their means, to about five digits."""
    notes, width = values.shape
    means = factors @ values / factors.sum()
    if DENSE_SPEEDUP * (values.nnz / notes) ** 2 < width**2:
        products = (values.T @ (sparse.diags_array(factors) @ values)).toarray()
        return products - factors.sum() * np.outer(means, means)
    values = _with_data(values, values.data.astype(np.float32))
    products, step = np.zeros((width, width)), DENSE_ENTRIES // width
    for first in range(0, notes, step):
        dense = (values if notes <= step else values[first : first + step]).toarray()
        dense -= means.astype(np.float32)
        dense *= np.sqrt(factors[first : first + step, None], dtype=np.float32)
        products += dense.T @ dense
    return products


def _with_data(values: sparse.sparray, data: np.ndarray) -> sparse.sparray:
    return type(values)((data, values.indices, values.indptr), shape=values.shape)


def _squared(values: sparse.sparray) -> sparse.sparray:
    return _with_data(values, np.square(values.data, dtype=np.float64))


class Chunk(NamedTuple):
    rows: slice
    values: sparse.sparray
    transposed: sparse.sparray


class Design:
    """A float64 matrix. ``convert`` makes each chunk's values, so that no second copy is whole."""

    def __init__(
        self,
        matrix: sparse.sparray | np.ndarray,
        convert: Callable[[slice, sparse.csr_array], sparse.csr_array] | None = None,
    ) -> None:
        def build(part: tuple[slice, sparse.sparray]) -> Chunk:
            values = convert(*part) if convert else part[1]
            if convert or matrix.size < LARGE_ENTRIES:
                values.data = values.data.astype(np.float64, copy=False)
            values = values.tocsc() if values.shape[1] <= NARROW else values
            return Chunk(part[0], values, values.T)

        if isinstance(matrix, sparse.csc_array) and not convert:  # As ``take`` gives it.
            parts: Iterable = [(slice(None), _with_data(matrix, matrix.data))]
        else:
            parts = row_chunks(matrix := sparse.csr_array(matrix))
        self._map: Callable[..., Iterator] = ordered_map if matrix.nnz >= CHUNK_ENTRIES else map
        self.chunks: list[Chunk] = list(self._map(build, parts))
        self.width: int = self.chunks[0].values.shape[1]

    @classmethod
    def of(cls, blocks: Sequence[Block], inputs: Inputs, scales: np.ndarray | None = None) -> Self:
        """The blocks' features side by side, each multiplied by its scale."""

        def convert(rows: slice, counts: sparse.csr_array) -> sparse.csr_array:
            some = inputs.take(rows, counts)
            values = sparse.hstack([block.values(some) for block in blocks], format="csr")
            if scales is not None:
                values.data *= scales[values.indices]
            return values

        return cls(inputs.counts, convert)

    def take(self, columns: np.ndarray, scales: np.ndarray) -> sparse.sparray:
        """These columns, each multiplied by its scale."""
        parts = list(self._map(lambda chunk: chunk.values[:, columns], self.chunks))
        values = sparse.vstack(parts, format=parts[0].format) if len(parts) > 1 else parts[0]
        if values.format == "csc":
            return _with_data(values, values.data * scales.repeat(np.diff(values.indptr)))
        return _with_data(values, values.data * scales[values.indices])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """``values @ weights``."""
        return np.concatenate(list(self._map(lambda chunk: chunk.values @ weights, self.chunks)))

    def totals(self, factors: np.ndarray) -> np.ndarray:
        """``factors @ values``."""
        return self._sum(lambda chunk: chunk.transposed @ factors[chunk.rows])

    def moments(self, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each column's weighted mean, and its weighted sum of squares about that."""
        totals = self.totals(factors)
        means = totals / factors.sum()
        squares = self._sum(lambda chunk: _squared(chunk.transposed) @ factors[chunk.rows])
        return means, np.maximum(squares - totals * means, 0)

    def distances(self, means: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """``(values - means) ** 2 @ weights``."""
        squares = self._map(lambda chunk: _squared(chunk.values) @ weights, self.chunks)
        products = self.scores(means * weights)
        return np.concatenate(list(squares)) - 2 * products + dot(means**2, weights)

    def bend(self, factors: np.ndarray, weights: np.ndarray, centre: float) -> np.ndarray:
        """``(factors * (values @ weights - centre)) @ values``."""

        def work(chunk: Chunk) -> np.ndarray:
            values, transposed = chunk.values, chunk.transposed
            if values.dtype != np.float64:  # Convert once for both products.
                values = _with_data(values, values.data.astype(np.float64))
                transposed = values.T
            return transposed @ (factors[chunk.rows] * (values @ weights - centre))

        return self._sum(work)

    def _sum(self, work: Callable[[Chunk], np.ndarray]) -> np.ndarray:
        parts = self._map(work, self.chunks)
        return sum(parts, next(parts))
