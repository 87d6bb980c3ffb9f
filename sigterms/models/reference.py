"""The plain models that others are measured against: the published ones, and ``covariates``."""

import numpy as np

from sigterms.features.covariates import covariate_blocks
from sigterms.features.terms import Terms, Weighting, smoothed_idf
from sigterms.models.design import Design
from sigterms.models.linear import LinearModel, Spec
from sigterms.models.logistic import fit_logistic
from sigterms.terms.selection import TrainingSet

NO_COLUMNS = np.zeros(0, int)


def class_terms(spec: Spec, training: TrainingSet) -> tuple[np.ndarray, np.ndarray]:
    """The columns of a class's significant terms, and what a count scorer gives an occurrence."""
    ranking = training.significant(spec.method, spec.size, spec.min_doc_count)
    worth = ranking.scores / ranking.scores[:1] if spec.boost else np.ones(len(ranking))
    return ranking.columns, worth


def fit_count_scorer(weighting: Weighting, spec: Spec, training: TrainingSet) -> LinearModel:
    """The class's sum less the rest's; under the norm ``l1``, as a share of both together."""
    ours, our_worth = class_terms(spec, training)
    theirs, their_worth = class_terms(spec, training.rest)
    signs = np.repeat([1.0, -1.0], [len(ours), len(theirs)])
    terms = Terms(weighting, np.append(our_worth, their_worth))
    return LinearModel(np.append(ours, theirs), terms, (), signs, 0.0)


def fit_significant(spec: Spec, training: TrainingSet) -> LinearModel:
    return _regression(spec, training, class_terms(spec, training)[0])


def fit_tfidf(spec: Spec, training: TrainingSet) -> LinearModel:
    columns, _ = class_terms(spec, training)
    idf = smoothed_idf(training.bg_counts[columns], len(training.rows))
    return _regression(spec, training, columns, Terms(Weighting(norm="l2"), idf))


def fit_frequent(spec: Spec, training: TrainingSet) -> LinearModel:
    ranked = training.by_frequency
    return _regression(spec, training, ranked[training.first_allowed(ranked, spec.size)])


def fit_all_words(spec: Spec, training: TrainingSet) -> LinearModel:
    return _regression(spec, training, training.all_words())


def fit_covariates(spec: Spec, training: TrainingSet) -> LinearModel:
    """The covariates as ``compact`` takes them, and nothing of the text."""
    inputs, terms = training.inputs(NO_COLUMNS), Terms.unscaled(Weighting(), 0)
    tables = tuple(covariate_blocks(inputs, training.truth, training.clusters))
    fitted = fit_logistic(Design.of(tables, inputs), training.truth, balanced=False)
    return LinearModel(NO_COLUMNS, terms, tables, *fitted)


def _regression(
    spec: Spec, training: TrainingSet, columns: np.ndarray, terms: Terms | None = None
) -> LinearModel:
    """Balanced logistic regression, on plain counts unless ``terms`` weighs them."""
    inputs, truth = training.inputs(columns), training.truth
    values = terms.values(inputs) if terms else inputs.counts
    if spec.rebalance and len(columns):
        values, truth = spec.rebalance(values, truth)
    fitted = fit_logistic(values, truth, balanced=spec.rebalance is None)
    return LinearModel(columns, terms or Terms.unscaled(Weighting(), len(columns)), (), *fitted)


def likely_significant(spec: Spec, training: TrainingSet) -> np.ndarray:
    ranked = training.ranking(spec.method, spec.min_doc_count).columns
    return training.likely_needed(ranked, spec.size)


def likely_of_both_classes(spec: Spec, training: TrainingSet) -> np.ndarray:
    return np.append(likely_significant(spec, training), likely_significant(spec, training.rest))


def likely_frequent(spec: Spec, training: TrainingSet) -> np.ndarray:
    return training.likely_needed(training.by_frequency, spec.size)


def every_column(spec: Spec, training: TrainingSet) -> np.ndarray:
    return np.flatnonzero(training.bg_counts)


def no_column(spec: Spec, training: TrainingSet) -> np.ndarray:
    return NO_COLUMNS
