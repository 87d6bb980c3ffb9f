"""``sigterms extract``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from sigterms.cli import options as shared
from sigterms.cli.destinations import check_out
from sigterms.cli.opening import open_corpus
from sigterms.cli.output import say, show, show_json, show_table
from sigterms.writing import write_csv


def extract(
    context: Context,
    method: shared.Method = "chi_square",
    size: Annotated[int, Option(min=1, help="Terms for each class.")] = 25,
    min_doc_count: Annotated[int, Option(min=1, help=shared.MIN_DOC_COUNT)] = 3,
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
    from sigterms.terms.scores import score_named
    from sigterms.terms.table import COLUMNS, term_tables

    method = score_named(method or "chi_square").__name__
    on_request = (say if as_json else show) if show_query else None
    folder, store, corpus = open_corpus(context, workdir, on_request)
    check_out(out, folder, corpus.info.source["columns"]["text"])
    if show_query and store.record()["engine"] == "embedded":
        say("The embedded engine sends no request.")
    rankings = store.significant_terms(corpus, method, size, min_doc_count)
    tables = term_tables(corpus, rankings, method, size, min_doc_count)
    classes = dict(zip(corpus.info.classes, tables, strict=True))

    settings = {"method": method, "size": size, "min_doc_count": min_doc_count}
    out = out or folder.path / "terms.csv"
    rows = [{"label": label, **row} for label, table in classes.items() for row in table]
    write_csv(out, rows, ["label", *COLUMNS])
    folder.save_result("extract", settings, corpus.info.fingerprint)
    if as_json:
        about = {"fingerprint": corpus.info.fingerprint, "synthetic": corpus.info.synthetic}
        show_json(settings | about | {"classes": classes})
    else:
        summary = corpus.summary()
        for label in sorted(classes, key=lambda label: label != corpus.info.positive):
            notes = summary["classes"][label] - summary["test_classes"][label]
            show(f"Class {label}: {notes:,} of {summary['train']:,} training notes, by {method}")
            _show_terms(classes[label])
    say(f"Saved the terms in {out}.")


def _show_terms(table: list[dict[str, Any]]) -> None:
    if not table:
        show("No significant term.\n")
        return
    header = ["term", "score", "notes", "in class", "in rest", "odds ratio (95%)", "q"]
    rows = [
        [
            row["term"] if len(row["term"]) <= 40 else row["term"][:37] + "...",
            f"{row['score']:.4g}",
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
