"""The most accurate linear model on all words, to show what a small vocabulary costs.

It blends two regressions on the same values. A broad one weighs every word, and is best where the
class has a language of its own. A sharp one weighs only the words with evidence behind them, and is
best where a few weak signs hide among many words. Held-out training notes set the blend.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from sigterms.corpus.splitting import assign_folds, clusters_per_class
from sigterms.features.base import Block, Inputs
from sigterms.features.covariates import covariate_blocks
from sigterms.features.length import Length
from sigterms.features.terms import Terms, Weighting, smoothed_idf
from sigterms.models.design import Design, row_chunks
from sigterms.models.linear import LinearModel, Spec
from sigterms.models.logistic import fit_logistic, log_losses
from sigterms.models.prior import note_counts, prior_scales
from sigterms.terms.scores import g_statistics
from sigterms.terms.selection import TrainingSet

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


def fit(spec: Spec, training: TrainingSet) -> LinearModel:
    columns = training.all_words()
    model = fit_full(training.inputs(columns), training.truth, training.fold_groups)
    return replace(model, columns=columns)


def fit_full(inputs: Inputs, truth: np.ndarray, clusters: np.ndarray | None = None) -> LinearModel:
    """A model of all the inputs. The notes of one cluster are held out together."""
    clusters = np.arange(len(truth)) if clusters is None else clusters
    share = _sharp_share(inputs, truth, clusters)
    broad, sharp = _fit_both(inputs, truth, clusters)
    return replace(
        broad,
        weights=(1 - share) * broad.weights + share * sharp.weights,
        intercept=(1 - share) * broad.intercept + share * sharp.intercept,
    )


def _fit_both(
    inputs: Inputs, truth: np.ndarray, clusters: np.ndarray
) -> tuple[LinearModel, LinearModel]:
    """The broad model and the sharp one. In both a score of 0 is the prevalence."""
    counts, weighting = inputs.counts, WEIGHTING.averaged(inputs.lengths)
    (total, width), n = counts.shape, truth.sum()
    a, b = note_counts(counts, truth)
    terms = Terms(weighting, smoothed_idf(b, total) * np.log2(2 + a / np.maximum(1, b - a)))
    covariates = covariate_blocks(inputs, truth, clusters)
    others: tuple[Block, ...] = (Length(weighting.average_length), *covariates)
    # A covariate's features are made for a penalty of 1, which is not the broad model's.
    widths = [width, 1, sum(block.width for block in covariates)]
    scales = np.repeat([1, LENGTH_SCALE, BROAD_C**-0.5], widths)
    design = Design.of((terms, *others), inputs, scales)

    def model(weights: np.ndarray, intercept: float) -> LinearModel:
        return LinearModel(np.arange(width), terms, others, weights * scales, intercept)

    broad = model(*fit_logistic(design, truth, balanced=True, C=BROAD_C, tolerance=TOLERANCE))
    if n in (0, total) or not counts.nnz:
        return broad, broad

    evidence = g_statistics(a, n, b, total) * (b >= SHARP_LEAST_NOTES)
    best = np.argsort(-evidence, kind="stable")[:SHARP_TERMS]
    priors = prior_scales(a[best], n, b[best], total, evidence[best])
    # The priors are for values near 1, so a typical note's norm and the term's scale are undone.
    priors = priors * _typical_norm(counts, terms.scales) / terms.scales[best]
    priors = np.append(priors, 1 / scales[width:])
    columns, weights = np.append(best, np.arange(width, len(scales))), np.zeros(len(scales))
    values = design.take(columns, priors)
    standard, intercept = fit_logistic(values, truth, balanced=False, tolerance=TOLERANCE)
    weights[columns] = standard * priors
    return broad, model(weights, intercept - float(np.log(n / (total - n))))


def _typical_norm(counts: sparse.csr_array, scales: np.ndarray) -> float:
    """The median norm of the notes that have a term."""
    squares = [
        replace(WEIGHTING, norm="none").values(chunk, np.zeros(0), scales).power(2).sum(axis=1)
        for _, chunk in row_chunks(counts)
    ]
    return float(np.sqrt(np.median(np.concatenate(squares)[np.diff(counts.indptr) > 0])))


def _sharp_share(inputs: Inputs, truth: np.ndarray, clusters: np.ndarray) -> float:
    """The mean of ``SHARES``, each weighted by its blend's likelihood on held-out notes."""
    if clusters_per_class(truth.astype(int), clusters, 2).min() < FOLDS:
        return float(SHARES.mean())
    fold_of = assign_folds(truth.astype(int), clusters, FOLDS, 0)
    parts, labels = [], np.zeros(0, bool)
    for fold in range(FOLDS):
        held = fold_of == fold
        models = _fit_both(inputs.take(~held), truth[~held], clusters[~held])
        design = Design.of(models[0].blocks, inputs.take(held))
        scores = np.array([design.scores(model.weights) for model in models])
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
