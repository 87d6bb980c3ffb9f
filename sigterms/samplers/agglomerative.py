"""Oversampling by the centroids of agglomerative hierarchical clustering."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from imblearn.over_sampling.base import BaseOverSampler
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import check_random_state

from sigterms.errors import SigtermsError
from sigterms.samplers.base import (
    CentroidSampler,
    Matrix,
    assemble,
    cases_of,
    chunks,
    divide_rows,
    stack,
)

LINKAGES = ("single", "complete")
MAX_CASES = 30_000
"""The largest class that is clustered. Its distances, which SciPy copies, take 7 GB."""


class AgglomerativeOverSampler(CentroidSampler, BaseOverSampler):
    """Add to each smaller class the centroid of every cluster in its dendrograms.

    A cluster that both dendrograms hold counts once, so ``m`` cases gain fewer than ``2(m - 1)``
    and may remain the minority. Time and memory grow with ``m`` squared.

    Parameters
    ----------
    sampling_strategy : str, float, dict or callable, default="auto"
        As in imbalanced-learn, but a ceiling. No class ever outgrows the largest.
    random_state : int, RandomState or None, default=None
        Seeds the choice among the centroids, where there is no room for all.
    linkages : sequence of {"single", "complete"}, default=("single", "complete")
        One dendrogram is built for each, on Euclidean distances.

    References
    ----------
    Cohen, Hilario, Sax and Hugonnet, "Data Imbalance in Surveillance of Nosocomial Infections",
    ISMDA 2003.

    Examples
    --------
    >>> X, y = [[0], [1], [5]] + [[9]] * 6, ["yes"] * 3 + ["no"] * 6
    >>> X, y = AgglomerativeOverSampler().fit_resample(X, y)
    >>> X[9:], y[9:]
    ([[0.5], [2.0]], ['yes', 'yes'])
    """

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        linkages: Sequence[str] = LINKAGES,
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy, random_state=random_state)
        self.linkages = linkages

    def _fit_resample(self, X: Matrix, y: np.ndarray, **params: Any) -> tuple[Matrix, np.ndarray]:
        random = check_random_state(self.random_state)
        sizes = Counter(y)
        added = {
            label: at_most(centroids(cases_of(X, y == label), self.linkages), room, random)
            for label, asked in self.sampling_strategy_.items()
            if (room := min(asked, max(sizes.values()) - sizes[label])) > 0
        }
        return assemble(X, y, added, {})


def centroids(cases: Matrix, linkages: Sequence[str] = LINKAGES) -> Matrix:
    """The mean of each distinct cluster of two or more cases, dendrogram by dendrogram."""
    if not len(linkages) or not set(linkages) <= set(LINKAGES):
        raise SigtermsError(f"linkages must list one or both of {LINKAGES}, not {linkages!r}.")
    size = cases.shape[0]
    if size > MAX_CASES:
        raise SigtermsError(
            f"Hierarchical clustering takes at most {MAX_CASES:,} cases of a class, and this has "
            f"{size:,}. Use a sample of them, or another sampler."
        )
    if size < 2:
        return cases[:0]
    distances = _squared_distances(cases)  # Squaring changes neither linkage's merges.
    first, *others = (hierarchy.linkage(distances, name) for name in dict.fromkeys(linkages))
    del distances
    parts = [_merged_means(cases, tree)[~_shared(tree, first)] for tree in others]
    return stack([_merged_means(cases, first), *parts])


def at_most(cases: Matrix, room: int, random: np.random.RandomState) -> Matrix:
    """All the cases if they fit, or else a random choice, so that every level has its share."""
    if cases.shape[0] <= room:
        return cases
    return cases[np.sort(random.choice(cases.shape[0], room, replace=False))]


def _squared_distances(cases: Matrix) -> np.ndarray:
    """Between all pairs, in SciPy's condensed order."""
    if not sparse.issparse(cases):
        return pdist(cases, "sqeuclidean")
    size = cases.shape[0]
    parts = []
    for rows in chunks(size, size):
        block = euclidean_distances(cases[rows], cases[rows.start :], squared=True)
        parts.append(block[np.triu(np.ones(block.shape, bool), 1)])
    return np.concatenate(parts)


def _merged_means(cases: Matrix, tree: np.ndarray) -> Matrix:
    sums = [cases[row : row + 1] for row in range(cases.shape[0])]
    for left, right in tree[:, :2].astype(int):
        sums.append(sums[left] + sums[right])
    return divide_rows(stack(sums[cases.shape[0] :]), tree[:, 3])


def _shared(tree: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Which clusters of ``tree`` are also in ``other``.

    In the order of its own leaves each cluster of ``other`` is an unbroken run, so its first
    place, last place and size name it.
    """
    places = np.argsort(hierarchy.leaves_list(other)).tolist()
    known = set(_spans(other, places))
    return np.array([span in known for span in _spans(tree, places)])


def _spans(tree: np.ndarray, places: list[int]) -> list[tuple[int, int, int]]:
    spans = [(place, place, 1) for place in places]
    for left, right, _, size in tree.tolist():
        one, two = spans[int(left)], spans[int(right)]
        spans.append((min(one[0], two[0]), max(one[1], two[1]), int(size)))
    return spans[len(places) :]
