"""Whether a batch of new notes differs from the training notes in what the model sees.

Every signal is a yes or no for each note: it has a term, it falls in a covariate's band, it is
long, it is flagged. So one test serves for all: is the signal's share beyond both chance and a
tolerance?
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sigterms.features.base import Inputs
from sigterms.models.saved import SavedModel

FALSE_ALARMS = 0.01
"""The most that chance may raise, over all of a model's signals."""
TOLERATED_ODDS, TOLERATED_SHARE = 1.5, 0.02
"""A change within either of these is no drift, however large the batch."""
NO_PROFILE = (
    "This model has no profile of its training notes, so drift and unfamiliar notes go unnoticed. "
    "sigterms evaluate saves a model that has one."
)


class Signal(NamedTuple):
    kind: str
    name: str
    level: str = ""


BLANK = ""
"""The level of a covariate that has no value."""
LONG = Signal("other", "longer than the training median")
FLAGGED = Signal("other", "flagged")
UNSCORED = Signal("other", "empty or unfamiliar")


@dataclass(frozen=True)
class Signals:
    """The signals of a model, with the terms at these ``places`` in its list."""

    model: SavedModel
    places: np.ndarray
    median_length: float

    def names(self) -> list[Signal]:
        terms = [Signal("term", str(self.model.terms[place])) for place in self.places]
        levels = [
            Signal("covariate", table.name, level)
            for table, _ in self.model.linear.covariates()
            for level in [*table.row_names()[:-1], BLANK]
        ]
        return [*terms, *levels, LONG, FLAGGED]

    def observe(self, inputs: Inputs, flags: np.ndarray) -> list[np.ndarray]:
        """For each signal that a note has: the note, the signal, and what it adds to the score."""
        linear, everyone = self.model.linear, np.arange(len(inputs))
        terms = linear.term_contributions(inputs)
        terms = terms[:, self.places] if len(self.places) < terms.shape[1] else terms
        found = [(np.repeat(everyone, np.diff(terms.indptr)), terms.indices, terms.data)]
        first = len(self.places)
        for table, effects in linear.covariates():
            rows = table.rows(inputs.covariates[table.name])
            found.append((everyone, first + rows, effects[rows]))
            first += len(effects)
        notes, others = np.nonzero(np.column_stack([inputs.lengths > self.median_length, flags]))
        found.append((notes, first + others, np.zeros(len(notes))))
        return [np.concatenate(arrays) for arrays in zip(*found, strict=True)]


class DriftCheck:
    """Threads may ``count`` batches at once. ``add`` up their counts, then ask for the result."""

    def __init__(self, model: SavedModel) -> None:
        self._model, profile = model, model.profile or {"signals": [], "median_length": 0}
        self._trained = {Signal(s["kind"], s["name"], s["level"]): s for s in profile["signals"]}
        terms = {signal.name for signal in self._trained if signal.kind == "term"}
        places = np.flatnonzero([term in terms for term in model.terms])
        self._signals = Signals(model, places, profile["median_length"])
        self._names = [*self._signals.names(), UNSCORED]
        self._totals = np.zeros((3, len(self._names)))

    def count(self, inputs: Inputs, flags: np.ndarray, scored: np.ndarray) -> np.ndarray:
        """For each signal: the notes looked at, those that have it, and what it adds to them."""
        notes, signals, added = self._signals.observe(inputs, flags)
        counts, size = np.full_like(self._totals, scored.sum()), len(self._names)
        counts[1] = np.bincount(signals, scored[notes], size)
        counts[2] = np.bincount(signals, scored[notes] * added, size)
        counts[:2, -1] = len(scored), (~scored).sum()
        return counts

    def add(self, counts: np.ndarray) -> None:
        self._totals += counts

    def result(self) -> dict[str, Any]:
        """The ``drift`` of ``validate --json``. ``found`` is None for a model with no profile."""
        model, rows = self._model, self._compared()
        notes, flagged, _ = self._totals[:, self._names.index(FLAGGED)]
        expected = self._trained.get(FLAGGED, {}).get("share")
        drifted = [row for row in rows if row["drifted"]]
        drift: dict[str, Any] = {
            "found": bool(drifted) if model.profile else None,
            "expected_flagged": expected if model.profile else model.about.get("training_flagged"),
            "flagged": float(flagged / notes) if notes else None,
            "terms": _movers(rows) if drifted else [],
            "other": [
                {"what": row["name"], "trained_share": row["trained_share"], "share": row["share"]}
                for row in drifted
                if row["kind"] == "other"
            ],
        }
        return drift | {"message": _message(drift)}

    def _compared(self) -> list[dict[str, Any]]:
        rows, slope = [], self._model.calibration.slope
        needed = float(np.log(2 * len(self._names) / FALSE_ALARMS))
        totals = dict(zip(self._names, self._totals.T.tolist(), strict=True))
        for signal, (notes, having, added) in totals.items():
            if not notes or not (trained := self._trained.get(signal)):
                continue
            row = trained | {"trained_share": trained["share"], "share": having / notes}
            row["moved"] = slope * (added / notes - trained["mean_score"])
            if signal.kind == "covariate":
                # A column that is filled in more often than in training has not drifted for that.
                blank = signal._replace(level=BLANK)
                if signal != blank:
                    notes -= totals[blank][1]
                    trained = _among_known(trained, self._trained.get(blank, {}).get("share", 0))
                elif row["share"] < trained["share"]:
                    notes = 0
            row["drifted"] = notes > 0 and evidence(having / notes, notes, trained) > needed
            rows.append(row)
        return rows


def _among_known(level: dict[str, Any], blank_share: float) -> dict[str, Any]:
    known = max(1 - blank_share, 1e-6)
    return level | {"share": min(level["share"] / known, 1), "notes": level["notes"] * known}


def evidence(share: float, notes: float, trained: dict[str, Any]) -> float:
    """The log likelihood ratio of two shares against one, once the tolerance is allowed.

    By Chernoff's bound, chance exceeds a value x in one direction about e^-x of the time at most.
    ``design_effect`` is how many times returning patients multiply the variance of a share.
    """
    other = trained.get("other_estimate")
    usual = [trained["share"]] if other is None else [trained["share"], other]
    low = min(_with_odds(min(usual), 1 / TOLERATED_ODDS), min(usual) - TOLERATED_SHARE)
    high = max(_with_odds(max(usual), TOLERATED_ODDS), max(usual) + TOLERATED_SHARE)
    if low <= share <= high:
        return 0.0
    shares, sizes = np.array([share, np.clip(share, low, high)]), [notes, trained["notes"]]
    pooled = np.average(shares, weights=sizes)
    divergences = _p_log_ratio(shares, pooled) + _p_log_ratio(1 - shares, 1 - pooled)
    return float(divergences @ sizes / trained["design_effect"])


def _with_odds(share: float, factor: float) -> float:
    return share * factor / (share * factor + 1 - share)


def _p_log_ratio(p: np.ndarray, q: float) -> np.ndarray:
    return p * np.log(np.maximum(p, 1e-300) / q)


def _movers(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The terms and covariates that drifted, by how far each moved the mean score.

    A covariate is shown by the level whose share changed most. Where the share flagged has
    drifted and no one term has, the three that moved the score most stand in.
    """
    features: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in rows:
        if row["kind"] != "other":
            features.setdefault((row["kind"], row["name"]), []).append(row)
    movers: list[dict[str, Any]] = []
    for (kind, name), levels in features.items():
        most = max(levels, key=lambda row: (row["drifted"], row["share"] - row["trained_share"]))
        movers.append(
            {"term": name}
            | ({"level": most["level"] or "blank"} if kind == "covariate" else {})
            | {key: most[key] for key in ("trained_share", "share", "drifted")}
            | {"moved": sum(row["moved"] for row in levels)}
        )
    movers.sort(key=lambda mover: -abs(mover["moved"]))
    flags_drifted = any(row["drifted"] for row in rows if row["name"] == FLAGGED.name)
    return [mover for mover in movers if mover["drifted"]] or movers[:3] * flags_drifted


def _message(drift: dict[str, Any]) -> str:
    if drift["found"] is None:
        return NO_PROFILE
    if not drift["found"]:
        return "No drift from the training notes was found."
    shares = "{share:.0%} of the notes, against {trained_share:.0%} in training"
    sentences = ["These notes have drifted from the training notes."]
    sentences += [
        f"{row['what'].capitalize()}: {shares.format_map(row)}." for row in drift["other"]
    ]
    named = [
        (f"{row['term']} {row['level']}" if "level" in row else repr(row["term"]))
        + f" ({shares.format_map(row)})"
        for row in drift["terms"][:5]
    ]
    if named:
        more = f"; and {len(drift['terms']) - 5} more" * (len(drift["terms"]) > 5)
        sentences.append(f"What moved the risk: {'; '.join(named)}{more}.")
    return " ".join(sentences)
