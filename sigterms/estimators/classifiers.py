"""The fitted classifiers. With more than two classes, each is modelled against the rest."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.extmath import softmax
from sklearn.utils.validation import check_is_fitted

from sigterms.corpus.base import MemoryCorpus
from sigterms.errors import SigtermsError, estimator_spelling
from sigterms.estimators.base import Names, TermEstimator
from sigterms.evaluation.cutoffs import CutoffRule
from sigterms.evaluation.trials import Trials
from sigterms.models.calibration import Calibration
from sigterms.models.catalog import Spec, fit_model, score_counts
from sigterms.models.file import save_model
from sigterms.models.linear import LinearModel
from sigterms.models.logistic import sigmoid
from sigterms.reading.labels import yes_of
from sigterms.terms.named import banned_columns, kept_columns
from sigterms.terms.selection import TrainingSet


class _AgainstTheRest(ClassifierMixin, TermEstimator):
    """One model of the positive class of two, or one for each of more classes."""

    positive: Any
    ban: Names

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of each class; with two classes, of the second."""
        counts, lengths = self._count(X)
        log_odds = [
            calibration.log_odds(score_counts(model, counts[:, model.columns], lengths))
            for model, calibration in self._models
        ]
        return np.column_stack(log_odds) if len(log_odds) > 1 else log_odds[0] * self._sign

    def predict_proba(self, X: Any) -> np.ndarray:
        log_odds = self.decision_function(X)
        if log_odds.ndim == 1:
            return sigmoid(np.column_stack([-log_odds, log_odds]))
        return softmax(-np.logaddexp(0, -log_odds)) if len(log_odds) else log_odds

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _training_sets(self, corpus: MemoryCorpus) -> Iterator[TrainingSet]:
        banned, unknown = banned_columns(corpus.vocabulary, _names(self.ban))
        if unknown:
            warnings.warn(f"No text has these banned terms: {unknown}.", stacklevel=2)
        place = self._positive_place(corpus)
        self._sign = 1 if place else -1
        each = TrainingSet.each(corpus) if place is None else [TrainingSet.of(corpus, place)]
        return (replace(training, banned=banned) for training in each)

    def _positive_place(self, corpus: MemoryCorpus) -> int | None:
        """The class named, else the one that means yes, else the rarer, else the second."""
        classes = self.classes_.tolist()
        if self.positive is not None:
            if len(classes) > 2 or self.positive not in classes:
                raise SigtermsError(f"positive must be one of two classes. These are: {classes}.")
            return classes.index(self.positive)
        if len(classes) > 2:
            return None
        if yes := yes_of(corpus.info.classes):
            return corpus.info.classes.index(yes)
        first, second = np.bincount(corpus.notes.labels)
        return int(second <= first)

    def _adopt(self, corpus: MemoryCorpus, models: list[tuple[LinearModel, Calibration]]) -> None:
        places = self._use(corpus, [model.columns for model, _ in models])
        sign = self._sign if len(models) == 1 else 1
        self._models = [
            (replace(m, columns=own), c) for (m, c), own in zip(models, places, strict=True)
        ]
        self.coef_ = np.zeros((len(models), len(self.terms_)))
        for row, (model, calibration) in zip(self.coef_, self._models, strict=True):
            row[model.columns] = sign * calibration.slope * model.weights
        self.intercept_ = sign * np.array([c.slope * m.intercept + c.intercept for m, c in models])


class SignificantTermsClassifier(_AgainstTheRest):
    """Balanced logistic regression on counts of the positive class's ``size`` significant terms.

    This is the command's ``logistic``. Its probabilities are not risks: balancing inflates them.
    ``positive`` names the class whose terms are used (by default 1, yes or true, else the rarer),
    and ``ban`` lists terms to leave out. Other parameters are those of ``significant_terms``.

    Examples
    --------
    >>> texts, labels = ["on dialysis"] * 3 + ["on the mend"] * 5, [1] * 3 + [0] * 5
    >>> model = SignificantTermsClassifier().fit(texts, labels)
    >>> model.terms_, model.predict(["needs dialysis"]).tolist()
    (['dialysis'], [1])
    """

    def __init__(
        self,
        size: int = 25,
        *,
        method: str = "chi_square",
        min_doc_count: int = 3,
        positive: Any = None,
        ban: Names = None,
        phrases: bool = False,
        negation: bool = False,
        keep_sections: Names = None,
        drop_sections: Names = None,
    ) -> None:
        self.size, self.method, self.min_doc_count = size, method, min_doc_count
        self.positive, self.ban = positive, ban
        self.phrases, self.negation = phrases, negation
        self.keep_sections, self.drop_sections = keep_sections, drop_sections

    @estimator_spelling
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        corpus = self._read(X, y, groups)
        spec, as_is = (
            Spec("logistic", self.size, self.method, self.min_doc_count),
            Calibration(1, 0),
        )
        self._adopt(corpus, [(fit_model(spec, t), as_is) for t in self._training_sets(corpus)])
        return self


class CompactClassifier(_AgainstTheRest):
    """The best small model: at most ``size`` terms chosen together, with calibrated risks.

    ``keep`` lists terms that it must use. ``predict`` gives the likeliest class, unless
    ``flag_share`` or ``target_recall`` sets a cut-off for the positive one of two classes.
    ``random_state`` seeds the calibration's folds. Other parameters are those of
    ``SignificantTermsClassifier``.

    Examples
    --------
    >>> texts = [f"dialysis day {n}" for n in range(10)] + [f"well day {n}" for n in range(30)]
    >>> model = CompactClassifier(size=1, ban=["well"]).fit(texts, [1] * 10 + [0] * 30)
    >>> model.terms_, model.predict(["needs dialysis"]).tolist()
    (['dialysis'], [1])
    """

    def __init__(
        self,
        size: int = 25,
        *,
        min_doc_count: int = 3,
        positive: Any = None,
        ban: Names = None,
        keep: Names = None,
        flag_share: float | None = None,
        target_recall: float | None = None,
        random_state: Any = 0,
        phrases: bool = False,
        negation: bool = False,
        keep_sections: Names = None,
        drop_sections: Names = None,
    ) -> None:
        self.size, self.min_doc_count, self.positive = size, min_doc_count, positive
        self.ban, self.keep, self.random_state = ban, keep, random_state
        self.flag_share, self.target_recall = flag_share, target_recall
        self.phrases, self.negation = phrases, negation
        self.keep_sections, self.drop_sections = keep_sections, drop_sections

    @estimator_spelling
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        rule = CutoffRule(self.flag_share, self.target_recall)
        corpus, finished = self._read(X, y, groups), []
        if rule != CutoffRule() and len(self.classes_) > 2:
            raise SigtermsError("A cut-off needs two classes. Give y == the class to find.")
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        for training in self._training_sets(corpus):
            keep = kept_columns(training, _names(self.keep), self.size)
            spec = Spec("compact", self.size, min_doc_count=self.min_doc_count, keep=keep)
            finished.append(Trials(training, int(seed)).finish(spec, rule))
        self._adopt(corpus, [(model.linear, model.calibration) for model in finished])
        self._saved = finished[0] if len(finished) == 1 else None
        self.threshold_ = None if rule == CutoffRule() else finished[0].threshold
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "terms_")
        if self.threshold_ is None:
            return super().predict(X)
        negative, positive = np.arange(2)[:: self._sign]
        flagged = self.predict_proba(X)[:, positive] >= self.threshold_
        return self.classes_[np.where(flagged, positive, negative)]

    def save(self, path: Path | str) -> None:
        """Write a ``model.json`` for ``sigterms predict``. By default its cut-off flags 10%."""
        check_is_fitted(self, "terms_")
        if self._saved is None:
            raise SigtermsError("A saved model has two classes. Fit with y == the class to find.")
        save_model(self._saved, path)


def _names(given: Names) -> list[str]:
    return given.split(",") if isinstance(given, str) else list(given if given is not None else ())
