"""The ``significant_terms`` aggregation, asked so that its answer is exact."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sigterms.engines.server.corpus import ServerCorpus
from sigterms.engines.server.layout import column_of, keyword
from sigterms.parallel import ordered_map
from sigterms.terms.ranking import Ranking, rank_terms
from sigterms.terms.scores import score_named

SPARE_BUCKETS = 100
"""Asked for beyond ``size``, to see past ties at the cut, which the server breaks at random."""
MOST_BUCKETS = 10_000
ROUNDING = 1e-6
"""The server's arithmetic differs from ours by less than this share of a score."""
LEAST_SCORE = 1e-12
"""Below this it may round a score to zero, and list no bucket."""

TRAINING = {"term": {"split": "train"}}


def request(label: str, method: str, size: int, min_doc_count: int, floor: int) -> dict[str, Any]:
    """One class's training notes against all of them. Terms that all have are not indexed.

    The server scores only the terms that ``floor`` of the class's notes have.
    """
    two_sided = method in ("chi_square", "mutual_information")
    aggregation = {
        "field": "terms",
        "size": size,
        "shard_size": size,
        "min_doc_count": min_doc_count,
        "shard_min_doc_count": floor,
        "background_filter": TRAINING,
        method: {"include_negatives": False, "background_is_superset": True} if two_sided else {},
    }
    return {
        "size": 0,
        "query": {"bool": {"filter": [TRAINING, {"term": {"label": label}}]}},
        "aggs": {"terms": {"significant_terms": aggregation}},
    }


def significant_terms(
    corpus: ServerCorpus, method: str, size: int, min_doc_count: int, notify: Callable[[str], None]
) -> list[Ranking]:
    """Each class's terms: the server's buckets if they settle it, else from the stored counts.

    Of several shards each would count only its own candidates, so those are not asked.
    """
    score_named(method)
    classes, min_doc_count = corpus.info.classes, max(min_doc_count, 1)
    class_sizes = np.bincount(corpus.notes.labels[~corpus.notes.is_test], minlength=len(classes))
    total, counts = int(class_sizes.sum()), corpus.class_counts
    background = counts.sum(axis=0)
    asked = min(size + SPARE_BUCKETS, MOST_BUCKETS)

    def of_class(label: int) -> Ranking:
        class_size, in_class = int(class_sizes[label]), counts[[label]].toarray()[0]

        def rank(doc_counts: np.ndarray, bg_counts: np.ndarray) -> Ranking:
            return rank_terms(method, doc_counts, class_size, bg_counts, total, min_doc_count)

        counted = rank(in_class, background)
        if corpus.shards > 1:
            return counted[:size]
        # Most of the server's time would go on the backgrounds of terms too rare to be listed.
        floor = int(counted.doc_counts[:size].min()) if len(counted) else min_doc_count
        body = request(keyword(classes[label], label), method, asked, min_doc_count, floor)
        buckets = corpus.search(body)["aggregations"]["terms"]["buckets"]
        columns, doc_counts, bg_counts = _read(buckets, corpus)
        # Terms that score no more than the last bucket may fairly have been left out.
        last = buckets[-1]["score"] if len(buckets) >= asked else 0
        owed = counted[:size][counted.scores[:size] > last * (1 + ROUNDING) + LEAST_SCORE]
        exact = (doc_counts == in_class[columns]) & (bg_counts == background[columns])
        if not exact.all() or (columns < 0).any() or not np.isin(owed.columns, columns).all():
            notify(
                f"The server's significant_terms for the class {classes[label]!r} disagree with "
                "the stored counts, which were used instead. Run sigterms index again."
            )
        elif len(owed) == len(counted[:size]):
            served = rank(doc_counts, bg_counts)
            return replace(served, columns=columns[served.columns])[:size]
        return counted[:size]

    return list(ordered_map(of_class, range(len(classes)), threads=2))


def _read(buckets: list[dict[str, Any]], corpus: ServerCorpus) -> np.ndarray:
    """The buckets' columns, class counts and background counts, in the order of their terms."""
    rows = [
        (column_of(b["key"], corpus.vocabulary), b["doc_count"], b["bg_count"]) for b in buckets
    ]
    return np.array(sorted(rows), np.int64).reshape(-1, 3).T
