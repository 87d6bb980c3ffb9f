import json

import pytest
from sklearn.metrics import average_precision_score

import sigterms
from sigterms import CompactClassifier
from sigterms.errors import SigtermsError
from sigterms.terms.concepts import read_concepts
from tests.terms.test_families import evaluated, notes, terms_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

KIDNEY = ["dialysis", "hemodialysis", "hemodialysed", "esrd"]
MEMBERS = ["dialysis", "hemodial*", "esrd", "crrt"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "# Ours\r\nKidney: Dialysis, hemodial* ;ESRD,\r\n\r\nKidney: end-stage, esrd  # rare\r\n",
        '{"Kidney": ["Dialysis", "hemodial*", "ESRD"], "Kidney": "end stage"}',
    ],
)
def test_a_file_is_read_as_editors_save_it(tmp_path, text, encoding):
    (path := tmp_path / "concepts.txt").write_bytes(text.encode(encoding))
    assert read_concepts(path) == {"Kidney": ["dialysis", "hemodial*", "esrd", "end stage"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "names no concept"),
        (b'["a"]', "names no concept"),
        (b'{"a": ', "not whole JSON"),
        (b'{"a": [1]}', "list of members"),
        (b'{"a": {"b": "c"}}', "list of members"),
        (b"a, b", "one concept on each"),
        (b"a: ,", "list of members"),
        (b"a*: b", "cannot be named"),
        (b"a: stage 4", "only words"),
        (b"a: end stage renal", "two words"),
        (b"a: renal fail*", "a family one"),
        (b"a: *itis", "no family"),
        (b"a: fi\xe8vre", "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_followed_is_refused(tmp_path, content, message):
    (path := tmp_path / "concepts.txt").write_bytes(content)
    with pytest.raises(SigtermsError, match=message):
        read_concepts(path)


def test_a_concept_is_one_term_from_the_card_to_predict(tmp_path):
    frame, concepts = notes(KIDNEY), {"dialysis": MEMBERS, "unseen": ["zzz*"]}
    with pytest.warns(UserWarning, match="members of the concept 'dialysis': crrt"):
        result = evaluated(frame, tmp_path, concepts=concepts)
    assert [(row["missing"], row["chosen"]) for row in result["concepts"]] == [
        (["crrt"], True),
        (["zzz*"], False),
    ]
    first, *others = result["saved"]["card"]
    assert (first["term"], first["members"]) == ("dialysis", MEMBERS)
    assert not any(row["term"].startswith(("dial", "hemo", "esrd")) for row in others)
    entry = json.loads((tmp_path / "model.json").read_text())["terms"][0]
    assert entry.keys() == {"concept", "members", "weight", "scale"}

    model, tested = sigterms.load_model(tmp_path), frame[frame["split"] == "test"]
    expected = average_precision_score(tested["label"], model.predict_proba(tested["text"])[:, 1])
    assert result["saved"]["average_precision"] == pytest.approx(expected)
    assert len({each["dialysis"] for each in model.explain(["crrt", "esrd", "hemodialyser"])}) == 1


def test_a_concept_takes_phrases_can_be_kept_and_leaves_its_name_to_no_word():
    frame = notes(["renal replacement", "esrd"], ["kidney"])
    concepts = {"kidney": ["renal replacement", "esrd"], "Filler": ["bal", "bam"]}
    model = CompactClassifier(size=4, phrases=True, concepts=concepts, keep=["filler"])
    model.fit(frame["text"], frame["label"])
    assert model.terms_[:2] == ["Filler", "kidney"]
    found = ["kidney" in each for each in model.explain(["renal replacement", "renal", "kidney"])]
    assert found == [True, False, False]


@pytest.mark.parametrize(
    ("member", "options", "message"),
    [
        ("renal failure", {}, "phrases="),
        ("no_fever", {}, "negation="),
        ("crrt", {"ban": ["Kidney"]}, "names the concept"),
        ("hemo*", {"ban": ["hemolysis"]}, "rules out"),
        ("renal failure", {"ban": ["fail*"], "phrases": True}, "rules out"),
    ],
)
def test_a_member_that_cannot_be_counted_is_refused(member, options, message):
    with pytest.raises(SigtermsError, match=message):
        terms_of(notes(KIDNEY, count=100), concepts={"kidney": ["esrd", member]}, **options)


@pytest.mark.parametrize(
    "entry",
    [
        {"concept": "a", "members": []},
        {"concept": "a", "members": ["b c"]},
        {"concept": "a", "members": "bc"},
        {"prefix": ""},
        {"prefix": "no_a"},
        {"term": "hosp*"},
    ],
)
def test_a_model_file_with_an_entry_that_counts_nothing_is_refused(tmp_path, entry):
    frame, path = notes(KIDNEY, count=100), tmp_path / "model.json"
    CompactClassifier(size=1).fit(frame["text"], frame["label"]).save(path)
    content = json.loads(path.read_text()) | {"terms": [entry | {"weight": 1, "scale": 1}]}
    path.write_text(json.dumps(content))
    with pytest.raises(SigtermsError, match="damaged"):
        sigterms.load_model(path)
