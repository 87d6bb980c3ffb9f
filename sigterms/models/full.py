"""The most accurate linear model on all words, to show what a small vocabulary costs."""

import numpy as np
from scipy import sparse

from sigterms.models.linear import LinearModel
from sigterms.models.logistic import fit_logistic
from sigterms.models.weighting import Weighting


def fit_full(counts: sparse.csr_array, lengths: np.ndarray, truth: np.ndarray) -> LinearModel:
    notes, terms = counts.shape
    overall = np.bincount(counts.indices, minlength=terms)
    positive = np.bincount(counts[truth].indices, minlength=terms)
    idf = 1 + np.log((1 + notes) / (1 + overall))
    scales = idf * np.log2(2 + positive / np.maximum(1, overall - positive))
    weighting = Weighting("log", "l2")
    values = weighting.values(counts, lengths, scales)
    weights, intercept = fit_logistic(values, truth, balanced=True, C=10)
    return LinearModel(np.arange(terms), weights, intercept, weighting, scales)
