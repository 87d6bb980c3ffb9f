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


def plot_gains(
    truth: Any,
    scores: Any,
    label: str = "model",
    cutoff: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The share of the class that is caught against the share flagged, marking a ``cutoff``."""
    (truth, scores), ax = as_arrays(truth, scores), style.axes(ax)
    curve, colour = ranking_curve(truth, scores, cutoff), style.series(ax, label)["color"]
    flagged, recall = curve["flagged"], curve["recall"]
    ax.plot([0, 1], [0, 1], label="chance", **REFERENCE)
    ax.fill_between(flagged, flagged, recall, color=colour, alpha=0.07, linewidth=0)
    _draw(ax, flagged, recall, label, "Share flagged", "Share caught")
    if cutoff is not None:
        x, y = np.mean(scores >= cutoff), np.mean(scores[truth] >= cutoff)
        ax.plot([0, x, x], [y, y, 0], color=style.VERMILION, linewidth=0.8)
        label = f"flag {percent(x, 0)}, catch {percent(y, 0)}"
        ax.plot(x, y, "o", color=style.VERMILION, label=label, clip_on=False)
    return style.legend(ax)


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
    looks = style.series(ax, label, linewidth=1)
    ax.axline((0, 0), (1e-3, 1e-3), label="perfect calibration", **REFERENCE)
    ax.vlines(bins["mean_risk"], bins["low"], bins["high"], color=looks["color"], alpha=0.4)
    ax.plot(bins["mean_risk"], bins["observed"], **looks, clip_on=False)
    top = min(1.08 * max(ax.dataLim.max), _WHOLE[1])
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
    looks, grid = style.series(ax, label, marker=""), np.linspace(0, 0.99, 400)
    widest = max(curve["threshold"][-1], min(2 * prevalence, 1), ax.get_xlim()[1] * ax.has_data())
    ax.plot(curve["threshold"], 100 * curve["net_benefit"], **looks, zorder=3)
    everyone = 100 * (prevalence - grid) / (1 - grid)
    ax.plot(grid, everyone, label="flag all", color=style.GREY, linestyle="--", linewidth=1.2)
    ax.axhline(0, label="flag none", **REFERENCE)
    ax.set(xlim=(0, widest), ylim=(-20 * prevalence, 108 * prevalence))
    style.as_percent(ax.xaxis)
    style.name_axes(ax, "Risk threshold", "Net benefit per 100")
    return style.legend(ax)


def _draw(ax: Axes, x: np.ndarray, y: np.ndarray, label: str, x_name: str, y_name: str) -> Axes:
    lone = np.isfinite(y).sum() < 2
    ax.plot(x, y, **style.series(ax, label, marker="o" if lone else ""))
    ax.set(xlim=_WHOLE, ylim=_WHOLE)
    style.as_percent(ax.xaxis, ax.yaxis)
    style.name_axes(ax, x_name, y_name)
    return style.legend(ax)
