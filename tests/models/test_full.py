import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from sigterms.features.base import Inputs
from sigterms.models import full
from sigterms.models.full import fit_full


def notes(effects, seed=0, size=4000):
    random = np.random.default_rng(seed)
    counts = sparse.csr_array(random.poisson(0.05, (size, len(effects))).astype(np.uint8))
    truth = random.random(size) < expit(counts @ effects - 1.5)
    return counts, counts.sum(axis=1).astype(np.int32), truth


@pytest.mark.parametrize(
    ("effects", "gain"),
    [
        pytest.param(np.append(np.tile([1.5, -1.5], 5), np.zeros(1490)), 0.05, id="a few signs"),
        pytest.param(np.tile([0.5, -0.5], 750), -0.02, id="every word"),
    ],
)
def test_it_beats_tfidf_on_a_few_signs_and_stays_near_it_on_many(effects, gain):
    counts, lengths, truth = notes(effects)
    ours = fit_full(Inputs(counts[:2000], lengths[:2000]), truth[:2000])
    peer = make_pipeline(
        TfidfTransformer(sublinear_tf=True), LogisticRegression(C=10, class_weight="balanced")
    ).fit(counts[:2000], truth[:2000])
    area = roc_auc_score(truth[2000:], ours.scores(Inputs(counts[2000:], lengths[2000:])))
    assert area > roc_auc_score(truth[2000:], peer.decision_function(counts[2000:])) + gain


def test_the_broad_model_is_scikit_learns_on_the_documented_values(monkeypatch):
    monkeypatch.setattr(full, "SHARES", np.zeros(1))
    monkeypatch.setattr(full, "TOLERANCE", 1e-10)
    counts, lengths, truth = notes(np.linspace(-1, 1, 80), size=400)
    within, outside = (counts[truth] > 0).sum(axis=0), (counts[~truth] > 0).sum(axis=0)
    values = TfidfTransformer(sublinear_tf=True, norm=None).fit_transform(counts).toarray()
    values *= np.log2(2 + within / np.maximum(1, outside))
    values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-9)
    values = np.c_[values, 0.3 * (lengths - lengths.mean()) / (lengths + lengths.mean())]
    peer = LogisticRegression(C=10, class_weight="balanced", tol=1e-10, max_iter=10_000)
    expected = peer.fit(values, truth).decision_function(values)
    assert fit_full(Inputs(counts, lengths), truth).scores(
        Inputs(counts, lengths)
    ) == pytest.approx(expected, abs=1e-3)


def test_remembering_patients_earns_the_broad_model_no_trust():
    counts, lengths, truth = notes(np.append(np.tile([2.0, -2.0], 5), np.zeros(1490)), size=600)
    clusters = np.tile(np.arange(600), 3)
    repeated = Inputs(counts, lengths).take(clusters), truth[clusters]
    assert (
        full._sharp_share(*repeated, clusters) > full._sharp_share(*repeated, np.arange(1800)) + 0.1
    )


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(0, 8), st.sampled_from([0, 0.05, 2]))
def test_any_small_input_gives_one_finite_model_of_every_column(seed, rows, terms, rate):
    random = np.random.default_rng(seed)
    counts = sparse.csr_array(random.poisson(rate, (rows, terms)).astype(np.uint8))
    truth, lengths = np.arange(rows) < random.integers(rows + 1), counts.sum(axis=1).astype(int)
    clusters = random.integers(12, size=rows)
    with np.errstate(all="raise", under="ignore"):
        model, again = (
            fit_full(Inputs(counts, lengths), truth, clusters=clusters) for _ in range(2)
        )
    assert model.columns.tolist() == list(range(terms))
    assert np.isfinite(model.scores(Inputs(counts, lengths))).all()
    assert np.array_equal(model.weights, again.weights)
