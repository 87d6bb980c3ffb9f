"""The most accurate linear model on all words, to show what a small vocabulary costs.

It blends two regressions on the same values. A broad one weighs every word, and is best where the
class has a language of its own. A sharp one weighs only the words with evidence behind them, and is
best where a few weak signs hide among many words. Held-out training notes set the blend.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from sigterms.corpus.splitting import assign_folds, clusters_per_class
from sigterms.models.design import Design, row_blocks
from sigterms.models.linear import LinearModel
from sigterms.models.logistic import fit_logistic, log_losses
from sigterms.models.prior import g_statistics, note_counts, prior_scales
from sigterms.models.weighting import Weighting, smoothed_idf

WEIGHTING = Weighting("log", "l2")
BROAD_C = 10.0
LENGTH_SCALE = 0.3
SHARP_TERMS = 500
SHARP_LEAST_NOTES = 3
FOLDS = 3
ENOUGH_HELD_OUT = 500
"""Notes of the rarer class. Once that many are scored, further folds would not move the blend."""
SHARES = np.linspace(0, 1, 11)
TOLERANCE = 1e-3


def fit_full(
    counts: sparse.csr_array,
    lengths: np.ndarray,
    truth: np.ndarray,
    *,
    clusters: np.ndarray | None = None,
) -> LinearModel:
    """A model of all the columns. The notes of one cluster are held out together."""
    share = _sharp_share(
        counts, lengths, truth, np.arange(len(truth)) if clusters is None else clusters
    )
    broad, sharp = _fit_both(counts, lengths, truth)
    blend = {
        name: (1 - share) * getattr(broad, name) + share * getattr(sharp, name)
        for name in ("weights", "intercept", "length_weight")
    }
    return replace(broad, **blend)


def _fit_both(
    counts: sparse.csr_array, lengths: np.ndarray, truth: np.ndarray
) -> tuple[LinearModel, LinearModel]:
    """The broad model and the sharp one. In both a score of 0 is the prevalence."""
    (total, terms), n, weighting = counts.shape, truth.sum(), WEIGHTING.averaged(lengths)
    a, b = note_counts(counts, truth)
    scales = smoothed_idf(b, total) * np.log2(2 + a / np.maximum(1, b - a))
    design = Design.of_notes(counts, lengths, weighting, scales, LENGTH_SCALE)

    def model(weights: np.ndarray, intercept: float) -> LinearModel:
        length_weight = float(weights[-1]) * LENGTH_SCALE
        return LinearModel(
            np.arange(terms), weights[:-1], intercept, weighting, scales, length_weight
        )

    broad = model(*fit_logistic(design, truth, balanced=True, C=BROAD_C, tolerance=TOLERANCE))
    if n in (0, total) or not counts.nnz:
        return broad, broad

    evidence = g_statistics(a, n, b, total) * (b >= SHARP_LEAST_NOTES)
    best = np.argsort(-evidence, kind="stable")[:SHARP_TERMS]
    priors = prior_scales(a[best], n, b[best], total, evidence[best])
    # The priors are for values near 1, so a typical note's norm and the term's scale are undone.
    priors = np.append(priors * _typical_norm(counts, scales) / scales[best], 1 / LENGTH_SCALE)
    columns, weights = np.append(best, terms), np.zeros(terms + 1)
    values = design.take(columns, priors)
    standard, intercept = fit_logistic(values, truth, balanced=False, tolerance=TOLERANCE)
    weights[columns] = standard * priors
    return broad, model(weights, intercept - float(np.log(n / (total - n))))


def _typical_norm(counts: sparse.csr_array, scales: np.ndarray) -> float:
    """The median norm of the notes that have a term."""
    squares = [
        replace(WEIGHTING, norm="none").values(block, np.zeros(0), scales).power(2).sum(axis=1)
        for _, block in row_blocks(counts)
    ]
    return float(np.sqrt(np.median(np.concatenate(squares)[np.diff(counts.indptr) > 0])))


def _sharp_share(
    counts: sparse.csr_array, lengths: np.ndarray, truth: np.ndarray, clusters: np.ndarray
) -> float:
    """The mean of ``SHARES``, each weighted by its blend's likelihood on held-out notes."""
    if clusters_per_class(truth.astype(int), clusters, 2).min() < FOLDS:
        return float(SHARES.mean())
    fold_of, parts, labels = (
        assign_folds(truth.astype(int), clusters, FOLDS, 0),
        [],
        np.zeros(0, bool),
    )
    for fold in range(FOLDS):
        held = fold_of == fold
        models = _fit_both(counts[~held], lengths[~held], truth[~held])
        values = models[0].weighting.values(counts[held], lengths[held], models[0].scales)
        scores = np.array(
            [values @ model.weights + model.length_contributions(lengths[held]) for model in models]
        )
        parts.append(scores - scores.mean(axis=1, keepdims=True))
        labels = np.append(labels, truth[held])
        if min(labels.sum(), (~labels).sum()) >= ENOUGH_HELD_OUT:
            break
    broad, sharp = np.hstack(parts)
    losses = np.array([_calibrated_loss((1 - s) * broad + s * sharp, labels) for s in SHARES])
    return float(np.average(SHARES, weights=np.exp(losses.min() - losses)))


def _calibrated_loss(scores: np.ndarray, truth: np.ndarray) -> float:
    (slope,), intercept = fit_logistic(scores[:, None], truth, balanced=False, C=100)
    return float(log_losses(max(slope, 0) * scores + intercept, truth).sum())
