"""The label, against a plain version of it and at each of its edges."""

import csv
import gzip
import random
from datetime import datetime, timedelta
from operator import itemgetter

import pytest

SECOND, HOUR = 1 / 86400, 1 / 24
PLANNED = {"ELECTIVE", "SURGICAL SAME DAY ADMISSION"}


def plain_labels(admissions, days=30, icu=None):
    """The rules as a reviewer would state them, one patient at a time."""
    stays = [{key.lower(): str(value) for key, value in row.items()} for row in admissions]
    for stay in stays:
        stay["in"], stay["out"] = map(
            datetime.fromisoformat, (stay["admittime"], stay["dischtime"])
        )
        stay["died"] = stay["hospital_expire_flag"] == "1" or bool(stay["deathtime"])
    labels = {}
    for patient in {stay["subject_id"] for stay in stays}:
        own = sorted((s for s in stays if s["subject_id"] == patient), key=itemgetter("in", "out"))
        death = min((stay["out"] for stay in own if stay["died"]), default=datetime.max)
        spells = []
        for stay in (stay for stay in own if stay["in"] <= death):
            if spells and stay["in"] <= max(s["out"] for s in spells[-1]) + timedelta(hours=1):
                spells[-1].append(stay)
            else:
                spells.append([stay])
        for place, spell in enumerate(spells):
            last = max(reversed(spell), key=itemgetter("out"))
            returns = [s for s in spells[place + 1 :] if s[0]["admission_type"] not in PLANNED]
            known = min([death, *(s[0]["in"] for s in returns)]) - last["out"] <= timedelta(days=1)
            if not known and not any(s["died"] or s["admission_type"] == "NEWBORN" for s in spell):
                labels[int(last["hadm_id"])] = int(
                    any(
                        later[0]["in"] - last["out"] <= timedelta(days=days)
                        and (icu is None or any(s["hadm_id"] in icu for s in later))
                        for later in returns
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
    assert all(row["sex"] in ("F", "M") and row["age_band"] for row in rows.values())


@pytest.mark.parametrize("seed", range(5))
def test_labels_on_random_histories(hospital, seed):
    rng = random.Random(seed)
    for _ in range(400):
        start = (rng.randrange(200 * 24) + 0.5) * HOUR
        kind = rng.choice(["EMERGENCY", "URGENT", "NEWBORN", *sorted(PLANNED)])
        end = start + rng.randrange(1, 200) * HOUR
        hospital.stay(rng.randrange(40), start, end, kind, died=rng.random() < 0.05)
    assert hospital.labels() == plain_labels(hospital.tables["ADMISSIONS"])


@pytest.mark.parametrize(
    ("gap", "label"),
    [
        (-2, None), (0, None), (HOUR, None), (HOUR + SECOND, 1),
        (30 - SECOND, 1), (30, 1), (30 + SECOND, 0), (30.9, 0),
    ],
)  # fmt: skip
def test_edges_of_the_window(hospital, gap, label):
    first, second = hospital.stay(1, 0, 5.5), hospital.stay(1, 5.5 + gap, 50)
    assert hospital.labels(as_of=0) == {second: 0} | ({} if label is None else {first: label})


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
