"""The map of terms: each one's share of a class against its share of the rest."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from sigterms.errors import SigtermsError
from sigterms.report.plots import style
from sigterms.report.plots.labels import label_points
from sigterms.report.plots.tables import columns_of
from sigterms.report.wording import shorten

FALSE_DISCOVERY_RATE = 0.05


def plot_term_map(
    table: Any,
    cloud: Any = None,
    labels: int = 30,
    names: tuple[str, str] = ("the class", "the rest"),
    ax: Axes | None = None,
) -> Axes:
    """Draw the columns ``term, class_share, rest_share``, and zoom to and name the first rows.

    A term whose ``q_value``, if there is that column, is over 0.05 is hollow. ``cloud`` holds the
    two shares of nameless terms. Size the axes first: the names are placed for their present size.
    """
    terms, *numbers, classes = columns_of(
        table, "term", "class_share", "rest_share", q_value=0.0, label=""
    )
    if len(set(classes)) > 1:
        raise SigtermsError("The map shows one class's terms: give terms[terms.label == positive].")
    ys, xs, q_values = (column.astype(float) for column in numbers)
    cloud_ys, cloud_xs, crowds = (
        column.astype(float)
        for column in columns_of(
            [] if cloud is None else cloud, "class_share", "rest_share", terms=1
        )
    )
    ax = style.axes(ax)
    ax.set(xscale="log", yscale="log")
    shown = slice(labels or None)
    left = _scale(ax.xaxis, np.append(xs, cloud_xs), xs[shown])
    bottom = _scale(ax.yaxis, np.append(ys, cloud_ys), ys[shown])
    ax.plot([1e-9, 1], [1e-9, 1], label="as common in both", **style.REFERENCE)
    if len(crowds):
        spots = np.maximum(cloud_xs, left), np.maximum(cloud_ys, bottom)
        ax.plot(*spots, "o", color="#d9dee4", ms=3.5, mew=0, zorder=1, label="other terms")

    raises, sure = ys > xs, q_values <= FALSE_DISCOVERY_RATE
    points = np.column_stack([np.maximum(xs, left), np.maximum(ys, bottom)])
    for side, colour, name in (raises, style.VERMILION, names[0]), (~raises, style.BLUE, names[1]):
        looks: dict[str, Any] = {"color": colour, "marker": "o", "linestyle": "", "ms": 4}
        if (side & ~sure).any():
            ax.plot(*points[side & ~sure].T, **looks, mfc="none", mew=0.6, alpha=0.4)
        if (side & sure).any():
            ax.plot(*points[side & sure].T, **looks, mew=0, alpha=0.45)
            strongest = points[shown][(side & sure)[shown]].T
            ax.plot(*strongest, **looks, mew=0.5, zorder=2.5, label=f"commoner in {name}")
    if not sure.all():
        ax.plot([], [], "o", color=style.GREY, mfc="none", mew=0.7, ms=4, label="could be chance")
    style.name_axes(ax, f"Share of {names[1]} with the term", f"Share of {names[0]} with the term")
    outward = np.where(raises[:, None], (-1, 1), (1, -1))
    label_points(ax, points, [shorten(term, 22) for term in terms[:labels]], outward)
    style.legend(ax)
    if key := ax.get_legend():
        key.set_loc("lower right")
    return ax


def _scale(axis: Any, shares: np.ndarray, in_view: np.ndarray) -> float:
    """Fit a logarithmic axis around the shares ``in_view``, and return where a share of 0 goes."""
    in_view = in_view if len(in_view) else np.append(shares, 0.1)
    floor = shares[shares > 0].min(initial=0.1)
    least, most = max(in_view.min(), floor / 2.5), max(in_view.max(), floor)
    room = max(1.5, (most / least) ** 0.1)
    least, most = least / room, min(most * 1.4 * room, 1.3)
    steps = (1,) if most / least > 300 else (1, 3) if most / least > 20 else (1, 2, 5)
    marks = (step * 10.0**power for power in range(-7, 1) for step in steps)
    ticks = {mark: f"{100 * mark:g}%" for mark in marks if floor / 1.2 <= mark <= 1}
    ticks |= {floor / 2.5: "0"} if (shares == 0).any() else {}
    axis.set_ticks(list(ticks), list(ticks.values()))
    axis.set_minor_locator(NullLocator())
    axis.axes.set(**{f"{axis.axis_name}lim": (least, most)})
    return floor / 2.5
