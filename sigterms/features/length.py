"""A note's length as a feature."""

from dataclasses import dataclass

from scipy import sparse

from sigterms.features.base import Inputs


@dataclass(frozen=True)
class Length:
    """``(length - average) / (length + average)``.

    It stays within -1 and 1, so that an empty or enormous note gets no extreme score.
    """

    average: float
    width = 1
    label = "(length)"

    def values(self, inputs: Inputs) -> sparse.csr_array:
        relative = (inputs.lengths - self.average) / (inputs.lengths + self.average)
        return sparse.csr_array(relative[:, None])
