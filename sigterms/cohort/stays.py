"""Reading the stays: who, when, of what kind, and how each ended."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sigterms.cohort import columns, meanings
from sigterms.cohort.endings import read_endings
from sigterms.cohort.export import Export
from sigterms.cohort.fields import (
    DAY,
    SECOND,
    Fields,
    Ids,
    day_of,
    end_of_day,
    is_dates_alone,
    latest_meant,
)
from sigterms.cohort.meanings import UNCLEAR, Categories, any_mean, any_of, fits
from sigterms.cohort.people import People
from sigterms.errors import SigtermsError
from sigterms.reading.arrays import matches, to_arrow
from sigterms.reading.dates import NAT

# MIMIC moves each patient's dates to some year from 2100 on.
SHIFTED_FROM = np.datetime64("2090-01-01", "s")
_SAS_DAYS = r"\s*(1\d|2[0-8])\d{3}(\.\d+)?\s*"
"""In a spreadsheet's count, these days are before 1980."""
_LIKE_A_DATE = r".*\d{4}.*|\s*\d+[-/. ]\w+[-/. ]\d+.*"


@dataclass(frozen=True)
class Stays:
    """One entry for each inpatient or observation stay.

    ``has_time`` marks those whose discharge has a time of day. ``death`` is the patient's earliest
    recorded time of death, or NaT. ``other_encounters`` are the ids of the rest of the table,
    which ``not_stays`` counts by reason.
    """

    ids: Ids
    patients: Ids
    admitted: np.ndarray
    discharged: np.ndarray
    has_time: np.ndarray
    has_real_dates: bool
    planned: np.ndarray
    newborn: np.ndarray
    died: np.ndarray
    death: np.ndarray
    in_icu: np.ndarray | None
    dispositions: list[Categories]
    types: list[Categories]
    urgency: list[Categories]
    sources: list[Categories]
    people: People
    other_encounters: pa.Array
    not_stays: dict[str, int]

    def __len__(self) -> int:
        return len(self.admitted)

    def after_discharge(self, hours: float) -> np.ndarray:
        """So long after each discharge. After a date alone, whole days count, to their end."""
        by_hour = self.discharged + round(hours * 3600) * SECOND
        return np.where(self.has_time, by_hour, self.days_after_discharge(hours))

    def days_after_discharge(self, hours: float) -> np.ndarray:
        return end_of_day(self.discharged) + int(hours // 24) * DAY


def read_stays(export: Export) -> Stays:
    table, settings = export.stays, export.settings
    stay, patient = export.key("id"), export.key("group")
    times = [table.column(role) for role in ("admitted", "discharged")]
    types = table.columns("type", export.is_mimic or bool(settings.planned))[:1]
    deaths = table.columns("died", export.is_mimic)
    classes = table.columns("encounter-class")[:1]
    statuses = [name for name in table.present("stay-status") if name not in deaths + types]
    sources = table.present("source")[:1]
    # A flag of death does not hide the disposition, which also tells of transfers.
    endings = [*deaths, *columns.named(table.names, "died"), *table.recognised("died")]
    endings = list(dict.fromkeys(endings))
    people = People(export)
    names = [stay, patient, *times, *types, *endings, *statuses, *sources, *classes]
    encounters = table.read([*names, *people.in_stays])
    if not len(encounters):
        raise SigtermsError(f"{table.name} has a header but no stays. Download or export it again.")
    is_stay, not_stays = _find_stays(export, encounters, classes, types, statuses)
    fields = encounters if is_stay.all() else encounters.take(np.flatnonzero(is_stay))

    ids, patients = _stay_ids(export, fields, stay), Ids(fields, patient, settings.id_case)
    dated = [name for name in endings if matches(fields.values[name].unique(), _LIKE_A_DATE).any()]
    death_dates = [name for name in dated if name in deaths]
    admitted, discharged, *death_times = fields.dates([*times, *death_dates])
    _check_admissions(fields, times[0], admitted)
    has_real_dates = bool(np.mean(admitted < SHIFTED_FROM) > 0.5)
    if has_real_dates:  # A date such as 9999-12-31 stands for a patient who is still in.
        discharged = np.where(discharged > np.datetime64("now", "s") + 2 * DAY, NAT, discharged)
    has_time = _has_time(fields, times, admitted, discharged)
    if not has_time.any():
        admitted, discharged = day_of(admitted), day_of(discharged)

    death = np.fmin.reduce([np.full(len(fields), NAT), *death_times])
    died = (latest_meant(death) >= admitted) & (death <= latest_meant(discharged))
    if export.is_mimic:  # Its DEATHTIME is only on the stay that ended so, but may be hours off.
        died |= ~np.isnat(death)
    worded = [name for name in endings if name not in dated]
    said_to_die, dispositions = read_endings(
        export, fields, worded, deaths, patients.numbers, admitted
    )
    died |= said_to_die
    if not deaths:
        export.notices.append(
            f"{table.name} does not say who died, so no such stay is left out. See --died."
        )

    people.read(fields, patients, types)
    at_end = np.where(died, np.fmax(discharged, admitted), NAT)
    death = np.fmin.reduce([death, at_end, people.death()])
    urgency = [export.meanings.read(fields, name, meanings.URGENCY) for name in types]
    newborn = np.zeros(len(fields), bool)
    for name in types + classes:
        newborn |= fits(fields.values[name], "new ?born")
    return Stays(
        ids=ids,
        patients=patients,
        admitted=admitted,
        discharged=discharged,
        has_time=has_time,
        has_real_dates=has_real_dates,
        planned=_planned(export, urgency, len(fields)),
        newborn=newborn,
        died=died,
        death=earliest(patients.numbers, death),
        in_icu=_in_icu(export, ids),
        dispositions=dispositions,
        types=[export.meanings.read(fields, name, meanings.ARRIVAL) for name in types],
        urgency=[] if settings.planned else urgency,
        sources=[export.meanings.read(fields, name, meanings.ARRIVAL) for name in sources],
        people=people,
        other_encounters=encounters.values[stay].filter(to_arrow(~is_stay)),
        not_stays=not_stays,
    )


def _check_admissions(fields: Fields, name: str, admitted: np.ndarray) -> None:
    fields.refuse_blanks(np.isnat(admitted), name)
    fault = "looks like SAS's count of days since 1960. Export it with a format such as DATE9."
    fields.refuse(matches(fields.values[name], _SAS_DAYS), name, fault)


def _has_time(
    fields: Fields, names: list[str], admitted: np.ndarray, discharged: np.ndarray
) -> np.ndarray:
    """A stay has none if either column has none, or if both its cells are dates alone."""
    if is_dates_alone(admitted) or is_dates_alone(discharged):
        return np.zeros(len(fields), bool)
    with_clocks = [matches(fields.values[name], ".*:.*") for name in names]
    return np.any([*with_clocks, discharged > day_of(discharged)], axis=0)


def earliest(patients: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each stay, the earliest of its patient's times."""
    first = np.full(len(patients), NAT)
    np.fmin.at(first, patients, times)
    return first[patients]


def _find_stays(
    export: Export, encounters: Fields, classes: list[str], types: list[str], statuses: list[str]
) -> tuple[np.ndarray, dict[str, int]]:
    """Which encounters are admissions that took place, and how many of the others are what."""
    count = len(encounters)
    read = [export.meanings.read(encounters, name, meanings.STAY_STATUS) for name in statuses]
    for column in read:
        if columns.key(column.name) != "status":  # That may be of anything.
            column.refuse(column.codes(), "which stays were cancelled", "void or other")
            export.tell_reading(column, column.mean("void"), "cancelled")
    void = any_mean(read, "void", count)
    inpatient = np.ones(count, bool)
    if "encounter-class" not in export.settings.columns and classes in ([], types):
        # The type of admission is the class too, if it tells of outpatients.
        classes = [n for n in types if fits(encounters.values[n], r"out ?patient.*").any()]
    for name in classes:
        column = export.meanings.read(encounters, name, meanings.CLASS)
        inpatient = column.mean("inpatient")
        unclear = column.mean(UNCLEAR)
        if not inpatient.any():  # Then "Emergency" is more likely an admission than a visit.
            unclear |= column.mean("emergency")
        question = "which are inpatient or observation stays"
        column.refuse(unclear & ~void, question, "inpatient or other")
        export.tell_reading(column, inpatient, "an admission")
    is_stay = inpatient & ~void
    if not is_stay.any():
        raise SigtermsError(
            f"{export.stays.name} has no inpatient or observation stay that is not void. Name the "
            "classes that are with --meaning WORD=inpatient, or see --encounter-class."
        )
    not_stays = {"cancelled or in error": void, "not an admission": ~inpatient & ~void}
    return is_stay, {reason: int(mask.sum()) for reason, mask in not_stays.items()}


def _stay_ids(export: Export, fields: Fields, name: str) -> Ids:
    ids = Ids(fields, name, export.settings.id_case)
    firsts = ids.first_records[ids.numbers]
    if len(repeats := np.flatnonzero(firsts != np.arange(len(fields)))):
        first, second = fields.where(firsts[repeats[0]]), fields.where(repeats[0])
        raise SigtermsError(
            f"{second} repeats the {name!r} of {first}. "
            "Each stay needs one row: remove the repeats, or name the right column with --id."
        )
    return ids


def _planned(export: Export, urgency: list[Categories], count: int) -> np.ndarray:
    planned, named = np.zeros(count, bool), export.settings.planned
    for column in urgency:
        values = column.fields.values[column.name]
        planned = fits(values, any_of(named)) if named else column.mean("planned")
        if named:
            _check_named_types(export, column, planned)
        else:
            refuse_unclear_types(column, column.codes())
            if planned.any():
                export.tell_reading(column, planned, "planned", "--planned")
    if not planned.any():
        export.notices.append(
            f"{export.stays.name} marks no admission as planned, so any can be a readmission. "
            "See --type and --planned."
        )
    return planned


def refuse_unclear_types(column: Categories, records: np.ndarray) -> None:
    if records.any():
        column.fields.refuse(
            records,
            column.name,
            f"holds a code or an unclear word, and it is not known which types are planned: "
            f"{', '.join(column.shown(records))}. Name all the planned types with --planned A,B, "
            "or if none of these is, give --meaning WORD=other for each.",
        )


def _check_named_types(export: Export, column: Categories, planned: np.ndarray) -> None:
    """A word that is absent is likely mistyped. An export may well lack some of a set of codes."""
    words = set(map(meanings.wording, column.values))
    for kind in export.settings.planned:
        word = meanings.wording(kind)
        among_codes = meanings.is_code(word) and (planned.any() or column.codes().any())
        if word not in words and not among_codes and not export.settings.unlabelled:
            known = ", ".join(column.shown(np.ones(len(planned), bool)))
            raise SigtermsError(f"No {column.name!r} is {kind!r}. Give --planned some of: {known}.")


def _in_icu(export: Export, ids: Ids) -> np.ndarray | None:
    if not export.icu:
        return None
    name = export.link(export.icu, "id")
    places = ids.find(export.icu.read([name]), name)
    export.check_linked(export.icu, name, places)
    return np.isin(ids.numbers, places)
