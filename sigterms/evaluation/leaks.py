"""Signs that the test figures are too good to be true."""

from typing import Any

import numpy as np

from sigterms.features.covariates import covariate_blocks
from sigterms.terms.clusters import design_effects
from sigterms.terms.scores import chi_square
from sigterms.terms.selection import TrainingSet
from sigterms.terms.statistics import fisher_p, two_by_two

DECISIVE = 0.7
"""The correlation (phi) with the label from which one term all but decides it."""
FEWEST_NOTES = 5
TELLTALE_PRECISION = 0.8
TELLTALE_ODDS_RATIO = 30
FALSE_ALARMS = 0.01
MOST_NAMED = 10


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
        if source["split"]["by"] == "date":
            message += " Patients return in use too, but on new ones the figures may be lower."
        leaks.append({"kind": "groups_on_both_sides", "count": count, "message": message})
    decisive = _decisive_term(training)
    telltale = _telltale_terms(training, [leak["term"] for leak in decisive])
    return leaks + decisive_covariates(training) + decisive + telltale


def decisive_covariates(training: TrainingSet) -> list[dict[str, Any]]:
    """Covariates whose bands or levels all but give the label: Cramér's V, which extends phi."""
    if not training.covariates:
        return []
    inputs, truth, leaks = training.inputs(np.zeros(0, int)), training.truth, []
    for table in covariate_blocks(inputs, truth, training.clusters):
        rows = table.rows(inputs.covariates[table.name])
        rates = np.bincount(rows, truth)[rows] / np.bincount(rows)[rows]
        if rates.std() >= DECISIVE * truth.std():
            message = (
                f"The covariate {table.name!r} all but decides the label. If it is filled in "
                "after the outcome is known, take it out of --covariates."
            )
            leaks.append({"kind": "decisive_covariate", "column": table.name, "message": message})
    return leaks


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


def _telltale_terms(training: TrainingSet, named: list[str | None]) -> list[dict[str, Any]]:
    """Terms whose notes are nearly always of the rarer class, however few notes have them."""
    rarer = training if training.class_size <= training.rest.class_size else training.rest
    tested = np.flatnonzero(rarer.bg_counts >= FEWEST_NOTES)
    a, b, c, d = two_by_two(rarer, tested) + 0.5
    strong = (a >= TELLTALE_PRECISION * (a + b)) & (a * d >= TELLTALE_ODDS_RATIO * b * c)
    columns = np.setdiff1d(tested[strong], training.banned)
    if not len(columns):
        return []
    cells = two_by_two(rarer, columns)
    if rarer.is_clustered:
        effects = design_effects(rarer.counts(columns), rarer.truth, rarer.clusters)
        cells = np.rint(cells / effects).astype(np.int64)
    p_values = fisher_p(cells, len(rarer.rows) + 4)
    order = np.argsort(p_values, kind="stable")
    columns = columns[order][p_values[order] * len(tested) < FALSE_ALARMS]  # Bonferroni's rule.
    columns = columns[rarer.may_show(columns)]
    found = {rarer.corpus.vocabulary[column]: column for column in columns}
    if not (terms := [term for term in found if term not in named]):
        return []
    right, notes = rarer.doc_counts[found[terms[0]]], rarer.bg_counts[found[terms[0]]]
    message = (
        f'The term "{terms[0]}" is nearly always right: of the {notes:,} training notes that have '
        f"it, {right:,} are {'positive' if rarer is training else 'negative'}."
    )
    if others := terms[1:MOST_NAMED]:
        more = f" and {len(terms) - MOST_NAMED:,} more" * (len(terms) > MOST_NAMED)
        message += f" The same goes for: {', '.join(others)}{more}."
    message += " If such words are written after the outcome is known, leave them out with --ban."
    listed = terms[:MOST_NAMED]
    return [{"kind": "telltale_terms", "term": terms[0], "terms": listed, "message": message}]
