"""The samplers by the names that the commands use. Importing this loads none of them."""

from typing import Any

import numpy as np

from sigterms.errors import SigtermsError, check_choice

CONTROLS = ("none", "threshold", "class_weight")
"""These leave the cases as they are."""
RESAMPLERS = ("random_under", "random_over", "smote", "kmeans", "ahc", "combined")
SAMPLERS = CONTROLS + RESAMPLERS

SMOTE_NEIGHBORS = 5


def resample(name: str, values: Any, truth: np.ndarray, seed: int) -> tuple[Any, np.ndarray]:
    """Rebalance training cases, dense or sparse, with boolean labels."""
    check_choice("sampler", name, SAMPLERS)
    if name in CONTROLS:
        return values, truth
    fewest = int(np.bincount(truth, minlength=2).min())
    needed = 2 if name in ("smote", "ahc", "combined") else 1
    if fewest < needed:
        raise SigtermsError(
            f"The sampler {name} needs {needed} or more training cases of each class, and one "
            f"has {fewest}. Add cases, or choose another sampler."
        )
    if values.shape[1] == 0:
        raise SigtermsError(f"The sampler {name} has no features to work on. Add terms or columns.")
    if values.dtype.kind != "f":  # SMOTE would round its new cases down.
        values = values.astype(np.float64)
    resampled, labels = _sampler(name, fewest, seed).fit_resample(values, truth)
    return type(values)(resampled) if hasattr(values, "nnz") else resampled, labels


def _sampler(name: str, fewest: int, seed: int) -> Any:
    from imblearn.over_sampling import SMOTE, RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    from sigterms.samplers.agglomerative import AgglomerativeOverSampler
    from sigterms.samplers.combined import ClusterResampler
    from sigterms.samplers.kmeans import KMeansUnderSampler

    return {
        "random_under": RandomUnderSampler(),
        "random_over": RandomOverSampler(),
        "smote": SMOTE(k_neighbors=min(SMOTE_NEIGHBORS, fewest - 1)),
        "kmeans": KMeansUnderSampler(),
        "ahc": AgglomerativeOverSampler(),
        "combined": ClusterResampler(),
    }[name].set_params(random_state=seed)
