"""The tables of MIMIC or of a hospital's own export, and the columns in them."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sigterms.cohort.settings import TABLE_NAMES, CohortSettings
from sigterms.errors import SigtermsError
from sigterms.reading.columns import first_column, name_key
from sigterms.reading.roles import PATIENT_NAMES
from sigterms.reading.tables import Table, open_table

USUAL_COLUMNS = {
    "id": "hadm_id stay_id encounter_id admission_id visit_id",
    "group": " ".join(PATIENT_NAMES),
    "admitted": "admittime admitted admit_date admission_date admission_time admitted_at",
    "discharged": "dischtime discharged discharge_date discharge_time discharged_at",
    "type": "admission_type admit_type",
    "died": "hospital_expire_flag deathtime died died_in_hospital death_date date_of_death dod "
    "discharge_disposition disposition",
    "sex": "gender sex",
    "age": "age anchor_age",
    "born": "dob birth_date date_of_birth",
    "text": "text note_text note",
    "note-type": "category note_type",
    "note-date": "chartdate charttime storetime note_date note_time date",
}
_TABLE_FILE = re.compile(r"(.+?)\.(csv|tsv|txt|jsonl|parquet|xlsx)(\.gz)?", re.IGNORECASE)
_WANTED = {
    "stays": "table of stays (ADMISSIONS in MIMIC)",
    "notes": "table of notes (NOTEEVENTS in MIMIC-III; discharge in MIMIC-IV-Note, which is a "
    "download of its own)",
    "icu": "table of ICU stays (ICUSTAYS in MIMIC), which --outcome icu needs",
}
_DEPTH = 4  # As in mimic-iv-note/2.2/note/discharge.csv.gz.


class Export:
    """Opens the tables at once, so that a missing one is refused before any is read."""

    def __init__(self, folder: Path, settings: CohortSettings) -> None:
        if not folder.is_dir():
            raise SigtermsError(f"{folder} is not a folder. Give the one that holds the tables.")
        self._folder = folder
        self._settings = settings
        self.stays = self._needed("stays")
        self.notes = self._needed("notes")
        self.icu = self._needed("icu") if settings.outcome == "icu" else None
        self.patients = self._open("patients")
        stems = _stem(self.stays.path), _stem(self.notes.path)
        self.is_mimic3 = stems == ("admissions", "noteevents")
        self.is_mimic = self.is_mimic3 or (
            stems == ("admissions", "discharge")
            and bool(first_column(self.stays.names, ["hadm_id"]))
        )

    @property
    def tables(self) -> list[Table]:
        return [table for table in (self.stays, self.notes, self.icu, self.patients) if table]

    def column(self, table: Table, role: str) -> str:
        """The column for a role, which must be there."""
        return table.find(self._names(role), f"--{role}")

    def columns(self, table: Table, role: str, needed: bool = False) -> list[str]:
        """Every column for a role. One that the user named is always needed."""
        if needed or role in self._settings.columns:
            self.column(table, role)
        return self.present(table, role)

    def present(self, table: Table, role: str) -> list[str]:
        found = (first_column(table.names, [name]) for name in self._names(role))
        return list(dict.fromkeys(filter(None, found)))

    def check_linked(self, table: Table, name: str, places: np.ndarray) -> None:
        """Refuse a table that has no id in common with the stays, as ``places_in`` found."""
        if not (places >= 0).any():
            raise SigtermsError(
                f"No {name!r} in {table.path} is also in {self.stays.path}. Check that both come "
                "from the same export and spell their ids alike, and see --id and --group."
            )

    def _names(self, role: str) -> list[str]:
        return list(self._settings.columns.get(role) or USUAL_COLUMNS[role].split())

    def _needed(self, kind: str) -> Table:
        table = self._open(kind)
        if table is None:
            raise SigtermsError(
                f"{self._folder} has no {_WANTED[kind]}. Looked for "
                f"{', '.join(TABLE_NAMES[kind])}. Put it there, or name it with --{kind} FILE."
            )
        return table

    def _open(self, kind: str) -> Table | None:
        path = self._settings.tables.get(kind)
        if path is None:
            path = self._search(kind)
        elif (self._folder / path).exists():
            path = self._folder / path
        if path is None:
            return None
        expect = [name for role in USUAL_COLUMNS for name in self._names(role)]
        return open_table(path, encoding=self._settings.encoding, expect=expect)

    def _search(self, kind: str) -> Path | None:
        """The nearest file with a usual name. A plain file wins over the archive it came from."""
        for depth in range(1, _DEPTH + 1):
            paths = sorted(self._folder.glob("/".join(["[!.]*"] * depth)))
            for name in TABLE_NAMES[kind]:
                found = _without_archives(p for p in paths if _stem(p) == name_key(name))
                if len(found) > 1:
                    raise SigtermsError(
                        f"Both {found[0]} and {found[1]} could be the table of {kind}. "
                        f"Name one with --{kind} FILE."
                    )
                if found:
                    return found[0]
        return None


def _stem(path: Path) -> str:
    parts = _TABLE_FILE.fullmatch(path.name)
    return name_key(parts[1]) if parts else ""


def _without_archives(paths: Iterable[Path]) -> list[Path]:
    files = [path for path in paths if path.is_file()]
    return [path for path in files if path.with_suffix("") not in files]
