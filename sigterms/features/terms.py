"""How a note's term counts become the values that a linear model weighs."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy import sparse

from sigterms.features.base import Inputs


@dataclass(frozen=True)
class Weighting:
    """A value is ``scale * frequency(count)``, divided by the note's norm over the model's terms.

    ``frequency`` is the count, 1 for presence, ``1 + ln(count)``, or BM25's
    ``count (k1 + 1) / (count + k1 (1 - b + b length / average_length))``.
    """

    frequency: Literal["count", "presence", "log", "bm25"] = "count"
    norm: Literal["none", "l1", "l2"] = "none"
    k1: float = 1.2
    b: float = 0.75
    average_length: float = 1.0

    def averaged(self, lengths: np.ndarray) -> Self:
        """The same weighting, with these notes' average length."""
        return replace(self, average_length=max(float(lengths.mean()), 1.0))

    def values(
        self, counts: sparse.sparray, lengths: np.ndarray, scales: np.ndarray | None = None
    ) -> sparse.csr_array:
        """The values for a notes-by-terms count matrix. ``lengths`` counts each note's words."""
        counts = sparse.csr_array(counts)
        sizes = np.diff(counts.indptr)
        data = counts.data.astype(np.float64)
        if self.frequency == "presence":
            data = np.ones(len(data))
        elif self.frequency == "log":
            data = 1 + np.log(data)
        elif self.frequency == "bm25":
            damping = self.k1 * (1 - self.b + self.b * lengths / self.average_length)
            data = data * (self.k1 + 1) / (data + np.repeat(damping, sizes))
        if scales is not None:
            data *= scales[counts.indices]
        values = sparse.csr_array((data, counts.indices, counts.indptr), shape=counts.shape)
        if self.norm != "none":
            parts = data if self.norm == "l1" else np.square(data)
            summands = sparse.csr_array((parts, values.indices, values.indptr), values.shape)
            sums = summands.sum(axis=1)
            norms = sums if self.norm == "l1" else np.sqrt(sums)
            values.data /= np.repeat(np.where(norms > 0, norms, 1), sizes)
        return values


@dataclass(frozen=True)
class Terms:
    """The block of a model's terms: one feature for each, with its own scale."""

    weighting: Weighting
    scales: np.ndarray
    label = "(terms)"

    @classmethod
    def unscaled(cls, weighting: Weighting, width: int) -> Self:
        return cls(weighting, np.ones(width))

    @property
    def width(self) -> int:
        return len(self.scales)

    def values(self, inputs: Inputs) -> sparse.csr_array:
        scales = None if (self.scales == 1).all() else self.scales
        return self.weighting.values(inputs.counts, inputs.lengths, scales)


def smoothed_idf(in_notes: np.ndarray, total: int) -> np.ndarray:
    """Each term's inverse document frequency, as if one more note had every term."""
    return 1 + np.log((1 + total) / (1 + in_notes))
