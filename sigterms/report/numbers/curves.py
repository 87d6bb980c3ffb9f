"""Curves of a test set, thinned so that no step, point or row stands for a single note."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sigterms.errors import SigtermsError
from sigterms.evaluation.intervals import wilson
from sigterms.evaluation.metrics import Confusion, Curve

FEWEST_NOTES = 10
"""Between two points of a curve, and in any group that the report describes."""
MOST_POINTS = 200
CALIBRATION_BINS = 10

Columns = dict[str, np.ndarray]


def as_arrays(truth: Any, scores: Any, *, risks: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """A user's outcomes as booleans, and their scores as floats."""
    truth, scores = np.asarray(truth), np.asarray(scores, float)
    if truth.ndim != 1 or truth.shape != scores.shape or not np.isfinite(scores).all():
        raise SigtermsError("Give one outcome and one finite score for each note, as flat arrays.")
    if set(truth.tolist()) != {0, 1}:
        raise SigtermsError("The outcomes must hold both True and False: give labels == positive.")
    if risks and not 0 <= scores.min() <= scores.max() <= 1:
        raise SigtermsError("Risks lie between 0 and 1: give predict_proba(texts)[:, 1].")
    return truth.astype(bool), scores


def columns_of(table: Any, *names: str, **defaults: Any) -> Columns:
    """Columns of a data frame, a dict of columns or a list of rows. ``defaults`` are optional."""
    if not isinstance(table, Mapping) and not hasattr(table, "columns"):
        rows = list(table)
        table = {key: [row.get(key) for row in rows] for key in (rows[0] if rows else names)}
    if missing := [name for name in names if name not in table]:
        raise SigtermsError(
            f"The table has no column {missing[0]!r}. This figure needs {', '.join(names)}."
        )
    size = len(table[names[0]])
    return {
        name: np.asarray(table[name]) if name in table else np.full(size, defaults[name])
        for name in (*names, *defaults)
    }


def can_pool(truth: np.ndarray) -> bool:
    """Whether the notes are of both classes, and enough for a curve."""
    return len(truth) >= 2 * FEWEST_NOTES and 0 < truth.sum() < len(truth)


def thin(counts: np.ndarray, start: int, gap: int) -> np.ndarray:
    """Places in rising ``counts``: ``start``, both ends, and others ``gap`` notes apart or more."""
    kept = {0, start, len(counts) - 1}
    for onward in range(start + 1, len(counts)), range(start - 1, -1, -1):
        last = counts[start]
        for place in onward:
            count = counts[place]
            if min(abs(count - last), count - counts[0], counts[-1] - count) >= gap:
                kept.add(place)
                last = count
    return np.array(sorted(kept))


def ranking_curve(truth: np.ndarray, scores: np.ndarray, cutoff: float | None = None) -> Columns:
    """What flagging ever more of the highest scores gives, from no note, by ``cutoff``, to all."""
    curve = Curve.of(truth, scores)
    tp, fp = np.append(0, curve.tp), np.append(0, curve.fp)
    # Evenly spaced points would miss the bend of a rare class's curve, among the first few notes.
    by_class = [np.searchsorted(n, np.linspace(0, n[-1], MOST_POINTS // 2)) for n in (tp, fp)]
    start = 0 if cutoff is None else (curve.thresholds >= cutoff).sum()
    places = np.unique(np.concatenate([*by_class, [start, len(tp) - 1]]))
    places = places[thin((tp + fp)[places], int(np.searchsorted(places, start)), FEWEST_NOTES)]
    counted = Confusion(tp[places], fp[places], tp[-1] - tp[places], fp[-1] - fp[places])
    return {
        "flagged": counted.flagged(),
        "recall": counted.sensitivity(),
        "precision": np.where(places > 0, counted.precision(), np.nan),
        "false_positive_rate": 1 - counted.specificity(),
    }


def operating_points(truth: np.ndarray, risks: np.ndarray, cutoff: float = 0) -> Columns:
    """The counts at falling round thresholds, among them ``cutoff`` and 0."""
    shares = np.linspace(0, 1, MOST_POINTS // 2)
    marks = np.append(np.quantile(risks[truth], shares), np.quantile(risks, shares))
    rounded = [float(f"{r:.3g}") if r < 0.9 else 1 - float(f"{1 - r:.2g}") for r in marks]
    thresholds = np.unique([*rounded, cutoff, 0, np.inf])[::-1]
    tp, fp = (
        len(own) - np.searchsorted(np.sort(own), thresholds)
        for own in (risks[truth], risks[~truth])
    )
    places = thin(tp + fp, int(np.flatnonzero(thresholds == cutoff)[0]), FEWEST_NOTES)[1:]
    tp, fp = tp[places], fp[places]
    return {
        "threshold": thresholds[places],
        "tp": tp,
        "fp": fp,
        "fn": tp[-1] - tp,
        "tn": fp[-1] - fp,
    }


def decision_curve(truth: np.ndarray, risks: np.ndarray) -> Columns:
    """Net benefit (Vickers and Elkin, 2006): true flags less false ones at the threshold's odds."""
    points = operating_points(truth, risks)
    places = np.flatnonzero(points["threshold"] < 0.95)[::-1]
    thresholds, prevalence = points["threshold"][places], truth.mean()
    odds = thresholds / (1 - thresholds)
    return {
        "threshold": thresholds,
        "net_benefit": (points["tp"][places] - odds * points["fp"][places]) / len(truth),
        "net_benefit_of_flagging_all": prevalence - odds * (1 - prevalence),
    }


def calibration_bins(truth: np.ndarray, risks: np.ndarray) -> Columns:
    """Groups of similar risk, with Wilson's 95% interval for the share that is positive."""
    order = np.argsort(risks, kind="stable")
    truth, risks = truth[order], risks[order]
    edges = np.concatenate([[0], np.flatnonzero(np.diff(risks)) + 1, [len(risks)]])
    edges = edges[thin(edges, 0, max(2 * FEWEST_NOTES, len(risks) // CALIBRATION_BINS))]
    # A rare class's risks differ most within the top tenth, so that is parted again.
    top = np.searchsorted(risks, risks[edges[-2] :])
    top = np.append(np.unique(top), len(risks))
    top = top[thin(top, 0, max(4 * FEWEST_NOTES, len(risks) // (3 * CALIBRATION_BINS)))]
    edges = np.append(edges[:-2], top)
    sizes = np.diff(edges)
    observed = np.add.reduceat(truth.astype(int), edges[:-1]) / sizes
    low, high = np.array(list(map(wilson, observed, sizes))).T
    return {
        "notes": sizes,
        "mean_risk": np.add.reduceat(risks, edges[:-1]) / sizes,
        "observed": observed,
        "low": low,
        "high": high,
    }
