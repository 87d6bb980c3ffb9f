"""Ridge logistic regression by Newton's method, with scikit-learn's optimum but not its import."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from sigterms.models.design import Design, dot

MAX_NEWTON_STEPS = 200
MAX_INNER_STEPS = 250
INNER_TOLERANCE = 0.03
DIAGONAL_SHARE = 0.04
LEAST_CURVATURE = 1e-15
ROUGH_TOLERANCE = 5e-3
"""Enough for a fit that only guides a choice."""


def sigmoid(x: np.ndarray) -> np.ndarray:
    """``1 / (1 + exp(-x))``, which is exactly 0 or 1 far out in the tails."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))


def log_losses(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each note's negative log likelihood, where its score is the log-odds."""
    return np.log(1 + np.exp(-np.abs(scores))) + (np.maximum(scores, 0) - truth * scores)


def derivatives(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and the curvature of each note's log likelihood in its score."""
    risks = sigmoid(scores)
    return truth - risks, risks * (1 - risks) + LEAST_CURVATURE


def fit_logistic(
    values: sparse.sparray | np.ndarray | Design,
    truth: np.ndarray,
    *,
    balanced: bool,
    C: float = 1.0,
    start: tuple[np.ndarray, float] | None = None,
    tolerance: float = 1e-8,
) -> tuple[np.ndarray, float]:
    """The weights and intercept that minimise ``C * log loss + |weights|^2 / 2``.

    ``balanced`` gives each class half of the loss; without it, ``truth`` may hold probabilities.
    The search begins at ``start``, and ends with the step that lowers the objective by less than
    ``tolerance`` of it.
    """
    design = values if isinstance(values, Design) else Design(values)
    notes, positives = len(truth), truth.sum()
    if positives in (0, notes):  # No finite optimum: give the odds after half a note of each class.
        return np.zeros(design.width), float(np.log((positives + 0.5) / (notes - positives + 0.5)))
    costs = np.full(notes, float(C))
    if balanced:
        costs *= notes / 2 / np.where(truth, positives, notes - positives)
    prior = 0.0 if balanced else np.log(positives / (notes - positives))
    weights, intercept = start or (np.zeros(design.width), prior)
    scores = design.scores(weights) + intercept

    def objective(scores: np.ndarray, weights: np.ndarray) -> float:
        return dot(costs, log_losses(scores, truth)) + dot(weights, weights) / 2

    loss = objective(scores, weights)
    for _ in range(MAX_NEWTON_STEPS):
        errors, curvature = derivatives(scores, truth)
        step, shift = _newton_step(design, weights, costs * errors, costs * curvature)
        change = design.scores(step) + shift
        for length in 0.5 ** np.arange(60):
            moved = scores + length * change, weights + length * step
            if (lower := objective(*moved)) <= loss * (1 + 1e-14):
                break
        else:
            break
        (scores, weights), intercept = moved, intercept + length * shift
        gain, loss = loss - lower, lower
        if gain <= tolerance * length * loss:
            break
    return weights, float(intercept)


def _newton_step(
    design: Design, weights: np.ndarray, errors: np.ndarray, curvature: np.ndarray
) -> tuple[np.ndarray, float]:
    """Centring the columns takes the intercept, and the worst conditioning, out of the system."""
    means, spreads = design.moments(curvature)
    slope = design.totals(errors) - means * errors.sum() - weights

    def bend(direction: np.ndarray) -> np.ndarray:
        return design.bend(curvature, direction, dot(means, direction)) + direction

    step = _conjugate_gradients(bend, slope, 1 + DIAGONAL_SHARE * spreads)
    return step, errors.sum() / curvature.sum() - dot(means, step)


def _conjugate_gradients(
    multiply: Callable[[np.ndarray], np.ndarray], target: np.ndarray, diagonal: np.ndarray
) -> np.ndarray:
    """Roughly solve ``multiply(x) = target``, preconditioned by ``diagonal``."""
    solution, rest = np.zeros_like(target), target.copy()
    direction = rest / diagonal
    size = first = dot(rest, direction)
    for _ in range(MAX_INNER_STEPS):
        if size <= INNER_TOLERANCE * first:
            break
        image = multiply(direction)
        length = size / dot(direction, image)
        solution += length * direction
        rest -= length * image
        size, previous = dot(rest, rest / diagonal), size
        direction = rest / diagonal + size / previous * direction
    return solution
