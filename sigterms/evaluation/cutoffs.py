"""Choosing the cut-off, from training notes only."""

from dataclasses import dataclass

import numpy as np

from sigterms.errors import SigtermsError
from sigterms.evaluation.metrics import Curve

FLAG_SHARE = 0.1


@dataclass(frozen=True)
class CutoffRule:
    """Flag as many notes as fit in a share, or as few as catch a share of the positive ones."""

    flag_share: float | None = None
    target_recall: float | None = None

    def __post_init__(self) -> None:
        if self.flag_share is not None and self.target_recall is not None:
            raise SigtermsError("Give --flag-share or --target-recall, not both.")
        for option, share in (
            ("--flag-share", self.flag_share),
            ("--target-recall", self.target_recall),
        ):
            if share is not None and not 0 < share <= 1:
                raise SigtermsError(f"{option} is a share above 0 and up to 1, such as 0.1.")

    @property
    def share(self) -> float:
        return float(self.flag_share or FLAG_SHARE)

    def as_json(self) -> dict[str, float]:
        if self.target_recall is not None:
            return {"target_recall": float(self.target_recall)}
        return {"flag_share": self.share}

    def choose(self, truth: np.ndarray, held_out: np.ndarray, fitted: np.ndarray) -> float:
        """The lowest risk to flag.

        ``held_out`` risks show how the model behaves on new notes. But they come from other
        models: only the final one's own ``fitted`` risks show where its ties fall, such as all the
        notes with none of its terms. So the cut-off must also hold for those.
        """
        curves = Curve.of(truth, held_out), Curve.of(truth, fitted)
        if (recall := self.target_recall) is not None:
            return min(
                _below(c, np.searchsorted(c.tp, recall * c.tp[-1] - 1e-9) + 1) for c in curves
            )
        # Where the notes with the top risk are already too many, they alone beat flagging none.
        tops = [top for curve in curves if (top := curve.tp[0] + curve.fp[0]) <= len(truth) / 2]
        most = max([self.share * len(truth) + 1e-9, *tops])
        levels = np.searchsorted(curves[0].tp + curves[0].fp, most, "right")
        negatives = most - np.append(0, curves[0].tp)[levels]
        own_levels = np.searchsorted(curves[1].fp, negatives, "right")
        return max(_below(curves[0], levels), _below(curves[1], own_levels))


def best_cwa_cutoff(truth: np.ndarray, scores: np.ndarray, weight: float) -> float:
    """The cut with the highest class-weighted accuracy: midway between two scores, or infinite."""
    curve = Curve.of(truth, scores)
    cuts = np.r_[np.inf, (curve.thresholds[:-1] + curve.thresholds[1:]) / 2, -np.inf]
    of_flagging_none = 1 - weight
    return float(cuts[np.argmax(np.r_[of_flagging_none, curve.confusion().cwa(weight)])])


def _below(curve: Curve, levels: np.integer) -> float:
    """A cut-off that flags this many of the highest distinct risks: midway to the next."""
    risks = np.concatenate([[1.0], curve.thresholds, [0.0]])
    if levels == len(curve.thresholds):
        return 0.0
    return float(min(max(risks[levels : levels + 2].mean(), np.nextafter(risks[levels + 1], 1)), 1))
