"""The corpus's columns, and past them one more for each family or concept: a sum of those."""

import threading
from itertools import count

import numpy as np
from scipy import sparse

from sigterms.corpus.base import Corpus, presence
from sigterms.corpus.columns import ColumnCache


class TermColumns:
    """Threads may share one. Sums are numbered as they come, so never put them in that order."""

    def __init__(self, corpus: Corpus) -> None:
        self._vocabulary, self.width = corpus.vocabulary, len(corpus.vocabulary)
        self._words = ColumnCache(corpus)
        self._sums: list[tuple[str, np.ndarray]] = []
        self._numbers: dict[tuple[str, bytes], int] = {}
        self._places: dict[int, int] = {}
        self._counts = sparse.csc_array((len(corpus.notes.labels), 0), dtype=np.uint8)
        self._lock = threading.Lock()

    def add_sum(self, name: str, parts: np.ndarray) -> int:
        """The column that adds up these of the corpus's."""
        with self._lock:
            if (key := (name, parts.tobytes())) not in self._numbers:
                self._numbers[key] = self.width + len(self._sums)
                self._sums.append((name, parts))
            return self._numbers[key]

    def names(self, columns: np.ndarray) -> list[str]:
        words = iter(self._vocabulary.take(columns[columns < self.width]))
        return [
            next(words) if column < self.width else self._sums[column - self.width][0]
            for column in columns.tolist()
        ]

    def parts(self, columns: np.ndarray | int) -> np.ndarray:
        """The corpus's own columns that these are made of."""
        columns = np.atleast_1d(columns)
        sums = (self._sums[place][1] for place in columns[columns >= self.width] - self.width)
        return np.concatenate([columns[columns < self.width], *sums])

    def fetch(self, *wanted: np.ndarray) -> None:
        """Read, in one pass, the columns that are not here yet."""
        columns = np.concatenate([np.zeros(0, int), *wanted]).astype(int)
        is_sum = columns >= self.width
        with self._lock:
            new = np.array(list(set(columns[is_sum].tolist()).difference(self._places)), int)
            self._words.fetch(columns[~is_sum], self.parts(new))
            if len(new):
                self._counts = sparse.hstack([self._counts, self._add_up(new)], "csc")
                self._places |= zip(new.tolist(), count(len(self._places)), strict=False)

    def counts(self, rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
        """The counts of these notes and terms, each in the order given."""
        is_sum = columns >= self.width
        if not is_sum.any():
            return self._words.counts(rows, columns)
        sums = self._read(columns[is_sum]).tocsr()[rows]
        counts = sparse.hstack([self._words.counts(rows, columns[~is_sum]), sums], "csr")
        if is_sum[-is_sum.sum() :].all():
            return counts
        return counts[:, np.argsort(np.argsort(is_sum, kind="stable"))].sorted_indices()

    def note_counts(self, sums: np.ndarray, *row_sets: np.ndarray) -> np.ndarray:
        """For each set of rows, how many of its notes have each of these sums."""
        chosen = np.zeros((self._counts.shape[0], len(row_sets)), np.int32)
        for place, rows in enumerate(row_sets):
            chosen[rows, place] = 1
        return (presence(self._read(sums).T) @ chosen).T

    def _read(self, sums: np.ndarray) -> sparse.csc_array:
        if not self._places.keys() >= set(sums.tolist()):
            self.fetch(sums)
        return self._counts[:, [self._places[column] for column in sums.tolist()]]

    def _add_up(self, sums: np.ndarray) -> sparse.csc_array:
        words, places = np.unique(self.parts(sums), return_inverse=True)
        starts = np.cumsum([0, *(len(self.parts(one)) for one in sums)], dtype=np.int32)
        arrays = np.ones(len(places), np.int32), places.astype(np.int32), starts
        counts = self._words.counts(np.arange(self._counts.shape[0]), words)
        totals = counts @ sparse.csc_array(arrays, (len(words), len(sums)))
        totals.data = totals.data.astype(np.min_scalar_type(totals.data.max(initial=1)))
        return totals.tocsc()
