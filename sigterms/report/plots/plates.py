"""The report's figures: which panels each has, and the numbers that they draw."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Any

from matplotlib.axes import Axes

from sigterms.report.numbers import curves
from sigterms.report.numbers.findings import Findings, Row
from sigterms.report.numbers.sweeps import COUNT_METHODS, CURVE_SIZE
from sigterms.report.plots import curves as plots
from sigterms.report.plots.comparisons import plot_intervals, plot_sweep
from sigterms.report.plots.style import AREAS, SHARES
from sigterms.report.plots.term_map import FALSE_DISCOVERY_RATE, plot_term_map
from sigterms.report.wording import Words, shorten
from sigterms.writing import records

Size = tuple[float, float]
HALF: Size = 4.6, 3.3
THIRD: Size = 3.1, 2.6
WHOLE: Size = 9.4, 5.2


@dataclass(frozen=True)
class Plate:
    """Each of ``panels`` draws on the keyword ``ax``. Sizes are in inches, for one panel."""

    title: str
    panels: list[Callable[..., Axes]]
    rows: list[Row]
    size: Size = HALF
    left: float = 0.74
    phone_size: Size | None = None


def plates_of(findings: Findings, words: Words) -> dict[str, Plate]:
    """The figures that these findings can fill, by the names of their files."""
    plates = {"term-map": _term_map(findings, words)} if findings.terms else {}
    if findings.scores:
        plates["models"] = _models(findings.result)
    if findings.has_curves:
        plates |= _saved_model(findings, words) | _sweeps(findings)
        plates["recipe-3-curves"] = _curves(findings)
    return {name: plate for name, plate in plates.items() if plate.rows}


def _term_map(findings: Findings, words: Words) -> Plate:
    raising, lowering = (
        [row for row in findings.terms if (row["class_share"] > row["rest_share"]) == side]
        for side in (True, False)
    )
    turns = zip_longest(raising[::2], raising[1::2], lowering)
    in_turn = [row for turn in turns for row in turn if row]
    in_turn.sort(key=lambda row: row["q_value"] > FALSE_DISCOVERY_RATE)
    sure = sum(row["q_value"] <= FALSE_DISCOVERY_RATE for row in in_turn)
    name = (
        words.events if words.flagged == "patients" else f"“{shorten(findings.model.positive, 16)}”"
    )

    def draw(ax: Axes) -> Axes:
        room = int(4 * ax.figure.bbox.width / ax.figure.dpi)
        labels = min(room, max(sure, 15))
        return plot_term_map(in_turn, findings.cloud, labels, (name, "the rest"), ax)

    rows = [row | {"terms": 1} for row in findings.terms] + records(findings.cloud)
    return Plate("The map of terms", [draw], rows, WHOLE, phone_size=(3.8, 4.4))


def _models(result: Row) -> Plate:
    models = dict(sorted(result["models"].items(), key=lambda item: -item[1]["average_precision"]))
    panels: list[Callable[..., Axes]] = [
        partial(plot_intervals, models, figure, chance, result["saved"]["name"])
        for figure, chance in zip(AREAS, (result["prevalence"], 0.5), strict=True)
    ]
    rows = [
        {"model": name, "terms": entry["term_count"], "prevalence": result["prevalence"]}
        | {
            figure + ending: value
            for figure in (*AREAS, *SHARES)
            for ending, value in zip(
                ("", "_low", "_high"), (entry[figure], *entry["intervals"][figure]), strict=True
            )
        }
        for name, entry in models.items()
    ]
    return Plate("The models, with 95% intervals", panels, rows, (4.6, 2.7), left=1.2)


def _sweeps(findings: Findings) -> dict[str, Plate]:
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

    def plate(title: str, rows: list[Row], figures: dict[str, str], size: Size) -> Plate:
        panels: list[Any] = [partial(plot_sweep, rows, one, chances.get(one)) for one in figures]
        return Plate(title, panels, rows if any(row["size"] for row in rows) else [], size)

    return {
        "recipe-1-counting": plate("Counting significant terms", counting, SHARES, THIRD),
        "recipe-2-regression": plate("Weighing terms by regression", fitted, SHARES, THIRD),
        "recipe-4-areas": plate("Both areas against the number of terms", own, AREAS, HALF),
    }


def _curves(findings: Findings) -> Plate:
    def draw(plot: Callable[..., Axes], ax: Axes) -> Axes:
        for name, scores in findings.scores.items():
            plot(findings.truth, scores, name, ax)
        return ax

    rows = [
        row
        for name, scores in findings.scores.items()
        for row in records(curves.ranking_curve(findings.truth, scores), model=name)
    ]
    panels: list[Any] = [partial(draw, plots.plot_precision_recall), partial(draw, plots.plot_roc)]
    return Plate(f"Precision-recall and ROC curves at {CURVE_SIZE} terms", panels, rows)


def _saved_model(findings: Findings, words: Words) -> dict[str, Plate]:
    cutoff, measured = findings.model.threshold, (findings.truth, findings.risks)

    def gains(ax: Axes) -> Axes:
        plots.plot_gains(*measured, "the model", cutoff, ax)
        ax.set_xlabel(f"Share of {words.flagged} flagged")
        return ax

    return {
        "gains": Plate(
            "What each workload catches", [gains], records(curves.ranking_curve(*measured, cutoff))
        ),
        "calibration": Plate(
            "Calibration",
            [partial(plots.plot_calibration, *measured, "the model")],
            records(curves.calibration_bins(*measured)),
        ),
        "decision-curve": Plate(
            "Decision curve",
            [partial(plots.plot_decision_curve, *measured, "the model")],
            records(curves.decision_curve(*measured)),
        ),
    }
