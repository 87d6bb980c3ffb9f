"""What holds for all three samplers."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline
from imblearn.utils.estimator_checks import estimator_checks_generator
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.utils import estimator_checks

from sigterms import AgglomerativeOverSampler, ClusterResampler, KMeansUnderSampler

CLASSES = [KMeansUnderSampler, AgglomerativeOverSampler, ClusterResampler]
each_sampler = pytest.mark.parametrize("sampler", CLASSES)


def counts(sizes=(60, 9), width=5, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return random.poisson(1.0, (len(y), width)), y


@each_sampler
def test_imbalanced_learns_checks(sampler):
    checks = list(estimator_checks_generator(sampler(random_state=0)))
    assert len(checks) > 10
    for estimator, check in checks:
        check(estimator)


@each_sampler
def test_scikit_learns_checks(sampler):
    results = estimator_checks.check_estimator(sampler(random_state=0), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 20


@each_sampler
@given(sizes=st.lists(st.integers(1, 25), min_size=2, max_size=4), seed=st.integers(0, 99))
def test_every_case_is_a_mean_of_cases_of_its_own_class(sampler, sizes, seed):
    features, y = counts(sizes, seed=seed)
    # Each case has a column of its own, which shows its part in every centroid.
    X = np.hstack([features, np.eye(len(y), dtype=int)])
    new_X, new_y = sampler(random_state=seed).fit_resample(X, y)
    for case, label in zip(new_X, new_y, strict=True):
        members = case[features.shape[1] :] > 0
        assert set(y[members]) == {label}
        np.testing.assert_allclose(case, X[members].mean(axis=0))
    new_sizes = np.bincount(new_y)
    assert new_sizes.max() <= max(sizes)
    if sampler is not AgglomerativeOverSampler:
        assert len(set(new_sizes)) == 1
    assert len(np.unique(new_X, axis=0)) == len(new_X)


@each_sampler
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csr_array, sparse.csc_array])
def test_sparse_integers_give_the_dense_centroids(sampler, form):
    X, y = counts()
    expected, _ = sampler(random_state=0).fit_resample(X.astype(float), y)
    result, _ = sampler(random_state=0).fit_resample(form(X), y)
    assert type(result) is form
    np.testing.assert_array_equal(result.toarray(), expected)
    assert (expected % 1).any()


@each_sampler
def test_a_wide_sparse_matrix_is_never_made_dense(sampler):
    X, y = make_classification(300, n_features=8, weights=[0.9], random_state=0)
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((300, 10**6))], format="csr")
    result, _ = sampler(random_state=0).fit_resample(wide, y)
    assert result.nnz == 8 * result.shape[0]
    expected, _ = sampler(random_state=0).fit_resample(X, y)
    np.testing.assert_allclose(result[:, :8].toarray(), expected)


@each_sampler
@pytest.mark.parametrize("kind", [int, bool, "Int64", pd.SparseDtype(int, 0)], ids=str)
def test_a_frame_of_integers_keeps_its_fractions_and_names(sampler, kind):
    X, y = counts()
    X = np.minimum(X, 1)
    frame = pd.DataFrame(X, columns=list("abcde"), index=np.arange(len(y))[::-1]).astype(kind)
    labels = pd.Series(np.array(["no", "yes"])[y], name="sick", dtype="category")
    result, new_labels = sampler(random_state=0).fit_resample(frame, labels)
    expected, new_y = sampler(random_state=0).fit_resample(X, y)
    np.testing.assert_array_equal(result.to_numpy(float), expected)
    assert list(result) == list("abcde")
    assert (new_labels.name, new_labels.dtype) == ("sick", labels.dtype)
    assert list(new_labels == "yes") == list(new_y == 1)


@each_sampler
@pytest.mark.parametrize(
    "names", [np.array([False, True]), np.array(["no", "yes"], object), np.array([-1.0, 7.0])]
)
def test_labels_of_any_type(sampler, names):
    X, y = counts()
    result = sampler(random_state=0).fit_resample(X, names[y])[1]
    assert result.dtype == names.dtype
    assert list(result) == list(names[sampler(random_state=0).fit_resample(X, y)[1]])


@each_sampler
def test_a_seed_repeats_and_the_input_is_untouched(sampler):
    X, y = make_classification(200, weights=[0.6], random_state=0)
    before = X.copy()
    one, same, other = (sampler(random_state=seed).fit_resample(X, y)[0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(one, same)
    np.testing.assert_array_equal(X, before)
    assert not np.array_equal(one, other)


@each_sampler
def test_identical_cases(sampler):
    X, y = np.ones((40, 2)), np.repeat([0, 1], [33, 7])
    result, labels = sampler(random_state=0).fit_resample(X, y)
    assert (result == 1).all()
    assert Counter(labels)[1] >= 7


@each_sampler
def test_in_a_pipeline_recall_rises(sampler):
    X, y = make_classification(600, weights=[0.92], class_sep=0.5, random_state=0)
    plain = cross_val_score(LogisticRegression(), X, y, scoring="recall")
    pipeline = make_pipeline(sampler(random_state=0), LogisticRegression())
    assert cross_val_score(pipeline, X, y, scoring="recall").mean() > plain.mean()
