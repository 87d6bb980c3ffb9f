import json
import re
import shlex
import stat
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from sigterms import SignificantTermsClassifier, SigtermsError, Study, load_model, make_notes
from sigterms.report.figures import figures_of
from sigterms.report.numbers.findings import Findings
from sigterms.report.pages import report_page
from sigterms.terms.selection import TrainingSet
from sigterms.workflow.workspace import Workspace
from tests import plain

AREAS, SHARES = ("average_precision", "roc_auc"), ("flagged", "recall", "precision")


def side(notes, name):
    rows = [n for n, split in enumerate(notes["split"]) if split == name]
    return [[notes[column][n] for n in rows] for column in ("text", "readmit", "subject_id")]


def few_notes(positives, size=14):
    labels = [int(n < positives) for n in range(size)]
    return {"text": [f"same words u{n}x" for n in range(size)], "label": labels}


def test_the_numbers_are_those_of_evaluate(hospital):
    evaluated, page = hospital.evaluated, hospital.page
    assert hospital.reported["models"] == evaluated["models"]
    assert hospital.reported["saved"].items() <= evaluated["saved"].items()
    assert len(page.tables["model-table"]) == 9
    for name, terms, *cells in page.tables["model-table"]:
        entry = evaluated["models"][name.split()[0]]
        assert terms == f"{entry['term_count']:,}"
        for figure, cell in zip(AREAS + SHARES, cells, strict=True):
            form = "{:.3f} {:.3f} to {:.3f}" if figure in AREAS else "{:.1%} {:.1%} to {:.1%}"
            assert cell == form.format(entry[figure], *entry["intervals"][figure])
    for row in hospital.numbers("models"):
        assert float(row["roc_auc"]) == evaluated["models"][row["model"]]["roc_auc"]
    saved = evaluated["saved"]
    assert (
        f"Flag {saved['flagged']:.0%} of stays, and catch {saved['recall']:.0%} of readm"
        in page.text
    )
    assert f"Slope {saved['calibration_slope']:.2f}" in page.text
    assert {row[0]: row[1] for row in page.tables["card-table"]} == {
        row["term"]: f"{row['weight']:+.4f}" for row in saved["card"]
    }
    assert [cell.split()[0] for cell in page.tables["study"][0][1:]] == [
        f"{row['cwa']:.2f}" for row in hospital.study["results"]
    ]


def test_the_sweep_agrees_with_evaluate_and_with_an_estimator(hospital):
    rows = {(row["model"], row["size"]): row for row in hospital.numbers("recipe-4-areas")}
    for name in "logistic", "frequent", "count_linear":
        for figure in AREAS + SHARES:
            assert float(rows[name, "10"][figure]) == pytest.approx(
                hospital.evaluated["models"][name][figure]
            )
    model = SignificantTermsClassifier(50, method="jlh", ban=["dialysis"])
    texts, labels, _ = side(hospital.notes, "test")
    scores = model.fit(*side(hospital.notes, "train")).decision_function(texts)
    expected = average_precision_score(labels, scores)
    assert float(rows["logistic", "50"]["average_precision"]) == pytest.approx(expected, abs=1e-3)
    counted = {row["method"] for row in hospital.numbers("recipe-1-counting")}
    assert counted == {"chi_square", "jlh"}


def test_the_term_table_counts_training_notes_on_both_sides(hospital):
    texts, labels, _ = side(hospital.notes, "train")
    words, truth = [set(plain.tokens(text)) for text in texts], np.array(labels, bool)
    named = [row for row in hospital.numbers("term-map") if row["term"]]
    assert [row["term"] for row in named] == [row[0] for row in hospital.page.tables["term-table"]]
    for row in named:
        has = np.array([row["term"] in own for own in words])
        ours, theirs = has[truth].mean(), has[~truth].mean()
        assert [float(row["class_share"]), float(row["rest_share"])] == pytest.approx(
            [ours, theirs]
        )
        assert (
            float(row["odds_ratio_low"]) < float(row["odds_ratio"]) < float(row["odds_ratio_high"])
        )
        if 0 < ours < 1 and 0 < theirs < 1:
            odds = ours / (1 - ours) / (theirs / (1 - theirs))
            assert float(row["odds_ratio"]) == pytest.approx(odds)
    assert {float(row["odds_ratio"]) > 1 for row in named} == {True, False}


def test_no_file_points_at_a_patient(hospital):
    files = [hospital.page.path, *hospital.figures.iterdir()]
    assert len(files) == 1 + 9 * 3
    for file in files:
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        if file.suffix != ".png":
            private = "szymanski|okonkwo|sideroom|dialysis|stay1|mrn1|of present illness"
            assert not re.findall(private, file.read_text("utf-8").lower()), file


def test_no_step_is_a_single_note(hospital):
    tested = hospital.evaluated["test"]
    (steps,) = (json.loads(a["data-steps"]) for _, a in hospital.page.tags if "data-steps" in a)
    assert np.diff([0] + [int(step["tp"]) + int(step["fp"]) for step in steps]).min() >= 10
    for figure in "gains", "recipe-3-curves":
        flagged = [round(float(row["flagged"]) * tested) for row in hospital.numbers(figure)]
        assert abs(np.diff(flagged)).min() >= 10


def test_events_are_withheld_beside_a_tiny_subgroup(hospital):
    rows = {row[0]: row for row in hospital.page.tables["stacked cards subgroup"]}
    women = hospital.evaluated["subgroups"]["sex"][0]
    assert rows["F"][2] == f"{women['prevalence']:.1%} {women['events']} events"
    assert "events" not in rows["north"][2] + rows["south"][2]
    assert "Not named, with under 10 notes each: 1 more." in rows


def test_the_cohort_and_split_are_told(hospital):
    assert hospital.page.tables[None][:3] == [
        ["In the tables", "1,619"],
        ["Left out: died in hospital", "-37"],
        ["In the cohort", "1,582"],
    ]
    assert "The time of prediction is 24 hours after discharge" in hospital.page.text
    assert "with an ICU stay within 30 days" in hospital.page.text
    assert "The column split gave the split" in hospital.page.text
    assert hospital.evaluated["fingerprint"] in hospital.page.text
    assert all(leak["message"] in hospital.page.text for leak in hospital.evaluated["leaks"])


def test_the_saved_model_is_left_alone_and_told_of_truthfully(hospital, awkward):
    assert (hospital.workdir / "model.json").read_bytes() == hospital.model
    assert "This is the model saved in model.json" in hospital.page.text
    assert not (awkward.workdir / "model.json").exists()
    assert "No model is saved yet" in awkward.page.text


def test_users_words_stay_text(awkward):
    page, tags = awkward.page, [tag for tag, _ in awkward.page.tags]
    assert tags.count("script") == 1
    assert "img" not in tags
    for words in awkward.label[:-1], "<img src=x>.csv", "<i>kind", "{{ c1 }}", "4 other classes":
        assert words in page.text
    assert not re.findall(r"patient|readmi|medical|\bnotes?\b|https?:", page.html.lower())
    ids = [attributes["id"] for _, attributes in page.tags if "id" in attributes]
    assert len(ids) == len(set(ids))
    drawn = " ".join(ElementTree.parse(awkward.figures / "term-map.svg").getroot().itertext())
    assert all(words in drawn for words in ("透析", "диализ", awkward.label[:-1]))


def test_another_class_is_not_passed_off_as_the_saved_model(project):
    notes = few_notes(8, 40)
    project("index", project.write(notes))
    project("evaluate", "--keep", "same")
    page = project.report("--positive", "0")
    assert project.reported["positive"] == "0"
    assert "holds another model" in page.text
    assert "term is commoner in documents labelled “0” by more than chance" in page.text
    assert "workload" not in [attributes.get("id") for _, attributes in page.tags]


def test_a_model_with_no_terms(project):
    project("index", project.write(few_notes(4)))
    project("evaluate", "--models", "logistic")
    page = project.report("--figures", project.figures)
    assert "It has no term" in page.text
    assert not re.findall(r"\b(nan|None|inf)\b", page.text)


def test_a_test_set_of_one_class_and_a_saved_model_of_all_words(project):
    notes = few_notes(9, 70) | {"split": ["train"] * 40 + ["test"] * 30}
    notes["text"][:9] = [f"{text} notes" for text in notes["text"][:9]]
    project("index", project.write(notes), "--split", "split")
    project("evaluate", "--models", "full", "--vocab", "3")
    page = project.report("--figures", project.figures)
    assert "The documents that test it are all of one class." in page.text
    assert 'The term "notes" all but decides the label' in page.text
    assert "may be too good" in page.text
    assert len(page.tables["card-table"]) == 3
    assert "holds the other 40 terms" in page.text
    assert "model-table" not in page.tables
    assert {path.stem for path in project.figures.iterdir()} == {"term-map"}


def test_destinations_that_would_lose_data_are_refused(project):
    file = project.write(few_notes(4))
    project("index", file)
    for options, cause in [
        (("--out", file), "would overwrite"),
        (("--out", project.folder), "is a folder"),
        (("--figures", file), "is a file"),
    ]:
        with pytest.raises(SigtermsError, match=cause):
            project("report", *options)
    assert file.read_text().startswith("text,label")


@pytest.mark.parametrize("name", ["models.csv", "models.png"])
def test_figures_replace_no_file_of_the_users(project, name):
    project("index", project.write(few_notes(8, 40)))
    (own := project.folder / name).write_text("id,data\n1,mine\n")
    with pytest.raises(SigtermsError, match="--figures would overwrite"):
        project("report", "--figures", project.folder)
    assert own.read_text() == "id,data\n1,mine\n"


def test_a_study_of_a_frame_has_its_page_in_memory():
    study = Study()
    study.index(pd.DataFrame(few_notes(8, 40)))
    assert "a table in memory" in study.report().html


def test_it_needs_an_index(cli):
    assert "sigterms index" in cli.refusal("report")


def test_the_page_is_in_the_order_that_a_committee_asks(committee):
    page, models = committee.page, committee.evaluated["models"]
    assert [attributes["id"] for tag, attributes in page.tags if tag == "section"] == [
        *("card", "subgroups", "threshold", "data"),
        *("terms", "sizes", "models", "record"),
    ]
    answer = page.text[: page.text.index("Where it holds")]
    score, gap = models["baseline"], models["compact"]["versus_baseline"]
    assert f"“lace” flags {score['flagged']:.0%} and catches {score['recall']:.0%}" in answer
    assert f"the model catches {score['recall'] + gap['recall']:.0%}" in answer
    assert "This is the model saved" in page.text
    assert "notes add to the covariates" in answer
    assert load_model(committee.workdir).id in answer
    assert not re.findall(r"% of (all )?patients", page.text)


def test_a_change_of_template_shows_over_time(committee):
    quarters = [row[0] for row in committee.page.tables["stacked cards subgroup"]][-4:]
    assert quarters == ["2024-Q1", "2024-Q2", "2024-Q3", "2024-Q4"]
    assert re.search(r"not steady\. It flags \S+ of notes in 2024-Q[12], and", committee.page.text)
    assert "notes dated 2024-01-01 or later, and the training set those" in committee.page.text


@pytest.mark.parametrize("name", ["committee", "drawn"])
def test_the_listed_options_make_the_same_corpus_and_model(name, request, project):
    original = request.getfixturevalue(name) if name == "committee" else project
    if name == "drawn":
        options = "--test-size", "0.35", "--seed", "3", "--negation", "--no-group"
        project("index", project.write(make_notes(300)), *options)
        project.evaluated = project("evaluate", "--no-families", "--target-recall", "0.5")
        project.report()
    listed = re.search(r" index(--.*) evaluate(--.*) Versions", original.page.text)
    project.workdir = project.folder / "again"
    project("index", original.folder / "notes.csv", *shlex.split(listed[1]))
    again = project("evaluate", *shlex.split(listed[2]))
    assert again["fingerprint"] == original.evaluated["fingerprint"]
    assert again["saved"]["id"] == original.evaluated["saved"]["id"]


@pytest.mark.parametrize(
    ("size", "verdict"), [(40, "cannot be judged"), (400, "cannot be told from chance")]
)
def test_a_model_that_shows_nothing_says_so_first(project, size, verdict):
    notes = make_notes(size) | {"readmit": [int(n % 4 == 0) for n in range(size)]}
    project("index", project.write(notes))
    page = project.report()
    assert re.findall("<(?:title|h1)>([^.]*)", page.html) == [f"This model {verdict}"] * 2
    assert project.reported["answer"].startswith(f"This model {verdict}")


def test_what_is_reused_from_evaluate_equals_a_fresh_fit(project, monkeypatch):
    project("index", project.write(make_notes(400)))
    project("evaluate", "--vocab", "8,12", "--by", "sex")
    with monkeypatch.context() as patch:
        patch.delattr(TrainingSet, "folds")
        reused, page = project("report"), (project.workdir / "report.html").read_text("utf-8")
    assert "This is the model saved" in page
    (project.workdir / "model.json").write_text("damaged")
    assert project("report") == reused


def test_a_page_needs_plain_results_alone(hospital):
    corpus = Workspace(hospital.workdir).corpus()
    model, result = load_model(hospital.workdir), hospital.evaluated
    texts, labels, _ = side(hospital.notes, "test")
    truth, risks = np.array(labels, bool), model.predict_proba(texts)[:, 1]
    findings = Findings(corpus.info, corpus.summary(), result, model, truth, risks)
    html = report_page(findings, figures_of(findings), None)
    assert re.search("<h1>.*</h1>", html)[0] in hospital.page.html


def test_the_page_is_drawn_without_matplotlib():
    code = "import sys, sigterms.report.pages; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
