import json
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import sigterms
from sigterms import CompactClassifier
from sigterms.errors import SigtermsError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

HOSPITAL = ["hosp", "hospital", "hospitalised", "hospitalisation"]
FILLER = [a + b + c for a in "bdgk" for b in "aeiou" for c in "lmnr"]


def notes(*signs, lowering=(), count=1500):
    """Each list of forms is one sign, which a third of the positive notes have, and few others."""
    chance, rows = random.Random(0), []
    for row in range(count):
        label, words = int(chance.random() < 0.25), chance.choices(FILLER, k=10)
        for lists, points_to in (signs, 1), (lowering, 0):
            share = 0.35 if label == points_to else 0.04
            words += [chance.choice(forms) for forms in lists if chance.random() < share]
        split = "train" if row < 0.7 * count else "test"
        rows.append((". ".join(words), label, split, f"p{row}"))
    return pd.DataFrame(rows, columns=["text", "label", "split", "subject_id"])


def terms_of(frame, **options):
    model = CompactClassifier(**{"size": 10} | options)
    return model.fit(frame["text"], frame["label"], frame["subject_id"]).terms_


def evaluated(frame, folder, **options):
    study = sigterms.Study(folder, engine="embedded")
    study.index(frame, split="split")
    return study.evaluate(models="compact", vocab=5, **options).to_dict()


@pytest.mark.parametrize(
    ("forms", "family"),
    [
        (HOSPITAL, "hosp*"),
        (["fall", "falls", "falling", "fallen"], "fall*"),
        (["nephritis", "nephropathy", "nephrectomy"], "nephr*"),
        (["ingresado", "ingresada", "ingreso"], "ingres*"),
        (["больница", "больнице", "больницах"], "больниц*"),
        (["νοσηλεία", "νοσηλεύτηκε", "νοσηλευτής"], "νοσηλε*"),
    ],
)
def test_the_forms_of_a_word_take_one_place(forms, family):
    terms = terms_of(notes(forms))
    assert terms[0] == family
    assert len(terms[0].forms) == len(forms)
    assert not any(term.startswith(family[:-1]) for term in terms[1:])


@pytest.mark.parametrize(
    "words",
    [
        ["contact", "continue", "control"],
        ["released", "relevant"],
        ["vital", "vitamin"],
        ["tube", "tubes", "tuberculosis"],
        ["interval", "internal", "interest", "interpreter", "interaction", "interface"],
        ["a1000mg", "a1000ml"],
    ],
)
def test_unrelated_words_stay_apart_even_if_they_point_the_same_way(words):
    assert set(terms_of(notes(words))) >= set(words) - {"tube", "tubes"}


def test_five_letters_and_a_weak_sign_do_not_make_a_root():
    frame, chance = notes(count=4000), random.Random(1)
    shares = np.where(frame["label"], 0.4, 0.2)
    words = " program", " progress"
    frame["text"] += [chance.choice(words) * (chance.random() < share) for share in shares.tolist()]
    assert set(terms_of(frame)[:2]) == {"program", "progress"}


def test_forms_that_point_different_ways_stay_apart():
    frame = notes(["compliance", "compliant"], ["compliances"], lowering=[["complied"]])
    assert {"complian*", "complied"} <= set(terms_of(frame))


def test_a_family_must_add_to_its_plainest_member():
    frame = notes(["dialysis"])
    frame.loc[frame.index[frame["label"] == 1][0], "text"] += " dialysiss"
    assert terms_of(frame)[0] == "dialysis"


def test_a_rare_stranger_makes_no_family():
    frame = notes(["three"])
    without = frame[(frame["label"] == 1) & ~frame["text"].str.contains("three")]
    frame.loc[without.index[:7], "text"] += " threapy"
    assert terms_of(frame)[0] == "three"


def test_plain_words_are_to_be_had():
    assert set(terms_of(notes(HOSPITAL), families=False)[:4]) == set(HOSPITAL)


@pytest.mark.parametrize(
    ("ban", "left"),
    [
        ("hospice", ["hospital*", "hosp"]),
        ("hosp", ["hospital*"]),
        ("HOSP*", []),
        ("hospi*", ["hosp"]),
    ],
)
def test_no_family_matches_a_banned_word_even_one_that_no_note_has(ban, left):
    terms = terms_of(notes(HOSPITAL), ban=[ban])
    assert sorted(term for term in terms if term.startswith("hosp")) == sorted(left)


def test_a_kept_family_or_word_has_no_relative_beside_it():
    frame = notes(HOSPITAL)
    terms = terms_of(frame, keep=["Hospitalis*"])
    assert terms[0] == "hospitalis*"
    assert {term for term in terms[1:] if term.startswith("hosp")} == {"hosp", "hospital"}
    assert "hosp*" not in terms_of(frame, keep=["hospital"])
    for options, message in [
        ({"keep": ["hosp*"], "ban": ["hospice"]}, "both banned and kept"),
        ({"keep": ["zzz*"]}, "No training note"),
        ({"keep": ["*itis"]}, "no family"),
        ({"ban": ["*"]}, "no family"),
    ]:
        with pytest.raises(SigtermsError, match=message):
            terms_of(frame, **options)


def test_negated_words_and_phrases_are_not_in_the_family():
    frame = notes(HOSPITAL, lowering=[[f"not {form}" for form in HOSPITAL]])
    model = CompactClassifier(size=4, negation=True, phrases=True, ban=["not"])
    model.fit(frame["text"], frame["label"])
    assert set(model.terms_[:2]) == {"hosp*", "no_hosp*"}
    plain, denied = model.explain(["hospice care", "no hospice care"])
    assert plain["hosp*"] > 0 > denied["no_hosp*"]
    assert "hosp*" not in denied
    assert "no_hosp*" not in terms_of(frame, negation=True, ban=["hospice"])


def test_no_form_or_prefix_points_at_a_patient():
    frame = notes(HOSPITAL)
    positives = frame.index[frame["label"] == 1]
    frame.loc[positives[:5], "subject_id"] = "one"
    frame.loc[positives[:5], "text"] += " hospitalet"
    for number, name in enumerate(["kowalski", "kowalska", "kowalskis", "kowalskie"], 1):
        rows = positives[5 * number : 5 * number + 5]
        frame.loc[rows, "subject_id"] = name
        frame.loc[rows, "text"] += f" {name}"
    terms = terms_of(frame, size=50)
    assert sorted(terms[0].forms) == sorted(HOSPITAL)
    assert not any(term.startswith("kowal") for term in terms)


def test_test_notes_shape_no_family_yet_all_their_forms_count(tmp_path):
    frame = notes(["hospitalised", "hospitalisation"], ["seizure"])
    first, other = evaluated(frame, tmp_path / "a"), frame.copy()
    tested = other["split"] == "test"
    other.loc[tested, "text"] = other["text"].str.replace("hospitalised", "hospitalising hospice")
    other.loc[tested, "text"] += " seizures hospital"
    second = evaluated(other, tmp_path / "b")
    files = [json.loads((tmp_path / name / "model.json").read_text()) for name in "ab"]
    assert files[0]["terms"] == files[1]["terms"]
    assert first["saved"]["card"] == second["saved"]["card"]

    (entry,) = (entry for entry in files[0]["terms"] if "term" not in entry)
    assert entry["prefix"] == "hospitalis"
    assert sorted(entry["forms"]) == ["hospitalisation", "hospitalised"]
    row = next(row for row in first["saved"]["card"] if row["term"] == "hospitalis*")
    positives = frame[~tested & (frame["label"] == 1)]
    assert row["class_share"] == pytest.approx(positives["text"].str.contains("hospitalis").mean())
    assert (row["forms"], row["stability"]) == (entry["forms"], 1)

    risks = sigterms.load_model(tmp_path / "b").predict_proba(other["text"][tested])[:, 1]
    expected = average_precision_score(other["label"][tested], risks)
    assert second["saved"]["average_precision"] == pytest.approx(expected)


def test_only_compact_has_families_and_not_if_asked(tmp_path):
    study = sigterms.Study(tmp_path, engine="embedded")
    study.index(notes(HOSPITAL), split="split")
    for options, expected in ({}, {"compact"}), ({"no_families": True}, set()):
        models = study.evaluate(vocab=5, **options).to_dict()["models"]
        assert {name for name in models if "hosp*" in models[name]["terms"]} == expected


def test_a_count_of_many_forms_does_not_wrap_around(tmp_path):
    frame = notes(HOSPITAL)
    frame.loc[frame.index[frame["label"] == 1][-40:], "text"] += " hosp hospital" * 128
    result, tested = evaluated(frame, tmp_path), frame[frame["split"] == "test"]
    risks = sigterms.load_model(tmp_path).predict_proba(tested["text"])[:, 1]
    assert result["saved"]["brier"] == pytest.approx(np.mean((risks - tested["label"]) ** 2))
