"""The models that an evaluation's settings ask for, and how each scores and flags notes."""

from dataclasses import replace

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.evaluation.cutoffs import best_cwa_cutoff
from sigterms.evaluation.settings import Settings
from sigterms.evaluation.trials import Trials
from sigterms.models.catalog import ALL_WORDS, Rebalance, Spec
from sigterms.models.linear import LinearModel
from sigterms.models.logistic import sigmoid
from sigterms.models.saved import SavedModel
from sigterms.reading.labels import find_class
from sigterms.terms.named import banned_columns, kept_columns
from sigterms.terms.selection import TrainingSet


class Candidates:
    """Everything here is learnt from training notes alone."""

    def __init__(self, corpus: Corpus, settings: Settings, rebalance: Rebalance | None) -> None:
        self.settings, self._rebalance = settings, rebalance
        classes = corpus.info.classes
        place = find_class(classes, settings.positive or corpus.info.positive)
        self.place, self.positive = place, classes[place]
        banned, self.unknown_bans = banned_columns(corpus.vocabulary, settings.ban)
        self.training = replace(TrainingSet.of(corpus, place), banned=banned)
        self._keep = kept_columns(self.training, settings.keep, min(settings.vocab))
        self.trials = Trials(self.training, corpus.info.seed)
        self._finished: dict[Spec, SavedModel] = {}

    def spec(self, name: str, size: int) -> Spec:
        settings = self.settings
        return Spec(
            name,
            0 if name in ALL_WORDS else size,
            settings.method,
            settings.min_doc_count,
            settings.boost,
            self._keep if name == "compact" else (),
            self._rebalance if name == "logistic" else None,
        )

    def finished(self, spec: Spec) -> SavedModel:
        """The model as it would be saved: calibrated, with its cut-off."""
        if spec not in self._finished:
            self._finished[spec] = self.trials.finish(spec, self.settings.rule)
        return self._finished[spec]

    def flags(
        self, spec: Spec, model: LinearModel, fitted_on: TrainingSet, scores: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Which scores an uncalibrated model flags, and its threshold as a probability.

        The recipe's models cut at 0.5, where a tie goes to the majority.
        """
        moved = spec.name == "logistic" and self.settings.sampler == "threshold"
        if spec.name != "compact" and not moved:
            return scores >= 0 if fitted_on.truth.mean() > 0.5 else scores > 0, 0.5
        truth, own = fitted_on.truth, sigmoid(self.trials.scores(model, fitted_on.rows))
        if moved:
            threshold = best_cwa_cutoff(truth, own, self.settings.weight)
        else:
            threshold = self.settings.rule.choose(truth, own, own)
        return sigmoid(scores) >= threshold, threshold

    def listed_columns(self, spec: Spec) -> np.ndarray:
        """A model's terms; of a model of all words, the heaviest that may be shown."""
        model = self.trials.model(spec)
        if spec.name not in ALL_WORDS:
            return model.columns
        ranked = model.columns[np.argsort(-np.abs(model.weights), kind="stable")]
        return ranked[self.training.first_allowed(ranked, self.settings.vocab[0])]
