import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sigterms
from sigterms.errors import SigtermsError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TEXTS = [
    "Brief Hospital Course:\nSeen by [**Name of Dr**] at 10:30. She left against medical advice "
    "on day {n}.\n\nFamily History:\nFather hospitalized.",
    "<p>Plan: dietary <b>Advice</b> given, no fever, case {n}. Back to hospital.</p>",
    "Fever on day {n}, café-au-lait spots.",
]


@pytest.fixture
def frame():
    kinds = [0, 1, 2, 1] * 10
    return pd.DataFrame(
        {
            "text": [TEXTS[kind].format(n=1000 + n) for n, kind in enumerate(kinds)],
            "label": [int(kind == 0) for kind in kinds],
            "part": ["train"] * 32 + ["test"] * 8,
        }
    )


def indexed(frame, **options):
    study = sigterms.Study()
    study.index(frame, split="part", **options)
    return study


def test_snippets_neighbours_and_sections_of_each_class(command, frame):
    frame.rename(columns={"text": "note"}).to_csv("notes.csv", index=False, encoding="cp850")
    command("index", "notes.csv", "--split", "part", "--text", "note", "--encoding", "cp850")
    stored = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    found = command("context", "Advice", "notes.csv", "--json", "--size", 2)
    assert (found["term"], found["notes"], found["searched"]) == ("advice", 24, 32)
    well, ill = found["classes"]["0"], found["classes"]["1"]
    assert ill["before"] == [{"word": "medical", "notes": 8}]
    assert well["after"] == [{"word": "given", "notes": 16}]
    assert ill["sections"] == [{"section": "brief hospital course", "notes": 8}]
    assert [s["match"] for s in well["snippets"]] == ["Advice"] * 2
    for snippet in ill["snippets"]:
        assert snippet["left"].endswith("10:30. She left against medical ")
        assert snippet["right"] == f" on day {999 + int(snippet['id'])}."
    assert "against medical [advice] on day" in command("context", "advice", "notes.csv").stdout
    assert stored == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("term", "options", "forms"),
    [
        ("fever", {}, {"fever": 24}),
        ("fever", {"negation": True}, {"fever": 8}),
        ("no_fever", {"negation": True}, {"no_fever": 16}),
        ("medical advice", {}, {"medical advice": 8}),
        ("Café au", {"phrases": True}, {"café au": 8}),
        ("hosp*", {}, {"hospital": 24, "hospitalized": 8}),
        ("hosp*", {"drop_sections": "family history"}, {"hospital": 24}),
        ("hosp*", {"keep_sections": "family history"}, {"hospitalized": 8}),
        ("absent", {}, {}),
    ],
)
def test_what_matches_is_what_the_index_counts(frame, term, options, forms):
    result = indexed(frame, **options).context(term, frame)
    assert {row["form"]: row["notes"] for row in result.to_dict()["forms"]} == forms
    for match in result.to_frame().get("match", []):
        assert match.lower().replace("-", " ") in [form.removeprefix("no_") for form in forms]


def test_counts_are_those_of_the_index(notes):
    study = sigterms.Study()
    study.index(notes, negation=True, phrases=True)
    corpus = study.workspace.corpus()
    common = np.flatnonzero(corpus.notes_with_term() > 20)
    for column in np.random.default_rng(0).choice(common, 4):
        classes = study.context(corpus.vocabulary[column], notes).to_dict()["classes"]
        counted = corpus.class_counts[:, [column]].toarray().ravel().tolist()
        assert [found["notes"] for found in classes.values()] == counted


def test_no_change_to_the_file_lets_a_test_note_through(frame):
    study = indexed(frame)
    whole = study.context("advice", frame, size=99).to_dict()
    assert study.context("advice", [frame[::-1], frame], size=99).to_dict() == whole
    swapped = frame.assign(text=[*frame.text[32:], *frame.text[8:]], part="train")
    result = study.context("advice", swapped, size=99)
    shown = [int(re.search(r"1\d{3}", right)[0]) - 1000 for right in result.to_frame().right]
    assert sorted(shown) == [n for n in range(8, 32) if n % 4 != 2]
    assert "left out: 8." in result.notices[0]
    with pytest.raises(SigtermsError, match="None of these notes is a training note"):
        study.context("advice", frame[32:])


def test_a_text_that_a_test_note_has_too_is_counted_and_not_quoted(frame):
    frame.loc[frame.index % 4 > 0, "text"] = "See the advice sheet."
    found = indexed(frame).context("sheet", frame).to_dict()["classes"]["0"]
    assert (found["notes"], found["snippets"]) == (24, [])


def test_a_concept_of_the_saved_model(notes, tmp_path):
    study = sigterms.Study()
    study.index(notes)
    study.evaluate(
        models="compact", vocab=5, concepts={"kidney": ["dialy*", "esrd"]}, keep="kidney"
    )
    assert "dialysis" in [row["form"] for row in study.context("kidney", notes).to_dict()["forms"]]


def test_refusals(frame):
    study = indexed(frame)
    for term, message in ("no_fever", "negated term"), ("a b c", "no term"), ("12", "no term"):
        with pytest.raises(SigtermsError, match=message):
            study.context(term, frame)
    corpus = study.workspace.corpus()
    corpus.notes = replace(corpus.notes, digests=None)
    with pytest.raises(SigtermsError, match="earlier sigterms"):
        study.context("fever", frame)
