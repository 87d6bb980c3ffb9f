"""Remembering the columns that were read, since each read is a pass over the whole corpus."""

import threading
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sigterms.corpus.base import Corpus, CountBlock
from sigterms.parallel import ordered_map
from sigterms.tokens.spans import ranges
from sigterms.tokens.tallies import sorted_distinct


class ColumnCache:
    """Threads may share one. It works a block at a time, so that no second copy is ever whole."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._places = np.full(len(corpus.vocabulary), -1, np.int32)
        self._width = 0
        self._blocks: list[_CachedBlock] = []
        self._lock = threading.Lock()

    def fetch(self, *wanted: np.ndarray) -> None:
        """Read, in one pass, the columns that are not here yet."""
        with self._lock:
            asked = np.concatenate([np.zeros(0, int), *wanted]).astype(int)
            missing = sorted_distinct(asked[self._places[asked] < 0])
            if self._blocks and not len(missing):
                return
            blocks = ordered_map(
                lambda block: _CachedBlock.of(block, missing), self._corpus.blocks()
            )
            for number, block in enumerate(blocks):
                if number < len(self._blocks):
                    self._blocks[number] = self._blocks[number].beside(block)
                else:
                    self._blocks.append(block)
            self._places[missing] = self._width + np.arange(len(missing))
            self._width += len(missing)

    def counts(self, rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
        """The counts of these notes and terms, each in the order given."""
        if not self._width or (self._places[columns] < 0).any():
            self.fetch(columns)
        places = self._places[columns]
        is_wanted = np.zeros(len(self._corpus.notes.labels), bool)
        is_wanted[rows] = True
        found, parts = [], []
        for block in self._blocks:
            chosen = is_wanted[block.rows]
            found.append(block.rows[chosen])
            parts.append(block.columns(places).tocsr()[chosen])
        counts, order = sparse.vstack(parts, format="csr"), np.concatenate(found)
        if np.array_equal(order, rows):
            return counts
        del parts
        sorter = np.argsort(order)
        return counts[sorter[np.searchsorted(order, rows, sorter=sorter)]]


@dataclass(frozen=True)
class _CachedBlock:
    """The arrays of a CSC matrix, with indices narrower than SciPy allows."""

    rows: np.ndarray
    data: np.ndarray
    indices: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, block: CountBlock, columns: np.ndarray) -> Self:
        rows, counts = block[0], block[1][:, columns].tocsc()
        return cls(
            rows, counts.data, counts.indices.astype(np.min_scalar_type(len(rows))), counts.indptr
        )

    def beside(self, other: Self) -> Self:
        """These columns, and then the other's."""
        data, indices = np.append(self.data, other.data), np.append(self.indices, other.indices)
        return type(self)(
            self.rows, data, indices, np.append(self.starts[:-1], other.starts + len(self.data))
        )

    def columns(self, places: np.ndarray) -> sparse.csc_array:
        sizes = self.starts[places + 1] - self.starts[places]
        entries = ranges(self.starts[places], sizes)
        starts = np.append(0, sizes.cumsum()).astype(np.int32)
        arrays = self.data.take(entries), self.indices.take(entries).astype(np.int32), starts
        return sparse.csc_array(arrays, (len(self.rows), len(places)))
