import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sigterms
from sigterms.models.file import model_text, parse_model, save_model
from sigterms.monitoring.drift import evidence

RUSSIAN = "Пациент выписан домой в удовлетворительном состоянии."


def drift_of(study, notes):
    return study.predict(notes).to_dict()["drift"]


def test_the_template_change_is_caught_in_50_notes_and_named(study, stays):
    batch = stays["changed"][:50]
    drift, model = drift_of(study, batch), study.model
    assert drift["found"]
    top = drift["terms"][0]
    assert (top["term"], top["share"]) == ("dialysis", 1)
    assert drift["flagged"] == np.mean(model.predict(batch) == model.positive)
    before, after = (
        np.mean([parts.get("dialysis", 0) for parts in model.explain(notes)])
        for notes in (stays["old"], batch)
    )
    assert top["moved"] == pytest.approx(after - before, abs=0.02)


def test_unchanged_notes_raise_no_alarm(study, stays):
    sizes = [20] * 30 + [200] * 10 + [len(stays["new"])]
    batches = [stays["new"].sample(size, random_state=seed) for seed, size in enumerate(sizes)]
    assert not any(drift_of(study, batch)["found"] for batch in batches)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda notes: notes.assign(lace=None), "lace blank"),
        (lambda notes: notes.assign(sex="Female"), "sex any other"),
        (lambda notes: notes.assign(text=notes.text.str[:150]), "Longer than the training median"),
        (lambda notes: notes.assign(text=RUSSIAN), "Empty or unfamiliar: 100%"),
    ],
)
def test_other_changes_are_named(study, stays, change, named):
    result = study.predict(change(stays["new"][:300]))
    assert any(named in notice for notice in result.notices), result.notices


def test_a_covariate_that_is_no_longer_blank_has_not_drifted(stays):
    study = sigterms.Study()
    study.index(stays["old"])  # The export's first year has no count of earlier admissions.
    study.evaluate(models="compact", vocab=3, covariates="prior_admissions")
    assert not drift_of(study, stays["new"].dropna(subset="prior_admissions"))["found"]
    top = drift_of(study, stays["new"].assign(prior_admissions=9))["terms"][0]
    assert (top["term"], top["share"]) == ("prior_admissions", 1)


def test_the_evidence_is_half_the_g_statistic_beyond_the_tolerance():
    trained = {"share": 0.4, "notes": 1000, "design_effect": 2.0}  # Up to 0.5 is tolerated.
    g = stats.chi2_contingency([[80, 20], [500, 500]], False, "log-likelihood").statistic
    assert evidence(0.8, 100, trained) == pytest.approx(g / 2 / 2)
    assert evidence(0.49, 10**9, trained) == 0


def test_check_is_an_exit_code_and_every_risk_is_still_written(command, study, stays):
    save_model(study.model, "m.json")
    for name, code in ("new", 0), ("changed", 3):
        stays[name][:60].to_csv("notes.csv", index=False)
        done = command("predict", "notes.csv", "--model", "m.json", "--check", code=code)
        assert len(done.stdout.splitlines()) == 61
        assert ("'dialysis'" in done.stderr) == bool(code)
        assert "readmit = 1" in done.stderr
    assert "drifted" in command("predict", "notes.csv", "--model", "m.json").stderr


def test_a_note_that_cannot_be_scored_gets_no_risk(command, study, stays):
    texts = {
        stays["new"].text[0]: "ok",
        "Total 250": "ok",
        "Пациент выписан домой.": "ok",  # Too short to tell.
        RUSSIAN: "unfamiliar",
        **dict.fromkeys(["", "NULL", " null ", "12/3", "<p>NULL</p>"], "empty"),
    }
    notes = stays["new"][: len(texts)].assign(text=list(texts))
    save_model(model := study.model, "m.json")
    notes.to_csv("notes.csv", index=False)
    done = command("predict", "notes.csv", "--model", "m.json", "--audit", "--explain")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["status"] for row in rows] == list(texts.values()) == list(model.status(notes))
    assert {row["model_id"] for row in rows} == {model.id}
    for row, risk in zip(rows, model.predict_proba(notes)[:, 1], strict=True):
        if row["status"] == "ok":
            assert float(row["risk"]) == risk
        else:
            assert row["risk"] == row["flag"] == row["score"] == row["contributions"] == ""
    assert "no words, which get no risk: 5" in done.stderr


def test_a_missing_covariate_is_refused_by_name(study, stays):
    with pytest.raises(sigterms.SigtermsError, match="'lace'"):
        study.predict(stays["new"].drop(columns="lace"))


def test_ids_come_back_to_python_as_they_were(study, stays):
    ids = ["-7", "007", "=1+1", "NA", "a,\nb"]
    assert study.predict(stays["new"][:5].assign(hadm_id=ids)).to_frame().id.tolist() == ids


@pytest.mark.parametrize("options", [{}, {"negation": True, "phrases": True}])
def test_the_profile_holds_no_word_that_points_at_a_patient(stays, tmp_path, options):
    notes = stays["old"][:1500].copy()
    notes.loc[:29, "subject_id"] = notes.subject_id[0]
    notes.loc[:39, "text"] += " Quillfeather."  # Most of these are one patient's.
    notes.loc[100:299, "text"] += " Forbidden. Commonplace."
    model = sigterms.CompactClassifier(5, ban=["forbidden"], **options)
    model.fit(notes.text, notes.readmit, groups=notes.subject_id).save(tmp_path / "m.json")
    profile = json.dumps(json.loads((tmp_path / "m.json").read_text())["profile"])
    assert "commonplace" in profile
    assert "quillfeather" not in profile
    assert "forbidden" not in profile
    assert list(model.status([RUSSIAN, notes.text[50]])) == ["unfamiliar", "ok"]


@pytest.mark.parametrize(
    ("whole", "damaged"), [('"signals"', '"x"'), ('"design_effect": 1', '"design_effect": -1')]
)
def test_a_damaged_profile_is_refused(study, whole, damaged):
    with pytest.raises(sigterms.SigtermsError, match="profile"):
        parse_model(model_text(study.model).replace(whole, damaged), "m.json")


def test_a_model_of_format_1_says_that_it_has_no_profile():
    model = Path(__file__).parents[1] / "stored/1/work/model.json"
    notes = pd.DataFrame({"text": ["on dialysis", RUSSIAN] * 12, "label": [1, 0] * 12})
    for result in (
        job(notes, model=model) for job in (sigterms.Study().predict, sigterms.Study().validate)
    ):
        assert result.to_dict()["drift"]["found"] is None
        assert result.to_dict()["scored"] == 24
        assert any("no profile" in notice for notice in result.notices)
        assert any("tokeniser" in notice or "rules" in notice for notice in result.notices)
    with pytest.raises(sigterms.SigtermsError, match="no profile"):
        sigterms.Study().predict(notes, model=model, check=True)
