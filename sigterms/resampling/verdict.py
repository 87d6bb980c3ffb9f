"""Did any resampling beat moving the threshold, by more than chance would give the best of many?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from sigterms.resampling.plan import Pair
from sigterms.samplers.registry import RESAMPLERS

FALSE_WINS = 0.05
"""The most that each of the two claims, overall and by learner, may be made by chance."""


@dataclass(frozen=True)
class Outcomes:
    """Whether each pair flagged each case while it was held out."""

    flags: dict[Pair, np.ndarray]
    truth: np.ndarray
    clusters: np.ndarray
    folds: np.ndarray
    weight: float

    def credits(self, pair: Pair) -> np.ndarray:
        """What each case adds to the mean CWA over the folds."""
        cells = 2 * self.folds + self.truth
        worth = np.where(self.truth, self.weight, 1 - self.weight) / np.bincount(cells)[cells]
        return (self.flags[pair] == self.truth) * worth / (self.folds.max() + 1)

    def cwa(self, pair: Pair) -> float:
        return float(self.credits(pair).sum())

    def compare(self, pair: Pair, rival: Pair, tried: int) -> dict[str, Any]:
        """The gain in CWA, and the margin that it must exceed as one of ``tried`` gains.

        The standard error is the larger of two: that from which clusters are in the data,
        as in McNemar's test, and that between folds, which takes in the luck of training and is
        widened for their overlap (Nadeau and Bengio).
        """
        gains = self.credits(pair) - self.credits(rival)
        by_fold = np.bincount(self.folds, gains)
        count = len(by_fold)
        between_clusters = (np.bincount(self.clusters, gains) ** 2).sum()
        between_folds = (count * by_fold).var(ddof=1) * (1 / count + 1 / (count - 1))
        margin = -ndtri(FALSE_WINS / tried) * np.sqrt(max(between_clusters, between_folds))
        return {
            "sampler": pair[0],
            "learner": pair[1],
            "threshold_learner": rival[1],
            "gain": float(gains.sum()),
            "margin": float(margin),
            "beat_threshold": bool(gains.sum() > margin),
        }


def judge(outcomes: Outcomes) -> dict[str, Any]:
    """``best`` sets the best resampling against the best moved threshold, whatever the learners.

    ``comparisons`` set each resampling against the moved threshold of its own learner.
    """
    resampled = [pair for pair in outcomes.flags if pair[0] in RESAMPLERS]
    moved = [pair for pair in outcomes.flags if pair[0] == "threshold"]
    if not resampled or not moved:
        return {
            "verdict": "Resampling was not compared with moving the threshold: that needs the "
            "sampler threshold, a sampler that resamples, and a learner that gives scores.",
            "beat_threshold": None,
            "best": None,
            "comparisons": [],
        }
    leader, rival = max(resampled, key=outcomes.cwa), max(moved, key=outcomes.cwa)
    best = outcomes.compare(leader, rival, len(resampled))
    matched = [pair for pair in resampled if ("threshold", pair[1]) in moved]
    comparisons = [outcomes.compare(pair, ("threshold", pair[1]), len(matched)) for pair in matched]
    sentences = [
        "Resampling beat moving the threshold."
        if best["beat_threshold"]
        else "No resampling beat just moving the threshold"
        + (" by more than chance." if best["gain"] > 0 else "."),
        f"The best resampling, {leader[0]} with {leader[1]}, has a CWA of "
        f"{outcomes.cwa(leader):.3f}, and {rival[1]} with a moved threshold has "
        f"{outcomes.cwa(rival):.3f}.",
    ]
    if best["gain"] > 0:
        sentences.append(
            f"The gain is {best['gain']:.3f}, where chance can give {best['margin']:.3f}"
            + (f" to the best of {len(resampled)}." if len(resampled) > 1 else ".")
        )
    if len(moved) > 1 and (wins := _wins_by_learner(comparisons)):
        sentences.append(f"With the learner fixed, resampling did win for {wins}.")
    blind = max(outcomes.weight, 1 - outcomes.weight)
    if max(outcomes.cwa(leader), outcomes.cwa(rival)) < blind + 0.02:
        who = "every case" if outcomes.weight >= 0.5 else "no case"
        sentences.append(f"Neither is much use: flagging {who} has a CWA of {blind:.2f}.")
    return {
        "verdict": " ".join(sentences),
        "beat_threshold": best["beat_threshold"],
        "best": best,
        "comparisons": comparisons,
    }


def _wins_by_learner(comparisons: list[dict[str, Any]]) -> str:
    ranked = sorted(comparisons, key=lambda comparison: comparison["gain"])
    wins = {win["learner"]: win for win in ranked if win["beat_threshold"]}
    return " and ".join(
        f"{learner} ({win['sampler']}, +{win['gain']:.3f})" for learner, win in wins.items()
    )
