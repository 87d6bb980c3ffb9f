"""The compact model: a few terms, chosen together, those that lower the risk included."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from sigterms.models.design import Design
from sigterms.models.linear import LinearModel
from sigterms.models.logistic import ROUGH_TOLERANCE, derivatives, fit_logistic, sigmoid
from sigterms.models.prior import (
    design_effects,
    g_statistics,
    note_counts,
    prior_scales,
    repetition_statistics,
)
from sigterms.models.selection import select_forward
from sigterms.models.weighting import Weighting

WEIGHTING = Weighting("bm25", k1=3.0)
POOL_BASE = 100
POOL_PER_TERM = 4
SPARE_CANDIDATES = 100
"""For those that a ban, the privacy rule or one patient's notes will put out of the pool."""
COMMON_SHARE = 0.2
UBIQUITOUS_SHARE = 0.8
UBIQUITOUS_TERMS = 100
LENGTH_SCALE = 1.0
TEACHER_PENALTY = 3.0
TEACHER_SHARE = 0.5
LEAST_CONTROLS = 60_000
CONTROLS_PER_CASE = 2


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
    best, rest = np.split(order, [POOL_BASE + POOL_PER_TERM * size + SPARE_CANDIDATES])
    return columns[np.append(best, rest[b[rest] > UBIQUITOUS_SHARE * total][:UBIQUITOUS_TERMS])]


def fit_compact(
    counts: sparse.csr_array,
    lengths: np.ndarray,
    truth: np.ndarray,
    size: int,
    *,
    keep: np.ndarray | Sequence[int] = (),
    clusters: np.ndarray | None = None,
) -> LinearModel:
    """A model of at most ``size`` of the columns: ``keep`` first, then the rest as chosen.

    The note's length gets a weight too, and is not counted as a term. ``clusters`` numbers the
    groups of notes, so that a word peculiar to one patient gets little weight.
    """
    weighting = WEIGHTING.averaged(lengths)
    kept = np.array(list(dict.fromkeys(keep)), np.intp)
    if not counts.shape[1] or truth.all() or not truth.any():
        _, intercept = fit_logistic(counts[:, :0], truth, balanced=False)
        return LinearModel(kept, np.zeros(len(kept)), intercept, weighting)

    a, b = note_counts(counts, truth)
    repeats = repetition_statistics(counts, lengths, truth, weighting)
    repeats[b <= COMMON_SHARE * len(truth)] = 0
    effects = design_effects(counts, truth, clusters)
    evidence = np.maximum(g_statistics(a, truth.sum(), b, len(truth)), repeats) / effects
    evidence[kept] = np.inf  # The user's choice is not the luckiest of thousands.
    best = np.argsort(-evidence, kind="stable")[: POOL_BASE + POOL_PER_TERM * size]
    pool = np.append(kept, best[len(kept) :])
    scales = prior_scales(a, truth.sum(), b, len(truth), evidence) / np.sqrt(effects)
    scales = np.append(scales[pool], LENGTH_SCALE)

    counts, rows = counts[:, pool], _choosing_rows(truth)
    design = Design.of_notes(counts[rows], lengths[rows], weighting)
    forced = np.append(len(pool), np.arange(len(kept)))
    fit = select_forward(design, scales, _softened(design, truth[rows]), forced, size + 1)
    if len(rows) < len(truth):
        design = Design.of_notes(counts, lengths, weighting)
        fit = replace(fit, values=design.take(fit.columns, scales[fit.columns]))
    fit = replace(fit, truth=truth).refit()
    weights = fit.weights * scales[fit.columns]
    return LinearModel(
        pool[fit.columns[1:]], weights[1:], fit.intercept, weighting, None, float(weights[0])
    )


def _choosing_rows(truth: np.ndarray) -> np.ndarray:
    """The notes that the terms are chosen on: the rarer class, and a sample of very many others.

    As in a case-control study, that shifts only the intercept, and loses little.
    """
    common = truth == (truth.mean() > 0.5)
    share = max(LEAST_CONTROLS, CONTROLS_PER_CASE * (~common).sum()) / common.sum()
    return np.flatnonzero(~common | (np.random.default_rng(0).random(len(truth)) < share))


def _softened(design: Design, truth: np.ndarray) -> np.ndarray:
    """Each label, averaged with the risk that a model of the whole pool gives the note.

    Terms chosen against these targets owe less to the luck of single notes. The risk is that of a
    model fitted without the note, as one Newton step with a diagonal Hessian estimates it.
    """
    weights, intercept = fit_logistic(
        design, truth, balanced=False, C=1 / TEACHER_PENALTY, tolerance=ROUGH_TOLERANCE
    )
    scores = design.scores(weights) + intercept
    errors, curvature = derivatives(scores, truth)
    means, spreads = design.moments(curvature)
    without = scores - errors * design.distances(means, 1 / (spreads + TEACHER_PENALTY))
    return (1 - TEACHER_SHARE) * truth + TEACHER_SHARE * sigmoid(without)
