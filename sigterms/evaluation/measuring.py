"""Measuring risks against the truth. Nothing here fits a model, or knows where a risk came from."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sigterms.corpus.splitting import clusters_per_class
from sigterms.evaluation.bootstrap import Bootstrap, Figures, percentile_intervals
from sigterms.evaluation.intervals import (
    FEWEST_EVENTS,
    effective_size,
    roc_area_interval,
    share_interval,
    wilson,
)
from sigterms.evaluation.metrics import CWA_WEIGHT, Confusion
from sigterms.parallel import ordered_map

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
    """Every figure of some risks, with ``intervals`` that keep each group's notes together.

    ``warning`` is a headline for risks that cannot be judged, or told from chance, and else None.
    """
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
            figures = measure(truth[within], risks[within], groups[within], **options)
            row["too_few_events"] = figures["too_few_events"]  # They may be a few patients' notes.
            row |= {} if figures["too_few_events"] else {"prevalence": events / size} | figures
        rows.append(row)
    return rows


class Outcomes:
    """Some notes' true classes. All models are measured on the same bootstrap samples of them."""

    def __init__(
        self, truth: np.ndarray, groups: np.ndarray | None, weight: float, seed: int
    ) -> None:
        self.truth, self._weight, self._seed = truth, weight, seed
        groups = np.arange(len(truth)) if groups is None else groups
        self.clusters = np.unique(groups, return_inverse=True)[1]
        self._events = int(clusters_per_class(truth, self.clusters, 2).min())
        self.has_both_classes, self.too_few_events = self._events > 0, self._events < FEWEST_EVENTS
        self._bootstrap = Bootstrap(truth, self.clusters, seed) if self.has_both_classes else None
        self._known_areas: dict[bytes, Figures] = {}

    def measure(
        self, scores: np.ndarray, flags: np.ndarray, risks: np.ndarray | None = None
    ) -> dict[str, Any]:
        """How well ``scores`` rank and ``flags`` find the class, and how true ``risks`` are."""
        if self._bootstrap:
            samples = self._areas(scores) | self._bootstrap.at_cutoff(flags, self._weight)
            if risks is not None:
                samples |= self._bootstrap.calibration(_log_odds(risks))
            found = self._summary(samples)
            found["intervals"] = self._area_intervals(found) | found["intervals"]
        else:
            counted = Confusion.of(self.truth, flags).figures(self._weight)
            found = dict.fromkeys(AREAS) | {name: float(value) for name, value in counted.items()}
        found["intervals"] = found.get("intervals", {}) | self._share_intervals(flags)
        return found | {"too_few_events": self.too_few_events, "warning": self._warning(found)}

    def gap(
        self, ours: np.ndarray, theirs: np.ndarray, flags: tuple[np.ndarray, ...] = ()
    ) -> dict[str, Any]:
        """The areas of our scores less those of theirs, with paired intervals and a verdict.

        With our ``flags`` and theirs, the same for precision and recall.
        """
        assert self._bootstrap
        our_samples, their_samples, names = self._areas(ours), self._areas(theirs), list(AREAS)
        if flags:
            our_samples = our_samples | self._bootstrap.at_cutoff(flags[0], self._weight)
            their_samples = their_samples | self._bootstrap.at_cutoff(flags[1], self._weight)
            names += ["precision", "recall"]
        gap = self._summary({name: our_samples[name] - their_samples[name] for name in names})
        return gap | {"verdict": _verdict(gap)}

    def prepare(self, scores: Iterable[np.ndarray]) -> None:
        """Find several models' areas at once, on all cores."""
        if self._bootstrap:
            list(ordered_map(self._areas, scores))

    def subset(self, chosen: np.ndarray) -> "Outcomes":
        return Outcomes(self.truth[chosen], self.clusters[chosen], self._weight, self._seed)

    def _areas(self, scores: np.ndarray) -> Figures:
        assert self._bootstrap
        if (key := scores.tobytes()) not in self._known_areas:
            self._known_areas[key] = self._bootstrap.areas(scores)
        return self._known_areas[key]

    def _summary(self, samples: Figures) -> dict[str, Any]:
        intervals = {} if self.too_few_events else percentile_intervals(samples)
        return {name: float(own[0]) for name, own in samples.items()} | {"intervals": intervals}

    def _area_intervals(self, areas: dict[str, Any]) -> dict[str, list[float]]:
        """For where the bootstrap gives none: with too few events, or a perfect ranking."""
        if all(name in areas["intervals"] for name in AREAS):
            return {}
        positives, negatives = (effective_size(self.clusters[t]) for t in (self.truth, ~self.truth))
        return {
            "average_precision": wilson(areas["average_precision"], min(positives, negatives)),
            "roc_auc": roc_area_interval(areas["roc_auc"], positives, negatives),
        }

    def _share_intervals(self, flags: np.ndarray) -> dict[str, list[float]]:
        truth, everyone = self.truth, np.ones(len(flags), bool)
        shares = {
            "precision": (truth, flags),
            "recall": (flags, truth),
            "sensitivity": (flags, truth),
            "specificity": (~flags, ~truth),
            "flagged": (flags, everyone),
            "accuracy": (flags == truth, everyone),
        }
        return {
            name: share_interval(hits[among], self.clusters[among])
            for name, (hits, among) in shares.items()
            if among.any()
        }

    def _warning(self, found: dict[str, Any]) -> str | None:
        if not self.has_both_classes:
            return "This model cannot be judged: the notes that test it are all of one class."
        if self.too_few_events:
            return (
                f"This model cannot be judged: the notes that test it hold only {self._events} "
                f"separate {'cases' if self._events > 1 else 'case'} of one class, and "
                f"{FEWEST_EVENTS} are the least that can show anything."
            )
        low, high = found["intervals"]["roc_auc"]
        if low > 0.5:
            return None
        how = "does worse than" if high < 0.5 else "cannot be told from"
        return (
            f"This model {how} chance: its ROC area is {found['roc_auc']:.2f} "
            f"(95% interval {low:.2f} to {high:.2f}), where chance is 0.5."
        )


def _verdict(gap: dict[str, Any]) -> str:
    """By the ROC area, unless the average precision clearly says the opposite.

    Average precision cannot decide: it rises when ties are broken, even at random, and a score
    such as LACE is full of ties.
    """
    bounds = [gap["intervals"].get(name, (0, 0)) for name in AREAS]
    by_precision, by_area = (int(low > 0) - int(high < 0) for low, high in bounds)
    if not by_area or by_precision == -by_area:
        return "unclear"
    return "better" if by_area > 0 else "worse"


def _log_odds(risks: np.ndarray) -> np.ndarray:
    risks = np.clip(risks, 1e-300, np.nextafter(1, 0))
    return np.log(risks) - np.log1p(-risks)
