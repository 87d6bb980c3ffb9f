"""The term scores, as Elasticsearch defines them.

Each is a pure function of four counts of training notes, as float64 arrays: ``a`` of the class's
``n`` notes have the term, and ``b`` of all ``total`` notes.
"""

from collections.abc import Callable

import numpy as np

from sigterms.errors import check_choice

Score = Callable[[np.ndarray, float, np.ndarray, float], np.ndarray]


def chi_square(a: np.ndarray, n: float, b: np.ndarray, total: float) -> np.ndarray:
    """Pearson's statistic for the 2x2 table, where ``AD - BC`` is ``a total - b n``."""
    return total * (a * total - b * n) ** 2 / (n * (total - n) * (b * (total - b)))


def jlh(a: np.ndarray, n: float, b: np.ndarray, total: float) -> np.ndarray:
    """The absolute rise in the term's share times the relative one."""
    return (a * total - b * n) * a / (b * n * n)


def mutual_information(a: np.ndarray, n: float, b: np.ndarray, total: float) -> np.ndarray:
    """Bits that the term's presence tells of the class."""

    def cell(x: np.ndarray, row: np.ndarray, column: float) -> np.ndarray:
        return x / total * np.log2(np.where(x > 0, total * x / (row * column), 1))

    with_term = cell(a, b, n) + cell(b - a, b, total - n)
    without = cell(n - a, total - b, n) + cell(total - b - n + a, total - b, total - n)
    return with_term + without


def g_statistics(a: np.ndarray, n: float, b: np.ndarray, total: float) -> np.ndarray:
    """The likelihood-ratio test of each 2x2 table: unlike chi-square, fair to rare terms."""
    with np.errstate(divide="ignore", invalid="ignore"):  # A term in no note, or all, scores 0.
        bits = mutual_information(a.astype(float), float(n), b.astype(float), float(total))
    return np.maximum(2 * np.log(2) * total * bits, 0)


def gnd(a: np.ndarray, n: float, b: np.ndarray, total: float) -> np.ndarray:
    """Google normalised distance (Cilibrasi and Vitanyi), turned into a similarity."""
    return np.exp(-np.log(np.maximum(b, n) / a) / np.log(total / np.minimum(b, n)))


def percentage(a: np.ndarray, n: float, b: np.ndarray, total: float) -> np.ndarray:
    """The class's share of the notes with the term."""
    return a / b


SCORES: dict[str, Score] = {
    score.__name__: score for score in (chi_square, jlh, mutual_information, gnd, percentage)
}


def score_named(method: str) -> Score:
    check_choice("method", method, SCORES)
    return SCORES[method]
