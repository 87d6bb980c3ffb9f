"""An invented export with the habits of the large record systems, and the cohort that it hides."""

import csv
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from sigterms.errors import SigtermsError
from sigterms.synthetic import notes as phrases
from sigterms.synthetic.histories import END, SITES, Patient, Spell, days, invent_patients

TEMPLATE_CHANGE = "2024-07-01"
"""From this day of discharge on, every summary ends with a line such as "Dialysis: No"."""
LINE_LENGTH = 200
DAY, YEAR = timedelta(days=1), timedelta(days=365)
HEADERS = {
    "patients": "patient_id sex birth_date death_date",
    "encounters": "encounter_id patient_id site encounter_class admission_type admitted discharged "
    "disposition died lace",
    "notes": "note_id line encounter_id patient_id note_type note_status note_date text",
}
WORSENING = "Addendum: phoned, breathless and worsening. Told to attend the emergency department."
ROUTINE = "Addendum: the letter was copied to the family doctor."


def write_export(
    folder: Path | str, patients: int = 6000, seed: int = 0, *, cased_ids: bool = False
) -> dict[str, list[Any]]:
    """Write ``encounters.csv``, ``notes.csv`` and ``patients.csv``, for 2022 to 2024 at two sites.

    Returns the truth, as columns that ``pandas.DataFrame`` takes: the rows that
    ``sigterms cohort FOLDER --planned 11,12,13 --keep-columns lace,site`` should write. With
    ``cased_ids``, P7 and p7 are two patients, and that command needs ``--id-case different`` too.
    """
    paths = {name: Path(folder, f"{name}.csv") for name in HEADERS}
    if patients < 10:
        raise SigtermsError(f"Ask for at least 10 patients, not {patients}.")
    for name, path in paths.items():
        if path.exists() and _header(path) != HEADERS[name].split():
            raise SigtermsError(f"{path} is not part of an invented export. Give another folder.")
    rng = Random(seed)
    people = [patient for patient in invent_patients(rng, patients) if patient.spells]
    records = _Records(rng, people, cased_ids)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, rows in records.tables.items():
        rng.shuffle(rows)
        with paths[name].open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([HEADERS[name].split(), *rows])
    return dict(records.truth)


def _header(path: Path) -> list[str]:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline().strip().split(",")


class _Records:
    """The rows that a record system would keep of these patients, and the true cohort."""

    def __init__(self, rng: Random, patients: list[Patient], cased_ids: bool) -> None:
        self.tables: dict[str, list[list[Any]]] = {name: [] for name in HEADERS}
        self.truth: dict[str, list[Any]] = defaultdict(list)
        self._rng, self._cased_ids = rng, cased_ids
        admissions = [spell.admitted for patient in patients for spell in patient.spells]
        self._first, self._last = min(admissions), max(admissions)
        for patient in patients:
            death = patient.death if patient.death and patient.death < END else None
            row = [self._id(patient.number), patient.sex, patient.born.date(), _time(death)]
            self.tables["patients"].append(row)
            for spell in patient.spells:
                self._record(patient, spell)

    def _id(self, patient: int, padded: bool = True) -> str | int:
        if self._cased_ids:
            return f"{'pP'[patient % 2]}{patient // 2}"
        return f"{patient:07}" if padded else patient

    def _record(self, patient: Patient, spell: Spell) -> None:
        rng = self._rng
        method = rng.choice(["11", "12", "13"] if spell.planned else ["21", "21", "22"])
        admitted, site = spell.admitted, spell.site
        if not spell.planned and rng.random() < 0.3:
            self._encounter(patient, site, "Emergency", admitted - days(rng, 0.1, 0.3), admitted)
        if admitted + 3 * DAY < min(spell.discharged, self._last) and rng.random() < 0.06:
            admitted, method = self._transfer(patient, spell, method), "81"
        kind = "Observation" if spell.discharged - admitted < 1.5 * DAY else "Inpatient"
        home = rng.choice(["Home", "Home", "Home with services", "Transfer to nursing home"])
        lace = spell.lace if rng.random() < 0.98 else None
        disposition = "Expired" if spell.died else home
        stay = self._encounter(
            patient, site, kind, admitted, spell.discharged, method, disposition, lace
        )
        text = self._write_notes(patient, spell, stay)
        if not patient.death and rng.random() < 0.3:
            visit = spell.discharged + days(rng, 5, 20)
            self._encounter(patient, site, "Outpatient", visit, visit + timedelta(minutes=30))

        outcome_known = min(patient.next_unplanned(spell), patient.death or datetime.max)
        followed_up = spell.discharged + 30 * DAY <= self._last
        if text and followed_up and outcome_known > spell.discharged + DAY:
            age = _age(patient.born, admitted)
            year_before = spell.admitted - YEAR
            prior = sum(year_before <= other.admitted < spell.admitted for other in patient.spells)
            row = {
                "hadm_id": stay,
                "subject_id": self._id(patient.number, padded=False),
                "text": text,
                "readmit": int(patient.is_readmitted(spell)),
                "sex": patient.sex,
                "age_band": str(phrases.age_bands(age)),
                "admission_type": method,
                "discharge_date": str(spell.discharged),
                "age": min(age, 90),
                "length_of_stay": round((spell.discharged - spell.admitted) / DAY, 3),
                "prior_admissions": prior if year_before >= self._first else None,
                "lace": lace,
                "site": site,
            }
            for name, value in row.items():
                self.truth[name].append(value)

    def _transfer(self, patient: Patient, spell: Spell, method: str) -> datetime:
        """Record the first part of a spell at the other site. Returns when the second begins."""
        left = spell.admitted + days(self._rng, 1, 2)
        site = SITES[1 - SITES.index(spell.site)]
        stay = self._encounter(
            patient, site, "Inpatient", spell.admitted, left, method, "Transfer to acute hospital"
        )
        self._note(stay, patient.number, "Discharge Summary", left, "Moved for specialist care.")
        return left + days(self._rng, 0.01, 0.4)

    def _encounter(
        self,
        patient: Patient,
        site: str,
        kind: str,
        start: datetime,
        end: datetime,
        method: str = ".",
        disposition: str = ".",
        lace: int | None = None,
    ) -> int:
        stay = 500_001 + len(self.tables["encounters"])
        # The second site's ids went through a spreadsheet.
        person = self._id(patient.number, padded=site == SITES[0])
        died = "Deceased" if disposition == "Expired" else "Not deceased"
        row = [stay, person, site, kind, method, _time(start), _time(end), disposition, died]
        self.tables["encounters"].append([*row, "." if lace is None else lace])
        return stay

    def _write_notes(self, patient: Patient, spell: Spell, stay: int) -> str:
        """Record a stay's notes. Returns its text as it stood a day after discharge."""
        rng, end, number = self._rng, spell.discharged, patient.number
        in_time = rng.random() < 0.97
        signed = end + (days(rng, -0.2, 0.5) if in_time else days(rng, 1.1, 6))
        text = _summary(rng, patient, spell)
        kind = "Discharge Summary" if spell.site == SITES[0] else "D/C Summary"
        self._note(stay, number, kind, signed, _marked_up(rng, text))
        if in_time and rng.random() < 0.08:
            self._note(stay, number, "Addendum", end + days(rng, 0.6, 1), ROUTINE)
            text += f"\n\n{ROUTINE}"

        back = patient.next_unplanned(spell)
        if patient.is_readmitted(spell) and back > end + 2 * DAY and rng.random() < 0.25:
            written = back - days(rng, 0.1, 0.9) if rng.random() < 0.9 else None
            self._note(stay, number, "Addendum", written, WORSENING)
        elif rng.random() < 0.03:
            self._note(stay, number, "Addendum", end + days(rng, 1.1, 40), ROUTINE)
        if rng.random() < 0.03:
            status = rng.choice(["Deleted", "In Error", "entered-in-error", "Retracted"])
            self._note(stay, number, kind, end, "Begun in the wrong chart.", status)
        if rng.random() < 0.01:
            self._note(stay, number + 1, kind, end, "The summary of somebody else.")
        if rng.random() < 0.2:
            other = rng.choice(["Progress Note", "Discharge Instructions"])
            self._note(stay, number, other, end - days(rng, 0, 0.4), "Seen on the ward round.")
        return text if in_time else ""

    def _note(
        self,
        stay: int,
        patient: int,
        kind: str,
        written: datetime | None,
        text: str,
        status: str = "Signed",
    ) -> None:
        note = 9_000_001 + len(self.tables["notes"])
        fields = [stay, self._id(patient), kind, status, _time(written)]
        for line, start in enumerate(range(0, len(text), LINE_LENGTH), 1):
            self.tables["notes"].append([note, line, *fields, text[start : start + LINE_LENGTH]])


def _summary(rng: Random, patient: Patient, spell: Spell) -> str:
    def some(choices: str, count: int) -> list[str]:
        return rng.sample(choices.split("|"), count)

    def mentioned(findings: list[phrases.Finding]) -> list[str]:
        told = [wordings for _, _, wordings in findings if rng.random() < phrases.MENTIONED]
        return [some(wordings, 1)[0] for wordings in told]

    course = [f"The patient had {event}." for event in mentioned(spell.events)]
    course += some(phrases.CARE, 3) + mentioned(spell.recovery)
    lines = [
        "Presentation: Came with {} and {}. Denies {}.".format(*some(phrases.SYMPTOMS, 3)),
        f"Past Medical History: {', '.join(mentioned(patient.illnesses)) or 'unremarkable'}.",
        f"Examination: {' '.join(some(phrases.EXAMINATION, 2))}",
        f"Results: The {some(phrases.TESTS, 1)[0]} {some(phrases.RESULTS, 1)[0]}.",
        f"Hospital Course: {' '.join(course)}",
        f"Medications: {', '.join(some(phrases.DRUGS, 3))}.",
    ]
    if str(spell.discharged) >= TEMPLATE_CHANGE:
        on_dialysis = any("dialysis" in wordings for _, _, wordings in patient.illnesses)
        lines.append(f"Dialysis: {'Yes' if on_dialysis else 'No'}")
    return "\n".join(lines)


def _marked_up(rng: Random, text: str) -> str:
    rtf = r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\f0 " + text.replace("\n", r"\par ") + "}"
    html = "<html><body>" + text.replace("\n", "<br>") + "</body></html>"
    return rng.choices([text, rtf, html], [90, 5, 5])[0]


def _age(born: datetime, then: datetime) -> int:
    return then.year - born.year - ((then.month, then.day) < (born.month, born.day))


def _time(time: datetime | None) -> str:
    return time.isoformat(" ", "minutes") if time else "."
