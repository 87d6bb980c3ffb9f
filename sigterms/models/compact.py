"""The compact model: a few terms, chosen together, those that lower the risk included."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sigterms.models.design import Design
from sigterms.models.linear import LinearModel
from sigterms.models.logistic import fit_logistic
from sigterms.models.prior import design_effects, g_statistics, note_counts, prior_scales
from sigterms.models.selection import select_forward
from sigterms.models.weighting import Weighting

K1 = 3.0
POOL_BASE = 300
POOL_PER_TERM = 4
COMMON_SHARE = 0.2
UBIQUITOUS_SHARE = 0.8
UBIQUITOUS_TERMS = 100
LENGTH_SCALE = 1.0


def compact_candidates(
    doc_counts: np.ndarray,
    class_size: int,
    bg_counts: np.ndarray,
    total: int,
    size: int,
    min_doc_count: int = 3,
) -> np.ndarray:
    """The columns worth offering to ``fit_compact``, best first, in either direction.

    A term must be in ``min_doc_count`` notes of the class that it points to. Terms in nearly every
    note come last: their presence says nothing, but how often a note repeats "mg" may.
    """
    columns = np.flatnonzero((bg_counts >= max(min_doc_count, 1)) & (bg_counts < total))
    a, b = doc_counts[columns].astype(np.int64), bg_counts[columns].astype(np.int64)
    backed = np.where(a * total > b * class_size, a, b - a) >= min_doc_count
    columns, a, b = columns[backed], a[backed], b[backed]
    order = np.argsort(-g_statistics(a, class_size, b, total), kind="stable")
    best, rest = np.split(order, [POOL_BASE + POOL_PER_TERM * size])
    return columns[np.append(best, rest[b[rest] > UBIQUITOUS_SHARE * total][:UBIQUITOUS_TERMS])]


def fit_compact(
    counts: sparse.csr_array,
    lengths: np.ndarray,
    truth: np.ndarray,
    size: int,
    *,
    keep: np.ndarray | Sequence[int] = (),
    units: np.ndarray | None = None,
) -> LinearModel:
    """A model of at most ``size`` of the columns: ``keep`` first, then the rest as chosen.

    The note's length gets a weight too, and is not counted as a term. ``units`` numbers the
    groups of notes, so that a word peculiar to one patient is not taken for evidence.
    """
    weighting = Weighting("bm25", k1=K1, average_length=max(float(lengths.mean()), 1.0))
    kept = np.array(list(dict.fromkeys(keep)), np.intp)
    if not counts.shape[1] or truth.all() or not truth.any():
        _, intercept = fit_logistic(counts[:, :0], truth, balanced=False)
        return LinearModel(kept, np.zeros(len(kept)), intercept, weighting)

    def terms_and_length(rows: slice, block: sparse.csr_array) -> sparse.csr_array:
        length = sparse.csr_array(weighting.relative_lengths(lengths[rows])[:, None])
        return sparse.hstack([weighting.values(block, lengths[rows]), length], format="csr")

    design = Design(counts, terms_and_length)
    scales = np.append(_term_scales(counts, design, truth, kept, units), LENGTH_SCALE)
    forced = np.append(counts.shape[1], kept)
    fit = select_forward(design, scales, truth, forced, size + 1).refit()
    weights = fit.weights * scales[fit.columns]
    return LinearModel(
        fit.columns[1:], weights[1:], fit.intercept, weighting, length_weight=float(weights[0])
    )


def _term_scales(
    counts: sparse.csr_array,
    design: Design,
    truth: np.ndarray,
    kept: np.ndarray,
    units: np.ndarray | None,
) -> np.ndarray:
    """The prior of each term's weight."""
    total, n, share = len(truth), np.count_nonzero(truth), truth.mean()
    a, b = note_counts(counts, truth)
    # A common term may tell more by how often it is repeated: the score test of its value.
    spreads = design.moments(np.full(total, share * (1 - share)))[1]
    by_value = (design.totals(truth - share) ** 2 / (spreads + 1))[:-1] * (b > COMMON_SHARE * total)
    evidence = np.maximum(g_statistics(a, n, b, total), by_value)
    effects = np.ones(len(b))
    if units is not None and np.bincount(units).max() > 1:
        effects = design_effects(counts, truth, units)
    evidence /= effects
    evidence[kept] = np.inf  # The user's choice is not the luckiest of thousands.
    return prior_scales(a, n, b, total, evidence) / np.sqrt(effects)
