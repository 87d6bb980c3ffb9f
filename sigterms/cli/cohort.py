"""``sigterms cohort``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from sigterms.cli import options as shared
from sigterms.cli.output import say, show, show_table
from sigterms.cli.running import run
from sigterms.workflow.results import Result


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
    as_of: Annotated[
        float,
        Option(
            metavar="HOURS", help="Time of prediction: use notes up to so long after discharge."
        ),
    ] = 24,
    keep_columns: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Columns of the stays or patients to write too."),
    ] = None,
    unlabelled: Annotated[
        bool,
        Option("--unlabelled", help="Write stays for predict: no label, and no follow-up needed."),
    ] = False,
    since: Annotated[
        str | None, Option(metavar="DATE", help="Write only stays discharged from this date on.")
    ] = None,
    stays: Annotated[Path | None, _table("stays")] = None,
    notes: Annotated[Path | None, _table("notes")] = None,
    patients: Annotated[Path | None, _table("patients")] = None,
    icu: Annotated[Path | None, _table("ICU stays")] = None,
    id: Annotated[str | None, _column("the stay's id; A,B if the tables differ")] = None,
    group: Annotated[str | None, _column("the patient's id")] = None,
    admitted: Annotated[str | None, _column("the time of admission")] = None,
    discharged: Annotated[str | None, _column("the time of discharge")] = None,
    type: Annotated[str | None, _column("the type of admission")] = None,
    encounter_class: Annotated[
        str | None, _column("the class: inpatient, clinic and so on")
    ] = None,
    died: Annotated[str | None, _column("death: a flag, a date or a disposition")] = None,
    sex: Annotated[str | None, _column("the patient's sex")] = None,
    age: Annotated[str | None, _column("the patient's age")] = None,
    born: Annotated[str | None, _column("the patient's date of birth")] = None,
    text: Annotated[str | None, _column("the note's text")] = None,
    note_date: Annotated[str | None, _column("the note's date")] = None,
    note_type: Annotated[str | None, _column("the note's type")] = None,
    note_status: Annotated[
        str | None, _column("the note's status: signed, deleted and so on")
    ] = None,
    note_id: Annotated[str | None, _column("the note's id, where notes are cut into rows")] = None,
    note_line: Annotated[str | None, _column("the row's number within its note")] = None,
    meaning: Annotated[
        list[str] | None,
        Option(
            metavar="WORD=MEANING",
            help="What a code or word means: died, transfer, inpatient, void or other. Repeatable.",
        ),
    ] = None,
    id_case: Annotated[
        str | None, Option(help="same or different, for ids that differ only by letter case.")
    ] = None,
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
        Option(
            metavar="DATE", help="Last day that the export covers. [default: its last admission]"
        ),
    ] = None,
    date_order: shared.DateOrder = None,
    encoding: shared.Encoding = None,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    as_json: shared.Json = False,
) -> None:
    """Turn MIMIC's tables, or a hospital's own, into notes labelled by readmission."""
    from sigterms.workflow.cohort import cohort

    run(context, cohort, _show)
    following = "predict" if unlabelled else "index"
    say(f"Wrote {out}, which holds note text. Next: sigterms {following} {out}")


def _show(result: Result) -> None:
    summary, notes = result.content, result.content["notes"]
    _show_flow("Stays", summary["total"], summary["excluded"], summary["stays"])
    _show_flow("Notes", notes["total"], notes["excluded"], notes["used"])
    for fate, types in notes["types"].items():
        if types:
            listing = ", ".join(f"{kind} ({count:,})" for kind, count in types.items())
            show(f"Types of note {fate}: {listing}.")
    show(f"The time of prediction is {summary['as_of']:g} hours after discharge.")
    if summary["data_end"] and not summary["unlabelled"]:
        show(f"The data ends on {summary['data_end']}.")
    show(result.headline())


def _show_flow(title: str, total: int, excluded: dict[str, int], kept: int) -> None:
    left_out = [(f"left out: {why}", count) for why, count in excluded.items() if count]
    rows = [("read", total), *left_out, ("kept", kept)]
    show_table([title, "Count"], [(what, f"{count:,}") for what, count in rows])
    show()
