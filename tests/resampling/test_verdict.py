import numpy as np
import pytest

from sigterms import scoring
from sigterms.resampling.verdict import Outcomes, judge
from sigterms.samplers.registry import RESAMPLERS

TRUTH = np.arange(1000) < 100
FOLDS = np.arange(1000) % 5


def outcomes(skills, seed=0, repeats=1):
    """Pairs that are right about each case, and its ``repeats``, with their own chance."""
    random = np.random.default_rng(seed)
    flags = {
        pair: np.repeat((random.random(len(TRUTH)) < skill) == TRUTH, repeats)
        for pair, skill in skills.items()
    }
    truth, clusters, folds = (np.repeat(each, repeats) for each in (TRUTH, np.arange(1000), FOLDS))
    return Outcomes(flags, truth, clusters, folds, 0.75)


@pytest.mark.parametrize("repeats", [1, 6])
def test_the_best_of_many_equals_seldom_wins(repeats):
    skills = {(sampler, str(learner)): 0.8 for sampler in RESAMPLERS for learner in range(6)}
    skills["threshold", "0"] = 0.8
    bests = [judge(outcomes(skills, seed, repeats))["best"] for seed in range(100)]
    assert sum(best["gain"] > 0 for best in bests) > 85
    assert sum(best["beat_threshold"] for best in bests) <= 5


def test_a_real_gain_wins():
    given = outcomes({("threshold", "svm"): 0.7, ("kmeans", "svm"): 0.93, ("smote", "svm"): 0.7})
    verdict = judge(given)
    assert verdict["verdict"].startswith("Resampling beat moving the threshold. ")
    assert [each["beat_threshold"] for each in verdict["comparisons"]] == [True, False]
    cwa = [scoring.cwa(TRUTH, given.flags[name, "svm"]) for name in ("kmeans", "threshold")]
    assert verdict["best"]["gain"] == pytest.approx(cwa[0] - cwa[1])


def test_a_win_over_a_weak_learner_is_not_a_win_overall():
    skills = {("threshold", "svm"): 0.97, ("threshold", "tree"): 0.6, ("kmeans", "tree"): 0.9}
    verdict = judge(outcomes(skills))
    assert verdict["beat_threshold"] is False
    assert "did win for tree (kmeans" in verdict["verdict"]


def test_class_weights_are_not_resampling_and_a_useless_model_is_called_so():
    skills = {("threshold", "svm"): 0.6, ("class_weight", "svm"): 0.99, ("ahc", "svm"): 0.3}
    verdict = judge(outcomes(skills))["verdict"]
    assert verdict.startswith("No resampling beat just moving the threshold. ")
    assert "flagging every case has a CWA of 0.75" in verdict
