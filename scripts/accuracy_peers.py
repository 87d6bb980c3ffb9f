"""The peers of ``benchmark_accuracy.py``, as their users would run them. None uses sigterms."""

import subprocess
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression


class Peers:
    """Each method gives the test notes' scores."""

    def __init__(self, notes: pd.DataFrame) -> None:
        self.train, self.test = (notes[notes["split"] == side] for side in ("train", "test"))
        self.truth = self.train["label"].to_numpy()

    @cached_property
    def counts(self) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
        words = CountVectorizer()
        return words.fit_transform(self.train["text"]), words.transform(self.test["text"])

    def recipe(self, size: int) -> np.ndarray:
        """The positive class's top terms by the chi-square of their presence."""
        top = self._ranked(raising_only=True)[:size]
        return self._logistic(*(counts[:, top] for counts in self.counts))

    def faster_risk(self, size: int, python: Path) -> tuple[np.ndarray, float]:
        """Whole points for ``size`` of the 200 best words, and the CPU seconds of the search."""
        top = self._ranked(raising_only=False)[:200]
        train, test = (counts[:, top].toarray() > 0 for counts in self.counts)
        with tempfile.TemporaryDirectory() as folder:
            np.savez(path := Path(folder, "task.npz"), train=train, truth=self.truth, test=test)
            script = Path(__file__).with_name("accuracy_fasterrisk.py")
            subprocess.run([python, script, path, str(size)], check=True, stdout=subprocess.DEVNULL)
            found = dict(np.load(path))
        return found["scores"], float(found["seconds"])

    def select_k_best(self, size: int) -> np.ndarray:
        best = SelectKBest(chi2, k=size).fit(self.counts[0], self.truth)
        return self._logistic(*map(best.transform, self.counts))

    def lasso(self, size: int) -> np.ndarray:
        """The weakest lasso on log counts that leaves at most ``size`` terms, then a refit."""
        common = self.counts[0].getnnz(axis=0) >= 3
        train, test = (counts[:, common].log1p() for counts in self.counts)
        low, high, chosen = -4.0, 1.0, np.zeros(0, int)
        for _ in range(10):
            middle = (low + high) / 2
            lasso = LogisticRegression(C=10**middle, l1_ratio=1, solver="liblinear", random_state=0)
            terms = np.flatnonzero(lasso.fit(train, self.truth).coef_)
            if len(terms) <= size:
                low, chosen = middle, terms
            else:
                high = middle
            if len(terms) == size:
                break
        return self._logistic(train[:, chosen], test[:, chosen])

    def sublinear_tfidf(self, _: int) -> np.ndarray:
        tfidf = TfidfTransformer(sublinear_tf=True).fit(self.counts[0])
        return self._logistic(*map(tfidf.transform, self.counts), C=10)

    def fasttext(self, _: int) -> np.ndarray:
        import fasttext

        words = CountVectorizer().build_analyzer()
        train, test = (
            [" ".join(words(t)) for t in side["text"]] for side in (self.train, self.test)
        )
        order = np.random.default_rng(0).permutation(len(train))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            path.write_text(
                "".join(f"__label__{self.truth[i]} {train[i]}\n" for i in order), "utf-8"
            )
            # On fewer threads fastText stops with "Encountered NaN".
            options = {"epoch": 25, "lr": 0.5, "dim": 50, "thread": 12, "verbose": 0}
            model = fasttext.train_supervised(str(path), **options)
        vectors = np.array([model.get_sentence_vector(text) for text in test])
        rows = dict(zip(model.labels, model.get_output_matrix(), strict=True))
        return vectors @ (rows["__label__1"] - rows["__label__0"])  # Its probabilities saturate.

    def _ranked(self, raising_only: bool) -> np.ndarray:
        present, total, n = self.counts[0] > 0, len(self.truth), self.truth.sum()
        a, b = self.truth.astype(float) @ present, np.ones(total) @ present
        raises = a * total > b * n
        usable = np.flatnonzero(raises & (a >= 3) if raising_only else (b >= 3) & (b < total))
        a, b = a[usable], b[usable]
        return usable[np.argsort(-((a * total - b * n) ** 2) / (b * (total - b)), kind="stable")]

    def _logistic(self, train: sparse.spmatrix, test: sparse.spmatrix, C: float = 1) -> np.ndarray:
        model = LogisticRegression(class_weight="balanced", C=C, tol=1e-6, max_iter=20000)
        return model.fit(train, self.truth).decision_function(test)
