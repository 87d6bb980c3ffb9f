"""Figures of one model's scores on some notes. Call again with the same axes to add a model.

``truth`` is True or 1 for each note of the class. Every point pools ten notes or more.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sigterms.report.numbers.curves import (
    as_arrays,
    calibration_bins,
    decision_curve,
    ranking_curve,
)
from sigterms.report.plots import style
from sigterms.report.plots.style import REFERENCE
from sigterms.report.wording import percent

_WHOLE = (0, 1.02)


def plot_gains(truth: Any, scores: Any, label: str = "model", ax: Axes | None = None) -> Axes:
    """The share of the class that is caught, against the share of notes that is flagged."""
    curve, ax = ranking_curve(*as_arrays(truth, scores)), style.axes(ax)
    ax.plot([0, 1], [0, 1], label="chance", **REFERENCE)
    return _draw(ax, curve["flagged"], curve["recall"], label, "Share flagged", "Share caught")


def plot_roc(truth: Any, scores: Any, label: str = "model", ax: Axes | None = None) -> Axes:
    """Recall against the share of the other notes that is flagged."""
    curve, ax = ranking_curve(*as_arrays(truth, scores)), style.axes(ax)
    ax.plot([0, 1], [0, 1], label="chance", **REFERENCE)
    rates = curve["false_positive_rate"]
    return _draw(ax, rates, curve["recall"], label, "False positive rate", "Recall")


def plot_precision_recall(
    truth: Any, scores: Any, label: str = "model", ax: Axes | None = None
) -> Axes:
    """Precision against recall. Chance is the prevalence."""
    truth, scores = as_arrays(truth, scores)
    curve, ax = ranking_curve(truth, scores), style.axes(ax)
    ax.axhline(truth.mean(), label="chance", **REFERENCE)
    return _draw(ax, curve["recall"], curve["precision"], label, "Recall", "Precision")


def plot_calibration(truth: Any, risks: Any, label: str = "model", ax: Axes | None = None) -> Axes:
    """The observed share against the mean risk, in groups of similar risk, with 95% intervals."""
    bins, ax = calibration_bins(*as_arrays(truth, risks, risks=True)), style.axes(ax)
    looks = style.series(ax, label)
    ax.axline((0, 0), (1e-3, 1e-3), label="perfect calibration", **REFERENCE)
    ax.vlines(bins["mean_risk"], bins["low"], bins["high"], color=looks["color"], alpha=0.4)
    ax.plot(bins["mean_risk"], bins["observed"], **looks | {"linewidth": 1}, clip_on=False)
    top = min(1.08 * ax.dataLim.max.max(), _WHOLE[1])
    ax.set(xlim=(0, top), ylim=(0, top))
    style.as_percent(ax.xaxis, ax.yaxis)
    style.name_axes(ax, "Predicted risk", "Observed share")
    return style.legend(ax)


def plot_decision_curve(
    truth: Any, risks: Any, label: str = "model", ax: Axes | None = None
) -> Axes:
    """Net benefit for each 100 notes against the risk threshold, beside flagging all or none."""
    truth, risks = as_arrays(truth, risks, risks=True)
    curve, ax, prevalence = decision_curve(truth, risks), style.axes(ax), truth.mean()
    looks, grid = style.series(ax, label) | {"marker": ""}, np.linspace(0, 0.99, 400)
    widest = max(curve["threshold"][-1], min(2 * prevalence, 1), ax.get_xlim()[1] * ax.has_data())
    ax.plot(curve["threshold"], 100 * curve["net_benefit"], **looks, zorder=3)
    everyone = 100 * (prevalence - grid) / (1 - grid)
    ax.plot(grid, everyone, label="flag all", **REFERENCE | {"linestyle": "--"})
    ax.axhline(0, label="flag none", **REFERENCE)
    ax.set(xlim=(0, widest), ylim=(-20 * prevalence, 108 * prevalence))
    style.as_percent(ax.xaxis)
    style.name_axes(ax, "Risk threshold", "Net benefit per 100")
    return style.legend(ax)


def mark_cutoff(ax: Axes, flagged: float, recall: float) -> Axes:
    """On a plot of gains, show one cut-off and how far above chance it stands."""
    ax.vlines(flagged, flagged, recall, color=style.VERMILION, linewidth=1)
    ax.plot(flagged, recall, "o", color=style.VERMILION, label="its cut-off", clip_on=False)
    ax.annotate(
        f"flag {percent(flagged, 0)}, catch {percent(recall, 0)}",
        (flagged, recall),
        (-8 if flagged > 0.55 else 8, 6 if recall < 0.1 else -12),
        textcoords="offset points",
        ha="right" if flagged > 0.55 else "left",
        color=style.INK,
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1},
    )
    return style.legend(ax)


def _draw(ax: Axes, x: np.ndarray, y: np.ndarray, label: str, x_name: str, y_name: str) -> Axes:
    lone = np.isfinite(y).sum() < 2
    ax.plot(x, y, **style.series(ax, label) | ({} if lone else {"marker": ""}))
    ax.set(xlim=_WHOLE, ylim=_WHOLE)
    style.as_percent(ax.xaxis, ax.yaxis)
    style.name_axes(ax, x_name, y_name)
    return style.legend(ax)
