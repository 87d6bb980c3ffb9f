"""From what a Python caller holds to a corpus in which every note trains."""

from typing import Any

import numpy as np
import pandas as pd

from sigterms.corpus.base import MemoryCorpus
from sigterms.corpus.building import training_corpus
from sigterms.errors import SigtermsError
from sigterms.reading.labels import MAX_CLASSES
from sigterms.tokens.batches import batches_of
from sigterms.tokens.settings import TokenizerSettings


def corpus_of(
    texts: Any, labels: Any, groups: Any, tokenizer: TokenizerSettings
) -> tuple[MemoryCorpus, np.ndarray]:
    """The corpus, and its sorted classes in the labels' own type."""
    if labels is None:
        raise SigtermsError("Significant terms need labels: give y, with one for each text.")
    labels = _column(labels, "labels")
    if (missing := pd.isna(labels)).any():
        raise SigtermsError(f"Label {missing.argmax()} is missing. Leave out texts with no label.")
    codes, classes = pd.factorize(labels, sort=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise SigtermsError(
            f"The labels have {len(classes):,} class(es), and need from 2 to {MAX_CLASSES:,}."
        )
    names, numbers = list(map(str, classes)), None if groups is None else _number_groups(groups)
    corpus = training_corpus(batches_of(texts), codes.astype(np.int32), names, numbers, tokenizer)
    return corpus, classes.astype(labels.dtype)


def check_count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise SigtermsError(f"{name} must be a whole number from 1 up, not {value!r}.")
    return int(value)


def _column(values: Any, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind == "U" and pd.isna(np.asarray(values, object)).any():
        array = np.asarray(values, object)  # NumPy would make "nan" a class.
    if array.ndim == 0 or array.size != len(array):
        raise SigtermsError(f"Give the {name} as one list or column, with one for each text.")
    return array.ravel()


def _number_groups(groups: Any) -> np.ndarray:
    from sigterms.reading.arrays import strings
    from sigterms.reading.identifiers import number_groups

    values = _column(groups, "groups")
    return number_groups(strings(map(str, np.where(pd.isna(values), "", values.astype(object)))))
