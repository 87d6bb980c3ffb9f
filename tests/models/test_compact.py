import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from sigterms import CompactClassifier
from sigterms.features.base import Inputs
from sigterms.models import compact, forward
from sigterms.models.compact import compact_candidates, fit_compact
from sigterms.models.design import Design
from sigterms.models.forward import select_forward
from sigterms.terms.clusters import design_effects
from sigterms.terms.scores import g_statistics
from tests.notes import RAISING, make

EFFECTS = np.array([2.0, 1.6, 1.2, -2.0, -1.5])


def notes(seed, size=3000, terms=60):
    """Counts, lengths and labels, where the first five terms bear on the risk."""
    random = np.random.default_rng(seed)
    counts = random.poisson(0.25, (size, terms)).astype(np.uint16)
    truth = random.random(size) < expit((counts[:, :5] > 0) @ EFFECTS - 2.5)
    return counts, np.full(size, 100), truth


def fit(counts, lengths, truth, size, **options):
    return fit_compact(Inputs(sparse.csr_array(counts), lengths), truth, size, **options)


def scores(model, counts, lengths):
    return model.scores(Inputs(sparse.csr_array(counts[:, model.columns]), lengths))


def penalised_loss(values, truth):
    values, ridge = np.c_[np.ones(len(truth)), values], np.append(0, np.ones(values.shape[1]))
    x = np.zeros(len(ridge))
    for _ in range(8):
        risks = expit(values @ x)
        hessian = values.T * (risks * (1 - risks)) @ values + np.diag(ridge)
        x += np.linalg.solve(hessian, (truth - risks) @ values - ridge * x)
    return (np.logaddexp(0, values @ x) - truth * (values @ x)).sum() + ridge @ x**2 / 2


@pytest.mark.parametrize("seed", range(4))
def test_selection_is_as_good_as_refitting_every_column_at_every_step(seed):
    random = np.random.default_rng(seed)
    topics = random.random((1200, 10)) < 0.2
    values = (random.random((1200, 30)) < 0.05 + 0.6 * np.tile(topics, 3)).astype(float)
    truth = random.random(1200) < expit(topics @ random.normal(0, 1.5, 10) - 1.5)
    scales, chosen = random.uniform(0.3, 1, 30), [0]

    def loss_of(columns):
        return penalised_loss((values * scales)[:, columns], truth)

    while len(chosen) < 10:
        chosen.append(min(set(range(30)) - set(chosen), key=lambda j: loss_of([*chosen, j])))
    ours = select_forward(Design(values), scales, truth, np.array([0]), 10).columns
    assert len(set(ours) & set(chosen)) >= 8
    assert loss_of([0]) - loss_of(ours) > 0.98 * (loss_of([0]) - loss_of(chosen))


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_what_raises_and_what_lowers_the_risk(seed):
    counts, lengths, truth = notes(seed)
    model = fit(counts, lengths, truth, 5)
    assert sorted(model.columns) == [0, 1, 2, 3, 4]
    assert np.array_equal(np.sign(model.term_weights), np.sign(EFFECTS[model.columns]))
    assert expit(scores(model, counts, lengths)).mean() == pytest.approx(truth.mean(), abs=1e-4)


def test_a_large_model_is_chosen_with_no_large_dense_matrix(monkeypatch):
    widths, scatter = [], forward.scatter_matrix
    monkeypatch.setattr(
        forward, "scatter_matrix", lambda v, f: widths.append(v.shape[1]) or scatter(v, f)
    )
    model = fit(*notes(0, terms=800), 700)
    assert len(set(model.columns)) == 700
    assert sorted(model.columns[:5]) == [0, 1, 2, 3, 4]
    assert max(widths) < 2 * forward.MOST_JOINTLY


def test_a_term_that_repeats_another_takes_no_place():
    counts, lengths, truth = notes(0)
    counts[:, 10:20] = counts[:, [0]]
    assert {1, 2, 3, 4} < set(fit(counts, lengths, truth, 5).columns)


def test_kept_terms_come_first_however_useless():
    counts, lengths, truth = notes(1, terms=300)
    counts[:, 299] = 0
    model = fit(counts, lengths, truth, 6, keep=[299, 40, 299, 0])
    assert model.columns[:3].tolist() == [299, 40, 0]
    assert set(model.columns[3:]) < {1, 2, 3, 4}
    assert model.term_weights[0] == 0
    assert fit(counts, lengths, truth, 2, keep=[9, 8]).columns.tolist() == [9, 8]


def test_length_and_repetition_tell_where_presence_cannot():
    random = np.random.default_rng(2)
    truth = random.random(2000) < 0.2
    counts, lengths = random.poisson(0.3, (2000, 30)), np.full(2000, 100)
    counts[:, 7] = 1 + random.poisson(2 + 2 * truth)
    assert fit(counts, lengths, truth, 1).columns.tolist() == [7]
    lengths = random.poisson(100 + 20 * truth)
    model = fit(counts[:, :3], lengths, truth, 1)
    assert model.length_weight > 0
    assert roc_auc_score(truth, scores(model, counts, lengths)) > 0.8


def test_one_patients_word_gets_little_weight():
    counts, lengths, truth = notes(3, size=600)
    patient, clusters = np.flatnonzero(truth)[:30], np.arange(600)
    counts[:, 50] = 0
    counts[patient, 50], clusters[patient] = 2, patient[0]
    naive, grouped = (fit(counts, lengths, truth, 6, clusters=given) for given in (None, clusters))
    assert naive.columns[0] == 50
    assert grouped.term_weights[grouped.columns == 50].sum() < naive.term_weights[0] / 10
    parts = (counts > 0) - (counts > 0).mean(axis=0)
    parts *= (truth - truth.mean())[:, None]
    over_clusters = [(np.bincount(clusters, column) ** 2).sum() for column in parts.T]
    expected = np.maximum(over_clusters / (parts**2).sum(axis=0), 1)
    assert design_effects(sparse.csr_array(counts), truth, clusters) == pytest.approx(expected)
    assert expected[50] == pytest.approx(30, abs=1)


def test_softened_labels_are_near_those_of_refitting_without_each_note():
    counts, _, truth = notes(4, size=150, terms=25)
    values = (counts > 0).astype(float)
    model = LogisticRegression(C=1 / compact.TEACHER_PENALTY)
    inside = model.fit(values, truth).predict_proba(values)[:, 1]
    outside = [
        model.fit(np.delete(values, i, 0), np.delete(truth, i)).predict_proba(values[[i]])[0, 1]
        for i in range(150)
    ]
    share = compact.TEACHER_SHARE
    ours = (compact.softened(Design(values), truth) - (1 - share) * truth) / share
    assert np.abs(ours - outside).mean() < np.abs(inside - outside).mean() / 3


@given(
    st.integers(0, 10**6),
    st.integers(2, 40),
    st.integers(0, 12),
    st.integers(1, 15),
    st.sampled_from([0, 0.1, 1, 300]),
    st.booleans(),
)
def test_any_small_input_gives_one_finite_model_of_at_most_size(
    seed, rows, terms, size, rate, grouped
):
    random = np.random.default_rng(seed)
    counts = random.poisson(rate, (rows, terms)).astype(np.uint16)
    truth, lengths = np.arange(rows) < random.integers(rows + 1), counts.sum(axis=1, dtype=np.int32)
    clusters = random.integers(5, size=rows) if grouped else None
    with np.errstate(all="raise", under="ignore"):
        model, again = (fit(counts, lengths, truth, size, clusters=clusters) for _ in range(2))
    assert len(set(model.columns)) == len(model.term_weights) <= min(size, terms)
    assert np.isfinite(scores(model, counts, lengths)).all()
    assert np.array_equal(scores(model, counts, lengths), scores(again, counts, lengths))


@pytest.mark.parametrize("positives", [2, 200])
def test_a_deciding_term_is_chosen_and_a_constant_one_is_not(positives):
    counts, lengths, _ = notes(5, size=400)
    truth = np.arange(400) < positives
    counts[:, 20], counts[:, 21] = truth, 3
    model = fit(counts, lengths, truth, 10)
    assert model.columns[0] == 20
    assert 21 not in model.columns
    assert roc_auc_score(truth, scores(model, counts, lengths)) == 1


def test_candidates_are_ranked_by_scipys_g_test_in_either_direction():
    a, b = np.array([[30, 0, 2, 100, 12, 0, 0], [60, 200, 2, 1000, 100, 2, 0]])
    tables = [
        [[x, y - x], [100 - x, 900 - y + x]]
        for x, y in zip(a[[0, 1, 4]], b[[0, 1, 4]], strict=True)
    ]
    tests = [stats.chi2_contingency(table, False, "log-likelihood").statistic for table in tables]
    assert g_statistics(a, 100, b, 1000)[[0, 1, 4]] == pytest.approx(tests)
    assert compact_candidates(a, 100, b, 1000).tolist() == [0, 1, 4]
    assert compact_candidates(a, 100, b, 1000, min_doc_count=2).tolist() == [0, 1, 2, 4, 5]
    assert not len(compact_candidates(a[:0], 100, b[:0], 1000))


def test_a_term_in_nearly_every_note_is_offered_whatever_its_rank():
    texts, labels = make(1500, words=2000)
    texts = [
        text + " mg" * (row % 10 > 0) * (1 + 5 * label)
        for row, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    assert CompactClassifier(1).fit(texts, labels).terms_ == ["mg"]


def test_a_banned_words_phrases_leave_the_pool_to_others():
    texts, labels = make(2000)
    random = np.random.default_rng(0)
    planted = [
        text + "".join(f". x{n} leak x{n + 1}" * label for n in random.integers(300, size=8))
        for text, label in zip(texts, labels, strict=True)
    ]
    planted = [text + ". " + ". ".join(f"x{n}" for n in range(301)) for text in planted]
    model = CompactClassifier(8, phrases=True, ban=["leak"]).fit(planted, labels)
    assert set(RAISING) < set(model.terms_)


@pytest.mark.parametrize("copies", [False, True])
def test_one_patients_words_or_one_texts_leave_the_pool_to_others(copies):
    texts, labels = make(600)
    own = " ".join(f"x{n}" for n in range(700))
    texts += [own if copies else f"{own} w{n}" for n in range(150)]
    groups = None if copies else [*range(600), *[600] * 150]
    model = CompactClassifier(6).fit(texts, labels + [1] * 150, groups=groups)
    assert {"dialysis", "cirrhosis", "elective", "ambulating"} < set(model.terms_)
    assert not any(term.startswith("x") for term in model.terms_)


def test_choosing_on_a_sample_of_the_commoner_class_gives_the_same_model(monkeypatch):
    counts, lengths, truth = notes(0, 8000)
    whole = fit(counts, lengths, truth, 5)
    monkeypatch.setattr(compact, "LEAST_CONTROLS", 100)
    assert len(compact._choosing_rows(truth)) < 6000
    sampled = fit(counts, lengths, truth, 5)
    assert scores(sampled, counts, lengths) == pytest.approx(
        scores(whole, counts, lengths), abs=1e-3
    )
