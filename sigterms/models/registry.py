"""The models by name, with all that is particular to each. A new model is one more entry."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sigterms.features.terms import Weighting
from sigterms.models import compact, full, points, reference
from sigterms.models.linear import LinearModel, Spec
from sigterms.terms.selection import TrainingSet


@dataclass(frozen=True)
class Kind:
    """A kind of model.

    ``fit`` gives a model whose columns are the corpus's. ``likely_columns`` are those that it will
    probably read, so that one pass over the corpus can fetch them for several fits.
    """

    fit: Callable[[Spec, TrainingSet], LinearModel]
    likely_columns: Callable[[Spec, TrainingSet], np.ndarray]
    options: tuple[str, ...] = ("vocab",)
    """The options of ``evaluate`` that it follows, of those that only some models do."""
    needs: str | None = None
    """An option without which it has no meaning, and with which it always runs."""
    is_default: bool = False
    has_all_words: bool = False
    has_points: bool = False
    gives_risks: bool = False
    """Whether it is measured as it would be saved: calibrated, and at its own cut-off."""


REGISTRY = {
    "count_linear": Kind(
        partial(reference.fit_count_scorer, Weighting(norm="l1")),
        reference.likely_of_both_classes,
        is_default=True,
    ),
    "count_softmax": Kind(
        partial(reference.fit_count_scorer, Weighting()),
        reference.likely_of_both_classes,
        is_default=True,
    ),
    "logistic": Kind(
        reference.fit_significant,
        reference.likely_significant,
        options=("vocab", "sampler"),
        is_default=True,
    ),
    "frequent": Kind(reference.fit_frequent, reference.likely_frequent, is_default=True),
    "compact": Kind(
        compact.fit,
        compact.likely_columns,
        options=("vocab", "keep", "covariates", "concepts", "no_families"),
        is_default=True,
        gives_risks=True,
    ),
    "tfidf": Kind(reference.fit_tfidf, reference.likely_significant),
    "all_words": Kind(
        reference.fit_all_words, reference.every_column, options=(), has_all_words=True
    ),
    "full": Kind(full.fit, reference.every_column, options=("covariates",), has_all_words=True),
    "points": Kind(
        points.fit,
        compact.likely_columns,
        options=("vocab", "keep", "covariates", "concepts", "no_families"),
        gives_risks=True,
        has_points=True,
    ),
    "covariates": Kind(
        reference.fit_covariates,
        reference.no_column,
        options=("covariates",),
        needs="covariates",
        gives_risks=True,
    ),
}

MODELS = tuple(name for name, kind in REGISTRY.items() if not kind.needs)
"""What ``--models all`` runs."""
DEFAULT_MODELS = tuple(name for name, kind in REGISTRY.items() if kind.is_default)
ALL_WORDS = tuple(name for name, kind in REGISTRY.items() if kind.has_all_words)
PREFERRED = "compact"
"""The model that is saved, if it ran and the user names no other."""
REFERENCE = "logistic"
"""The model that the others' gaps are measured from."""
WITHOUT_TEXT = "covariates"
"""The model that shows what the notes add to the covariates."""


def fit_model(spec: Spec, training: TrainingSet) -> LinearModel:
    return REGISTRY[spec.name].fit(spec, training)


def likely_columns(spec: Spec, training: TrainingSet) -> np.ndarray:
    return REGISTRY[spec.name].likely_columns(spec, training)
