"""Each model's test figures against its number of terms: the numbers of the recipe's figures."""

from dataclasses import replace
from typing import Any

import numpy as np

from sigterms.evaluation.evaluating import Evaluation
from sigterms.evaluation.metrics import Confusion, Curve
from sigterms.models.linear import Spec
from sigterms.models.registry import ALL_WORDS

RECIPE_SIZES = (5, 10, 25, 50, 100, 250, 500, 1000)
SIZES = {
    "compact": (5, 10, 25, 100, 250, 1000),  # Its fits are the slowest, and its line is smooth.
    "logistic": RECIPE_SIZES,
    "frequent": RECIPE_SIZES,
    "count_linear": RECIPE_SIZES,
}
CURVE_SIZE = 100
COUNT_METHODS = ("chi_square", "jlh")


def sized_specs(evaluation: Evaluation) -> list[Spec]:
    """The models to sweep, each from its smallest size up."""
    spec, own_size = evaluation.candidates.spec, evaluation.settings.vocab[0]
    specs = [spec(name, n) for name in SIZES for n in sorted({*SIZES[name], own_size})]
    counting = [one for one in specs if one.name == "count_linear"]
    specs += [replace(one, method=method) for method in COUNT_METHODS for one in counting]
    return [one for one in dict.fromkeys(specs) if one.size >= len(one.keep)]


def fit_sizes(evaluation: Evaluation) -> None:
    """Fit the largest first, so that no core is left to finish one alone."""
    specs = sorted(sized_specs(evaluation), key=lambda spec: -spec.size)
    evaluation.trials.prepare((spec, 1) for spec in specs)


def sweep(evaluation: Evaluation) -> list[dict[str, Any]]:
    """A row for each model and size, until its terms run out. All words have no ``size``."""
    sized = sized_specs(evaluation)
    candidates, rows, seen = evaluation.candidates, [], set()
    for spec in [*sized, *(candidates.spec(name, 0) for name in ALL_WORDS)]:
        model = evaluation.trials.model(spec)
        terms = len(model.columns)
        if not terms or (spec.name, spec.method, terms) in seen:
            continue
        seen.add((spec.name, spec.method, terms))
        scores = evaluation.scores(spec)
        flags, _ = candidates.flags(spec, model, candidates.training, scores)
        counted = Confusion.of(evaluation.truth, flags).figures()
        figures = {name: counted[name] for name in ("precision", "recall", "flagged")}
        figures |= Curve.of(evaluation.truth, scores).areas()
        rows.append(
            {"model": spec.name, "method": spec.method, "size": min(spec.size, terms) or None}
            | {name: float(value) for name, value in figures.items()}
            | {"prevalence": float(evaluation.truth.mean())}
        )
    return rows


def curve_scores(evaluation: Evaluation) -> dict[str, np.ndarray]:
    """The test notes' scores by each model at 100 terms, and by those of all words."""
    size = max(CURVE_SIZE, len(evaluation.settings.keep))
    spec = evaluation.candidates.spec
    return {name: evaluation.scores(spec(name, size)) for name in (*SIZES, *ALL_WORDS)}
