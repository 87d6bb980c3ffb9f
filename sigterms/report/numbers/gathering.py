"""Gathering a report's findings. What ``evaluate`` has measured is not measured again."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from threadpoolctl import threadpool_limits

from sigterms.corpus.base import Corpus
from sigterms.evaluation.evaluating import Evaluation
from sigterms.evaluation.settings import Settings
from sigterms.models.registry import MODELS, REFERENCE
from sigterms.models.saved import SavedModel
from sigterms.report.numbers.findings import PERIOD, Findings, Row
from sigterms.report.numbers.sweeps import curve_scores, fit_sizes, sweep
from sigterms.report.numbers.terms import named_terms, term_cloud

ON_REQUEST = ("points",)
"""Models that the report shows only if ``evaluate`` ran them."""
MOST_LEVELS = 12
"""A stored column with more is shown only if ``--by`` names it."""


def gather(
    corpus: Corpus,
    settings: Settings,
    earlier: tuple[Row, SavedModel] | None,
    resampling: Row | None,
) -> Findings:
    """``earlier`` holds the result and the model of an ``evaluate`` with these ``settings``."""
    settings = replace(
        settings,
        models=tuple(name for name in MODELS if name in settings.names or name not in ON_REQUEST),
        vocab=settings.vocab[:1],
        save=settings.saved,
        by=_subgroup_columns(corpus, settings.by),
    )
    evaluation = Evaluation(corpus, settings)
    training, has_both = evaluation.candidates.training, evaluation.outcomes.has_both_classes
    # Without the reference model, the earlier entries lack their gaps from it.
    is_reused = (
        earlier and REFERENCE in earlier[0]["models"] and evaluation.candidates.adopt(earlier[1])
    )
    # Measuring keeps one core busy at most, so the sweep is fitted beside it.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as beside:
        fitting = beside.submit(fit_sizes, evaluation)
        result = (
            _completed(earlier[0], evaluation) if earlier and is_reused else evaluation.result()
        )
        fitting.result()
    if earlier and "fitted" in earlier[0]:
        result["fitted"] = earlier[0]["fitted"]
    model, terms = evaluation.model, named_terms(training, settings.method, settings.min_doc_count)
    return Findings(
        info=corpus.info,
        summary=corpus.summary(),
        result=result,
        model=model,
        truth=evaluation.truth,
        risks=model.calibration.risks(evaluation.scores(evaluation.saved)),
        terms=terms,
        cloud=term_cloud(training, terms),
        sweep=sweep(evaluation) if has_both else [],
        scores=curve_scores(evaluation) if has_both else {},
        resampling=resampling if resampling and resampling["positive"] == model.positive else None,
    )


def _subgroup_columns(corpus: Corpus, asked: tuple[str, ...]) -> tuple[str, ...]:
    """Those asked for, or else every stored category of few levels; and the time, if stored."""
    stored = corpus.info.subgroups
    categories = [name for name in stored if name not in corpus.notes.numbers]
    usual = [name for name in categories if 2 <= len(stored[name]) <= MOST_LEVELS]
    return tuple(dict.fromkeys([*(asked or usual), *[PERIOD] * (PERIOD in stored)]))


def _completed(earlier: Row, evaluation: Evaluation) -> Row:
    """The earlier result, with the models and subgroups that it lacks."""
    settings, models = evaluation.settings, earlier["models"]
    result = {key: value for key, value in earlier.items() if key not in ("sweep", "changed")}
    result["settings"] = settings.as_json()
    result["models"] = {
        name: models.get(name) or evaluation.entry(name, settings.vocab[0])
        for name in settings.names
    } | models
    if evaluation.by:
        known = earlier.get("subgroups", {})
        result["subgroups"] = {
            column: known.get(column) or evaluation.subgroups(column) for column in evaluation.by
        }
    return result
