"""A finished model: everything that it takes to give a new note its risk."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from sigterms.models.calibration import Calibration
from sigterms.models.catalog import score_counts
from sigterms.models.linear import LinearModel
from sigterms.tokens.batches import batches_of
from sigterms.tokens.counter import TermCounter
from sigterms.tokens.settings import TokenizerSettings

BASE = "(base)"
LENGTH = "(length)"
"""The parts of a score that belong to no term. No term has a bracket."""


@dataclass(frozen=True)
class SavedModel:
    """A calibrated model of one class against the rest, with its cut-off.

    A note is flagged when its risk is ``threshold`` or more. ``columns`` names the training file's
    ``text`` and ``id``. ``about`` says what the model was trained on. Neither affects a risk.
    """

    name: str
    positive: str
    negative: str
    tokenizer: TokenizerSettings
    terms: list[str]
    linear: LinearModel
    calibration: Calibration
    threshold: float
    columns: dict[str, str]
    about: dict[str, Any]

    @cached_property
    def counter(self) -> TermCounter:
        return TermCounter(self.terms, self.tokenizer)

    @property
    def classes_(self) -> np.ndarray:
        """The labels of ``predict_proba``'s columns."""
        return np.array([self.negative, self.positive])

    def predict_proba(self, texts: Any) -> np.ndarray:
        """A row for each text: one less the risk, and the risk."""
        risks = self.risks(*self.counter.count(batches_of(texts)))
        return np.column_stack([1 - risks, risks])

    def predict(self, texts: Any) -> np.ndarray:
        """The positive label for each text that is flagged, and the other for the rest."""
        return self.classes_[(self.predict_proba(texts)[:, 1] >= self.threshold).astype(int)]

    def explain(self, texts: Any) -> list[dict[str, float]]:
        """For each text, what each of its terms adds to the log-odds of its risk, largest first."""
        return list(self.explanations(*self.counter.count(batches_of(texts))))

    def risks(self, counts: sparse.csr_array, lengths: np.ndarray) -> np.ndarray:
        return self.calibration.risks(score_counts(self.linear, counts, lengths))

    def explanations(
        self, counts: sparse.csr_array, lengths: np.ndarray
    ) -> Iterator[dict[str, float]]:
        slope, linear = self.calibration.slope, self.linear
        base = slope * linear.intercept + self.calibration.intercept
        of_length = (slope * linear.length_contributions(lengths)).tolist()
        parts = linear.contributions(counts, lengths)
        rows = np.repeat(np.arange(len(lengths)), np.diff(parts.indptr))
        order = np.lexsort((-np.abs(parts.data), rows))
        terms = [self.terms[column] for column in parts.indices[order].tolist()]
        amounts = (slope * parts.data[order]).tolist()
        for row, (start, end) in enumerate(pairwise(parts.indptr.tolist())):
            explanation = dict(zip(terms[start:end], amounts[start:end], strict=True))
            if linear.length_weight:
                explanation[LENGTH] = of_length[row]
            yield explanation | {BASE: base}
