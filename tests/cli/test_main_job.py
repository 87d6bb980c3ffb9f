import csv
import io
import json
import math
import os
import subprocess
import sys

import pytest

from sigterms import load_model
from tests import notes, plain

TEXTS, LABELS = notes.make(400)


@pytest.fixture
def indexed(cli):
    notes.write(cli.folder / "notes.csv", Text=TEXTS, LABEL=LABELS, side=notes.sides(400))
    return cli.json("index", "notes.csv", "--split", "side")


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_index_extract_evaluate_predict(cli, indexed):
    classes = {"0": LABELS.count(0), "1": LABELS.count(1)}
    contract = {
        "engine": "embedded",
        "documents": 400,
        "train": 300,
        "test": 100,
        "classes": classes,
    }
    assert contract.items() <= indexed.items()

    train = [[x for row, x in enumerate(column) if row % 4] for column in (TEXTS, LABELS)]
    extracted = cli.json("extract", "--method", "jlh", "--size", 5)
    for label in 0, 1:
        found = [
            (r["term"], r["doc_count"], r["bg_count"]) for r in extracted["classes"][str(label)]
        ]
        assert found == [(t, a, b) for t, _, a, b in plain.significant(*train, label, "jlh")[:5]]
    terms = [row["term"] for row in extracted["classes"]["1"]]
    assert [row["term"] for row in rows_of((cli.workdir / "terms.csv").read_text())][5:] == terms

    result = cli.json("evaluate", "--vocab", 5)
    assert (result["positive"], result["method"]) == ("1", "jlh")
    assert list(result["models"]) == [
        "count_linear",
        "count_softmax",
        "logistic",
        "frequent",
        "compact",
    ]
    assert result["models"]["logistic"]["terms"] == terms
    assert result["models"]["logistic"]["threshold"] == 0.5

    predicted = rows_of(cli("predict", "notes.csv").stdout)
    assert list(predicted[0]) == ["id", "risk", "flag"]
    assert [row["id"] for row in predicted] == [str(n) for n in range(1, 401)]
    risks = load_model(cli.workdir / "model.json").predict_proba(TEXTS)[:, 1]
    assert [float(row["risk"]) for row in predicted] == risks.tolist()
    assert sum(row["flag"] == "1" for row in predicted[::4]) / 100 == result["saved"]["flagged"]
    assert risks[::4].mean() == pytest.approx(result["saved"]["mean_risk"])


def test_the_tables_can_be_read(cli, indexed):
    assert "odds ratio" in cli("extract").stdout
    done = cli("evaluate", "--vocab", "5,10", "--models", "all", "--cv", 2, "--save", "tfidf")
    for part in "prevalence", "flagged", "2 folds", "Brier", "dialysis", "all_words":
        assert part in done.stdout
    assert "Saved tfidf" in done.stderr


def test_explanations_add_up_and_ids_stay_text(cli, indexed):
    cli("evaluate")
    ids = ["=1+1", 'a,"b"', "-7", "007"]
    notes.write(
        cli.folder / "new.csv", note_id=ids, text=["Dialysis, elective", "", "NA", TEXTS[0]]
    )
    os.rename(cli.workdir / "model.json", cli.folder / "m.json")  # noqa: PTH104
    cli(
        "predict",
        "new.csv",
        "--explain",
        "--model",
        "m.json",
        "--workdir",
        "none",
        "--out",
        "r.csv",
    )
    rows = rows_of((cli.folder / "r.csv").read_text())
    assert [row["id"] for row in rows] == ["'=1+1", 'a,"b"', "'-7", "007"]
    assert set(json.loads(rows[0]["contributions"])) == {
        "dialysis",
        "elective",
        "(length)",
        "(base)",
    }
    for row in filter(lambda row: row["risk"], rows):
        assert sum(json.loads(row["contributions"]).values()) == float(row["score"])
        assert 1 / (1 + math.exp(-float(row["score"]))) == pytest.approx(float(row["risk"]))
    assert "overwrite" in cli.refusal("predict", "new.csv", "--model", "m.json", "--out", "new.csv")


def test_predict_finds_the_columns_that_the_model_was_trained_on(cli):
    ids = [f"n{row}" for row in range(400)]
    notes.write(cli.folder / "notes.csv", ref=ids, body=TEXTS, text=["x"] * 400, label=LABELS)
    cli("index", "notes.csv", "--text", "body", "--id", "ref")
    cli("evaluate")
    notes.write(cli.folder / "usual.csv", id=ids, text=TEXTS)
    assert cli("predict", "notes.csv").stdout == cli("predict", "usual.csv").stdout


def test_a_new_index_outdates_the_terms_and_model_but_loses_neither(cli, indexed):
    cli("extract", "--method", "gnd")
    first = cli.json("evaluate")["saved"]
    before = cli("predict", "notes.csv").stdout
    cli("index", "notes.csv", "--seed", 1)
    assert "before the last index" in cli.refusal("predict", "notes.csv")
    assert cli.json("evaluate")["method"] == "chi_square"
    assert cli("predict", "notes.csv", "--model", first["copy"]).stdout == before


def test_the_synthetic_notes_say_so_and_never_replace_a_users(cli, indexed):
    assert "your own notes" in cli.refusal("index")
    for command in "index", "extract", "evaluate":
        assert "synthetic" in cli(command, "--workdir", "other").stderr


@pytest.mark.parametrize("sampler", ["none", "threshold", "ahc"])
def test_a_sampler_takes_the_place_of_class_weights(cli, indexed, sampler):
    weighted = cli.json("evaluate", "--models", "logistic")["models"]["logistic"]
    sampled = cli.json("evaluate", "--models", "logistic", "--sampler", sampler)["models"][
        "logistic"
    ]
    assert sampled["terms"] == weighted["terms"]
    assert sampled["roc_auc"] != weighted["roc_auc"]
    assert (sampled["threshold"] < 0.5) == (sampler == "threshold")
    assert sampler != "none" or sampled["flagged"] < weighted["flagged"]


def test_more_classes_ask_for_the_positive_one(cli):
    labels = ["Gout" if row % 5 == 0 else ["flu", "=cold"][x] for row, x in enumerate(LABELS)]
    cli("index", notes.write(cli.folder / "notes.csv", text=TEXTS, label=labels))
    assert set(cli.json("extract")["classes"]) == {"Gout", "flu", "=cold"}
    assert "\n'=cold," in (cli.workdir / "terms.csv").read_text()
    assert "--positive one of: =cold, Gout, flu" in cli.refusal("evaluate")
    assert cli.json("evaluate", "--positive", "gout")["positive"] == "Gout"


@pytest.mark.parametrize("command", ["extract", "evaluate"])
def test_a_command_before_index_says_what_to_run(cli, command):
    assert "sigterms index" in cli.refusal(command)
    assert not cli.workdir.exists()


def test_a_planted_surname_is_in_no_output(cli):
    """It is in many notes of one patient, and once in the notes of each of two others."""
    texts = [*TEXTS, *(f"Mr Zebrowski {text}" for text in TEXTS[:32])]
    patients = [*range(400), *[900] * 30, 901, 902]
    columns = {"label": LABELS + [1] * 32, "side": notes.sides(400) + ["train"] * 32}
    cli(
        "index",
        notes.write(cli.folder / "a.csv", text=texts, mrn=patients, **columns),
        "--split",
        "side",
    )
    commands = [("extract", "--size", 1000), ("report", "--figures", cli.workdir / "figures")]
    for save in "compact", "logistic", "all_words", "full":
        commands.append(("evaluate", "--models", "all", "--vocab", 500, "--save", save, "--json"))
    outputs = [cli(*command) for command in [*commands, ("predict", "a.csv", "--explain")]]
    assert all("zebrowski" not in (done.stdout + done.stderr).lower() for done in outputs)
    holders = [p.name for p in cli.workdir.rglob("*.*") if b"zebrowski" in p.read_bytes().lower()]
    assert holders == ["corpus.bin"]
    assert "Too few patients" in cli.refusal("evaluate", "--keep", "zebrowski")


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX's")
def test_stored_files_are_private_and_hold_no_text(cli, indexed):
    cli("extract")
    cli("evaluate")
    for path in cli.workdir, *cli.workdir.rglob("*"):
        assert path.stat().st_mode & 0o077 == 0, path
        assert path.is_dir() or TEXTS[1].encode() not in path.read_bytes()


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy"),
        *(
            (c, "pandas sklearn")
            for c in ("index notes.csv", "extract", "evaluate", "predict notes.csv")
        ),
    ],
)
def test_a_command_imports_nothing_slow_that_it_can_do_without(cli, indexed, command, unwanted):
    if command.startswith("predict"):
        cli("evaluate")
    arguments = [sys.executable, "-X", "importtime", "-m", "sigterms", *command.split()]
    done = subprocess.run(arguments, cwd=cli.folder, capture_output=True, text=True, check=True)
    assert not {line.split("|")[-1].strip() for line in done.stderr.splitlines()} & {
        *unwanted.split()
    }


def test_a_real_corpus(cli, data):
    assert cli.json("index", data / "text" / "ade.csv.gz")["groups"] > 1000
    assert cli.json("extract", "--method", "chi_square")["classes"]["1"][0]["term"] == "induced"
    result = cli.json("evaluate", "--vocab", 25)
    assert result["models"]["compact"]["versus_logistic"]["intervals"]["average_precision"][0] > 0
    assert result["saved"]["mean_risk"] == pytest.approx(result["prevalence"], abs=0.015)


@pytest.mark.parametrize("command", [("extract",), ("predict", "new.csv")])
def test_out_replaces_an_earlier_result_but_never_notes_or_a_model(cli, indexed, command):
    cli("evaluate")
    notes.write(cli.folder / "new.csv", text=TEXTS)
    for precious in "notes.csv", "sigterms-work/model.json":
        before = (cli.folder / precious).read_bytes()
        assert "would overwrite" in cli.refusal(*command, "--out", precious)
        assert (cli.folder / precious).read_bytes() == before
    for _ in range(2):
        cli(*command, "--out", "result.csv")
