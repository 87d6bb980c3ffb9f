"""A hospital's own export, and tables that are missing or damaged."""

import gzip
from datetime import date
from pathlib import Path

import pytest

COLUMNS = {
    "id": ("Visit", "Of visit"), "group": ("Person",), "admitted": ("In",), "discharged": ("Out",),
    "type": ("How",), "died": ("Fate",), "text": ("Body",),
}  # fmt: skip
VISITS = [
    ("a", "p1", date(2023, 1, 2), date(2023, 1, 5), "Acute", "Home"),
    ("b", "p1", date(2023, 2, 4), date(2023, 2, 6), "Acute", "Home"),
    ("c", "p1", date(2023, 2, 9), date(2023, 2, 10), "Booked", "Home"),
    ("d", "p2", date(2023, 3, 1), date(2023, 3, 2), "Acute", "Died on ward"),
    ("e", "p3", date(2023, 11, 1), date(2023, 11, 2), "Acute", "Home"),
    ("f", "p4", date(2023, 11, 1), date(2023, 11, 3), "Acute", "Home"),
    ("g", "p4", date(2023, 12, 2), date(2023, 12, 3), "Acute", "Home"),
]


def export(hospital, spelling="%Y-%m-%d", visits=VISITS):
    header = "Visit", "Person", "In", "Out", "How", "Fate"
    rows = [[f"{c:{spelling}}" if isinstance(c, date) else c for c in visit] for visit in visits]
    hospital.tables = {
        "visits": [dict(zip(header, row, strict=True)) for row in rows],
        "letters": [{"Of visit": visit[0], "Body": "Seen."} for visit in visits],
    }
    return {"columns": COLUMNS, "tables": {"notes": Path("letters.csv")}, "planned": ("booked",)}


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d %b %Y", "%B %d, %Y", "%Y%m%d"])
def test_named_columns_and_real_dates(hospital, spelling):
    rows = hospital.build(**export(hospital, spelling))
    assert {stay: row["readmit"] for stay, row in rows.items()} == dict(
        zip("abce", "1000", strict=True)
    )
    assert rows["a"]["discharge_date"] == "2023-01-05 00:00:00"
    assert hospital.excluded == {"died in hospital": 1, "under 30 days of follow-up": 2}
    assert hospital.summary["data_end"] == "2023-12-02"


def test_the_end_of_the_data_can_be_given(hospital):
    assert hospital.labels(**export(hospital), data_end="31 Dec 2023")["f"] == 1
    assert hospital.excluded["under 30 days of follow-up"] == 1


def test_a_placeholder_date_does_not_move_the_end_of_the_data(hospital):
    still_in = ("h", "p5", date(2023, 12, 1), date(9999, 12, 31), "Acute", "")
    assert list(hospital.labels(**export(hospital, visits=[*VISITS, still_in]))) == list("abce")


def test_ambiguous_dates_are_refused_by_name_until_something_settles_them(hospital):
    expected = dict(zip("abce", (1, 0, 0, 0), strict=True))
    settings = export(hospital, "%d/%m/%Y")
    assert "'In' are ambiguous" in hospital.refusal(**settings)
    assert hospital.labels(**settings, date_order="dmy") == expected
    telling = ("h", "p5", date(2023, 5, 1), date(2023, 5, 20), "Acute", "Home")
    assert hospital.labels(**export(hospital, "%m/%d/%y", [*VISITS, telling])) == expected | {
        "h": 0
    }


def test_a_date_of_death_leaves_out_only_the_stay_that_it_ends(hospital):
    settings = export(hospital)
    for row in hospital.tables["visits"]:
        row["Fate"] = "2023-02-10" if row["Person"] == "p1" else ""
    assert list(hospital.labels(**settings)) == list("abde")


def test_what_an_export_does_not_say_is_told(hospital):
    settings = export(hospital)
    columns = COLUMNS | {"type": ("none",), "died": ("none",)}
    assert hospital.labels(columns=columns, tables=settings["tables"])["b"] == 1
    assert all(any(o in notice for notice in hospital.notices) for o in ("--died", "--planned"))


def test_codes_are_not_guessed(hospital):
    settings = export(hospital)
    assert "Acute, Booked" in hospital.refusal(**settings | {"planned": ("elective",)})
    hospital.tables["visits"][1]["Fate"] = "20"
    assert "row 3: 'Fate' holds a code" in hospital.refusal(**settings)


def test_note_types_can_be_named(hospital):
    settings = export(hospital)
    for row in hospital.tables["letters"]:
        row["Note type"] = "DC" if row["Of visit"] == "a" else "Ward"
    assert "--note-types" in hospital.refusal(**settings)
    assert list(hospital.labels(**settings, note_types=("dc",))) == ["a"]
    assert len(hospital.labels(**settings, note_types=("all",))) == 4


def test_age_bands(hospital):
    born = {
        "2132-01-02": "0-17",
        "2132-01-01": "18-44",
        "2085-01-01": "65-79",
        "1850-01-01": "80+",
        "": "",
    }
    for patient in range(len(born) + 1):
        hospital.stay(patient, 0.5, 2)
    hospital.tables["PATIENTS"] = [
        {"SUBJECT_ID": n, "GENDER": "F", "DOB": d} for n, d in enumerate(born)
    ]
    assert [row["age_band"] for row in hospital.build().values()] == [*born.values(), ""]
    hospital.tables["PATIENTS"] = [{"subject_id": 0, "anchor_age": 60, "anchor_year": 2145}]
    assert hospital.build()[100]["age_band"] == "65-79"


@pytest.mark.parametrize("table", ["ADMISSIONS", "NOTEEVENTS", "ICUSTAYS"])
def test_a_missing_table_is_named(hospital, table):
    hospital.tables["ICUSTAYS"] = [{"HADM_ID": hospital.stay(1, 0, 2)}]
    del hospital.tables[table]
    assert table in hospital.refusal(outcome="icu")


@pytest.mark.parametrize(
    ("table", "column"),
    [("ADMISSIONS", name) for name in ("SUBJECT_ID", "DISCHTIME", "ADMISSION_TYPE")]
    + [("NOTEEVENTS", name) for name in ("HADM_ID", "CATEGORY", "TEXT")],
)
def test_a_missing_column_is_named(hospital, table, column):
    hospital.stay(1, 0, 2)
    del hospital.tables[table][0][column]
    assert f"{table}.csv has no column '{column.lower()}'" in hospital.refusal()


@pytest.mark.parametrize("zipped", [False, True])
def test_a_truncated_download_is_named(hospital, zipped):
    for patient in range(50):
        hospital.stay(patient, 0, 2)
    hospital.save()
    path = hospital.folder / "NOTEEVENTS.csv"
    content = path.read_bytes()
    path.write_bytes((gzip.compress(content) if zipped else content)[:-12])
    message = hospital.refusal(save=False)
    assert "NOTEEVENTS.csv" in message and "truncated" in message


def test_the_demo_has_no_notes(hospital, data):
    hospital.folder = data / "mimic3-demo"
    assert "NOTEEVENTS.csv.gz has a header but no notes" in hospital.refusal(save=False)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("HADM_ID", 100, "row 3 repeats the 'HADM_ID'"),
        ("SUBJECT_ID", "", "row 3: 'SUBJECT_ID' is empty"),
        ("SUBJECT_ID", "1.23457E+11", "row 3: 'SUBJECT_ID' is written like 1.23E+11"),
        ("HOSPITAL_EXPIRE_FLAG", "maybe", "row 3: 'HOSPITAL_EXPIRE_FLAG' holds a code"),
        ("ADMITTIME", "", "row 3: 'ADMITTIME' is empty"),
        ("DISCHTIME", "2150-02-30", "row 3: the value of 'DISCHTIME' is not a date"),
    ],
)
def test_a_bad_stay_is_refused_with_its_row(hospital, column, value, message):
    hospital.stay(1, 0, 2), hospital.stay(2, 0, 2)
    hospital.tables["ADMISSIONS"][1][column] = value
    assert message in hospital.refusal()


def test_tables_that_do_not_belong_together(hospital):
    hospital.stay(1, 0, 2, note=False)
    hospital.note(7, 2, "elsewhere")
    assert "same export" in hospital.refusal()


def test_two_downloads_in_one_folder_are_not_mixed(hospital):
    hospital.stay(1, 0, 2)
    hospital.tables["v1/admissions"] = hospital.tables["v2/admissions"] = hospital.tables.pop(
        "ADMISSIONS"
    )
    assert "--stays FILE" in hospital.refusal()


@pytest.mark.parametrize(
    ("kind", "label"),
    [("3 - Routine elective", 0), ("Waiting list", 0), ("Non-elective", 1), ("Unplanned", 1)],
)
def test_usual_names_for_a_planned_stay(hospital, kind, label):
    first, _ = hospital.stay(1, 0, 2), hospital.stay(1, 5, 6, kind)
    assert hospital.labels()[first] == label


def test_day_30_is_whole_where_discharges_have_no_time(hospital):
    stays = [hospital.stay(patient, 0.4, 2) for patient in (1, 2)]
    hospital.stay(1, 32.7, 40), hospital.stay(2, 33.1, 40)
    assert [hospital.labels()[stay] for stay in stays] == [1, 0]


def test_patients_of_another_export_are_refused(hospital):
    hospital.stay(1, 0, 2)
    hospital.tables["PATIENTS"] = [{"SUBJECT_ID": "X1", "DOD": ""}]
    assert "PATIENTS.csv is also in" in hospital.refusal()
