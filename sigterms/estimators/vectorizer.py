"""From texts to their counts of every class's significant terms."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin

from sigterms.corpus.base import MemoryCorpus
from sigterms.errors import estimator_spelling
from sigterms.estimators.base import Names, TermEstimator
from sigterms.terms.selection import TrainingSet


class SignificantTermsVectorizer(TransformerMixin, TermEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Count the ``size`` most significant terms of each class.

    The parameters are those of ``significant_terms``. The columns go class by class, best first,
    and a term of two classes comes once. As with ``CountVectorizer``, the counts are sparse
    whatever scikit-learn's ``transform_output`` is.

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
        phrases: bool = False,
        negation: bool = False,
        keep_sections: Names = None,
        drop_sections: Names = None,
    ) -> None:
        self.method, self.size, self.min_doc_count = method, size, min_doc_count
        self.phrases, self.negation = phrases, negation
        self.keep_sections, self.drop_sections = keep_sections, drop_sections

    @estimator_spelling
    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        self._choose(self._read(X, y, groups))
        return self

    @estimator_spelling
    def fit_transform(self, X: Any, y: Any = None, groups: Any = None) -> sparse.csr_matrix:
        corpus = self._read(X, y, groups)
        self._choose(corpus)
        columns = np.array(list(map(corpus.vocabulary.find, self.terms_)), int)
        return sparse.csr_matrix(corpus.counts(columns), dtype=np.int64)

    def transform(self, X: Any) -> sparse.csr_matrix:
        return sparse.csr_matrix(self._count(X)[0], dtype=np.int64)

    def _choose(self, corpus: MemoryCorpus) -> None:
        choice = self.method, self.size, self.min_doc_count
        columns = [training.significant(*choice).columns for training in TrainingSet.each(corpus)]
        self._use(corpus, columns)
