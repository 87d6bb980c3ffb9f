from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from sigterms import SigtermsError, make_notes
from sigterms.synthetic import TEMPLATE_CHANGE, write_export, write_notes


@pytest.fixture(scope="module")
def notes():
    return pd.DataFrame(make_notes())


def test_a_seed_fixes_the_notes():
    assert make_notes(50, seed=3) == make_notes(50, seed=3) != make_notes(50, seed=4)


@pytest.mark.parametrize("count", [1, 2, 37])
def test_any_number_of_notes(count):
    assert {len(column) for column in make_notes(count).values()} == {count}


def test_no_notes_is_refused():
    with pytest.raises(SigtermsError, match="at least one"):
        make_notes(0)


def test_the_notes_have_the_shape_of_mimic(notes):
    assert 0.065 < notes.readmit.mean() < 0.085
    assert 180 < notes.text.str.split().str.len().mean() < 220
    assert notes.hadm_id.is_unique and notes.text.is_unique
    for piece in ("[**", "\nBrief Hospital Course:\n", " denies "):
        assert notes.text.str.contains(piece, regex=False).all()


def test_a_returning_patient_has_the_history_copied_forward(notes):
    histories = defaultdict(set)
    for note in notes.itertuples():
        history = note.text.split("Past Medical History:")[1].split("Physical Exam:")[0]
        histories[note.subject_id].add((history, note.sex))
    assert len(histories) < 0.85 * len(notes)
    assert {len(found) for found in histories.values()} == {1}


def test_the_signal_is_weak_and_points_both_ways(notes):
    counts = CountVectorizer(binary=True, token_pattern="[a-z]+").fit_transform(notes.text)
    model = make_pipeline(SelectKBest(chi2, k=25), LogisticRegression())
    areas = cross_val_score(
        model, counts, notes.readmit, groups=notes.subject_id, cv=GroupKFold(), scoring="roc_auc"
    )
    assert 0.65 < np.mean(areas) < 0.76
    rates = [notes.readmit[notes.text.str.contains(w)].mean() for w in ("uneventful", "dialysis")]
    assert 1.3 * rates[0] < notes.readmit.mean() < rates[1] / 1.3


def test_the_file_holds_the_same_notes(tmp_path):
    write_notes(tmp_path / "notes.csv", 40)
    assert pd.read_csv(tmp_path / "notes.csv").to_dict("list") == make_notes(40)


def test_the_export_has_a_score_that_overlaps_its_notes_and_a_change_of_template(tmp_path):
    truth = pd.DataFrame(write_export(tmp_path, 3000))
    assert set(truth.site) == {"North", "South"}
    assert set(truth.discharge_date.str[:4]) == {"2022", "2023", "2024"}
    scored = truth.dropna(subset="lace")
    assert 0.6 < roc_auc_score(scored.readmit, scored.lace) < 0.7
    assert scored.lace[scored.text.str.contains("cirrhosis")].mean() > scored.lace.mean() + 0.5
    has_form = truth.text.str.contains("\nDialysis: ")
    assert has_form.equals(truth.discharge_date >= TEMPLATE_CHANGE)


def test_an_export_never_replaces_a_real_one(tmp_path):
    assert write_export(tmp_path, 20) == write_export(tmp_path, 20)
    (tmp_path / "notes.csv").write_text("stay_id,text\n1,Mine.\n")
    with pytest.raises(SigtermsError, match="another folder"):
        write_export(tmp_path, 20)
    assert "Mine." in (tmp_path / "notes.csv").read_text()
