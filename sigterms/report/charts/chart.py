"""A chart is two axes and some marks. It knows nothing of what will draw it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sigterms.report.wording import shorten

# Okabe and Ito's palette, for every kind of colour vision. Markers differ too, for grey print.
BLUE, VERMILION, ORANGE, GREEN = "#0072b2", "#d55e00", "#e69f00", "#009e73"
PURPLE, SKY, INK, GREY = "#cc79a7", "#56b4e9", "#1f2933", "#66727f"
RULE, FAINT = "#b8c0c9", "#e6e9ed"
SHARES = {"precision": "Precision", "recall": "Recall", "flagged": "Share flagged"}
AREAS = {"average_precision": "Average precision", "roc_auc": "ROC area"}

FONT_SIZE = 9.5
RIGHT, BOTTOM, TOP = 0.16, 0.52, 0.08
"""The margins around a chart's frame, in inches."""


@dataclass(frozen=True)
class Style:
    """``dashes`` and ``marker`` are in matplotlib's notation. Widths and sizes are in points."""

    label: str = ""
    colour: str = GREY
    dashes: str = "-"
    marker: str = ""
    width: float = 1.6
    size: float = 4
    opacity: float = 1
    hollow: bool = False
    fills: bool = False

    def but(self, **changes: Any) -> "Style":
        return replace(self, **changes)


@dataclass(frozen=True)
class Mark:
    """A line, some points, or an area. NaN breaks a line."""

    x: Any
    y: Any
    style: Style


@dataclass(frozen=True)
class Axis:
    """Without ``ticks``, it gets round numbers. One of ``rows`` has a name at each tick."""

    title: str
    low: float
    high: float
    percent: bool = False
    log: bool = False
    rows: bool = False
    ticks: dict[float, str] | None = None

    def format(self, value: float) -> str:
        return (f"{100 * value:.4g}%" if self.percent else f"{value:.4g}").replace("-", "−")


@dataclass(frozen=True)
class Names:
    """``names`` for the first of some ``points``, and the direction in which each had best lie."""

    points: np.ndarray
    names: list[str]
    toward: np.ndarray


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)
    names: Names | None = None


_SERIES = {
    "compact": Style(colour=BLUE, marker="o"),
    "logistic": Style(colour=VERMILION, marker="s"),
    "frequent": Style(colour=ORANGE, marker="v"),
    "count_linear": Style(colour=GREEN, marker="D"),
    "all_words": Style(colour=PURPLE, marker="^", dashes="--"),
    "full": Style(colour=INK, marker="s", dashes="-."),
    "": Style(colour=SKY, marker="^"),
}


def series(label: str, taken: Collection[str] = ()) -> Style:
    """A model of ours keeps its own looks; any other gets the next colour that is not ``taken``."""
    free = [style for style in _SERIES.values() if style.colour not in taken] or [*_SERIES.values()]
    own = _SERIES.get(label.split(" ")[0])
    style = own if own in free else free[-1 if own else 0]
    return style.but(label=shorten(label, 48))


def reference(x: Any, y: Any, label: str = "chance") -> Mark:
    """A dotted line to hold the others against."""
    return Mark(x, y, Style(label, dashes=":", width=1.2))


def key_of(charts: list[Chart]) -> list[Style]:
    """Each labelled style once, with chance last."""
    styles = {mark.style.label: mark.style for chart in charts for mark in chart.marks}
    return [styles[label] for label in sorted(styles, key="chance".__eq__) if label]
