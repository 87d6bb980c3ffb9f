"""What a model is asked to be, and the one shape that every fitted model takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sigterms.features.base import Block, Inputs
from sigterms.features.covariates import Covariate
from sigterms.features.length import Length
from sigterms.features.terms import Terms
from sigterms.models.calibration import AS_IT_IS, Calibration

DECIMALS = 12
"""Scores are rounded, so that equal sums stay tied in whatever order they were added."""

Rebalance = Callable[[sparse.csr_array, np.ndarray], tuple[sparse.csr_array, np.ndarray]]


@dataclass(frozen=True)
class Spec:
    """A model and its settings.

    ``keep`` holds the columns that it must use, and ``concepts`` those that take the place of
    their members. ``rebalance`` takes the place of class weights.
    """

    name: str
    size: int = 25
    method: str = "chi_square"
    min_doc_count: int = 3
    boost: bool = False
    keep: tuple[int, ...] = ()
    rebalance: Rebalance | None = None
    families: bool = True
    concepts: tuple[int, ...] = ()


@dataclass(frozen=True)
class LinearModel:
    """An intercept, plus a weight for each feature of ``terms`` and then of the ``others``.

    ``columns`` says where its terms are in the matrix that it was fitted on. ``link`` turns a
    score that is on a scale of its own, such as a total of points, into log-odds.
    """

    columns: np.ndarray
    terms: Terms
    others: tuple[Block, ...]
    weights: np.ndarray
    intercept: float
    link: Calibration = AS_IT_IS

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.terms, *self.others)

    @property
    def term_weights(self) -> np.ndarray:
        return self.weights[: self.terms.width]

    @property
    def length_weight(self) -> float:
        return sum((float(w[0]) for block, w in self._others() if isinstance(block, Length)), 0.0)

    def covariates(self) -> list[tuple[Covariate, np.ndarray]]:
        """Each covariate's table, and the effect of each of its rows."""
        return [(b, b.basis @ w) for b, w in self._others() if isinstance(b, Covariate)]

    def term_contributions(self, inputs: Inputs) -> sparse.csr_array:
        """What each term adds to each note's score."""
        values = self.terms.values(inputs)
        values.data *= self.term_weights[values.indices]
        return values

    def other_contributions(self, inputs: Inputs) -> dict[str, np.ndarray]:
        """What each of the other blocks adds to each note's score, by its label."""
        return {block.label: block.values(inputs) @ weights for block, weights in self._others()}

    def scores(self, inputs: Inputs) -> np.ndarray:
        of_terms = self.terms.values(inputs) @ self.term_weights
        scores = sum(self.other_contributions(inputs).values(), of_terms) + self.intercept
        return scores.round(DECIMALS)

    def _others(self) -> Iterator[tuple[Block, np.ndarray]]:
        start = self.terms.width
        for block in self.others:
            yield block, self.weights[start : start + block.width]
            start += block.width
