"""Notes that belong together: which terms point at one patient, and how much evidence repeats."""

import numpy as np
from scipy import sparse

from sigterms.corpus.base import presence

FEWEST_PATIENTS = 3
MANY_PATIENTS = 10
UNKNOWN = -1


def is_shared(counts: sparse.csr_array, patients: np.ndarray) -> np.ndarray:
    """The privacy rule: three patients or more have the term, and none has over half of its notes.

    Notes of an ``UNKNOWN`` patient add no patient. Unless many known patients have the term, they
    are also taken to be all one person's.
    """
    notes = _by_cluster(counts, patients - UNKNOWN, np.ones(len(patients), np.int32))
    unknown, known = notes[[0]].toarray()[0], notes[1:]
    sharing = np.bincount(known.indices, minlength=len(unknown))
    most = np.where(sharing < MANY_PATIENTS, unknown, 0)
    np.maximum.at(most, known.indices, known.data)
    return (sharing >= FEWEST_PATIENTS) & (2 * most <= notes.sum(axis=0))


def design_effects(
    counts: sparse.csr_array, truth: np.ndarray, clusters: np.ndarray | None
) -> np.ndarray:
    """By what factor, 1 at least, a cluster's notes being alike overstates each term's evidence.

    It is the variance of the term's covariance with the label, summed over clusters, against the
    same summed over notes. A name in ten positive notes of one patient gets about 10.
    """
    if clusters is None or np.bincount(clusters).max() == 1:
        return np.ones(counts.shape[1])
    present, residuals = presence(counts), truth - truth.mean()
    shares = np.bincount(present.indices, minlength=present.shape[1]) / len(truth)
    with_term, totals = _by_cluster(counts, clusters, residuals), np.bincount(clusters, residuals)
    # Each is a sum of squares of (presence - share) * residual, multiplied out to stay sparse.
    squares = np.bincount(with_term.indices, with_term.data**2, minlength=len(shares))
    over_clusters = squares - 2 * shares * (totals @ with_term) + shares**2 * (totals**2).sum()
    over_notes = (1 - 2 * shares) * (residuals**2 @ present) + shares**2 * (residuals**2).sum()
    return np.maximum(over_clusters / np.where(over_notes > 1e-9, over_notes, np.inf), 1)


def _by_cluster(
    counts: sparse.csr_array, clusters: np.ndarray, weights: np.ndarray
) -> sparse.csr_array:
    """For each cluster and term, the total weight of the cluster's notes that have the term."""
    where = clusters.astype(np.int32), np.arange(len(clusters), dtype=np.int32)
    members = sparse.csr_array((weights, where), (clusters.max(initial=0) + 1, len(clusters)))
    return members @ presence(counts)
