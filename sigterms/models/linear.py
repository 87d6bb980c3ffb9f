"""The one shape that every model takes: an intercept plus a weight for each term's value."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from sigterms.models.weighting import Weighting


@dataclass(frozen=True)
class LinearModel:
    """``columns`` says which columns of the matrix that it was fitted on the model uses.

    ``weights``, ``scales`` and the ``counts`` given to the methods follow that order. A score is
    ``intercept + contributions + length_contributions``; the recipe's models ignore the length.
    """

    columns: np.ndarray
    weights: np.ndarray
    intercept: float
    weighting: Weighting = field(default_factory=Weighting)
    scales: np.ndarray | None = None
    length_weight: float = 0.0

    def contributions(self, counts: sparse.sparray, lengths: np.ndarray) -> sparse.csr_array:
        """What each term adds to each note's score."""
        values = self.weighting.values(counts, lengths, self.scales)
        values.data *= self.weights[values.indices]
        return values

    def length_contributions(self, lengths: np.ndarray) -> np.ndarray:
        """What each note's length adds to its score."""
        return self.length_weight * self.weighting.relative_lengths(lengths)

    def scores(self, counts: sparse.sparray, lengths: np.ndarray) -> np.ndarray:
        values = self.weighting.values(counts, lengths, self.scales)
        return values @ self.weights + self.length_contributions(lengths) + self.intercept
