"""The count scorer: no weights are fitted, and the class with the most occurrences wins."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.extmath import softmax

from sigterms.errors import check_choice, estimator_spelling
from sigterms.estimators.base import Names, TermEstimator
from sigterms.models.catalog import DECIMALS, Spec, class_terms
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

    @estimator_spelling
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        check_choice("normalization", self.normalization, ("linear", "softmax"))
        corpus = self._read(X, y, groups)
        name = f"count_{self.normalization}"
        spec = Spec(name, self.size, self.method, self.min_doc_count, self.boost)
        columns, worths = zip(
            *(class_terms(spec, t) for t in TrainingSet.each(corpus)), strict=True
        )
        places = self._use(corpus, list(columns))
        self.coef_ = np.zeros((len(self.classes_), len(self.terms_)))
        for row, own, worth in zip(self.coef_, places, worths, strict=True):
            row[own] = worth
        self.class_count_ = np.bincount(corpus.notes.labels)
        return self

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
        sums = (self._count(X)[0] @ self.coef_.T).round(DECIMALS)
        if self.normalization == "softmax":
            return sums
        sums[~sums.any(axis=1)] = 1
        return sums / sums.sum(axis=1, keepdims=True)
