"""The columns that an index stored beside its notes, as an evaluation's options name them."""

from itertools import compress

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.corpus.splitting import clusters_per_class
from sigterms.errors import SigtermsError
from sigterms.features.covariates import FEWEST_PATIENTS, Bands, Column, choose_cuts
from sigterms.models.inputs import categories
from sigterms.reading.columns import first_column

MOST_NUMBERED_LEVELS = 30
"""A column with more distinct numbers is a measurement, whose subgroups are bands."""
QUARTILES = np.array([0.25, 0.5, 0.75])

Subgroups = tuple[list[str], np.ndarray]
"""Their names, and each note's place among those."""


def stored_name(corpus: Corpus, name: str, option: str) -> str:
    """The column's name as the indexed file spelled it."""
    if first_column([corpus.info.source.get("columns", {}).get("label", "")], [name]):
        raise SigtermsError(f"The column {name!r} is the label itself. Take it out of {option}.")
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


def stored_subgroups(corpus: Corpus, name: str) -> Subgroups:
    """A stored column's subgroups. A measurement is cut at its training quartiles."""
    notes = corpus.notes
    levels = (
        (corpus.info.subgroups[name], notes.subgroups[name]) if name in notes.subgroups else None
    )
    if levels and name not in notes.numbers:
        return levels
    return subgroups_of_numbers(notes.numbers[name], levels, notes.clusters, ~notes.is_test)


def subgroups_of_numbers(
    numbers: np.ndarray,
    levels: Subgroups | None,
    clusters: np.ndarray,
    chosen_on: np.ndarray | slice = slice(None),
) -> Subgroups:
    """The numbers' own ``levels`` if these are few, else bands of about a quarter of the notes."""
    if levels and len(levels[0]) <= MOST_NUMBERED_LEVELS:
        return _without_rare_numbers(*levels, np.isnan(numbers), clusters)
    cuts = choose_cuts(numbers[chosen_on], clusters[chosen_on], QUARTILES)
    bands = Bands("", np.eye(len(cuts) + 2), cuts)
    names = bands.row_names()
    return names if np.isnan(numbers).any() else names[:-1], bands.rows(numbers)


def _without_rare_numbers(
    names: list[str], codes: np.ndarray, is_blank: np.ndarray, clusters: np.ndarray
) -> Subgroups:
    """A number that few patients have could point at one, so all such share a subgroup."""
    is_named = clusters_per_class(codes, clusters, len(names)) >= FEWEST_PATIENTS
    is_named[codes[is_blank]] = True
    if is_named.all():
        return names, codes
    places = np.where(is_named, is_named.cumsum() - 1, is_named.sum())
    return [*compress(names, is_named), "any other"], places[codes]
