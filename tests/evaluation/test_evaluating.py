from collections import Counter

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from sigterms.errors import SigtermsError
from sigterms.evaluation.evaluating import Evaluation
from sigterms.evaluation.settings import Settings
from sigterms.models.file import model_text
from sigterms.models.registry import MODELS
from sigterms.reading.roles import ColumnChoice
from tests import notes, plain

TEXTS, LABELS = map(np.array, notes.make(800))
IS_TEST = np.array(notes.sides(800)) == "test"
TRAIN = TEXTS[~IS_TEST].tolist(), LABELS[~IS_TEST].tolist()


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    ward = ["rare" if row < 40 else "ab"[row // 4 % 2] for row in range(800)]
    columns = {"text": TEXTS, "label": LABELS, "split": notes.sides(800), "ward": ward}
    return notes.indexed(tmp_path_factory.mktemp("notes"), ColumnChoice(keep=("ward",)), **columns)


def check_figures(entry, scores, flags, truth=LABELS[IS_TEST]):
    assert entry["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-3)
    expected = metrics.average_precision_score(truth, scores)
    assert entry["average_precision"] == pytest.approx(expected, abs=1e-3)
    assert entry["precision"] == pytest.approx(metrics.precision_score(truth, flags))
    assert entry["recall"] == pytest.approx(metrics.recall_score(truth, flags))
    assert entry["flagged"] == pytest.approx(np.mean(flags))


@pytest.mark.parametrize("name", ["logistic", "tfidf", "frequent", "all_words"])
def test_the_recipes_regressions_equal_scikit_learns(corpus, name):
    entry = Evaluation(corpus, Settings((name,), (10,))).result()["models"][name]
    occurrences = Counter(plain.tokens(" ".join(TRAIN[0])))
    by_frequency = sorted(occurrences, key=lambda term: (-occurrences[term], term))
    significant = [row[0] for row in plain.significant(*TRAIN, 1, "chi_square")[:10]]
    terms = {"frequent": by_frequency[:10], "all_words": by_frequency}.get(name, significant)
    assert entry["term_count"] == len(terms)
    assert name == "all_words" or entry["terms"] == terms
    peer = make_pipeline(
        CountVectorizer(vocabulary=terms),
        TfidfTransformer() if name == "tfidf" else None,
        LogisticRegression(class_weight="balanced", tol=1e-8, max_iter=20000),
    ).fit(*TRAIN)
    check_figures(entry, peer.decision_function(TEXTS[IS_TEST]), peer.predict(TEXTS[IS_TEST]))


@pytest.mark.parametrize("boost", [False, True])
def test_the_count_scorers_equal_plain_sums(corpus, boost):
    settings = Settings(("count_linear", "count_softmax"), (5,), method="jlh", boost=boost)
    result, sums = Evaluation(corpus, settings).result(), []
    for label in 1, 0:
        top = plain.significant(*TRAIN, label, "jlh")[:5]
        worth = {term: score / top[0][1] if boost else 1 for term, score, _, _ in top}
        sums.append(np.array([sum(worth.get(t, 0) for t in x.split()) for x in TEXTS[IS_TEST]]))
    ours, theirs = sums
    shares = np.where(ours + theirs > 0, ours / np.maximum(ours + theirs, 1e-9), 0.5)
    check_figures(result["models"]["count_linear"], shares.round(9), ours > theirs)
    check_figures(result["models"]["count_softmax"], (ours - theirs).round(9), ours > theirs)


def learnt(corpus):
    found = {}
    for name in MODELS:
        evaluation = Evaluation(corpus, Settings((name,), cv=2))
        entry = evaluation.result()["models"][name]
        text = model_text(evaluation.model).replace(corpus.info.fingerprint, "")
        found[name] = text, entry["threshold"], entry["cv"], entry["stability"]
    return found


@pytest.mark.parametrize("grouped", [False, True])
def test_no_test_note_changes_anything_that_is_learnt(tmp_path, grouped):
    columns = {"split": notes.sides(800)}
    if grouped:
        columns["mrn"] = [f"{side}{row // 3}" for row, side in enumerate(columns["split"])]
    before = learnt(notes.indexed(tmp_path, text=TEXTS, label=LABELS, **columns))
    others = [
        f"aardvark dialysis new{row} {text}" if row % 8 else TEXTS[1]
        for row, text in enumerate(TEXTS[::-1])
    ]
    texts, labels = np.where(IS_TEST, others, TEXTS), np.where(IS_TEST, 1 - LABELS, LABELS)
    assert learnt(notes.indexed(tmp_path, text=texts, label=labels, **columns)) == before


def test_shuffled_labels_give_chance(tmp_path):
    texts, labels = notes.make(4000)
    corpus = notes.indexed(tmp_path, text=texts, label=np.random.default_rng(0).permutation(labels))
    result = Evaluation(corpus, Settings(MODELS, cv=3)).result()
    for entry in result["models"].values():
        assert entry["roc_auc"] == pytest.approx(0.5, abs=0.07)
        assert entry["cv"]["roc_auc"] == pytest.approx(0.5, abs=0.04)
    assert result["saved"]["mean_risk"] == pytest.approx(result["prevalence"], abs=0.01)


@pytest.mark.parametrize("name", ["compact", "logistic"])
def test_risks_match_a_known_true_risk(tmp_path, name):
    random = np.random.default_rng(0)
    has, weights = (
        random.random((40_000, 40)) < 0.15,
        np.append(random.uniform(0.3, 1.3, 12), [0] * 28),
    )
    true_risks = expit(has @ weights - 4.4)
    texts = [" ".join(f"w{n}" for n in np.flatnonzero(row)) + f" {i}" for i, row in enumerate(has)]
    corpus = notes.indexed(tmp_path, text=texts, label=(random.random(40_000) < true_risks) * 1)
    evaluation = Evaluation(corpus, Settings((name,)))
    risks = evaluation.model.predict_proba(texts)[corpus.notes.is_test, 1]
    expected = true_risks[corpus.notes.is_test]
    # Each note counts as both outcomes, weighted by their true chances, so that luck plays no part.
    log_odds, outcomes = np.tile(np.log(risks / (1 - risks)), 2), np.repeat([1, 0], len(risks))
    chances = np.append(expected, 1 - expected)
    assert (
        0.9 < LogisticRegression(C=1e9).fit(log_odds[:, None], outcomes, chances).coef_[0, 0] < 1.1
    )
    assert risks.mean() == pytest.approx(expected.mean(), rel=0.06)
    assert evaluation.result()["saved"]["flagged"] == pytest.approx(0.1, abs=0.012)


def test_a_sweep_holds_what_each_size_gives_alone(corpus):
    result = Evaluation(corpus, Settings(vocab=(3, 8))).result()
    assert result["sweep"][:5] == list(result["models"].values())
    alone = Evaluation(corpus, Settings(vocab=(8,))).result()
    assert result["sweep"][5:] == list(alone["models"].values())


def test_compact_obeys_the_clinician_and_finds_what_lowers_the_risk(corpus):
    result = Evaluation(corpus, Settings(vocab=(6,), ban=("Dialysis",), keep=("W40",))).result()
    assert all("dialysis" not in entry["terms"] for entry in result["models"].values())
    weights = {row["term"]: row["weight"] for row in result["saved"]["card"]}
    assert set(weights) == {"w40", *notes.RAISING[1:], *notes.LOWERING}
    assert all(weights[term] < 0 for term in notes.LOWERING)
    compact, logistic = result["models"]["compact"], result["models"]["logistic"]
    gap = compact["versus_logistic"]
    assert gap["roc_auc"] == pytest.approx(compact["roc_auc"] - logistic["roc_auc"])
    assert np.ptp(gap["intervals"]["roc_auc"]) < np.ptp(compact["intervals"]["roc_auc"])


def test_subgroups_are_measured_where_they_have_events(corpus):
    evaluation = Evaluation(corpus, Settings(by=("Ward",), target_recall=0.8))
    a, _, rare = evaluation.result()["subgroups"]["ward"]
    assert rare["too_few_events"] and "roc_auc" not in rare
    rows = np.arange(40, 800, 8)
    risks = evaluation.model.predict_proba(TEXTS[rows])[:, 1]
    check_figures(a, risks, risks >= evaluation.model.threshold, LABELS[rows])
    assert a["intervals"]["recall"][0] < 0.8 < a["intervals"]["recall"][1]


def test_a_term_that_decides_the_label_is_reported(tmp_path, corpus):
    assert Evaluation(corpus, Settings()).result()["leaks"] == []
    texts = [
        f"{text} readmitted" if label else text for text, label in zip(TEXTS, LABELS, strict=True)
    ]
    leaky = notes.indexed(tmp_path, text=texts, label=LABELS)
    assert [leak["term"] for leak in Evaluation(leaky, Settings()).result()["leaks"]] == [
        "readmitted"
    ]
    assert Evaluation(leaky, Settings(ban=("readmitted",))).result()["leaks"] == []


def test_a_class_with_no_significant_term_gets_the_prevalence(tmp_path):
    texts = [f"patient word{row}" if row % 9 else "" for row in range(100)]
    corpus = notes.indexed(tmp_path, text=texts, label=[int(row % 9 == 0) for row in range(100)])
    result = Evaluation(corpus, Settings(MODELS, save="logistic")).result()
    assert result["models"]["logistic"]["terms"] == []
    assert result["saved"]["roc_auc"] == 0.5
    assert result["saved"]["flagged"] == 0
    assert result["saved"]["mean_risk"] == pytest.approx(0.12, abs=0.01)


def test_test_notes_of_one_class_have_no_areas(tmp_path):
    corpus = notes.indexed(tmp_path, text=TEXTS, label=LABELS * ~IS_TEST, split=notes.sides(800))
    assert Evaluation(corpus, Settings()).result()["saved"]["roc_auc"] is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": ("forest",)}, "no model 'forest'"),
        ({"positive": "2"}, "no class '2'"),
        ({"keep": ("unicorn",)}, "No training note has"),
        ({"keep": ("w1",), "ban": ("w1",)}, "both banned and kept"),
        ({"keep": ("w1", "w2"), "vocab": (1,)}, "over the 1"),
        ({"by": ("sex",)}, "--keep-columns sex"),
        ({"cv": 500}, "fewer folds"),
    ],
)
def test_mistakes_are_named(corpus, settings, message):
    with pytest.raises(SigtermsError, match=message):
        Evaluation(corpus, Settings(**settings)).result()


@pytest.mark.parametrize("seed", range(8))
def test_three_positive_notes_and_no_signal_give_no_wild_risks(tmp_path, seed):
    texts, labels = (
        notes.make(1200, seed)[0],
        [int(row in (0, 1, 2) or (row % 67 == 66 and row > 200)) for row in range(1200)],
    )
    corpus = notes.indexed(
        tmp_path, text=texts, label=labels, split=["train"] * 200 + ["test"] * 1000
    )
    saved = Evaluation(corpus, Settings(("compact",))).result()["saved"]
    assert saved["mean_risk"] == pytest.approx(0.015, abs=0.01)
    assert saved["flagged"] < 0.2


def test_a_term_that_few_notes_have_but_is_nearly_always_right_is_reported(tmp_path):
    texts, labels = notes.make(3000, prevalence=0.1)
    texts = [
        f"{text} worsening" if row % (5 if label else 900) == 0 else text
        for row, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    corpus = notes.indexed(tmp_path, text=texts, label=labels)
    (leak,) = Evaluation(corpus, Settings()).result()["leaks"]
    assert (leak["kind"], leak["terms"]) == ("telltale_terms", ["worsening"])
