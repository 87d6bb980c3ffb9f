import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sigterms.models.linear import LinearModel
from sigterms.models.weighting import Weighting


def test_a_score_worked_by_hand():
    model = LinearModel(
        np.arange(2), np.array([2.0, -1.0]), 0.5, Weighting(average_length=10), None, 4
    )
    counts = sparse.csr_array(np.array([[3, 1], [0, 0]]))
    assert model.scores(counts, np.array([30, 0])).tolist() == [6 - 1 + 0.5 + 2, 0.5 - 4]


@given(
    st.integers(0, 10**6),
    st.sampled_from(["count", "log", "bm25"]),
    st.sampled_from(["none", "l1", "l2"]),
    st.integers(0, 6),
)
def test_the_parts_add_up_to_a_score_that_ignores_other_notes(seed, frequency, norm, terms):
    random = np.random.default_rng(seed)
    counts = sparse.csr_array(random.poisson(0.6, (12, terms)))
    lengths = counts.sum(axis=1) + random.integers(3, size=12)
    weighting, scales = Weighting(frequency, norm, average_length=5), random.random(terms)
    model = LinearModel(np.arange(terms), random.normal(size=terms), -2.0, weighting, scales, 0.7)
    scores, parts = model.scores(counts, lengths), model.contributions(counts, lengths)
    total = parts.sum(axis=1) + model.length_contributions(lengths) + model.intercept
    assert total == pytest.approx(scores, abs=1e-12)
    assert np.array_equal(parts.toarray() != 0, counts.toarray() != 0)
    assert model.scores(counts[[3]], lengths[[3]]) == scores[3]
