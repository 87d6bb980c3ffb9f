"""Reading the stays: who, when, of what kind, and whether the patient died."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sigterms.cohort.export import Export
from sigterms.cohort.fields import (
    Fields,
    any_of,
    day_of,
    fits,
    is_dates_alone,
    latest_meant,
    places_in,
)
from sigterms.cohort.people import People
from sigterms.cohort.settings import CohortSettings
from sigterms.errors import SigtermsError
from sigterms.reading import identifiers
from sigterms.reading.arrays import matches, to_arrow
from sigterms.reading.dates import NAT
from sigterms.reading.labels import MISSING, NO, YES, read_levels
from sigterms.reading.tables import Table

_DIED = rf"{YES}|y|t|.*\b(died|dead|death|deceased|expired|exp|passed away|morgue|mortuary|rip)\b.*"
_LIVED = rf"{NO}|n|f|alive|{any_of(sorted(MISSING))}"
_PLANNED = (
    r"(?!.*\b(non|not|un)\b).*"
    r"\b(elective|planned|scheduled|booked|waiting list|surgical same day admission)\b.*"
)
_LIKE_A_DATE = r".*\d{4}.*|\s*\d+[-/. ]\w+[-/. ]\d+.*"


@dataclass(frozen=True)
class Stays:
    """One entry for each stay. ``death`` is when that record says the patient died, or NaT."""

    ids: pa.Array
    patient_ids: pa.Array
    patients: np.ndarray
    admitted: np.ndarray
    discharged: np.ndarray
    planned: np.ndarray
    newborn: np.ndarray
    died: np.ndarray
    death: np.ndarray
    in_icu: np.ndarray | None
    subgroups: dict[str, tuple[list[str], np.ndarray]]


def read_stays(export: Export, settings: CohortSettings, notices: list[str]) -> Stays:
    table = export.stays
    stay, patient, *times = (
        export.column(table, r) for r in ("id", "group", "admitted", "discharged")
    )
    kinds = export.columns(table, "type", export.is_mimic or bool(settings.planned))[:1]
    deaths = export.columns(table, "died", export.is_mimic)
    people = People(export, settings)
    fields = Fields(
        table.read([stay, patient, *times, *kinds, *deaths, *people.in_stays]), table.where
    )
    ids, patient_ids = _stay_ids(table, fields, stay), fields.ids(patient)

    dated = [name for name in deaths if matches(fields.values[name].unique(), _LIKE_A_DATE).any()]
    admitted, discharged, *death_dates = fields.dates([*times, *dated], settings.date_order)
    fields.refuse_blanks(np.isnat(admitted), times[0])
    if is_dates_alone(admitted) or is_dates_alone(discharged):
        admitted, discharged = day_of(admitted), day_of(discharged)  # Or day 30 would be cut short.
    death = np.fmin.reduce([np.full(len(ids), NAT), *death_dates])
    died = (latest_meant(death) >= admitted) & (death <= latest_meant(discharged))
    if export.is_mimic:  # Its DEATHTIME is only on the stay that ended so, but may be hours off.
        died |= ~np.isnat(death)
    for name in deaths:
        if name not in dated:
            died |= _died(fields, name, notices)
    if not deaths:
        notices.append(
            f"{table.path} does not say who died, so no such stay is left out. See --died."
        )

    subgroups, recorded_death = people.describe(fields, patient_ids, admitted)
    if kinds:
        subgroups["admission_type"] = read_levels(fields.values[kinds[0]])
    planned, newborn = _kinds(fields, kinds, settings, len(ids))
    if not planned.any():
        notices.append(
            f"{table.path} marks no admission as planned, so any can be a readmission. "
            "See --type and --planned."
        )
    elif not export.is_mimic and not settings.planned:
        notices.append(
            _reading(fields.values[kinds[0]], kinds[0], planned, "planned", "give --planned")
        )
    death = np.fmin(latest_meant(death), latest_meant(recorded_death))
    return Stays(
        ids=ids,
        patient_ids=patient_ids,
        patients=identifiers.number_groups(patient_ids),
        admitted=admitted,
        discharged=discharged,
        planned=planned,
        newborn=newborn,
        died=died,
        death=np.fmin(death, np.where(died, np.fmax(discharged, admitted), NAT)),
        in_icu=_in_icu(export, export.icu, ids) if export.icu else None,
        subgroups=subgroups,
    )


def _stay_ids(table: Table, fields: Fields, name: str) -> pa.Array:
    ids = fields.ids(name)
    if not len(ids):
        raise SigtermsError(f"{table.path} has a header but no stays. Download or export it again.")
    if repeat := identifiers.first_repeat(ids):
        raise SigtermsError(
            f"{table.where(repeat[1])} repeats the {name!r} of {table.where(repeat[0])}. Each "
            "stay needs one row: remove the repeats, or name the right column with --id."
        )
    return ids


def _died(fields: Fields, name: str, notices: list[str]) -> np.ndarray:
    """From a flag, or from a disposition in words. Codes differ between hospitals."""
    values = fields.values[name]
    died = fits(values, _DIED)
    is_flag = fits(values, f"{YES}|{NO}").any()
    coded = ~died & ~fits(values, _LIVED) & (is_flag | fits(values, r"[\d.]+|\w"))
    if coded.any():
        raise SigtermsError(
            f"{fields.where(int(coded.argmax()))}: {name!r} holds a code, and it is not known "
            "which codes mean death. Give --died a column of 0 and 1, or of dates of death."
        )
    if not is_flag:
        notices.append(_reading(values, name, died, "died", "--died names a column of 0 and 1"))
    return died


def _reading(values: pa.Array, name: str, chosen: np.ndarray, meaning: str, remedy: str) -> str:
    """How a column of words was understood, for the user to check."""
    sides = (read_levels(values.filter(to_arrow(side)))[0] for side in (chosen, ~chosen))
    yes, no = (", ".join(level[:40] for level in levels[:20]) or "none" for levels in sides)
    return f"Values of {name!r} read as {meaning}: {yes}. As not: {no}. If that is wrong, {remedy}."


def _kinds(
    fields: Fields, names: list[str], settings: CohortSettings, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Which stays were planned, and which are of newborns."""
    if not names:
        return np.zeros(count, bool), np.zeros(count, bool)
    values = fields.values[names[0]]
    for kind in settings.planned:
        if not fits(values, any_of([kind])).any():
            known = ", ".join(read_levels(values)[0][:20])
            raise SigtermsError(f"No {names[0]!r} is {kind!r}. Give --planned some of: {known}.")
    return fits(values, any_of(settings.planned) or _PLANNED), fits(values, "newborn")


def _in_icu(export: Export, table: Table, ids: pa.Array) -> np.ndarray:
    name = export.column(table, "id")
    places = places_in(table.read([name])[name], ids)
    export.check_linked(table, name, places)
    return np.isin(np.arange(len(ids)), places)
