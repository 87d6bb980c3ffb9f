"""Naming points so that no name covers another, or a named point."""

import unicodedata

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from sigterms.report.plots import style

REACHES = (4, 13, 22, 32, 44)
"""How far from its point a name may stand, in points."""
ANGLES = np.radians(np.arange(0, 360, 22.5))
LEADER_SAMPLES = np.linspace(0.25, 0.9, 10)[:, None, None]


def label_points(ax: Axes, points: np.ndarray, names: list[str], toward: np.ndarray) -> None:
    """Name the first of ``points``, each at its best free place. One with none stays nameless.

    ``toward`` holds the direction in which each name had best lie.
    """
    size, to_points = 0.9 * rcParams["font.size"], 72 / ax.figure.dpi
    spots, frame = ax.transData.transform(points) * to_points, ax.bbox.get_points() * to_points
    ways = np.tile(np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), (len(REACHES), 1))
    reaches = np.repeat(REACHES, len(ANGLES))
    sides = np.sign(ways.round(1))
    centres, halves = np.zeros((0, 2)), np.zeros((0, 2))
    obstacles, lines = spots[: len(names)], np.zeros((0, 2))
    for place, name in enumerate(names):
        half, ends = np.array([_width(name) * size / 2 + 2, 0.6 * size]), ways * reaches[:, None]
        options = spots[place] + ends + sides * half
        leaders = spots[place] + LEADER_SAMPLES * ends
        free = ((options - half >= frame[0]) & (options + half <= frame[1])).all(axis=1)
        free &= ~_within(options, centres, halves + half).any(axis=-1)
        free &= ~_within(options, obstacles, half + 2).any(axis=-1)
        free &= ~_within(leaders, centres, halves).any(axis=(0, -1))
        free &= ~_within(leaders, lines, np.array(2.0)).any(axis=(0, -1))
        if not free.any():
            continue
        costs = reaches + 12 * _within(options, spots, half + 1).sum(axis=-1) + abs(sides[:, 1])
        costs = costs - 6 * ways @ toward[place]
        best = np.where(free, costs, np.inf).argmin()
        centres, halves = np.vstack([centres, options[best]]), np.vstack([halves, half])
        line = {
            "arrowstyle": "-",
            "color": style.GREY,
            "linewidth": 0.5,
            "shrinkA": 1,
            "shrinkB": 2,
        }
        offset = {"textcoords": "offset points", "xytext": ends[best], "xy": points[place]}
        if reaches[best] > REACHES[0]:
            obstacles, lines = (np.vstack([old, leaders[:, best]]) for old in (obstacles, lines))
            ax.annotate("", **offset, arrowprops=line)
        # A browser's font is narrower, so a name is anchored at the end nearest its point.
        ax.annotate(
            name,
            **offset | {"xytext": ends[best] + (0, sides[best, 1] * half[1] - 0.3 * size)},
            ha=("center", "left", "right")[int(sides[best, 0])],
            va="baseline",
            fontsize=size,
            color=style.INK,
            parse_math=False,
        )


def _within(these: np.ndarray, those: np.ndarray, reach: np.ndarray) -> np.ndarray:
    return (abs(these[..., None, :] - those) < reach).all(axis=-1)


def _width(name: str) -> float:
    """In ems. Other scripts are drawn in fonts that are not known here, so they get full room."""
    known = "".join(letter for letter in name if letter < "\u0460")
    others = sum(unicodedata.category(letter) != "Mn" for letter in name if letter >= "\u0460")
    font = FontProperties(family=["DejaVu Sans"], size=1)
    return others + text_to_path.get_text_width_height_descent(known, font, False)[0]
