"""The models that an evaluation's settings ask for, and how each scores and flags notes."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.corpus.narrowing import without_rare_phrases
from sigterms.evaluation.columns import covariate, stored_name
from sigterms.evaluation.cutoffs import best_cwa_cutoff
from sigterms.evaluation.metrics import Confusion, Curve
from sigterms.evaluation.settings import Settings
from sigterms.evaluation.trials import Trials
from sigterms.models.linear import LinearModel, Spec
from sigterms.models.logistic import sigmoid
from sigterms.models.registry import REGISTRY
from sigterms.models.saved import SavedModel
from sigterms.reading.labels import find_class
from sigterms.samplers.registry import resample
from sigterms.terms.concepts import concept_columns
from sigterms.terms.named import banned_columns, kept_columns
from sigterms.terms.selection import TrainingSet
from sigterms.tokens.patterns import spell

AUTO_SIZES = (5, 10, 25, 50, 100)


def needed_part(corpus: Corpus, settings: Settings) -> Corpus:
    """The corpus without the terms that none of these models could use."""
    if any(REGISTRY[name].has_all_words for name in settings.names):
        return corpus
    members = [member for members in settings.concepts.values() for member in members]
    named = map(spell, [*settings.ban, *settings.keep, *members])
    return without_rare_phrases(corpus, settings.min_doc_count, named)


class Candidates:
    """Everything here is learnt from training notes alone.

    Where the settings leave the number of terms open it is chosen here, and ``vocab_search`` says
    how.
    """

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self.settings = settings
        classes, seed = corpus.info.classes, corpus.info.seed
        self.place = find_class(classes, settings.positive or corpus.info.positive)
        self.positive = classes[self.place]
        banned, self.unknown_bans = banned_columns(corpus.vocabulary, settings.ban)
        names = [stored_name(corpus, name, "--covariates") for name in settings.covariates]
        covariates = {name: covariate(corpus, name) for name in names}
        training = TrainingSet.of(corpus, self.place)
        self.training = replace(training, banned=banned, bans=settings.ban, covariates=covariates)
        self.trials = Trials(self.training, seed)
        most_kept = min(settings.vocab, default=AUTO_SIZES[-1])
        self._concepts = concept_columns(self.training, settings.concepts)
        self._keep = kept_columns(self.training, settings.keep, most_kept, self._concepts)
        samples = settings.sampler not in (None, "class_weight")
        self._rebalance = partial(resample, str(settings.sampler), seed=seed) if samples else None
        self._finished: dict[Spec, SavedModel] = {}
        self.vocab_search: list[dict[str, Any]] = []
        if not settings.vocab and "vocab" not in REGISTRY[settings.saved].options:
            self.settings = replace(settings, vocab=Settings.vocab)
        elif not settings.vocab:
            specs = [self.spec(settings.saved, n) for n in AUTO_SIZES if n >= len(self._keep)]
            best, self.vocab_search = self.trials.smallest_as_good(specs)
            self.settings = replace(settings, vocab=(best.size,))

    @property
    def saved(self) -> Spec:
        return self.spec(self.settings.saved, self.settings.vocab[0])

    def spec(self, name: str, size: int) -> Spec:
        settings, options = self.settings, REGISTRY[name].options
        return Spec(
            name,
            size if "vocab" in options else 0,
            settings.method,
            settings.min_doc_count,
            settings.boost,
            self._keep if "keep" in options else (),
            self._rebalance if "sampler" in options else None,
            not settings.no_families,
            self._concepts if "concepts" in options else (),
        )

    def finished(self, spec: Spec) -> SavedModel:
        """The model as it would be saved: calibrated, with its cut-off."""
        if spec not in self._finished:
            model = self.trials.finish(spec, self.settings.rule)
            self._finished[spec] = replace(model, settings=self.settings.of_model(spec.name))
        return self._finished[spec]

    def adopt(self, model: SavedModel) -> bool:
        """Spare the folds of the model to save, if an earlier run's ``model`` is the same fit."""
        ours, theirs = self.trials.model(self.saved).term_weights, model.linear.term_weights
        if is_same := ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-9, atol=0):
            self._finished[self.saved] = replace(model, linear=self.trials.model(self.saved))
        return bool(is_same)

    def flags(
        self, spec: Spec, model: LinearModel, fitted_on: TrainingSet, scores: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Which scores an uncalibrated model flags, and its threshold as a probability.

        The published models cut at 0.5, where a tie goes to the majority.
        """
        moved = spec.rebalance and self.settings.sampler == "threshold"
        if not REGISTRY[spec.name].gives_risks and not moved:
            return scores >= 0 if fitted_on.truth.mean() > 0.5 else scores > 0, 0.5
        truth, own = fitted_on.truth, sigmoid(self.trials.scores(model, fitted_on.rows))
        if moved:
            threshold = min(max(best_cwa_cutoff(truth, own, self.settings.weight), 0.0), 1.0)
        else:
            threshold = self.settings.rule.choose(truth, own, own)
        return sigmoid(scores) >= threshold, threshold

    def cross_validate(self, spec: Spec, count: int) -> dict[str, Any]:
        """Each figure's mean over the folds, with its ``spread`` and the ``folds``' own figures."""
        trials, training, folds = self.trials, self.training, []
        for model, (part, held) in zip(
            trials.models(spec, count), trials.folds(count), strict=True
        ):
            truth, scores = training.truth[held], trials.scores(model, training.rows[held])
            flags, _ = self.flags(spec, model, part, scores)
            figures = Curve.of(truth, scores).areas()
            figures |= Confusion.of(truth, flags).figures(self.settings.weight)
            folds.append({name: float(figure) for name, figure in figures.items()})
        series = {name: np.array([fold[name] for fold in folds]) for name in folds[0]}
        spread = {name: float(values.std(ddof=1)) for name, values in series.items()}
        means = {name: float(values.mean()) for name, values in series.items()}
        return means | {"spread": spread, "folds": folds}

    def listed_places(self, spec: Spec) -> np.ndarray:
        """Which of a model's terms are listed: of all words, the heaviest that may be shown."""
        model = self.trials.model(spec)
        if not REGISTRY[spec.name].has_all_words:
            return np.arange(len(model.columns))
        ranked = np.argsort(-np.abs(model.term_weights), kind="stable")
        return ranked[self.training.first_allowed(model.columns[ranked], self.settings.vocab[0])]
