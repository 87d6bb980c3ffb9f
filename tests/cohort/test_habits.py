"""The habits of real record systems: each is understood, or refused with a way through."""

import re

import pandas as pd
import pyarrow as pa
import pytest

from sigterms import SigtermsError, build_cohort

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
HEAD = "stay_id,patient_id,admitted,discharged"
RETURN = f"{HEAD}\n1,A,2024-01-02 09:00,2024-01-05 12:00\n2,A,2024-01-20 09:00,2024-01-24 12:00"
BY_DATE = f"{HEAD}\n1,A,2024-01-02,2024-01-05\n2,A,2024-01-20,2024-01-24"
NEXT_MORNING = RETURN.replace("2024-01-20", "2024-01-06")


class Export:
    def __init__(self, folder):
        self.folder = folder

    def table(self, stays, notes=None, people=None, **options):
        every = "stay_id,text\n" + "".join(f"{n},Note {n}.\n" for n in range(1, 9))
        for name, text in {"stays": stays, "notes": notes or every, "patients": people}.items():
            if text:
                (self.folder / f"{name}.csv").write_text(text + "\n", encoding="utf-8")
        out = self.folder / "c.csv"
        self.result = build_cohort(self.folder, out, **{"data_end": "2024-12-31"} | options)
        self.summary = summary = self.result.to_dict()
        self.left_out = {why: n for why, n in summary["excluded"].items() if n}
        self.notes_left_out = {why: n for why, n in summary["notes"]["excluded"].items() if n}
        assert summary["stays"] + sum(self.left_out.values()) == summary["total"]
        return pd.read_csv(out, index_col="hadm_id")

    def labels(self, *tables, **options):
        return self.table(*tables, **options).readmit.to_dict()

    def texts(self, *tables, **options):
        return self.table(*tables, **options).text.to_dict()

    def refusal(self, *tables, **options):
        with pytest.raises(SigtermsError) as caught:
            self.table(*tables, **options)
        return str(caught.value)


@pytest.fixture
def export(tmp_path):
    return Export(tmp_path)


def plus(table, name, *cells):
    """A table with one more column."""
    rows = zip(table.splitlines(), [name, *cells], strict=True)
    return "\n".join(f'{row},"{cell}"' for row, cell in rows)


@pytest.mark.parametrize(
    ("stays", "written", "hours", "kept"),
    [
        (RETURN, "2024-01-06 12:00", 24, True),
        (RETURN, "2024-01-06 12:01", 24, False),
        (RETURN, "2024-01-06", 24, True),
        (RETURN, "2024-01-07", 24, False),
        (RETURN, "2024-01-06", 20, False),
        (RETURN, "2024-01-19 16:00", 24, False),
        (RETURN, "2024-01-07 12:00", 48, True),
        (RETURN, "", 24, False),
        (BY_DATE, "2024-01-06 23:00", 24, True),
        (BY_DATE, "2024-01-07 01:00", 24, False),
        (BY_DATE, ".", 24, False),
    ],
)
def test_an_addendum_counts_until_the_time_of_prediction(export, stays, written, hours, kept):
    notes = f"stay_id,note_type,note_date,text\n1,Addendum,{written},More.\n1,DS,2024-01-05,Well."
    assert export.texts(stays, notes, as_of=hours) == {1: "Well." + "\n\nMore." * kept}
    assert sum(export.notes_left_out.values()) == (not kept)


def test_stays_whose_outcome_is_known_by_then_are_left_out(export):
    assert export.labels(NEXT_MORNING) == {2: 0}
    assert export.left_out == {"readmitted by the time of prediction": 1}
    assert export.labels(NEXT_MORNING, as_of=12) == {1: 1, 2: 0}
    assert export.labels(RETURN, None, "patient_id,dod\nA,2024-01-25") == {1: 1}
    assert export.left_out == {"dead by the time of prediction": 1}
    assert "as_of" in export.refusal(RETURN, as_of=720)


def test_a_planned_return_ends_the_notes_and_keeps_the_stay(export):
    notes = "stay_id,note_date,text\n1,2024-01-05 11:00,Well.\n1,2024-01-06 10:00,Back."
    stays = plus(NEXT_MORNING, "admission_type", "Emergency", "Elective")
    assert export.texts(stays, notes) == {1: "Well."}


def test_where_all_notes_are_late_a_longer_time_is_named(export):
    notes = "stay_id,note_date,text\n1,2024-01-08 11:00,Well."
    assert re.search(r"72\W* would keep 1 more", export.refusal(RETURN, notes))


def test_mimic_iv_text_exists_when_it_is_stored(export):
    notes = "stay_id,charttime,storetime,text\n1,2024-01-05,2024-01-05 13:00,a\n"
    notes += "1,2024-01-05,2024-01-09 13:00,b\n1,2024-01-05,,c"
    assert export.texts(RETURN, notes) == {1: "a"}


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("NOTE_ID,LINE", {}),
        ("document_id,seq", {}),
        ("EVENT_ID,BLOB_SEQ_NUM", {}),
        ("unused,Line Number", {}),
        ("DOC_KEY,TEXT_LINE_NBR", {}),
        ("Doc,Nth", {"note_id": "Doc", "note_line": "Nth"}),
    ],
)
def test_lines_are_joined_in_numeric_order_with_nothing_between(export, header, options):
    pieces = {10: "Cirrhosis.", 2: "ysis.", 1: "ESRD on dial", 3: " ", 9: "Denies "}
    notes = f"stay_id,{header},text\n" + "".join(f"1,7,{n},{text}\n" for n, text in pieces.items())
    assert export.texts(RETURN, notes, **options) == {1: "ESRD on dialysis. Denies Cirrhosis."}
    assert export.summary["notes"]["total"] == 1


def test_a_space_after_each_separator_is_no_part_of_a_line(export):
    notes = "stay_id, note_id, line, text\n1, 7, 1, On dial\n1, 7, 2, ysis\n1, 7, 3,  today."
    assert export.texts(RETURN, notes) == {1: "On dialysis today."}


def test_what_one_line_says_holds_for_its_note(export):
    notes = (
        "stay_id,note_id,line,note_type,status,note_date,text\n"
        "1,7,2,,,,ll.<br>Home.</p>\n1,7,1,Discharge Summary,Signed,2024-01-05,<p>We\n"
        "1,8,1,Addendum,Signed,2024-01-05,Wro\n1,8,2,Addendum,Deleted,2024-01-05,ng."
    )
    assert export.texts(RETURN, notes)[1].strip() == "Well.\nHome."


def test_pieces_that_cannot_be_ordered_are_refused(export):
    assert "note_line" in export.refusal(RETURN, "stay_id,note_id,text\n1,7,a\n1,7,b")
    assert "note_id" in export.refusal(RETURN, "stay_id,line,text\n1,1,a\n1,1,b")
    assert "'line' is empty" in export.refusal(RETURN, "stay_id,line,text\n1,,a\n1,1,b")


def test_markup_is_removed_and_may_leave_nothing(export):
    notes = "stay_id,text\n1,{\\rtf1\\ansi One\\par Two}\n2,<html><body></body></html>\n2,."
    assert export.texts(RETURN, notes) == {1: "One\nTwo"}
    assert export.notes_left_out == {"empty": 2}


def test_types_kept_and_dropped_are_listed(export):
    kept = ["D/C Summary", "Discharge Letter", "DISCH SUMM", "Addendum Note", "eDischarge summary"]
    dropped = ["Discharge Instructions", "Discharge Planning", "Progress Note Addendum"]
    export.table(RETURN, "stay_id,note_type,text\n" + "".join(f"1,{t},a\n" for t in kept + dropped))
    listed = {"kept": dict.fromkeys(kept, 1), "dropped": dict.fromkeys(dropped, 1)}
    assert export.summary["notes"]["types"] == listed


@pytest.mark.parametrize("column", ["note_status", "docStatus", "RESULT_STATUS_DISP", "State"])
def test_withdrawn_notes_are_left_out(export, column):
    void = ["Deleted", "In Error", "entered-in-error", "RETRACTED", "Voided", "superseded"]
    valid = ["Signed", "Auth (Verified)", "final", "Addendum", "Not deleted", "."]
    rows = [f"1,{status},{status in void}\n" for status in void + valid]
    assert "True" not in export.texts(RETURN, f"stay_id,{column},text\n{''.join(rows)}")[1]
    assert export.notes_left_out == {"marked as an error": len(void)}


def test_coded_statuses_need_a_meaning(export):
    notes = "stay_id,NOTE_STATUS_C,text\n1,2,Good.\n1,4,Bad."
    assert "'NOTE_STATUS_C' holds a code" in export.refusal(RETURN, notes)
    assert ": 2." in export.refusal(RETURN, notes, meaning="4=void")
    assert export.texts(RETURN, notes, meaning={4: "void", 2: "other"}) == {1: "Good."}


def test_a_note_of_another_patient_is_left_out(export):
    notes = "stay_id,patient_id,text\n1,A,Mine.\n1,B,Theirs.\n2,.,Mine too."
    assert export.texts(RETURN, notes) == {1: "Mine.", 2: "Mine too."}
    assert export.notes_left_out == {"of another patient than the stay's": 1}
    assert export.texts(RETURN, "stay_id,mrn,text\n1,77,Mine.") == {1: "Mine."}


@pytest.mark.parametrize(
    ("column", "inpatient", "second", "is_admission"),
    [
        ("encounter_class", "Inpatient", "Outpatient", False),
        ("Patient Class", "In-patient", "Emergency", False),
        ("class", "IMP", "AMB", False),
        ("class.code", "IMP", "OBSENC", True),
        ("ADT_PAT_CLASS_NAME", "Inpatient", "Observation", True),
        ("ENCNTR_TYPE_DISP", "Inpatient", "Preadmit", False),
        ("visit_type", "Hospital admission", "Office Visit", False),
        ("admission_type", "Inpatient", "Outpatient", False),
        ("status", "finished", "entered-in-error", False),
        ("status", "finished", "planned", False),
        ("patient_class", "Inpatient", "Pre-Inpatient", False),
        ("IO_FLAG", "Inpatient", "Outpatient", False),
        ("status", "Inpatient", "Clinic", False),
        ("ADT_STATE", "Discharged", "Cancelled", False),
        ("referred_from", "Inpatient", "Outpatient", True),
        ("appointment", "Completed", "Cancelled", True),
        ("cover", "Active", "Expired", True),
    ],
)
def test_only_some_encounters_are_admissions(export, column, inpatient, second, is_admission):
    labels = export.labels(plus(RETURN, column, inpatient, second))
    assert labels == ({1: 1, 2: 0} if is_admission else {1: 0})


def test_unclear_classes_need_a_meaning(export):
    stays = plus(RETURN, "Kind", "101", "102")
    assert "101, 102" in export.refusal(stays, encounter_class="Kind")
    meaning = ["101=inpatient", "102=other"]
    assert export.labels(stays, encounter_class="Kind", meaning=meaning) == {1: 0}
    assert "blank" in export.refusal(plus(RETURN, "class", "Inpatient", ""))


def test_coded_types_need_planned(export):
    stays = plus(RETURN, "ADMIMETH", "21", "11.0")
    assert "planned=" in export.refusal(stays)
    assert export.labels(stays, planned="11,12,13") == {1: 0, 2: 0}
    assert export.labels(stays, meaning="11,21=other") == {1: 1, 2: 0}


def test_an_unclear_type_is_refused_where_it_decides_a_label(export):
    assert "Geplant" in export.refusal(plus(RETURN, "admission_type", "Urgent", "Geplant"))
    assert export.labels(plus(RETURN, "admission_type", "Geplant", "Urgent")) == {1: 1, 2: 0}


def test_a_transfer_is_one_spell(export):
    stays = f"""{HEAD},admission_type,disposition
1,A,2024-01-02 09:00,2024-01-05 12:00,Emergency,Transfer to acute hospital
2,A,2024-01-05 12:30,2024-01-10 09:00,Emergency,Home
3,A,2024-01-20 09:00,2024-01-24 12:00,Emergency,Home
4,B,2024-01-02 09:00,2024-01-05 12:00,Emergency,Transfer to acute hospital
5,B,2024-01-05 12:30,2024-01-10 12:00,Emergency,Expired
6,C,2024-01-02 09:00,2024-01-05 12:00,Emergency,Transfer to acute hospital
7,C,2024-01-05 15:00,2024-01-10 12:00,Transfer,Home"""
    table = export.table(stays)
    assert table.readmit.to_dict() == {2: 1, 3: 0, 7: 0}
    assert (table.text[2], table.length_of_stay[2]) == ("Note 2.", 8)
    assert export.left_out == {"continued in a later stay": 3, "died in hospital": 1}


@pytest.mark.parametrize(
    ("disposition", "kind", "is_transfer"),
    [
        ("Transferred", "Emergency", True),
        ("Short Term Hospital", "Emergency", True),
        ("Discharged/transferred to another short-term general hospital", "Urgent", True),
        ("NHS other hospital provider - ward for general patients", "Emergency", True),
        ("", "Transfer from another hospital", True),
        ("", "Inter-hospital transfer", True),
        ("Transfer to nursing home", "Emergency", False),
        ("Discharged/transferred to skilled nursing facility (SNF)", "Emergency", False),
        ("Hospice - medical facility", "Emergency", False),
        ("Discharged from hospital", "Emergency", False),
        ("Rehab", "Emergency", False),
        ("Home", "Transfer from nursing home", False),
    ],
)
def test_wordings_of_a_transfer(export, disposition, kind, is_transfer):
    stays = plus(plus(NEXT_MORNING, "disposition", disposition, "Home"), "adm_type", "Urgent", kind)
    assert export.labels(stays, as_of=0) == ({2: 0} if is_transfer else {1: 1, 2: 0})


def test_a_transfer_is_by_the_next_day_and_planned_as_its_spell_began(export):
    assert export.labels(plus(RETURN, "disposition", "Other hospital", "Home")) == {1: 1, 2: 0}
    stays = RETURN + "\n3,A,2024-01-24 12:10,2024-01-30 12:00"
    assert export.labels(plus(stays, "adm_type", "Urgent", "Elective", "Urgent")) == {1: 0, 3: 0}


def test_an_unclear_destination_is_refused_where_it_decides_a_label(export):
    assert export.labels(plus(RETURN, "disposition", "Other facility", "Home")) == {1: 1, 2: 0}
    stays = plus(NEXT_MORNING, "disposition", "Other facility", "Home")
    assert "Other facility" in export.refusal(stays)
    assert export.labels(stays, meaning="other facility=transfer") == {2: 0}


@pytest.mark.parametrize(
    ("word", "died"),
    [
        *((word, True) for word in ("Deceased", "exp", "Not applicable - patient died", "DOA")),
        *((word, True) for word in ("Did not survive", "Not alive")),
        *((word, False) for word in ("Not deceased", "Did not die", "Expired: No", "Alive", ".")),
        *((word, False) for word in ("Left against medical advice", "Usual place of residence")),
    ],
)
def test_wordings_of_death(export, word, died):
    assert (2 not in export.labels(plus(RETURN, "disposition", "Home", word))) == died


def test_unclear_dispositions_need_a_meaning(export):
    assert "Verstorben" in export.refusal(plus(RETURN, "disposition", "Home", "Verstorben"))
    stays = plus(RETURN, "DISCH_DISP_C", "01", "20")
    assert "01, 20" in export.refusal(stays)
    assert export.labels(stays, meaning=["20=died", "1=other"]) == {1: 1}
    assert "holds a code" in export.refusal(plus(RETURN, "disposition", "1", "1"))
    assert "WORD=MEANING" in export.refusal(stays, meaning="20=dead")


def test_a_code_in_two_columns_needs_its_column(export):
    stays = plus(plus(NEXT_MORNING, "disposition", "2", "1"), "admission_type", "2", "1")
    assert "disposition:2=transfer" in export.refusal(
        stays, planned="3", meaning=["2=transfer", "1=other"]
    )
    assert export.labels(stays, planned="3", meaning=["disposition:2=transfer", "1=other"]) == {
        2: 0
    }


def test_padding_is_ignored_and_a_dot_is_blank(export):
    padded = RETURN.replace("1,A", "1,0001234").replace("2,A", "002,1234")
    assert export.labels(padded, None, "patient_id,sex\n01234,F") == {1: 1, 2: 0}
    assert export.labels(padded.replace(",1234,", ",1234.00,")) == {1: 1, 2: 0}
    assert "'patient_id' is empty" in export.refusal(RETURN.replace("A", "."))


def test_ids_that_differ_by_case_need_a_decision(export):
    stays = RETURN.replace("2,A", "2,a")
    assert "row 3: 'patient_id' differs" in export.refusal(stays)
    assert export.labels(stays, id_case="same") == {1: 1, 2: 0}
    assert export.labels(stays, id_case="different") == {1: 0, 2: 0}
    assert "notes.csv, row 2" in export.refusal(RETURN.replace("\n1,", "\nx,"), "stay_id,text\nX,a")


def test_follow_up_ends_at_the_last_admission(export):
    stays = f"{BY_DATE}\n3,B,2024-01-10,2024-06-15\n4,C,2024-02-10,2024-02-11"
    assert export.labels(stays, data_end=None) == {1: 1}
    assert export.summary["data_end"] == "2024-02-10"


def test_prior_admissions_count_spells_and_are_never_too_few(export):
    stays = f"""{HEAD}
1,B,2022-01-01,2022-01-03
2,A,2022-06-01,2022-06-03
3,A,2022-06-03,2022-06-09
4,A,2022-12-31,2023-01-01
5,A,2023-06-01,2023-06-02
6,A,2023-06-05,2023-06-06"""
    counts = export.table(stays).prior_admissions.fillna(-1).to_dict()
    assert counts == {1: -1, 3: -1, 4: -1, 5: 2, 6: 2}
    cut_by_discharge = stays + "\n7,C,2021-09-01,2022-01-02"
    assert export.table(cut_by_discharge).prior_admissions.fillna(-1).to_dict() == counts | {7: -1}


@pytest.mark.parametrize(
    ("written", "age"), [("67", 67), ("104", 90), (">89", 90), ("7 yrs", 7), ("999", -1)]
)
def test_age_is_capped(export, written, age):
    assert export.table(plus(RETURN, "age", written, ".")).age.fillna(-1).tolist() == [age, -1]


def test_kept_columns(export):
    stays = plus(plus(RETURN, "LACE", "-1.5", "."), "readmitted_30d", "1", "0")
    people = "patient_id,Ward,date_of_death\nA,007,"
    export.table(stays, None, people, keep_columns="lace,ward,age")
    written = pd.read_csv(export.folder / "c.csv", dtype=str, keep_default_na=False)
    assert written[["LACE", "Ward"]].to_numpy().tolist() == [["-1.5", "007"], ["", "007"]]
    assert export.summary["kept_columns"] == ["LACE", "Ward"]
    for name in ("readmitted_30d", "date_of_death"):
        assert "after discharge" in export.refusal(stays, keep_columns=name)
    assert "no column 'site'" in export.refusal(stays, keep_columns="site")


def test_tables_are_linked_by_the_ids_that_they_share(export):
    stays = plus(RETURN, "hadm_id", "2", "1")
    assert export.texts(stays, "stay_id,text\n1,One.\n2,Two.") == {1: "One.", 2: "Two."}
    fhir = RETURN.replace("stay_id", "id").replace(",A,", ",Patient/A,")
    notes = "id,encounter,text\n2,Encounter/1,One."
    table = export.table(fhir, notes, "mrn,patient_id,sex\nB,A,F\nA,B,M", id="id,encounter")
    assert table[["text", "sex"]].to_dict("index") == {1: {"text": "One.", "sex": "F"}}


def test_words_beside_their_codes_need_no_meaning(export):
    stays = plus(plus(NEXT_MORNING, "disposition", "Home", "Expired"), "disdest", "19", "79")
    assert export.labels(stays, as_of=0) == {1: 1}
    notes = "stay_id,note_date,note_time,text\n1,2024-01-05,14:30,Well."
    assert export.texts(RETURN, notes) == {1: "Well."}


def test_types_and_dispositions_are_known_by_their_values(export):
    urgency = plus(RETURN, "How", "Emergency", "Non-emergency")
    assert export.labels(urgency.replace("Non-emergency", "Elective")) == {1: 0, 2: 0}
    assert "'How' is taken for the type column" in str(export.result.notices)
    assert export.labels(urgency, type="How") == {1: 0, 2: 0}
    outcome = plus(RETURN, "Outcome", "Home", "Expired")
    assert export.labels(outcome) == {1: 1}
    assert export.labels(outcome, died="none") == {1: 1, 2: 0}
    assert export.labels(RETURN, None, "patient_id,DateDied\nA,2024-01-25") == {1: 1}


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("FILED", "2024-01-05 10:00", "2024-01-19 10:00"),
        ("when", "05JAN2024", "19JAN2024"),
        ("DELETED_YN", "N", "Y"),
        ("entered_in_error", "false", "true"),
        ("title", "Discharge Summary", "Progress Note"),
    ],
)
def test_columns_of_notes_are_known_by_their_values(export, column, good, bad):
    notes = f"stay_id,{column},extracted,text\n1,{good},2025-03-01,Good.\n1,{bad},2025-03-01,Bad."
    assert export.texts(RETURN, notes) == {1: "Good."}


def test_a_stream_that_is_read_only_once_is_judged_by_its_values_too(export):
    notes = pa.table({"stay_id": [1, 1], "state": ["Signed", "Deleted"], "text": ["Good.", "Bad."]})
    (export.folder / "stays.csv").write_text(RETURN)
    out = export.folder / "c.csv"
    build_cohort(export.folder, out, notes=notes.to_reader(1), data_end="2024-12-31")
    assert pd.read_csv(out).text.tolist() == ["Good."]


@pytest.mark.parametrize(
    "notes",
    [
        "stay_id,note_type,text\n1,Addendum,Back with sepsis.\n1,Discharge summary,Well.",
        "stay_id,note_type,note_date,text\n1,Addendum,,Back with sepsis.\n1,DS,,Well.",
        "stay_id,text\n1,Well.\n1,** ADDENDUM ** Back with sepsis.",
    ],
)
def test_a_table_with_no_dates_loses_its_addenda(export, notes):
    assert export.texts(RETURN, notes) == {1: "Well."}
    assert export.notes_left_out == {"with no date": 1}


def test_a_time_of_day_may_have_a_column_of_its_own(export):
    stays = """stay_id,patient_id,admit_date,admit_time,discharge_date,discharge_time
1,A,2024-01-02,900,2024-01-05,8:00 AM
2,A,2024-01-06,2000,2024-01-09,"""
    notes = "stay_id,note_date,note_time,text\n1,2024-01-06,08:00,a\n1,2024-01-06,08:01,b"
    table = export.table(stays, notes)
    assert table.loc[1, ["text", "readmit", "length_of_stay"]].tolist() == ["a", 1, 2.958]


def test_fhir_needs_no_options(export):
    stays = RETURN.replace(HEAD, "id,subject.reference,period.start,period.end")
    notes = "id,context.encounter.0.reference,text\n2,Encounter/1,One."
    for options in ({}, {"id": "id"}):
        people = "id,gender\nA,female"
        table = export.table(stays.replace(",A,", ",urn:uuid:A,"), notes, people, **options)
        assert table[["text", "sex"]].to_dict("index") == {1: {"text": "One.", "sex": "female"}}


def test_a_flag_of_who_has_died_since_is_refused(export):
    rows = [f"{n + 1},P{n // 2},2024-0{n + 1}-01,2024-0{n + 1}-05,Y" for n in range(6)]
    stays = "\n".join([f"{HEAD},died", *rows])
    assert "died since" in export.refusal(stays)
    assert len(export.labels(stays, died="none")) == 6


def test_a_stray_early_stay_does_not_make_the_years_after_it_known(export):
    rows = [f"{n},P{n},2024-01-02,2024-01-05" for n in range(1, 101)]
    stays = "\n".join([HEAD, *rows, "101,Z,2014-01-02,2014-01-05"])
    assert export.table(stays).prior_admissions.isna().all()


def test_columns_named_like_the_future_are_not_kept(export):
    for name in ("days_to_next_admission", "mortality_30d", "ED visits after discharge"):
        assert "after discharge" in export.refusal(plus(RETURN, name, 1, 2), keep_columns=name)
    for name in ("readmission_risk", "prior_readmissions", "preadmission_drugs"):
        assert export.table(plus(RETURN, name, 1, 2), keep_columns=name)[name].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("column", "first", "second", "labels"),
    [
        ("INPATIENT_YN", "Y", "N", {1: 0}),
        ("cancelled", "false", "true", {1: 0}),
        ("IsElective", "0", "1", {1: 0, 2: 0}),
        ("unplanned", "Yes", "No", {1: 0, 2: 0}),
        ("death_flag", "0", "1", {1: 1}),
        ("discharged_alive", "Y", "N", {1: 1}),
        ("medication_error", "N", "Y", {1: 1, 2: 0}),
        ("smoker", "N", "Y", {1: 1, 2: 0}),
    ],
)
def test_a_flag_means_what_its_name_says(export, column, first, second, labels):
    assert export.labels(plus(RETURN, column, first, second)) == labels


@pytest.mark.parametrize(
    ("column", "codes"), [("PV1_2", "IO"), ("enc_class_id", "12"), ("encounter_status", "23")]
)
def test_coded_classes_and_statuses_are_not_ignored(export, column, codes):
    assert f"'{column}' holds a code" in export.refusal(plus(RETURN, column, *codes))


def test_a_class_in_words_is_preferred_to_one_in_codes(export):
    stays = plus(plus(RETURN, "ADT_PAT_CLASS_C", 101, 102), "io", "Inpatient", "Outpatient")
    assert export.labels(stays) == {1: 0}


def test_placeholders_are_no_dates(export):
    notes = "stay_id,note_date,text\n1,2024-01-05,Well.\n1,1900-01-01,Back with sepsis."
    people = "patient_id,death_date\nA,1899-12-30 00:00"
    assert export.texts(RETURN, notes, people) == {1: "Well."}
    assert "SAS" in export.refusal(f"{HEAD}\n1,A,23377,23380")


def test_a_stay_with_dates_alone_has_whole_days_beside_others_with_times(export):
    stays = f"{HEAD}\n1,A,2024-01-02,2024-01-05\n2,A,2024-02-04 15:00,2024-02-06 12:00"
    assert export.labels(stays, "stay_id,note_date,text\n1,2024-01-06 23:00,Well.") == {1: 1}
    assert export.labels(stays.replace("02-04", "01-05")) == {2: 0}
    assert export.left_out == {"continued in a later stay": 1}
