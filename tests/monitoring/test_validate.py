from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import sigterms
from sigterms.models.file import save_model


def doubled(notes):
    """Without enough of the negative notes to double the prevalence."""
    negatives = notes[notes.readmit == 0]
    return notes.drop(negatives.sample(len(notes) // 2, random_state=0).index)


def test_the_figures_are_scikit_learns_on_the_output_of_predict(command, study, stays):
    notes = stays["new"].copy()
    notes.loc[:4, "text"] = "NULL"
    notes["readmit"] = notes.readmit.astype("Int64").mask(notes.index.isin(range(5, 12)))
    notes.to_csv("new.csv", index=False)
    save_model(study.model, "m.json")
    options = "--model", "m.json", "--by", "site,age", "--period", "discharge_date"
    result = command("validate", "new.csv", *options, "--json")
    assert (result["notes"], result["empty"], result["unlabelled"]) == (len(notes), 5, 7)

    command("predict", "new.csv", "--model", "m.json", "--out", "risks.csv")
    rows = notes.join(pd.read_csv("risks.csv")).dropna(subset=["risk", "readmit"])
    quarters = pd.to_datetime(rows.discharge_date).dt.to_period("Q").dt.strftime("%Y-Q%q")
    parts = [(result["figures"], rows)]
    parts += [(row, rows[rows.site == row["level"]]) for row in result["subgroups"]["site"]]
    parts += [(row, rows[quarters == row["level"]]) for row in result["periods"]]
    for figures, part in parts:
        truth = part.readmit.astype(int)
        assert figures["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, part.risk))
        assert figures["average_precision"] == pytest.approx(
            metrics.average_precision_score(truth, part.risk)
        )
        assert figures["brier"] == pytest.approx(metrics.brier_score_loss(truth, part.risk))
        assert figures["precision"] == pytest.approx(metrics.precision_score(truth, part.flag))
        assert figures["recall"] == pytest.approx(metrics.recall_score(truth, part.flag))
    assert [row["level"] for row in result["periods"]] == sorted(set(quarters))
    assert len(result["subgroups"]["age"]) == 4

    ours = study.validate(notes, by=["site", "age"], period="discharge_date").to_dict()
    assert ours["expected"]["from"] == "test notes"
    for key in "figures", "drift", "subgroups", "periods":
        assert ours[key] == result[key]


@pytest.mark.parametrize(
    ("notes_of", "kind", "reason"),
    [
        (lambda s: s["new"], "holds", "was expected"),
        (lambda s: doubled(s["new"]), "recalibrate", "true rate"),
        (lambda s: s["changed"], "recalibrate", "terms have drifted"),
        (lambda s: s["new"].assign(readmit=np.roll(s["new"].readmit, 500)), "train_again", "ROC"),
        (lambda s: s["new"][:40], "unknown", "cannot be judged"),
        (lambda s: s["new"].assign(readmit=0), "unknown", "one class"),
        (lambda s: s["new"].drop(columns="readmit"), "unknown", "label"),
        (lambda s: s["old"].sample(300, random_state=0), "unknown", "training notes"),
    ],
)
def test_the_verdict(study, stays, notes_of, kind, reason):
    result = study.validate(notes_of(stays))
    assert result.to_dict()["verdict"]["kind"] == kind, result.headline()
    assert reason in result.headline()
    assert "flagged" in result._repr_html_()


@pytest.mark.parametrize(("size", "has_slope"), [(300, False), (1500, True)])
def test_recalibration_is_a_logistic_regression_on_the_old_risks(
    study, stays, tmp_path, size, has_slope
):
    notes, old = doubled(stays["new"]).sample(size, random_state=1), study.model
    written = study.validate(notes, recalibrate=tmp_path / "new.json").to_dict()["recalibrated"]
    new = sigterms.load_model(tmp_path / "new.json")
    assert (new.terms, new.about["recalibrated"]["from"]) == (old.terms, old.id)
    assert written["model_id"] == new.id != old.id
    assert written["slope_refitted"] == has_slope

    before, after = (logit(model.predict_proba(notes)[:, 1:]) for model in (old, new))
    if has_slope:
        fitted = LogisticRegression(C=1e9, tol=1e-10).fit(before, notes.readmit)
        assert after[:, 0] == pytest.approx(fitted.decision_function(before), abs=1e-4)
    else:
        assert np.ptp(after - before) < 1e-9
    again = study.validate(notes, model=new).to_dict()
    assert again["figures"]["mean_risk"] == pytest.approx(notes.readmit.mean())
    assert again["figures"]["flagged"] == pytest.approx(0.1, abs=0.015)
    assert again["drift"]["expected_flagged"] == again["figures"]["flagged"]
    assert again["verdict"]["kind"] == "holds"
    with pytest.raises(sigterms.SigtermsError, match="never replaces"):
        study.validate(notes, recalibrate=tmp_path / "new.json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recalibrate": "new.json"}, "10 separate cases"),
        ({"by": "subject_id"}, "is the group"),
        ({"by": "ward"}, "'ward'"),
        ({"period": "site"}, "date"),
    ],
)
def test_refusals_write_nothing(study, stays, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sigterms.SigtermsError, match=message):
        study.validate(stays["new"][:40], report="page.html", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("dropped", [[], ["readmit"]])
def test_the_terminal_and_the_page_open_with_the_verdict(command, study, stays, dropped):
    save_model(study.model, "m.json")
    stays["changed"].drop(columns=dropped).to_csv("new.csv", index=False)
    Path("page.html").touch()
    options = "--model", "m.json", "--period", "discharge_date", "--by", "site"
    done = command("validate", "new.csv", *options, "--report", "page.html")
    assert done.stdout.startswith("These notes give no" if dropped else "Recalibrate")
    assert "2024-Q4" in done.stdout
    assert "dialysis" in Path("page.html").read_text("utf-8")
    with pytest.raises(sigterms.SigtermsError, match="would overwrite"):
        study.report(out="page.html")
