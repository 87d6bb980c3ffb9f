"""Measuring risks against the truth. Nothing here fits a model, or knows where a risk came from."""

from typing import Any

import numpy as np

from sigterms.evaluation.bootstrap import FEWEST_EVENTS, Bootstrap, Figures, summarise
from sigterms.evaluation.metrics import CWA_WEIGHT, Confusion

AREAS = ("average_precision", "roc_auc")


def measure(
    truth: np.ndarray,
    risks: np.ndarray,
    groups: np.ndarray | None = None,
    *,
    threshold: float,
    weight: float = CWA_WEIGHT,
    seed: int = 0,
) -> dict[str, Any]:
    """Every figure of some risks, with ``intervals`` that keep each group's notes together."""
    outcomes = Outcomes(truth, groups, weight, seed)
    return {"threshold": threshold} | outcomes.measure(risks, risks >= threshold, risks)


def measure_levels(
    levels: list[str],
    codes: np.ndarray,
    truth: np.ndarray,
    risks: np.ndarray,
    groups: np.ndarray,
    **options: Any,
) -> list[dict[str, Any]]:
    """``measure`` in each subgroup. One with too few notes of either class gets no figures."""
    rows = []
    for code, level in enumerate(levels):
        within = codes == code
        size, events = int(within.sum()), int(truth[within].sum())
        too_few = min(events, size - events) < FEWEST_EVENTS
        row = {"level": level, "notes": size, "events": events, "too_few_events": too_few}
        if not too_few:
            row["prevalence"] = events / size
            row |= measure(truth[within], risks[within], groups[within], **options)
        rows.append(row)
    return rows


class Outcomes:
    """Some notes' true classes. All models are measured on the same bootstrap samples of them."""

    def __init__(
        self, truth: np.ndarray, groups: np.ndarray | None, weight: float, seed: int
    ) -> None:
        self.truth, self._weight, self._seed = truth, weight, seed
        self.clusters = np.arange(len(truth)) if groups is None else groups
        self.has_both_classes = bool(truth.any() and not truth.all())
        self._bootstrap = Bootstrap(truth, self.clusters, seed) if self.has_both_classes else None
        self.too_few_events = not self._bootstrap or self._bootstrap.too_few_events
        self._known_areas: dict[bytes, Figures] = {}

    def measure(
        self, scores: np.ndarray, flags: np.ndarray, risks: np.ndarray | None = None
    ) -> dict[str, Any]:
        """How well ``scores`` rank and ``flags`` find the class, and how true ``risks`` are."""
        if not self._bootstrap:
            counted = Confusion.of(self.truth, flags).figures(self._weight)
            values = {name: float(value) for name, value in counted.items()}
            return dict.fromkeys(AREAS) | values | {"intervals": {}}
        figures = self._areas(scores) | self._bootstrap.at_cutoff(flags, self._weight)
        if risks is not None:
            figures |= self._bootstrap.calibration(_log_odds(risks))
        return summarise(figures)

    def gap(
        self, ours: np.ndarray, theirs: np.ndarray, flags: tuple[np.ndarray, ...] = ()
    ) -> dict[str, Any]:
        """The areas of our scores less those of theirs, with paired intervals.

        With our ``flags`` and theirs, the same for precision and recall.
        """
        assert self._bootstrap
        our_figures, their_figures, names = self._areas(ours), self._areas(theirs), list(AREAS)
        if flags:
            our_figures = our_figures | self._bootstrap.at_cutoff(flags[0], self._weight)
            their_figures = their_figures | self._bootstrap.at_cutoff(flags[1], self._weight)
            names += ["precision", "recall"]
        return summarise({name: our_figures[name] - their_figures[name] for name in names})

    def subset(self, chosen: np.ndarray) -> "Outcomes":
        return Outcomes(self.truth[chosen], self.clusters[chosen], self._weight, self._seed)

    def _areas(self, scores: np.ndarray) -> Figures:
        assert self._bootstrap
        if (key := scores.tobytes()) not in self._known_areas:
            self._known_areas[key] = self._bootstrap.areas(scores)
        return self._known_areas[key]


def _log_odds(risks: np.ndarray) -> np.ndarray:
    risks = np.clip(risks, 1e-300, np.nextafter(1, 0))
    return np.log(risks) - np.log1p(-risks)
