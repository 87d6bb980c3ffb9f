import csv
from datetime import datetime, timedelta

import pytest

from sigterms.cohort.build import build_cohort
from sigterms.cohort.settings import CohortSettings


class Hospital:
    """Made-up tables in MIMIC-III's layout. Times are days from the start of 2150."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "out" / "cohort.csv"
        self.tables = {"ADMISSIONS": [], "NOTEEVENTS": []}

    @staticmethod
    def time(day):
        return (
            "" if day is None else str(datetime(2150, 1, 1) + timedelta(seconds=round(day * 86400)))
        )

    def stay(self, patient, start, end, kind="EMERGENCY", died=False, note=True):
        stay = 100 + len(self.tables["ADMISSIONS"])
        self.tables["ADMISSIONS"].append({
            "SUBJECT_ID": patient, "HADM_ID": stay, "ADMITTIME": self.time(start),
            "DISCHTIME": self.time(end), "DEATHTIME": self.time(end if died else None),
            "ADMISSION_TYPE": kind, "HOSPITAL_EXPIRE_FLAG": int(died),
        })  # fmt: skip
        if note:
            self.note(stay, end, f'Stay {stay},\nsaid "well".')
        return stay

    def note(self, stay, day, text, category="Discharge summary", description="Report", error=""):
        self.tables["NOTEEVENTS"].append({
            "ROW_ID": len(self.tables["NOTEEVENTS"]) + 1, "HADM_ID": stay,
            "CHARTDATE": self.time(day)[:10], "CATEGORY": category, "DESCRIPTION": description,
            "ISERROR": error, "TEXT": text,
        })  # fmt: skip

    def save(self):
        for name, rows in self.tables.items():
            path = self.folder / f"{name}.csv"
            path.parent.mkdir(exist_ok=True, parents=True)
            with path.open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, rows[0])
                writer.writeheader()
                writer.writerows(rows)

    def build(self, save=True, **settings):
        """The rows written, by stay. The counts must add up every time."""
        if save:
            self.save()
        self.summary, self.notices = build_cohort(self.folder, self.out, CohortSettings(**settings))
        summary, notes = self.summary, self.summary["notes"]
        self.excluded = {why: count for why, count in summary["excluded"].items() if count}
        assert summary["stays"] + sum(self.excluded.values()) == summary["total"]
        assert notes["used"] + sum(notes["excluded"].values()) == notes["total"]
        with self.out.open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        assert len(rows) == summary["stays"]
        assert sum(row["readmit"] == "1" for row in rows) == summary["readmitted"]
        return {int(r["hadm_id"]) if r["hadm_id"].isdigit() else r["hadm_id"]: r for r in rows}

    def labels(self, **settings):
        return {stay: int(row["readmit"]) for stay, row in self.build(**settings).items()}

    def refusal(self, **settings):
        with pytest.raises(ValueError) as caught:
            self.build(**settings)
        assert caught.typename == "SigtermsError"
        assert not list(self.out.parent.glob("*"))
        return str(caught.value)


@pytest.fixture
def hospital(tmp_path):
    return Hospital(tmp_path)
