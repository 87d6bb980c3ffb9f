"""An evaluation's result, as tables for the terminal."""

from typing import Any

from sigterms.cli.output import show, show_paragraph, show_table

Entry = dict[str, Any]
_CARD_ROWS = 50


def show_evaluation(result: Entry) -> None:
    if result["warning"]:
        show_paragraph(result["warning"])
        show()
    show(
        f"Class {result['positive']}: {result['test_positives']:,} of {result['test']:,} test "
        f"notes (prevalence {result['prevalence']:.1%}). Trained on {result['train']:,} notes, "
        f"with terms by {result['method']}."
    )
    if search := result.get("vocab_search"):
        show(
            f"Of {', '.join(str(row['vocab']) for row in search)} terms, {result['vocab']} are the "
            "fewest that do as well as the best on held-out training notes."
        )
    every = [*result.get("sweep", ()), *result["models"].values()]
    # Sizes that give the same model, as all do for a model of all words, share a row.
    entries = list({(entry["model"], entry["term_count"]): entry for entry in every}.values())
    if entries[0]["roc_auc"] is not None:
        show(f"By chance, average precision is {result['prevalence']:.3f} and ROC area 0.5.")
    header = ["precision", "recall", "flagged", "average precision (95%)", "ROC area (95%)"]
    _by_model(header, [(entry, [*_shares(entry), *_areas(entry)]) for entry in entries])
    _baseline(result["models"].get("baseline"))
    for other in "logistic", "baseline", "covariates":
        _differences(entries, other)
    for conclusion in result["conclusions"]:
        show()
        show_paragraph(conclusion)
    _cross_validation([entry for entry in entries if "cv" in entry])
    _saved(result["saved"])
    for column, rows in result.get("subgroups", {}).items():
        _subgroups(column, rows)


def _by_model(header: list[str], cells: list[tuple[Entry, list[str]]]) -> None:
    show()
    rows = [[entry["model"], f"{entry['term_count']:,}", *row] for entry, row in cells]
    show_table(["model", "terms", *header], rows)


def figure_text(entry: Entry, name: str, form: str = ".3f") -> str:
    if entry.get(name) is None or (name == "precision" and entry.get("flagged") == 0):
        return "-"
    value = format(entry[name], form)
    if not (bounds := entry["intervals"].get(name)):
        return value
    return f"{value} ({bounds[0]:{form}} to {bounds[1]:{form}})"


def _shares(entry: Entry) -> list[str]:
    precision = f"{entry['precision']:.1%}" if entry["flagged"] else "-"
    return [precision, f"{entry['recall']:.1%}", f"{entry['flagged']:.1%}"]


def _areas(entry: Entry, form: str = ".3f") -> list[str]:
    return [figure_text(entry, name, form) for name in ("average_precision", "roc_auc")]


def _baseline(score: Entry | None) -> None:
    if score:
        side = "more" if score["direction"] == "higher" else "less"
        show(
            f"\nThe baseline flags a {score['column']} of {score['threshold']:g} or {side}. It is "
            f"measured on the {score['notes']:,} test notes that have one."
        )


def _differences(entries: list[Entry], other: str) -> None:
    gaps = [(entry, entry.get(f"versus_{other}")) for entry in entries]
    cells = [(entry, [*_areas(gap, "+.3f"), gap["verdict"]]) for entry, gap in gaps if gap]
    if cells:
        show(f"\nThe gap from {other}, on the same bootstrap samples (verdict by ROC area):")
        _by_model(["average precision (95%)", "ROC area (95%)", "verdict"], cells)


def _cross_validation(entries: list[Entry]) -> None:
    if not entries:
        return
    folds = len(entries[0]["cv"]["folds"])
    show(f"\nMeans (standard deviations) over {folds} folds of the training notes:")
    cells = []
    for entry in entries:
        cv, areas = entry["cv"], ("average_precision", "roc_auc")
        cells.append((entry, _shares(cv) + [f"{cv[k]:.3f} ({cv['spread'][k]:.3f})" for k in areas]))
    _by_model(["precision", "recall", "flagged", "average precision", "ROC area"], cells)


def _saved(saved: Entry) -> None:
    ((rule, share),) = saved["cutoff"].items()
    aim = "flag {:.3g}% of notes" if rule == "flag_share" else "catch {:.3g}% of the class"
    show(
        f"\nThe saved model, {saved['name']} {saved['id']}, flags a risk of "
        f"{saved['threshold']:.3g} or more:\n"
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
    rows = [[title, figure_text(saved, name, form)] for name, title, form in figures]
    show_table(["on the test notes", "value (95%)"], rows, left=2)
    show()
    if "points" in saved:
        _points(saved["points"])
    else:
        _terms(saved)
        for name, levels in saved.get("covariates", {}).items():
            _covariate(name, levels)


def _points(card: Entry) -> None:
    items = card["items"]
    _with_words(["tick box", "points"], [[r["item"], f"{r['points']:+}"] for r in items], items)
    show()
    rows = [[str(r["total"]), f"{r['risk']:.1%}", "flag" * r["flag"]] for r in card["table"]]
    show_table(["total", "risk", ""], rows, left=0)


def _covariate(name: str, levels: list[Entry]) -> None:
    rows = [
        [
            row["level"],
            f"{row['weight']:+.2f}",
            "few" if row["share"] is None else f"{row['share']:.1%}",
        ]
        for row in levels
        if row["share"] != 0
    ]
    show()
    show_table([name, "weight", "of notes"], rows)


def _terms(saved: Entry) -> None:
    if not saved["card"]:
        show("It has no term.")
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
    _with_words(["term", "weight", "in class", "in rest", "chosen again"], rows, card)
    if more := saved["term_count"] - len(card):
        show(f"and {more:,} more terms, in model.json")


def _with_words(header: list[str], rows: list[list[str]], entries: list[Entry]) -> None:
    """A table of terms, and beside each family or concept the words that it counts."""
    words = [", ".join(entry.get("forms") or entry.get("members") or ()) for entry in entries]
    if width := max(map(len, words), default=0):
        header = [*header, "words".ljust(width)]
        rows = [[*row, own.ljust(width)] for row, own in zip(rows, words, strict=True)]
    show_table(header, rows)


def _subgroups(column: str, levels: list[Entry]) -> None:
    rows = [
        [row["level"], f"{row['notes']:,}", f"{row['events']:,}"]
        + (
            ["", "", "", "too few events"]
            if row["too_few_events"]
            else [
                *(figure_text(row, k, ".0%") for k in ("flagged", "precision", "recall")),
                _areas(row)[1],
            ]
        )
        for row in levels
    ]
    show()
    show_table(
        [column, "notes", "events", "flagged", "precision", "recall", "ROC area (95%)"], rows
    )
