"""The whole job: read the tables, label the stays, join their notes, write and count."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from sigterms.cohort import output
from sigterms.cohort.export import Export
from sigterms.cohort.fields import DAY, day_of, latest_meant
from sigterms.cohort.notes import Notes, NoteTable
from sigterms.cohort.settings import CohortSettings
from sigterms.cohort.spells import YEAR, Spells, data_start, find_spells, last_admission
from sigterms.cohort.stays import Stays, read_stays
from sigterms.cohort.summary import write_summary
from sigterms.errors import SigtermsError
from sigterms.progress import Progress, part_of, silent
from sigterms.reading.arrays import strings
from sigterms.reading.dates import read_dates

READING_SHARE = 0.85
MANY = 0.05
"""Where late notes cost this share of the stays, a later time of prediction is tried."""
LATER_HOURS = (24, 48, 72, 96, 120, 168, 240, 336, 504)
LATE = "notes only after the time of prediction"

Rules = dict[str, np.ndarray]
"""A mask for each reason to leave a record out, in the order in which they are counted."""


def build_cohort(
    folder: Path | None, out: Path, settings: CohortSettings, progress: Progress = silent
) -> tuple[dict[str, Any], list[str]]:
    """Write the cohort to ``out``, and return its counts and some notices for the user.

    ``stays`` and the counts under ``excluded`` add up to ``total``, and likewise for ``notes``.
    """
    output.check_ending(out)
    since = _date(settings.since, "--since", settings)
    data_end = _date(settings.data_end, "--data-end", settings)
    export = Export(folder, settings)
    paths = [each.table.path for each in export.tables]
    if out.exists() and any(path.exists() and out.samefile(path) for path in paths):
        raise SigtermsError(f"--out {out} is one of the tables to be read. Give another name.")
    note_table = NoteTable(export)
    stays = read_stays(export)
    spells = find_spells(export, stays)
    if data_end is not None:
        data_end = latest_meant(np.array([data_end]))[0]
    elif stays.has_real_dates:
        data_end = last_admission(stays)
    period = _period_rules(stays, settings, since, data_end)
    readmitted = None if settings.unlabelled else spells.readmitted(settings.days)

    # The spool holds note text, so it has no name, and lies where the user chose to keep that.
    nearest = next(parent for parent in out.resolve().parents if parent.exists())
    with tempfile.TemporaryFile(dir=nearest) as spool:
        notes = note_table.read(stays, spool, part_of(progress, 0, READING_SHARE))
        choice = Choice(spells, notes, period, settings.as_of)
        longer = _longer_as_of(choice, spells, notes, period, settings)
        excluded = stays.not_stays | choice.stays_left_out
        advice = [_late_notice(choice, longer)] if choice.loses_many() else []
        if not choice.stays.any():
            reasons = ", ".join(f"{count:,} {why}" for why, count in excluded.items() if count)
            remedy = advice[0] if advice else "Check the tables and columns."
            raise SigtermsError(f"Every stay is left out ({reasons}). {remedy}")
        used = np.flatnonzero(choice.notes)
        writing = part_of(progress, READING_SHARE, 1)
        columns = output.columns(spells, readmitted)
        output.write_rows(
            out, output.rows(columns, notes.texts.take(used), notes.stays[used], writing)
        )

    prior_from = data_start(stays)[0] + YEAR if stays.has_real_dates else None
    summary = {
        "stays": int(choice.stays.sum()),
        "readmitted": None if readmitted is None else int(readmitted[choice.stays].sum()),
        "excluded": excluded,
        "total": len(stays) + sum(stays.not_stays.values()),
        "patients": len(np.unique(stays.patients.numbers[choice.stays])),
        "days": settings.days,
        "outcome": settings.outcome,
        "as_of": int(settings.as_of) if settings.as_of % 1 == 0 else settings.as_of,
        "longer_as_of": longer,
        "unlabelled": settings.unlabelled,
        "since": _day(since),
        "data_end": _day(data_end),
        "prior_admissions_from": _day(prior_from),
        "kept_columns": stays.people.kept_names,
        "notes": {
            "total": len(notes.stays) + notes.of_other_types,
            "used": len(used),
            "excluded": {"of another type": notes.of_other_types} | choice.notes_left_out,
            "types": notes.types,
        },
    }
    if out.is_file():
        write_summary(out, summary)
    unknown = int(np.isnan(spells.prior_admissions[choice.stays]).sum())
    if unknown and settings.unlabelled:
        advice.append(
            f"prior_admissions is blank for {unknown:,} of these {summary['stays']:,} stays, since "
            "the export begins less than 365 days before them. If the model uses that column, "
            "export a year more of stays."
        )
    of_tables = [notice for t in export.tables for notice in t.table.notices + t.notices]
    return summary, list(
        dict.fromkeys(of_tables)
    ) + export.notices + export.meanings.unused() + advice


class Choice:
    """The ``stays`` and ``notes`` that a time of prediction keeps, and the others by reason."""

    def __init__(self, spells: Spells, notes: Notes, period: Rules, as_of: float) -> None:
        self.as_of = as_of
        fit, self.stays_left_out = _apply(spells.unfit(as_of) | period, len(spells.began))
        usable = notes.faults | {"of a stay that is left out": ~fit[notes.stays]}
        timely = _time_rules(spells, notes, as_of)
        self.notes, self.notes_left_out = _apply(usable | timely, len(notes.stays))

        def has(chosen: np.ndarray) -> np.ndarray:
            return np.bincount(notes.stays[chosen], minlength=len(fit)) > 0

        undated, after_next, _ = timely.values()
        dated = _apply(usable, len(notes.stays))[0] & ~undated
        without_notes = {
            "no note": fit & ~has(dated),
            "notes only after the next admission": fit & ~has(dated & ~after_next),
            LATE: fit & ~has(self.notes),
        }
        with_notes, counts = _apply(without_notes, len(fit))
        self.stays = fit & with_notes
        self.stays_left_out |= counts

    def loses_many(self) -> bool:
        late = self.stays_left_out[LATE]
        return late > 0 and late >= MANY * (late + int(self.stays.sum()))


def _apply(rules: Rules, count: int) -> tuple[np.ndarray, dict[str, int]]:
    """Which records no rule leaves out. Each of the others counts under the first that does."""
    kept, counts = np.ones(count, bool), {}
    for reason, broken in rules.items():
        counts[reason] = int((kept & broken).sum())
        kept &= ~broken
    return kept, counts


def _period_rules(
    stays: Stays, settings: CohortSettings, since: np.datetime64 | None, end: np.datetime64 | None
) -> Rules:
    rules = {}
    if since is not None:
        rules[f"discharged before {_day(since)}"] = stays.after_discharge(0) < since
    if end is not None and not settings.unlabelled:
        # Even those already readmitted: keeping them alone would inflate the rate.
        short = stays.discharged + settings.days * DAY > end
        rules[f"under {settings.days} days of follow-up"] = short
    return rules


def _time_rules(spells: Spells, notes: Notes, as_of: float) -> Rules:
    # A date alone on the day of the next admission may be after it, unless it is also the day of
    # discharge, which is when such notes are due.
    since_discharge = notes.existed >= day_of(spells.stays.discharged[notes.stays]) + DAY
    latest = np.where(since_discharge, latest_meant(notes.existed), notes.existed)
    late = ~np.isnat(notes.existed) & ~spells.is_by(as_of, notes.existed, notes.stays)
    return {
        "with no date": notes.undated,
        "dated after the next admission began": latest >= spells.next_admission[notes.stays],
        "dated after the time of prediction": late,
    }


def _longer_as_of(
    choice: Choice, spells: Spells, notes: Notes, period: Rules, settings: CohortSettings
) -> dict[str, int] | None:
    """The earliest later time that keeps most of the stays that any would, and how many more."""
    if not choice.loses_many():
        return None
    gains = {
        hours: int(Choice(spells, notes, period, hours).stays.sum() - choice.stays.sum())
        for hours in LATER_HOURS
        if settings.as_of < hours < 24 * settings.days
    }
    best = max(gains.values(), default=0)
    enough = ({"hours": h, "stays": gain} for h, gain in gains.items() if gain >= 0.8 * best)
    return next(enough) if best > 0 else None


def _late_notice(choice: Choice, longer: dict[str, int] | None) -> str:
    late = choice.stays_left_out[LATE]
    lost = f"Stays with no note until over {choice.as_of:g} hours after discharge: {late:,}."
    if longer is None:
        return f"{lost} A longer --as-of would keep no more. Check --note-date."
    return (
        f"{lost} --as-of {longer['hours']} would keep {longer['stays']:,} more stays, and the "
        "model could then be used no sooner after a discharge."
    )


def _date(given: str | None, option: str, settings: CohortSettings) -> np.datetime64 | None:
    if not given:
        return None
    date = read_dates(strings([given]), option, settings.date_order, lambda _: "In the options")[0]
    if np.isnat(date):
        raise SigtermsError(f"{option} needs a date, such as 2024-12-31.")
    return date


def _day(time: np.datetime64 | None) -> str | None:
    return None if time is None else str(time.astype("datetime64[D]"))
