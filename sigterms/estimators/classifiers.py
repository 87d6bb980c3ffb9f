"""The fitted classifiers. With more than two classes, each is modelled against the rest."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.extmath import softmax
from sklearn.utils.validation import check_is_fitted

from sigterms.corpus.base import MemoryCorpus
from sigterms.errors import SigtermsError, respell
from sigterms.estimators.base import Names, TermEstimator, names_in
from sigterms.evaluation.card import points_card
from sigterms.evaluation.cutoffs import CutoffRule
from sigterms.evaluation.leaks import decisive_covariates
from sigterms.evaluation.trials import Trials
from sigterms.models.calibration import AS_IT_IS, Calibration
from sigterms.models.file import save_model
from sigterms.models.linear import LinearModel, Spec
from sigterms.models.logistic import sigmoid
from sigterms.models.registry import fit_model
from sigterms.models.saved import SavedModel
from sigterms.reading.labels import default_positive, find_class
from sigterms.terms.concepts import (
    Concepts,
    concept_columns,
    missing_members,
    missing_notice,
    read_concepts,
)
from sigterms.terms.named import kept_columns
from sigterms.terms.selection import TrainingSet


class _AgainstTheRest(ClassifierMixin, TermEstimator):
    """One model of the positive class of two, or one for each of more classes."""

    positive: Any

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of each class; with two classes, of the second."""
        inputs = self._read(X)
        log_odds = [
            calibration.log_odds(model.scores(inputs.with_terms(model.columns)))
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

    def _modelled(self, corpus: MemoryCorpus, by_class: Iterator[TrainingSet]) -> Iterator:
        """The positive class's training set, or with more than two classes each one's."""
        positive = self._positive_place(corpus)
        self._sign = 1 if positive else -1
        return (one for place, one in enumerate(by_class) if positive in (None, place))

    def _positive_place(self, corpus: MemoryCorpus) -> int | None:
        """The class named, else the one that the commands would take, else the second."""
        classes, names = self.classes_.tolist(), corpus.info.classes
        if len(classes) > 2:
            if self.positive is not None:
                raise SigtermsError(f"positive must be one of two classes. These are: {classes}.")
            return None
        if self.positive is None:
            sizes = np.bincount(corpus.notes.labels)
            return find_class(names, default_positive(names, sizes, on_tie=names[1]))
        named = names[classes.index(self.positive)] if self.positive in classes else self.positive
        return find_class(names, str(named))

    def _adopt(
        self,
        corpus: MemoryCorpus,
        models: list[tuple[LinearModel, Calibration]],
        terms: list[list[str]],
    ) -> None:
        places = self._use(corpus, terms)
        sign = self._sign if len(models) == 1 else 1
        self._models = [
            (replace(m, columns=own), c) for (m, c), own in zip(models, places, strict=True)
        ]
        self.coef_ = np.zeros((len(models), len(self.terms_)))
        for row, (model, calibration) in zip(self.coef_, self._models, strict=True):
            row[model.columns] = sign * calibration.slope * model.term_weights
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

    def _fit(self, corpus: MemoryCorpus, by_class: Iterator[TrainingSet]) -> None:
        spec = Spec("logistic", self.size, self.method, self.min_doc_count)
        models = [fit_model(spec, training) for training in self._modelled(corpus, by_class)]
        terms = [corpus.vocabulary.take(model.columns) for model in models]
        self._adopt(corpus, [(model, AS_IT_IS) for model in models], terms)


class CompactClassifier(_AgainstTheRest):
    """The best small model: at most ``size`` terms chosen together, with calibrated risks.

    A term may be a family such as ``hosp*``, unless ``families`` is false, or one of the
    ``concepts``: a file, or a dict of each name's words, families and phrases.
    ``keep`` lists terms that it must use. ``predict`` gives the likeliest class, unless
    ``flag_share`` or ``target_recall`` sets a cut-off for the positive one of two classes.
    ``random_state`` seeds the calibration's folds. ``covariates`` names columns of numbers or
    categories: ``X`` is then a frame that has them and ``text``. Other parameters are those of
    ``SignificantTermsClassifier``.

    Examples
    --------
    >>> texts = [f"dialysis day {n}" for n in range(10)] + [f"well day {n}" for n in range(30)]
    >>> model = CompactClassifier(size=1, ban=["well"]).fit(texts, [1] * 10 + [0] * 30)
    >>> model.terms_, model.predict(["needs dialysis"]).tolist()
    (['dialysis'], [1])
    """

    _kind = "compact"

    def __init__(
        self,
        size: int = 25,
        *,
        min_doc_count: int = 3,
        positive: Any = None,
        ban: Names = None,
        keep: Names = None,
        families: bool = True,
        concepts: Concepts = None,
        covariates: Names = None,
        flag_share: float | None = None,
        target_recall: float | None = None,
        random_state: Any = 0,
        phrases: bool = False,
        negation: bool = False,
        keep_sections: Names = None,
        drop_sections: Names = None,
    ) -> None:
        self.size, self.min_doc_count, self.positive = size, min_doc_count, positive
        self.ban, self.keep, self.covariates = ban, keep, covariates
        self.families, self.concepts, self.random_state = families, concepts, random_state
        self.flag_share, self.target_recall = flag_share, target_recall
        self.phrases, self.negation = phrases, negation
        self.keep_sections, self.drop_sections = keep_sections, drop_sections

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "terms_")
        if self.threshold_ is None:
            return super().predict(X)
        negative, positive = np.arange(2)[:: self._sign]
        flagged = self.predict_proba(X)[:, positive] >= self.threshold_
        return self.classes_[np.where(flagged, positive, negative)]

    def status(self, X: Any) -> np.ndarray:
        """For each text ``ok``, ``empty``, or ``unfamiliar`` if it is unlike the training texts."""
        check_is_fitted(self, "terms_")
        return self._saved.status(X) if self._saved else super().status(X)

    def explain(self, X: Any) -> list[dict[str, float]]:
        """For each text, what each of its terms adds to the log-odds of the positive class."""
        return self._of_two().explain(X)

    def save(self, path: Path | str) -> None:
        """Write a ``model.json`` for ``sigterms predict``. By default its cut-off flags 10%."""
        save_model(self._of_two(), path)

    def _fit(self, corpus: MemoryCorpus, by_class: Iterator[TrainingSet]) -> None:
        rule, finished = CutoffRule(self.flag_share, self.target_recall), []
        if rule != CutoffRule() and len(self.classes_) > 2:
            raise SigtermsError("A cut-off needs two classes. Give y == the class to find.")
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        members = read_concepts(self.concepts)
        for training in self._modelled(corpus, by_class):
            concepts = concept_columns(training, members)
            keep = kept_columns(training, names_in(self.keep), self.size, concepts)
            spec = Spec(self._kind, self.size, min_doc_count=self.min_doc_count, keep=keep)
            spec = replace(spec, families=self.families, concepts=concepts)
            for leak in decisive_covariates(training):
                warnings.warn(respell(leak["message"]), stacklevel=5)
            finished.append(Trials(training, int(seed)).finish(spec, rule))
        for name in members:
            if missing := missing_members(training, members[name]):
                warnings.warn(missing_notice(name, missing), stacklevel=5)
        terms = [model.terms for model in finished]
        self._adopt(corpus, [(model.linear, model.calibration) for model in finished], terms)
        self._saved = self._with_our_names(finished[0]) if len(finished) == 1 else None
        self.threshold_ = None if rule == CutoffRule() else finished[0].threshold

    def _with_our_names(self, model: SavedModel) -> SavedModel:
        labels = [np.array(label).tolist() for label in self.classes_[:: self._sign]]
        is_json = all(isinstance(label, int | float | str) for label in labels)
        columns = model.columns | {"text": self._text}
        return replace(model, labels=labels if is_json else None, columns=columns)

    def _of_two(self) -> SavedModel:
        check_is_fitted(self, "terms_")
        if self._saved is None:
            raise SigtermsError(
                "This needs a model of two classes. Fit with y == the class to find."
            )
        return self._saved


class PointsClassifier(CompactClassifier):
    """At most ``size`` tick boxes, terms or covariates, each worth up to 5 points either way.

    The parameters are those of ``CompactClassifier``.

    Examples
    --------
    >>> texts = [f"dialysis day {n}" for n in range(10)] + [f"well day {n}" for n in range(30)]
    >>> model = PointsClassifier(size=1, ban=["well"]).fit(texts, [1] * 10 + [0] * 30)
    >>> list(model.points_)
    ['dialysis']
    """

    _kind = "points"

    @property
    def points_(self) -> dict[str, int]:
        """Each tick box, and its points."""
        return {row["item"]: row["points"] for row in points_card(self._of_two())["items"]}

    @property
    def risks_(self) -> dict[int, float]:
        """Each total of points, and its risk."""
        return {row["total"]: row["risk"] for row in points_card(self._of_two())["table"]}
