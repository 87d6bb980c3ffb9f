"""An evaluation's result, as tables for the terminal."""

from typing import Any

from sigterms.cli.output import show, show_table

Entry = dict[str, Any]
_CARD_ROWS = 50


def show_evaluation(result: Entry) -> None:
    show(
        f"Class {result['positive']}: {result['test_positives']:,} of {result['test']:,} test "
        f"notes (prevalence {result['prevalence']:.1%}). Trained on {result['train']:,} notes, "
        f"with terms by {result['method']}."
    )
    sweep = result.get("sweep") or result["models"].values()
    # Sizes that give the same model, as all do for a model of all words, share a row.
    entries = list({(entry["model"], entry["term_count"]): entry for entry in sweep}.values())
    if entries[0]["roc_auc"] is None:
        show("The test notes are all of one class, so they cannot show how well a model ranks.")
    else:
        show(f"By chance, average precision is {result['prevalence']:.3f} and ROC area 0.5.")
        if result["too_few_events"]:
            show("The test notes hold too few separate cases of one class to judge a model by.")
    header = ["precision", "recall", "flagged", "average precision (95%)", "ROC area (95%)"]
    _by_model(
        header, {i: [*_shares(entry), *_areas(entry)] for i, entry in enumerate(entries)}, entries
    )
    _differences(entries)
    _cross_validation(entries)
    _saved(result["saved"])
    for column, rows in result.get("subgroups", {}).items():
        _subgroups(column, rows)


def _by_model(header: list[str], cells: dict[int, list[str]], entries: list[Entry]) -> None:
    show()
    rows = [
        [entries[i]["model"], f"{entries[i]['term_count']:,}", *row] for i, row in cells.items()
    ]
    show_table(["model", "terms", *header], rows)


def _figure(entry: Entry, name: str, form: str = ".3f") -> str:
    if entry.get(name) is None:
        return "-"
    value = format(entry[name], form)
    if not (bounds := entry["intervals"].get(name)):
        return value
    return f"{value} ({bounds[0]:{form}} to {bounds[1]:{form}})"


def _shares(entry: Entry) -> list[str]:
    return [f"{entry[name]:.1%}" for name in ("precision", "recall", "flagged")]


def _areas(entry: Entry, form: str = ".3f") -> list[str]:
    return [_figure(entry, name, form) for name in ("average_precision", "roc_auc")]


def _differences(entries: list[Entry]) -> None:
    def verdict(difference: Entry) -> str:
        low, high = difference["intervals"]["average_precision"]
        return "better" if low > 0 else "worse" if high < 0 else "unclear"

    cells = {
        i: [*_areas(difference, "+.3f"), verdict(difference)]
        for i, entry in enumerate(entries)
        if (difference := entry.get("versus_logistic"))
    }
    if cells:
        show(
            "\nThe gap from logistic, on the same bootstrap samples (verdict by average precision):"
        )
        _by_model(["average precision (95%)", "ROC area (95%)", "verdict"], cells, entries)


def _cross_validation(entries: list[Entry]) -> None:
    if "cv" not in entries[0]:
        return
    folds = len(entries[0]["cv"]["folds"])
    show(f"\nMeans (standard deviations) over {folds} folds of the training notes:")
    cells = {
        i: _shares(cv)
        + [f"{cv[k]:.3f} ({cv['spread'][k]:.3f})" for k in ("average_precision", "roc_auc")]
        for i, cv in enumerate(entry["cv"] for entry in entries)
    }
    _by_model(["precision", "recall", "flagged", "average precision", "ROC area"], cells, entries)


def _saved(saved: Entry) -> None:
    ((rule, share),) = saved["cutoff"].items()
    aim = "flag {:.3g}% of notes" if rule == "flag_share" else "catch {:.3g}% of the class"
    show(
        f"\nThe saved model, {saved['name']}, flags a risk of {saved['threshold']:.3g} or more: "
        f"a cut-off set on training notes to {aim.format(100 * share)}.\n"
    )
    figures = [
        *((name, name, ".1%") for name in ("flagged", "precision", "recall", "specificity")),
        ("g_mean", "g-mean", ".3f"),
        ("f_measure", "F-measure", ".3f"),
        ("cwa", "class-weighted accuracy", ".3f"),
        ("mean_risk", "mean risk", ".1%"),
        ("brier", "Brier score", ".4f"),
        ("calibration_slope", "calibration slope", ".2f"),
        ("calibration_intercept", "calibration intercept", ".2f"),
    ]
    rows = [[title, _figure(saved, name, form)] for name, title, form in figures]
    show_table(["on the test notes", "value (95%)"], rows, left=2)
    show()
    if not saved["card"]:
        show("It has no term: none is significant for the class.")
        return
    card = sorted(saved["card"][:_CARD_ROWS], key=lambda row: -row["weight"])
    rows = [
        [
            row["term"][:40],
            f"{row['weight']:+.2f}",
            *(f"{row[name]:.1%}" for name in ("class_share", "rest_share")),
            f"{row['stability']:.0%}",
        ]
        for row in card
    ]
    show_table(["term", "weight", "in class", "in rest", "chosen again"], rows)
    if more := saved["term_count"] - len(card):
        show(f"and {more:,} more terms, in model.json")


def _subgroups(column: str, levels: list[Entry]) -> None:
    rows = [
        [row["level"], f"{row['notes']:,}", f"{row['events']:,}"]
        + (
            ["", "", "", "too few events"]
            if row["too_few_events"]
            else [
                *(_figure(row, k, ".0%") for k in ("flagged", "precision", "recall")),
                _areas(row)[1],
            ]
        )
        for row in levels
    ]
    show()
    show_table(
        [column, "notes", "events", "flagged", "precision", "recall", "ROC area (95%)"], rows
    )
