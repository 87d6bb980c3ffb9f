"""From a plate to SVG for the page, or to files. No figure here is known to pyplot."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D

from sigterms.report.plots.plates import Plate, Size
from sigterms.report.plots.style import GREY
from sigterms.writing import whole_file, write_csv

RIGHT, BOTTOM, TOP = 0.16, 0.52, 0.08
"""A panel's margins, in inches. A layout engine would draw every figure twice."""
TITLE, KEY = 0.45, 0.2
_OTHER_SCRIPTS = re.compile(
    r"Noto Sans (CJK JP|Thai|Devanagari)|Microsoft YaHei|Hiragino Sans|Arial Unicode MS"
)
_FOR_FILES_ONLY = re.compile(r'<style.*?</style>| xmlns(:\w+)?="[^"]*"|(?<=<g) id="[^"]*"')
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


@contextmanager
def _settings(salt: str) -> Iterator[None]:
    """Matplotlib's own defaults, whatever the user's are, with text kept as text."""
    fonts = ["DejaVu Sans", *sorted(filter(_OTHER_SCRIPTS.fullmatch, get_font_names()))]
    ours = {"svg.fonttype": "none", "svg.hashsalt": salt, "font.size": 9.5}
    families = {"font.family": [*fonts, "sans-serif"]}
    with matplotlib.style.context(["default", ours | families]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _draw(
    panels: list[Callable[..., Axes]], size: Size, left: float, above: float = 0, below: float = 0
) -> tuple[Figure, dict[str, Line2D]]:
    """The panels in a row, and the entries of their legends, which are taken off them."""
    width, height = size[0] * len(panels), size[1] + above + below
    figure, key = Figure((width, height)), dict[str, Any]()
    for place, panel in enumerate(panels):
        corner = (place * size[0] + left) / width, (BOTTOM + below) / height
        extent = (size[0] - left - RIGHT) / width, (size[1] - BOTTOM - TOP) / height
        if legend := panel(ax=figure.add_axes((*corner, *extent))).get_legend():
            labels = (text.get_text() for text in legend.get_texts())
            key |= zip(labels, legend.legend_handles, strict=True)
            legend.remove()
    return figure, key


def inline_panels(name: str, plate: Plate, size: Size) -> tuple[list[str], dict[str, Line2D]]:
    """Each panel as an ``<svg>`` element of its own, so that a phone can stack them."""
    drawings, key = [], dict[str, Line2D]()
    for place, panel in enumerate(plate.panels):
        with _settings(f"{name} {place} {size}"):
            figure, entries = _draw([panel], size, plate.left)
            figure.savefig(text := io.StringIO(), format="svg", metadata=_NO_METADATA)
        svg = text.getvalue()
        drawings.append(_FOR_FILES_ONLY.sub("", svg[svg.index("<svg") :]))
        key |= entries
    return drawings, key


def write_plate(folder: Path, name: str, plate: Plate, remark: str) -> list[Path]:
    """Write the figure as SVG and PNG, and its numbers as CSV. ``remark`` goes on all three."""
    paths = [folder / f"{name}.{ending}" for ending in ("svg", "png", "csv")]
    with _settings(name):
        figure, key = _draw(plate.panels, plate.size, plate.left, TITLE + KEY, 2 * KEY)
        width, height = figure.get_size_inches()
        figure.text(0.15 / width, 1 - 0.27 / height, plate.title, fontsize=11, weight="bold")
        figure.text(0.15 / width, 1 - 0.47 / height, remark, fontsize=8, color=GREY)
        legend = figure.legend(
            key.values(), key, loc="lower center", ncols=8, frameon=False, fontsize=8
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
        for path in paths[:2]:
            with whole_file(path) as file:
                svg = {"metadata": _NO_METADATA} if path.suffix == ".svg" else {}
                figure.savefig(file, format=path.suffix[1:], dpi=200, **svg)  # type: ignore[arg-type]
    write_csv(paths[2], [row | {"data": remark} for row in plate.rows])
    return paths
