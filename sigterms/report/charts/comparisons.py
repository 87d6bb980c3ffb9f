"""Charts that set models, sizes or periods side by side."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from sigterms.report.charts.chart import (
    AREAS,
    BLUE,
    GREY,
    SHARES,
    Axis,
    Chart,
    Mark,
    Style,
    reference,
    series,
)
from sigterms.report.wording import shorten

_ANY_SIZE = (0.1, 1e7)


def sweep(
    models: np.ndarray,
    sizes: np.ndarray,
    values: np.ndarray,
    figure: str,
    chance: float | None,
    taken: Collection[str] = (),
) -> Chart:
    """A line for each model, through its sizes. One whose size is NaN is a level line."""
    marks: list[Mark] = []
    for model in dict.fromkeys(models):
        own = np.flatnonzero(models == model)
        own = own[np.argsort(sizes[own])]
        style = series(str(model), [*taken, *(mark.style.colour for mark in marks)])
        if np.isnan(sizes[own[0]]):
            marks.append(Mark(_ANY_SIZE, [values[own[0]]] * 2, style.but(marker="", width=1.3)))
        else:
            marks.append(Mark(sizes[own], values[own], style))
    if chance is not None:
        marks.append(reference(_ANY_SIZE, [chance] * 2))
    known = sizes[np.isfinite(sizes)] if np.isfinite(sizes).any() else np.array([10, 100])
    ticks = {step * 10.0**power: f"{step * 10**power}" for power in range(7) for step in (1, 3)}
    x = Axis("Terms", known.min() / 1.3, known.max() * 1.3, log=True, ticks=ticks)
    top = min(1.02, 1.12 * np.nanmax([*values, chance or 0.01]))
    bottom = np.nanmin([*values, 0.5]) - 0.03 if figure == "roc_auc" else -0.012 * top
    return Chart(x, _axis_of(figure, bottom, top), marks)


def intervals(
    entries: Mapping[str, Mapping[str, Any]],
    figure: str,
    chance: float | None,
    highlight: str | None = None,
) -> Chart:
    """A row for each entry: its ``figure``, within its interval if it has one."""
    marks = []
    for row, (name, entry) in enumerate(entries.items()):
        colour = BLUE if highlight in (None, name) else GREY
        if bounds := entry.get("intervals", {}).get(figure):
            marks.append(Mark(bounds, [row, row], Style(colour=colour, width=2.5, opacity=0.4)))
        point = Style(colour=colour, dashes="", marker="o", size=5.5)
        marks.append(Mark([entry[figure]], [row], point))
    if chance is not None:
        marks.append(reference([chance] * 2, [-1, len(entries)]))
    values = np.concatenate([np.array(mark.x, float) for mark in marks])
    low, high = np.nanmin(values), np.nanmax(values)
    room = 0.05 * (high - low) or 0.05
    return Chart(_axis_of(figure, low - room, high + room), named_rows(list(entries)), marks)


def named_rows(names: list[str]) -> Axis:
    ticks = {float(row): shorten(name) for row, name in enumerate(names)}
    return Axis("", len(names) - 0.4, -0.6, rows=True, ticks=ticks)


def _axis_of(figure: str, low: float, high: float) -> Axis:
    return Axis((SHARES | AREAS).get(figure, figure), low, high, percent=figure in SHARES)
