"""The whole job: read the tables, label the stays, join their notes, write and count."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from sigterms.cohort import output
from sigterms.cohort.export import Export
from sigterms.cohort.fields import latest_meant
from sigterms.cohort.notes import NoteTable, Tally
from sigterms.cohort.outcome import find_outcomes, has_real_dates, last_date
from sigterms.cohort.settings import OUTCOMES, CohortSettings
from sigterms.cohort.stays import Stays, read_stays
from sigterms.cohort.summary import write_summary
from sigterms.errors import SigtermsError
from sigterms.progress import Progress, part_of, silent
from sigterms.reading.arrays import strings
from sigterms.reading.dates import read_dates

READING_SHARE = 0.85


def build_cohort(
    folder: Path, out: Path, settings: CohortSettings, progress: Progress = silent
) -> tuple[dict[str, Any], list[str]]:
    """Write the cohort to ``out``, and return its counts and some notices for the user.

    ``stays`` and the counts under ``excluded`` add up to ``total``, and likewise for ``notes``.
    """
    if settings.outcome not in OUTCOMES:
        raise SigtermsError(f"--outcome is hospital or icu, not {settings.outcome!r}.")
    output.check_ending(out)
    export = Export(folder, settings)
    _check_destination(out, export)
    notices: list[str] = []
    note_table = NoteTable(export, settings, notices)
    stays = read_stays(export, settings, notices)
    data_end = _data_end(stays, settings)
    outcomes = find_outcomes(stays, settings.days, data_end)
    tally = Tally()
    fit = tally.apply(outcomes.unfit, np.ones(len(stays.ids), bool))

    # The spool holds note text, so it has no name, and lies where the user chose to keep that.
    nearest = next(parent for parent in out.resolve().parents if parent.exists())
    with tempfile.TemporaryFile(dir=nearest) as spool:
        notes = note_table.choose(stays, outcomes, fit, spool, part_of(progress, 0, READING_SHARE))
        has_note, has_late_note = (
            np.bincount(places, minlength=len(fit)) > 0
            for places in (notes.stays, notes.late_stays)
        )
        rules = {
            "no note": ~has_note & ~has_late_note,
            "notes only after the next admission": ~has_note,
        }
        kept = tally.apply(rules, fit)
        if not kept.any():
            reasons = ", ".join(f"{count:,} {why}" for why, count in tally.counts.items() if count)
            raise SigtermsError(
                f"Every stay is left out ({reasons}). Check the tables and columns."
            )
        writing = part_of(progress, READING_SHARE, 1)
        output.write_rows(
            out, output.rows(stays, outcomes.readmitted, notes, has_real_dates(stays), writing)
        )

    summary = {
        "stays": int(kept.sum()),
        "readmitted": int(outcomes.readmitted[kept].sum()),
        "excluded": tally.counts,
        "total": len(kept),
        "patients": len(np.unique(stays.patients[kept])),
        "days": settings.days,
        "outcome": settings.outcome,
        "data_end": None if data_end is None else str(data_end.astype("datetime64[D]")),
        "notes": {"total": notes.total, "used": len(notes.stays), "excluded": notes.excluded},
    }
    if out.is_file():
        write_summary(out, summary)
    return summary, [notice for table in export.tables for notice in table.notices] + notices


def _check_destination(out: Path, export: Export) -> None:
    if out.is_dir():
        raise SigtermsError(f"--out {out} is a folder. Give the name of a file.")
    if out.exists() and any(out.samefile(table.path) for table in export.tables):
        raise SigtermsError(f"--out {out} is one of the tables to be read. Give another name.")


def _data_end(stays: Stays, settings: CohortSettings) -> np.datetime64 | None:
    if not settings.data_end:
        return last_date(stays) if has_real_dates(stays) else None
    given = strings([settings.data_end])
    end = read_dates(given, "--data-end", settings.date_order, lambda _: "On the command line")
    if np.isnat(end[0]):
        raise SigtermsError("--data-end needs a date, such as 2024-12-31.")
    return latest_meant(end)[0]
