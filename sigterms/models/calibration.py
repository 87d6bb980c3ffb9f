"""From a model's score to a risk that matches the real prevalence (Platt's method)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sigterms.models.logistic import fit_logistic, sigmoid

LEAST_SLOPE = 1e-3
"""A calibration never reverses the ranking."""
C = 4.0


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
