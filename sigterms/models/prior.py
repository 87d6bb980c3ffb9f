"""How large each term's weight may plausibly be, judged from the term alone.

Under one ridge penalty for all, a rare and decisive word is shrunk as hard as a common and vague
one, and chance associations crowd into a model with a weak signal. So a weight's prior widens with
the term's rarity, with its odds ratio, and with the evidence that it is tied to the class at all.
"""

import numpy as np
from scipy import sparse

from sigterms.features.terms import Weighting
from sigterms.models.design import row_chunks

PENALTY = 80.0
LEAST_EFFECT = 0.3
HALF_EVIDENCE = 50.0
PSEUDO_NOTES = 2.0


def note_counts(counts: sparse.csr_array, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many positive notes have each term, and how many notes in all."""
    positive, overall = np.zeros((2, counts.shape[1]))
    for rows, chunk in row_chunks(counts):
        positive += np.bincount(chunk[truth[rows]].indices, minlength=len(positive))
        overall += np.bincount(chunk.indices, minlength=len(overall))
    return positive, overall


def prior_scales(
    a: np.ndarray, n: float, b: np.ndarray, total: float, evidence: np.ndarray
) -> np.ndarray:
    """Each weight's standard deviation. ``evidence`` is a chi-square statistic, or infinite."""
    share = n / total
    odds = (a + PSEUDO_NOTES * share) / (b - a + PSEUDO_NOTES * (1 - share))
    effect = np.abs(np.log(odds * (1 - share) / share)) + LEAST_EFFECT
    rarity = 1 + np.log(total / np.maximum(b, 1))
    belief = 1 - HALF_EVIDENCE / (evidence + HALF_EVIDENCE)
    return rarity * np.sqrt(effect * belief / PENALTY)


def repetition_statistics(
    counts: sparse.csr_array, lengths: np.ndarray, truth: np.ndarray, weighting: Weighting
) -> np.ndarray:
    """The score test of each term's value: a common term may tell more by how often it recurs."""
    slopes, sums, squares = np.zeros((3, counts.shape[1]))
    for rows, chunk in row_chunks(counts):
        values, ones = weighting.values(chunk, lengths[rows]).T, np.ones(chunk.shape[0])
        slopes += values @ (truth[rows] - truth.mean())
        sums += values @ ones
        values.data **= 2
        squares += values @ ones
    return slopes**2 / (truth.var() * (squares - sums**2 / len(truth)) + 1)
