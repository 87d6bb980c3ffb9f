"""Each class's significant terms, as a pandas table."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from sigterms.errors import estimator_spelling
from sigterms.estimators.inputs import check_count, corpus_of
from sigterms.terms.selection import significant_by_class
from sigterms.terms.table import COLUMNS, term_tables
from sigterms.tokens.settings import TokenizerSettings


@estimator_spelling
def significant_terms(
    texts: Any,
    labels: Any,
    method: str = "chi_square",
    size: int = 25,
    *,
    min_doc_count: int = 3,
    groups: Any = None,
    statistics: bool = False,
    phrases: bool = False,
    negation: bool = False,
    keep_sections: Iterable[str] | None = None,
    drop_sections: Iterable[str] | None = None,
) -> pd.DataFrame:
    """Find the terms that are commoner in each class than in all the texts.

    Give it training texts only, if a model will use the terms.

    Parameters
    ----------
    texts, labels : array-like
        One string and one label for each note.
    method : str
        ``chi_square``, ``jlh``, ``mutual_information``, ``gnd`` or ``percentage``.
    size : int
        The most terms for each class.
    min_doc_count : int
        The fewest notes of a class that must have its term.
    groups : array-like, optional
        Each note's patient. A term that could point at one is then withheld.
    statistics : bool
        Add each term's shares, odds ratio with its interval, p-value and q-value.
    phrases, negation, keep_sections, drop_sections
        The tokeniser's options.

    Returns
    -------
    pandas.DataFrame
        ``label, term, score, doc_count, bg_count``, by label and then best first.

    Examples
    --------
    >>> texts = ["on dialysis"] * 3 + ["on the mend"] * 5
    >>> significant_terms(texts, [1] * 3 + [0] * 5, size=1)
       label      term  score  doc_count  bg_count
    0      0      mend    8.0          5         5
    1      1  dialysis    8.0          3         3
    """
    choice = method, check_count("size", size), check_count("min_doc_count", min_doc_count)
    tokenizer = TokenizerSettings(phrases, negation, keep_sections, drop_sections)
    corpus, classes = corpus_of(texts, labels, groups, tokenizer)
    tables = term_tables(corpus, significant_by_class(corpus, *choice), *choice)
    rows = [row for table in tables for row in table]
    frame = pd.DataFrame(rows, columns=COLUMNS if statistics else COLUMNS[:4])
    frame.insert(0, "label", classes.repeat(list(map(len, tables))))
    return frame
