"""Finding the tables of MIMIC or of a hospital's own export, and the ids that link them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sigterms.cohort import columns
from sigterms.cohort.meanings import Categories, Meanings
from sigterms.cohort.settings import CohortSettings
from sigterms.cohort.tables import ExportTable
from sigterms.errors import SigtermsError
from sigterms.reading.columns import first_column, name_key

TABLE_NAMES = {
    "stays": "admissions stays encounters visits encounter",
    "notes": "noteevents discharge notes discharge_notes discharge_summaries DocumentReference",
    "patients": "patients patient",
    "icu": "icustays",
}
_TABLE_FILE = re.compile(r"(.+?)\.(csv|tsv|txt|jsonl|ndjson|parquet|xlsx)(\.gz)?", re.IGNORECASE)
_WANTED = {
    "stays": "table of stays (ADMISSIONS in MIMIC)",
    "notes": "table of notes (NOTEEVENTS in MIMIC-III; discharge in MIMIC-IV-Note, which is a "
    "download of its own)",
    "icu": "table of ICU stays (ICUSTAYS in MIMIC), which --outcome icu needs",
}
_DEPTH = 4  # As in mimic-iv-note/2.2/note/discharge.csv.gz.


class Export:
    """Opens the tables at once, so that a missing one is refused before any is read.

    ``notices`` gathers what the user should know about how they were understood.
    """

    def __init__(self, folder: Path | None, settings: CohortSettings) -> None:
        if folder and not folder.is_dir():
            raise SigtermsError(f"{folder} is not a folder. Give the one that holds the tables.")
        self._folder = folder
        self.settings = settings
        self.meanings = Meanings(settings.meanings)
        self.notices: list[str] = []
        self.stays = self._needed("stays")
        self.notes = self._needed("notes")
        self.icu = self._needed("icu") if settings.outcome == "icu" else None
        self.patients = self._open("patients")
        stems = _stem(self.stays.table.path), _stem(self.notes.table.path)
        self.is_mimic3 = stems == ("admissions", "noteevents")
        self.is_mimic = self.is_mimic3 or (
            stems == ("admissions", "discharge")
            and bool(first_column(self.stays.names, ["hadm_id"]))
        )
        self.tables = [t for t in (self.stays, self.notes, self.icu, self.patients) if t]
        for table in self.tables:
            table.trusts_names = self.is_mimic

    def key(self, role: str) -> str:
        """The stays' column of the ids of stays (``id``) or of patients (``group``)."""
        found = self.stays.present(role)
        if role == "id" and role not in self.settings.columns:
            shared = [name for name in found if first_column(self.notes.names, [name])]
            found = shared or found or _own_id(self.stays)
        return found[0] if found else self.stays.column(role)

    def link(self, table: ExportTable, role: str) -> str:
        """Another table's column of such ids: the second of ``--id A,B``, or one named alike."""
        names = [*self.settings.columns.get(role, ())[1:], self.key(role)]
        if name_key(names[0]) == "id":  # In FHIR, that is each table's own.
            names = columns.named(table.names, role) + names * (role in self.settings.columns)
        names += table.present(role) + (_own_id(table) if table is self.patients else [])
        return first_column(table.names, names) or table.column(role)

    def tell_reading(
        self, column: Categories, records: np.ndarray, meaning: str, option: str = "--meaning"
    ) -> None:
        """Say how a column was understood, for the user to check. MIMIC's words are known."""
        if not self.is_mimic:
            yes, no = (", ".join(column.shown(each)) or "none" for each in (records, ~records))
            self.notices.append(
                f"Values of {column.name!r} read as {meaning}: {yes}. As not: {no}. "
                f"If that is wrong, see {option}."
            )

    def check_linked(self, table: ExportTable, name: str, places: np.ndarray) -> None:
        """Refuse a table that has no id in common with the stays, as ``Ids.find`` found."""
        if not (places >= 0).any():
            raise SigtermsError(
                f"No {name!r} in {table.name} is also in {self.stays.name}. Check that both come "
                "from the same export and spell their ids alike, and see --id and --group."
            )

    def _needed(self, kind: str) -> ExportTable:
        table = self._open(kind)
        if table is None and self._folder is None:
            raise SigtermsError(f"Give the {_WANTED[kind]} with --{kind}, or the folder it is in.")
        if table is None:
            raise SigtermsError(
                f"{self._folder} has no {_WANTED[kind]}. Looked for "
                f"{TABLE_NAMES[kind].replace(' ', ', ')}. Put it there, or name it with "
                f"--{kind} FILE."
            )
        return table

    def _open(self, kind: str) -> ExportTable | None:
        source = self.settings.tables.get(kind)
        if self._folder and source is None:
            source = _search(self._folder, kind)
        elif self._folder and isinstance(source, str | os.PathLike):
            source = self._folder / source if (self._folder / source).exists() else source
        return None if source is None else ExportTable(source, kind, self.settings)


def _own_id(table: ExportTable) -> list[str]:
    return [name for name in table.names if name_key(name) == "id"]


def _search(folder: Path, kind: str) -> Path | None:
    """The nearest file with a usual name. A plain file wins over the archive it came from."""
    for depth in range(1, _DEPTH + 1):
        paths = sorted(folder.glob("/".join(["[!.]*"] * depth)))
        for name in TABLE_NAMES[kind].split():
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
