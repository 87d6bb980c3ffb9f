"""Fitting models to a training set and to its folds, each once, in few passes over the corpus."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sigterms import __version__
from sigterms.errors import SigtermsError
from sigterms.evaluation.cutoffs import CutoffRule
from sigterms.evaluation.metrics import Confusion, Curve
from sigterms.models.calibration import Calibration
from sigterms.models.linear import LinearModel, Spec
from sigterms.models.logistic import log_losses
from sigterms.models.registry import ALL_WORDS, fit_model, likely_columns
from sigterms.models.saved import SavedModel
from sigterms.monitoring.profile import Profiler
from sigterms.parallel import ordered_map
from sigterms.terms.selection import TrainingSet
from sigterms.tokens.settings import TokenizerSettings

CALIBRATION_FOLDS = 5
MANY_WORDS = 10**8
ROLES = ("text", "id", "label", "group")
"""The columns whose names a model remembers."""

Job = tuple[Spec, int]
"""A model and a number of folds, where 1 stands for the whole training set."""


class Trials:
    def __init__(self, training: TrainingSet, seed: int = 0) -> None:
        self.training, self._seed = training, seed
        self._folds = {1: [(training, np.zeros(len(training.rows), bool))]}
        self._models: dict[Job, list[LinearModel]] = {}

    def calibration_folds(self) -> int:
        if self.training.most_folds < 2:
            raise SigtermsError(
                "The rarer class is too small: a risk can be calibrated only if it has training "
                "notes of two separate groups or texts, at least. Add notes of that class."
            )
        return min(CALIBRATION_FOLDS, self.training.most_folds)

    def folds(self, count: int) -> list[tuple[TrainingSet, np.ndarray]]:
        if count not in self._folds:
            self._folds[count] = self.training.folds(count, self._seed)
        return self._folds[count]

    def prepare(self, jobs: Iterable[Job]) -> None:
        """Fit whichever of these are not fitted yet. Each fold chooses its own terms."""
        jobs = [job for job in dict.fromkeys(jobs) if job not in self._models]
        if not jobs:
            return
        fits = [(spec, part) for spec, count in jobs for part, _ in self.folds(count)]
        self.training.cache.fetch(*ordered_map(lambda fit: likely_columns(*fit), fits))
        # A model of all words, or of very many notes, fills the cores and much memory by itself.
        is_large = self.training.lengths.sum() > MANY_WORDS
        threads = int(is_large or any(spec.name in ALL_WORDS for spec, _ in jobs))
        with threadpool_limits(1, "blas"):  # Its threads would only spin beside ours.
            models = iter(list(ordered_map(lambda fit: fit_model(*fit), fits, threads)))
        for spec, count in jobs:
            self._models[spec, count] = [next(models) for _ in range(count)]

    def models(self, spec: Spec, folds: int) -> list[LinearModel]:
        self.prepare([(spec, folds)])
        return self._models[spec, folds]

    def model(self, spec: Spec) -> LinearModel:
        return self.models(spec, 1)[0]

    def scores(self, model: LinearModel, rows: np.ndarray) -> np.ndarray:
        """The scores of some of the corpus's notes."""
        return model.scores(self.training.inputs(model.columns, rows))

    def held_out_scores(self, spec: Spec, folds: int) -> np.ndarray:
        """Each training note's log-odds from the fold's model that did not see it."""
        scores = np.empty(len(self.training.rows))
        for model, (_, held) in zip(self.models(spec, folds), self.folds(folds), strict=True):
            scores[held] = model.link.log_odds(self.scores(model, self.training.rows[held]))
        return scores

    def stability(self, spec: Spec, folds: int, columns: np.ndarray) -> np.ndarray:
        """In what share of the folds each of these terms, or a word of it, is chosen again."""
        parts = self.training.cache.parts
        chosen = np.zeros((folds, self.training.cache.width), bool)
        for words, model in zip(chosen, self.models(spec, folds), strict=True):
            words[parts(model.columns)] = True
        return np.array([chosen[:, parts(column)].any(axis=1).mean() for column in columns])

    def smallest_as_good(self, specs: list[Spec]) -> tuple[Spec, list[dict[str, Any]]]:
        """The first model whose held-out log loss is within a standard error of the best's.

        Also gives each one's held-out figures.
        """
        truth, folds = self.training.truth, self.calibration_folds()
        self.prepare((spec, folds) for spec in specs)
        scores = [self.held_out_scores(spec, folds) for spec in specs]
        losses = np.array(
            [log_losses(Calibration.fit(s, truth).log_odds(s), truth) for s in scores]
        )
        excess = losses - losses[losses.mean(axis=1).argmin()]
        errors = [np.linalg.norm(np.bincount(self.training.clusters, e - e.mean())) for e in excess]
        search = [
            {"vocab": spec.size, "log_loss": float(loss.mean())}
            | {name: float(area) for name, area in Curve.of(truth, own).areas().items()}
            for spec, loss, own in zip(specs, losses, scores, strict=True)
        ]
        return specs[int(np.argmax(excess.sum(axis=1) <= errors))], search

    def finish(self, spec: Spec, rule: CutoffRule) -> SavedModel:
        """The model with its calibration and cut-off."""
        training, folds = self.training, self.calibration_folds()
        self.prepare([(spec, 1), (spec, folds)])
        model, held_out = self.model(spec), self.held_out_scores(spec, folds)
        of_log_odds = Calibration.fit(held_out, training.truth)
        calibration = of_log_odds.after(model.link)
        risks = of_log_odds.risks(held_out), calibration.risks(self.scores(model, training.rows))
        threshold = rule.choose(training.truth, *risks)
        info = training.corpus.info
        place = training.corpus.notes.labels[training.rows[training.truth.argmax()]]
        positive, classes = info.classes[place], info.classes
        columns = info.source.get("columns", {})
        about: dict[str, Any] = {
            "sigterms": __version__,
            "fingerprint": info.fingerprint,
            "synthetic": info.synthetic,
            "training_notes": len(training.rows),
            "prevalence": float(training.truth.mean()),
            "calibration_folds": folds,
            "held_out_roc_auc": float(Curve.of(training.truth, held_out).roc_auc()),
            "held_out": _figures(training.truth, risks[0], threshold),
            "cutoff": rule.as_json(),
            "training_flagged": float(np.mean(risks[1] >= threshold)),
        }
        if label_rule := info.source.get("label_rule"):
            about["label_rule"] = label_rule
        saved = SavedModel(
            name=spec.name,
            positive=positive,
            negative=classes[1 - place] if len(classes) == 2 else f"not {positive}",
            tokenizer=TokenizerSettings.from_json(info.tokenizer),
            terms=training.terms(model.columns),
            linear=model,
            calibration=calibration,
            threshold=threshold,
            columns={"text": "text", "id": "id"} | {k: v for k, v in columns.items() if k in ROLES},
            about=about,
        )
        return replace(saved, profile=self._profiler.profile(saved))

    @cached_property
    def _profiler(self) -> Profiler:
        return Profiler(self.training)


def _figures(truth: np.ndarray, risks: np.ndarray, threshold: float) -> dict[str, float]:
    counted = Confusion.of(truth, risks >= threshold).figures()
    figures = Curve.of(truth, risks).areas() | {
        k: counted[k] for k in ("precision", "recall", "flagged")
    }
    return {name: float(figure) for name, figure in figures.items()}
