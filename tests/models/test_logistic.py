import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from sigterms import parallel
from sigterms.models import design
from sigterms.models.design import Design, scatter_matrix
from sigterms.models.logistic import fit_logistic, log_losses, sigmoid


def problem(seed, notes=300, terms=20):
    random = np.random.default_rng(seed)
    counts = random.poisson(8 / np.arange(1, terms + 1) ** 1.2, (notes, terms)).astype(np.uint16)
    scores = counts @ random.normal(0, 0.4, terms)
    truth = random.random(notes) < expit(scores - scores.mean() - 2)
    truth[:2] = True, False
    return sparse.csr_array(counts), truth


def oracle(values, truth, balanced=False, C=1.0, **options):
    weight = "balanced" if balanced else None
    model = LogisticRegression(C=C, class_weight=weight, solver="newton-cholesky", tol=1e-12)
    model.fit(values.astype(float), truth, **options)
    return model.coef_[0], model.intercept_[0]


def assert_same(ours, theirs):
    assert np.append(*ours) == pytest.approx(np.append(*theirs), abs=1e-3)


@given(
    st.integers(0, 10**6),
    st.sampled_from([(300, 20), (40, 100), (1000, 1)]),
    st.booleans(),
    st.sampled_from([0.01, 1, 10]),
)
def test_the_optimum_is_scikit_learns(seed, shape, balanced, C):
    counts, truth = problem(seed, *shape)
    assert_same(
        fit_logistic(counts, truth, balanced=balanced, C=C), oracle(counts, truth, balanced, C)
    )


def test_a_probability_counts_as_a_share_of_a_note_in_each_class():
    counts, _ = problem(0)
    risks = np.random.default_rng(1).random(300) ** 3
    twice, sides = sparse.vstack([counts, counts]), np.repeat([1, 0], 300)
    expected = oracle(twice, sides, sample_weight=np.append(risks, 1 - risks))
    assert_same(fit_logistic(counts, risks, balanced=False), expected)


@pytest.mark.parametrize("kind", ["separable", "constant", "empty", "repeated", "enormous"])
def test_awkward_columns(kind):
    counts, truth = problem(2)
    values = counts.toarray().astype(float)
    values[:, 5] = {
        "separable": 50.0 * truth,
        "constant": 7.0,
        "empty": 0.0,
        "repeated": values[:, 0],
        "enormous": 60_000.0 * (np.arange(300) == 1),
    }[kind]
    assert_same(fit_logistic(values, truth, balanced=True), oracle(values, truth, True))


def test_a_start_far_from_the_optimum_reaches_it():
    counts, truth = problem(3)
    fitted = fit_logistic(counts, truth, balanced=False, start=(np.full(20, 5.0), -30.0))
    assert_same(fitted, oracle(counts, truth))


def test_no_columns_give_the_odds_and_one_class_stays_finite():
    counts, truth = problem(4)
    weights, intercept = fit_logistic(counts[:, :0], truth, balanced=False)
    assert (len(weights), expit(intercept)) == (0, pytest.approx(truth.mean()))
    weights, intercept = fit_logistic(counts, np.zeros(300, bool), balanced=True)
    assert not weights.any()
    assert expit(intercept) == pytest.approx(0.5 / 301)


def test_the_tails_neither_overflow_nor_lose_the_loss():
    scores = np.array([-1e4, -30, 0, 30, 1e4])
    with np.errstate(over="raise"):
        assert sigmoid(scores) == pytest.approx(expit(scores))
        assert log_losses(scores, np.ones(5)) == pytest.approx(np.logaddexp(0, -scores))


def test_chunks_give_one_result_on_any_number_of_cores(monkeypatch):
    counts, truth = problem(5)
    before = counts.copy()
    monkeypatch.setattr(design, "CHUNK_ENTRIES", 100)
    fits = []
    for cores in 1, 3:
        monkeypatch.setattr(parallel, "cores", lambda cores=cores: cores)
        fits.append(fit_logistic(counts, truth, balanced=True))
    assert np.array_equal(np.append(*fits[0]), np.append(*fits[1]))
    assert_same(fits[0], oracle(counts, truth, True))
    assert counts.dtype == before.dtype
    assert not (counts != before).nnz


@pytest.mark.parametrize("density", [0.01, 0.6])
def test_the_designs_products_are_those_of_a_dense_matrix(density, monkeypatch):
    monkeypatch.setattr(design, "CHUNK_ENTRIES", 50)
    monkeypatch.setattr(design, "DENSE_ENTRIES", 2000)
    random = np.random.default_rng(6)
    dense = random.random((200, 80)) * (random.random((200, 80)) < density)
    factors, weights, blocked = random.random(200), random.random(80), Design(dense)
    centred = dense - np.average(dense, axis=0, weights=factors)
    means, spreads = blocked.moments(factors)
    assert spreads == pytest.approx(factors @ centred**2)
    assert blocked.distances(means, weights) == pytest.approx(centred**2 @ weights)
    scatter = scatter_matrix(sparse.csr_array(dense), factors)
    assert scatter == pytest.approx(centred.T * factors @ centred, abs=1e-4)
