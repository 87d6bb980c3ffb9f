"""The count scorer: no weights are fitted, and the class with the most occurrences wins."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.extmath import softmax

from sigterms.corpus.base import MemoryCorpus
from sigterms.errors import check_choice
from sigterms.estimators.base import Names, TermEstimator
from sigterms.models.linear import DECIMALS, Spec
from sigterms.models.reference import class_terms
from sigterms.terms.selection import TrainingSet


class TermCountClassifier(ClassifierMixin, TermEstimator):
    """Add up a text's occurrences of each class's ``size`` most significant terms.

    ``normalization`` turns the sums into shares: ``linear`` divides by their total, and ``softmax``
    is a softmax. With ``boost``, a term counts its score over the class's top score. A tie goes to
    the commoner class. The shares are not risks. Other parameters are ``significant_terms``'s.

    Examples
    --------
    >>> texts, labels = ["on dialysis"] * 3 + ["on the mend"] * 5, [1] * 3 + [0] * 5
    >>> TermCountClassifier().fit(texts, labels).predict(["needs dialysis", "hello"]).tolist()
    [1, 0]
    """

    def __init__(
        self,
        size: int = 25,
        normalization: str = "linear",
        boost: bool = False,
        *,
        method: str = "chi_square",
        min_doc_count: int = 3,
        phrases: bool = False,
        negation: bool = False,
        keep_sections: Names = None,
        drop_sections: Names = None,
    ) -> None:
        self.size, self.normalization, self.boost = size, normalization, boost
        self.method, self.min_doc_count = method, min_doc_count
        self.phrases, self.negation = phrases, negation
        self.keep_sections, self.drop_sections = keep_sections, drop_sections

    def _fit(self, corpus: MemoryCorpus, by_class: Iterator[TrainingSet]) -> None:
        check_choice("normalization", self.normalization, ("linear", "softmax"))
        name = f"count_{self.normalization}"
        spec = Spec(name, self.size, self.method, self.min_doc_count, self.boost)
        columns, worths = zip(*(class_terms(spec, training) for training in by_class), strict=True)
        places = self._use(corpus, list(map(corpus.vocabulary.take, columns)))
        self.coef_ = np.zeros((len(self.classes_), len(self.terms_)))
        for row, own, worth in zip(self.coef_, places, worths, strict=True):
            row[own] = worth
        self.class_count_ = np.bincount(corpus.notes.labels)

    def decision_function(self, X: Any) -> np.ndarray:
        """The shares, or for ``softmax`` the sums; of two classes, the second less the first."""
        scores = self._scores(X)
        return (scores[:, 1] - scores[:, 0]).round(DECIMALS) if scores.shape[1] == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores if self.normalization == "linear" or not len(scores) else softmax(scores)

    def predict(self, X: Any) -> np.ndarray:
        scores, commonest_first = self._scores(X), np.argsort(-self.class_count_, kind="stable")
        return self.classes_[commonest_first[scores[:, commonest_first].argmax(axis=1)]]

    def _scores(self, X: Any) -> np.ndarray:
        sums = (self._read(X).counts @ self.coef_.T).round(DECIMALS)
        if self.normalization == "softmax":
            return sums
        sums[~sums.any(axis=1)] = 1
        return sums / sums.sum(axis=1, keepdims=True)
