"""What every estimator over texts shares."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from sigterms.corpus.base import MemoryCorpus
from sigterms.estimators.inputs import check_count, corpus_of
from sigterms.tokens.batches import batches_of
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

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The terms, in the order of their columns."""
        check_is_fitted(self, "terms_")
        return np.array(self.terms_, object)

    def _read(self, X: Any, y: Any, groups: Any) -> MemoryCorpus:
        check_count("size", self.size)
        check_count("min_doc_count", self.min_doc_count)
        options = self.phrases, self.negation, self.keep_sections, self.drop_sections
        corpus, self.classes_ = corpus_of(X, y, groups, TokenizerSettings(*options))
        return corpus

    def _use(self, corpus: MemoryCorpus, columns: list[np.ndarray]) -> list[np.ndarray]:
        """Adopt the terms in these lists, each once, and say where each list's are among them."""
        places = {
            c: place for place, c in enumerate(dict.fromkeys(np.concatenate(columns).tolist()))
        }
        self.terms_ = corpus.vocabulary.take(np.array(list(places), int))
        self._counter = TermCounter(self.terms_, TokenizerSettings.from_json(corpus.info.tokenizer))
        return [np.array([places[c] for c in own.tolist()], int) for own in columns]

    def _count(self, X: Any) -> tuple[sparse.csr_array, np.ndarray]:
        check_is_fitted(self, "terms_")
        return self._counter.count(batches_of(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.target_tags.required = True
        return tags
