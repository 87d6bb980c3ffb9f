"""From a hospital's tables to notes labelled by readmission."""

from pathlib import Path
from typing import Any

from sigterms.cohort import build
from sigterms.cohort.settings import CohortSettings
from sigterms.errors import check_range
from sigterms.workflow.calling import as_function
from sigterms.workflow.destinations import check_out
from sigterms.workflow.options import File, Names, listed
from sigterms.workflow.results import Result
from sigterms.workflow.workspace import Workspace


class CohortResult(Result):
    """Its table counts the stays that were read, left out and kept."""

    def headline(self) -> str:
        return (
            "Readmitted within {days} days: {readmitted:,} of {stays:,} stays, "
            "in a cohort of {patients:,} patients."
        ).format_map(self.content)

    def rows(self) -> list[dict[str, Any]]:
        summary = self.content
        left_out = {f"left out: {why}": count for why, count in summary["excluded"].items()}
        flow = {"read": summary["total"], **left_out, "kept": summary["stays"]}
        return [{"stays": what, "count": count} for what, count in flow.items()]


def cohort(
    workspace: Workspace,
    folder: File,
    out: File,
    *,
    days: int = 30,
    outcome: str = "hospital",
    stays: File | None = None,
    notes: File | None = None,
    patients: File | None = None,
    icu: File | None = None,
    id: Names = None,
    group: Names = None,
    admitted: Names = None,
    discharged: Names = None,
    type: Names = None,
    died: Names = None,
    sex: Names = None,
    age: Names = None,
    born: Names = None,
    text: Names = None,
    note_date: Names = None,
    note_type: Names = None,
    planned: Names = None,
    note_types: Names = None,
    data_end: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> CohortResult:
    """Turn the tables in ``folder`` into a file of labelled notes, as ``sigterms cohort`` does."""
    check_range("--days", days, 1, 36_500)
    check_out(Path(out), "cohort")
    tables = {"stays": stays, "notes": notes, "patients": patients, "icu": icu}
    columns = {"id": id, "group": group, "admitted": admitted, "discharged": discharged}
    columns |= {"type": type, "died": died, "sex": sex, "age": age, "born": born}
    columns |= {"text": text, "note-date": note_date, "note-type": note_type}
    settings = CohortSettings(
        days=days,
        outcome=outcome.lower(),
        tables={kind: Path(path) for kind, path in tables.items() if path},
        columns={role: listed(names) for role, names in columns.items() if names},
        planned=listed(planned),
        note_types=listed(note_types),
        data_end=data_end and str(data_end),
        date_order=date_order,
        encoding=encoding,
    )
    with workspace.progress("Reading notes") as progress:
        summary, notices = build.build_cohort(Path(folder), Path(out), settings, progress)
    workspace.notify(*notices)
    return CohortResult(summary)


build_cohort = as_function(cohort)
