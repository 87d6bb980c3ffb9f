"""Figures that set models, sizes or terms side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from sigterms.errors import check_choice
from sigterms.report.plots import style
from sigterms.report.plots.style import AREAS, REFERENCE, SHARES
from sigterms.report.plots.tables import columns_of
from sigterms.report.wording import shorten


def plot_sweep(
    table: Any,
    figure: str = "average_precision",
    chance: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One ``figure`` against the number of terms, from the columns ``model, size`` and its own.

    ``vocab`` serves for ``size``. A row with no size, as of a model of all words, is a level line.
    """
    models, values, sizes, vocabs = columns_of(table, "model", figure, size=None, vocab=None)
    sizes = vocabs if any(vocabs) else sizes
    sizes, values, ax = sizes.astype(float), values.astype(float), style.axes(ax)
    for model in dict.fromkeys(models):
        own = np.flatnonzero(models == model)
        own = own[np.argsort(sizes[own])]
        if np.isnan(sizes[own[0]]):
            ax.axhline(values[own[0]], **style.series(ax, str(model), marker="", linewidth=1.3))
        else:
            ax.plot(sizes[own], values[own], **style.series(ax, str(model)), zorder=3)
    if chance is not None:
        ax.axhline(chance, label="chance", **REFERENCE)
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(NullLocator())
    top = min(1.02, 1.12 * np.nanmax([*values, chance or 0.01]))
    ax.set_ylim(np.nanmin([*values, 0.5]) - 0.03 if figure == "roc_auc" else 0, top)
    if figure in SHARES:
        style.as_percent(ax.yaxis)
    style.name_axes(ax, "Terms", (SHARES | AREAS).get(figure, figure))
    return style.legend(ax)


def plot_intervals(
    models: Mapping[str, Mapping[str, Any]],
    figure: str = "average_precision",
    chance: float | None = None,
    highlight: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each model's ``figure`` with its interval. ``models`` is that of ``evaluate --json``."""
    ax = style.axes(ax)
    for row, (name, entry) in enumerate(models.items()):
        check_choice("figure", figure, [key for key in entry if key in SHARES | AREAS])
        colour = style.BLUE if highlight in (None, name) else style.GREY
        if bounds := entry.get("intervals", {}).get(figure):
            ax.plot(bounds, [row, row], color=colour, linewidth=2.5, alpha=0.4)
        ax.plot(entry[figure], row, "o", color=colour, markersize=5.5)
    if chance is not None:
        ax.axvline(chance, label="chance", **REFERENCE)
    _name_rows(ax, list(models))
    ax.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
    style.name_axes(ax, (SHARES | AREAS).get(figure, figure), "")
    return style.legend(ax)


def plot_weights(weights: Any, ax: Axes | None = None) -> Axes:
    """What each term adds to the log-odds: one note's explanation, or a table ``term, weight``."""
    if not isinstance(weights, Mapping):
        weights = dict(zip(*columns_of(weights, "term", "weight"), strict=True))
    ax, ranked = style.axes(ax), sorted(weights.items(), key=lambda item: -item[1])
    colours = [style.VERMILION if weight > 0 else style.BLUE for _, weight in ranked]
    ax.barh(range(len(ranked)), [weight for _, weight in ranked], 0.62, color=colours)
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    _name_rows(ax, [term for term, _ in ranked])
    style.name_axes(ax, "Added to the log-odds", "")
    return ax


def _name_rows(ax: Axes, names: list[str]) -> None:
    ax.set_yticks(range(len(names)), [shorten(name) for name in names], parse_math=False)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params("y", labelcolor=style.INK)
    ax.grid(False, axis="y")
    ax.spines["left"].set_visible(False)
