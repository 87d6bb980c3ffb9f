import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from sigterms.corpus.splitting import assign_folds, choose_test_rows, link_clusters


@given(
    st.lists(st.integers(5, 60), min_size=2, max_size=5),
    st.sampled_from([0.2, 0.25, 0.3, 0.5]),
    st.integers(0, 1000),
)
def test_independent_notes_are_split_as_scikit_learn_splits_them(sizes, share, seed):
    labels = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    rows = np.arange(len(labels))
    _, expected = train_test_split(rows, test_size=share, random_state=seed, stratify=labels)
    assert set(rows[choose_test_rows(labels, rows, share, seed)]) == set(expected)


@pytest.mark.parametrize("seed", range(10))
def test_clusters_stay_whole_and_parts_keep_the_prevalence(seed):
    random = np.random.default_rng(seed)
    clusters = np.unique(random.integers(1500, size=4000), return_inverse=True)[1]
    labels = (random.random(4000) < 0.03 + 0.2 * (clusters % 5 == 0)).astype(int)
    is_test, folds = (
        choose_test_rows(labels, clusters, 0.2, seed),
        assign_folds(labels, clusters, 5, seed),
    )
    for parts in is_test, folds:
        assert len(set(zip(clusters, parts, strict=True))) == len(set(clusters))
    for label in 0, 1:
        assert is_test[labels == label].mean() == pytest.approx(0.2, abs=0.015)
        assert np.bincount(folds[labels == label]) / (labels == label).sum() == pytest.approx(
            0.2, abs=0.02
        )


@given(st.lists(st.integers(1, 30), min_size=5, max_size=8), st.integers(0, 100))
def test_every_fold_gets_a_class_that_has_enough_clusters(sizes, seed):
    clusters = np.append(np.repeat(np.arange(len(sizes)), sizes), len(sizes) + np.arange(50))
    labels = (clusters < len(sizes)).astype(int)
    assert set(assign_folds(labels, clusters, 5, seed)[labels == 1]) == set(range(5))


def test_a_repeated_text_joins_two_groups():
    groups, contents = np.array([0, 0, 1, 1, 2, 3]), np.array([10, 11, 11, 12, 12, 13])
    assert link_clusters(groups, contents, np.zeros(6, bool)).tolist() == [0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(("repeats", "size", "linked"), [(19, 100, 1), (20, 100, 0), (20, 2000, 1)])
def test_boilerplate_links_nothing(repeats, size, linked):
    contents = np.maximum(np.arange(size), repeats - 1)
    clusters = link_clusters(None, contents, np.zeros(size, bool))
    assert len(set(clusters[:repeats])) == (1 if linked else repeats)


def test_empty_texts_link_nothing():
    assert link_clusters(None, np.zeros(3), np.ones(3, bool)).tolist() == [0, 1, 2]
