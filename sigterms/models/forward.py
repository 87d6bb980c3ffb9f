"""Forward selection in a logistic regression whose weights each have their own normal prior."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sigterms.models.design import Design, scatter_matrix
from sigterms.models.logistic import ROUGH_TOLERANCE, derivatives, fit_logistic

GROWTH = 1 / 3
SHORTLIST_EXTRA = 12
MOST_JOINTLY = 200
"""Past so many columns the dense matrix costs much and gains nothing, so each is judged alone."""


@dataclass(frozen=True)
class Fit:
    """A regression on ``values``: some ``columns``, each scaled to make its prior standard."""

    columns: np.ndarray
    values: sparse.sparray
    truth: np.ndarray
    weights: np.ndarray
    intercept: float

    def refit(self, **options: float) -> "Fit":
        start = self.weights, self.intercept
        best = fit_logistic(self.values, self.truth, balanced=False, start=start, **options)
        return Fit(self.columns, self.values, self.truth, *best)


def select_forward(
    design: Design, scales: np.ndarray, truth: np.ndarray, forced: np.ndarray, size: int
) -> Fit:
    """A rough fit to ``forced`` and the columns that add most to them, up to ``size`` in all.

    ``scales`` are the priors' standard deviations; a column whose scale is 0 is never chosen. The
    model grows by a share of its size from one fit to the next, so 1,000 columns take 23 fits.
    """
    values = design.take(forced, scales[forced])
    best = fit_logistic(values, truth, balanced=False, tolerance=ROUGH_TOLERANCE)
    fit = Fit(forced, values, truth, *best)
    size = min(size, len(np.union1d(forced, np.flatnonzero(scales))))
    while (held := len(fit.columns)) < size:
        batch = min(1 + int(GROWTH * (held - len(forced))), size - held)
        fit = _grow(fit, design, scales, batch).refit(tolerance=ROUGH_TOLERANCE)
    return fit


def _grow(fit: Fit, design: Design, scales: np.ndarray, batch: int) -> Fit:
    """Shortlist columns by the score test of each alone, and add the ``batch`` best together."""
    errors, curvature = derivatives(fit.values @ fit.weights + fit.intercept, fit.truth)
    means, spreads = design.moments(curvature)
    slopes = (design.totals(errors) - means * errors.sum()) * scales
    slopes[fit.columns] -= fit.weights
    free = np.setdiff1d(np.flatnonzero(scales), fit.columns)
    alone = slopes[free] ** 2 / (spreads[free] * scales[free] ** 2 + 1)
    shortlist = free[np.argsort(-alone, kind="stable")[: 2 * batch + SHORTLIST_EXTRA]]

    held, columns = len(fit.columns), np.append(fit.columns, shortlist)
    values, places = design.take(columns, scales[columns]), np.arange(held + batch)
    if held < MOST_JOINTLY:
        hessian = scatter_matrix(values, curvature) + np.eye(len(columns))
        places[held:] = held + _pivot(hessian, slopes[columns], held, batch)
    weights = np.append(fit.weights, np.zeros(batch))
    return Fit(columns[places], values[:, places], fit.truth, weights, fit.intercept)


def _pivot(hessian: np.ndarray, slopes: np.ndarray, held: int, batch: int) -> np.ndarray:
    """Pick from the columns after the first ``held``, each time the one that lowers the quadratic
    loss most given all before it. This is a Cholesky factorisation, pivoted on that gain.
    """
    across = hessian[:held, held:]
    explained = np.linalg.solve(hessian[:held, :held], across)
    rest = hessian[held:, held:] - across.T @ explained
    slopes = slopes[held:] - slopes[:held] @ explained
    variances, factors = rest.diagonal().copy(), np.zeros((batch, len(rest)))
    picks = np.zeros(batch, np.intp)
    for step in range(batch):
        np.maximum(variances, 1, out=variances)  # The prior's share: only rounding goes below it.
        gains = slopes**2 / variances
        gains[picks[:step]] = -1
        pick = picks[step] = gains.argmax()
        root = np.sqrt(variances[pick])
        factors[step] = (rest[pick] - factors[:step, pick] @ factors[:step]) / root
        slopes = slopes - factors[step] * slopes[pick] / root
        variances -= factors[step] ** 2
    return picks
