"""A points model as a card: its tick boxes, and the risk for each total."""

from typing import Any

import numpy as np

from sigterms.models.saved import SavedModel
from sigterms.tokens.patterns import shown_with


def points_card(model: SavedModel) -> dict[str, Any]:
    """The ``items``, and a ``table`` of every total from the lowest possible to the highest."""
    linear = model.linear
    of_terms = linear.term_weights
    items = [
        {"item": str(term), "term": str(term), "points": int(points)} | shown_with(term)
        for term, points in zip(model.terms, of_terms, strict=True)
    ]
    lowest, highest = of_terms[of_terms < 0].sum(), of_terms[of_terms > 0].sum()
    for table, effects in linear.covariates():
        items += [
            {"item": f"{table.name} is {box}", "covariate": table.name, "points": int(points)}
            for box, points in table.tick_boxes(effects).items()
            if points
        ]
        lowest, highest = lowest + effects.min(), highest + effects.max()
    totals = np.arange(int(lowest), int(highest) + 1)
    risks = model.calibration.risks(totals).tolist()
    return {
        "items": sorted(items, key=lambda item: -item["points"]),
        "table": [
            {"total": total, "risk": risk, "flag": risk >= model.threshold}
            for total, risk in zip(totals.tolist(), risks, strict=True)
        ],
    }
