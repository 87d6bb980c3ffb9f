"""The terms that the report names, and the nameless cloud of all the others."""

from typing import Any

import numpy as np

from sigterms.report.numbers.curves import FEWEST_NOTES, Columns
from sigterms.terms.selection import TrainingSet
from sigterms.terms.statistics import Significance
from sigterms.writing import records

RAISING, LOWERING = 200, 100
CELLS_PER_DECADE = 25


def named_terms(training: TrainingSet, method: str, min_doc_count: int) -> list[dict[str, Any]]:
    """The class's best terms that may be shown, then the rest's. Odds are always the class's."""
    rows = []
    for side, size in (training, RAISING), (training.rest, LOWERING):
        ranking = side.significant(method, size, min_doc_count)
        if not len(ranking):
            continue
        figures = Significance(side, min_doc_count).of(ranking.columns)
        if side is not training:
            figures |= {
                "class_share": figures["rest_share"],
                "rest_share": figures["class_share"],
                "odds_ratio": 1 / figures["odds_ratio"],
                "odds_ratio_low": 1 / figures["odds_ratio_high"],
                "odds_ratio_high": 1 / figures["odds_ratio_low"],
            }
        terms = np.array(training.corpus.vocabulary.take(ranking.columns), object)
        rows += records({"term": terms, "score": ranking.scores, **figures})
    return rows


def term_cloud(training: TrainingSet, named: list[dict[str, Any]]) -> Columns:
    """The terms that are not ``named``: one stands for all in its cell of a logarithmic grid."""
    common = training.bg_counts >= FEWEST_NOTES
    common[np.array([training.corpus.vocabulary.find(row["term"]) for row in named], int)] = False
    sides = training, training.rest
    shares = np.column_stack([side.doc_counts[common] / side.class_size for side in sides])
    cells = np.round(np.log10(shares + 1e-12) * CELLS_PER_DECADE)
    _, firsts, terms = np.unique(cells, axis=0, return_index=True, return_counts=True)
    return {"class_share": shares[firsts, 0], "rest_share": shares[firsts, 1], "terms": terms}
