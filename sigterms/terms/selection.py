"""Choosing terms from training notes, or from a fold's share of them. No test note is in reach."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from sigterms.corpus.base import Corpus
from sigterms.corpus.splitting import assign_folds, clusters_per_class
from sigterms.errors import SigtermsError
from sigterms.features.base import Inputs
from sigterms.terms.clusters import UNKNOWN, is_shared
from sigterms.terms.ranking import Ranking, rank_terms
from sigterms.terms.sums import TermColumns
from sigterms.tokens.context import NEGATED
from sigterms.tokens.patterns import STAR, Family, Patterns, spell

T = TypeVar("T")


FEWEST_FORM_NOTES = 3
SHOWN_FORMS = 5


def remembered(work: Callable[..., T]) -> Callable[..., T]:
    """Keep a function's results with the training set, or corpus, that is its first argument."""

    @wraps(work)
    def recall(owner: Any, *arguments: Hashable) -> T:
        results, key = owner.__dict__.setdefault("_results", {}), (work, arguments)
        if key not in results:
            results[key] = work(owner, *arguments)
        return results[key]

    return recall


@dataclass(frozen=True)
class TrainingSet:
    """Some training notes, seen as one class against the rest.

    ``truth`` says which of ``rows`` are of the class. ``doc_counts`` and ``bg_counts`` say how many
    of those, and of all ``rows``, have each term. ``banned`` columns are never chosen, nor is
    a family that could count one of the ``bans``, which name them.
    ``covariates`` are the corpus's columns that models may use beside the terms.
    """

    corpus: Corpus
    cache: TermColumns
    rows: np.ndarray
    truth: np.ndarray
    doc_counts: np.ndarray
    bg_counts: np.ndarray
    banned: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    bans: Sequence[str] = ()
    covariates: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def each(cls, corpus: Corpus) -> Iterator[Self]:
        """The training notes as each class in turn sees them."""
        cache, rows = TermColumns(corpus), np.flatnonzero(~corpus.notes.is_test)
        labels, counts = corpus.notes.labels[rows], corpus.class_counts
        bg_counts = counts.sum(axis=0, dtype=np.int32)
        for label in range(counts.shape[0]):
            yield cls(corpus, cache, rows, labels == label, counts[[label]].toarray()[0], bg_counts)

    @classmethod
    def of(cls, corpus: Corpus, positive: int) -> Self:
        """All the training notes, with the class numbered ``positive`` against the rest."""
        return next(one for label, one in enumerate(cls.each(corpus)) if label == positive)

    @cached_property
    def class_size(self) -> int:
        return int(self.truth.sum())

    @property
    def lengths(self) -> np.ndarray:
        return self.corpus.notes.lengths[self.rows]

    @property
    def clusters(self) -> np.ndarray:
        return self.corpus.notes.clusters[self.rows]

    @property
    def fold_groups(self) -> np.ndarray:
        return self.corpus.notes.fold_groups[self.rows]

    @cached_property
    def groups(self) -> np.ndarray | None:
        """Each note's patient, or ``UNKNOWN``. None if the notes have no such column."""
        groups, blank = self.corpus.notes.groups, self.corpus.notes.blank_group
        if groups is None:
            return None
        return (groups if blank is None else np.where(blank, UNKNOWN, groups))[self.rows]

    @cached_property
    def is_clustered(self) -> bool:
        """Whether any two notes have one patient or one text."""
        return bool(np.bincount(self.clusters).max() > 1)

    @cached_property
    def has_copies(self) -> bool:
        """Whether a text's copies join several patients, or several notes of no known patient."""
        groups = self.corpus.notes.groups
        patients = self.rows if groups is None else groups[self.rows]
        patient_of = np.zeros(self.clusters.max() + 1, patients.dtype)
        patient_of[self.clusters] = patients
        return bool((patient_of[self.clusters] != patients).any())

    def counts(self, columns: np.ndarray) -> sparse.csr_array:
        return self.cache.counts(self.rows, columns)

    def note_counts(self, columns: np.ndarray) -> np.ndarray:
        """How many notes of the class, and in all, have each term, be it a family or a concept."""
        counts, is_sum = np.zeros((2, len(columns)), np.int64), columns >= self.cache.width
        counts[:, ~is_sum] = self.doc_counts[columns[~is_sum]], self.bg_counts[columns[~is_sum]]
        if is_sum.any():
            rows = self.rows[self.truth], self.rows
            counts[:, is_sum] = self.cache.note_counts(columns[is_sum], *rows)
        return counts

    def terms(self, columns: np.ndarray) -> list[str]:
        """The columns' terms, each family with its commonest forms."""
        terms = self.cache.names(columns)
        places = [place for place, term in enumerate(terms) if term.endswith(STAR)]
        for place, forms in zip(places, self.forms(columns[places]), strict=True):
            terms[place] = Family(terms[place], self.cache.names(forms[:SHOWN_FORMS]))
        return terms

    def forms(self, families: np.ndarray) -> list[np.ndarray]:
        """The columns of each family's words that may be shown, the commonest first."""
        words, is_shown = self.cache.parts(families), np.zeros(self.cache.width, bool)
        words = words[self.bg_counts[words] >= FEWEST_FORM_NOTES]
        is_shown[words] = self.may_show(words)
        shown = (own[is_shown[own]] for own in map(self.cache.parts, families))
        return [own[np.argsort(-self.bg_counts[own], kind="stable")] for own in shown]

    def is_banned(self, term: str) -> bool:
        """Whether a word, phrase or family could count a banned word, in any note to come."""
        return any(map(self._bans.overlaps, [term, *term.split(" ")]))

    @cached_property
    def _bans(self) -> Patterns:
        return Patterns(sign + term for term in map(spell, self.bans) for sign in ("", NEGATED))

    def inputs(self, columns: np.ndarray, rows: np.ndarray | None = None) -> Inputs:
        """What a model of these terms reads of our notes, or of other ``rows`` of the corpus."""
        rows = self.rows if rows is None else rows
        covariates = {name: column[rows] for name, column in self.covariates.items()}
        return Inputs(self.cache.counts(rows, columns), self.corpus.notes.lengths[rows], covariates)

    @cached_property
    def by_frequency(self) -> np.ndarray:
        """The columns of the notes' terms, those with the most occurrences first."""
        totals = self.corpus.occurrences(self.rows)
        return np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]

    @cached_property
    def rest(self) -> Self:
        """The same notes, as the other classes together see them."""
        return replace(self, truth=~self.truth, doc_counts=self.bg_counts - self.doc_counts)

    @remembered
    def ranking(self, method: str, min_doc_count: int) -> Ranking:
        """Every significant term, allowed or not."""
        counts = self.doc_counts, self.class_size, self.bg_counts, len(self.rows)
        return rank_terms(method, *counts, min_doc_count)

    def significant(self, method: str, size: int, min_doc_count: int = 3) -> Ranking:
        """The class's best terms that are allowed."""
        ranking = self.ranking(method, min_doc_count)
        return ranking[self.first_allowed(ranking.columns, size)]

    def likely_needed(self, ranked: np.ndarray, size: int) -> np.ndarray:
        """The columns that ``first_allowed`` will probably read, to fetch ahead of it."""
        ranked = ranked[~np.isin(ranked, self.banned)]
        return ranked[: size if self.groups is None else 2 * size + 50]

    def first_allowed(self, ranked: np.ndarray, size: int) -> np.ndarray:
        """The places in ``ranked`` of the first ``size`` columns that may be used and shown."""
        places = np.flatnonzero(~np.isin(ranked, self.banned))
        if self.groups is None:
            return places[:size]
        depth = len(self.likely_needed(ranked, size))
        while True:
            allowed = places[:depth][self.may_show(ranked[places[:depth]])]
            if len(allowed) >= size or depth >= len(places):
                return allowed[:size]
            depth *= 8

    def may_show(self, columns: np.ndarray) -> np.ndarray:
        """Which terms enough patients share, in the class that each term is commoner in."""
        if (groups := self.groups) is None:
            return np.ones(len(columns), bool)
        a, b = self.note_counts(columns)
        raises = a * len(self.rows) > b * self.class_size
        shown = np.zeros(len(columns), bool)
        for terms, notes in (raises, self.truth), (~raises, ~self.truth):
            if terms.any():
                counts = self.cache.counts(self.rows[notes], columns[terms])
                shown[terms] = is_shared(counts, groups[notes])
        return shown

    def may_use(self, columns: np.ndarray, min_doc_count: int) -> np.ndarray:
        """Which terms may be shown, and are in enough notes of the class that they point to."""
        a, b = self.note_counts(columns)
        backing = np.where(a * len(self.rows) > b * self.class_size, a, b - a)
        return (backing >= max(min_doc_count, 1)) & self.may_show(columns)

    def all_words(self) -> np.ndarray:
        """The columns of every training term that a model of all words may hold."""
        columns = np.setdiff1d(np.flatnonzero(self.bg_counts), self.banned, assume_unique=True)
        groups = self.groups
        return columns if groups is None else columns[is_shared(self.counts(columns), groups)]

    @cached_property
    def most_folds(self) -> int:
        """How many folds can each hold notes of the class and of the rest."""
        return int(clusters_per_class(self.truth.astype(int), self.fold_groups, 2).min())

    def folds(self, count: int, seed: int = 0) -> list[tuple[Self, np.ndarray]]:
        """For each fold, the notes that are left to train on, and a mask of those held out."""
        if count > (most := self.most_folds):
            raise SigtermsError(
                f"{count} folds need {count} separate training notes or groups of each class, and "
                f"the rarer class has {most}. Use fewer folds, or add notes."
            )
        fold_of = assign_folds(self.truth.astype(int), self.fold_groups, count, seed)
        strata = np.full(len(self.corpus.notes.labels), -1)
        strata[self.rows] = 2 * fold_of + self.truth
        tallies = self.corpus.document_counts(strata, 2 * count)
        folds = []
        for fold in range(count):
            others, within = tallies[2 * fold : 2 * fold + 2].toarray()
            held = fold_of == fold
            left = replace(
                self,
                rows=self.rows[~held],
                truth=self.truth[~held],
                doc_counts=self.doc_counts - within,
                bg_counts=self.bg_counts - within - others,
            )
            folds.append((left, held))
        return folds


def significant_by_class(
    corpus: Corpus, method: str, size: int, min_doc_count: int
) -> list[Ranking]:
    """Each class's best terms by score alone, as an engine gives them."""
    return [training.ranking(method, min_doc_count)[:size] for training in TrainingSet.each(corpus)]
