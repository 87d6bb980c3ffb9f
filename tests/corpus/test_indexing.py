from collections import Counter

import numpy as np
import pytest

from sigterms.errors import SigtermsError
from sigterms.reading.roles import ColumnChoice
from tests import notes, plain


def test_the_counts_are_those_of_the_plain_tokeniser(tmp_path):
    texts, labels = notes.make(60)
    texts[3], texts[4] = "", "Café 東京都 [**Name 1**] 42"
    corpus = notes.indexed(tmp_path, text=texts, label=labels)
    terms = list(corpus.vocabulary)
    assert terms == sorted(terms)
    for text, row in zip(texts, corpus.counts().toarray(), strict=True):
        assert {terms[c]: row[c] for c in np.flatnonzero(row)} == Counter(plain.tokens(text))
    assert corpus.info.source["notes_without_words"] == 1


def test_patients_and_repeated_texts_stay_on_one_side(tmp_path):
    texts, labels = notes.make(400)
    texts[200:260] = texts[:60]
    patients = [f"p{row // 3}" if row % 10 else "" for row in range(400)]
    is_test = notes.indexed(tmp_path, text=texts, label=labels, mrn=patients).notes.is_test
    for keys in texts, patients:
        assert not ({*np.array(keys)[is_test]} & {*np.array(keys)[~is_test]}) - {""}
    assert is_test.mean() == pytest.approx(0.2, abs=0.05)


def test_near_copies_are_those_that_comparing_every_pair_finds(tmp_path):
    random = np.random.default_rng(0)
    words = [{f"w{n}" for n in random.choice(20000, 80)} for _ in range(600)]
    for row, changed in zip(range(0, 240, 4), [0, 1, 2, 30, 40, 50] * 10, strict=True):
        words[row] = {*sorted(words[row + 1])[changed:], *(f"new{row}x{n}" for n in range(changed))}
    split = notes.sides(600)
    train = [w for w, side in zip(words, split, strict=True) if side == "train"]
    expected = sum(any(len(w & t) >= 0.8 * len(w | t) for t in train) for w in words[::4])
    texts = [" ".join(sorted(w)) for w in words]
    corpus = notes.indexed(tmp_path, text=texts, label=[0, 0, 1] * 200, split=split)
    assert corpus.info.source["near_copies"] == expected == 30


def test_a_split_by_date_leaves_out_the_later_notes_of_training_patients(tmp_path):
    texts, labels = notes.make(100)
    dates = (np.datetime64("2020-01-01") + np.arange(100)).astype(str)
    patients = [*range(95), 0, 1, 2, 94, 94]
    choice = ColumnChoice(date="when")
    corpus = notes.indexed(tmp_path, choice, text=texts, label=labels, mrn=patients, when=dates)
    assert corpus.notes.ids.take(np.flatnonzero(corpus.notes.is_test)) == [
        str(row) for row in [*range(81, 96), 99, 100]
    ]
    assert corpus.info.source["split"]["left_out_of_training_groups"] == 3
    assert corpus.counts().sum(axis=1).tolist() == corpus.notes.lengths.tolist()


def test_a_split_column_may_not_part_a_patient(tmp_path):
    texts, labels = notes.make(40)
    with pytest.raises(SigtermsError, match=r"10 patient.*--allow-group-overlap"):
        notes.indexed(
            tmp_path, text=texts, label=labels, mrn=np.arange(40) // 2, split=notes.sides(40)
        )


def test_a_class_too_small_to_split_is_named(tmp_path):
    with pytest.raises(SigtermsError, match="'gout' is too small"):
        notes.indexed(tmp_path, text=notes.make(21)[0], label=["flu", "cold"] * 10 + ["gout"])
