"""From a hospital's tables to notes labelled by readmission."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

from sigterms.cohort import build
from sigterms.cohort.settings import CohortSettings
from sigterms.errors import SigtermsError
from sigterms.workflow.calling import as_function
from sigterms.workflow.destinations import check_out
from sigterms.workflow.options import File, Names, listed
from sigterms.workflow.results import Result
from sigterms.workflow.sources import Source
from sigterms.workflow.workspace import Workspace


class CohortResult(Result):
    """Its table counts the stays that were read, left out and kept."""

    def headline(self) -> str:
        summary = self.content
        stays, patients = f"{summary['stays']:,} stays", f"{summary['patients']:,} patients"
        if summary["unlabelled"]:
            return f"{stays} of {patients}, with no label."
        where = " with an ICU stay" if summary["outcome"] == "icu" else ""
        return (
            f"Readmitted{where} within {summary['days']} days: {summary['readmitted']:,} of "
            f"{stays} ({summary['readmitted'] / summary['stays']:.1%}), in a cohort of {patients}."
        )

    def rows(self) -> list[dict[str, Any]]:
        summary = self.content
        left_out = {f"left out: {why}": count for why, count in summary["excluded"].items()}
        flow = {"read": summary["total"], **left_out, "kept": summary["stays"]}
        return [{"stays": what, "count": count} for what, count in flow.items()]


def cohort(
    workspace: Workspace,
    folder: File | None = None,
    out: File | None = None,
    *,
    days: int = 30,
    outcome: str = "hospital",
    as_of: float = 24,
    keep_columns: Names = None,
    unlabelled: bool = False,
    since: str | date | None = None,
    stays: Source = None,
    notes: Source = None,
    patients: Source = None,
    icu: Source = None,
    id: Names = None,
    group: Names = None,
    admitted: Names = None,
    discharged: Names = None,
    type: Names = None,
    encounter_class: Names = None,
    died: Names = None,
    sex: Names = None,
    age: Names = None,
    born: Names = None,
    text: Names = None,
    note_date: Names = None,
    note_type: Names = None,
    note_status: Names = None,
    note_id: Names = None,
    note_line: Names = None,
    meaning: Names | Mapping[Any, str] = None,
    id_case: str | None = None,
    planned: Names = None,
    note_types: Names = None,
    data_end: str | date | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> CohortResult:
    """Turn the tables in ``folder`` into a file of labelled notes, as ``sigterms cohort`` does.

    Any table may be given as a frame instead, and if all are, no folder is needed. ``meaning`` is
    a list such as ``["20=died"]``, or a dict such as ``{20: "died"}``.
    """
    if out is None:
        raise SigtermsError("Name the file to write with --out.")
    if isinstance(meaning, Mapping):
        meaning = [f"{word}={means}" for word, means in meaning.items()]
    check_out(Path(out), "cohort")
    tables = {"stays": stays, "notes": notes, "patients": patients, "icu": icu}
    columns = {"id": id, "group": group, "admitted": admitted, "discharged": discharged}
    columns |= {"type": type, "died": died, "sex": sex, "age": age, "born": born}
    columns |= {"text": text, "note-date": note_date, "note-type": note_type}
    columns |= {"note-status": note_status, "note-id": note_id, "note-line": note_line}
    columns |= {"encounter-class": encounter_class}
    settings = CohortSettings(
        days=days,
        outcome=outcome.lower(),
        tables={kind: source for kind, source in tables.items() if source is not None},
        columns={role: listed(names) for role, names in columns.items() if names},
        planned=listed(planned),
        note_types=listed(note_types),
        as_of=as_of,
        meanings=(meaning,) if isinstance(meaning, str) else tuple(meaning or ()),
        id_case=id_case and id_case.lower(),
        keep_columns=listed(keep_columns),
        unlabelled=unlabelled,
        since=str(since) if since else None,
        data_end=str(data_end) if data_end else None,
        date_order=date_order,
        encoding=encoding,
    )
    with workspace.progress("Reading notes") as progress:
        summary, notices = build.build_cohort(
            None if folder is None else Path(folder), Path(out), settings, progress
        )
    workspace.notify(*notices)
    return CohortResult(summary)


build_cohort = as_function(cohort)
