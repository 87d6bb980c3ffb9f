"""From hospital tables to a measured model, as a user runs it."""

import csv
import gzip
from collections import defaultdict

import pandas as pd
import pytest

from sigterms import make_notes
from sigterms.engines.embedded import EmbeddedEngine
from sigterms.workdir import Workdir


@pytest.fixture
def mimic(tmp_path):
    """Tables in MIMIC-III's layout, whose dates give the synthetic notes their own labels."""
    notes = pd.DataFrame(make_notes(900))
    gaps = notes.readmit.map({0: 60, 1: 10}) + 3
    days = gaps.groupby(notes.subject_id).cumsum() - gaps
    stays = notes.assign(admittime=pd.Timestamp("2150-01-01 09:00") + pd.to_timedelta(days, "D"))
    returns = stays.groupby("subject_id").tail(1).query("readmit == 1").copy()
    returns["hadm_id"] += 10_000
    returns["admittime"] += pd.Timedelta(days=13)
    stays = pd.concat([stays, returns]).drop(columns=["text", "readmit"])
    stays["dischtime"] = stays.admittime + pd.Timedelta(days=3)
    stays = stays.assign(admission_type="EMERGENCY", hospital_expire_flag=0)
    events = notes[["hadm_id", "text"]].assign(category="Discharge summary", iserror="")
    (tmp_path / "mimic").mkdir()
    for name, table in {"ADMISSIONS": stays, "NOTEEVENTS": events}.items():
        table.rename(columns=str.upper).to_csv(tmp_path / f"mimic/{name}.csv.gz", index=False)
    return notes


def patients_by_side(cli, table):
    notes = EmbeddedEngine(Workdir(cli.workdir)).open().notes
    patient = dict(zip(table.hadm_id.astype(str), table.subject_id, strict=True))
    sides = defaultdict(set)
    for stay, is_test in zip(notes.ids, notes.is_test.tolist(), strict=True):
        sides[is_test].add(patient[stay])
    return sides[False], sides[True]


@pytest.mark.parametrize("name", ["cohort.csv", "cohort.parquet"])
def test_four_commands_with_no_column_flags(cli, mimic, name):
    summary = cli.json("cohort", "mimic", "--out", name)
    assert (summary["stays"], summary["readmitted"]) == (len(mimic), mimic.readmit.sum())
    assert summary["stays"] + sum(summary["excluded"].values()) == summary["total"] > len(mimic)

    indexed = cli.json("index", name)
    assert indexed["classes"]["1"] == mimic.readmit.sum()
    assert indexed["groups"] == mimic.subject_id.nunique() < len(mimic)
    train, test = patients_by_side(cli, mimic)
    assert train and test and not train & test
    assert EmbeddedEngine(Workdir(cli.workdir)).open().info.source["cohort"] == summary

    assert cli.json("extract")["classes"]["1"]
    assert cli.json("evaluate", "--models", "logistic")["positive"] == "1"


def test_the_printed_counts_add_up(cli, mimic):
    table = cli("cohort", "mimic", "--out", "cohort.csv").stdout.split("\n\n")[0]
    read, *left_out, kept = (int(line.split()[-1]) for line in table.splitlines()[2:])
    assert read == sum(left_out) + kept and kept == len(mimic) < read


def test_the_real_demo_with_made_up_notes(cli, data):
    with gzip.open(data / "mimic4-demo/admissions.csv.gz", "rt", newline="") as file:
        stays = [row["hadm_id"] for row in csv.DictReader(file)]
    notes = pd.DataFrame({"hadm_id": stays, "text": make_notes(len(stays))["text"]})
    notes.to_csv(cli.folder / "discharge.csv", index=False)
    cli("cohort", data / "mimic4-demo", "--notes", "discharge.csv", "--out", "cohort.csv")
    cli("index", "cohort.csv")
    train, test = patients_by_side(cli, pd.read_csv(cli.folder / "cohort.csv"))
    assert train and test and not train & test


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "no table of notes"),
        (lambda path: path.write_bytes(path.read_bytes()[:-999]), "NOTEEVENTS.csv.gz is truncated"),
        (lambda path: path.write_bytes(b"HADM_ID,CATEGORY\n1,a\n"), "no column 'text'"),
    ],
)
def test_a_failure_leaves_the_earlier_file_and_no_other(cli, mimic, spoil, message):
    cli("cohort", "mimic", "--out", "cohort.csv")
    before = {path: path.read_bytes() for path in cli.folder.glob("*.*")}
    spoil(cli.folder / "mimic/NOTEEVENTS.csv.gz")
    assert message in cli.refusal("cohort", "mimic", "--out", "cohort.csv")
    assert {path: path.read_bytes() for path in cli.folder.glob("*.*")} == before
