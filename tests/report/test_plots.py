import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from sigterms import SigtermsError, report

CURVES = [
    report.plot_gains,
    report.plot_roc,
    report.plot_precision_recall,
    report.plot_calibration,
    report.plot_decision_curve,
]
RISKS = np.linspace(0.01, 0.6, 200)
TRUTH = np.random.default_rng(0).random(200) < RISKS
NOT_MATHS = r"$\nosuch$"


@pytest.fixture
def ax():
    return Figure((7, 5)).subplots()


def drawn(ax):
    ax.figure.savefig(io.BytesIO(), format="svg")
    return {line.get_label(): line for line in ax.lines}


@pytest.mark.parametrize("plot", CURVES)
def test_models_share_axes_in_colours_of_their_own(plot, ax):
    assert plot(pd.Series(TRUTH.astype(int)), list(RISKS), NOT_MATHS, ax=ax) is ax
    plot(TRUTH, RISKS[::-1], "compact", ax=ax)
    lines, labels = drawn(ax), [text.get_text() for text in ax.get_legend().get_texts()]
    assert lines[NOT_MATHS].get_color() != lines["compact"].get_color()
    assert {NOT_MATHS, "compact"} <= set(labels)
    assert len(labels) == len(set(labels))


def test_the_cutoff_lies_on_the_gains_curve(ax):
    lines = drawn(report.plot_gains(TRUTH, RISKS, cutoff=0.5, ax=ax))
    flags = RISKS >= 0.5
    point = [flags.mean(), flags[TRUTH].mean()]
    assert lines[f"flag {point[0]:.0%}, catch {point[1]:.0%}"].get_xydata().tolist() == [point]
    assert point in lines["model"].get_xydata().tolist()


@pytest.mark.parametrize(
    ("truth", "risks", "cause"),
    [
        (["a", "b"], [0.1, 0.2], "labels == positive"),
        ([1, 1], [0.1, 0.2], "both True and False"),
        ([0, 1], [[0.9, 0.1], [0.8, 0.2]], "flat arrays"),
        ([0, 1], [0.1, np.nan], "finite"),
        ([0, 1], [-2, 3], "between 0 and 1"),
    ],
)
def test_wrong_arrays_are_refused(truth, risks, cause, ax):
    with pytest.raises(SigtermsError, match=cause):
        report.plot_calibration(truth, risks, ax=ax)


@pytest.mark.parametrize(
    "form", [list, pd.DataFrame, lambda rows: pd.DataFrame(rows).to_dict("list")]
)
def test_a_sweep_takes_any_kind_of_table(form, ax):
    rows = [("a", 100, 0.4), ("a", 10, 0.3), ("all", None, 0.5)]
    table = form([dict(zip(["model", "size", "recall"], row, strict=True)) for row in rows])
    lines = drawn(report.plot_sweep(table, "recall", ax=ax))
    assert lines["a"].get_xydata().tolist() == [[10, 0.3], [100, 0.4]]
    assert list(lines["all"].get_ydata()) == [0.5, 0.5]
    with pytest.raises(SigtermsError, match="no column 'roc_auc'"):
        report.plot_sweep(table, "roc_auc", ax=ax)


def test_weights_are_ranked(ax):
    drawn(report.plot_weights({"low": -1.0, NOT_MATHS: 2.0}, ax=ax))
    assert [label.get_text() for label in ax.get_yticklabels()] == [NOT_MATHS, "low"]
    assert [bar.get_width() for bar in ax.patches] == [2, -1]


def test_intervals_are_drawn_on_their_models_rows(ax):
    models = {"a": {"roc_auc": 0.7, "intervals": {"roc_auc": [0.6, 0.8]}}, "b": {"roc_auc": 0.5}}
    report.plot_intervals(models, "roc_auc", ax=ax)
    expected = [[[0.6, 0], [0.8, 0]], [[0.7, 0]], [[0.5, 1]]]
    assert [line.get_xydata().tolist() for line in ax.lines] == expected


@pytest.mark.parametrize("spread", [0, 0.1, 1])
def test_no_name_on_the_map_covers_another(spread, ax):
    random = np.random.default_rng(0)
    shares = np.minimum(0.05 * np.exp(spread * random.normal(size=(2, 60))), 1)
    shares[1, 5] = 0
    terms = [NOT_MATHS] + ["mwi"[n % 3] * random.integers(2, 12) for n in range(59)]
    table = {"term": terms, "class_share": shares[0], "rest_share": shares[1]}
    report.plot_term_map(table, labels=60, ax=ax).figure.draw_without_rendering()
    names = [text for text in ax.texts if text.get_text()]
    boxes = [Text.get_window_extent(text) for text in names]
    assert names[0].get_text() == NOT_MATHS
    assert len(names) >= (25 if spread == 1 else 4)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_map_of_no_terms_is_empty(ax):
    drawn(report.plot_term_map([], ax=ax))
    assert not ax.texts


def test_the_figures_take_what_evaluate_prints(ax):
    sweep = [{"model": "compact", "vocab": size, "roc_auc": size / 50} for size in (30, 40)]
    assert report.plot_sweep(sweep, "roc_auc", ax=ax).lines[0].get_xdata().tolist() == [30, 40]
    assert report.plot_weights([{"term": "a", "weight": 2.0}], ax=ax).patches[0].get_width() == 2
    with pytest.raises(SigtermsError, match="Choose from: roc_auc"):
        report.plot_intervals({"compact": sweep[0]}, "auc", ax=ax)


@pytest.mark.parametrize("sides", [("class_share", "rest_share"), ("rest_share", "class_share")])
def test_the_line_of_equal_shares_is_in_view_however_far_the_terms_are(sides, ax):
    table = {"term": ["a", "b"], sides[0]: [0.6, 0.9], sides[1]: [0.001, 0.002]}
    report.plot_term_map(table, ax=ax)
    lows, highs = zip(ax.get_xlim(), ax.get_ylim(), strict=True)
    assert 2 * max(lows) < min(highs)
