"""Agglomerative oversampling, then K-means undersampling, so that the classes meet halfway."""

from collections import Counter
from typing import Any

import numpy as np
from imblearn.over_sampling.base import BaseOverSampler
from sklearn.utils import check_random_state

from sigterms.samplers.agglomerative import at_most, centroids
from sigterms.samplers.base import CentroidSampler, Matrix, assemble, cases_of
from sigterms.samplers.kmeans import prototypes


class ClusterResampler(CentroidSampler, BaseOverSampler):
    """Enlarge the minority with dendrogram centroids, and cluster the majority down to its size.

    With more than two classes, all end at the size of the smallest enlarged one. Each is either
    enlarged or reduced, never both, so that every new case is a mean of real ones.

    Parameters
    ----------
    sampling_strategy : str, float, dict or callable, default="auto"
        How far the classes may grow, as in ``AgglomerativeOverSampler``.
    random_state : int, RandomState or None, default=None
        Seeds both steps.

    References
    ----------
    Cohen, Hilario, Sax and Hugonnet, "Data Imbalance in Surveillance of Nosocomial Infections",
    ISMDA 2003.

    Examples
    --------
    >>> X, y = [[0], [1], [5]] + [[n] for n in range(10, 30)], [1] * 3 + [0] * 20
    >>> ClusterResampler(random_state=0).fit_resample(X, y)[1]
    [1, 1, 1, 1, 1, 0, 0, 0, 0, 0]
    """

    def _fit_resample(self, X: Matrix, y: np.ndarray, **params: Any) -> tuple[Matrix, np.ndarray]:
        random = check_random_state(self.random_state)
        sizes = dict(reversed(Counter(y).most_common()))
        target = min(size + self.sampling_strategy_.get(label, 0) for label, size in sizes.items())
        offered = {}
        for label, size in sizes.items():  # From the smallest up, to cluster no more than is used.
            if size < target:
                offered[label] = centroids(cases_of(X, y == label))
                target = min(target, size + offered[label].shape[0])
        added = {
            label: at_most(offered[label], target - size, random)
            for label, size in sizes.items()
            if size < target
        }
        replaced = {
            label: prototypes(cases_of(X, y == label), target, random)
            for label, size in sizes.items()
            if size > target
        }
        return assemble(X, y, added, replaced)
