"""Classify text with a rare class by its significant terms.

The public names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "SigtermsError": "errors",
    "Study": "workflow.study",
    "build_cohort": "workflow.cohort",
    "significant_terms": "estimators.table",
    "SignificantTermsVectorizer": "estimators.vectorizer",
    "TermCountClassifier": "estimators.counting",
    "SignificantTermsClassifier": "estimators.classifiers",
    "CompactClassifier": "estimators.classifiers",
    "PointsClassifier": "estimators.classifiers",
    "KMeansUnderSampler": "samplers.kmeans",
    "AgglomerativeOverSampler": "samplers.agglomerative",
    "ClusterResampler": "samplers.combined",
    "compare_samplers": "resampling.table",
    "load_model": "models.file",
    "make_notes": "synthetic",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
