"""The map of terms: each one's share of a class against its share of the rest."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from sigterms.report.plots import style
from sigterms.report.plots.labels import label_points
from sigterms.report.plots.tables import columns_of
from sigterms.report.wording import shorten

FALSE_DISCOVERY_RATE = 0.05


def plot_term_map(
    table: Any,
    cloud: Any = None,
    labels: int = 40,
    names: tuple[str, str] = ("the class", "the rest"),
    ax: Axes | None = None,
) -> Axes:
    """Draw the columns ``term, class_share, rest_share``, and name the first rows that fit.

    A term whose ``q_value``, if there is that column, is over 0.05 is hollow. ``cloud`` holds the
    two shares of nameless terms. Size the axes first: the names are placed for their present size.
    """
    terms, *numbers = columns_of(table, "term", "class_share", "rest_share", q_value=0.0)
    ys, xs, q_values = (column.astype(float) for column in numbers)
    cloud_ys, cloud_xs, crowds = (
        column.astype(float)
        for column in columns_of(
            [] if cloud is None else cloud, "class_share", "rest_share", terms=1
        )
    )
    ax = style.axes(ax)
    ax.set(xscale="log", yscale="log")
    left, right = _scale(ax.xaxis, np.append(xs, cloud_xs))
    bottom, top = _scale(ax.yaxis, np.append(ys, cloud_ys))
    ax.set(xlim=(left / 1.4, right * 1.6), ylim=(bottom / 1.25, top * 1.5))
    ax.plot([1e-9, 1], [1e-9, 1], label="as common in both", **style.REFERENCE)
    if len(crowds):
        spots = np.maximum(cloud_xs, left), np.maximum(cloud_ys, bottom)
        ax.plot(*spots, "o", color="#d9dee4", ms=3.5, mew=0, zorder=1, label="other terms")

    raises, sure = ys > xs, q_values <= FALSE_DISCOVERY_RATE
    points = np.column_stack([np.maximum(xs, left), np.maximum(ys, bottom)])
    for side, colour, name in (raises, style.VERMILION, names[0]), (~raises, style.BLUE, names[1]):
        looks: dict[str, Any] = {"color": colour, "marker": "o", "linestyle": "", "ms": 4}
        if (side & ~sure).any():
            ax.plot(*points[side & ~sure].T, **looks, mfc="none", mew=0.6, alpha=0.55)
        if (side & sure).any():
            ax.plot(*points[side & sure].T, **looks, mew=0, alpha=0.85, label=f"commoner in {name}")
    if not sure.all():
        ax.plot([], [], "o", color=style.GREY, mfc="none", mew=0.7, ms=4, label="could be chance")
    style.name_axes(ax, f"Share of {names[1]} with the term", f"Share of {names[0]} with the term")
    label_points(ax, points, [shorten(term, 22) for term in terms[:labels]])
    style.legend(ax)
    if key := ax.get_legend():
        key.set_loc("lower right")
    return ax


def _scale(axis: Any, shares: np.ndarray) -> tuple[float, float]:
    """Tick a logarithmic axis, with a place for 0 if it needs one. Return its least and most."""
    some = shares[shares > 0]
    least, most = some.min(initial=0.1), some.max(initial=0.1)
    steps = (1,) if most / least > 300 else (1, 3)
    marks = [step * 10.0**power for power in range(-7, 1) for step in steps]
    ticks = {
        mark: f"{100 * mark:g}%" for mark in marks if least / 1.2 <= mark <= min(1.5 * most, 1)
    }
    if (shares == 0).any():
        least /= 2.5
        ticks = {least: "0", **ticks}
    axis.set_ticks(list(ticks), list(ticks.values()))
    axis.set_minor_locator(NullLocator())
    return least, most
