"""Every figure that sigterms reports of a binary classifier.

The counts may be numbers or arrays, so one formula serves a test set and its bootstrap samples.
A share of nothing is 0.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

CWA_WEIGHT = 0.75
F_WEIGHT = 0.5


def share(part: Any, whole: Any) -> Any:
    return part / np.where(whole > 0, whole, 1)


@dataclass(frozen=True)
class Confusion:
    """True and false positives and negatives."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any

    @classmethod
    def of(cls, truth: np.ndarray, flags: np.ndarray) -> Self:
        """Count two boolean arrays."""
        tn, fp, fn, tp = np.bincount(2 * truth + flags, minlength=4)
        return cls(tp, fp, fn, tn)

    def sensitivity(self) -> Any:
        return share(self.tp, self.tp + self.fn)

    def specificity(self) -> Any:
        return share(self.tn, self.tn + self.fp)

    def precision(self) -> Any:
        return share(self.tp, self.tp + self.fp)

    def flagged(self) -> Any:
        return share(self.tp + self.fp, self.tp + self.fp + self.fn + self.tn)

    def accuracy(self) -> Any:
        return share(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn)

    def g_mean(self) -> Any:
        return np.sqrt(self.sensitivity() * self.specificity())

    def f_measure(self, weight: float = F_WEIGHT) -> Any:
        """``PR / (bP + (1 - b)R)``: F1 at ``b = 0.5``, and nearer the recall as ``b`` grows."""
        precision, recall = self.precision(), self.sensitivity()
        return share(precision * recall, weight * precision + (1 - weight) * recall)

    def cwa(self, weight: float = CWA_WEIGHT) -> Any:
        """Class-weighted accuracy."""
        return weight * self.sensitivity() + (1 - weight) * self.specificity()

    def figures(self, weight: float = CWA_WEIGHT) -> dict[str, Any]:
        return {
            "precision": self.precision(),
            "recall": self.sensitivity(),
            "flagged": self.flagged(),
            "sensitivity": self.sensitivity(),
            "specificity": self.specificity(),
            "accuracy": self.accuracy(),
            "g_mean": self.g_mean(),
            "f_measure": self.f_measure(),
            "cwa": self.cwa(weight),
        }


@dataclass(frozen=True)
class Curve:
    """The true and false positives at or above each distinct score, from the highest down."""

    thresholds: np.ndarray
    tp: np.ndarray
    fp: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, scores: np.ndarray) -> Self:
        thresholds, ranks = np.unique(-scores, return_inverse=True)
        tp = np.bincount(ranks[truth], minlength=len(thresholds)).cumsum()
        fp = np.bincount(ranks[~truth], minlength=len(thresholds)).cumsum()
        return cls(-thresholds, tp, fp)

    def confusion(self) -> Confusion:
        return Confusion(self.tp, self.fp, self.tp[-1:] - self.tp, self.fp[-1:] - self.fp)

    def average_precision(self) -> Any:
        gains = np.diff(self.tp, axis=0, prepend=0)
        return share((gains * share(self.tp, self.tp + self.fp)).sum(axis=0), self.tp[-1])

    def roc_auc(self) -> Any:
        heights = self.tp - np.diff(self.tp, axis=0, prepend=0) / 2
        area = (np.diff(self.fp, axis=0, prepend=0) * heights).sum(axis=0)
        return share(area, self.tp[-1] * self.fp[-1])

    def areas(self) -> dict[str, Any]:
        return {"average_precision": self.average_precision(), "roc_auc": self.roc_auc()}


def brier_score(truth: np.ndarray, risks: np.ndarray) -> float:
    return float(np.mean((risks - truth) ** 2))
