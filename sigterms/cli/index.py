"""``sigterms index``."""

from typing import Annotated, Any

from typer import Argument, Context, Option

from sigterms.cli import options as shared
from sigterms.cli.output import show, show_table
from sigterms.cli.running import run
from sigterms.workflow.results import Result


def _column(holding: str) -> Any:
    return Option(metavar="COL", help=holding)


def index(
    context: Context,
    source: Annotated[
        list[str] | None,
        Argument(
            metavar="[FILES]...",
            help="CSV, TSV, JSON, Parquet, xlsx or an index's URL. [default: synthetic notes]",
        ),
    ] = None,
    text: shared.TextColumn = None,
    label: Annotated[str | None, _column("The class. [default: readmit or label]")] = None,
    positive: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Make the label 1 where it is, or lists, one of these, else 0."),
    ] = None,
    id: shared.IdColumn = None,
    group: Annotated[str | None, _column("The patient, who stays on one side of a split.")] = None,
    no_group: shared.NoGroup = False,
    keep_columns: Annotated[
        str | None, Option(help="Categories and numbers to store, as a,b.")
    ] = None,
    drop_unlabelled: Annotated[
        bool, Option("--drop-unlabelled", help="Leave out notes with no label.")
    ] = False,
    encoding: shared.Encoding = None,
    query: shared.Query = None,
    test_size: Annotated[float, Option(help="Share of the notes to test on.")] = 0.2,
    seed: shared.Seed = 0,
    split: Annotated[str | None, _column("Says train or test for each note.")] = None,
    allow_group_overlap: Annotated[
        bool, Option("--allow-group-overlap", help="Let a patient both train and test.")
    ] = False,
    split_by_date: Annotated[
        str | None, _column("A date: the latest notes are the test set.")
    ] = None,
    test_from: Annotated[
        str | None, Option(metavar="DATE", help="With --split-by-date, the first day to test on.")
    ] = None,
    date_order: shared.DateOrder = None,
    phrases: Annotated[bool, Option("--phrases", help="Count two-word phrases too.")] = False,
    negation: Annotated[bool, Option("--negation", help="Set negated words apart.")] = False,
    keep_sections: Annotated[str | None, Option(help="Use only these sections, as a,b.")] = None,
    drop_sections: Annotated[str | None, Option(help="Leave out these sections, as a,b.")] = None,
    engine: shared.Engine = None,
    url: shared.Url = None,
    index: shared.Index = None,
    shards: Annotated[int | None, Option(min=1, help="Shards of the server's index.")] = None,
    replace: Annotated[
        bool, Option("--replace", help="Replace a server index that another work folder filled.")
    ] = False,
    open_server: Annotated[
        bool, Option("--open-server", help="Send patients' notes to a server with no password.")
    ] = False,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    as_json: shared.Json = False,
) -> None:
    """Read, tokenise, split and store labelled notes."""
    from sigterms.workflow.index import index as index_notes

    run(context, index_notes, _show, source=source or None)


def _show(result: Result) -> None:
    show(result.headline() + "\n")
    forms = {"class": "", "notes": ",", "share": ".1%", "train": ",", "test": ","}
    rows = [[format(row[name], form) for name, form in forms.items()] for row in result.rows()]
    show_table(list(forms), rows)
