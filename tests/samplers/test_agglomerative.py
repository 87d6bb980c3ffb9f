from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from sigterms import AgglomerativeOverSampler, ClusterResampler, SigtermsError
from sigterms.samplers import agglomerative

# Both linkages join 0 and 2 first. Then 5 is 3 from the nearer of them and 5 from the farther,
# and 4 from 9: single linkage adds it to the pair, and complete linkage pairs it with 9.
X = np.array([0, 2, 5, 9, *range(100, 120)])[:, None]
Y = np.repeat([1, 0], [4, 20])


@pytest.mark.parametrize(
    ("linkages", "expected"),
    [
        (["single"], [1, 7 / 3, 4]),
        (["complete"], [1, 7, 4]),
        (["single", "complete"], [1, 7 / 3, 4, 7]),
    ],
)
def test_centroids_worked_out_by_hand(linkages, expected):
    cases, labels = AgglomerativeOverSampler(linkages=linkages).fit_resample(X, Y)
    assert cases.ravel().tolist() == [*X.ravel(), *expected]
    assert labels.tolist() == [*Y, *[1] * len(expected)]


def test_the_combination_meets_at_the_enlarged_size():
    cases, labels = ClusterResampler(random_state=0).fit_resample(X, Y)
    assert cases[labels == 1].ravel().tolist() == [0, 2, 5, 9, 1, 7 / 3, 4, 7]
    assert np.count_nonzero(labels == 0) == 8


def slow_clusters(cases, reach):
    clusters = [(row,) for row in range(len(cases))]
    while len(clusters) > 1:
        one, two = min(
            combinations(clusters, 2),
            key=lambda pair: reach(cdist(cases[list(pair[0])], cases[list(pair[1])])),
        )
        clusters = [*(set(clusters) - {one, two}), tuple(sorted(one + two))]
        yield clusters[-1]


@given(size=st.integers(2, 12), seed=st.integers(0, 999))
def test_against_merging_one_pair_at_a_time(size, seed):
    cases = np.random.default_rng(seed).normal(size=(size, 3))
    clusters = {*slow_clusters(cases, np.min), *slow_clusters(cases, np.max)}
    expected = sorted(cases[list(rows)].mean(axis=0).tolist() for rows in clusters)
    np.testing.assert_allclose(sorted(agglomerative.centroids(cases).tolist()), expected)


@pytest.mark.parametrize("strategy", ["auto", {1: 50}, {0: 50, 1: 50}])
def test_the_majority_is_never_overshot(strategy):
    sampler = AgglomerativeOverSampler(sampling_strategy=strategy, random_state=0)
    cases, labels = sampler.fit_resample(X[:10], Y[:10])
    assert np.bincount(labels).tolist() == [6, 6]
    assert set(cases[10:].ravel()) < {1, 7 / 3, 4, 7}


def test_refusals(monkeypatch):
    with pytest.raises(SigtermsError, match="linkages"):
        AgglomerativeOverSampler(linkages=["ward"]).fit_resample(X, Y)
    monkeypatch.setattr(agglomerative, "MAX_CASES", 3)
    with pytest.raises(SigtermsError, match="at most 3 cases"):
        AgglomerativeOverSampler().fit_resample(X, Y)
