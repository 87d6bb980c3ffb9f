"""``sigterms cohort``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from sigterms.cli import options
from sigterms.cli.output import say, show, show_table
from sigterms.cli.running import run


def _column(what: str) -> Any:
    return Option(metavar="COL", help=f"Column of {what}.")


def _table(what: str) -> Any:
    return Option(metavar="FILE", help=f"Table of {what}, if DIR has it under another name.")


def cohort(
    context: Context,
    folder: Annotated[Path, Argument(metavar="DIR", help="Folder that holds the tables.")],
    out: Annotated[Path, Option(metavar="FILE", help="File to write: .csv, .csv.gz or .parquet.")],
    days: Annotated[int, Option(min=1, max=36_500, help="Days within which a return counts.")] = 30,
    outcome: Annotated[
        str, Option(help="hospital, or icu to count only a return that includes an ICU stay.")
    ] = "hospital",
    stays: Annotated[Path | None, _table("stays")] = None,
    notes: Annotated[Path | None, _table("notes")] = None,
    patients: Annotated[Path | None, _table("patients")] = None,
    icu: Annotated[Path | None, _table("ICU stays")] = None,
    id: Annotated[str | None, _column("the stay's id; A,B if the tables differ")] = None,
    group: Annotated[str | None, _column("the patient's id")] = None,
    admitted: Annotated[str | None, _column("the time of admission")] = None,
    discharged: Annotated[str | None, _column("the time of discharge")] = None,
    type: Annotated[str | None, _column("the type of admission")] = None,
    died: Annotated[str | None, _column("death: a flag, a date or a disposition")] = None,
    sex: Annotated[str | None, _column("the patient's sex")] = None,
    age: Annotated[str | None, _column("the patient's age")] = None,
    born: Annotated[str | None, _column("the patient's date of birth")] = None,
    text: Annotated[str | None, _column("the note's text")] = None,
    note_date: Annotated[str | None, _column("the note's date")] = None,
    note_type: Annotated[str | None, _column("the note's type")] = None,
    planned: Annotated[
        str | None,
        Option(metavar="A,B", help="Types of admission that are planned. [default: elective ones]"),
    ] = None,
    note_types: Annotated[
        str | None,
        Option(metavar="A,B", help="Types of note to keep, or all. [default: discharge summaries]"),
    ] = None,
    data_end: Annotated[
        str | None,
        Option(metavar="DATE", help="Last day that the export covers. [default: its last date]"),
    ] = None,
    date_order: Annotated[
        str | None, Option(help="dmy or mdy, for dates that could be read either way.")
    ] = None,
    encoding: options.Encoding = None,
    workdir: options.Workdir = options.DEFAULT_WORKDIR,
    as_json: options.Json = False,
) -> None:
    """Turn MIMIC's tables, or a hospital's own, into notes labelled by readmission."""
    from sigterms.workflow.cohort import cohort

    run(context, cohort, _show)
    say(f"Wrote {out}, which holds note text. Next: sigterms index {out}")


def _show(summary: dict[str, Any]) -> None:
    _show_flow("Stays", summary["total"], summary["excluded"], summary["stays"])
    _show_flow("Notes", *(summary["notes"][key] for key in ("total", "excluded", "used")))
    if summary["data_end"]:
        show(f"The data ends on {summary['data_end']}.")
    where = " with an ICU stay" if summary["outcome"] == "icu" else ""
    show(
        f"Readmitted{where} within {summary['days']} days: {summary['readmitted']:,} of "
        f"{summary['stays']:,} stays ({summary['readmitted'] / summary['stays']:.1%}), "
        f"in a cohort of {summary['patients']:,} patients."
    )


def _show_flow(title: str, total: int, excluded: dict[str, int], kept: int) -> None:
    rows = [
        ("read", total),
        *((f"left out: {why}", n) for why, n in excluded.items()),
        ("kept", kept),
    ]
    show_table([title, "Count"], [(what, f"{count:,}") for what, count in rows])
    show()
