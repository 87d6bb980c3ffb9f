"""The map of terms: each one's share of a class against its share of the rest."""

import numpy as np

from sigterms.report.charts.chart import BLUE, VERMILION, Axis, Chart, Mark, Names, Style, reference
from sigterms.report.numbers.curves import Columns
from sigterms.report.wording import shorten

FALSE_DISCOVERY_RATE = 0.05
_DOT = Style(dashes="", marker="o")


def term_map(terms: Columns, cloud: Columns, labels: int, names: tuple[str, str]) -> Chart:
    """Zoomed to the first ``labels`` terms, which are named, and to the line of equal shares.

    Both tables have ``class_share`` and ``rest_share``; ``terms`` also ``term`` and ``q_value``.
    """
    xs, ys, shown = terms["rest_share"], terms["class_share"], slice(labels or None)
    x, zero_x = _axis(names[1], np.append(xs, cloud["rest_share"]), xs[shown], ys[shown])
    y, zero_y = _axis(names[0], np.append(ys, cloud["class_share"]), ys[shown], xs[shown])
    marks = [reference([1e-9, 1], [1e-9, 1], "as common in both")]
    if len(cloud["rest_share"]):
        spots = np.maximum(cloud["rest_share"], zero_x), np.maximum(cloud["class_share"], zero_y)
        marks.append(Mark(*spots, _DOT.but(label="other terms", colour="#d9dee4", size=3.5)))

    points = np.column_stack([np.maximum(xs, zero_x), np.maximum(ys, zero_y)])
    raises, sure = ys > xs, terms["q_value"] <= FALSE_DISCOVERY_RATE
    named = np.arange(len(xs)) < (labels or len(xs))
    for side, colour, name in (raises, VERMILION, names[0]), (~raises, BLUE, names[1]):
        for these, style in (
            (side & ~sure, _DOT.but(colour=colour, hollow=True, opacity=0.4)),
            (side & sure & ~named, _DOT.but(colour=colour, opacity=0.45)),
            (side & sure & named, _DOT.but(colour=colour, label=f"commoner in {name}")),
        ):
            if these.any():
                marks.append(Mark(points[these, 0], points[these, 1], style))
    if not sure.all():
        marks.append(Mark([], [], _DOT.but(label="could be chance", hollow=True)))
    outward = np.where(raises[:, None], (-1, 1), (1, -1))
    texts = [shorten(term, 22) for term in terms["term"][:labels]]
    return Chart(x, y, marks, Names(points, texts, outward))


def _axis(
    name: str, shares: np.ndarray, in_view: np.ndarray, across: np.ndarray
) -> tuple[Axis, float]:
    """A logarithmic axis around the shares ``in_view``, and the place on it of a share of 0.

    It reaches the least of the other axis's shares, ``across``, so that the two have shares in
    common, and the line of equal shares is in view.
    """
    floor = shares[shares > 0].min(initial=0.1)
    zero = floor / 2.5
    least = max(in_view.min(initial=1) if len(in_view) else 0, zero)
    most = max(in_view.max(initial=floor), across.min() if len(across) else 0.1)
    room = max(1.5, (most / least) ** 0.1)
    least, most = least / room, min(most * 1.4 * room, 1.3)
    steps = (1,) if most / least > 300 else (1, 3) if most / least > 20 else (1, 2, 5)
    round_shares = (step * 10.0**power for power in range(-7, 1) for step in steps)
    ticks = {share: f"{100 * share:g}%" for share in round_shares if floor / 1.2 <= share <= 1}
    if (shares == 0).any():
        ticks[zero] = "0"
    return Axis(f"Share of {name} with the term", least, most, log=True, ticks=ticks), zero
