"""The label, against a plain version of it and at each of its edges."""

import csv
import gzip
import random
from datetime import datetime, timedelta

import pytest

SECOND, HOUR = 1 / 86400, 1 / 24
PLANNED = {"ELECTIVE", "SURGICAL SAME DAY ADMISSION"}


def plain_labels(admissions, days=30, icu=None):
    """The rules as a reviewer would state them, one pair of stays at a time."""
    stays = [{key.lower(): str(value) for key, value in row.items()} for row in admissions]
    for stay in stays:
        stay["in"], stay["out"] = map(
            datetime.fromisoformat, (stay["admittime"], stay["dischtime"])
        )
        stay["died"] = stay["hospital_expire_flag"] == "1" or bool(stay["deathtime"])
    labels = {}
    for stay in stays:
        own = [other for other in stays if other["subject_id"] == stay["subject_id"]]
        death = min((other["out"] for other in own if other["died"]), default=datetime.max)
        if stay["died"] or stay["admission_type"] == "NEWBORN" or stay["in"] > death:
            continue
        labels[int(stay["hadm_id"])] = int(
            any(
                timedelta(hours=1) < other["in"] - stay["out"] <= timedelta(days=days)
                and other["admission_type"] not in PLANNED
                and other["in"] <= death
                and (icu is None or other["hadm_id"] in icu)
                for other in own
            )
        )
    return labels


@pytest.mark.parametrize("outcome", ["hospital", "icu"])
@pytest.mark.parametrize("days", [30, 90])
@pytest.mark.parametrize("demo", ["mimic3-demo", "mimic4-demo"])
def test_labels_on_the_real_demos(hospital, data, demo, days, outcome):
    tables = {}
    for path in (data / demo).glob("*.csv.gz"):
        with gzip.open(path, "rt", newline="") as file:
            tables[path.name.split(".")[0].lower()] = list(csv.DictReader(file))
    admissions = tables["admissions"]
    notes = [{"hadm_id": a["hadm_id"], "text": "Made\nup."} for a in admissions]
    if demo == "mimic3-demo":
        for note, stay in zip(notes, admissions, strict=True):
            note |= {"chartdate": stay["dischtime"][:10], "category": "Discharge summary"}
        hospital.tables = tables | {"noteevents": notes}
    else:
        for note, stay in zip(notes, admissions, strict=True):
            note |= {"charttime": stay["dischtime"][:10] + " 00:00:00", "note_type": "DS"}
        hospital.tables = {"hosp/admissions": admissions, "hosp/patients": tables["patients"]}
        hospital.tables |= {"icu/icustays": tables["icustays"], "note/discharge": notes}
    icu = {row["hadm_id"] for row in tables["icustays"]} if outcome == "icu" else None

    rows = hospital.build(days=days, outcome=outcome)

    expected = plain_labels(admissions, days, icu)
    assert {stay: int(row["readmit"]) for stay, row in rows.items()} == expected
    assert 0 < sum(expected.values()) < len(expected)
    assert hospital.excluded["died in hospital"] == len(admissions) - len(expected)
    assert all(row["sex"] in ("F", "M") and row["age_band"] for row in rows.values())


@pytest.mark.parametrize("seed", range(5))
def test_labels_on_random_histories(hospital, seed):
    rng = random.Random(seed)
    for _ in range(400):
        start = rng.randrange(200 * 24) * HOUR
        kind = rng.choice(["EMERGENCY", "URGENT", "NEWBORN", *sorted(PLANNED)])
        end = start + rng.randrange(1, 200) * HOUR
        hospital.stay(rng.randrange(40), start, end, kind, died=rng.random() < 0.05)
    assert hospital.labels() == plain_labels(hospital.tables["ADMISSIONS"])


@pytest.mark.parametrize(
    ("gap", "label"),
    [
        (-2, 0), (0, 0), (HOUR, 0), (HOUR + SECOND, 1),
        (30 - SECOND, 1), (30, 1), (30 + SECOND, 0), (30.9, 0),
    ],
)  # fmt: skip
def test_edges_of_the_window(hospital, gap, label):
    first, second = hospital.stay(1, 0, 5.5), hospital.stay(1, 5.5 + gap, 50)
    assert hospital.labels() == {first: label, second: 0}


def test_a_planned_stay_is_skipped_and_is_no_readmission(hospital):
    returns = hospital.stay(1, 0, 2)
    planned = hospital.stay(1, 5, 6, "ELECTIVE")
    last = hospital.stay(1, 20, 22)
    other = hospital.stay(2, 0, 2)
    hospital.stay(2, 5, 6, "Surgical same day admission", note=False)
    assert hospital.labels() == {returns: 1, planned: 1, last: 0, other: 0}


def test_a_return_counts_even_if_it_is_itself_left_out(hospital):
    first, second = hospital.stay(1, 0, 2), hospital.stay(2, 0, 2)
    hospital.stay(1, 9, 12, died=True)
    hospital.stay(2, 9, None, note=False)
    assert hospital.labels() == {first: 1, second: 1}
    assert hospital.excluded == {"died in hospital": 1, "no discharge date": 1}


def test_an_admission_after_death_is_neither_a_stay_nor_a_readmission(hospital):
    first = hospital.stay(1, 0, 2)
    hospital.stay(1, 5, 8, "ELECTIVE", died=True)
    hospital.stay(1, 9, 10)
    at_home = hospital.stay(2, 0, 2)
    hospital.stay(2, 9, 10)
    hospital.tables["PATIENTS"] = [{"SUBJECT_ID": 2, "DOD": hospital.time(4)}]
    assert hospital.labels() == {first: 0, at_home: 0}
    assert hospital.excluded == {"died in hospital": 1, "admitted after death": 2}


def test_each_stay_is_counted_under_one_rule(hospital):
    kept = hospital.stay(1, 0, 2)
    hospital.stay(2, 0, 2, "NEWBORN", died=True, note=False)
    hospital.stay(3, 0, 2, note=False)
    hospital.stay(4, 5, 2)
    assert hospital.labels() == {kept: 0}
    assert hospital.excluded == {"newborn": 1, "no note": 1, "discharged before admission": 1}


def test_icu_outcome_looks_past_a_return_to_the_ward(hospital):
    stays = [hospital.stay(1, start, start + 1) for start in (0, 5, 10, 15)]
    hospital.tables["ICUSTAYS"] = [{"HADM_ID": stays[0]}, {"HADM_ID": f"{stays[2]}.0"}]
    assert list(hospital.labels(outcome="icu").values()) == [1, 1, 0, 0]
    assert list(hospital.labels().values()) == [1, 1, 1, 0]
