"""A class's significant terms, in order."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sigterms.terms.scores import score_named


@dataclass(frozen=True)
class Ranking:
    """Terms by falling score, then by term, with their counts in the class and in all notes."""

    columns: np.ndarray
    scores: np.ndarray
    doc_counts: np.ndarray
    bg_counts: np.ndarray

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, which: slice | np.ndarray) -> Self:
        fields = self.columns, self.scores, self.doc_counts, self.bg_counts
        return type(self)(*(field[which] for field in fields))


def rank_terms(
    method: str,
    doc_counts: np.ndarray,
    class_size: int,
    bg_counts: np.ndarray,
    total: int,
    min_doc_count: int,
) -> Ranking:
    """Every term that is commoner in the class than overall, and in enough of its notes."""
    columns = np.flatnonzero(doc_counts >= max(min_doc_count, 1))
    a, b = doc_counts[columns].astype(np.int64), bg_counts[columns].astype(np.int64)
    commoner = a * total > b * class_size
    columns, a, b = columns[commoner], a[commoner], b[commoner]
    scores = score_named(method)(a.astype(float), float(class_size), b.astype(float), float(total))
    return Ranking(columns, scores, a, b)[np.argsort(-scores, kind="stable")]
