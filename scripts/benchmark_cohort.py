"""Time ``sigterms cohort`` beside pandas, on generated tables in MIMIC-III's layout.

Usage: python scripts/benchmark_cohort.py [--gigabytes 2] [--folder DIR] [--gzip]

As in MIMIC-III, 3% of the notes are discharge summaries, and they are six times as long as the
others. Both sides run as processes, write a CSV file, and must agree on every label and text.
"""

import argparse
import csv
import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import run_python

from sigterms import make_notes

NOTES_PER_STAY = 35
BYTES_PER_STAY = 52_000
PANDAS = """
import sys
import pandas as pd

stays = pd.read_csv(sys.argv[1], parse_dates=["ADMITTIME", "DISCHTIME"])
stays = stays.sort_values(["SUBJECT_ID", "ADMITTIME"])
unplanned = stays.ADMITTIME.where(stays.ADMISSION_TYPE != "ELECTIVE")
following = unplanned.groupby(stays.SUBJECT_ID).shift(-1).groupby(stays.SUBJECT_ID).bfill()
stays["readmit"] = (following - stays.DISCHTIME <= pd.Timedelta(days=30)).astype(int)
notes = pd.read_csv(sys.argv[2], usecols=["HADM_ID", "CATEGORY", "ISERROR", "TEXT"])
notes = notes[(notes.CATEGORY == "Discharge summary") & notes.ISERROR.isna()]
texts = notes.groupby("HADM_ID").TEXT.agg("\\n\\n".join).reset_index()
cohort = stays[["HADM_ID", "SUBJECT_ID", "readmit"]].merge(texts)
cohort.rename(columns=str.lower).to_csv(sys.argv[3], index=False)
"""


def generate(stays_path: Path, notes_path: Path, gigabytes: float) -> None:
    random = np.random.default_rng(0)
    count = int(gigabytes * 1e9 / BYTES_PER_STAY)
    patients = np.sort(random.integers(count, size=count))
    earlier = np.arange(count) - np.searchsorted(patients, patients)
    hours = 24 * 40 * earlier + random.integers(24 * 30, size=count)
    admitted = pd.Timestamp("2150-01-01") + pd.to_timedelta(hours, "h")
    discharged = admitted + pd.Timedelta(days=5)
    stays = {"SUBJECT_ID": patients, "HADM_ID": np.arange(count), "ADMITTIME": admitted}
    stays |= {"DISCHTIME": discharged, "DEATHTIME": "", "HOSPITAL_EXPIRE_FLAG": 0}
    stays["ADMISSION_TYPE"] = random.choice(["EMERGENCY", "ELECTIVE"], count, p=[0.85, 0.15])
    pd.DataFrame(stays).to_csv(stays_path, index=False)

    # Texts must differ from each other, or pandas would keep one copy of each in memory.
    texts = [text.replace("denies", '""denies""') for text in make_notes(2000)["text"]]
    days = discharged.strftime("%Y-%m-%d").tolist()
    zipped = notes_path.suffix == ".gz"
    with gzip.open(notes_path, "wb", 1) if zipped else notes_path.open("wb") as file:
        file.write(b"ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CATEGORY,DESCRIPTION,ISERROR,TEXT\n")
        for row, slot in enumerate(random.permutation(count * NOTES_PER_STAY).tolist()):
            stay, place = divmod(slot, NOTES_PER_STAY)
            kind, length = ("Nursing/other", 1) if place else ("Discharge summary", 6)
            text = "".join(texts[(row + part) % len(texts)] for part in range(length))
            fields = f'{row},{patients[stay]},{stay},{days[stay]},"{kind}","Report",'
            file.write(f'{fields},"Note {row}\n{text}"\n'.encode())


def labelled_texts(path: Path) -> dict[str, tuple[str, int]]:
    with path.open(newline="", encoding="utf-8") as file:
        return {row["hadm_id"]: (row["readmit"], hash(row["text"])) for row in csv.DictReader(file)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--folder", type=Path, help="Keep the tables here, and use them again.")
    parser.add_argument("--gzip", action="store_true", help="Zip the notes, as the download does.")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch)
        stays, notes = folder / "ADMISSIONS.csv", folder / f"NOTEEVENTS.csv{'.gz' * args.gzip}"
        if not notes.exists():
            folder.mkdir(parents=True, exist_ok=True)
            generate(stays, notes, args.gigabytes)
        with notes.open("rb") as file:  # So that neither side waits for the disk.
            while file.read(1 << 20):
                pass
        ours, theirs = Path(scratch, "ours.csv"), Path(scratch, "theirs.csv")
        runs = {
            "sigterms": run_python(
                "-m", "sigterms", "cohort", folder, "--notes", notes, "--out", ours
            ),
            "pandas": run_python("-c", PANDAS, stays, notes, theirs),
        }
        if labelled_texts(ours) != labelled_texts(theirs):
            sys.exit("The two cohorts differ.")
        print(f"{notes.name}: {notes.stat().st_size / 1e9:.2f} GB")
    for name, cost in runs.items():
        print(f"{name:10}{cost.seconds:7.1f} s{cost.megabytes:8,.0f} MB")
    print(f"{runs['pandas'].seconds / runs['sigterms'].seconds:.1f} times faster")


if __name__ == "__main__":
    main()
