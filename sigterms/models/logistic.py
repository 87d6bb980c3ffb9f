"""Ridge logistic regression by Newton's method, with scikit-learn's optimum but not its import."""

import numpy as np
from scipy import sparse

MAX_STEPS = 100
TOLERANCE = 1e-9
DIRECT_COLUMNS = 64


def sigmoid(x: np.ndarray) -> np.ndarray:
    """``1 / (1 + exp(-x))``, to full relative precision in both tails."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))


def log_losses(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return np.log1p(np.exp(-np.abs(scores))) + (np.maximum(scores, 0) - truth * scores)


def fit_logistic(
    values: sparse.sparray | np.ndarray, truth: np.ndarray, *, balanced: bool, C: float = 1.0
) -> tuple[np.ndarray, float]:
    """The weights and intercept that minimise ``C * log loss + |weights|^2 / 2``."""
    values = sparse.csr_array(values, dtype=np.float64)
    squares = values.power(2)
    positives = truth.sum()
    costs = np.full(len(truth), float(C))
    if balanced:
        costs *= len(truth) / 2 / np.where(truth, positives, len(truth) - positives)
    weights = np.zeros(values.shape[1])
    intercept = float(np.log((costs @ truth + 1e-9) / (costs @ ~truth + 1e-9)))
    scores = np.full(len(truth), intercept)
    loss = costs @ log_losses(scores, truth)
    for _ in range(MAX_STEPS):
        risks = sigmoid(scores)
        errors, curvature = costs * (truth - risks), costs * risks * (1 - risks) + 1e-15
        total = curvature.sum()
        means = curvature @ values / total
        slope = errors @ values - weights - means * errors.sum()
        diagonal = np.maximum(curvature @ squares - total * means**2, 0) + 1
        step, rest = np.zeros_like(weights), slope.copy()
        direction = rest / diagonal
        size = first = rest @ direction
        for _ in range(200):
            if size <= 0.01 * first:
                break
            bent = (curvature * (values @ direction - means @ direction)) @ values + direction
            length = size / (direction @ bent)
            step += length * direction
            rest -= length * bent
            size, previous = rest @ (rest / diagonal), size
            direction = rest / diagonal + size / previous * direction
        shift = errors.sum() / total - means @ step
        change = values @ step + shift
        for length in 0.5 ** np.arange(30):
            tried = weights + length * step
            lower = costs @ log_losses(scores + length * change, truth) + tried @ tried / 2
            if lower <= loss:
                break
        weights, intercept, scores = tried, intercept + length * shift, scores + length * change
        loss, gain = lower, loss - lower
        if gain <= TOLERANCE * loss:
            break
    return weights, float(intercept)
