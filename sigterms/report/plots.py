"""The charts on matplotlib axes, for users' own figures and for the files of ``--figures``.

``truth`` is True or 1 for each note of the class. A table is a data frame, a dict of columns or a
list of rows. Call a curve's function again with the same axes to add a model.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sigterms.errors import SigtermsError, check_choice
from sigterms.report.charts import comparisons, curves
from sigterms.report.charts.chart import (
    AREAS,
    BLUE,
    FAINT,
    GREY,
    INK,
    RULE,
    SHARES,
    VERMILION,
    Axis,
    Chart,
    Mark,
    Names,
    Style,
    series,
)
from sigterms.report.charts.labels import place_names
from sigterms.report.charts.term_map import term_map
from sigterms.report.numbers.curves import Columns, as_arrays, columns_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_gains(
    truth: Any,
    scores: Any,
    label: str = "model",
    cutoff: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The share of the class that is caught against the share flagged, marking a ``cutoff``."""
    return draw(curves.gains(*as_arrays(truth, scores), _series(label, ax), cutoff), ax)


def plot_roc(truth: Any, scores: Any, label: str = "model", ax: Axes | None = None) -> Axes:
    """Recall against the share of the other notes that is flagged."""
    return draw(curves.roc(*as_arrays(truth, scores), _series(label, ax)), ax)


def plot_precision_recall(
    truth: Any, scores: Any, label: str = "model", ax: Axes | None = None
) -> Axes:
    """Precision against recall. Chance is the prevalence."""
    return draw(curves.precision_recall(*as_arrays(truth, scores), _series(label, ax)), ax)


def plot_calibration(truth: Any, risks: Any, label: str = "model", ax: Axes | None = None) -> Axes:
    """The observed share against the mean risk, in groups of similar risk, with 95% intervals."""
    chart = curves.calibration(*as_arrays(truth, risks, risks=True), _series(label, ax))
    return draw(_widened(chart, ax), ax)


def plot_decision_curve(
    truth: Any, risks: Any, label: str = "model", ax: Axes | None = None
) -> Axes:
    """Net benefit for each 100 notes against the risk threshold, beside flagging all or none."""
    chart = curves.decisions(*as_arrays(truth, risks, risks=True), _series(label, ax))
    return draw(_widened(chart, ax), ax)


def plot_sweep(
    table: Any,
    figure: str = "average_precision",
    chance: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One ``figure`` against the number of terms, from the columns ``model, size`` and its own.

    ``vocab`` serves for ``size``. A row with no size, as of a model of all words, is a level line.
    """
    columns = columns_of(table, "model", figure, size=None, vocab=None)
    sizes = columns["vocab" if any(columns["vocab"]) else "size"].astype(float)
    values = columns[figure].astype(float)
    chart = comparisons.sweep(columns["model"], sizes, values, figure, chance, _colours(ax))
    return draw(_widened(chart, ax), ax)


def plot_intervals(
    models: Mapping[str, Mapping[str, Any]],
    figure: str = "average_precision",
    chance: float | None = None,
    highlight: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each model's ``figure`` with its interval. ``models`` is that of ``evaluate --json``."""
    for entry in models.values():
        check_choice("figure", figure, [key for key in entry if key in SHARES | AREAS])
    return draw(comparisons.intervals(models, figure, chance, highlight), ax)


def plot_weights(weights: Any, ax: Axes | None = None) -> Axes:
    """What each term adds to the log-odds: one note's explanation, or a table ``term, weight``."""
    if not isinstance(weights, Mapping):
        weights = dict(zip(*columns_of(weights, "term", "weight").values(), strict=True))
    names = sorted(weights, key=weights.__getitem__, reverse=True)
    amounts = [weights[name] for name in names]
    low, high = 1.05 * min([*amounts, 0]), 1.05 * max([*amounts, 0.01])
    zero = Mark([0, 0], [-1, len(names)], Style(width=0.8))
    x, y = Axis("Added to the log-odds", low, high), comparisons.named_rows(names)
    ax = draw(Chart(x, y, [zero]), ax)
    colours = [VERMILION if amount > 0 else BLUE for amount in amounts]
    ax.barh(range(len(names)), amounts, 0.62, color=colours)
    return ax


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
    terms = columns_of(table, "term", "class_share", "rest_share", q_value=0.0, label="")
    if len(set(terms["label"])) > 1:
        raise SigtermsError("The map shows one class's terms: give terms[terms.label == positive].")
    others: Columns = columns_of([] if cloud is None else cloud, "class_share", "rest_share")
    return draw(term_map(terms, others, labels, names), ax)


def draw(chart: Chart, ax: Axes | None) -> Axes:
    """Draw on the given axes, or on those of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots()[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(RULE)
    ax.spines["left"].set_visible(not chart.y.rows)
    ax.set_axisbelow(True)
    for mark in chart.marks:
        _draw_mark(ax, mark)
    _draw_axis(ax.xaxis, chart.x)
    _draw_axis(ax.yaxis, chart.y)
    if chart.names:
        _draw_names(ax, chart.names)
    handles = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    if labels := sorted(handles, key="chance".__eq__):
        place: Any = "lower right" if chart.names else "best"
        lines = [handles[label] for label in labels]
        key = ax.legend(lines, labels, frameon=False, fontsize="small", loc=place)
        for text in key.get_texts():
            text.set_parse_math(False)
    return ax


def _draw_mark(ax: Axes, mark: Mark) -> None:
    style = mark.style
    if style.fills:
        ax.fill(mark.x, mark.y, color=style.colour, alpha=style.opacity, linewidth=0)
        return
    ax.plot(
        mark.x,
        mark.y,
        label=style.label or None,
        color=style.colour,
        alpha=style.opacity,
        linestyle=style.dashes,
        linewidth=style.width,
        marker=style.marker,
        markersize=style.size,
        markeredgewidth=0.6,
        markerfacecolor="none" if style.hollow else style.colour,
    )


def _draw_axis(drawn: Any, axis: Axis) -> None:
    ax, name = drawn.axes, drawn.axis_name
    ax.set(**{f"{name}scale": "log" if axis.log else "linear"})
    if axis.ticks is None:
        ax.locator_params(name, nbins=5, steps=[1, 2, 2.5, 5, 10])
        drawn.set_major_formatter(lambda value, _: axis.format(value))
    else:
        drawn.set_ticks(list(axis.ticks), list(axis.ticks.values()), parse_math=False)
    drawn.set_ticks([], minor=True)
    ax.set(**{f"{name}lim": (axis.low, axis.high)})
    drawn.set_label_text(axis.title, color=INK, parse_math=False)
    drawn.set_tick_params(length=0, pad=5, labelcolor=INK if axis.rows else GREY)
    drawn.grid(True, color="none" if axis.rows else FAINT, linewidth=0.7)


def _draw_names(ax: Axes, names: Names) -> None:
    to_points, size = 72 / ax.figure.dpi, 0.9 * float(ax.xaxis.label.get_fontsize())
    spots, frame = ax.transData.transform(names.points), ax.bbox.get_points()
    line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 1, "shrinkB": 2}
    for label in place_names(names, spots * to_points, frame * to_points, size):
        at: dict[str, Any] = {"xy": names.points[label.point], "textcoords": "offset points"}
        if label.leader is not None:
            ax.annotate("", **at, xytext=tuple(label.leader), arrowprops=line)
        looks: dict[str, Any] = {
            "ha": label.align,
            "fontsize": size,
            "color": INK,
            "parse_math": False,
        }
        ax.annotate(label.name, **at | looks, xytext=tuple(label.offset))


def _colours(ax: Axes | None) -> list[str]:
    return [str(line.get_color()) for line in ax.lines] if ax else []


def _series(label: str, ax: Axes | None) -> Style:
    return series(label, _colours(ax))


def _widened(chart: Chart, ax: Axes | None) -> Chart:
    """The chart, with room for what the axes already show."""
    if ax is None or not ax.has_data():
        return chart
    x, y = (
        replace(axis, low=np.minimum(axis.low, low), high=np.maximum(axis.high, high))
        for axis, (low, high) in ((chart.x, ax.get_xlim()), (chart.y, ax.get_ylim()))
    )
    return replace(chart, x=x, y=y)
