"""The models by name: which terms each looks at, and how it is fitted to a training set."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from sigterms.models.compact import compact_candidates, fit_compact
from sigterms.models.full import fit_full
from sigterms.models.linear import LinearModel
from sigterms.models.logistic import fit_logistic
from sigterms.models.weighting import Weighting, smoothed_idf
from sigterms.terms.selection import TrainingSet

COUNTING = ("count_linear", "count_softmax")
ALL_WORDS = ("all_words", "full")
DEFAULT_MODELS = (*COUNTING, "logistic", "frequent", "compact")
MODELS = (*DEFAULT_MODELS, "tfidf", *ALL_WORDS)
DECIMALS = 12
"""Scores are rounded, so that equal sums stay tied in whatever order they were added."""

Rebalance = Callable[[sparse.csr_array, np.ndarray], tuple[sparse.csr_array, np.ndarray]]


@dataclass(frozen=True)
class Spec:
    """A model and its settings.

    ``keep`` holds the columns that ``compact`` must use. ``rebalance`` takes the place of
    ``logistic``'s class weights.
    """

    name: str
    size: int = 25
    method: str = "chi_square"
    min_doc_count: int = 3
    boost: bool = False
    keep: tuple[int, ...] = ()
    rebalance: Rebalance | None = None


def likely_columns(spec: Spec, training: TrainingSet) -> np.ndarray:
    """The columns that ``fit_model`` will probably read, so that one pass can fetch several's."""
    if spec.name in ALL_WORDS:
        return np.flatnonzero(training.bg_counts)
    if spec.name == "compact":
        return np.append(_candidates(spec, training), spec.keep).astype(int)
    if spec.name == "frequent":
        return training.likely_needed(training.by_frequency, spec.size)
    sides = [training, training.rest] if spec.name in COUNTING else [training]
    ranked = (side.ranking(spec.method, spec.min_doc_count).columns for side in sides)
    return np.concatenate([training.likely_needed(columns, spec.size) for columns in ranked])


def fit_model(spec: Spec, training: TrainingSet) -> LinearModel:
    """The fitted model, whose ``columns`` are the corpus's."""
    if spec.name in COUNTING:
        return _count_scorer(spec, training)
    columns = _columns(spec, training)
    counts, lengths, truth = training.counts(columns), training.lengths, training.truth
    if spec.name == "compact":
        keep, clusters = range(len(spec.keep)), training.clusters
        model = fit_compact(counts, lengths, truth, spec.size, keep=keep, clusters=clusters)
    elif spec.name == "full":
        model = fit_full(counts, lengths, truth, clusters=training.clusters)
    else:
        weighting, scales, values = Weighting(), None, counts
        if spec.name == "tfidf":
            weighting = Weighting(norm="l2")
            scales = smoothed_idf(training.bg_counts[columns], len(truth))
            values = weighting.values(counts, lengths, scales)
        if spec.rebalance and len(columns):
            values, truth = spec.rebalance(values, truth)
        weights, intercept = fit_logistic(values, truth, balanced=spec.rebalance is None)
        return LinearModel(columns, weights, intercept, weighting, scales)
    return replace(model, columns=columns[model.columns])


def score_counts(model: LinearModel, counts: sparse.csr_array, lengths: np.ndarray) -> np.ndarray:
    return model.scores(counts, lengths).round(DECIMALS)


def class_terms(spec: Spec, training: TrainingSet) -> tuple[np.ndarray, np.ndarray]:
    """The columns that the count scorer adds up for a class, and what each occurrence counts."""
    ranking = training.significant(spec.method, spec.size, spec.min_doc_count)
    worth = ranking.scores / ranking.scores[:1] if spec.boost else np.ones(len(ranking))
    return ranking.columns, worth


def _count_scorer(spec: Spec, training: TrainingSet) -> LinearModel:
    """The class's sum less the rest's; for ``count_linear``, as a share of both together."""
    (ours, our_worth), (theirs, their_worth) = (
        class_terms(spec, side) for side in (training, training.rest)
    )
    signs = np.repeat([1.0, -1.0], [len(ours), len(theirs)])
    weighting = Weighting(norm="l1" if spec.name == "count_linear" else "none")
    worth = np.append(our_worth, their_worth)
    return LinearModel(np.append(ours, theirs), signs, 0.0, weighting, worth)


def _columns(spec: Spec, training: TrainingSet) -> np.ndarray:
    if spec.name in ALL_WORDS:
        return training.all_words()
    if spec.name == "frequent":
        return training.by_frequency[training.first_allowed(training.by_frequency, spec.size)]
    if spec.name == "compact":
        ranked = _candidates(spec, training)
        ranked = ranked[training.first_allowed(ranked, len(ranked))]
        return np.append(spec.keep, ranked[~np.isin(ranked, spec.keep)]).astype(int)
    return training.significant(spec.method, spec.size, spec.min_doc_count).columns


def _candidates(spec: Spec, training: TrainingSet) -> np.ndarray:
    counts = training.doc_counts, training.class_size, training.bg_counts, len(training.rows)
    return compact_candidates(*counts, spec.size, spec.min_doc_count)
