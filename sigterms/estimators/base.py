"""What every estimator over texts shares."""

import copy
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from sigterms.corpus.base import MemoryCorpus
from sigterms.errors import estimator_spelling
from sigterms.estimators.inputs import check_count, corpus_of
from sigterms.features.base import Inputs
from sigterms.features.covariates import Categories
from sigterms.models.inputs import frame_covariates, read_inputs, statuses, text_column, texts_of
from sigterms.terms.named import banned_columns
from sigterms.terms.selection import TrainingSet
from sigterms.tokens.counter import TermCounter
from sigterms.tokens.settings import TokenizerSettings

Names = Iterable[str] | None


class TermEstimator(BaseEstimator):
    """Once fitted it holds its terms, and nothing else of the training texts."""

    size: int
    min_doc_count: int
    phrases: bool
    negation: bool
    keep_sections: Names
    drop_sections: Names
    ban: Names = None
    covariates: Names = None

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn from the texts ``X`` and their labels. ``groups`` are the texts' patients."""
        self._fit_whole(X, y, groups)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The terms, in the order of their columns."""
        check_is_fitted(self, "terms_")
        return np.array(self.terms_, object)

    def status(self, X: Any) -> np.ndarray:
        """For each text ``ok``, or why the numbers that it gets say nothing about it."""
        check_is_fitted(self, "terms_")
        return statuses(X, self._counter, self._text)

    def _fit(self, corpus: MemoryCorpus, by_class: Iterator[TrainingSet]) -> None:
        """Set the fitted attributes, from the notes as each class in turn sees them."""
        raise NotImplementedError

    @estimator_spelling
    def _fit_whole(self, X: Any, y: Any, groups: Any) -> MemoryCorpus:
        """Fit a copy and then become it, so that a failure changes nothing."""
        check_count("size", self.size)
        check_count("min_doc_count", self.min_doc_count)
        options = self.phrases, self.negation, self.keep_sections, self.drop_sections
        covariates = frame_covariates(X, dict.fromkeys(names_in(self.covariates)))
        fitted = copy.copy(self)
        fitted._text = text_column(X, covariates)
        texts = texts_of(X, fitted._text, covariates)
        corpus, fitted.classes_ = corpus_of(texts, y, groups, TokenizerSettings(*options))
        fitted._is_number = {k: not isinstance(v, Categories) for k, v in covariates.items()}
        banned, unknown = banned_columns(corpus.vocabulary, names_in(self.ban))
        if unknown:
            warnings.warn(f"No text has these banned terms: {unknown}.", stacklevel=4)
        each = TrainingSet.each(corpus)
        fitted._fit(
            corpus,
            (
                replace(one, banned=banned, bans=names_in(self.ban), covariates=covariates)
                for one in each
            ),
        )
        self.__dict__.update(fitted.__dict__)
        return corpus

    def _use(self, corpus: MemoryCorpus, terms: Sequence[list[str]]) -> list[np.ndarray]:
        """Adopt the terms in these lists, each once, and say where each list's are among them."""
        self.terms_ = list(dict.fromkeys(term for own in terms for term in own))
        places = {term: place for place, term in enumerate(self.terms_)}
        self._counter = TermCounter(self.terms_, TokenizerSettings.from_json(corpus.info.tokenizer))
        return [np.array([places[term] for term in own], int) for own in terms]

    def _read(self, X: Any) -> Inputs:
        check_is_fitted(self, "terms_")
        return read_inputs(X, self._counter, self._text, self._is_number)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.target_tags.required = True
        return tags


def names_in(given: Names) -> list[str]:
    """A parameter that is a list of names, or one string that holds them as ``a,b``."""
    names = given.split(",") if isinstance(given, str) else () if given is None else given
    return [name.strip() for name in names]
