"""Cross-validation within the training notes, with the terms chosen again in every fold."""

from typing import Any

import numpy as np

from sigterms.evaluation.candidates import Candidates
from sigterms.evaluation.metrics import Confusion, Curve
from sigterms.models.catalog import Spec


def cross_validate(candidates: Candidates, spec: Spec, count: int) -> dict[str, Any]:
    """Each figure's mean over the folds, with its ``spread`` and the ``folds``' own figures."""
    trials, training, folds = candidates.trials, candidates.training, []
    for model, (part, held) in zip(trials.models(spec, count), trials.folds(count), strict=True):
        truth, scores = training.truth[held], trials.scores(model, training.rows[held])
        flags, _ = candidates.flags(spec, model, part, scores)
        figures = Curve.of(truth, scores).areas()
        figures |= Confusion.of(truth, flags).figures(candidates.settings.weight)
        folds.append({name: float(figure) for name, figure in figures.items()})
    series = {name: np.array([fold[name] for fold in folds]) for name in folds[0]}
    spread = {name: float(values.std(ddof=1)) for name, values in series.items()}
    means = {name: float(values.mean()) for name, values in series.items()}
    return means | {"spread": spread, "folds": folds}
