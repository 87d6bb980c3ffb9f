"""From texts to their counts of every class's significant terms."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin

from sigterms.corpus.base import MemoryCorpus
from sigterms.estimators.base import Names, TermEstimator
from sigterms.terms.selection import TrainingSet


class SignificantTermsVectorizer(TransformerMixin, TermEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Count the ``size`` most significant terms of each class.

    ``ban`` lists terms to leave out. Other parameters are those of ``significant_terms``. The
    columns go class by class, best first, and a term of two classes comes once. As with
    ``CountVectorizer``, the counts are sparse whatever scikit-learn's ``transform_output`` is.

    Examples
    --------
    >>> texts, labels = ["on dialysis"] * 3 + ["on the mend"] * 5, [1] * 3 + [0] * 5
    >>> vectorizer = SignificantTermsVectorizer(size=1).fit(texts, labels)
    >>> vectorizer.terms_, vectorizer.transform(["Dialysis, dialysis"]).toarray().tolist()
    (['mend', 'dialysis'], [[0, 2]])
    """

    def __init__(
        self,
        method: str = "chi_square",
        size: int = 25,
        *,
        min_doc_count: int = 3,
        ban: Names = None,
        phrases: bool = False,
        negation: bool = False,
        keep_sections: Names = None,
        drop_sections: Names = None,
    ) -> None:
        self.method, self.size, self.min_doc_count = method, size, min_doc_count
        self.ban, self.phrases, self.negation = ban, phrases, negation
        self.keep_sections, self.drop_sections = keep_sections, drop_sections

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None) -> sparse.csr_matrix:
        corpus = self._fit_whole(X, y, groups)
        columns = np.array(list(map(corpus.vocabulary.find, self.terms_)), int)
        return sparse.csr_matrix(corpus.counts(columns), dtype=np.int64)

    def transform(self, X: Any) -> sparse.csr_matrix:
        return sparse.csr_matrix(self._read(X).counts, dtype=np.int64)

    def _fit(self, corpus: MemoryCorpus, by_class: Iterator[TrainingSet]) -> None:
        choice = self.method, self.size, self.min_doc_count
        self._use(corpus, [one.terms(one.significant(*choice).columns) for one in by_class])
