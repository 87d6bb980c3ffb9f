"""What a model keeps of its training notes, to know later notes by. It points at no patient."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from sigterms.features.base import Inputs
from sigterms.models.saved import SavedModel
from sigterms.models.status import FEWEST_WORDS, NO_TEXT, familiar_share, is_unfamiliar
from sigterms.monitoring import overlap
from sigterms.monitoring.drift import FLAGGED, UNSCORED, Signals
from sigterms.parallel import ordered_map
from sigterms.terms.clusters import UNKNOWN, is_shared
from sigterms.terms.selection import TrainingSet
from sigterms.tokens.context import NEGATED
from sigterms.writing import records

SAMPLE_WORDS, SAMPLE_NOTES = 1_500_000, (2500, 10_000)
"""A profile is made from a sample of about this many words, with its notes within these bounds."""
MOST_TERMS = 200
MOST_WORDS, FEWEST_NOTES = 2000, 5
"""The familiar words are the commonest ones, if so many notes have them."""
FOREIGN_SHARE = 0.2
"""Names and short words make about a tenth of a text in a related language look familiar."""
RAREST_NOTES, MARGIN = 0.0005, 0.6
"""The limit also stays well below the familiar share of all but 1 training note in 2,000."""


class Profiler:
    """Makes the profile of each model that is fitted on these training notes."""

    def __init__(self, training: TrainingSet) -> None:
        size = len(training.rows)
        wanted = int(np.clip(SAMPLE_WORDS / max(training.lengths.mean(), 1), *SAMPLE_NOTES))
        sample = np.linspace(0, size - 1, min(size, wanted)).astype(int)
        self._training, self._rows = training, training.rows[sample]
        groups = training.groups
        self._patients = (training.clusters if groups is None else groups)[sample]
        lengths = training.lengths[sample]

        terms, counts = self._common_words()
        is_plain = np.array([not term.startswith(NEGATED) for term in terms], bool)
        places = np.flatnonzero(is_plain & _are_shared(counts, self._patients))[:MOST_WORDS]
        words = [terms[place] for place in places]
        hashes = np.zeros(len(terms), np.int64)
        hashes[places] = overlap.word_hashes(words)
        familiar = counts @ _are_among([term.removeprefix(NEGATED) for term in terms], words)
        judged = lengths >= FEWEST_WORDS
        least_share = _least_share(familiar_share(familiar, lengths)[judged]) if words else 0.0
        is_empty = (lengths <= 1) & (lengths == counts @ _are_among(terms, NO_TEXT))
        self._scored = ~is_empty & ~is_unfamiliar(familiar, lengths, least_share)
        self._shared: dict[str, Any] = {
            "median_length": float(np.median(lengths)),
            "familiar": {"words": " ".join(words), "least_share": least_share},
            "digests": overlap.sample_digests(overlap.digests(counts, hashes, lengths)[judged]),
        }

    def profile(self, model: SavedModel) -> dict[str, Any]:
        """``model`` is as it was fitted: its columns are still the corpus's."""
        scored = self._scored if self._scored.any() else ~self._scored
        inputs = self._training.inputs(model.linear.columns, self._rows[scored])
        patients = self._patients[scored]
        signals = Signals(model, _watched(model, inputs), self._shared["median_length"])
        notes, which, added = signals.observe(inputs, model.risks(inputs) >= model.threshold)
        names = signals.names()
        present = sparse.csr_array((np.ones(len(notes)), (notes, which)), (len(inputs), len(names)))
        means = np.bincount(which, added, len(names)) / len(inputs)
        entries = dict(zip(names, _entries(present, means, patients), strict=True))
        unscored = sparse.csr_array(~self._scored[:, None] * 1.0)
        entries[UNSCORED] = _entries(unscored, np.zeros(1), self._patients)[0]
        # Of its own notes, a model of many terms flags another share than of new ones. The folds'
        # models flag new ones, but their risks may tie elsewhere than the final model's.
        shares = [entries[FLAGGED]["share"], round(model.about["held_out"]["flagged"], 6)]
        expected, other = shares[::-1] if len(model.terms) > MOST_TERMS else shares
        entries[FLAGGED] |= {"share": expected, "other_estimate": other}
        listed = [name._asdict() | entry for name, entry in entries.items()]
        return {"signals": listed} | self._shared

    def _common_words(self) -> tuple[list[str], sparse.csr_array]:
        """The single words that most notes have, and the sample's counts of them."""
        corpus, in_notes = self._training.corpus, self._training.bg_counts
        columns = np.setdiff1d(np.flatnonzero(in_notes >= FEWEST_NOTES), self._training.banned)
        columns = columns[np.argsort(-in_notes[columns], kind="stable")][: 10 * MOST_WORDS]
        is_word = np.array([" " not in term for term in corpus.vocabulary.take(columns)], bool)
        columns = columns[is_word][: 2 * MOST_WORDS]  # Some are negated, and some are withheld.
        chosen = np.zeros(len(corpus.notes.lengths), bool)
        chosen[self._rows] = True

        def select(block: Any) -> tuple[np.ndarray, sparse.csr_array]:
            rows, counts = block
            return rows[chosen[rows]], counts[np.flatnonzero(chosen[rows])][:, columns]

        rows, parts = zip(*ordered_map(select, corpus.blocks()), strict=True)
        counts = sparse.vstack(parts, format="csr")[np.argsort(np.concatenate(rows))]
        return corpus.vocabulary.take(columns), counts


def _are_shared(counts: sparse.csr_array, patients: np.ndarray) -> np.ndarray:
    """The privacy rule. A word in more notes than any three patients have passes at once."""
    in_notes = np.bincount(counts.indices, minlength=counts.shape[1])
    shared = in_notes > 3 * np.bincount(patients - UNKNOWN).max()
    doubtful = np.flatnonzero(~shared)
    shared[doubtful] = is_shared(counts[:, doubtful], patients)
    return shared


def _are_among(terms: list[str], others: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(set(others).__contains__, terms), np.int32, len(terms))


def _least_share(shares: np.ndarray) -> float:
    lowest = np.quantile(shares, RAREST_NOTES, method="lower") if len(shares) else 0.0
    return round(min(FOREIGN_SHARE, MARGIN * float(lowest)), 3)


def _watched(model: SavedModel, inputs: Inputs) -> np.ndarray:
    """The places of the terms that sway the scores most. All have passed the privacy rule."""
    parts = model.linear.term_contributions(inputs)
    sway = np.bincount(parts.indices, parts.data**2, len(model.terms))
    return np.sort(np.argsort(-sway, kind="stable")[:MOST_TERMS])


def _entries(
    present: sparse.csr_array, mean_scores: np.ndarray, patients: np.ndarray
) -> list[dict[str, Any]]:
    """Each signal's share, and by how many times returning patients multiply its variance."""
    size = len(patients)
    own = np.where(patients == UNKNOWN, -1 - np.arange(size), patients)
    members = sparse.csr_array(
        (np.ones(size), (np.unique(own, return_inverse=True)[1], range(size)))
    )
    shares, sizes, having = present.sum(axis=0) / size, members.sum(axis=1), members @ present
    # The sum over patients of (having - size * share) ** 2, multiplied out to stay sparse.
    spread = (
        having.power(2).sum(axis=0) - 2 * shares * (sizes @ having) + shares**2 * (sizes @ sizes)
    )
    effects = np.maximum(spread / np.maximum(size * shares * (1 - shares), 1e-9), 1)
    figures = {"share": shares, "mean_score": mean_scores, "design_effect": effects}
    return records({name: values.round(6) for name, values in figures.items()}, notes=size)
