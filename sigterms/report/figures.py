"""The report's figures: which charts each has, and the numbers that they draw."""

from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from sigterms.report.charts import comparisons, curves
from sigterms.report.charts.chart import AREAS, SHARES, Chart, reference, series
from sigterms.report.charts.term_map import FALSE_DISCOVERY_RATE, term_map
from sigterms.report.numbers.curves import (
    calibration_bins,
    can_pool,
    columns_of,
    decision_curve,
    ranking_curve,
)
from sigterms.report.numbers.findings import PERIOD, Findings, Row
from sigterms.report.numbers.sweeps import COUNT_METHODS, CURVE_SIZE
from sigterms.report.wording import Words, shorten
from sigterms.writing import records

Size = tuple[float, float]
HALF: Size = 4.6, 3.3
THIRD: Size = 3.1, 2.6
WHOLE: Size = 9.4, 5.2
PHONE: Size = 3.8, 4.4
NAMES_PER_INCH = 4


@dataclass(frozen=True)
class Figure:
    """Charts side by side. ``size`` is that of each, and ``left`` its margin, in inches."""

    title: str
    charts: list[Chart]
    rows: list[Row]
    size: Size = HALF
    left: float = 0.74
    for_phones: Chart | None = None


def figures_of(findings: Findings) -> dict[str, Figure]:
    """The figures that these findings can fill, by the names of their files."""
    words, result = words_of(findings), findings.result
    figures = {"term-map": _term_map(findings, words)} if findings.terms else {}
    if result["saved"]["roc_auc"] is not None:
        figures["models"] = _models(result)
    figures |= period_figures(result.get("subgroups", {}).get(PERIOD, []), result["saved"])
    figures |= risk_figures(findings.truth, findings.risks, findings.model.threshold, words)
    if "gains" in figures and findings.sweep:
        figures |= _sweeps(findings) | {"recipe-3-curves": _curves(findings)}
    return figures


def words_of(findings: Findings) -> Words:
    return Words.of(findings.info.source, findings.info.classes, findings.model.positive)


def period_figures(periods: list[Row], overall: Row | None) -> dict[str, Figure]:
    """The ROC area and the workload in each period that could be measured, if two could."""
    measured = {row["level"]: row for row in periods if row.get("intervals", {}).get("roc_auc")}
    if len(measured) < 2 or not overall:
        return {}
    charts = []
    for figure in "roc_auc", "flagged":
        chart = comparisons.intervals(measured, figure, None)
        line = reference([overall[figure]] * 2, [-1, len(measured)], "all quarters")
        charts.append(replace(chart, marks=[*chart.marks, line]))
    rows = [{PERIOD: name} | _with_intervals(row) for name, row in measured.items()]
    return {"quarters": _in_rows("Each quarter, with 95% intervals", charts, rows)}


def risk_figures(
    truth: np.ndarray, risks: np.ndarray, cutoff: float, words: Words
) -> dict[str, Figure]:
    """Of one model's risks. There are none for notes of one class, or too few to pool."""
    if not can_pool(truth):
        return {}
    style = series("the model")
    return {
        "gains": Figure(
            "What each workload catches",
            [curves.gains(truth, risks, style, cutoff, words.flagged)],
            records(ranking_curve(truth, risks, cutoff)),
        ),
        "calibration": Figure(
            "Calibration",
            [curves.calibration(truth, risks, style)],
            records(calibration_bins(truth, risks)),
        ),
        "decision-curve": Figure(
            "Decision curve",
            [curves.decisions(truth, risks, style)],
            records(decision_curve(truth, risks)),
        ),
    }


def _term_map(findings: Findings, words: Words) -> Figure:
    """Names go to two terms of the class for each of the rest, and first to those beyond chance."""
    raising = [row for row in findings.terms if row["class_share"] > row["rest_share"]]
    lowering = [row for row in findings.terms if row["class_share"] <= row["rest_share"]]
    turns = zip_longest(raising[::2], raising[1::2], lowering)
    in_turn = [row for turn in turns for row in turn if row]
    in_turn.sort(key=lambda row: row["q_value"] > FALSE_DISCOVERY_RATE)
    terms = columns_of(in_turn, "term", "class_share", "rest_share", "q_value")
    wanted = max(int((terms["q_value"] <= FALSE_DISCOVERY_RATE).sum()), 15)
    is_readmission = words.events == "readmissions"
    name = words.events if is_readmission else f"“{shorten(findings.model.positive, 16)}”"

    def chart(size: Size) -> Chart:
        labels = min(wanted, int(NAMES_PER_INCH * size[0]))
        return term_map(terms, findings.cloud, labels, (name, "the rest"))

    rows = [row | {"terms": 1} for row in findings.terms] + records(findings.cloud)
    return Figure("The map of terms", [chart(WHOLE)], rows, WHOLE, for_phones=chart(PHONE))


def _models(result: Row) -> Figure:
    models = dict(sorted(result["models"].items(), key=lambda item: -item[1]["average_precision"]))
    charts = [
        comparisons.intervals(models, figure, chance, result["saved"]["name"])
        for figure, chance in zip(AREAS, (result["prevalence"], 0.5), strict=True)
    ]
    rows = [
        {"model": name, "terms": entry.get("term_count"), "prevalence": result["prevalence"]}
        | _with_intervals(entry)
        for name, entry in models.items()
    ]
    return _in_rows("The models, with 95% intervals", charts, rows)


def _in_rows(title: str, charts: list[Chart], rows: list[Row]) -> Figure:
    return Figure(title, charts, rows, (HALF[0], 0.6 + 0.26 * len(rows)), left=1.2)


def _with_intervals(entry: Row) -> Row:
    row: Row = {}
    for figure in (*AREAS, *SHARES):
        low, high = entry["intervals"].get(figure) or (None, None)
        row |= {figure: entry[figure], f"{figure}_low": low, f"{figure}_high": high}
    return row


def _sweeps(findings: Findings) -> dict[str, Figure]:
    prevalence = findings.result["prevalence"]
    own = [row for row in findings.sweep if row["method"] == findings.result["method"]]
    counting = [
        row | {"model": f"count_linear by {method}"}
        for method in COUNT_METHODS
        for row in findings.sweep
        if (row["model"], row["method"]) == ("count_linear", method)
    ]
    fitted = [row for row in own if row["model"] != "count_linear"]
    chances = {"precision": prevalence, "average_precision": prevalence, "roc_auc": 0.5}
    figures = {}
    for name, title, rows, shown, size in (
        ("recipe-1-counting", "Counting significant terms", counting, SHARES, THIRD),
        ("recipe-2-regression", "Weighing terms by regression", fitted, SHARES, THIRD),
        ("recipe-4-areas", "Both areas against the number of terms", own, AREAS, HALF),
    ):
        if any(row["size"] for row in rows):
            table = columns_of(rows, "model", "size", *shown)
            models, sizes = table["model"], table["size"].astype(float)
            charts = [
                comparisons.sweep(models, sizes, table[figure], figure, chances.get(figure))
                for figure in shown
            ]
            figures[name] = Figure(title, charts, rows, size)
    return figures


def _curves(findings: Findings) -> Figure:
    truth, scores, charts = findings.truth, findings.scores, []
    for kind in curves.precision_recall, curves.roc:
        each = [kind(truth, own, series(name)) for name, own in scores.items()]
        lines = [chart.marks[-1] for chart in each[1:]]
        charts.append(replace(each[0], marks=each[0].marks + lines))
    rows = [
        row for name in scores for row in records(ranking_curve(truth, scores[name]), model=name)
    ]
    return Figure(f"Precision-recall and ROC curves at {CURVE_SIZE} terms", charts, rows)
