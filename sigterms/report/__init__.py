"""The report, in three layers: ``numbers``, then ``plots``, then ``html``.

The figures are public. Each draws on the matplotlib axes that it is given, and returns them.
"""

from sigterms.report.plots.comparisons import plot_intervals, plot_sweep, plot_weights
from sigterms.report.plots.curves import (
    plot_calibration,
    plot_decision_curve,
    plot_gains,
    plot_precision_recall,
    plot_roc,
)
from sigterms.report.plots.term_map import plot_term_map

__all__ = [
    "plot_calibration",
    "plot_decision_curve",
    "plot_gains",
    "plot_intervals",
    "plot_precision_recall",
    "plot_roc",
    "plot_sweep",
    "plot_term_map",
    "plot_weights",
]
