"""Corpora built by hand, and what any engine must say of them."""

import csv
import dataclasses
from collections import Counter
from itertools import pairwise

import numpy as np
from scipy import sparse

from sigterms.corpus.base import CorpusInfo, MemoryCorpus, Notes
from sigterms.strings import Strings
from sigterms.terms.scores import SCORES

LONG_WORD = "é" * 20_000  # 40,000 bytes, over the limit of a keyword.
SURNAME = "zabrowski"
ODD_TERMS = [LONG_WORD, LONG_WORD + "s", "heart failure", "no_fever", "透析", "𠀀𠀁", '#1 "\\']


def corpus_of(notes, labels, is_test, classes=("0", "1"), groups=None, **info):
    """A corpus of notes given as lists of terms, in three parts, its rows' terms out of order."""
    vocabulary = sorted({term for note in notes for term in note})
    columns = {term: column for column, term in enumerate(vocabulary)}
    counted = [Counter(note) for note in notes]
    counts = sparse.csr_array(
        (
            np.array([count for note in counted for count in note.values()], np.int32),
            np.array([columns[term] for note in counted for term in note], np.int32),
            np.cumsum([0, *map(len, counted)], dtype=np.int32),
        ),
        shape=(len(notes), len(vocabulary)),
    )
    rows = np.arange(len(notes), dtype=np.int32)
    facts = Notes(
        ids=Strings.of(f'nöte "{row}"' for row in rows),
        labels=np.asarray(labels, np.int32),
        groups=groups,
        clusters=rows if groups is None else groups,
        is_test=np.asarray(is_test, bool),
        lengths=np.array([len(note) for note in notes], np.int32),
        subgroups={"ward.name": rows % 3, "age": rows % 2},
    )
    info = CorpusInfo(
        f"corpus-{counts.sum()}",
        list(classes),
        subgroups={"ward.name": ["a", "b", "c"], "age": ["old", "young"]},
        source={"z": None, "a": [1.5]},
        **info,
    )
    bounds = np.linspace(0, len(notes), 4).astype(int)
    return MemoryCorpus(
        info, facts, Strings.of(vocabulary), [counts[a:b] for a, b in pairwise(bounds)]
    )


def awkward(seed=0, size=600, **options):
    """Three classes. One word is in every training note, many tie, and some are oddly spelt."""
    random = np.random.default_rng(seed)
    labels, is_test = random.choice(3, size, p=[0.75, 0.17, 0.08]), random.random(size) < 0.2
    notes = []
    for label, held_out in zip(labels, is_test, strict=True):
        note = [f"w{word}" for word in random.zipf(1.3, 40) % 400]
        note += [f"w{20 * label + word}" for word in random.integers(20, size=4)]
        note += [term for term in ODD_TERMS if random.random() < (0.5 if label == 1 else 0.01)]
        if label == 2 and random.random() < 0.3:
            note += [f"tie{word}" for word in random.permutation(150)]
        note += ["leak"] * int(held_out and label == 1)
        notes.append([] if held_out and random.random() < 0.1 else [*note, "admission"])
    return corpus_of(notes, labels, is_test, ("no", 'sí "*"', "#0"), **options)


def with_empty_notes():
    random = np.random.default_rng(1)
    labels = random.choice(2, 300, p=[0.8, 0.2])
    notes = [
        [f"w{w}" for w in random.integers(30 - 15 * y, size=random.integers(5))] for y in labels
    ]
    return corpus_of(notes, labels, random.random(300) < 0.2)


def large():
    """More training notes, and more terms in each class, than a query or a reply can list."""
    random, size = np.random.default_rng(2), 70_000
    labels = random.choice(2, size, p=[0.93, 0.07])
    common = random.integers(300 - 100 * labels[:, None], size=(size, 2))
    notes = [[f"u{i}", f"v{i // 4}", f"w{a}", f"w{b}", "the"] for i, (a, b) in enumerate(common)]
    return corpus_of(notes, labels, random.random(size) < 0.03)


def write_notes(path, size=400, seed=0):
    """A CSV of patients' notes with sections and negations, and a surname that must not show.

    It is in every note of one often-readmitted patient, and once each in two other patients'.
    """
    random = np.random.default_rng(seed)
    words = ["".join(random.choice(list("abcdefgh"), 5)) for _ in range(150)]
    rows = [("subject_id", "readmit", "sex", "text")]
    for row in range(size):
        patient = 0 if row < 30 else row // 2
        label = int(row < 34 or random.random() < 0.2)
        pain = "chest pain" if random.random() < 0.15 + 0.6 * label else "no chest pain"
        history = " ".join(random.choice(words[: 150 - 60 * label], 25))
        name = SURNAME if row < 30 or row in (30, 32) else "patient"
        text = f"History:\n{name} admission. {pain}. {history}\n\nFollowup:\nclinic{'ab'[label]}"
        rows.append((patient, label, "FM"[patient % 2], text))
    sides = ["split", *("test" if i >= 40 and i // 2 % 4 == 0 else "train" for i in range(size))]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows((*row, side) for row, side in zip(rows, sides, strict=True))
    return path


def answers(engine, sizes=(25,), methods=tuple(SCORES), min_doc_count=3):
    """Everything that an engine says of its significant terms, as plain values."""
    corpus = engine.open()
    return {
        (method, size): [
            listed(ranking, corpus)
            for ranking in engine.significant_terms(corpus, method, size, min_doc_count)
        ]
        for method in methods
        for size in sizes
    }


def listed(ranking, corpus):
    figures = (ranking.scores.tolist(), ranking.doc_counts.tolist(), ranking.bg_counts.tolist())
    return list(zip(corpus.vocabulary.take(ranking.columns), *figures, strict=True))


def contents(corpus):
    """Everything in a corpus, as plain values."""
    facts = {field.name: getattr(corpus.notes, field.name) for field in dataclasses.fields(Notes)}
    counts = corpus.counts()
    matrix = counts.shape, counts.indptr.tolist(), counts.indices.tolist(), counts.data.tolist()
    return corpus.info, _plain(facts), list(corpus.vocabulary), matrix


def _plain(value):
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    return None if value is None else [item if item == item else "NaN" for item in value]
