"""The paper's study: every sampler with every learner, under cross-validation."""

from typing import Any

import numpy as np

from sigterms.corpus.splitting import (
    assign_folds,
    choose_test_rows,
    clusters_per_class,
    number_in_order,
)
from sigterms.errors import SigtermsError
from sigterms.evaluation.metrics import Confusion, Curve, brier_score
from sigterms.progress import Progress, silent
from sigterms.resampling.fits import Fits
from sigterms.resampling.learners import INAPPLICABLE, Guess
from sigterms.resampling.plan import MIN_FOLDS, Cases, Plan
from sigterms.resampling.verdict import Outcomes, judge


def run_study(cases: Cases, plan: Plan, progress: Progress = silent) -> dict[str, Any]:
    """The figures of each pair and the verdict, as plain JSON values."""
    rows = _sample(cases, plan)
    truth, clusters = cases.truth[rows], number_in_order(cases.clusters[rows])
    folds = _folds(truth, clusters, plan, sampled=len(rows) < len(cases.truth))
    fits = Fits(cases, rows, folds, plan)
    fits.run(progress)
    results, flags, left_out = [], {}, []
    for pair in plan.pairs():
        names = {"sampler": pair[0], "learner": pair[1]}
        if reason := INAPPLICABLE.get(pair) or fits.refusals.get(pair[0]):
            left_out.append(names | {"reason": reason})
            continue
        flags[pair], by_fold = np.zeros(len(rows), bool), []
        for fold in range(plan.folds):
            held, guess = folds == fold, fits.guess(pair, fold)
            flags[pair][held] = guess.scores > fits.cut_off(pair, fold)
            by_fold.append(_figures(truth[held], flags[pair][held], guess, plan.weight))
        figures = {name: [each[name] for each in by_fold] for name in by_fold[0]}
        means = {name: float(np.mean(values)) for name, values in figures.items()}
        spread = {name: float(np.std(values, ddof=1)) for name, values in figures.items()}
        results.append(names | means | {"spread": spread, "cwa_by_fold": figures["cwa"]})
    if not results:
        raise SigtermsError(next(iter(fits.refusals.values())))
    return {
        "positive": cases.positive,
        "rows": len(rows),
        "positives": int(truth.sum()),
        "total_rows": len(cases.truth),
        "sampled": len(rows) < len(cases.truth),
        "folds": plan.folds,
        "weight": plan.weight,
        "seed": plan.seed,
        "results": results,
        "left_out": left_out,
        **judge(Outcomes(flags, truth, clusters, folds, plan.weight)),
    }


def _sample(cases: Cases, plan: Plan) -> np.ndarray:
    """All rows, or about ``max_rows`` of them in whole clusters, with the same prevalence."""
    if not 0 < plan.max_rows < len(cases.truth):
        return np.arange(len(cases.truth))
    labels, clusters = cases.truth.astype(int), number_in_order(cases.clusters)
    return np.flatnonzero(
        choose_test_rows(labels, clusters, plan.max_rows / len(clusters), plan.seed)
    )


def _folds(truth: np.ndarray, clusters: np.ndarray, plan: Plan, sampled: bool) -> np.ndarray:
    labels = truth.astype(int)
    spread = clusters_per_class(labels, clusters, 2)
    if spread.min() >= plan.folds:
        folds = assign_folds(labels, clusters, plan.folds, plan.seed)
        if len(np.unique(2 * folds + labels)) == 2 * plan.folds:
            return folds
    rarer = int(spread.argmin())
    size = np.count_nonzero(labels == rarer)
    found = f"{size:,} {'positive' if rarer else 'negative'} case{'' if size == 1 else 's'}"
    remedy = "Raise --max-rows" if sampled else "Add cases"
    if spread[rarer] < size:
        found += f", which groups and repeats bind into {spread[rarer]:,}"
        remedy += ", or check that the group column names the patient (--group, --no-group)"
    if spread[rarer] >= MIN_FOLDS and plan.folds > MIN_FOLDS:
        remedy += f", or use --folds {min(spread[rarer], plan.folds - 1)}"
    raise SigtermsError(
        f"Too few cases for {plan.folds} folds, which each need both classes: the "
        f"{'sample' if sampled else 'data'} has {found}. {remedy}."
    )


def _figures(truth: np.ndarray, flags: np.ndarray, guess: Guess, weight: float) -> dict[str, float]:
    curve = Curve.of(truth, guess.scores)
    figures = Confusion.of(truth, flags).figures(weight) | {
        "roc_auc": curve.roc_auc(),
        "average_precision": curve.average_precision(),
        "brier": brier_score(truth, guess.risks),
    }
    return {name: float(value) for name, value in figures.items()}
