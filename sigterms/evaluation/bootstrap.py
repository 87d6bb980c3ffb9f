"""A test set's figures, with bootstrap samples that keep each group's notes together.

Every figure is an array: the test set's own value, then that of each sample. All models are
measured on the same samples, so the difference of two arrays gives a paired interval.
"""

import numpy as np
from scipy import sparse

from sigterms.evaluation.metrics import Confusion, Curve
from sigterms.models.logistic import sigmoid

SAMPLES = 1000
BATCH = 25
"""So many samples are drawn at a time, which keeps their counts in the processor's cache."""
MOST_CLUSTERS = 2000
"""More clusters are pooled at random into this many, which leaves a mean's variance as it was."""
MOST_LEVELS = 200
"""With more positive scores, neighbours are pooled to find an area's spread, never its value."""

Figures = dict[str, np.ndarray]


class Bootstrap:
    """The notes must be of both classes."""

    def __init__(self, truth: np.ndarray, clusters: np.ndarray, seed: int) -> None:
        random = np.random.default_rng(seed)
        distinct, clusters = np.unique(clusters, return_inverse=True)
        pools = min(len(distinct), MOST_CLUSTERS)
        self._truth, self._pool = truth, (random.permutation(len(distinct)) % pools)[clusters]
        self._times = np.ones((pools, 1 + SAMPLES))
        for first in range(1, SAMPLES, BATCH):
            draws = random.integers(pools, size=(pools, BATCH)) * BATCH + np.arange(BATCH)
            times = np.bincount(draws.ravel(), minlength=pools * BATCH)
            self._times[:, first : first + BATCH] = times.reshape(pools, BATCH)
        has_both = self._sums(truth.astype(int), 2).all(axis=0)
        if not has_both.all():
            self._times = self._times[:, has_both].copy()

    def at_cutoff(self, flags: np.ndarray, weight: float) -> Figures:
        """A flag may be a fraction, for a note that ties with others for the last places."""
        classes, flagged = self._truth.astype(int), flags.astype(float)
        (fp, tp), (tn, fn) = self._sums(classes, 2, flagged), self._sums(classes, 2, 1 - flagged)
        return Confusion(tp, fp, fn, tn).figures(weight)

    def areas(self, scores: np.ndarray) -> Figures:
        # Negative notes between the same two positive scores may as well be tied.
        marks = np.unique(-scores[self._truth])
        if len(marks) > MOST_LEVELS:
            marks = marks[np.linspace(0, len(marks) - 1, MOST_LEVELS).astype(int)]
        levels = 1 + np.searchsorted(marks, -scores) + np.searchsorted(marks, -scores, "right")
        size = 2 * len(marks) + 3
        sums = self._sums(levels + size * self._truth, 2 * size)
        fp, tp = sums.reshape(2, size, -1).cumsum(axis=1)
        samples, exact = Curve(marks, tp, fp).areas(), Curve.of(self._truth, scores).areas()
        return {name: np.clip(s - s[0] + exact[name], 0, 1) for name, s in samples.items()}

    def calibration(self, log_odds: np.ndarray) -> Figures:
        """The slope is of the outcome on the log-odds; the intercept is fitted at a slope of 1."""
        risks, ones = sigmoid(log_odds), np.ones((len(log_odds), 1))
        figures = {
            "brier": self._mean((risks - self._truth) ** 2),
            "mean_risk": self._mean(risks),
            "calibration_intercept": self._coefficient(ones, log_odds),
            "calibration_slope": self._coefficient(np.column_stack([ones, log_odds]), 0 * log_odds),
        }
        return {name: figure for name, figure in figures.items() if figure is not None}

    def _coefficient(self, values: np.ndarray, offsets: np.ndarray) -> np.ndarray | None:
        """A logistic regression's last weight, if finite. A sample's is one Newton step from it."""
        weights = np.zeros(values.shape[1])
        for _ in range(100):
            risks = sigmoid(values @ weights + offsets)
            hessian = values.T @ (values * (risks * (1 - risks))[:, None])
            if not np.linalg.cond(hessian) < 1e13:
                break
            influences = values * (self._truth - risks)[:, None] @ np.linalg.inv(hessian)
            step = influences.sum(axis=0)
            if (change := np.sqrt(np.mean((values @ step) ** 2))) < 1e-9:
                return weights[-1] + self._sums(0 * self._pool, 1, influences[:, -1])[0]
            weights += step / max(change, 1)
        return None

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return self._sums(0 * self._pool, 1, values)[0] / self._sums(0 * self._pool, 1)[0]

    def _sums(self, levels: np.ndarray, size: int, values: np.ndarray | None = None) -> np.ndarray:
        """For each level and sample, the number of notes, or the sum of their values."""
        values = np.ones(len(levels)) if values is None else values
        cells = sparse.csr_array((values, (levels, self._pool)), shape=(size, len(self._times)))
        return cells @ self._times


def percentile_intervals(figures: Figures) -> dict[str, list[float]]:
    """The middle 95% of each figure's samples, unless that has no width or misses the figure."""
    bounds = np.quantile([figure[1:] for figure in figures.values()], [0.025, 0.975], axis=1)
    return {
        name: [low, high]
        for (name, figure), (low, high) in zip(figures.items(), bounds.T.tolist(), strict=True)
        if low <= figure[0] <= high and high - low > 1e-9
    }
