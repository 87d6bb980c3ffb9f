import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sigterms import (
    CompactClassifier,
    SignificantTermsClassifier,
    SignificantTermsVectorizer,
    SigtermsError,
    TermCountClassifier,
    load_model,
    significant_terms,
)
from sigterms.evaluation.evaluating import Evaluation
from sigterms.evaluation.settings import Settings
from tests import notes, plain

TEXTS, LABELS = notes.make(400)
NEW, TRUTH = notes.make(300, seed=1)
each_classifier = pytest.mark.parametrize(
    "model",
    [
        TermCountClassifier(5),
        TermCountClassifier(5, "softmax", boost=True),
        SignificantTermsClassifier(),
        CompactClassifier(),
        make_pipeline(SignificantTermsVectorizer(), LogisticRegression()),
    ],
    ids=repr,
)


@each_classifier
@pytest.mark.parametrize("names", [(0, 1), ("well", "back"), (False, True), (7.0, -1.0)])
def test_labels_of_any_type(model, names):
    model = clone(model).fit(TEXTS, [names[label] for label in LABELS])
    assert model.classes_.tolist() == sorted(names)
    shares = model.predict_proba(NEW)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert roc_auc_score(TRUTH, shares[:, sorted(names).index(names[1])]) > 0.75
    clear = shares[:, 0] != 0.5
    assert (model.predict(NEW) == model.classes_[shares.argmax(axis=1)])[clear].all()
    assert ((model.decision_function(NEW) > 0) == (shares[:, 1] > 0.5))[clear].all()


@each_classifier
def test_three_classes_pickled(model):
    texts = [f"{text} {'gout' * (row % 5 == 0)} secret{row}" for row, text in enumerate(TEXTS)]
    labels = ["c" if row % 5 == 0 else "ab"[label] for row, label in enumerate(LABELS)]
    model = clone(model).fit(texts, labels)
    stored = pickle.dumps(model)
    assert b"secret" not in stored
    assert np.array_equal(pickle.loads(stored).predict_proba(NEW), model.predict_proba(NEW))
    new = ["gout gout gout", "dialysis oxygen insulin cirrhosis", "elective ambulating"]
    assert model.predict(new).tolist() == ["c", "b", "a"]


@each_classifier
def test_grid_search(model):
    name = next(key for key in model.get_params() if key.endswith("size"))
    search = GridSearchCV(model, {name: [1, 6]}, scoring="roc_auc", cv=2, error_score="raise")
    assert search.fit(pd.Series(TEXTS), pd.Series(LABELS)).best_params_ == {name: 6}


@each_classifier
def test_mistakes_are_named(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(NEW)
    for texts, labels, message in [
        (TEXTS, LABELS[1:], "400 texts and 399 labels"),
        (TEXTS, [1] * 400, "1 class"),
        (TEXTS, ["a", "b", "a", np.nan] * 100, "Label 3 is missing"),
        ([None, *TEXTS[1:]], LABELS, "Text 0 is a NoneType"),
        ("one text", LABELS, "not one string"),
    ]:
        with pytest.raises(SigtermsError, match=message):
            clone(model).fit(texts, labels)


@pytest.mark.parametrize(
    "holder", [np.array, iter, pd.Series, pd.DataFrame, lambda x: pd.Series(x, dtype=object)]
)
def test_the_vectorizer_counts_each_classs_terms(holder):
    vectorizer = SignificantTermsVectorizer("jlh", 5)
    counts = vectorizer.fit_transform(holder(TEXTS), LABELS)
    terms = [
        row[0] for label in (0, 1) for row in plain.significant(TEXTS, LABELS, label, "jlh")[:5]
    ]
    assert vectorizer.get_feature_names_out().tolist() == terms
    assert significant_terms(holder(TEXTS), LABELS, "jlh", 5).term.tolist() == terms
    peer = CountVectorizer(vocabulary=terms)
    assert (counts != peer.transform(TEXTS)).nnz == 0
    assert (vectorizer.transform(holder(NEW)) != peer.transform(NEW)).nnz == 0


def test_a_tie_goes_to_the_majority():
    model = TermCountClassifier(1).fit(["red"] * 3 + ["blue"] * 5, ["a"] * 3 + ["b"] * 5)
    texts = ["", "red blue", "red red blue"]
    assert model.predict(texts).tolist() == ["b", "b", "a"]
    assert model.predict_proba(texts)[:, 0] == pytest.approx([0.5, 0.5, 2 / 3])


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("logistic", SignificantTermsClassifier()),
        ("count_linear", TermCountClassifier()),
        ("count_softmax", TermCountClassifier(normalization="softmax")),
        ("compact", CompactClassifier()),
    ],
)
def test_an_estimator_is_the_commands_model(tmp_path, name, model):
    groups, split = [row // 2 for row in range(700)], ["train"] * 400 + ["test"] * 300
    corpus = notes.indexed(
        tmp_path, text=TEXTS + NEW, label=LABELS + TRUTH, mrn=groups, split=split
    )
    evaluation = Evaluation(corpus, Settings((name,)))
    scores = evaluation.scores(evaluation.saved)
    expected = evaluation.model.calibration.log_odds(scores) if name == "compact" else scores
    assert model.fit(TEXTS, LABELS, groups=groups[:400]).decision_function(NEW) == pytest.approx(
        expected
    )


def test_compact_saves_a_model_with_its_cutoff(tmp_path):
    model = CompactClassifier(5, flag_share=0.3, ban="oxygen", keep=["w9"])
    model.fit(TEXTS, ["back" if label else "well" for label in LABELS]).save(tmp_path / "m.json")
    assert "w9" in model.terms_
    assert "oxygen" not in model.terms_
    assert (model.predict(NEW) == "back").mean() == pytest.approx(0.3, abs=0.08)
    assert load_model(tmp_path / "m.json").predict(NEW).tolist() == model.predict(NEW).tolist()


def arrow_series(array):
    return pd.Series(pd.arrays.ArrowExtensionArray(array))


@pytest.mark.parametrize(
    "hold",
    [
        lambda texts: pd.Series(texts).values,
        lambda texts: pd.array(texts, "string[pyarrow]"),
        lambda texts: pd.Series(["cut off", *texts], dtype="string[pyarrow]")[1:],
        lambda texts: arrow_series(pa.array(texts).dictionary_encode()),
        lambda texts: arrow_series(pa.array(texts, pa.string_view())),
        lambda texts: pa.array(["cut off", *texts])[1:],
        lambda texts: pa.chunked_array([texts[:7], [], texts[7:]], pa.large_string()),
    ],
)
def test_texts_in_arrow_memory_count_as_a_list_does(hold):
    expected = SignificantTermsVectorizer().fit(TEXTS, LABELS)
    vectorizer = SignificantTermsVectorizer().fit(hold(list(TEXTS)), LABELS)
    assert vectorizer.terms_ == expected.terms_
    assert (vectorizer.transform(hold(list(NEW))) != expected.transform(NEW)).nnz == 0


@pytest.mark.parametrize("values", [[1, 2], ["a", None], [b"a", b"\xe9"]])
@pytest.mark.parametrize("hold", [arrow_series, lambda array: array])
def test_arrow_values_that_are_not_text_are_refused(values, hold):
    with pytest.raises(SigtermsError, match="not a string"):
        SignificantTermsVectorizer().fit(hold(pa.array(values)), [0, 1])


def test_counts_stay_sparse_where_transformers_are_set_to_give_pandas():
    pipeline = make_pipeline(SignificantTermsVectorizer(), LogisticRegression())
    expected = clone(pipeline).fit(TEXTS, LABELS).predict_proba(NEW)
    with config_context(transform_output="pandas"):
        assert np.array_equal(pipeline.fit(TEXTS, LABELS).predict_proba(NEW), expected)


def test_random_state_may_be_an_instance_or_the_global_one():
    def risks(random_state):
        return CompactClassifier(random_state=random_state).fit(TEXTS, LABELS).predict_proba(NEW)

    expected = risks(np.random.RandomState(3))
    np.random.seed(3)  # noqa: NPY002
    assert np.array_equal(risks(None), expected)
    assert not np.array_equal(risks(np.random.RandomState(4)), expected)


def test_parameters_may_be_numpy_values(tmp_path):
    texts = [f"Plan: home\n\nSocial: none\n\nCourse: {text}" for text in TEXTS]
    sections = np.array(["Plan", "Social"])
    model = CompactClassifier(np.int64(3), flag_share=np.float32(0.25), drop_sections=sections)
    model.fit(texts, LABELS).save(tmp_path / "model.json")
    saved = load_model(tmp_path)
    assert saved.about["cutoff"] == {"flag_share": 0.25}
    assert saved.tokenizer.drop_sections == ("plan", "social")


@each_classifier
def test_a_failed_fit_changes_nothing(model):
    model = clone(model).fit(TEXTS, LABELS)
    before = pickle.dumps(model)
    with pytest.raises(SigtermsError, match="continuous"):
        model.fit(TEXTS, np.linspace(0, 1, 400))
    assert pickle.dumps(model) == before


def test_a_fit_that_fails_late_changes_nothing():
    model = CompactClassifier(keep=["dialysis"]).fit(TEXTS, LABELS)
    before = pickle.dumps(model)
    with pytest.raises(SigtermsError, match="No training note has"):
        model.fit([text.replace("dialysis", "") for text in TEXTS], ["ab"[n] for n in LABELS])
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("names", [(0, 1), (False, True), (0.0, 1.0), (1, -1), ("no", "yes")])
def test_a_saved_model_keeps_the_type_of_its_labels(tmp_path, names):
    model = CompactClassifier(flag_share=0.2).fit(TEXTS, [names[label] for label in LABELS])
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path).predict(NEW)
    assert loaded.tolist() == model.predict(NEW).tolist()
    assert loaded.dtype.kind == model.classes_.dtype.kind


def test_labels_follow_the_rule_of_the_commands():
    spelled = [("no", ["Yes", "Yes", "yes "][row % 3])[n] for row, n in enumerate(LABELS)]
    model = CompactClassifier().fit(TEXTS, spelled)
    assert model.classes_.tolist() == ["Yes", "no"]
    assert model.explain(["dialysis"])[0]["dialysis"] > 0
    commoner_is_one = CompactClassifier().fit(TEXTS, [(1, -1)[n] for n in LABELS])
    assert commoner_is_one.explain(["dialysis"])[0]["dialysis"] < 0
    with pytest.raises(SigtermsError, match="positive="):
        CompactClassifier().fit(TEXTS, [("Readmitted", "Not readmitted")[n] for n in LABELS])


def test_texts_that_say_nothing_get_numbers_and_a_status():
    model = CompactClassifier().fit(TEXTS, LABELS)
    texts = ["", "NULL", " n/a ", "250", "dialysis", "null hypothesis"]
    assert model.status(texts).tolist() == ["empty"] * 4 + ["ok"] * 2
    assert np.isfinite(model.predict_proba(texts)).all()


def test_the_vectorizer_leaves_out_banned_terms():
    terms = SignificantTermsVectorizer(size=5, ban=["Dialysis"]).fit(TEXTS, LABELS).terms_
    assert len(terms) == 10
    assert "dialysis" not in terms


def test_a_missing_text_has_the_status_empty():
    model = TermCountClassifier().fit(["fever today"] * 4 + ["well today"] * 4, [1] * 4 + [0] * 4)
    texts = [None, np.nan, pd.NA, "fever"]
    for given in texts, pd.Series(texts, dtype="string[pyarrow]"):
        assert list(model.status(given)) == ["empty", "empty", "empty", "ok"]
