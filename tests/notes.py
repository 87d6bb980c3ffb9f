"""Small seeded corpora with a known signal."""

import csv
from dataclasses import replace

import numpy as np

from sigterms.corpus.building import training_corpus
from sigterms.corpus.holdout import SplitChoice
from sigterms.corpus.indexing import read_corpus
from sigterms.reading.notes import ColumnChoice, NoteReader
from sigterms.tokens.batches import from_python
from sigterms.tokens.settings import TokenizerSettings

RAISING = ["dialysis", "oxygen", "cirrhosis", "insulin"]
LOWERING = ["elective", "ambulating"]


def make(size=600, seed=0, prevalence=0.2, words=150):
    """Texts and 0/1 labels."""
    random = np.random.default_rng(seed)
    labels = (random.random(size) < prevalence).astype(int)
    shares = 1 / np.arange(2, words + 2)
    texts = []
    for label in labels:
        noise = [
            f"w{n}" for n in random.choice(words, random.integers(8, 30), p=shares / shares.sum())
        ]
        signal = [w for w in RAISING for _ in range(random.poisson(0.6 if label else 0.1))]
        signal += [w for w in LOWERING if random.random() < (0.08 if label else 0.4)]
        texts.append(" ".join(["patient", *noise, *signal]))
    return texts, labels.tolist()


def write(path, **columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def sides(size):
    return ["test" if row % 4 == 0 else "train" for row in range(size)]


def indexed(folder, choice=None, tokenizer=None, **columns):
    """The corpus that ``sigterms index`` would store."""
    choice = replace(choice or ColumnChoice(), split="split" if "split" in columns else None)
    files = NoteReader([write(folder / "notes.csv", **columns)], choice)
    return read_corpus(files, tokenizer or TokenizerSettings(), SplitChoice(), {})


def in_memory(texts, labels, groups=None):
    """A corpus in which every note trains."""
    classes, codes = np.unique(labels, return_inverse=True)
    groups = None if groups is None else np.unique(groups, return_inverse=True)[1]
    names = list(map(str, classes))
    return training_corpus(from_python(texts), codes, names, groups, TokenizerSettings())
