"""Sex, age and date of death: from the table of stays, or else from that of patients."""

import numpy as np
import pyarrow as pa

from sigterms.cohort.export import Export
from sigterms.cohort.fields import Fields, places_in
from sigterms.cohort.settings import CohortSettings
from sigterms.reading.arrays import distinct
from sigterms.reading.columns import first_column
from sigterms.reading.dates import NAT
from sigterms.reading.identifiers import tidy_ids
from sigterms.reading.labels import read_levels

AGE_BANDS = {"0-17": 0, "18-44": 18, "45-64": 45, "65-79": 65, "80+": 80}
_ROLES = ("sex", "age", "born")
_DEATH_NAMES = ("dod", "death_date", "date_of_death")

Subgroups = dict[str, tuple[list[str], np.ndarray]]


class People:
    def __init__(self, export: Export, settings: CohortSettings) -> None:
        self._export = export
        self._order = settings.date_order
        self._table = table = export.patients
        self._own = {r: found[0] for r in _ROLES if (found := export.present(export.stays, r))}
        self._joined: dict[str, str] = {}
        if table:
            self._joined = {r: found[0] for r in _ROLES if (found := export.present(table, r))}
            self._joined["group"] = export.column(table, "group")
            for role, names in (("anchor", ["anchor_year"]), ("death", _DEATH_NAMES)):
                if name := first_column(table.names, names):
                    self._joined[role] = name
        for role in _ROLES:
            if role not in self._joined:
                export.columns(export.stays, role)  # Refuses a named column that neither has.
        self.in_stays = list(self._own.values())

    def describe(
        self, stays: Fields, patient_ids: pa.Array, admitted: np.ndarray
    ) -> tuple[Subgroups, np.ndarray]:
        """The subgroups of each stay, and its patient's date of death where that is recorded."""
        subgroups: Subgroups = {}
        death = np.full(len(admitted), NAT)
        if self._table:
            names = self._joined
            fields = Fields(self._table.read(list(names.values())), self._table.where)
            places = places_in(patient_ids, tidy_ids(fields.values[names["group"]]))
            self._export.check_linked(self._table, names["group"], places)
            subgroups = self._subgroups(fields, names, places, admitted)
            if "death" in names:
                death = np.append(fields.dates([names["death"]], self._order)[0], NAT)[places]
        subgroups |= self._subgroups(stays, self._own, np.arange(len(admitted)), admitted)
        return subgroups, death

    def _subgroups(
        self, fields: Fields, names: dict[str, str], places: np.ndarray, admitted: np.ndarray
    ) -> Subgroups:
        """``places`` holds each stay's record among the fields, or -1."""
        subgroups: Subgroups = {}
        if "sex" in names:
            levels, codes = read_levels(fields.values[names["sex"]])
            subgroups["sex"] = levels, np.append(codes, -1)[places]
        if "born" in names:
            born = np.append(fields.dates([names["born"]], self._order)[0], NAT)[places]
            subgroups["age_band"] = _bands(_years_between(born, admitted))
        elif "age" in names:
            ages = np.append(_numbers(fields.values[names["age"]]), np.nan)[places]
            if "anchor" in names:  # MIMIC-IV gives the age in one year of each patient's life.
                anchor = np.append(_numbers(fields.values[names["anchor"]]), np.nan)[places]
                ages += admitted.astype("datetime64[Y]").astype(int) + 1970 - anchor
            subgroups["age_band"] = _bands(ages)
        return subgroups


def _years_between(born: np.ndarray, then: np.ndarray) -> np.ndarray:
    months = [times.astype("datetime64[M]") for times in (born, then)]
    before_birthday = then - months[1] < born.astype("datetime64[D]") - months[0]
    years = ((months[1] - months[0]) / np.timedelta64(1, "M") - before_birthday) // 12
    return np.where(years < -1, years + 100, years)  # A year of birth in two digits.


def _numbers(values: pa.Array) -> np.ndarray:
    def number(text: str) -> float:
        try:
            return float(text.replace(",", ".").strip("<>+ "))
        except ValueError:
            return np.nan

    found, places = distinct(values)
    return np.array([number(text) for text in found.to_pylist()], float)[places]


def _bands(ages: np.ndarray) -> tuple[list[str], np.ndarray]:
    codes = np.searchsorted(list(AGE_BANDS.values()), ages, side="right") - 1
    return list(AGE_BANDS), np.where(np.isnan(ages), -1, codes)
