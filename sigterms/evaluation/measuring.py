"""Fitting on the training notes and measuring on the test notes: ``sigterms evaluate``."""

from functools import cached_property
from typing import Any

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.evaluation.bootstrap import Bootstrap, Figures, summarise
from sigterms.evaluation.candidates import Candidates
from sigterms.evaluation.cross_validation import cross_validate
from sigterms.evaluation.leaks import find_leaks
from sigterms.evaluation.metrics import Confusion
from sigterms.evaluation.settings import Settings
from sigterms.evaluation.subgroups import by_subgroup, stored_columns
from sigterms.models.catalog import Rebalance, Spec
from sigterms.models.saved import SavedModel
from sigterms.writing import records

AREAS = ("average_precision", "roc_auc")


class Evaluation:
    """``rows`` are the test notes, and ``truth`` says which of them are positive."""

    def __init__(
        self, corpus: Corpus, settings: Settings, rebalance: Rebalance | None = None
    ) -> None:
        self.corpus, self.settings = corpus, settings
        self._by = stored_columns(corpus, settings.by)
        self.candidates = Candidates(corpus, settings, rebalance)
        self.trials = self.candidates.trials
        self.rows = np.flatnonzero(corpus.notes.is_test)
        self.truth = corpus.notes.labels[self.rows] == self.candidates.place
        self.saved = self.candidates.spec(settings.saved, settings.vocab[0])
        self._scores: dict[Spec, np.ndarray] = {}
        self._areas: dict[Spec, Figures] = {}
        self._calibrated: dict[Spec, dict[str, Any]] = {}

    @property
    def model(self) -> SavedModel:
        """The model to save."""
        return self.candidates.finished(self.saved)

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
        folds = self.trials.calibration_folds()
        self.trials.prepare(
            (spec, count)
            for spec in specs.values()
            for count in (1, settings.cv, self._is_calibrated(spec) and folds)
            if count
        )
        sweep = [
            {"model": name, "vocab": size, **self._entry(spec, size)}
            for (name, size), spec in specs.items()
        ]
        result = {
            "positive": self.candidates.positive,
            "prevalence": float(self.truth.mean()),
            "train": len(training.rows),
            "train_positives": training.class_size,
            "test": len(self.rows),
            "test_positives": int(self.truth.sum()),
            "too_few_events": not self._bootstrap or self._bootstrap.too_few_events,
            "method": settings.method,
            "vocab": settings.vocab[0],
            "models": dict(zip(settings.names, sweep, strict=False)),
            "saved": self._saved_entry(),
            "leaks": find_leaks(training),
            "settings": settings.as_json(),
            "fingerprint": info.fingerprint,
            "synthetic": info.synthetic,
        }
        if len(settings.vocab) > 1:
            result["sweep"] = sweep
        if self._by:
            measured = self.model, self.truth, self.scores(self.saved), settings.weight
            result["subgroups"] = {by: by_subgroup(self.corpus, by, *measured) for by in self._by}
        return result

    def _is_calibrated(self, spec: Spec) -> bool:
        return spec.name == "compact" or spec == self.saved

    def _entry(self, spec: Spec, size: int) -> dict[str, Any]:
        candidates, model, cv = self.candidates, self.trials.model(spec), self.settings.cv
        if spec.name == "compact":
            entry = self._at_own_cutoff(spec)
        else:
            flags, threshold = candidates.flags(spec, model, candidates.training, self.scores(spec))
            entry = {"threshold": threshold} | self._measure(spec, flags)
        columns = candidates.listed_columns(spec)
        terms = self.corpus.vocabulary.take(columns)
        entry |= {"terms": terms, "term_count": len(model.columns)}
        if folds := cv or (self._is_calibrated(spec) and self.trials.calibration_folds()):
            shares = self.trials.stability(spec, folds, columns).tolist()
            entry["stability"] = dict(zip(terms, shares, strict=True))
        if cv:
            entry["cv"] = cross_validate(candidates, spec, cv)
        if self._bootstrap and "logistic" in self.settings.names and spec.name != "logistic":
            ours, theirs = self._areas_of(spec), self._areas_of(candidates.spec("logistic", size))
            entry["versus_logistic"] = summarise({k: ours[k] - theirs[k] for k in AREAS})
        return entry

    def _saved_entry(self) -> dict[str, Any]:
        model, training = self.model, self.candidates.training
        columns = self.candidates.listed_columns(self.saved)
        linear, within = model.linear, training.doc_counts[columns]
        weights = linear.weights * (1 if linear.scales is None else linear.scales)
        order = np.argsort(linear.columns)
        places = order[np.searchsorted(linear.columns, columns, sorter=order)]
        folds = self.settings.cv or self.trials.calibration_folds()
        card = {
            "term": np.array(self.corpus.vocabulary.take(columns), object),
            "weight": model.calibration.slope * weights[places],
            "class_share": within / training.class_size,
            "rest_share": (training.bg_counts[columns] - within) / training.rest.class_size,
            "stability": self.trials.stability(self.saved, folds, columns),
        }
        return {
            "name": model.name,
            **self._at_own_cutoff(self.saved),
            "cutoff": self.settings.rule.as_json(),
            "term_count": len(model.terms),
            "card": records(card),
        }

    def _at_own_cutoff(self, spec: Spec) -> dict[str, Any]:
        """The figures of a model as ``predict`` would use it."""
        model, scores = self.candidates.finished(spec), self.scores(spec)
        if spec not in self._calibrated:
            flags = model.calibration.risks(scores) >= model.threshold
            self._calibrated[spec] = self._measure(spec, flags, model.calibration.log_odds(scores))
        return {"threshold": model.threshold} | self._calibrated[spec]

    def _measure(
        self, spec: Spec, flags: np.ndarray, log_odds: np.ndarray | None = None
    ) -> dict[str, Any]:
        if not self._bootstrap:
            counted = Confusion.of(self.truth, flags).figures(self.settings.weight)
            return (
                dict.fromkeys(AREAS) | {k: float(v) for k, v in counted.items()} | {"intervals": {}}
            )
        figures = self._areas_of(spec) | self._bootstrap.at_cutoff(flags, self.settings.weight)
        if log_odds is not None:
            figures |= self._bootstrap.calibration(log_odds)
        return summarise(figures)

    def _areas_of(self, spec: Spec) -> Figures:
        assert self._bootstrap
        if spec not in self._areas:
            self._areas[spec] = self._bootstrap.areas(self.scores(spec))
        return self._areas[spec]

    @cached_property
    def _bootstrap(self) -> Bootstrap | None:
        """None where the test notes are all of one class, and so have no areas."""
        if self.truth.all() or not self.truth.any():
            return None
        return Bootstrap(self.truth, self.corpus.notes.clusters[self.rows], self.corpus.info.seed)
