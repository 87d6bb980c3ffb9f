"""Everything that a report is made from."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sigterms.corpus.facts import CorpusInfo
from sigterms.evaluation.evaluating import Evaluation
from sigterms.evaluation.settings import Settings
from sigterms.models.registry import MODELS
from sigterms.models.saved import SavedModel
from sigterms.report.numbers.curves import FEWEST_NOTES, Columns
from sigterms.report.numbers.sweeps import curve_scores, sweep
from sigterms.report.numbers.terms import named_terms, term_cloud

Row = dict[str, Any]


def with_every_model(settings: Settings) -> Settings:
    """The same evaluation, of the same saved model, beside all the others."""
    return replace(settings, models=MODELS, vocab=settings.vocab[:1], save=settings.saved)


@dataclass(frozen=True)
class Findings:
    """``result`` is what ``evaluate --json`` prints.

    ``truth``, ``risks`` and ``scores`` have an entry for each test note, so they are only ever
    drawn or written through ``curves``. Test notes of one class have no ``sweep`` or ``scores``.
    """

    info: CorpusInfo
    summary: Row
    result: Row
    model: SavedModel
    terms: list[Row]
    cloud: Columns
    sweep: list[Row]
    truth: np.ndarray
    risks: np.ndarray
    scores: dict[str, np.ndarray]
    resampling: Row | None

    @classmethod
    def of(cls, evaluation: Evaluation, resampling: Row | None = None) -> Self:
        settings, training = evaluation.settings, evaluation.candidates.training
        truth, model = evaluation.truth, evaluation.model
        terms = named_terms(training, settings.method, settings.min_doc_count)
        has_both = truth.any() and not truth.all()
        return cls(
            info=evaluation.corpus.info,
            summary=evaluation.corpus.summary(),
            terms=terms,
            cloud=term_cloud(training, terms),
            sweep=sweep(evaluation) if has_both else [],
            scores=curve_scores(evaluation) if has_both else {},
            result=evaluation.result(),
            model=model,
            truth=truth,
            risks=model.calibration.risks(evaluation.scores(evaluation.saved)),
            resampling=resampling
            if resampling and resampling["positive"] == model.positive
            else None,
        )

    @property
    def has_curves(self) -> bool:
        """Whether the test notes are of both classes, and enough to pool."""
        return bool(self.scores) and len(self.truth) >= 2 * FEWEST_NOTES

    def subgroups(self) -> list[Row]:
        """Each column's ``levels``, less those too ``small`` to name.

        Where one level's events are withheld, all are: the total would give them away.
        """
        tables = []
        for column, levels in self.result.get("subgroups", {}).items():
            levels = [level for level in levels if level["notes"]]
            named = [level for level in levels if level["notes"] >= FEWEST_NOTES]
            if withheld := any(level["too_few_events"] for level in levels):
                named = [level | {"events": None} for level in named]
            small = len(levels) - len(named)
            tables.append({"column": column, "levels": named, "small": small, "withheld": withheld})
        return tables
