"""The products that fitting takes of a notes-by-terms matrix, a block of notes at a time.

A block stays in the processor's cache between two products, and blocks run on all cores. They are
cut and added up in a fixed way, so that no result depends on the number of cores.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from sigterms.models.weighting import Weighting
from sigterms.parallel import ordered_map

BLOCK_ENTRIES = 2**20
DENSE_ENTRIES = 2**21
DENSE_SPEEDUP = 400


def dot(left: np.ndarray, right: np.ndarray) -> float:
    """Not by BLAS, whose threads stall on a busy machine and add up in an order of their own."""
    return float(np.einsum("i,i", left, right))


def row_blocks(matrix: sparse.csr_array) -> Iterator[tuple[slice, sparse.csr_array]]:
    """Runs of rows with about equally many entries. There is always at least one."""
    marks = np.linspace(0, matrix.nnz, matrix.nnz // BLOCK_ENTRIES + 2)[1:-1]
    for first, last in pairwise([0, *np.searchsorted(matrix.indptr, marks), matrix.shape[0]]):
        starts = matrix.indptr[first : last + 1]
        entries = slice(starts[0], starts[-1])
        arrays = matrix.data[entries], matrix.indices[entries], starts - starts[0]
        yield slice(first, last), sparse.csr_array(arrays, shape=(last - first, matrix.shape[1]))


def scatter_matrix(values: sparse.csr_array, factors: np.ndarray) -> np.ndarray:
    """The weighted sums of products of the columns about their means, to about five digits."""
    (notes, width), sizes = values.shape, np.diff(values.indptr).astype(np.float64)
    means = factors @ values / factors.sum()
    if DENSE_SPEEDUP * dot(sizes, sizes) < notes * width**2:
        products = (values.T @ (sparse.diags_array(factors) @ values)).toarray()
        return products - factors.sum() * np.outer(means, means)
    products, step = np.zeros((width, width)), DENSE_ENTRIES // width
    for first in range(0, notes, step):
        rows = values[first : first + step]
        rows.data = rows.data.astype(np.float32)
        dense = rows.toarray()
        dense -= means.astype(np.float32)
        dense *= np.sqrt(factors[first : first + step, None], dtype=np.float32)
        products += dense.T @ dense
    return products


def _squared(values: sparse.sparray) -> sparse.sparray:
    arrays = np.square(values.data), values.indices, values.indptr
    return type(values)(arrays, shape=values.shape)


class Block(NamedTuple):
    rows: slice
    values: sparse.sparray
    transposed: sparse.sparray


class Design:
    """A float64 matrix. ``convert`` makes each block's values, so that no second copy is whole."""

    def __init__(
        self,
        matrix: sparse.sparray | np.ndarray,
        convert: Callable[[slice, sparse.csr_array], sparse.csr_array] | None = None,
    ) -> None:
        def build(part: tuple[slice, sparse.csr_array]) -> Block:
            values = convert(*part) if convert else part[1]
            values.data = values.data.astype(np.float64, copy=False)
            return Block(part[0], values, values.T)

        matrix = sparse.csr_array(matrix)
        self._map: Callable[..., Iterator] = ordered_map if matrix.nnz >= BLOCK_ENTRIES else map
        self.blocks: list[Block] = list(self._map(build, row_blocks(matrix)))
        self.width: int = self.blocks[0].values.shape[1]

    @classmethod
    def of_notes(
        cls,
        counts: sparse.csr_array,
        lengths: np.ndarray,
        weighting: Weighting,
        scales: np.ndarray | None = None,
        length_scale: float = 1.0,
    ) -> Self:
        """The terms' values, and in a last column the note's relative length."""

        def convert(rows: slice, block: sparse.csr_array) -> sparse.csr_array:
            length = length_scale * weighting.relative_lengths(lengths[rows])[:, None]
            values = weighting.values(block, lengths[rows], scales)
            return sparse.hstack([values, sparse.csr_array(length)], format="csr")

        return cls(counts, convert)

    def take(self, columns: np.ndarray, scales: np.ndarray) -> sparse.csr_array:
        """These columns, each multiplied by its scale."""
        parts = list(self._map(lambda block: block.values[:, columns], self.blocks))
        values = sparse.vstack(parts, format="csr") if len(parts) > 1 else parts[0]
        values.data *= scales[values.indices]
        return values

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """``values @ weights``."""
        return np.concatenate(list(self._map(lambda block: block.values @ weights, self.blocks)))

    def totals(self, factors: np.ndarray) -> np.ndarray:
        """``factors @ values``."""
        return self._sum(lambda block: block.transposed @ factors[block.rows])

    def moments(self, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each column's weighted mean, and its weighted sum of squares about that."""
        totals = self.totals(factors)
        means = totals / factors.sum()
        squares = self._sum(lambda block: _squared(block.transposed) @ factors[block.rows])
        return means, np.maximum(squares - totals * means, 0)

    def distances(self, means: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """``(values - means) ** 2 @ weights``."""
        squares = self._map(lambda block: _squared(block.values) @ weights, self.blocks)
        products = self.scores(means * weights)
        return np.concatenate(list(squares)) - 2 * products + dot(means**2, weights)

    def bend(self, factors: np.ndarray, weights: np.ndarray, centre: float) -> np.ndarray:
        """``(factors * (values @ weights - centre)) @ values``."""
        return self._sum(
            lambda block: (
                block.transposed @ (factors[block.rows] * (block.values @ weights - centre))
            )
        )

    def _sum(self, work: Callable[[Block], np.ndarray]) -> np.ndarray:
        parts = self._map(work, self.blocks)
        return sum(parts, next(parts))
