"""Stratified splits and folds that never part a group, or notes with the same text."""

import math

import numpy as np

BOILERPLATE_SHARE = 0.01
BOILERPLATE_COUNT = 20


def link_clusters(groups: np.ndarray | None, contents: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """Number the sets of rows that a group or equal ``contents`` join, in order of appearance.

    Empty rows link nothing, and nor does boilerplate: over 1% of the rows, and at least 20.
    """
    size = len(contents)
    _, first, codes, repeats = np.unique(
        contents, return_index=True, return_inverse=True, return_counts=True
    )
    boilerplate = (repeats > BOILERPLATE_SHARE * size) & (repeats >= BOILERPLATE_COUNT)
    rows = np.arange(size)
    twins = np.where(empty | boilerplate[codes], rows, first[codes])
    if groups is None:
        return number_in_order(twins)
    linked = groups[twins] != groups
    if not linked.any():
        return number_in_order(groups)
    from scipy.sparse import coo_array, csgraph  # Slow to import, and seldom needed.

    edges = groups[linked], groups[twins][linked]
    graph = coo_array((np.ones(linked.sum(), bool), edges), shape=(groups.max() + 1,) * 2)
    return number_in_order(csgraph.connected_components(graph, directed=False)[1][groups])


def join_copies(linked: np.ndarray, contents: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """``link_clusters``, with the copies of each boilerplate text as a cluster of their own.

    They are one piece of evidence. To join their patients too could leave one cluster in all.
    """
    _, first, codes = np.unique(contents, return_index=True, return_inverse=True)
    parted = np.isin(codes, codes[(linked != linked[first][codes]) & ~empty])
    return number_in_order(np.where(parted, -1 - codes, linked)) if parted.any() else linked


def number_in_order(values: np.ndarray) -> np.ndarray:
    """Replace values by 0, 1, 2... as each first appears."""
    _, first, codes = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first)).astype(np.int32)[codes]


def choose_test_rows(
    labels: np.ndarray, clusters: np.ndarray, test_size: float, seed: int
) -> np.ndarray:
    """A mask of the test rows. Where every row is its own cluster it is scikit-learn's split."""
    if clusters.max() + 1 == len(clusters):
        return _shuffle_split(labels, test_size, seed)
    return _deal(labels, clusters, np.array([1 - test_size, test_size]), seed) == 1


def assign_folds(labels: np.ndarray, clusters: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold. A class in fewer clusters than ``folds`` is missing from some."""
    return _deal(labels, number_in_order(clusters), np.full(folds, 1 / folds), seed)


def clusters_per_class(labels: np.ndarray, clusters: np.ndarray, classes: int) -> np.ndarray:
    """In how many clusters each class appears: the most parts that it can be spread over."""
    pairs = np.sort(clusters.astype(np.int64) * classes + labels)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % classes, minlength=classes)


def _shuffle_split(labels: np.ndarray, test_size: float, seed: int) -> np.ndarray:
    """The rows of ``train_test_split(stratify=labels)``, whose import outlasts a small index."""
    random = np.random.RandomState(seed)
    sizes = np.bincount(labels)
    train_size = len(labels) - math.ceil(test_size * len(labels))
    in_train = _apportion(sizes, train_size, random)
    is_test = np.zeros(len(labels), bool)
    members = np.split(np.argsort(labels, kind="stable"), sizes.cumsum()[:-1])
    for rows, kept in zip(members, in_train, strict=True):
        is_test[rows[random.permutation(len(rows))[kept:]]] = True
    return is_test


def _apportion(sizes: np.ndarray, seats: int, random: np.random.RandomState) -> np.ndarray:
    """Share out ``seats`` by largest remainder, drawing at random among equal remainders."""
    quotas = sizes / sizes.sum() * seats
    given = np.floor(quotas).astype(int)
    remainders = quotas - given
    for remainder in np.unique(remainders)[::-1]:
        if given.sum() == seats:
            break
        tied = np.flatnonzero(remainders == remainder)
        given[random.choice(tied, min(len(tied), seats - given.sum()), replace=False)] += 1
    return given


def _deal(labels: np.ndarray, clusters: np.ndarray, shares: np.ndarray, seed: int) -> np.ndarray:
    """Deal whole clusters to parts, so that each part gets its share of each class.

    Classes are dealt from the rarest up. The clusters of a class that have no part yet are shuffled
    and cut where the parts' remaining needs are met, so a cluster's size does not decide its part.
    """
    random = np.random.RandomState(seed)
    part_of = np.full(clusters.max() + 1, -1)
    sizes = np.bincount(labels)
    for label in np.argsort(sizes, kind="stable"):
        members, weights = np.unique(clusters[labels == label], return_counts=True)
        dealt = part_of[members] >= 0
        held = np.bincount(part_of[members[dealt]], weights[dealt], minlength=len(shares))
        order = random.permutation(np.flatnonzero(~dealt))
        if not len(order):
            continue
        members, weights = members[order], weights[order]
        needs = np.maximum(shares * sizes[label] - held, 0)
        cuts = needs.cumsum()[:-1] / needs.sum() * weights.sum()
        parts = np.searchsorted(cuts, weights.cumsum() - weights / 2)
        for bare in np.flatnonzero(held + np.bincount(parts, minlength=len(shares)) == 0):
            spare = np.bincount(parts, minlength=len(shares)) + (held > 0)
            if spare.max() > 1:  # A part without the class takes the smallest spare cluster.
                offered = np.flatnonzero(parts == spare.argmax())
                parts[offered[weights[offered].argmin()]] = bare
        part_of[members] = parts
    return part_of[clusters]
