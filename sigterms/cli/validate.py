"""``sigterms validate``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from sigterms.cli import options as shared
from sigterms.cli.evaluation_tables import figure_text
from sigterms.cli.output import say, show, show_paragraph, show_table
from sigterms.cli.running import run
from sigterms.workflow.results import Result

SHARES = ("flagged", "precision", "recall", "specificity", "prevalence", "mean_risk")
TITLES = {"roc_auc": "ROC area", "brier": "Brier score"}


def validate(
    context: Context,
    source: Annotated[
        str, Argument(metavar="FILE", help="New notes, with their labels if these are known.")
    ],
    model: shared.Model = None,
    by: Annotated[
        list[str] | None, Option(metavar="COL", help="Measure each subgroup of these columns.")
    ] = None,
    period: Annotated[
        str | None, Option(metavar="COL", help="A date: measure each quarter.")
    ] = None,
    recalibrate: Annotated[
        Path | None,
        Option(metavar="OUT.json", help="Write a model with risks to suit these notes."),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Write a page that opens with the verdict.")
    ] = None,
    text: shared.TextColumn = None,
    label: Annotated[
        str | None, Option(metavar="COL", help="The class. [default: as in training]")
    ] = None,
    id: shared.IdColumn = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="The patient. [default: as in training]")
    ] = None,
    no_group: shared.NoGroup = False,
    date_order: shared.DateOrder = None,
    encoding: shared.Encoding = None,
    query: shared.Query = None,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    as_json: shared.Json = False,
) -> None:
    """Measure a saved model on new notes, and say if it holds."""
    from sigterms.workflow.validate import validate

    result = run(context, validate, _show)
    if new := result.content.get("recalibrated"):
        refitted = "intercept and slope" if new["slope_refitted"] else "intercept"
        say(
            f"Saved the model {new['model_id']} as {new['path']}, with a new {refitted}. "
            f"It flags a risk of {new['threshold']:.3g} or more."
        )
    if report:
        say(f"Wrote {report}.")


def _show(result: Result) -> None:
    content = result.content
    show_paragraph(result.headline())
    show(
        "\nThe model {model} {model_id} scored {scored:,} of {notes:,} notes for the class {class}."
        "\nWhat is expected comes from its {expected[from]}.\n".format_map(content)
    )
    now = content["figures"] or {"intervals": {}}
    rows = []
    for row in result.rows():
        name, form = row["figure"], ".1%" if row["figure"] in SHARES else ".3f"
        figures = content["expected"], now | {name: row["value"]}
        title = TITLES.get(name, name.replace("_", " "))
        rows.append([title, *(figure_text(each, name, form) for each in figures)])
    show_table(["", "expected (95%)", "now (95%)"], rows, left=3)
    for column, levels in content.get("subgroups", {}).items():
        _show_levels(column, levels)
    if "periods" in content:
        _show_levels("quarter", content["periods"])
    if content["drift"]["found"] is False:
        show(f"\n{content['drift']['message']}")


def _show_levels(title: str, levels: list[dict[str, Any]]) -> None:
    shares = ("flagged", "precision", "recall", "mean_risk", "prevalence")
    rows = [
        [row["level"], f"{row['notes']:,}", f"{row['events']:,}" if "events" in row else "-"]
        + [f"{row[name]:.1%}" if name in row else "-" for name in shares]
        + ["too few events" if row.get("too_few_events") else figure_text(row, "roc_auc")]
        for row in levels
    ]
    show()
    header = [name.replace("_", " ") for name in shares]
    show_table([title, "notes", "events", *header, "ROC area (95%)"], rows)
