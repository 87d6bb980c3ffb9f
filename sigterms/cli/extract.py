"""``sigterms extract``."""

from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from sigterms.cli import options as shared
from sigterms.cli.output import say, show, show_table
from sigterms.cli.running import run

if TYPE_CHECKING:
    from sigterms.workflow.extract import ExtractResult


def extract(
    context: Context,
    method: shared.Method = "chi_square",
    size: Annotated[int, Option(min=1, help="Terms for each class.")] = 25,
    min_doc_count: shared.MinDocCount = 3,
    show_query: Annotated[
        bool, Option("--show-query", help="Print every request sent to the server.")
    ] = False,
    out: Annotated[Path | None, Option(help="The CSV. [default: terms.csv in --workdir]")] = None,
    engine: shared.Engine = None,
    url: shared.Url = None,
    index: shared.Index = None,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    as_json: shared.Json = False,
) -> None:
    """Find each class's significant terms in the training notes."""
    from sigterms.workflow.extract import extract

    result = run(context, extract, _show)
    say(f"Saved the terms in {result.out}.")


def _show(result: "ExtractResult") -> None:
    content, train = result.content, sum(result.class_sizes.values())
    for label, notes in result.class_sizes.items():
        show(f"Class {label}: {notes:,} of {train:,} training notes, by {content['method']}")
        _show_terms(content["classes"][label])


def _show_terms(table: list[dict[str, Any]]) -> None:
    if not table:
        show("No significant term.\n")
        return
    header = ["term", "score", "notes", "in class", "in rest", "odds ratio (95%)", "q"]
    rows = [
        [
            row["term"] if len(row["term"]) <= 40 else row["term"][:37] + "...",
            _score(row["score"]),
            f"{row['doc_count']:,}",
            f"{row['class_share']:.1%}",
            f"{row['rest_share']:.1%}",
            "{odds_ratio:.1f} ({odds_ratio_low:.1f}-{odds_ratio_high:.1f})".format_map(row),
            "<0.001" if row["q_value"] < 0.001 else f"{row['q_value']:.3f}",
        ]
        for row in table
    ]
    show_table(header, rows)
    show()


def _score(score: float) -> str:
    """Four digits or more, and never an exponent."""
    return f"{score:,.{max(3 - Decimal(score).adjusted(), 0)}f}"
