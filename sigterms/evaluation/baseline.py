"""A score that is already in use, such as LACE, and each model against it."""

from typing import Any

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.errors import SigtermsError
from sigterms.evaluation.measuring import Outcomes
from sigterms.evaluation.metrics import Curve
from sigterms.features.covariates import rounded_down
from sigterms.terms.selection import TrainingSet


class Baseline:
    """The score, with its direction and cut-off from the training notes.

    The cut-off is the one that comes nearest to flagging ``workload``, a share of the notes. It is
    the roundest number that does so, and not one patient's own.
    """

    def __init__(self, training: TrainingSet, column: str, workload: float, test: Outcomes) -> None:
        self.column, numbers = column, _numbers(training.corpus, column)
        trained = numbers[training.rows]
        known = ~np.isnan(trained)
        truth = training.truth[known]
        if truth.all() or not truth.any():
            raise SigtermsError(
                f"The training notes of one class have no {column!r}, so its direction cannot be "
                "learnt. Fill the column in, or leave out --baseline."
            )
        self._sign = 1 if Curve.of(truth, trained[known]).roc_auc() >= 0.5 else -1
        curve = Curve.of(truth, self._sign * trained[known])
        nearest = np.abs(curve.confusion().flagged() - workload).argmin()
        lowest, *next_down = curve.thresholds[nearest : nearest + 2].tolist()
        self._cutoff = min([lowest, *(rounded_down(lowest, lowest - other) for other in next_down)])

        tested = numbers[training.corpus.notes.is_test]
        self._scored = ~np.isnan(tested)
        if not self._scored.any():
            raise SigtermsError(
                f"No test note has a value of {column!r}. Fill it in, or leave out --baseline."
            )
        self._scores = self._sign * tested[self._scored]
        self._flags = self._scores >= self._cutoff
        self._outcomes = test if self._scored.all() else test.subset(self._scored)

    def entry(self) -> dict[str, Any]:
        """The score's own figures, on the test notes that have one."""
        return {
            "model": "baseline",
            "column": self.column,
            "direction": "higher" if self._sign > 0 else "lower",
            "threshold": self._sign * self._cutoff,
            "notes": len(self._scores),
            "without_score": int((~self._scored).sum()),
            **self._outcomes.measure(self._scores, self._flags),
            "terms": [],
            "term_count": 0,
        }

    def gap(self, scores: np.ndarray) -> dict[str, Any] | None:
        """A model's figures less the score's, on the same notes, when it flags as many."""
        if not self._outcomes.has_both_classes:
            return None
        ours = scores[self._scored]
        flags = _top(ours, int(self._flags.sum()))
        gap = self._outcomes.gap(ours, self._scores, (flags, self._flags))
        return gap | {"notes": len(ours), "flagged": float(self._flags.mean())}


def _numbers(corpus: Corpus, column: str) -> np.ndarray:
    if column in corpus.notes.numbers:
        return corpus.notes.numbers[column]
    raise SigtermsError(
        f"--baseline needs a column of numbers, and {column!r} holds categories or blanks. "
        "Write the score as numbers, and index again."
    )


def _top(scores: np.ndarray, count: int) -> np.ndarray:
    """1 for the ``count`` highest scores. Notes that tie for the last places share them."""
    if not count:
        return np.zeros(len(scores))
    last = np.sort(scores)[-count]
    above, tied = scores > last, scores == last
    return above + tied * (count - above.sum()) / tied.sum()
