"""A chart as SVG for a page. Importing matplotlib and drawing with it takes over a second."""

from html import escape

import numpy as np

from sigterms.report.charts.chart import BOTTOM, FONT_SIZE, RIGHT, TOP, Axis, Chart, Style
from sigterms.report.charts.labels import place_names

POINTS_PER_INCH = 72
MOST_TICKS = 6
_DASHES = {"-": "none", "--": "6 3", "-.": "8 2 2 2", ":": "1.3 2.2"}
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_MARKERS = {
    "o": "m-{r} 0a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0-{d} 0",
    "s": "m-{r}-{r}h{d}v{d}h-{d}z",
    "v": "m-{r}-{r}h{d}l-{r} {d}z",
    "^": "m-{r} {r}h{d}l-{r}-{d}z",
    "D": "m0-{r}l{r} {r}-{r} {r}-{r}-{r}z",
}


def drawing(chart: Chart, inches: tuple[float, float], left: float) -> str:
    """An ``<svg>`` element, in which the frame's corner is the origin. The page's CSS styles it."""
    whole_width, whole_height = (POINTS_PER_INCH * side for side in inches)
    left, top = POINTS_PER_INCH * left, POINTS_PER_INCH * TOP
    width = whole_width - left - POINTS_PER_INCH * RIGHT
    height = whole_height - top - POINTS_PER_INCH * BOTTOM

    def place(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.column_stack([width * _along(chart.x, x), height * (1 - _along(chart.y, y))])

    grid, texts = [], []
    for share, text in _ticks(chart.x):
        grid.append(f"M{share * width:.1f} 0V{height:.1f}")
        texts.append(_text(text, share * width, height + 14, "center", "tick"))
    for share, text in _ticks(chart.y):
        y = (1 - share) * height
        grid.append("" if chart.y.rows else f"M0 {y:.1f}H{width:.1f}")
        texts.append(_text(text, -5, y + 3.3, "right", "" if chart.y.rows else "tick"))
    texts.append(_text(chart.x.title, width / 2, height + 29, "center"))
    title = _text(chart.y.title, -height / 2, 12 - left, "center")
    texts.append(f'<g transform="rotate(-90)">{title}</g>')
    if chart.names:
        texts += _names(chart, place(*chart.names.points.T), width, height)
    marks = "".join(_mark(place(mark.x, mark.y), mark.style) for mark in chart.marks)
    return (
        f'<svg viewBox="{-left:.1f} {-top:.1f} {whole_width:.1f} {whole_height:.1f}" '
        f'font-size="{FONT_SIZE}"><path class="grid" d="{"".join(grid)}"/>'
        f'<path class="frame" d="M0 {height if chart.y.rows else 0:.1f}V{height:.1f}H{width:.1f}"/>'
        f'<svg width="{width:.1f}" height="{height:.1f}">{marks}</svg>{"".join(texts)}</svg>'
    )


def swatch(style: Style) -> str:
    """How a style looks, for a figure's key."""
    line = _mark(np.array([[0, 4], [18, 4]]), style.but(marker=""))
    point = _mark(np.array([[9, 4]]), style.but(dashes="", size=5))
    return f'<svg viewBox="0 0 18 8" aria-hidden="true">{line}{point}</svg>'


def _along(axis: Axis, values: np.ndarray) -> np.ndarray:
    """0 at the axis's low end, and 1 at its high end."""
    scale = np.log if axis.log else np.asarray
    low, high = scale([axis.low, axis.high])
    return (scale(np.asarray(values, float)) - low) / (high - low)


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    """Each tick's place along the axis, and its text."""
    ticks = axis.ticks
    if ticks is None:
        rough = (axis.high - axis.low) / (MOST_TICKS - 1)
        steps = np.array([1, 2, 2.5, 5, 10]) * 10 ** np.floor(np.log10(rough))
        step = steps[steps >= rough][0]
        multiples = range(int(np.ceil(axis.low / step)), int(np.floor(axis.high / step)) + 1)
        ticks = {step * n: axis.format(step * n) for n in multiples}
    places = zip(_along(axis, np.array(list(ticks))), ticks.values(), strict=True)
    return [(share, text) for share, text in places if 0 <= share <= 1]


def _mark(points: np.ndarray, style: Style) -> str:
    known = np.isfinite(points).all(axis=1)
    spots = [f"{x:.1f} {y:.1f}" for x, y in points[known].tolist()]
    follows_another = np.append(False, known[:-1])[: len(known)][known]
    line = "".join("ML"[int(on)] + spot for on, spot in zip(follows_another, spots, strict=True))
    if style.fills:
        return f'<path d="{line}" fill="{style.colour}" opacity="{style.opacity}"/>'
    paths = ""
    if style.dashes:
        dashes = f'stroke-dasharray="{_DASHES[style.dashes]}"'
        paths += f'<path d="{line}" fill="none" stroke-width="{style.width}" {dashes}/>'
    if style.marker:
        shape = _MARKERS[style.marker].format(r=style.size / 2, d=style.size)
        shapes = "".join(f"M{spot}{shape}" for spot in spots)
        fill = "none" if style.hollow else style.colour
        paths += f'<path d="{shapes}" fill="{fill}" stroke-width="0.6"/>'
    return f'<g stroke="{style.colour}" opacity="{style.opacity}">{paths}</g>'


def _names(chart: Chart, spots: np.ndarray, width: float, height: float) -> list[str]:
    assert chart.names
    upward, frame = np.array([1, -1]), np.array([[0, -height], [width, 0]])
    parts = []
    for label in place_names(chart.names, spots * upward, frame, 0.9 * FONT_SIZE):
        spot = spots[label.point]
        if label.leader is not None:
            parts.append(_mark(np.array([spot, spot + label.leader * upward]), Style(width=0.5)))
        x, y = spot + label.offset * upward
        parts.append(_text(label.name, x, y, label.align, "name"))
    return parts


def _text(text: str, x: float, y: float, align: str, kind: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{_ANCHORS[align]}"'
    return f'<text {place} class="{kind}">{escape(text)}</text>'
