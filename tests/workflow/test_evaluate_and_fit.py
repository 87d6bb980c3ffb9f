import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from sigterms import CompactClassifier, SigtermsError, Study, load_model
from sigterms.synthetic import write_export
from tests.models.test_file import risk_by_the_docs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
COVARIATES = ["age", "lace", "site"]


@pytest.fixture(scope="module")
def stays(tmp_path_factory):
    stays = pd.DataFrame(write_export(tmp_path_factory.mktemp("export"), patients=3000))
    stays = stays.astype({"lace": float, "age": float})
    return stays.assign(part=np.where(pd.factorize(stays.subject_id)[0] % 3, "train", "test"))


def indexed(stays, folder=None):
    study = Study(folder)
    study.index(stays, split="part", keep_columns="lace,site")
    return study


def test_figures_and_risks_agree_through_every_interface(stays, cli):
    train, test = (stays[stays.part == part] for part in ("train", "test"))
    study = indexed(stays, cli.workdir)
    result = study.evaluate(models="compact", covariates=COVARIATES, baseline="lace").to_dict()
    test.to_csv(cli.folder / "test.csv", index=False)
    cli("predict", "test.csv", "--out", "risks.csv")
    scored = pd.read_csv(cli.folder / "risks.csv")
    risks, truth = scored.risk.to_numpy(), test.readmit.to_numpy()
    estimator = CompactClassifier(covariates=COVARIATES)
    estimator.fit(train, train.readmit, groups=train.subject_id)
    content = json.loads((cli.workdir / "model.json").read_text())
    assert study.predict(test).to_frame().risk.to_numpy() == pytest.approx(risks)
    assert estimator.predict_proba(test)[:, 1] == pytest.approx(risks)
    by_formula = [risk_by_the_docs(content, row["text"], row) for _, row in test[:200].iterrows()]
    assert by_formula == pytest.approx(risks[:200])

    compact, lace = result["models"]["compact"], result["models"]["baseline"]
    assert compact["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, risks))
    assert compact["brier"] == pytest.approx(metrics.brier_score_loss(truth, risks))
    assert compact["precision"] == pytest.approx(metrics.precision_score(truth, scored.flag))

    has = test.lace.notna().to_numpy()
    truth, risks, score = truth[has], risks[has], test.lace[has]
    assert (lace["notes"], lace["without_score"]) == (has.sum(), (~has).sum())
    assert lace["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, score))
    flags, gap = score >= lace["threshold"], compact["versus_baseline"]
    assert lace["recall"] == pytest.approx(metrics.recall_score(truth, flags))
    assert lace["roc_auc"] + gap["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, risks))
    caught = truth[np.argsort(-risks)[: flags.sum()]].sum()
    assert lace["recall"] + gap["recall"] == pytest.approx(caught / truth.sum())
    assert "notes add to the covariates" in result["conclusions"][1]


def test_a_scores_direction_and_cut_off_come_from_the_training_notes(stays):
    def baseline(stays):
        result = indexed(stays).evaluate(models="logistic", baseline="LACE").to_dict()
        return result["models"]["baseline"]

    plain, upside_down = baseline(stays), baseline(stays.assign(lace=20 - stays.lace))
    assert (plain["direction"], upside_down["direction"]) == ("higher", "lower")
    assert upside_down["threshold"] == 20 - plain["threshold"]
    assert upside_down["roc_auc"] == pytest.approx(plain["roc_auc"])
    jittered = stays.assign(lace=stays.lace + np.random.default_rng(0).random(len(stays)))
    assert baseline(jittered)["threshold"] not in set(jittered.lace)
    misleading = baseline(stays.assign(lace=stays.lace.where(stays.part == "train", -stays.lace)))
    assert (misleading["direction"], misleading["threshold"]) == ("higher", plain["threshold"])
    assert misleading["roc_auc"] == pytest.approx(1 - plain["roc_auc"])


def test_notes_that_say_nothing_are_seldom_said_to_add_and_get_few_terms(stays):
    def result(seed, vocab=5):
        shuffled = stays.assign(text=stays.text.sample(frac=1, random_state=seed).to_numpy())
        return indexed(shuffled).evaluate(models="compact", covariates="lace", vocab=vocab).content

    assert (
        sum(result(seed)["conclusions"][0].startswith("The notes add to") for seed in range(6)) < 2
    )
    chosen = result(0, "auto")
    assert chosen["vocab"] == chosen["saved"]["term_count"] == 5


def test_no_test_note_has_a_say_in_the_size_or_the_bands(stays):
    def model_id(stays):
        options = {"models": "points", "covariates": COVARIATES, "vocab": "auto"}
        return indexed(stays).evaluate(**options).to_dict()["saved"]["id"]

    changed, is_test = stays.copy(), stays.part == "test"
    changed.loc[is_test, "readmit"] = 1 - stays.readmit
    changed.loc[is_test, ["age", "site"]] = 5, "East"
    assert model_id(changed) == model_id(stays)


def test_fit_learns_from_all_notes_and_keeps_the_test_figures(stays, tmp_path):
    study, out = indexed(stays), tmp_path / "deploy.json"
    with pytest.raises(SigtermsError, match="evaluate"):
        study.fit(out)
    study.evaluate(models="compact", vocab=20)
    last = study.evaluate(models="compact", vocab=8, covariates="age", ban="dialysis")
    assert last.to_dict()["changed"] == {
        "vocab": [20, 8],
        "covariates": [[], ["age"]],
        "ban": [[], ["dialysis"]],
    }
    assert any("`vocab=` was 20 and is now 8" in notice for notice in last.notices)
    fitted, model = study.fit(out).to_dict(), load_model(out)
    peer = CompactClassifier(8, covariates="age", ban="dialysis")
    peer.fit(stays, stays.readmit, groups=stays.subject_id)
    assert model.predict_proba(stays) == pytest.approx(peer.predict_proba(stays))
    assert fitted["model_id"] == model.id == json.loads(out.read_text())["id"] != study.model.id
    assert model.tested["roc_auc"] == last.to_dict()["saved"]["roc_auc"]
    assert model.id in study.report().html
    with pytest.raises(SigtermsError, match="never replaces"):
        study.fit(out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariates": "weight"}, "no column 'weight'"),
        ({"baseline": "site"}, "needs a column of numbers"),
        ({"covariates": "age", "models": "logistic"}, "applies to compact"),
        ({"models": "covariates"}, "needs `covariates=`"),
        ({"covariates": "readmit"}, "readmit"),
    ],
)
def test_mistakes_are_named(stays, options, message):
    with pytest.raises(SigtermsError, match=message):
        indexed(stays[:500]).evaluate(**options)


def test_a_model_of_joined_columns_joins_a_frames_too(stays):
    frame, study = stays[:800].rename(columns={"text": "body"}).assign(title="Dialysis"), Study()
    study.index(frame, text="title,body")
    study.evaluate(models="compact")
    risks = study.predict(frame).to_frame().risk.to_numpy()
    assert study.model.predict_proba(frame)[:, 1] == pytest.approx(risks)


def test_a_column_that_gives_the_label_away_is_refused_or_reported(notes):
    notes = notes.assign(days_to_return=np.where(notes.readmit, 1 + notes.index % 30, np.nan))
    study = Study()
    study.index(notes, keep_columns="readmit,days_to_return,sex")
    for option in "covariates", "baseline":
        with pytest.raises(SigtermsError, match="is the label itself"):
            study.evaluate(models="compact", **{option: "readmit"})
    result = study.evaluate(models="compact", vocab=2, covariates="days_to_return,sex").to_dict()
    assert [leak["column"] for leak in result["leaks"] if "column" in leak] == ["days_to_return"]
    with pytest.warns(UserWarning, match="'readmit' all but decides"):
        CompactClassifier(2, covariates=["readmit"]).fit(notes, notes.readmit)


def test_subgroups_name_no_number_that_few_patients_have(notes):
    notes = notes.assign(dose=np.where(notes.index < 5, 900.5 + notes.index, notes.index % 2))
    study = Study()
    study.index(notes, keep_columns="dose")
    for result in study.evaluate(models="logistic", by="dose"), study.validate(notes, by="dose"):
        levels = [row["level"] for row in result.to_dict()["subgroups"]["dose"]]
        assert [*map(float, levels[:-1]), levels[-1]] == [0, 1, "any other"]


def test_a_flag_has_its_effect_however_it_is_spelled(notes):
    notes = notes.assign(frail=(notes.readmit == 1) ^ (notes.index % 3 == 0))
    model = CompactClassifier(2, covariates=["frail"]).fit(notes, notes.readmit)
    for yes, no in (1, 0), (1.0, 0.0), ("Yes", "No"), ("t", "f"):
        respelled = notes.assign(frail=np.where(notes.frail, yes, no))
        assert (model.predict_proba(respelled) == model.predict_proba(notes)).all()


def test_an_edited_model_is_told_from_one_that_was_only_written_anew(notes, tmp_path):
    study, path = Study(), tmp_path / "model.json"
    study.index(notes)
    study.evaluate(models="points", vocab=3)
    study.fit(out=path)
    content = json.loads(re.sub(r"\.0\b", "", path.read_text()))  # As JavaScript writes numbers.
    for change, is_edited in ({}, False), ({"terms": content["terms"][1:]}, True):
        path.write_text(json.dumps(content | change))
        assert ("edited" in " ".join(study.predict(notes[:5], model=path).notices)) == is_edited


def test_fit_wants_a_test_by_this_version(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/1/work", tmp_path / "work")
    with pytest.raises(SigtermsError, match="tested no model"):
        Study(folder, engine="embedded").fit(out=tmp_path / "new.json")


def test_options_may_be_numpy_numbers(notes):
    study = Study()
    study.index(notes, test_size=np.float32(0.25), negation=np.False_)
    result = study.evaluate(models="logistic", cv=np.int64(2), flag_share=np.float32(0.5))
    assert result.to_dict()["settings"]["flag_share"] == 0.5


def test_evaluate_says_where_its_figures_and_flags_mislead(notes):
    study = Study()
    study.index(notes.assign(text=notes.text.where(notes.index % 9 > 0, "")))
    said = " ".join(study.evaluate(models="points", vocab=1, target_recall=0.99).notices)
    assert "flags every note" in said and "Test notes with no words" in said


@pytest.mark.parametrize(
    "damage",
    [
        {"tested": {"roc_auc": "high", "intervals": {}}},
        {"tested": {"roc_auc": 0.7, "intervals": {"roc_auc": [0.6]}}},
        {"columns": {"text": "text", "id": "id", "label": 3}},
        {"about": {"cutoff": "a tenth"}},
    ],
)
def test_damage_beside_the_formula_is_refused_too(damage, tmp_path):
    content = json.loads((Path(__file__).parents[1] / "stored/2/work/model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(content | damage))
    with pytest.raises(SigtermsError, match="damaged"):
        load_model(tmp_path)
