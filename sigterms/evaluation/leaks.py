"""Signs that the test figures are too good to be true."""

from typing import Any

import numpy as np

from sigterms.terms.scores import chi_square
from sigterms.terms.selection import TrainingSet

DECISIVE = 0.7
"""The correlation (phi) with the label from which one term all but decides it."""
FEWEST_NOTES = 5


def find_leaks(training: TrainingSet) -> list[dict[str, Any]]:
    """Each finding has a ``kind`` and a ``message``."""
    source, leaks = training.corpus.info.source, []
    if count := source["near_copies"]:
        tested = int(training.corpus.notes.is_test.sum())
        message = (
            f"{count:,} of {tested:,} test notes {'have' if count > 1 else 'has'} a near-copy "
            "among the training notes, which can flatter the figures."
        ) + " If a column links such notes, index with --group." * (training.groups is None)
        leaks.append({"kind": "near_copies", "count": count, "message": message})
    if count := source["split"].get("groups_on_both_sides"):
        message = (
            f"{count:,} of the groups have notes on both sides of the split, so a model can score "
            "by recognising them."
        )
        leaks.append({"kind": "groups_on_both_sides", "count": count, "message": message})
    return leaks + _decisive_term(training)


def _decisive_term(training: TrainingSet) -> list[dict[str, Any]]:
    total, size, with_term = len(training.rows), training.class_size, training.bg_counts
    columns = np.flatnonzero((with_term >= FEWEST_NOTES) & (with_term <= total - FEWEST_NOTES))
    columns = columns[~np.isin(columns, training.banned)]
    a, b = training.doc_counts[columns].astype(float), with_term[columns].astype(float)
    correlations = np.sqrt(chi_square(a, float(size), b, float(total)) / total)
    if correlations.max(initial=0) < DECISIVE:
        return []
    best = correlations.argmax()
    shown = training.may_show(columns[[best]])[0]
    term = training.corpus.vocabulary[columns[best]] if shown else None
    message = (
        (f'The term "{term}"' if term else "One term, withheld as too few groups share it,")
        + f" all but decides the label: it is in {a[best] / size:.0%} of the positive training "
        f"notes and {(b[best] - a[best]) / (total - size):.0%} of the rest. If it is written after "
        "the outcome is known, leave it out with --ban."
    )
    return [{"kind": "decisive_term", "term": term, "message": message}]
