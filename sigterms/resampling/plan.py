"""What a study is given: the cases, and what to compare on them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from sigterms.errors import SigtermsError, check_choice
from sigterms.evaluation.metrics import CWA_WEIGHT
from sigterms.resampling.learners import INAPPLICABLE, LEARNERS
from sigterms.samplers.registry import SAMPLERS

Pair = tuple[str, str]
"""A sampler and a learner."""

MAX_ROWS = 20_000
MIN_FOLDS = 3
"""One to test, one to choose the threshold on, and one to train for that choice."""

Split = tuple[np.ndarray, np.ndarray]
"""Row numbers for training and for testing."""
Encoded = tuple[np.ndarray, np.ndarray, int]
"""Their features, learnt from the training rows alone, and how many of those are numeric."""


@dataclass(frozen=True)
class Cases:
    """What is studied: a table's rows or a corpus's notes. No fold parts a cluster."""

    truth: np.ndarray
    clusters: np.ndarray
    encode: Callable[[list[Split]], Iterable[Encoded]]
    positive: str


@dataclass(frozen=True)
class Plan:
    """What to compare, and how. With more than ``max_rows`` cases, unless it is 0, on a sample."""

    samplers: tuple[str, ...] = SAMPLERS
    learners: tuple[str, ...] = tuple(LEARNERS)
    folds: int = 5
    weight: float = CWA_WEIGHT
    max_rows: int = MAX_ROWS
    seed: int = 0

    def __post_init__(self) -> None:
        for sampler, learner in self.pairs():
            check_choice("sampler", sampler, SAMPLERS)
            check_choice("learner", learner, LEARNERS)
        if self.folds < MIN_FOLDS or self.max_rows < 0 or not 0 <= self.weight <= 1:
            raise SigtermsError(
                f"A study needs {MIN_FOLDS} or more folds, a weight from 0 to 1, and a row limit "
                "of 0 or more."
            )
        if all(pair in INAPPLICABLE for pair in self.pairs()):
            why = "; ".join(INAPPLICABLE[pair] for pair in self.pairs()) or "none was named"
            raise SigtermsError(f"No pair is left to run: {why}. Add a sampler or a learner.")

    def pairs(self) -> list[Pair]:
        return list(product(self.samplers, self.learners))
