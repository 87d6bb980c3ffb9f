"""The tables of MIMIC or of a hospital's own export, and the columns in them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sigterms.cohort.fields import Fields
from sigterms.cohort.meanings import Meanings
from sigterms.cohort.settings import TABLE_NAMES, CohortSettings
from sigterms.errors import SigtermsError
from sigterms.reading.columns import first_column, name_key
from sigterms.reading.roles import PATIENT_NAMES
from sigterms.reading.tables import Table, open_table

USUAL_COLUMNS = {
    "id": "hadm_id stay_id encounter_id admission_id visit_id pat_enc_csn_id csn encntr_id "
    "spell_id",
    "group": " ".join([*PATIENT_NAMES, "person_id", "nhs_number"]),
    "admitted": "admittime admitted admit_date admission_date admission_time admit_ admission_ "
    "hosp_admsn_ reg_ admidate period.start period_start",
    "discharged": "dischtime discharged discharge_date discharge_time discharge_ hosp_disch_ "
    "disch_ disdate period.end period_end",
    "type": "admission_type admit_type adm_type hosp_admsn_type admission_method admimeth "
    "method_of_admission type_of_admission admission_priority priority",
    "encounter-class": "encounter_class patient_class class class.code adt_pat_class pat_class "
    "enc_class visit_class stay_class base_class encntr_type_class encntr_class encounter_type "
    "encntr_type enc_type visit_type patient_type care_setting setting",
    "died": "hospital_expire_flag deathtime died died_in_hospital in_hospital_death death_date "
    "date_of_death dod discharge_disposition disposition disch_disposition disch_disp "
    "discharge_location discharge_destination disdest discharge_method dismeth discharge_status "
    "discharged_to hospitalization.dischargeDisposition",
    "sex": "gender sex",
    "age": "age anchor_age age_at_admission admission_age",
    "born": "dob birth_date date_of_birth birth_",
    "text": "text note_text note",
    "note-type": "category note_type document_type doc_type ip_note_type report_type",
    "note-status": "iserror is_deleted deleted in_error voided note_status doc_status "
    "document_status result_status report_status sign_status status",
    "note-id": "note_id document_id doc_id note_csn_id event_id report_id",
    "note-line": "line line_number line_no line_num line_nbr line_seq note_line blob_seq_num",
    "note-date": "chartdate charttime storetime note_date note_time date note_ document_ "
    "created create_ authored written entry_ entered_ filed_ file_ signed_ sign_ verified_",
    # These three have no option.
    "stay-status": "encounter_status encntr_status enc_status stay_status visit_status status",
    "source": "admission_source admit_source admit_src admission_location source_of_admission",
    "death": "dod death_date date_of_death death_ deceased_",
}
# Each usual name is also tried with these endings, and one that ends in "_" only with them. Where a
# category comes twice, as in DISCH_DISP_NAME and DISCH_DISP_C, the one in words is taken.
_TIME_ENDINGS = "_datetime _date_time _dttm _dt_tm _at _on _date _dt _time"
_CATEGORY_ENDINGS = "_name _c_name _desc _description _display _disp _code _cd _c _flag _yn"
_TIMES = ("admitted", "discharged", "born", "death", "note-date")
_CATEGORIES = ("type", "encounter-class", "died", "sex", "note-type", "note-status", "stay-status")
_ENDINGS = dict.fromkeys(_TIMES, _TIME_ENDINGS) | dict.fromkeys(_CATEGORIES, _CATEGORY_ENDINGS)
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
        found = self.present(table, role)
        if found:
            return found[0]
        whole_names = [name for name in self._names(role) if not name.endswith("_")]
        return table.find(whole_names[:6], f"--{role}")

    def link(self, table: Table, role: str) -> str:
        """A table's column of the ids of stays or patients: that of the stays' own name, if any.

        Of two names that the user gave, as in ``--id A,B``, the second is for the other tables.
        """
        named = self.settings.columns.get(role, ())[1:]
        names = [*named, self.key(role)]
        return first_column(table.names, names) or self.column(table, role)

    def key(self, role: str) -> str:
        """The stays' column of such ids. Of several for the stay, one that the notes have too."""
        usual = [] if role in self.settings.columns else self.present(self.stays, role)
        shared = [name for name in usual if role == "id" and first_column(self.notes.names, [name])]
        return shared[0] if shared else self.column(self.stays, role)

    def columns(self, table: Table, role: str, needed: bool = False) -> list[str]:
        """Every column for a role. One that the user named is always needed."""
        if needed or role in self.settings.columns:
            self.column(table, role)
        return self.present(table, role)

    def present(self, table: Table, role: str) -> list[str]:
        if named := self.settings.columns.get(role):
            found = [first_column(table.names, [name]) for name in named]
            return list(dict.fromkeys(filter(None, found)))
        return usual_columns(table, role)

    def read(self, table: Table, names: list[str]) -> Fields:
        return Fields(table.read(names), table.where, self.settings.date_order)

    def check_linked(self, table: Table, name: str, places: np.ndarray) -> None:
        """Refuse a table that has no id in common with the stays, as ``Ids.find`` found."""
        if not (places >= 0).any():
            raise SigtermsError(
                f"No {name!r} in {table.name} is also in {self.stays.name}. Check that both come "
                "from the same export and spell their ids alike, and see --id and --group."
            )

    def _names(self, role: str) -> list[str]:
        return list(self.settings.columns.get(role) or USUAL_COLUMNS[role].split())

    def _needed(self, kind: str) -> Table:
        table = self._open(kind)
        if table is None and self._folder is None:
            raise SigtermsError(f"Give the {_WANTED[kind]} with --{kind}, or the folder it is in.")
        if table is None:
            raise SigtermsError(
                f"{self._folder} has no {_WANTED[kind]}. Looked for "
                f"{', '.join(TABLE_NAMES[kind])}. Put it there, or name it with --{kind} FILE."
            )
        return table

    def _open(self, kind: str) -> Table | None:
        source = self.settings.tables.get(kind)
        if self._folder and source is None:
            source = _search(self._folder, kind)
        elif self._folder and isinstance(source, str | os.PathLike):
            source = self._folder / source if (self._folder / source).exists() else source
        if source is None:
            return None
        expect = [name for role in USUAL_COLUMNS for name in self._names(role)]
        table = open_table(source, encoding=self.settings.encoding, expect=expect)
        if not isinstance(source, str | os.PathLike):
            table.name += f" of {kind}"
        return table


def usual_columns(table: Table, role: str) -> list[str]:
    """The columns that have a usual name for a role, the likeliest first."""
    endings = _ENDINGS.get(role, "").split()
    found = []
    for name in USUAL_COLUMNS[role].split():
        spellings = [name + ending for ending in endings]
        found.append(
            first_column(table.names, spellings if name[-1] == "_" else [name, *spellings])
        )
    return list(dict.fromkeys(filter(None, found)))


def _search(folder: Path, kind: str) -> Path | None:
    """The nearest file with a usual name. A plain file wins over the archive it came from."""
    for depth in range(1, _DEPTH + 1):
        paths = sorted(folder.glob("/".join(["[!.]*"] * depth)))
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
