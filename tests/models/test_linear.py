import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sigterms.features.base import Inputs
from sigterms.features.length import Length
from sigterms.features.terms import Terms, Weighting
from sigterms.models.linear import LinearModel


def test_a_score_worked_by_hand():
    terms = Terms.unscaled(Weighting(), 2)
    model = LinearModel(np.arange(2), terms, (Length(10),), np.array([2.0, -1, 4]), 0.5)
    inputs = Inputs(sparse.csr_array(np.array([[3, 1], [0, 0]])), np.array([30, 0]))
    assert model.scores(inputs).tolist() == [6 - 1 + 0.5 + 2, 0.5 - 4]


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
    block = Terms(Weighting(frequency, norm, average_length=5), random.random(terms))
    model = LinearModel(np.arange(terms), block, (Length(5),), random.normal(size=terms + 1), -2.0)
    inputs = Inputs(counts, lengths)
    scores, parts = model.scores(inputs), model.term_contributions(inputs)
    total = parts.sum(axis=1) + model.other_contributions(inputs)["(length)"] + model.intercept
    assert total == pytest.approx(scores, abs=1e-11)
    assert np.array_equal(parts.toarray() != 0, counts.toarray() != 0)
    assert model.scores(inputs.take(np.array([3]))) == scores[3]
