"""New risks for an old model: its terms and its order of the notes stay as they are."""

import numpy as np

from sigterms.models.calibration import Calibration
from sigterms.models.logistic import fit_logistic, sigmoid

EVENTS_FOR_SLOPE = 100
"""With fewer of either class, a refitted slope adds more noise than it takes away."""
UNPENALISED = 1e6


def recalibrated(
    old: Calibration, log_odds: np.ndarray, truth: np.ndarray, may_refit_slope: bool = True
) -> Calibration:
    """The logistic regression of the truth on the old log-odds, or its intercept alone."""
    slope = 1.0
    if may_refit_slope and min(truth.sum(), (~truth).sum()) >= EVENTS_FOR_SLOPE:
        (fitted,), _ = fit_logistic(log_odds[:, None], truth, balanced=False, C=UNPENALISED)
        slope = float(fitted) if fitted > 0 else slope  # A calibration never reverses the ranking.
    shift = _shift_to_mean(slope * log_odds, truth.mean())
    return Calibration(slope * old.slope, slope * old.intercept + shift)


def _shift_to_mean(log_odds: np.ndarray, prevalence: float) -> float:
    """The likeliest intercept is the one that makes the mean risk the prevalence. By bisection."""
    target = np.log(prevalence / (1 - prevalence))
    low, high = target - log_odds.max(), target - log_odds.min()
    for _ in range(60):
        middle = (low + high) / 2
        is_low = sigmoid(log_odds + middle).mean() < prevalence
        low, high = (middle, high) if is_low else (low, middle)
    return float(middle)
