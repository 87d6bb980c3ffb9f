"""From a model's score to a risk that matches the real prevalence (Platt's method)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sigterms.models.logistic import fit_logistic, sigmoid

LEAST_SLOPE = 1e-3
"""A calibration never reverses the ranking."""
C, UNPENALISED = 4.0, 1e6
EVENTS_FOR_SLOPE = 100
"""With fewer of either class, a refitted slope adds more noise than it takes away."""


@dataclass(frozen=True)
class Calibration:
    """The log-odds of the risk are ``slope * score + intercept``."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, scores: np.ndarray, truth: np.ndarray) -> Self:
        """``scores`` must come from models that were fitted without the notes that they score."""
        # Stretching scores that hardly differ would blow up the final model's larger differences.
        centre, spread = scores.mean(), max(scores.std(), 1.0)
        standard = (scores[:, None] - centre) / spread
        (slope,), level = fit_logistic(standard, truth, balanced=False, C=C)
        if slope < LEAST_SLOPE:
            slope, level = LEAST_SLOPE, np.log(truth.mean() / (1 - truth.mean()))
        return cls(float(slope / spread), float(level - slope * centre / spread))

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * scores + self.intercept

    def risks(self, scores: np.ndarray) -> np.ndarray:
        return sigmoid(self.log_odds(scores))

    def after(self, first: "Calibration") -> "Calibration":
        """This calibration of the log-odds that ``first`` gives."""
        return Calibration(self.slope * first.slope, self.slope * first.intercept + self.intercept)


AS_IT_IS = Calibration(1.0, 0.0)


def recalibrated(
    old: Calibration, log_odds: np.ndarray, truth: np.ndarray, may_refit_slope: bool = True
) -> Calibration:
    """The logistic regression of the truth on the old log-odds, or its intercept alone."""
    slope = 1.0
    if may_refit_slope and min(truth.sum(), (~truth).sum()) >= EVENTS_FOR_SLOPE:
        (fitted,), _ = fit_logistic(log_odds[:, None], truth, balanced=False, C=UNPENALISED)
        slope = float(fitted) if fitted > 0 else slope
    return Calibration(slope, _shift_to_mean(slope * log_odds, truth.mean())).after(old)


def _shift_to_mean(log_odds: np.ndarray, prevalence: float) -> float:
    """The likeliest intercept is the one that makes the mean risk the prevalence. By bisection."""
    target = np.log(prevalence / (1 - prevalence))
    low, high = target - log_odds.max(), target - log_odds.min()
    for _ in range(60):
        middle = (low + high) / 2
        is_low = sigmoid(log_odds + middle).mean() < prevalence
        low, high = (middle, high) if is_low else (low, middle)
    return float(middle)
