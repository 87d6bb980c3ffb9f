"""Labels, patients, joined texts and splits, through the commands."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sigterms
from sigterms.corpus import narrowing
from sigterms.engines.embedded import EmbeddedEngine
from sigterms.workdir import Workdir
from tests import notes as made

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TEXTS, TRUTH = made.make(200)


def write(name="n.csv", **columns):
    size = len(next(iter(columns.values())))
    pd.DataFrame({"text": TEXTS[:size]} | columns).to_csv(name, index=False)
    return name


def stored():
    return EmbeddedEngine(Workdir(Path("sigterms-work"))).open()


def refusal(command, *args):
    with pytest.raises(sigterms.SigtermsError) as raised:
        command(*args)
    return str(raised.value)


def test_the_positive_class_is_never_guessed_from_not_x(command):
    command("index", write(label=["1", "1", "1", "-1"] * 50))
    assert stored().info.positive == "1"
    command("index", write(label=[*["Readmitted"] * 3, "Not readmitted"] * 50))
    assert "--positive" in refusal(command, "evaluate")
    assert command("evaluate", "--positive", "readmitted", "--json")["positive"] == "Readmitted"


def test_a_note_that_lists_the_class_is_never_negative(command):
    file = write(label=["renal", "renal|cardiac", "cardiac", "other"] * 50)
    assert len(command("index", file, "--json")["classes"]) == 4
    assert "index again with --positive" in refusal(command, "evaluate", "--positive", "renal")
    assert command("index", file, "--positive", "renal", "--json")["classes"] == {
        "0": 100,
        "1": 100,
    }


def test_labels_in_json_lists(command, tmp_path):
    lists = [["urgent"], ["urgent", "billing"], [], ["routine"], ["non-urgent"]] * 8
    lines = [
        json.dumps({"text": text, "label": each}) for text, each in zip(TEXTS, lists, strict=False)
    ]
    (tmp_path / "n.jsonl").write_text("\n".join(lines))
    found = command("index", "n.jsonl", "--positive", "urgent", "--json")
    assert found["classes"] == {"0": 24, "1": 16}


def test_a_blank_means_no_only_where_nothing_else_does(command):
    file = write(label=["Y", "", "", ""] * 10)
    assert "--positive 'Y'" in refusal(command, "index", file)
    assert command("index", file, "--positive", "y", "--json")["classes"] == {"0": 30, "1": 10}
    file = write(label=["Y", "N", "N", ""] * 10)
    assert "row 5 has no label" in refusal(command, "index", file, "--positive", "Y")


def test_a_class_of_one_note_can_join_another(command):
    file = write(label=[*["admitted", "home", "home", "home"] * 10, "died"])
    assert "--positive A,B" in refusal(command, "index", file)
    for option in ["admitted,died"], ["admitted", "--positive", "Died"]:
        assert command("index", file, "--positive", *option, "--json")["classes"]["1"] == 11
    assert "'dead'" in refusal(command, "index", file, "--positive", "admitted,dead")


@pytest.mark.parametrize("mark", [".", "None", "<NA>"])
def test_unlabelled_notes_are_refused_or_leave_no_trace(command, mark):
    file = write(label=[*TRUTH[:59], mark], text=[*TEXTS[:59], "zebra"])
    assert "row 61 has no label" in refusal(command, "index", file)
    dropped = command("index", file, "--drop-unlabelled", "--json")
    assert stored().counts().sum(axis=1).tolist() == stored().notes.lengths.tolist()
    assert dropped == command("index", write(label=TRUTH[:59]), "--json")


def test_text_columns_are_joined_to_learn_and_to_predict(command):
    titles = ["fever" if label else "NULL" for label in TRUTH]
    frame = pd.DataFrame({"title": titles, "body, in full": TEXTS, "label": TRUTH})
    frame.to_csv("n.csv", index=False)
    by_flags = command("index", "n.csv", "--text", "title", "--text", "body, in full", "--json")
    assert by_flags == command("index", "n.csv", "--text", "title,body, in full", "--json")
    terms = set(stored().vocabulary)
    assert {"fever", "dialysis"} <= terms and "null" not in terms
    command("evaluate")
    risks = sigterms.Study("sigterms-work").predict(frame).to_frame().risk
    model = sigterms.load_model("sigterms-work/model.json")
    joined = frame["title"].replace("NULL", "") + " " + frame["body, in full"]
    assert risks.tolist() == pytest.approx(model.predict_proba(joined)[:, 1])
    assert "no column 'body" in refusal(command, "predict", write(title=titles))


def test_repeating_identifiers_are_asked_about(command):
    file = write(ref=[f"S-{row // 4:03}" for row in range(200)], label=TRUTH)
    assert "--group 'ref'" in refusal(command, "index", file)
    assert command("index", file, "--group", "ref", "--json")["groups"] == 50
    file = write(id=np.arange(200) // 4, label=TRUTH)
    assert "--group 'id'" in refusal(command, "index", file)
    assert command("index", file, "--group", "id", "--json")["groups"] == 50


def test_padding_does_not_part_a_patient_and_blanks_are_marked(command):
    ids = [f"{n:07}" for n in range(1000, 1099)] + [f" {n}" for n in range(1000, 1099)] + ["", "."]
    assert command("index", write(mrn=ids, label=TRUTH), "--json")["groups"] == 101
    assert np.flatnonzero(stored().notes.blank_group).tolist() == [198, 199]


def test_a_site_called_group_is_named(command):
    file = write(Group=[1, 2] * 20, label=TRUTH[:40], text=["fever", "fever", *TEXTS[2:40]])
    message = refusal(command, "index", file)
    assert "'Group'" in message and "--no-group" in message


@pytest.mark.parametrize("patients", [{}, {"mrn": np.arange(200) % 100}])
@pytest.mark.parametrize("split", [(), ("--split", "part")])
def test_copies_are_one_cluster_however_many(command, patients, split):
    texts = ["kindly renew parking"] * 40 + TEXTS[40:]
    command("index", write(label=TRUTH, text=texts, part=made.sides(200), **patients), *split)
    notes = stored().notes
    copies = np.flatnonzero(~notes.is_test[:40])
    assert len(set(notes.clusters[copies])) == 1
    assert np.count_nonzero(notes.clusters[40:] == notes.clusters[copies[0]]) == 0
    assert len(set(notes.fold_groups[copies])) == len(copies)


def test_a_split_by_date(command):
    days = (np.datetime64("2023-07-01") + 2 * np.arange(200)).astype(str)
    file = write(label=TRUTH, day=days, mrn=[*range(197), 0, 0, 1])
    by_date = "index", file, "--split-by-date", "day", "--test-from", "2024-04-01"
    later = int((days >= "2024-04-01").sum())
    assert "3 note(s) of 2 returning" in command(*by_date).stderr
    assert command(*by_date, "--json")["test"] == later - 3
    found = command(*by_date, "--allow-group-overlap", "--json")
    assert (found["test"], found["split"]["groups_on_both_sides"]) == (later, 2)
    quarters = np.array(stored().info.subgroups["quarter"])[stored().notes.subgroups["quarter"]]
    assert quarters.tolist() == pd.PeriodIndex(days, freq="Q").strftime("%Y-Q%q").tolist()
    for date, message in ("2025-01-01", "date from 2023-07-01"), ("soon", "is a date such as"):
        assert message in refusal(command, *by_date[:-1], date)
    assert "--split-by-date" in refusal(command, "index", file, "--test-from", "2024-04-01")


def test_leaving_out_rare_phrases_changes_no_result(command, monkeypatch, tmp_path):
    texts = [f"{TEXTS[0]} rare pair", *TEXTS[1:]]
    command("index", write(text=texts, label=TRUTH, mrn=np.arange(200) // 2), "--phrases")

    def results():
        study = sigterms.Study("sigterms-work")
        found = study.evaluate(vocab=8, ban="rare pair"), study.extract()
        (tmp_path / "fitted.json").unlink(missing_ok=True)
        study.fit("fitted.json")
        model = (tmp_path / "fitted.json").read_text()
        return [(result.to_dict(), result.notices) for result in found], model

    whole = results()
    monkeypatch.setattr(narrowing, "MANY_TERMS", 0)
    assert (
        len(narrowing.without_rare_phrases(stored(), 3).vocabulary) < len(stored().vocabulary) / 2
    )
    assert results() == whole
