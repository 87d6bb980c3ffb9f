import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from sigterms.evaluation import bootstrap
from sigterms.evaluation.measuring import measure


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
    return measure(truth, expit(log_odds), clusters, threshold=expit(-0.95))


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
    found = measure(np.arange(50) == 49, np.arange(1, 51) / 51, threshold=0.9)
    assert (found["recall"], found["roc_auc"], found["too_few_events"]) == (1, 1, True)
    assert found["intervals"]["recall"][0] < 0.3
    assert found["warning"].startswith("This model cannot be judged")


@pytest.mark.parametrize(("right", "flags"), [(21, 21), (0, 15), (7, 30)])
def test_a_share_has_wilsons_interval(right, flags):
    rows = np.arange(200)
    found = measure((rows < right) | (rows > 150), np.where(rows < flags, 0.9, 0.1), threshold=0.5)
    expected = stats.binomtest(right, flags).proportion_ci(method="wilson")
    assert found["intervals"]["precision"] == pytest.approx(list(expected), abs=1e-12)


@given(st.integers(0, 10**6), st.integers(1, 60), st.sampled_from([0, 1, 50]), st.booleans())
def test_every_interval_has_width_and_holds_its_figure(seed, size, signal, grouped):
    random = np.random.default_rng(seed)
    truth = random.random(size) < random.random()
    risks = expit(signal * (truth - 0.5) + random.normal(size=size).round())
    groups = random.integers(size, size=size) if grouped else None
    found = measure(truth, risks, groups, threshold=random.random())
    for name, (low, high) in found["intervals"].items():
        assert low <= found[name] <= high
        assert low < high


def test_a_small_test_sets_roc_interval_covers_the_truth():
    random, truth = np.random.default_rng(0), np.arange(30) < 5
    true_area = stats.norm.cdf(1.5 / np.sqrt(2))
    risks = expit(random.normal(1.5 * truth, size=(200, 30)))
    bounds = np.array([measure(truth, r, threshold=0.5)["intervals"]["roc_auc"] for r in risks])
    assert np.mean((bounds[:, 0] <= true_area) & (true_area <= bounds[:, 1])) > 0.92


def test_chance_is_a_headline():
    truth, log_odds = sample(600)
    assert ours(truth, log_odds, None)["warning"] is None
    assert "cannot be told from chance" in ours(truth, np.roll(log_odds, 1), None)["warning"]
    assert "worse than chance" in ours(truth, -log_odds, None)["warning"]
