"""The columns that describe a stay's patient: from the table of stays, or else that of patients."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.cohort import columns
from sigterms.cohort.export import Export
from sigterms.cohort.fields import Fields, Ids
from sigterms.errors import SigtermsError
from sigterms.reading.arrays import distinct, matches, strings, to_arrow
from sigterms.reading.columns import find_column, first_column
from sigterms.reading.dates import NAT
from sigterms.reading.labels import read_levels
from sigterms.reading.numerals import read_numbers

AGE_BANDS = {"0-17": 0, "18-44": 18, "45-64": 45, "65-79": 65, "80+": 80}
OLDEST = 90
"""Greater ages are rare enough to identify a patient."""
_NO_AGE = 400
"""Above this is a code, such as 999. MIMIC-III gives its oldest patients about 300 years."""
_ALWAYS_WRITTEN = "sex age age_band admission_type discharge_date"
_KNOWN_LATER = (
    "^dod|death|deceased|^died|^dead|mortality|survival|expire|vitalstatus|^label$|(?<!p)readm|rehosp|"
    "^return|next(adm|enc|stay|visit)|daysto|daysuntil|(after|post)disch|"
    "follow.*attend|lastcontact"
)
_KNOWN_SOONER = "score|risk|predict|prob|prior|previous|past|history"

Column = tuple[str, str]
"""A table, stays or patients, and the name of a column in it."""


class People:
    """Finds its columns at once. ``in_stays`` are those to be read with the table of stays."""

    def __init__(self, export: Export) -> None:
        self._export = export
        self._roles = self._find_roles()
        self._kept = dict.fromkeys(filter(None, map(self._find_kept, export.settings.keep_columns)))
        wanted = [*self._roles.values(), *self._kept]
        self.in_stays = [name for table, name in wanted if table == "stays"]
        self._in_patients = [name for table, name in wanted if table == "patients"]

    def read(self, stays: Fields, patients: Ids, types: list[str]) -> None:
        """Keep the stays' fields, and find each stay's record in the table of patients."""
        self._fields = {"stays": stays}
        self._records = {"stays": np.arange(len(stays))}
        self._types = types
        if table := self._export.patients:
            name = self._export.link(table, "group")
            self._fields["patients"] = fields = table.read([name, *self._in_patients])
            numbers = patients.find(fields, name)
            self._export.check_linked(table, name, numbers)
            order = np.arange(len(fields))[::-1]  # Of two records of a patient, the first wins,
            if "death" in self._roles:  # unless only the other knows of the death.
                alive = np.isnat(fields.dates([self._roles["death"][1]])[0])
                order = order[np.argsort(~alive[order], kind="stable")]
            records = np.full(len(stays) + 1, -1)
            records[numbers[order]] = order
            self._records["patients"] = records[patients.numbers]

    def death(self) -> np.ndarray:
        """Each stay's date of death in the table of patients, or NaT."""
        if "death" not in self._roles:
            return np.full(len(self._fields["stays"]), NAT)
        return self._dates(*self._roles["death"])

    def subgroups(self, ages: np.ndarray | None) -> dict[str, pa.Array]:
        found = {}
        if "sex" in self._roles:
            found["sex"] = _as_levels(self._cells(*self._roles["sex"]))
        if ages is not None:
            bands = np.searchsorted(list(AGE_BANDS.values()), ages, side="right")
            found["age_band"] = strings(["", *AGE_BANDS]).take(to_arrow(bands * ~np.isnan(ages)))
        for name in self._types:
            found["admission_type"] = _as_levels(self._cells("stays", name))
        return found

    def ages(self, admitted: np.ndarray) -> np.ndarray | None:
        """Whole years at admission, with NaN where unknown."""
        tables = {role: table for role, (table, _) in self._roles.items()}
        own_age = tables.get("age") == "stays" and tables.get("born") != "stays"
        if "born" in self._roles and not own_age:
            ages = _years_between(self._dates(*self._roles["born"]), admitted)
        elif "age" in self._roles:
            ages = _years(self._cells(*self._roles["age"]))
            if "anchor" in self._roles:  # MIMIC-IV gives the age in one year of each life.
                anchor = _years(self._cells(*self._roles["anchor"]))
                ages += admitted.astype("datetime64[Y]").astype(int) + 1970 - anchor
        else:
            return None
        return np.where((ages < 0) | (ages > _NO_AGE), np.nan, np.minimum(np.floor(ages), OLDEST))

    @property
    def kept_names(self) -> list[str]:
        return [name for _, name in self._kept]

    def kept(self) -> dict[str, pa.Array]:
        return {name: _as_kept(self._cells(table, name), name) for table, name in self._kept}

    def _cells(self, table: str, name: str) -> pa.Array:
        cells = pa.concat_arrays([strings([""]), self._fields[table].values[name]])
        return cells.take(to_arrow(self._records[table] + 1))

    def _dates(self, table: str, name: str) -> np.ndarray:
        return np.append(self._fields[table].dates([name])[0], NAT)[self._records[table]]

    def _find_roles(self) -> dict[str, Column]:
        export, roles = self._export, {}
        if table := export.patients:
            export.link(table, "group")
            for role in ("sex", "age", "born", "death"):
                if names := table.present(role):
                    roles[role] = ("patients", names[0])
            anchor = first_column(table.names, ["anchor_year"])
            if anchor and not export.stays.present("age"):
                roles["anchor"] = ("patients", anchor)
        for role in ("sex", "age", "born"):
            find = export.stays.present if role in roles else export.stays.columns
            if names := find(role):
                roles[role] = ("stays", names[0])
        return roles

    def _find_kept(self, wanted: str) -> Column | None:
        export = self._export
        tables = [table for table in (export.stays, export.patients) if table]
        names = [name for table in tables for name in table.names]
        if first_column(_ALWAYS_WRITTEN.split(), [wanted]):
            return None
        if wanted in ("length_of_stay", "prior_admissions") and not first_column(names, [wanted]):
            return None
        where = " or ".join(table.name for table in tables)
        name = find_column(names, wanted, where, "--keep-columns")
        ids = [export.key(role) for role in ("id", "group")]
        if first_column([*ids, "hadm_id", "subject_id", "text"], [name]):
            raise SigtermsError(f"The output always has {name!r}. Take it out of --keep-columns.")
        if _is_known_later(name):
            raise SigtermsError(
                f"{name!r} is named like something that happens after discharge, which would give "
                "the outcome away. Take it out of --keep-columns, or if it is known at discharge, "
                "rename the column."
            )
        return "stays" if name in export.stays.names else "patients", name


def _is_known_later(name: str) -> bool:
    key = columns.key(name)
    return bool(re.search(_KNOWN_LATER, key)) and not re.search(_KNOWN_SOONER, key)


def with_blanks(values: np.ndarray) -> pa.Array:
    """Integers if all are whole, with nulls for NaN."""
    blank = np.isnan(values)
    filled = np.where(blank, 0, values)
    numbers = to_arrow(filled.astype(np.int64) if (filled % 1 == 0).all() else filled)
    return pc.if_else(to_arrow(blank), pa.nulls(len(values), numbers.type), numbers)


def _as_kept(cells: pa.Array, name: str) -> pa.Array:
    """Numbers where they are that and not codes such as 007, and otherwise categories."""
    with suppress(SigtermsError):  # A stray cell is kept as it is, and `index` names it.
        numbers = read_numbers(cells, name)
        if numbers is not None and not matches(cells, r"\s*(0\d+|\d{15,})\s*").any():
            return with_blanks(numbers)
    return _as_levels(cells)


def _as_levels(cells: pa.Array) -> pa.Array:
    levels, codes = read_levels(cells)
    return strings(["", *levels]).take(to_arrow(codes + 1))


def _years_between(born: np.ndarray, then: np.ndarray) -> np.ndarray:
    months = [times.astype("datetime64[M]") for times in (born, then)]
    before_birthday = then - months[1] < born.astype("datetime64[D]") - months[0]
    years = ((months[1] - months[0]) / np.timedelta64(1, "M") - before_birthday) // 12
    return np.where(years < -1, years + 100, years)  # A year of birth in two digits.


def _years(cells: pa.Array) -> np.ndarray:
    """Years as in 67, 67 yrs, 90+, >89 or <1, with NaN for anything else."""

    def years(text: str) -> float:
        found = re.fullmatch(r"([<>]?)=? ?(\d+([.,]\d+)?) ?(\+|y[a-z. ]*|or older)?", text)
        if not found:
            return np.nan
        step = 0 if "=" in text else {"<": -1, ">": 1, "": 0}[found[1]]
        return float(found[2].replace(",", ".")) + step

    found, places = distinct(cells)
    return np.array([years(text.strip().lower()) for text in found.to_pylist()], float)[places]
