"""Which terms may be shown without pointing at a patient."""

import numpy as np
from scipy import sparse

from sigterms.corpus.base import presence

FEWEST_PATIENTS = 3


def by_group(counts: sparse.csr_array, groups: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """For each group and term, the total weight of the group's notes that have the term."""
    where = groups.astype(np.int32), np.arange(len(groups), dtype=np.int32)
    members = sparse.csr_array((weights, where), (groups.max(initial=0) + 1, len(groups)))
    return members @ presence(counts)


def is_shared(counts: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    """Which terms three patients or more have, with no one supplying over half of the notes."""
    notes = by_group(counts, groups, np.ones(len(groups), np.int32))
    most = np.zeros(counts.shape[1], np.int32)
    np.maximum.at(most, notes.indices, notes.data)
    patients = np.bincount(notes.indices, minlength=len(most))
    return (patients >= FEWEST_PATIENTS) & (2 * most <= notes.sum(axis=0))
