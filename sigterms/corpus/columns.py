"""Remembering the columns that were read, since each read is a pass over the whole corpus."""

import threading

import numpy as np
from scipy import sparse

from sigterms.corpus.base import Corpus


class ColumnCache:
    """Threads may share one."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._places = np.full(len(corpus.vocabulary), -1, np.int32)
        self._counts = sparse.csc_array((len(corpus.notes.labels), 0), dtype=np.uint8)
        self._lock = threading.Lock()

    def fetch(self, *wanted: np.ndarray) -> None:
        """Read, in one pass, the columns that are not here yet."""
        with self._lock:
            is_wanted = np.zeros(len(self._places), bool)
            for columns in wanted:
                is_wanted[columns] = True
            missing = np.flatnonzero(is_wanted & (self._places < 0))
            if len(missing):
                counts, held = self._corpus.counts(missing).tocsc(), self._counts.shape[1]
                self._counts = sparse.hstack([self._counts, counts], "csc") if held else counts
                self._places[missing] = held + np.arange(len(missing))

    def counts(self, rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
        if (self._places[columns] < 0).any():
            self.fetch(columns)
        places = self._places[columns]  # Read before the matrix, which another thread may widen.
        return self._counts[:, places].tocsr()[rows]
