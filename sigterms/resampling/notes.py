"""The study on a corpus's training notes, over significant terms chosen in each fold."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.errors import SigtermsError
from sigterms.progress import Progress, silent
from sigterms.reading.labels import find_class
from sigterms.resampling.features import Feature, encode
from sigterms.resampling.plan import Cases, Encoded, Plan, Split
from sigterms.resampling.study import run_study
from sigterms.terms.selection import TrainingSet

MIN_DOC_COUNT = 3


def study_notes(
    corpus: Corpus,
    positive: str | None,
    method: str,
    vocab: int,
    plan: Plan,
    progress: Progress = silent,
) -> dict[str, Any]:
    """The features are ``ln(1 + count)`` of each term, standardised like a table's numbers."""
    classes = corpus.info.classes
    place = find_class(classes, positive or corpus.info.positive)
    training = TrainingSet.of(corpus, place)

    def encode_notes(splits: list[Split]) -> Iterator[Encoded]:
        chosen = choose_terms(training, [train for train, _ in splits], method, vocab)
        if not all(map(len, chosen)):
            raise SigtermsError(
                f"A fold has no term that is significant for {classes[place]!r} in "
                f"{MIN_DOC_COUNT} or more notes. Add notes of that class, or raise --folds."
            )
        for (train, test), columns in zip(splits, chosen, strict=True):
            counts = training.cache.counts(training.rows[np.r_[train, test]], columns)
            values = np.log1p(counts.toarray().T, dtype=float)
            features = [Feature("", column, nominal=False) for column in values]
            yield encode(features, *np.split(np.arange(counts.shape[0]), [len(train)]))

    facts = {
        "source": "the training notes",
        "fingerprint": corpus.info.fingerprint,
        "synthetic": corpus.info.synthetic,
        "method": method,
        "vocab": vocab,
        "notices": [],
    }
    together = corpus.notes.fold_groups[training.rows]
    cases = Cases(training.truth, together, encode_notes, classes[place])
    return facts | run_study(cases, plan, progress)


def choose_terms(
    training: TrainingSet, subsets: list[np.ndarray], method: str, vocab: int
) -> list[np.ndarray]:
    """The columns of each subset's significant terms, in two passes over the corpus for all."""
    # Notes that agree in class and in the subsets that they belong to are counted together.
    traits = np.zeros((len(training.rows), len(subsets) + 1), bool)
    traits[:, -1] = training.truth
    for number, subset in enumerate(subsets):
        traits[subset, number] = True
    kinds, kind_of = np.unique(traits, axis=0, return_inverse=True)
    strata = np.full(len(training.corpus.notes.labels), -1)
    strata[training.rows] = kind_of.ravel()
    tallies = training.corpus.document_counts(strata, len(kinds))

    def part(number: int) -> TrainingSet:
        return replace(
            training,
            rows=training.rows[subsets[number]],
            truth=training.truth[subsets[number]],
            doc_counts=tallies[kinds[:, number] & kinds[:, -1]].sum(axis=0),
            bg_counts=tallies[kinds[:, number]].sum(axis=0),
        )

    numbers = range(len(subsets))
    ranked = (part(number).ranking(method, MIN_DOC_COUNT).columns for number in numbers)
    training.cache.fetch(*(training.likely_needed(columns, vocab) for columns in ranked))
    return [part(number).significant(method, vocab, MIN_DOC_COUNT).columns for number in numbers]
