"""The points model: a few tick boxes, each worth a whole number of points, to add up by hand."""

from dataclasses import replace

import numpy as np

from sigterms.features.covariates import LEVEL_SCALE, Covariate, covariate_blocks
from sigterms.features.terms import Terms, Weighting
from sigterms.models.calibration import Calibration
from sigterms.models.compact import choose_pool, offered_columns, softened
from sigterms.models.design import Design, scatter_matrix
from sigterms.models.forward import Fit, select_forward
from sigterms.models.linear import LinearModel, Spec
from sigterms.models.logistic import derivatives, fit_logistic
from sigterms.terms.selection import TrainingSet

MOST_POINTS = 5
MOST_BOXES = 100
"""Nobody adds up more by hand, and rounding them together takes time as their number cubed."""
PRESENCE = Weighting("presence")
STRETCHES = np.linspace(0.6, 2, 29)
"""The roundings that are tried put the heaviest weight at these multiples of ``MOST_POINTS``."""


def fit(spec: Spec, training: TrainingSet) -> LinearModel:
    """Choose tick boxes as ``compact`` chooses terms, then round their weights together."""
    spec = replace(spec, size=max(min(spec.size, MOST_BOXES), len(spec.keep)))
    columns, kept = offered_columns(spec, training), np.arange(len(spec.keep))
    inputs, truth, clusters = training.inputs(columns), training.truth, training.clusters
    pool, scales = choose_pool(inputs, truth, spec.size, kept, clusters)
    tables = [table.as_tick_boxes() for table in covariate_blocks(inputs, truth, clusters)]
    scales = np.append(scales, np.full(sum(table.width for table in tables), LEVEL_SCALE))
    design = Design.of([Terms.unscaled(PRESENCE, len(pool)), *tables], inputs.with_terms(pool))

    points = np.zeros(design.width)
    if design.width:
        chosen = select_forward(design, scales, softened(design, truth), kept, spec.size)
        chosen = replace(chosen, truth=truth).refit()
        points[chosen.columns] = _whole_points(chosen, scales[chosen.columns], len(kept))
        places = chosen.columns[(chosen.columns < len(pool)) & (points[chosen.columns] != 0)]
    else:
        places = kept
    (unit,), intercept = fit_logistic(design.scores(points)[:, None], truth, balanced=False)
    used, of_tables = _tables_in_use(tables, points[len(pool) :])
    terms, weights = Terms.unscaled(PRESENCE, len(places)), np.append(points[places], of_tables)
    link = Calibration(max(float(unit), 1e-3), intercept)
    return LinearModel(columns[pool[places]], terms, used, weights, 0.0, link)


def _whole_points(fit: Fit, scales: np.ndarray, kept: int) -> np.ndarray:
    """The points of which some multiple comes nearest to the fit's weights.

    Nearness is the loss of likelihood, to second order. The first ``kept`` may not be 0.
    """
    weights = fit.weights * scales
    if not weights.any():
        return (np.arange(len(weights)) < kept).astype(float)
    _, curvature = derivatives(fit.values @ fit.weights + fit.intercept, fit.truth)
    hessian = scatter_matrix(fit.values, curvature) + np.eye(len(scales))
    hessian /= np.outer(scales, scales)
    pull = hessian @ weights

    def merits(options: np.ndarray) -> np.ndarray:
        """For each row of points, how much of the weights' likelihood its best multiple keeps."""
        allowed = (np.abs(options) <= MOST_POINTS).all(axis=1) & options[:, :kept].all(axis=1)
        sizes = np.einsum("ij,ij->i", options @ hessian, options)
        return np.where(allowed, options @ pull / np.sqrt(np.maximum(sizes, 1e-12)), -np.inf)

    stretched = np.outer(STRETCHES * MOST_POINTS / np.abs(weights).max(), weights)
    options = np.clip(np.rint(stretched), -MOST_POINTS, MOST_POINTS)
    options[:, :kept] += (options[:, :kept] == 0) * np.where(weights[:kept] < 0, -1, 1)
    moves = np.vstack([np.zeros(len(weights)), np.eye(len(weights)), -np.eye(len(weights))])
    points = options[merits(options).argmax()]
    while best := merits(points + moves).round(9).argmax():
        points = points + moves[best]
    return points + 0.0  # Rounding can give -0.


def _tables_in_use(
    tables: list[Covariate], points: np.ndarray
) -> tuple[tuple[Covariate, ...], np.ndarray]:
    """The covariates that earn any points, and their tick boxes' points."""
    each = np.split(points, np.cumsum([table.width for table in tables], dtype=int))[:-1]
    used = [(table, own) for table, own in zip(tables, each, strict=True) if own.any()]
    return tuple(table for table, _ in used), np.concatenate([[], *(own for _, own in used)])
