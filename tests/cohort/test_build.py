"""The generated export, against its known truth and a plain slow version of the rules."""

import csv
from collections import defaultdict
from datetime import datetime, timedelta

import pandas as pd
import pytest

from sigterms import SigtermsError, build_cohort
from sigterms.synthetic import write_export
from sigterms.tokens.markup import plain_text

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OPTIONS = {"planned": "11,12,13", "keep_columns": "lace,site"}


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    return folder, pd.DataFrame(write_export(folder, 2000, seed=1))


def built(folder, out, **options):
    summary = build_cohort(folder, out, **OPTIONS | options).to_dict()
    assert summary["stays"] + sum(summary["excluded"].values()) == summary["total"]
    notes = summary["notes"]
    assert notes["used"] + sum(notes["excluded"].values()) == notes["total"]
    table = pd.read_csv(out, dtype={"admission_type": str})
    return table.sort_values("hadm_id", ignore_index=True), summary


def plain_cohort(folder, hours):
    """Each kept stay's label and text, one patient and one note at a time."""

    def rows(name):
        with (folder / f"{name}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def time(cell):
        return datetime.max if cell == "." else datetime.fromisoformat(cell)

    deaths = {int(row["patient_id"]): time(row["death_date"]) for row in rows("patients")}
    lines, notes, spells = defaultdict(list), defaultdict(list), defaultdict(list)
    for row in sorted(rows("notes"), key=lambda row: int(row["line"])):
        lines[row["note_id"]].append(row)
    for pieces in lines.values():
        note = pieces[0] | {"text": plain_text("".join(piece["text"] for piece in pieces))}
        if note["note_status"] == "Signed" and note["note_type"].endswith(("Summary", "Addendum")):
            notes[note["encounter_id"], int(note["patient_id"])].append(note)
    stays = [r for r in rows("encounters") if r["encounter_class"] in ("Inpatient", "Observation")]
    for stay in sorted(stays, key=lambda stay: stay["admitted"]):
        own, start = spells[int(stay["patient_id"])], time(stay["admitted"])
        left = time(own[-1][-1]["discharged"]) if own else datetime.min
        moved = own and "acute hospital" in own[-1][-1]["disposition"]
        if start - left <= timedelta(hours=1) or (moved and (start.date() - left.date()).days <= 1):
            own[-1].append(stay)
        else:
            own.append([stay])
    data_end, cohort = max(time(stay["admitted"]) for stay in stays), {}
    for patient, own in spells.items():
        for place, (*_, last) in enumerate(own):
            left = time(last["discharged"])
            cutoff, horizon = left + timedelta(hours=hours), left + timedelta(days=30)
            later = [(time(s[0]["admitted"]), s[0]["admission_type"]) for s in own[place + 1 :]]
            back = min((t for t, kind in later if kind[0] != "1"), default=datetime.max)
            following = later[0][0] if later else datetime.max
            texts = sorted(
                (note["note_type"] == "Addendum", note["note_date"], note["text"])
                for note in notes[last["encounter_id"], patient]
                if cutoff >= time(note["note_date"]) < following
            )
            is_open = last["died"] != "Deceased" and min(back, deaths[patient]) > cutoff
            if texts and is_open and horizon <= data_end:
                text = "\n\n".join(text for *_, text in texts)
                cohort[int(last["encounter_id"])] = (int(back <= horizon), text)
    return cohort


def test_every_cell_equals_the_truth(export, tmp_path):
    folder, truth = export
    table, summary = built(folder, tmp_path / "c.csv")
    pd.testing.assert_frame_equal(table, truth, atol=0.0011, rtol=0)
    assert (summary["as_of"], summary["kept_columns"]) == (24, ["lace", "site"])
    assert summary["notes"]["total"] == pd.read_csv(folder / "notes.csv").note_id.nunique()
    assert set(summary["notes"]["types"]["dropped"]) == {"Progress Note", "Discharge Instructions"}
    assert not table.text.str.contains("worsening").any()


def test_ids_that_differ_only_by_case_are_told_apart_on_request(tmp_path):
    truth = pd.DataFrame(write_export(tmp_path, 200, cased_ids=True))
    assert truth.subject_id.nunique() > truth.subject_id.str.lower().nunique()
    with pytest.raises(SigtermsError, match="letter case"):
        built(tmp_path, tmp_path / "c.csv")
    table, _ = built(tmp_path, tmp_path / "c.csv", id_case="different")
    pd.testing.assert_frame_equal(table, truth, atol=0.0011, rtol=0)


@pytest.mark.parametrize("hours", [24, 72, 240])
def test_labels_and_texts_equal_a_plain_version(export, tmp_path, hours):
    table, _ = built(export[0], tmp_path / "c.csv", as_of=hours)
    found = {row.hadm_id: (row.readmit, row.text) for row in table.itertuples()}
    assert found == plain_cohort(export[0], hours)


def test_a_row_is_the_same_with_and_without_its_label(export, tmp_path):
    labelled, _ = built(export[0], tmp_path / "c.csv")
    recent, summary = built(export[0], tmp_path / "new.csv", unlabelled=True, since="2024-10-01")
    shared = labelled[labelled.discharge_date >= "2024-10-01"].drop(columns="readmit")
    assert 0 < len(shared) < len(recent) and recent.discharge_date.min() >= "2024-10-01"
    pd.testing.assert_frame_equal(
        recent[recent.hadm_id.isin(shared.hadm_id)].reset_index(drop=True),
        shared.reset_index(drop=True),
        check_dtype=False,
    )
    assert summary["readmitted"] is None and recent.discharge_date.max() >= "2024-12-30"


def test_recent_stays_are_told_if_their_history_is_too_short(export, tmp_path):
    folder, out = export[0], tmp_path / "new.csv"
    options = OPTIONS | {"unlabelled": True, "since": "2024-12-01"}
    assert "prior_admissions" not in str(build_cohort(folder, out, **options).notices)
    stays = pd.read_csv(folder / "encounters.csv", dtype=str).query("admitted >= '2024-06'")
    result = build_cohort(folder, out, stays=stays, **options)
    assert "prior_admissions is blank" in str(result.notices)
    assert pd.read_csv(out).prior_admissions.isna().all()


def test_a_longer_time_keeps_as_many_more_stays_as_is_said(export, tmp_path):
    _, early = built(export[0], tmp_path / "c.csv", as_of=0)
    longer = early["longer_as_of"]
    _, later = built(export[0], tmp_path / "c.csv", as_of=longer["hours"])
    assert later["stays"] == early["stays"] + longer["stays"] > early["stays"]
    assert later["longer_as_of"] is None


def test_frames_give_what_their_files_give(export, tmp_path):
    folder, truth = export
    names = {"stays": "encounters", "notes": "notes", "patients": "patients"}
    frames = {kind: pd.read_csv(folder / f"{name}.csv") for kind, name in names.items()}
    pd.testing.assert_frame_equal(built(None, tmp_path / "c.csv", **frames)[0], truth, atol=0.0011)
    with pytest.raises(SigtermsError, match="table of notes"):
        build_cohort(out=tmp_path / "c.csv", stays=frames["stays"])
