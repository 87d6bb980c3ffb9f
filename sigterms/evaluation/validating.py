"""Measuring a frozen model on new notes. They stream past, and each leaves a few numbers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from sigterms.corpus.building import text_digests
from sigterms.corpus.splitting import join_copies, link_clusters
from sigterms.errors import SigtermsError
from sigterms.evaluation.columns import subgroups_of_numbers
from sigterms.evaluation.cutoffs import CutoffRule
from sigterms.evaluation.intervals import FEWEST_EVENTS
from sigterms.evaluation.measuring import measure, measure_levels
from sigterms.features.covariates import FEWEST_PATIENTS
from sigterms.models.calibration import recalibrated
from sigterms.models.saved import SavedModel
from sigterms.monitoring.drift import FLAGGED, Signal
from sigterms.monitoring.overlap import OverlapCheck
from sigterms.monitoring.scoring import Scored, Scorer
from sigterms.progress import Progress
from sigterms.reading.arrays import whole
from sigterms.reading.dates import read_dates
from sigterms.reading.identifiers import number_groups
from sigterms.reading.new_notes import NewNotes, NoteBatch
from sigterms.reading.numerals import read_numbers
from sigterms.reading.subgroups import MAX_LEVELS, read_quarters, read_subgroups

_FITTED_HERE = ("brier", "mean_risk", "calibration_slope", "calibration_intercept")


class Validation:
    """Every array has an entry for each note. ``measured`` marks the scored notes with a label."""

    def __init__(
        self, model: SavedModel, notes: NewNotes, columns: list[str], progress: Progress
    ) -> None:
        self.model, self.scorer, self._table = model, Scorer(model), notes.table
        overlap, matches = OverlapCheck(model) if model.profile else None, set[str]()
        kept: list[NoteBatch] = []

        def batches() -> Iterator[NoteBatch]:
            for batch in notes.batches(progress):
                kept.append(replace(batch, ids=None, texts=None))
                yield batch

        def reduce(scored: Scored) -> tuple[np.ndarray, ...]:
            if overlap:
                matches.update(overlap.match(scored.texts))
            scores = model.linear.scores(scored.inputs)
            return scores, scored.is_ok, text_digests(scored.texts)

        if not (parts := list(self.scorer.score(batches(), reduce))):
            raise SigtermsError(f"{notes.table.name} has a header but no notes. Export it again.")
        self._scores, self.scored, digests = map(np.concatenate, zip(*parts, strict=True))
        self.risks = model.calibration.risks(self._scores)
        self.overlap = overlap and overlap.result(matches, len(self.risks))
        self._records = np.concatenate([batch.records for batch in kept])
        self._cells = {name: _joined([batch.extra[name] for batch in kept]) for name in columns}
        labels = np.concatenate(
            [np.full(len(b.records), -1) if b.truth is None else b.truth for b in kept]
        )
        self.truth, self.has_label = labels == 1, labels >= 0
        self.measured = self.scored & self.has_label
        groups = None
        if "group" in notes.columns:
            groups = number_groups(_joined([batch.groups for batch in kept]))
        linked = link_clusters(groups, digests, ~self.scored)
        self._clusters = join_copies(linked, digests, ~self.scored)

    def figures(self, model: SavedModel | None = None) -> dict[str, Any] | None:
        """Of our model, or of a recalibration of it. None where there are no labels."""
        model, rows = model or self.model, self.measured
        if not rows.any():
            return None
        risks = model.calibration.risks(self._scores[rows])
        about = {"name": model.name, "id": model.id, "cutoff": model.about.get("cutoff")}
        measured = measure(self.truth[rows], risks, self._clusters[rows], threshold=model.threshold)
        return about | {"term_count": len(model.terms)} | measured

    def by_subgroup(self, name: str) -> list[dict[str, Any]]:
        """A row for each level of a column, or for each quartile of a measurement."""
        cells = self._cells[name]
        levels = read_subgroups(cells)
        if (numbers := read_numbers(cells, name, self._where)) is not None:
            levels = subgroups_of_numbers(numbers, levels, self._clusters)
        if not levels:
            raise SigtermsError(
                f"The column {name!r} has over {MAX_LEVELS} different values: too many for --by. "
                "Put them in bands, or name a date with --period."
            )
        return self._by_level(*levels)

    def by_quarter(self, name: str, order: str | None) -> list[dict[str, Any]]:
        dates = read_dates(self._cells[name], name, order, self._where)
        return self._by_level(*read_quarters(dates))

    def recalibration(self) -> SavedModel:
        """The model with risks and a cut-off that suit these notes."""
        old, figures, rows = self.model, self.figures(), self.measured
        if not figures or figures["too_few_events"]:
            raise SigtermsError(
                f"--recalibrate needs labelled notes: {FEWEST_EVENTS} separate cases of each "
                "class, at least. Add notes, or name their labels with --label."
            )
        truth, log_odds = self.truth[rows], old.calibration.log_odds(self._scores[rows])
        # On its training notes a model ranks too well, and a slope would take that for true.
        is_unseen = not (self.overlap and self.overlap["found"])
        calibration = recalibrated(old.calibration, log_odds, truth, is_unseen)
        risks = calibration.risks(self._scores[rows])
        cutoff = old.about.get("cutoff") or {}
        rule = CutoffRule(cutoff.get("flag_share"), cutoff.get("target_recall"))
        new = replace(old, calibration=calibration, threshold=rule.choose(truth, risks, risks))
        how = {
            "from": old.id,
            "notes": len(truth),
            "events": int(truth.sum()),
            "slope_refitted": calibration.slope != old.calibration.slope,
        }
        flagged = float(np.mean(risks >= new.threshold))
        return replace(
            new,
            about=old.about | {"recalibrated": how},
            tested=self._tested(new) if is_unseen else old.tested,
            profile=old.profile and _flagging(old.profile, flagged, len(truth)),
        )

    def _tested(self, model: SavedModel) -> dict[str, Any]:
        """The figures that stand for a recalibration: not those that it was fitted to."""
        figures, truth = self.figures(model) or {}, self.truth[self.measured]
        sizes = {"test": len(truth), "test_positives": int(truth.sum())}
        for name in _FITTED_HERE:
            figures.pop(name, None)
            figures["intervals"].pop(name, None)
        return figures | sizes | {"prevalence": float(truth.mean())}

    def _by_level(self, levels: list[str], codes: np.ndarray) -> list[dict[str, Any]]:
        """A level with too few labels to measure still shows how its notes were scored."""
        rows = self.measured
        outcomes = self.truth[rows], self.risks[rows], self._clusters[rows]
        table = measure_levels(levels, codes[rows], *outcomes, threshold=self.model.threshold)
        for code, row in enumerate(table):
            risks = self.risks[self.scored & (codes == code)]
            if not rows.any():
                table[code] = row = {"level": row["level"], "notes": len(risks)}
            if "flagged" not in row and len(risks) >= FEWEST_PATIENTS:
                row["flagged"] = float(np.mean(risks >= self.model.threshold))
                row["mean_risk"] = float(risks.mean())
        return table

    def _where(self, note: int) -> str:
        return self._table.where(int(self._records[note]))


def _joined(parts: list[pa.Array]) -> pa.Array:
    return whole(pa.chunked_array(parts, pa.string()))


def _flagging(profile: dict[str, Any], share: float, notes: int) -> dict[str, Any]:
    """The same profile, for a cut-off that flags this share."""
    flagged = {"share": share, "other_estimate": None, "notes": notes}
    signals = [
        entry | flagged if Signal(entry["kind"], entry["name"]) == FLAGGED else entry
        for entry in profile["signals"]
    ]
    return profile | {"signals": signals}
