"""Naming points so that no name covers another, or a named point. Lengths are in points."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sigterms.report.charts.chart import Names

REACHES = (4, 13, 22, 32, 44)
"""How far from its point a name may stand."""
ANGLES = np.radians(np.arange(0, 360, 22.5))
LEADER_SAMPLES = np.linspace(0.25, 0.9, 10)[:, None, None]
_EMS = dict.fromkeys("ijl", 0.29) | dict.fromkeys("frt ", 0.42) | dict.fromkeys("mwжшщюф", 0.98)


@dataclass(frozen=True)
class Label:
    """``offset`` leads from a point to its name's baseline, and ``leader`` to its line's end.

    Fonts differ in width, so a name is aligned at the end that is nearest its point.
    """

    name: str
    point: int
    offset: np.ndarray
    align: str
    leader: np.ndarray | None


def place_names(
    wanted: Names, spots: np.ndarray, frame: np.ndarray, size: float
) -> Iterator[Label]:
    """Each name at its best free place, if any. ``spots`` are the points, as drawn in ``frame``."""
    ways = np.tile(np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), (len(REACHES), 1))
    reaches = np.repeat(REACHES, len(ANGLES))
    signs = np.sign(ways.round(1))
    centres, halves = np.zeros((0, 2)), np.zeros((0, 2))
    obstacles, lines = spots[: len(wanted.names)], np.zeros((0, 2))
    for place, name in enumerate(wanted.names):
        half, ends = np.array([_width(name) * size / 2 + 2, 0.6 * size]), ways * reaches[:, None]
        options = spots[place] + ends + signs * half
        leaders = spots[place] + LEADER_SAMPLES * ends
        free = ((options - half >= frame[0]) & (options + half <= frame[1])).all(axis=1)
        free &= ~_within(options, centres, halves + half).any(axis=-1)
        free &= ~_within(options, obstacles, half + 2).any(axis=-1)
        free &= ~_within(leaders, centres, halves).any(axis=(0, -1))
        free &= ~_within(leaders, lines, np.full(2, 2.0)).any(axis=(0, -1))
        if not free.any():
            continue
        costs = reaches + 12 * _within(options, spots, half + 1).sum(axis=-1) + abs(signs[:, 1])
        costs = costs - 6 * ways @ wanted.toward[place]
        best = np.where(free, costs, np.inf).argmin()
        centres, halves = np.vstack([centres, options[best]]), np.vstack([halves, half])
        leader = ends[best] if reaches[best] > REACHES[0] else None
        if leader is not None:
            obstacles, lines = (np.vstack([old, leaders[:, best]]) for old in (obstacles, lines))
        offset = ends[best] + (0, signs[best, 1] * half[1] - 0.3 * size)
        yield Label(name, place, offset, ("center", "left", "right")[int(signs[best, 0])], leader)


def _within(these: np.ndarray, those: np.ndarray, reach: np.ndarray) -> np.ndarray:
    across = abs(these[..., None, 0] - those[:, 0]) < reach[..., 0]
    return across & (abs(these[..., None, 1] - those[:, 1]) < reach[..., 1])


def _width(name: str) -> float:
    """In ems, for a wide font. Scripts after Cyrillic get a full em for each letter."""
    letters = [letter for letter in name if unicodedata.category(letter) != "Mn"]
    return sum(_EMS.get(letter, 0.65 if letter < "\u0460" else 1) for letter in letters)
