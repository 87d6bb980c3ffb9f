import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score, roc_curve

from sigterms.report.numbers import curves
from sigterms.writing import records


@st.composite
def scored_notes(draw):
    """Outcomes and risks, from all tied to all distinct, and from weak to saturated."""
    random = np.random.default_rng(draw(st.integers(0, 99)))
    size, gap = draw(st.sampled_from([20, 35, 300, 3000])), draw(st.sampled_from([0, 1, 60]))
    truth = np.append([True, False], random.random(size - 2) < draw(st.sampled_from([0.03, 0.6])))
    risks = 1 / (1 + np.exp(1 + gap * (0.5 - truth) + random.normal(size=size)))
    return truth, risks.round(draw(st.sampled_from([0, 1, 15])))


@given(scored_notes())
def test_a_curve_is_a_thinned_roc_curve(notes):
    truth, risks = notes
    curve = curves.ranking_curve(truth, risks)
    rates, recalls, _ = roc_curve(truth, risks, drop_intermediate=False)
    ours = np.column_stack([curve["false_positive_rate"], curve["recall"]])
    assert {*map(tuple, ours.round(9))} <= {*zip(rates.round(9), recalls.round(9), strict=True)}
    assert ours[[0, -1]].tolist() == [[0, 0], [1, 1]]
    assert np.diff(curve["flagged"] * len(truth)).round().min() >= 10
    assert len(ours) <= 201
    assert curve["precision"][1:] * curve["flagged"][1:] == pytest.approx(
        curve["recall"][1:] * truth.mean()
    )


def test_thinning_keeps_the_area():
    random = np.random.default_rng(0)
    truth = random.random(20_000) < 0.02
    scores = 3 * truth + random.normal(size=len(truth))
    curve = curves.ranking_curve(truth, scores)
    area = np.trapezoid(curve["recall"], curve["false_positive_rate"])
    assert area == pytest.approx(roc_auc_score(truth, scores), abs=0.005)


@given(scored_notes(), st.sampled_from([0, 0.123456, 0.5, 1]))
def test_operating_points_count_what_their_thresholds_flag(notes, cutoff):
    truth, risks = notes
    points = records(curves.operating_points(truth, risks, cutoff))
    for point in points:
        flags = risks >= point["threshold"]
        cells = truth & flags, ~truth & flags, truth & ~flags, ~truth & ~flags
        assert [point[k] for k in ("tp", "fp", "fn", "tn")] == [cell.sum() for cell in cells]
    assert [point["threshold"] for point in points].count(cutoff) == 1
    assert points[-1]["fn"] == points[-1]["tn"] == 0
    flagged = [0] + [point["tp"] + point["fp"] for point in points]
    assert (
        sum(step < 10 for step in np.diff(flagged)) <= 1
    )  # The model's own cut-off may be near an end.


@given(scored_notes())
def test_net_benefit_follows_its_definition(notes):
    truth, risks = notes
    for point in records(curves.decision_curve(truth, risks)):
        at = point["threshold"]
        worth = np.where(truth, 1, -at / (1 - at))
        assert point["net_benefit"] == pytest.approx(np.mean(worth * (risks >= at)))
        assert point["net_benefit_of_flagging_all"] == pytest.approx(worth.mean())


@given(scored_notes())
def test_calibration_pools_notes_whatever_their_order(notes):
    truth, risks = notes
    bins = curves.calibration_bins(truth, risks)
    assert bins["notes"].min() >= 20
    assert bins["notes"].sum() == len(truth)
    assert bins["notes"] @ bins["observed"] == pytest.approx(truth.sum())
    assert bins["notes"] @ bins["mean_risk"] == pytest.approx(risks.sum())
    assert curves.calibration_bins(truth[::-1], risks[::-1])["observed"] == pytest.approx(
        bins["observed"]
    )
    last = records(bins)[-1]
    test = binomtest(round(last["observed"] * last["notes"]), last["notes"])
    assert (last["low"], last["high"]) == pytest.approx(
        test.proportion_ci(method="wilson"), abs=1e-9
    )


def test_calibration_parts_the_notes_above_a_large_tie():
    risks = np.append([0.1] * 1570, np.linspace(0.2, 0.5, 130))
    assert curves.calibration_bins(risks > 0.3, risks)["notes"].tolist() == [1570, 56, 74]
