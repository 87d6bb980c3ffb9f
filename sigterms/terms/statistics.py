"""How sure one can be of a term: its odds ratio with an interval, and its q-value."""

import math
from functools import lru_cache

import numpy as np

from sigterms.terms.clusters import design_effects
from sigterms.terms.selection import TrainingSet
from sigterms.tokens.tallies import number_pairs

Z_95 = 1.959963984540054
SCREEN = 0.05
"""Allowing for clusters only raises a p-value, so above this it cannot bring a q-value below it."""


@lru_cache(maxsize=1)
def _log_factorials(largest: int) -> np.ndarray:
    return np.fromiter(map(math.lgamma, range(1, largest + 2)), float, largest + 1)


def fisher_p(cells: np.ndarray, largest: int) -> np.ndarray:
    """Fisher's one-sided p-value for each column ``A, B, C, D``, of at most ``largest`` notes.

    The chi-square approximation would call a chance word of three rare-class notes a certainty.
    """
    a, b, c, d = cells
    # Sum the tail that falls away from the mode: A and up, or else A - 1 and down.
    upper = a * d > b * c
    lower_is_empty = ~upper & ((a == 0) | (d == 0))
    cells = np.where(upper | lower_is_empty, cells, [b + 1, a - 1, d - 1, c + 1])
    a, b, c, d = cells
    logs = _log_factorials(largest)
    margins = logs[a + b] + logs[c + d] + logs[a + c] + logs[b + d]
    first = np.exp(margins - logs[a + b + c + d] - logs[cells].sum(axis=0))
    sums, live, step = np.ones(len(a)), np.flatnonzero(~lower_is_empty), 0
    terms = np.ones(len(live))
    while len(live):
        terms *= (b[live] - step) * (c[live] - step) / ((a[live] + step + 1) * (d[live] + step + 1))
        sums[live] += terms
        live, terms, step = live[terms > 1e-17], terms[terms > 1e-17], step + 1
    return np.where(lower_is_empty, 1, np.where(upper, first * sums, 1 - first * sums))


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's false discovery rate at which each test is called significant."""
    order = np.argsort(p_values)[::-1]
    q = np.empty(len(order))
    q[order] = np.minimum.accumulate(p_values[order] * len(q) / np.arange(len(q), 0, -1))
    return q


def two_by_two(training: TrainingSet, columns: np.ndarray) -> np.ndarray:
    """Notes with each term, of the class and of the rest; then notes without it."""
    a, with_term = training.doc_counts[columns].astype(np.int64), training.bg_counts[columns]
    c = training.class_size - a
    return np.array([a, with_term - a, c, len(training.rows) - with_term - c])


class Significance:
    """One class's test of every term that is in enough training notes, and not in all."""

    def __init__(self, training: TrainingSet, min_doc_count: int) -> None:
        self._training, total = training, len(training.rows)
        in_notes = training.bg_counts
        self.tested = np.flatnonzero((in_notes >= max(min_doc_count, 1)) & (in_notes < total))
        tables = training.doc_counts[self.tested].astype(np.int64) << 32 | in_notes[self.tested]
        distinct, same = number_pairs(tables)
        examples = np.empty(len(distinct), int)
        examples[same] = self.tested
        self._p_values = fisher_p(two_by_two(training, examples), total + 4)[same]

    @property
    def promising(self) -> np.ndarray:
        """The columns whose counts are read to allow for clusters."""
        return self.tested[self._p_values <= SCREEN]

    def of(self, columns: np.ndarray) -> dict[str, np.ndarray]:
        """The figures of some of the tested terms."""
        training, adjusted = self._training, np.union1d(self.promising, columns)
        effects = np.ones(len(adjusted))
        if training.is_clustered:
            effects = design_effects(training.counts(adjusted), training.truth, training.clusters)
        p_values, alike = self._p_values.copy(), np.flatnonzero(effects > 1 + 1e-9)
        places = np.searchsorted(self.tested, adjusted[alike])
        effective = np.rint(two_by_two(training, adjusted[alike]) / effects[alike]).astype(np.int64)
        p_values[places] = np.maximum(p_values[places], fisher_p(effective, len(training.rows) + 4))

        cells = two_by_two(training, columns)
        a, b, c, d = padded = cells + 0.5 * (cells == 0).any(axis=0)
        variance = (1 / padded).sum(axis=0) * effects[np.searchsorted(adjusted, columns)]
        odds_ratio, spread = a * d / (b * c), np.exp(Z_95 * np.sqrt(variance))
        listed = np.searchsorted(self.tested, columns)
        return {
            "class_share": cells[0] / training.class_size,
            "rest_share": cells[1] / (len(training.rows) - training.class_size),
            "odds_ratio": odds_ratio,
            "odds_ratio_low": odds_ratio / spread,
            "odds_ratio_high": odds_ratio * spread,
            "p_value": p_values[listed],
            "q_value": q_values(p_values)[listed],
        }
