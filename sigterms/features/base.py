"""What a model reads of some notes, and the blocks of features that it makes of that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Inputs:
    """``counts`` are of the model's terms, in its order. ``lengths`` count each note's words."""

    counts: sparse.csr_array
    lengths: np.ndarray
    covariates: Mapping[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lengths)

    def take(self, rows: np.ndarray | slice, counts: sparse.csr_array | None = None) -> Self:
        """Some of the notes. Give their ``counts`` if those are at hand."""
        covariates = {name: column[rows] for name, column in self.covariates.items()}
        counts = self.counts[rows] if counts is None else counts
        return type(self)(counts, self.lengths[rows], covariates)

    def with_terms(self, places: np.ndarray) -> Self:
        return replace(self, counts=self.counts[:, places])


class Block(Protocol):
    """Features that are made together. A model has one weight for each."""

    @property
    def width(self) -> int: ...

    @property
    def label(self) -> str:
        """What an explanation calls the block's part of a score."""

    def values(self, inputs: Inputs) -> sparse.csr_array:
        """Notes by features."""
