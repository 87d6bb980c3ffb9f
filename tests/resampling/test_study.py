from dataclasses import replace

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, TunedThresholdClassifierCV, cross_validate

from sigterms import ClusterResampler, SigtermsError, scoring
from sigterms.corpus.splitting import assign_folds
from sigterms.evaluation.cutoffs import best_cwa_cutoff
from sigterms.resampling.fits import Fits
from sigterms.resampling.learners import LEARNERS, Task
from sigterms.resampling.plan import Cases, Plan
from sigterms.resampling.study import run_study
from sigterms.samplers import agglomerative
from sigterms.samplers.registry import SAMPLERS

X, Y = make_classification(400, n_features=6, weights=[0.85], class_sep=0.7, random_state=0)


def cases(values=X, truth=Y, clusters=None, seen=None):
    def encode(splits):
        if seen is not None:
            seen.extend(splits)
        return [(values[train], values[test], values.shape[1]) for train, test in splits]

    return Cases(truth == 1, np.arange(len(truth)) if clusters is None else clusters, encode, "1")


@pytest.mark.parametrize(
    ("sampler", "model"),
    [
        ("none", LogisticRegression()),
        ("class_weight", LogisticRegression(class_weight="balanced")),
        ("combined", make_pipeline(ClusterResampler(random_state=0), LogisticRegression())),
    ],
)
def test_figures_are_those_of_scikit_learns_cross_validation(sampler, model):
    (result,) = run_study(cases(), Plan((sampler,), ("logistic",), weight=0.6))["results"]
    scorers = {"sensitivity": "recall", "roc_auc": "roc_auc", "brier": "neg_brier_score"}
    scorers |= {"cwa": scoring.scorer("cwa", weight=0.6), "f_measure": "f1"}
    folds = PredefinedSplit(assign_folds(Y, np.arange(len(Y)), 5, seed=0))
    expected = cross_validate(model, X, Y, cv=folds, scoring=scorers)
    for name in scorers:
        by_fold = abs(expected[f"test_{name}"])
        assert result[name] == pytest.approx(by_fold.mean())
        assert result["spread"][name] == pytest.approx(by_fold.std(ddof=1))


def test_the_moved_threshold_does_as_well_as_scikit_learns():
    plain, moved = run_study(cases(), Plan(("none", "threshold"), ("logistic",)))["results"]
    cwa = scoring.scorer("cwa")
    tuned = TunedThresholdClassifierCV(LogisticRegression(), scoring=cwa, cv=3, thresholds=20)
    expected = cross_validate(tuned, X, Y, scoring=cwa)["test_score"].mean()
    assert moved["cwa"] == pytest.approx(expected, abs=0.04)
    assert moved["cwa"] > plain["cwa"] + 0.1
    assert moved["roc_auc"] == plain["roc_auc"]


def test_a_folds_threshold_owes_nothing_to_its_labels():
    folds, cuts = np.arange(len(Y)) % 5, []
    for truth in (Y, np.where(folds == 2, 1 - Y, Y)):
        fits = Fits(cases(X, truth), np.arange(len(Y)), folds, Plan(("threshold",), ("logistic",)))
        fits.run(lambda done: None)
        cuts.append([fits.cut_off(("threshold", "logistic"), fold) for fold in range(5)])
    assert list(np.equal(*cuts)) == [False, False, True, False, False]


@pytest.mark.parametrize(("weight", "cut"), [(0.75, 1.5), (0.25, 3.5), (1, 1.5), (0, np.inf)])
def test_best_cut_off(weight, cut):
    truth = np.array([False, True, False, True])
    assert best_cwa_cutoff(truth, np.array([1.0, 2, 3, 4]), weight) == cut


def test_with_shuffled_labels_every_roc_area_is_near_a_half():
    # Resampling before the split would let the neighbour and the tree recognise test cases.
    values, truth = make_classification(1500, n_features=6, weights=[0.8], random_state=0)
    truth = np.random.default_rng(0).permutation(truth)
    study = run_study(cases(values, truth), Plan(learners=("nearest_neighbor", "tree", "logistic")))
    assert {result["sampler"] for result in study["results"]} == set(SAMPLERS)
    assert all(abs(result["roc_auc"] - 0.5) < 0.06 for result in study["results"])
    assert study["beat_threshold"] is False


def test_a_sample_is_of_whole_clusters_and_no_unit_is_parted():
    clusters, seen, shares = np.arange(len(Y)) // 4, [], []
    plan = Plan(("threshold", "kmeans"), ("naive_bayes",), max_rows=200)
    study = run_study(cases(clusters=clusters, seen=seen), plan, shares.append)
    assert (study["sampled"], study["total_rows"]) == (True, 400)
    assert study["rows"] == pytest.approx(200, abs=8)
    assert study["positives"] / study["rows"] == pytest.approx(Y.mean(), abs=0.02)
    for train, test in seen:
        assert not set(clusters[train]) & set(clusters[test])
        assert set(np.bincount(clusters[np.r_[train, test]])) == {0, 4}
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert run_study(cases(clusters=clusters), plan) == study
    assert run_study(cases(clusters=clusters), replace(plan, max_rows=0))["rows"] == 400


def test_pairs_that_cannot_apply_are_listed(monkeypatch):
    monkeypatch.setattr(agglomerative, "MAX_CASES", 10)
    study = run_study(cases(), Plan(("none", "class_weight", "ahc"), ("nearest_neighbor",)))
    assert [result["sampler"] for result in study["results"]] == ["none"]
    assert [pair["sampler"] for pair in study["left_out"]] == ["class_weight", "ahc"]
    assert "at most 10 cases" in study["left_out"][1]["reason"]
    assert study["beat_threshold"] is None
    with pytest.raises(SigtermsError, match="No pair is left"):
        Plan(("threshold",), ("nearest_neighbor",))


def test_too_few_cases_for_the_folds():
    with pytest.raises(SigtermsError, match=r"has 4 positive cases\. .* --folds 4"):
        run_study(cases(truth=np.arange(400) < 4), Plan())
    with pytest.raises(SigtermsError, match=r"40 positive cases, .* bind into 2\. .*--no-group"):
        run_study(cases(truth=np.arange(400) < 40, clusters=np.arange(400) // 20), Plan())


def test_the_smallest_study_runs():
    study = run_study(
        cases(X[:8], np.arange(8) < 3), Plan(folds=3, learners=("naive_bayes", "svm"))
    )
    assert len(study["results"]) == 2 * len(SAMPLERS)


@pytest.mark.parametrize("name", LEARNERS)
def test_learners_find_a_plain_signal_and_survive_none(name):
    random = np.random.default_rng(0)
    truth = np.arange(200) % 2 == 0
    values = np.column_stack([random.normal(size=200), truth, ~truth])
    guess = LEARNERS[name](Task(values[:150], truth[:150], values[150:], numeric=1, seed=0))
    assert list(guess.scores > 0) == list(guess.risks > 0.5) == list(truth[150:])
    blind = LEARNERS[name](Task(np.ones((150, 3)), truth[:150], values[150:], numeric=1, seed=0))
    assert np.isfinite([blind.scores, blind.risks]).all()
