"""Fitting on the training notes and measuring on the test notes: ``sigterms evaluate``."""

from functools import cached_property
from typing import Any

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.evaluation.baseline import Baseline
from sigterms.evaluation.candidates import Candidates
from sigterms.evaluation.card import concept_rows, covariate_card, points_card, term_card
from sigterms.evaluation.columns import stored_name, stored_subgroups
from sigterms.evaluation.conclusions import conclusions
from sigterms.evaluation.leaks import find_leaks
from sigterms.evaluation.measuring import Outcomes, measure_levels
from sigterms.evaluation.settings import Settings
from sigterms.models.linear import Spec
from sigterms.models.registry import REFERENCE, REGISTRY, WITHOUT_TEXT
from sigterms.models.saved import SavedModel


class Evaluation:
    """``rows`` are the test notes, and ``truth`` says which of them are positive."""

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self.corpus = corpus
        self.by = [stored_name(corpus, name, "--by") for name in settings.by]
        self._score = settings.baseline and stored_name(corpus, settings.baseline, "--baseline")
        self.candidates = Candidates(corpus, settings)
        self.settings, self.saved = self.candidates.settings, self.candidates.saved
        self.trials = self.candidates.trials
        self.rows = np.flatnonzero(corpus.notes.is_test)
        self.truth = corpus.notes.labels[self.rows] == self.candidates.place
        self._scores: dict[Spec, np.ndarray] = {}
        self._calibrated: dict[Spec, dict[str, Any]] = {}

    @property
    def model(self) -> SavedModel:
        """The model to save."""
        return self.candidates.finished(self.saved)

    @cached_property
    def outcomes(self) -> Outcomes:
        clusters = self.corpus.notes.clusters[self.rows]
        return Outcomes(self.truth, clusters, self.settings.weight, self.corpus.info.seed)

    @cached_property
    def baseline(self) -> Baseline | None:
        if not self._score:
            return None
        workload = self.model.about["training_flagged"] or self.settings.rule.share
        return Baseline(self.candidates.training, self._score, workload, self.outcomes)

    def scores(self, spec: Spec) -> np.ndarray:
        """The test notes' scores."""
        if spec not in self._scores:
            self._scores[spec] = self.trials.scores(self.trials.model(spec), self.rows)
        return self._scores[spec]

    def result(self) -> dict[str, Any]:
        """What ``evaluate --json`` prints."""
        settings, info, training = self.settings, self.corpus.info, self.candidates.training
        specs = {
            (name, size): self.candidates.spec(name, size)
            for size in settings.vocab
            for name in settings.names
        }
        self.trials.prepare(
            (spec, folds) for spec in specs.values() for folds in self._fold_counts(spec)
        )
        self.outcomes.prepare(map(self.scores, specs.values()))
        sweep = [self.entry(name, size) for name, size in specs]
        result: dict[str, Any] = {
            "positive": self.candidates.positive,
            "prevalence": float(self.truth.mean()),
            "train": len(training.rows),
            "train_positives": training.class_size,
            "test": len(self.rows),
            "test_positives": int(self.truth.sum()),
            "too_few_events": self.outcomes.too_few_events,
            "method": settings.method,
            "vocab": settings.vocab[0],
            "models": dict(zip(settings.names, sweep, strict=False)),
            "saved": self._saved_entry(),
            "leaks": find_leaks(training),
            "settings": settings.as_json(),
            "fingerprint": info.fingerprint,
            "synthetic": info.synthetic,
        }
        if self.baseline:
            result["models"]["baseline"] = self.baseline.entry()
        result["warning"] = result["saved"]["warning"]
        result["conclusions"] = conclusions(result["models"], settings.saved)
        if settings.concepts:
            result["concepts"] = concept_rows(self.candidates, self.model)
        if len(settings.vocab) > 1:
            result["sweep"] = sweep
        if self.candidates.vocab_search:
            result["vocab_search"] = self.candidates.vocab_search
        if self.by:
            result["subgroups"] = {column: self.subgroups(column) for column in self.by}
        return result

    def entry(self, name: str, size: int) -> dict[str, Any]:
        """One model's figures and terms."""
        candidates, spec = self.candidates, self.candidates.spec(name, size)
        model, scores = self.trials.model(spec), self.scores(spec)
        entry: dict[str, Any] = {"model": name, "vocab": size}
        if REGISTRY[name].gives_risks:
            entry |= self._at_own_cutoff(spec)
        else:
            flags, threshold = candidates.flags(spec, model, candidates.training, scores)
            entry |= {"threshold": threshold} | self.outcomes.measure(scores, flags)
        columns = model.columns[candidates.listed_places(spec)]
        terms = self.trials.training.cache.names(columns)
        entry |= {"terms": terms, "term_count": len(model.columns)}
        if folds := self._fold_counts(spec)[1:]:
            shares = self.trials.stability(spec, folds[0], columns).tolist()
            entry["stability"] = dict(zip(terms, shares, strict=True))
        if self.settings.cv:
            entry["cv"] = candidates.cross_validate(spec, self.settings.cv)
        if REGISTRY[name].has_points:
            entry["points"] = points_card(candidates.finished(spec))
        return entry | self._gaps(spec, size)

    def subgroups(self, column: str) -> list[dict[str, Any]]:
        """The saved model's figures at each level of a stored column."""
        levels, codes = stored_subgroups(self.corpus, column)
        risks = self.model.calibration.risks(self.scores(self.saved))
        return measure_levels(
            levels,
            codes[self.rows],
            self.truth,
            risks,
            self.outcomes.clusters,
            threshold=self.model.threshold,
            weight=self.settings.weight,
            seed=self.corpus.info.seed,
        )

    def _fold_counts(self, spec: Spec) -> list[int]:
        """The fits that a model needs: on all training notes, for ``--cv``, and to calibrate it."""
        is_calibrated = REGISTRY[spec.name].gives_risks or spec == self.saved
        counts = 1, self.settings.cv, is_calibrated and self.trials.calibration_folds()
        return [count for count in counts if count]

    def _gaps(self, spec: Spec, size: int) -> dict[str, Any]:
        """A model's lead over each other that it is compared with."""
        rivals = [REFERENCE] + [WITHOUT_TEXT] * ("covariates" in REGISTRY[spec.name].options)
        scores, gaps = self.scores(spec), {}
        for rival in rivals if self.outcomes.has_both_classes else ():
            if rival in self.settings.names and rival != spec.name:
                theirs = self.scores(self.candidates.spec(rival, size))
                gaps[f"versus_{rival}"] = self.outcomes.gap(scores, theirs)
        if self.baseline and (gap := self.baseline.gap(scores)):
            gaps["versus_baseline"] = gap
        return gaps

    def _saved_entry(self) -> dict[str, Any]:
        model, spec = self.model, self.saved
        entry = {
            "name": model.name,
            "id": model.id,
            **self._at_own_cutoff(spec),
            "cutoff": self.settings.rule.as_json(),
            "term_count": len(model.terms),
            "card": term_card(self.candidates, spec, self._fold_counts(spec)[1]),
        }
        if REGISTRY[spec.name].has_points:
            entry["points"] = points_card(model)
        if model.covariates:
            entry["covariates"] = covariate_card(model, self.candidates.training)
        return entry

    def _at_own_cutoff(self, spec: Spec) -> dict[str, Any]:
        """The figures of a model as ``predict`` would use it."""
        if spec not in self._calibrated:
            model, scores = self.candidates.finished(spec), self.scores(spec)
            risks = model.calibration.risks(scores)
            figures = self.outcomes.measure(scores, risks >= model.threshold, risks)
            self._calibrated[spec] = {"threshold": model.threshold} | figures
        return self._calibrated[spec]
