"""Charts of one model's scores on some notes. Every point pools ten notes or more."""

import numpy as np

from sigterms.report.charts.chart import VERMILION, Axis, Chart, Mark, Style, reference
from sigterms.report.numbers.curves import calibration_bins, decision_curve, ranking_curve
from sigterms.report.wording import percent


def gains(
    truth: np.ndarray, scores: np.ndarray, style: Style, cutoff: float | None, of: str = ""
) -> Chart:
    """``of`` says what is flagged, as in "Share of notes flagged"."""
    curve = ranking_curve(truth, scores, cutoff)
    flagged, recall = curve["flagged"], curve["recall"]
    area = Mark(flagged, recall, Style(colour=style.colour, opacity=0.07, fills=True))
    marks = [area, reference([0, 1], [0, 1]), _curve(flagged, recall, style)]
    if cutoff is not None:
        x, y = float(np.mean(scores >= cutoff)), float(np.mean(scores[truth] >= cutoff))
        label = f"flag {percent(x, 0)}, catch {percent(y, 0)}"
        marks.append(Mark([0, x, x], [y, y, 0], Style(colour=VERMILION, width=0.8)))
        marks.append(Mark([x], [y], Style(label, VERMILION, dashes="", marker="o", size=6)))
    title = f"Share of {of} flagged" if of else "Share flagged"
    return Chart(_shares(title), _shares("Share caught"), marks)


def roc(truth: np.ndarray, scores: np.ndarray, style: Style) -> Chart:
    curve = ranking_curve(truth, scores)
    line = _curve(curve["false_positive_rate"], curve["recall"], style)
    marks = [reference([0, 1], [0, 1]), line]
    return Chart(_shares("False positive rate"), _shares("Recall"), marks)


def precision_recall(truth: np.ndarray, scores: np.ndarray, style: Style) -> Chart:
    curve, chance = ranking_curve(truth, scores), reference([0, 1], [truth.mean()] * 2)
    line = _curve(curve["recall"], curve["precision"], style)
    return Chart(_shares("Recall"), _shares("Precision"), [chance, line])


def calibration(truth: np.ndarray, risks: np.ndarray, style: Style) -> Chart:
    bins = calibration_bins(truth, risks)
    gaps = np.full(len(bins["low"]), np.nan)
    intervals = np.column_stack([bins["low"], bins["high"], gaps]).ravel()
    marks = [
        reference([0, 1], [0, 1], "perfect calibration"),
        Mark(np.repeat(bins["mean_risk"], 3), intervals, Style(colour=style.colour, opacity=0.4)),
        Mark(bins["mean_risk"], bins["observed"], style.but(width=1)),
    ]
    top = min(1.08 * max(bins["high"].max(), bins["mean_risk"].max()), 1.02)
    return Chart(_shares("Predicted risk", top), _shares("Observed share", top), marks)


def decisions(truth: np.ndarray, risks: np.ndarray, style: Style) -> Chart:
    curve, prevalence, grid = decision_curve(truth, risks), truth.mean(), np.linspace(0, 0.99, 200)
    everyone = 100 * (prevalence - grid) / (1 - grid)
    marks = [
        Mark(curve["threshold"], 100 * curve["net_benefit"], style.but(marker="")),
        Mark(grid, everyone, Style("flag all", dashes="--", width=1.2)),
        reference([0, 1], [0, 0], "flag none"),
    ]
    widest = max(curve["threshold"][-1], min(2 * prevalence, 1))
    benefit = Axis("Net benefit per 100", -20 * prevalence, 108 * prevalence)
    return Chart(_shares("Risk threshold", widest), benefit, marks)


def _shares(title: str, top: float = 1.02) -> Axis:
    """It starts just below 0, so that a point at 0 is drawn whole."""
    return Axis(title, -0.012 * top, top, percent=True)


def _curve(x: np.ndarray, y: np.ndarray, style: Style) -> Mark:
    is_one_point = np.isfinite(y).sum() < 2
    return Mark(x, y, style.but(marker="o" if is_one_point else ""))
