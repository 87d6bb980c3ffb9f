"""Undersampling by K-means prototypes.

With one cluster for every few cases, scikit-learn's ``KMeans`` spends most of its time choosing
centres one by one, and holds them dense. Here they are chosen in batches, Lloyd's steps look only
at the centres that moved, and sparse cases have sparse centres.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from imblearn.under_sampling.base import BaseUnderSampler
from scipy import sparse
from sklearn.utils import check_random_state

from sigterms.parallel import ordered_map
from sigterms.samplers.base import (
    THREAD_POOLS,
    CentroidSampler,
    Matrix,
    assemble,
    cases_of,
    chunks,
    dense,
    divide_rows,
)

R = TypeVar("R")

TRIALS = 3
"""Candidates that are tried for each initial centre."""
GROWTH = 0.1
"""The size of a batch of initial centres, as a share of those already chosen."""
TOLERANCE = 1e-3
"""Lloyd's steps end when one lowers the inertia by less than this share."""
MAX_STEPS = 100
ROUNDING = 1e-14
"""A squared distance below this share of the case's squared norm is rounding error."""


class KMeansUnderSampler(CentroidSampler, BaseUnderSampler):
    """Replace each larger class by the centroids of its K-means clusters.

    Parameters
    ----------
    sampling_strategy : str, float, dict or callable, default="auto"
        As in imbalanced-learn. By default every class is brought down to the smallest one's size.
    random_state : int, RandomState or None, default=None
        Seeds the initial centres.

    References
    ----------
    Cohen, Hilario, Sax and Hugonnet, "Data Imbalance in Surveillance of Nosocomial Infections",
    ISMDA 2003.

    Examples
    --------
    >>> X, y = [[0], [1], [10], [11], [4], [6]], ["no"] * 4 + ["yes"] * 2
    >>> X, y = KMeansUnderSampler(random_state=0).fit_resample(X, y)
    >>> sorted(zip(y, X))
    [('no', [0.5]), ('no', [10.5]), ('yes', [4.0]), ('yes', [6.0])]
    """

    def _fit_resample(self, X: Matrix, y: np.ndarray, **params: Any) -> tuple[Matrix, np.ndarray]:
        random = check_random_state(self.random_state)
        replaced = {
            label: prototypes(cases_of(X, y == label), size, random)
            for label, size in self.sampling_strategy_.items()
            if size < np.count_nonzero(y == label)
        }
        return assemble(X, y, {}, replaced)


def prototypes(cases: Matrix, size: int, random: np.random.RandomState) -> Matrix:
    """The means of ``size`` clusters that share out the cases, none of them empty."""
    if size == 0:
        return cases[:0]
    cases = cases[random.permutation(cases.shape[0])]  # Or ties would follow the file's order.
    # Distances from dot products lose their digits far from the origin.
    points = cases if sparse.issparse(cases) else cases - cases.mean(axis=0)
    with THREAD_POOLS.limit(limits=1, user_api="blas"):  # Its threads slow such small products.
        return _means(cases, _cluster(points, size, random), size)


def _cluster(points: Matrix, size: int, random: np.random.RandomState) -> np.ndarray:
    lifted = _lift(points)
    clusters, distances = _seed(points, lifted, size, random)
    _fill_empty(clusters, distances, size)
    moved, inertia = np.arange(size), np.inf
    for _ in range(MAX_STEPS):
        if not len(moved) or distances.sum() >= inertia * (1 - TOLERANCE):
            break
        before, inertia = clusters.copy(), distances.sum()
        centres = _means(points, clusters, size)
        adrift = np.isin(clusters, moved)
        distances[adrift] = np.inf
        _approach(lifted, np.flatnonzero(adrift), centres, np.arange(size), clusters, distances)
        # A case whose centre stood still can only be won by one that moved.
        _approach(lifted, np.flatnonzero(~adrift), centres[moved], moved, clusters, distances)
        _fill_empty(clusters, distances, size)
        changed = clusters != before
        moved = np.union1d(clusters[changed], before[changed])
    return clusters


def _seed(
    points: Matrix, lifted: Matrix, size: int, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Greedy k-means++, a batch at a time: each case's nearest centre, and its squared distance."""
    everyone = np.arange(points.shape[0])
    clusters, distances = np.zeros_like(everyone), np.full(len(everyone), np.inf)
    batch, chosen = random.randint(len(everyone), size=1), 0
    while True:
        numbers = chosen + np.arange(len(batch))
        _approach(lifted, everyone, points[batch], numbers, clusters, distances)
        chosen += len(batch)
        if chosen == size or not distances.any():
            return clusters, distances
        wanted = min(1 + int(GROWTH * chosen), size - chosen)
        candidates = _draw(distances, TRIALS * wanted, random)
        batch = _rank(points[candidates], lifted, candidates, distances)[:wanted]


def _draw(distances: np.ndarray, count: int, random: np.random.RandomState) -> np.ndarray:
    """Up to ``count`` cases, in proportion to their distances: the winners of a random race."""
    speeds = distances / random.standard_exponential(len(distances))
    loser = max(len(speeds) - count - 1, 0)
    return np.flatnonzero(speeds > np.partition(speeds, loser)[loser])


def _rank(
    centres: Matrix, lifted: Matrix, candidates: np.ndarray, distances: np.ndarray
) -> np.ndarray:
    """Candidates by the inertia that each would leave, less those that a better one would win."""

    def inertia(rows: slice, block: np.ndarray) -> np.ndarray:
        return np.minimum(block, distances[rows, None], out=block).sum(axis=0)

    order = np.argsort(sum(_reduce(inertia, lifted, centres)), kind="stable")
    ranked = candidates[order]

    def is_won(rows: slice, block: np.ndarray) -> Any:
        return np.tril(block < distances[ranked[rows], None], rows.start - 1).any(axis=1)

    return ranked[~np.concatenate(list(_reduce(is_won, lifted[ranked], centres[order])))]


def _lift(points: Matrix, partner: bool = False) -> Matrix:
    """Rows ``(x, |x|^2, 1)``, whose product with partners ``(-2c, 1, |c|^2)`` is ``|x - c|^2``."""
    tail = np.column_stack([(points * points).sum(axis=1), np.ones(points.shape[0])])
    if partner:
        points, tail = -2 * points, tail[:, ::-1]
    if sparse.issparse(points):
        return sparse.hstack([points, sparse.csr_array(tail)], format="csr")
    return np.hstack([points, tail])


def _reduce(work: Callable[[slice, np.ndarray], R], lifted: Matrix, centres: Matrix) -> Iterator[R]:
    """Apply ``work`` to each run of cases and their squared distances to the centres."""
    partners = _lift(centres, partner=True).T
    partners = partners.tocsr() if sparse.issparse(partners) else partners
    runs = chunks(lifted.shape[0], centres.shape[0])
    return ordered_map(lambda rows: work(rows, dense(lifted[rows] @ partners)), runs)


def _approach(
    lifted: Matrix,
    members: np.ndarray,
    centres: Matrix,
    numbers: np.ndarray,
    clusters: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Move each of ``members`` to the nearest of ``centres``, if that is nearer than its own."""
    if not len(members):
        return
    chosen = lifted if len(members) == lifted.shape[0] else lifted[members]

    def closest(rows: slice, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nearest = block.argmin(axis=1)
        return nearest, block[np.arange(len(block)), nearest]

    nearest, least = map(np.concatenate, zip(*_reduce(closest, chosen, centres), strict=True))
    least[least < ROUNDING * dense(chosen[:, -2:-1]).ravel()] = 0
    nearer = least < distances[members]
    clusters[members[nearer]], distances[members[nearer]] = numbers[nearest[nearer]], least[nearer]


def _fill_empty(clusters: np.ndarray, distances: np.ndarray, size: int) -> None:
    """Give each empty cluster one of the worst-placed cases, leaving every other cluster one."""
    empty = np.flatnonzero(np.bincount(clusters, minlength=size) == 0)
    if len(empty):
        order = np.argsort(distances, kind="stable")
        spare = np.delete(order, np.unique(clusters[order], return_index=True)[1])[-len(empty) :]
        clusters[spare], distances[spare] = empty, 0


def _means(cases: Matrix, clusters: np.ndarray, size: int) -> Matrix:
    where = clusters, np.arange(len(clusters))
    members = sparse.csr_array((np.ones(len(clusters)), where), shape=(size, len(clusters)))
    return divide_rows(members @ cases, np.bincount(clusters, minlength=size))
