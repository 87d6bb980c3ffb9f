import pickle
import shutil
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from sigterms import SigtermsError, Study
from sigterms.tokens import batches, counting
from sigterms.tokens.counter import TermCounter
from sigterms.tokens.counting import count_terms
from sigterms.tokens.settings import TokenizerSettings
from tests import plain

PIECES = [
    *"abAB12 .,\n-_*[]'\x00é\u0301ß İΣς´≠\u0338ﬁ½²\xa0’Жж漢字かカｶﾞー。กี่한😀\ufe0fकि٣",
    *[
        "[**",
        "**]",
        "\xad",
        "\u200b",
        "\ufeff",
        "no ",
        "but ",
        "x" * 15,
        "y" * 16,
        "z" * 47,
        "я" * 24,
    ],
]
texts_of_pieces = st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=1)


def as_counters(counts, terms):
    return [Counter({terms[j]: row[j] for j in np.flatnonzero(row)}) for row in counts.toarray()]


def counted(texts, source=None, **options):
    result = count_terms(source or batches.from_python(texts, 60), TokenizerSettings(**options))
    terms = list(result.vocabulary)
    assert terms == sorted(set(terms))
    return as_counters(sparse.vstack(result.parts), terms), result


def terms(text, **options):
    return sorted(counted([text], **options)[0][0].elements())


@settings(max_examples=200)
@given(texts_of_pieces)
def test_counts_equal_the_plain_tokeniser(texts):
    found, result = counted(texts * 2)
    assert found == [Counter(plain.tokens(text)) for text in texts * 2]
    assert result.lengths.tolist() == [len(plain.tokens(text)) for text in texts * 2]


@given(texts_of_pieces, st.booleans(), st.booleans())
def test_a_models_counter_agrees_with_the_index(texts, phrases, negation):
    found, result = counted(texts, phrases=phrases, negation=negation)
    chosen = list(result.vocabulary)[::-2]
    counter = TermCounter(chosen, TokenizerSettings(phrases, negation))
    counts, lengths = pickle.loads(pickle.dumps(counter)).count(batches.from_python(texts))
    assert as_counters(counts, chosen) == [{t: c[t] for t in chosen if c[t]} for c in found]
    assert lengths.tolist() == [len(plain.tokens(text)) for text in texts]
    assert found[-1] == counted(texts[-1:], phrases=phrases, negation=negation)[0][0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Vitamin K, no B12; 120/80", "b12 k no vitamin"),
        ("Dr. [**Last Name (un) 12**] and ___ saw", "and dr saw"),
        ("[** left open", "left open"),
        ("Café " + unicodedata.normalize("NFD", "CAFÉ") + "\xa0ﬁne", "café café fine"),
        ("肺炎です 肺 MRI検査", "mri です 検査 炎で 肺 肺炎"),
        ("hyper\xadten\u200bsion \ufeff😡", "hypertension"),
        ("", ""),
    ],
)
def test_the_token_rule(text, expected):
    assert terms(text) == expected.split()


def test_phrases_stop_at_punctuation_numbers_and_negation():
    found = terms("Chest\xa0pain, day 3 x-ray. No chest pain", phrases=True, negation=True)
    assert [term for term in found if " " in term] == ["chest pain", "no_chest pain", "x ray"]


NOTE = "intro\nSocial History: smoker\nExam:\nHEENT: clear\n\nPlan: home.,ALLERGIES:, nuts"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"keep_sections": ["social  HISTORY:"]}, "smoker"),
        ({"keep_sections": ["exam", "allergies"]}, "clear heent nuts"),
        ({"drop_sections": ["exam", "plan", "social history"]}, "allergies intro nuts"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_sections(options, expected, line_end):
    assert terms(NOTE.replace("\n", line_end), **options) == expected.split()


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Family History:\nfather had gout\nPlan: insulin", "insulin plan"),
        ("Well. Family history: gout. Aunt: gout. Plan: insulin", "insulin plan well"),
        ("Family History:\nfather had gout\nWound care: daily", "care daily wound"),
        ("x\n\nFamily History:\nAunt: gout\nUncle: gout\nSocial History: y", "history social x y"),
        ("Family History:\nunremarkable\nMother: gout\n  Aunt: gout", ""),
        ("x\n\nFamily History:\nunremarkable\nAunt: gout\n\nDiet: y", "diet x y"),
        ("FAMILY HISTORY:\nunremarkable\nAunt: gout\nDIET: y", "diet y"),
        ("\ufeffFamily His\xadtory: gout\nDiet: y", "diet y"),
        (r"{\rtf1\ansi Course: fine\par Family History: gout}", "course fine"),
        ("<p><b>Family History:</b> gout</p><p>Diet: y</p>", "diet y"),
    ],
)
def test_a_section_has_its_fields_and_not_the_next_section(text, left):
    assert terms(text, drop_sections=["family history"]) == left.split()


def test_a_section_that_no_note_has_is_refused():
    with pytest.raises(SigtermsError, match="'histry'"):
        terms(NOTE, drop_sections=["histry"])


def test_every_container_gives_the_same_counts(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 500)
    monkeypatch.setattr(counting, "BLOCK_ENTRIES", 100)
    texts = [f"w{i % 7} é{i % 3} " * (i % 300) for i in range(400)]
    expected = [Counter(text.split()) for text in texts]
    arrow = pa.array(["skipped", *texts])
    assert counted(None, batches.from_arrow([arrow[1:9], arrow[9:9], arrow[9:]]))[0] == expected
    for held in np.array(texts), pd.Series(texts, dtype="string[pyarrow]"), pd.DataFrame(texts):
        assert counted(None, batches.batches_of(held))[0] == expected


def test_words_that_share_a_cache_slot_keep_their_own_counts():
    words = [f"w{i}x" for i in range(150_000)]
    result = count_terms(batches.from_python([" ".join(words)] * 3, 1), TokenizerSettings())
    assert list(result.vocabulary) == sorted(words)
    assert (sparse.vstack(result.parts).toarray() == 1).all()


@pytest.mark.parametrize("texts", ["one text", ["a", None], pd.DataFrame({"a": ["x"], "b": ["y"]})])
def test_what_is_not_a_list_of_texts_is_refused(texts):
    with pytest.raises(SigtermsError):
        list(batches.batches_of(texts))


def test_threads_that_share_a_growing_lexicon_count_exactly():
    """Enough words, of every length, to fill each table, collide in it and make it grow."""
    random = np.random.default_rng(0)
    words = [f"{'x' * (n % 70)}w{n}" for n in range(40_000)]
    drawn = random.integers(len(words), size=(300, 500))
    texts = [" ".join(words[n] for n in row) for row in drawn]
    counted = counting.count_terms(batches.from_python(texts, 20_000), TokenizerSettings())
    totals = sum(part.sum(axis=0) for part in counted.parts)
    expected = Counter(words[n] for n in drawn.ravel())
    assert dict(zip(counted.vocabulary, totals, strict=True)) == expected


def test_the_stored_counts_do_not_keep_a_notes_word_order():
    texts = ["patient denies using heroin", "heroin using denies patient"]
    first, second = (count_terms(batches.from_python([t]), TokenizerSettings()) for t in texts)
    assert first.parts[0].indices.tolist() == second.parts[0].indices.tolist()


def test_older_rules_are_named_with_what_changed():
    assert TokenizerSettings.from_json(TokenizerSettings().as_json()).outdated() is None
    assert "negation" not in TokenizerSettings.from_json({"negation": False}).outdated()
    assert "negation" in TokenizerSettings.from_json({"negation": True}).outdated()
    assert "Upgrade" in TokenizerSettings.from_json({"rules": 99}).outdated()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_model_inherits_its_corpus_rules_and_both_commands_say_so(tmp_path):
    sample = Path(__file__).parents[1] / "stored" / "1"
    study = Study(shutil.copytree(sample / "work", tmp_path / "work"))
    evaluated = study.evaluate(models="logistic")
    assert study.model.tokenizer.rules == 1
    for result in evaluated, study.predict(sample / "new.csv"):
        assert any("rules have changed" in notice for notice in result.notices)
