import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances_argmin_min

from sigterms import KMeansUnderSampler
from sigterms.samplers.kmeans import prototypes


@pytest.mark.parametrize("offset", [0, 10**12])
def test_centroids_worked_out_by_hand(offset):
    X = offset + np.array([[0, 0], [1, 0], [50, 50], [50, 51], [50, 55], [7, 7], [8, 8]])
    cases, labels = KMeansUnderSampler(random_state=0).fit_resample(X, [0] * 5 + [1] * 2)
    assert labels == [1, 1, 0, 0]
    assert sorted((cases - offset).tolist()) == [[0.5, 0], [7, 7], [8, 8], [50, 52]]


@pytest.mark.parametrize(
    "cases",
    [
        np.random.default_rng(0).normal(size=(3000, 10)),
        np.random.default_rng(0).lognormal(size=(3000, 4)),
        np.random.default_rng(0).poisson([1, 3, 40], size=(3000, 3)).astype(float),
        make_blobs(3000, centers=60, cluster_std=0.1, random_state=0)[0],
    ],
    ids=["normal", "skewed", "counts", "blobs"],
)
def test_inertia_is_within_5_percent_of_scikit_learns(cases):
    centres = prototypes(cases, 300, np.random.RandomState(0))
    inertia = (pairwise_distances_argmin_min(cases, centres)[1] ** 2).sum()
    assert inertia < 1.05 * KMeans(300, random_state=0).fit(cases).inertia_


def test_with_few_distinct_cases_the_prototypes_keep_their_proportions():
    cases = np.repeat([[0.1, 0.7], [0.3, 1.9], [5.3, 0.2]], [1600, 399, 1], axis=0)
    centres = prototypes(cases, 400, np.random.RandomState(0))
    found, repeats = np.unique(centres.round(9), axis=0, return_counts=True)
    np.testing.assert_allclose(found, np.unique(cases, axis=0))
    assert repeats == pytest.approx([320, 80, 1], rel=0.25)


def test_a_sampling_strategy_sets_the_sizes():
    X, y = make_blobs([50, 30, 10], random_state=0)
    sampler = KMeansUnderSampler(sampling_strategy={0: 20}, random_state=0)
    assert np.bincount(sampler.fit_resample(X, y)[1]).tolist() == [20, 30, 10]
