"""A figure as SVG and PNG files, drawn by matplotlib, with its numbers as CSV."""

import re
import warnings
from pathlib import Path
from typing import Any

import matplotlib.figure
import matplotlib.style
from matplotlib.font_manager import get_font_names

from sigterms.report.charts.chart import BOTTOM, FONT_SIZE, GREY, RIGHT, TOP
from sigterms.report.figures import Figure, words_of
from sigterms.report.numbers.findings import Findings
from sigterms.report.plots import draw
from sigterms.report.wording import percent
from sigterms.writing import whole_file, write_csv

ABOVE, BELOW = 0.65, 0.4
"""Room for the title and for the key, in inches. A layout engine would draw every figure twice."""
_OTHER_SCRIPTS = re.compile(
    r"Noto Sans (CJK JP|Thai|Devanagari)|Microsoft YaHei|Hiragino Sans|Arial Unicode MS"
)
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def write_figures(folder: Path, figures: dict[str, Figure], findings: Findings) -> list[Path]:
    """Each file says which notes it is of, since it will be read apart from the page."""
    texts, paths = "synthetic " * findings.info.synthetic + words_of(findings).texts, []
    for name, figure in figures.items():
        key, part = ("train", "training") if name == "term-map" else ("test", "test")
        notes, positives = findings.result[key], findings.result[f"{key}_positives"]
        remark = f"{notes:,} {texts} of the {part} set; prevalence {percent(positives / notes)}"
        paths += _write(folder, name, figure, remark)
    return paths


def _write(folder: Path, name: str, figure: Figure, remark: str) -> list[Path]:
    """The user's own matplotlib settings play no part."""
    svg, png, csv = (folder / f"{name}.{ending}" for ending in ("svg", "png", "csv"))
    fonts = ["DejaVu Sans", *sorted(filter(_OTHER_SCRIPTS.fullmatch, get_font_names()))]
    settings = {"svg.fonttype": "none", "svg.hashsalt": name, "font.size": FONT_SIZE}
    families = {"font.family": [*fonts, "sans-serif"]}
    with matplotlib.style.context(["default", settings | families]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        drawn = _laid_out(figure, remark)
        with whole_file(svg) as file:
            drawn.savefig(file, format="svg", metadata=_NO_METADATA)
        with whole_file(png) as file:
            drawn.savefig(file, format="png", dpi=200)
    write_csv(csv, [row | {"data": remark} for row in figure.rows])
    return [svg, png, csv]


def _laid_out(figure: Figure, remark: str) -> matplotlib.figure.Figure:
    """The charts in a row, under the title, and over one key for them all."""
    (each, tall), key = figure.size, dict[str, Any]()
    width, height = each * len(figure.charts), tall + ABOVE + BELOW
    drawn = matplotlib.figure.Figure((width, height))
    for place, chart in enumerate(figure.charts):
        corner = (place * each + figure.left) / width, (BOTTOM + BELOW) / height
        extent = (each - figure.left - RIGHT) / width, (tall - BOTTOM - TOP) / height
        if legend := draw(chart, drawn.add_axes((*corner, *extent))).get_legend():
            labels = (text.get_text() for text in legend.get_texts())
            key |= zip(labels, legend.legend_handles, strict=True)
            legend.remove()
    drawn.text(0.15 / width, 1 - 0.27 / height, figure.title, fontsize=11, weight="bold")
    drawn.text(0.15 / width, 1 - 0.47 / height, remark, fontsize=8, color=GREY, parse_math=False)
    legend = drawn.legend(key.values(), key, loc="lower center", ncols=8, frameon=False, fontsize=8)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return drawn
