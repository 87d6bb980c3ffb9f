"""The compact model: a few terms, chosen together."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sigterms.models.linear import LinearModel
from sigterms.models.logistic import fit_logistic, sigmoid
from sigterms.models.weighting import Weighting
from sigterms.terms.scores import chi_square


def compact_candidates(
    doc_counts: np.ndarray,
    class_size: int,
    bg_counts: np.ndarray,
    total: int,
    size: int,
    min_doc_count: int = 3,
) -> np.ndarray:
    """The columns worth offering to ``fit_compact``, best first, in either direction."""
    columns = np.flatnonzero((bg_counts >= max(min_doc_count, 1)) & (bg_counts < total))
    a, b = doc_counts[columns].astype(float), bg_counts[columns].astype(float)
    scores = chi_square(a, float(class_size), b, float(total))
    scores[(a * total > b * class_size) & (a < min_doc_count)] = 0
    best = np.argsort(-scores, kind="stable")[: max(1500, 3 * size)]
    return columns[best[scores[best] > 0]]


def fit_compact(
    counts: sparse.csr_array,
    lengths: np.ndarray,
    truth: np.ndarray,
    size: int,
    *,
    keep: np.ndarray | Sequence[int] = (),
    units: np.ndarray | None = None,
) -> LinearModel:
    """At most ``size`` of the columns, ``keep`` among them, and a weight for each."""
    weighting = Weighting("bm25", average_length=max(float(lengths.mean()), 1.0))
    values = weighting.values(counts, lengths).tocsc()
    squares = values.power(2)
    chosen = np.array(keep, dtype=np.intp)
    size = min(size, counts.shape[1])
    while True:
        weights, intercept = fit_logistic(values[:, chosen], truth, balanced=False, C=0.25)
        if len(chosen) >= size:
            return LinearModel(chosen, weights, intercept, weighting)
        risks = sigmoid(values[:, chosen] @ weights + intercept)
        curvature = risks * (1 - risks)
        spread = curvature @ squares - (curvature @ values) ** 2 / curvature.sum()
        gains = ((truth - risks) @ values) ** 2 / (spread + 4)
        gains[chosen] = -1
        batch = min(1 + len(chosen) // 5, size - len(chosen))
        chosen = np.append(chosen, np.argsort(-gains, kind="stable")[:batch])
