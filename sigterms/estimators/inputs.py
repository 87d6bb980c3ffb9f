"""From what a Python caller holds to a corpus in which every note trains."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sigterms.corpus.base import MemoryCorpus
from sigterms.corpus.building import training_corpus
from sigterms.errors import SigtermsError
from sigterms.reading.arrays import strings
from sigterms.reading.identifiers import id_keys, is_missing, number_groups
from sigterms.reading.labels import MAX_CLASSES, classify
from sigterms.tokens.batches import batches_of
from sigterms.tokens.settings import TokenizerSettings


def corpus_of(
    texts: Any, labels: Any, groups: Any, tokenizer: TokenizerSettings
) -> tuple[MemoryCorpus, np.ndarray]:
    """The corpus, and its sorted classes in the labels' own type."""
    codes, classes = _classes_of(labels)
    numbers, blank = (None, None) if groups is None else _number_groups(groups)
    names = list(map(str, classes))
    return training_corpus(batches_of(texts), codes, names, numbers, tokenizer, blank), classes


def _classes_of(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each label's class, by the rule of the commands, and each class as it is most often given."""
    if labels is None:
        raise SigtermsError("This requires y to be passed, but the target y is None. Give labels.")
    labels = _column(labels, "labels")
    places, found = pd.factorize(labels, sort=True, use_na_sentinel=False)
    if any(
        isinstance(label, Real) and label == label and not float(label).is_integer()
        for label in found
    ):
        raise SigtermsError(
            "Unknown label type: continuous. Give a class for each text, such as y > a cut-off."
        )
    codes = classify(["" if pd.isna(label) else str(label) for label in found], places).codes
    if (missing := codes < 0).any():
        raise SigtermsError(f"Label {missing.argmax()} is missing. Leave out texts with no label.")
    if not 2 <= (count := codes.max(initial=-1) + 1) <= MAX_CLASSES:
        raise SigtermsError(
            f"The labels have {count:,} class(es), and need from 2 to {MAX_CLASSES:,}."
        )
    commonest = np.array([np.bincount(places[codes == code]).argmax() for code in range(count)])
    in_order = np.sort(commonest)
    codes = np.searchsorted(in_order, commonest)[codes].astype(np.int32)
    return codes, found[in_order].astype(labels.dtype)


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


def _number_groups(groups: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each note's patient as a number, and which notes have none."""
    values = _column(groups, "groups")
    cells = strings(map(str, np.where(pd.isna(values), "", values.astype(object))))
    return number_groups(cells), is_missing(id_keys(cells))
