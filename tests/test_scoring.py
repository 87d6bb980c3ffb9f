import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from sigterms import SigtermsError, scoring


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1))), st.floats(0.05, 0.95))
def test_metrics_agree_with_scikit_learn(pairs, weight):
    truth, guess = zip((0, 0), (1, 1), *pairs, strict=True)
    recall = metrics.recall_score(truth, guess, average=None)
    beta = (weight / (1 - weight)) ** 0.5
    assert scoring.sensitivity(truth, guess) == pytest.approx(recall[1])
    assert scoring.specificity(truth, guess) == pytest.approx(recall[0])
    assert scoring.accuracy(truth, guess) == pytest.approx(metrics.accuracy_score(truth, guess))
    assert scoring.g_mean(truth, guess) == pytest.approx(geometric_mean_score(truth, guess))
    assert scoring.f_measure(truth, guess, weight=weight) == pytest.approx(
        metrics.fbeta_score(truth, guess, beta=beta)
    )
    assert scoring.cwa(truth, guess, weight=weight) == pytest.approx(recall @ [1 - weight, weight])


@pytest.mark.parametrize(("found", "cleared", "printed"), [(87, 74, 0.84), (19, 96, 0.38)])
def test_the_default_weight_gives_the_papers_figures(found, cleared, printed):
    truth = np.repeat([1, 0], 100)
    guess = np.repeat([1, 0, 0, 1], [found, 100 - found, cleared, 100 - cleared])
    assert round(scoring.cwa(truth, guess), 2) == printed


def test_cwa_of_three_classes():
    truth, guess = list("aabbbbc"), list("abbbbca")
    assert scoring.cwa(truth, guess, weight={"a": 2, "b": 1, "c": 1}) == (2 * 0.5 + 0.75 + 0) / 4
    assert scoring.cwa(truth, guess, pos_label="a") == pytest.approx(0.75 * 0.5 + 0.25 * 0.8)


def test_scorers_work_in_cross_validation_with_text_labels():
    X, y = make_classification(weights=[0.8], random_state=0)
    y = np.array(["well", "sick"])[y]
    expected = cross_val_score(LogisticRegression(), X, y, scoring="balanced_accuracy")
    for options in ({"weight": 0.5, "pos_label": "sick"}, {"weight": {"well": 1, "sick": 1}}):
        scorer = scoring.scorer("cwa", **options)
        assert cross_val_score(LogisticRegression(), X, y, scoring=scorer) == pytest.approx(
            expected
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "pos_label=1 is not one of"),
        ({"pos_label": "a", "weight": 75}, "from 0 to 1"),
        ({"weight": {"a": 1}}, "each of the classes"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(SigtermsError, match=message):
        scoring.cwa(["a", "b"], ["a", "a"], **options)
