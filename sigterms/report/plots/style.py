"""What the figures share: colours, names of axes, and a calm frame."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sigterms.report.wording import shorten

# Okabe and Ito's palette, for every kind of colour vision. Markers differ too, for grey print.
BLUE, VERMILION, ORANGE, GREEN = "#0072b2", "#d55e00", "#e69f00", "#009e73"
PURPLE, SKY, INK, GREY, FAINT = "#cc79a7", "#56b4e9", "#1f2933", "#66727f", "#e6e9ed"
_SERIES = {
    "compact": (BLUE, "o", "-"),
    "logistic": (VERMILION, "s", "-"),
    "frequent": (ORANGE, "v", "-"),
    "count_linear": (GREEN, "D", "-"),
    "all_words": (PURPLE, "P", "--"),
    "full": (INK, "X", "-."),
    "": (SKY, "^", "-"),
}
REFERENCE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1.2}
SHARES = {"precision": "Precision", "recall": "Recall", "flagged": "Share flagged"}
AREAS = {"average_precision": "Average precision", "roc_auc": "ROC area"}


def axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots()[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color("#b8c0c9")
    ax.tick_params(which="both", length=0, pad=5, labelcolor=GREY)
    ax.grid(True, color=FAINT, linewidth=0.7)
    ax.set_axisbelow(True)
    return ax


def series(ax: Axes, label: str, **changes: Any) -> dict[str, Any]:
    """A line's looks. A model of ours keeps its own; any other takes the next that is free."""
    used = {line.get_color() for line in ax.lines}
    free = [looks for looks in _SERIES.values() if looks[0] not in used] or [*_SERIES.values()]
    own = _SERIES.get(label.split(" ")[0])
    colour, marker, dashes = own if own in free else free[-1 if own else 0]
    looks = {"color": colour, "marker": marker, "linestyle": dashes}
    return looks | {"label": shorten(label, 48), "linewidth": 1.6, "markersize": 4} | changes


def name_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(x, color=INK, parse_math=False)
    ax.set_ylabel(y, color=INK, parse_math=False)


def as_percent(*of: Any) -> None:
    for axis in of:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.4g}%"))


def legend(ax: Axes) -> Axes:
    """List each label once, with the lines of reference last."""
    handles = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    labels = sorted(handles, key=lambda label: label.startswith(("chance", "prevalence")))
    if labels:
        key = ax.legend([handles[k] for k in labels], labels, frameon=False, fontsize="small")
        for text in key.get_texts():
            text.set_parse_math(False)
    return ax
