"""Score intervals, which hold their own figure and keep their width at 0% and 100%."""

import numpy as np

from sigterms.terms.statistics import Z_95

FEWEST_EVENTS = 10
"""With fewer clusters, the notes themselves cannot show how much a figure varies."""


def wilson(share: float, size: float) -> list[float]:
    """Wilson's 95% interval for a share of ``size`` independent cases."""
    pull = Z_95**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull)
    return [float(np.clip(centre - reach, 0, share)), float(np.clip(centre + reach, share, 1))]


def share_interval(hits: np.ndarray, clusters: np.ndarray) -> list[float]:
    """Wilson's interval, on as many independent notes as these clustered ones are worth."""
    share, size = float(hits.mean()), effective_size(clusters)
    variance = (np.bincount(clusters, hits - share) ** 2).sum() / len(hits) ** 2
    if size >= FEWEST_EVENTS and variance > 1e-18:
        size = min(share * (1 - share) / variance, len(hits))
    return wilson(share, size)


def effective_size(clusters: np.ndarray) -> float:
    """How many independent notes these are worth if each cluster's notes always agree (Kish)."""
    return len(clusters) ** 2 / float((np.bincount(clusters) ** 2).sum())


def roc_area_interval(area: float, positives: float, negatives: float) -> list[float]:
    """Newcombe's (2006) interval: the true areas from which this one is within 1.96 errors."""
    true = np.linspace(0, 1, 100_001)
    others = (positives + negatives) / 2 - 1
    spread = 1 + others * ((1 - true) / (2 - true) + true / (1 + true))
    variance = true * (1 - true) * spread / (positives * negatives)
    plausible = np.append(true[(true - area) ** 2 <= Z_95**2 * variance], area)
    return [float(plausible.min()), float(plausible.max())]
