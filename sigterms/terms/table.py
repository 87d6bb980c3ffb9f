"""Each class's significant terms, as rows that a reviewer can check."""

from typing import Any

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.terms.ranking import Ranking
from sigterms.terms.selection import TrainingSet
from sigterms.terms.statistics import Significance
from sigterms.writing import records

COLUMNS = [
    *("term", "score", "doc_count", "bg_count", "class_share", "rest_share"),
    *("odds_ratio", "odds_ratio_low", "odds_ratio_high", "p_value", "q_value"),
]


def term_tables(
    corpus: Corpus, rankings: list[Ranking], method: str, size: int, min_doc_count: int
) -> list[list[dict[str, Any]]]:
    """The rows for an engine's ``rankings``. A term that is withheld gives way to the next."""
    tables: list[list[dict[str, Any]]] = []
    for training, ranking in zip(TrainingSet.each(corpus), rankings, strict=True):
        if (training.groups is not None or training.is_clustered) and not tables:
            training.cache.fetch(_needed(corpus, method, size, min_doc_count))
        if not training.may_show(ranking.columns).all():
            ranking = training.significant(method, size, min_doc_count)
        fields = {
            "term": np.array(corpus.vocabulary.take(ranking.columns), object),
            "score": ranking.scores,
            "doc_count": ranking.doc_counts,
            "bg_count": ranking.bg_counts,
            **Significance(training, min_doc_count).of(ranking.columns),
        }
        tables.append(records({name: fields[name] for name in COLUMNS}))
    return tables


def _needed(corpus: Corpus, method: str, size: int, min_doc_count: int) -> np.ndarray:
    """The columns that allowing for clusters reads, of all classes, so that one pass serves."""
    needed = np.zeros(len(corpus.vocabulary), bool)
    for training in TrainingSet.each(corpus):
        needed[training.likely_needed(training.ranking(method, min_doc_count).columns, size)] = True
        needed[Significance(training, min_doc_count).promising] = True
    return np.flatnonzero(needed)
