"""The report, in three layers: ``numbers``, then ``charts``, then ``pages``.

The figures are public. Each draws on the matplotlib axes that it is given, and returns them.
"""

from sigterms.report.plots import (
    plot_calibration,
    plot_decision_curve,
    plot_gains,
    plot_intervals,
    plot_precision_recall,
    plot_roc,
    plot_sweep,
    plot_term_map,
    plot_weights,
)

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
