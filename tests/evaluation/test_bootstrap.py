import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from sigterms.evaluation import bootstrap
from sigterms.evaluation.bootstrap import Bootstrap, summarise


def sample(size, seed=0):
    random = np.random.default_rng(seed)
    log_odds = random.normal(-1.5, 1, size).round(1)
    return random.random(size) < expit(0.8 * log_odds), log_odds


def plainly(truth, log_odds):
    flags = log_odds > -1
    slope = LogisticRegression(C=np.inf, tol=1e-9).fit(log_odds[:, None], truth).coef_[0, 0]
    return {
        "average_precision": metrics.average_precision_score(truth, log_odds),
        "roc_auc": metrics.roc_auc_score(truth, log_odds),
        "precision": truth[flags].mean(),
        "recall": flags[truth].mean(),
        "brier": np.mean((expit(log_odds) - truth) ** 2),
        "calibration_slope": slope,
    }


def ours(truth, log_odds, clusters):
    samples = Bootstrap(truth, clusters, 0)
    figures = samples.areas(log_odds) | samples.at_cutoff(log_odds > -1, 0.75)
    return summarise(figures | samples.calibration(log_odds))


@pytest.fixture(scope="module")
def plain_bootstrap():
    truth, log_odds = sample(1500)
    draws = np.random.default_rng(1).integers(1500, size=(400, 1500))
    return [plainly(truth[rows], log_odds[rows]) for rows in draws]


@pytest.mark.parametrize("pooled", [False, True])
def test_values_and_intervals_match_a_plain_bootstrap(plain_bootstrap, monkeypatch, pooled):
    if pooled:
        monkeypatch.setattr(bootstrap, "MOST_CLUSTERS", 700)
        monkeypatch.setattr(bootstrap, "MOST_LEVELS", 30)
    truth, log_odds = sample(1500)
    found = ours(truth, log_odds, np.arange(1500))
    for name, value in plainly(truth, log_odds).items():
        assert found[name] == pytest.approx(value, rel=1e-6)
        low, high = np.quantile([figures[name] for figures in plain_bootstrap], [0.025, 0.975])
        assert found["intervals"][name] == pytest.approx([low, high], abs=0.15 * (high - low))
    assert expit(log_odds + found["calibration_intercept"]).mean() == pytest.approx(truth.mean())


def test_copies_within_a_group_do_not_narrow_an_interval():
    truth, log_odds = sample(400)
    once = ours(truth, log_odds, np.arange(400))
    copied = ours(truth.repeat(6), log_odds.repeat(6), np.arange(400).repeat(6))
    for name, bounds in once["intervals"].items():
        assert copied["intervals"][name] == pytest.approx(bounds)


@pytest.mark.parametrize("log_odds", [[-2.0, -1, 1, 2], [0.3] * 4])
def test_a_slope_that_is_not_finite_is_left_out(log_odds):
    found = ours(np.array([False, False, True, True]), np.array(log_odds), np.arange(4))
    assert "calibration_slope" not in found
    assert np.isfinite(list(found["intervals"].values())).all()


def test_one_lucky_event_proves_nothing():
    truth, scores = np.arange(50) == 49, np.arange(50.0)
    samples = Bootstrap(truth, np.arange(50), 0)
    found = summarise(samples.areas(scores) | samples.at_cutoff(scores > 44, 0.75))
    assert (found["recall"], found["roc_auc"], samples.too_few_events) == (1, 1, True)
    assert found["intervals"]["recall"][0] < 0.3
    assert found["intervals"]["roc_auc"][0] < 0.5
    gap = samples.areas(scores)["roc_auc"] - samples.areas(np.roll(scores, 5))["roc_auc"]
    assert np.quantile(gap, 0.025) < 0 < gap[0]
