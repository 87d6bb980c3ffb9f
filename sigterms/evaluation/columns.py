"""The columns that an index stored beside its notes, as an evaluation's options name them."""

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.errors import SigtermsError
from sigterms.features.covariates import Bands, Column, choose_cuts
from sigterms.models.inputs import categories
from sigterms.reading.columns import first_column

MOST_NUMBERED_LEVELS = 30
"""A column with more distinct numbers is a measurement, whose subgroups are bands."""
QUARTILES = np.array([0.25, 0.5, 0.75])


def stored_name(corpus: Corpus, name: str, option: str) -> str:
    """The column's name as the indexed file spelled it."""
    stored = list(dict.fromkeys([*corpus.info.subgroups, *corpus.notes.numbers]))
    if found := first_column(stored, [name]):
        return found
    skipped = corpus.info.source.get("not_stored") or {}
    if unfit := first_column(list(skipped), [name]):
        raise SigtermsError(f"{option} names {name!r}, which was not stored. {skipped[unfit]}")
    raise SigtermsError(
        f"The index has no column {name!r} for {option} (it has: {', '.join(stored) or 'none'}). "
        f"Index again with --keep-columns {name}."
    )


def covariate(corpus: Corpus, name: str) -> Column:
    if name in corpus.notes.numbers:
        return corpus.notes.numbers[name]
    return categories(corpus.info.subgroups[name], corpus.notes.subgroups[name])


def subgroups(corpus: Corpus, name: str) -> tuple[list[str], np.ndarray]:
    """The subgroups' names, and each note's. A measurement is cut at its training quartiles."""
    notes, levels = corpus.notes, corpus.info.subgroups.get(name)
    if name not in notes.numbers or (levels and len(levels) <= MOST_NUMBERED_LEVELS):
        return corpus.info.subgroups[name], notes.subgroups[name]
    return bands_of(notes.numbers[name], notes.clusters, ~notes.is_test)


def bands_of(
    numbers: np.ndarray, clusters: np.ndarray, chosen_on: np.ndarray | slice = slice(None)
) -> tuple[list[str], np.ndarray]:
    """The names of bands that hold about a quarter of the notes each, and each note's band."""
    cuts = choose_cuts(numbers[chosen_on], clusters[chosen_on], QUARTILES)
    bands = Bands("", np.eye(len(cuts) + 2), cuts)
    names = bands.row_names()
    return names if np.isnan(numbers).any() else names[:-1], bands.rows(numbers)
