"""A finished model: everything that it takes to give a new note its risk."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from sigterms.features.base import Inputs
from sigterms.features.covariates import Bands
from sigterms.models.calibration import Calibration
from sigterms.models.inputs import read_inputs, statuses
from sigterms.models.linear import LinearModel
from sigterms.tokens.counter import TermCounter
from sigterms.tokens.patterns import entry_of
from sigterms.tokens.settings import TokenizerSettings

BASE = "(base)"
"""The part of a score that every note has. No term has a bracket."""


@dataclass(frozen=True)
class SavedModel:
    """A calibrated model of one class against the rest, with its cut-off.

    A note is flagged when its risk is ``threshold`` or more. The fields after that affect no risk.
    """

    name: str
    positive: str
    negative: str
    tokenizer: TokenizerSettings
    terms: list[str]
    linear: LinearModel
    calibration: Calibration
    threshold: float
    columns: dict[str, Any]
    """The training file's ``text`` and ``id``, and others that new notes may have too."""
    about: dict[str, Any]
    labels: list[Any] | None = None
    """The negative and the positive label in their own type, where Python gave them."""
    settings: dict[str, Any] = field(default_factory=dict)
    tested: dict[str, Any] | None = None
    """The test figures that stand for a model that was then fitted on all the notes."""
    profile: dict[str, Any] | None = None
    id_in_file: str | None = None

    @cached_property
    def id(self) -> str:
        """A hash of all that decides a risk and a flag."""
        formula = self.formula()
        for entry in formula["terms"]:
            entry.pop("forms", None)
        return hashlib.sha256(json.dumps(formula).encode()).hexdigest()[:10]

    def doubts(self) -> Iterator[str]:
        """What anyone who uses the model must be told."""
        if self.id_in_file not in (None, self.id):
            yield (
                f"The model's file has been edited or damaged: it was saved as {self.id_in_file}, "
                f"and is now {self.id}. Its test figures no longer stand for it."
            )
        if outdated := self.tokenizer.outdated():
            yield outdated

    @cached_property
    def counter(self) -> TermCounter:
        familiar = self.profile["familiar"]["words"].split() if self.profile else []
        return TermCounter(self.terms, self.tokenizer, familiar)

    @property
    def least_familiar_share(self) -> float:
        """Below this share of familiar words, a note is unfamiliar."""
        return self.profile["familiar"]["least_share"] if self.profile else 0.0

    @cached_property
    def covariates(self) -> dict[str, bool]:
        """The name of each covariate, and whether it is a number."""
        return {table.name: isinstance(table, Bands) for table, _ in self.linear.covariates()}

    @property
    def classes_(self) -> np.ndarray:
        """The labels of ``predict_proba``'s columns."""
        return np.array(self.labels or [self.negative, self.positive])

    def predict_proba(self, texts: Any) -> np.ndarray:
        """A row for each text: one less the risk, and the risk. Covariates come in a frame."""
        risks = self.risks(self._read(texts))
        return np.column_stack([1 - risks, risks])

    def predict(self, texts: Any) -> np.ndarray:
        """The positive label for each text that is flagged, and the other for the rest."""
        return self.classes_[(self.predict_proba(texts)[:, 1] >= self.threshold).astype(int)]

    def explain(self, texts: Any) -> list[dict[str, float]]:
        """For each text, what each of its terms adds to the log-odds of its risk, largest first."""
        return list(self.explanations(self._read(texts)))

    def status(self, texts: Any) -> np.ndarray:
        """For each text ``ok``, or why its risk says nothing about it."""
        return statuses(texts, self.counter, self.columns["text"], self.least_familiar_share)

    def risks(self, inputs: Inputs) -> np.ndarray:
        return self.calibration.risks(self.linear.scores(inputs))

    def explanations(self, inputs: Inputs) -> Iterator[dict[str, float]]:
        slope, linear = self.calibration.slope, self.linear
        base = slope * linear.intercept + self.calibration.intercept
        others = {k: (slope * v).tolist() for k, v in linear.other_contributions(inputs).items()}
        parts = linear.term_contributions(inputs)
        rows = np.repeat(np.arange(len(inputs)), np.diff(parts.indptr))
        order = np.lexsort((-np.abs(parts.data), rows))
        terms = [self.terms[column] for column in parts.indices[order].tolist()]
        amounts = (slope * parts.data[order]).tolist()
        for row, (start, end) in enumerate(pairwise(parts.indptr.tolist())):
            of_terms = dict(zip(terms[start:end], amounts[start:end], strict=True))
            yield of_terms | {label: added[row] for label, added in others.items()} | {BASE: base}

    def formula(self) -> dict[str, Any]:
        """The keys of ``model.json`` that decide a risk and a flag."""
        linear = self.linear
        terms = zip(
            self.terms, linear.term_weights.tolist(), linear.terms.scales.tolist(), strict=True
        )
        entries = [
            entry_of(term) | {"weight": weight, "scale": scale} for term, weight, scale in terms
        ]
        entries += [table.entry(effects.tolist()) for table, effects in linear.covariates()]
        return {
            "tokenizer": self.tokenizer.as_json(),
            "weighting": asdict(linear.terms.weighting),
            "calibration": asdict(self.calibration),
            "threshold": self.threshold,
            "intercept": linear.intercept,
            "length_weight": linear.length_weight,
            "terms": entries,
        }

    def _read(self, texts: Any) -> Inputs:
        return read_inputs(texts, self.counter, self.columns["text"], self.covariates)
