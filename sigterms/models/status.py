"""Which notes a model cannot score: those that say nothing, and those like no training note."""

import numpy as np

from sigterms.strings import Strings
from sigterms.tokens.markup import plain_text

STATUSES = ("ok", "empty", "unfamiliar")
OK, EMPTY, UNFAMILIAR = range(3)
NO_TEXT = {"null", "na", "n/a", "nan", "none", "nil", "\\n", "nat"}
"""What databases and programs write where there is no note."""
AROUND_NO_TEXT = "\"'<>()[]#."
FEWEST_WORDS = 5
"""A shorter note is never unfamiliar."""


def status_codes(
    texts: Strings, lengths: np.ndarray, familiar: np.ndarray, least_share: float
) -> np.ndarray:
    """Each text's place in ``STATUSES``, from how many words it has and how many are familiar."""
    codes = np.where(is_unfamiliar(familiar, lengths, least_share), UNFAMILIAR, OK)
    return np.where(is_empty(texts, lengths), EMPTY, codes)


def is_empty(texts: Strings, lengths: np.ndarray) -> np.ndarray:
    """Which texts of a batch have no words, or nothing but a mark such as ``NULL``."""
    empty, short = lengths == 0, np.flatnonzero((lengths > 0) & (lengths <= 2))
    marks = (plain_text(text).strip().strip(AROUND_NO_TEXT).lower() for text in texts.take(short))
    empty[short] = [mark in NO_TEXT for mark in marks]
    return empty


def is_unfamiliar(familiar: np.ndarray, lengths: np.ndarray, least_share: float) -> np.ndarray:
    return (lengths >= FEWEST_WORDS) & (familiar_share(familiar, lengths) < least_share)


def familiar_share(familiar: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Half a word of each kind is added, since a few words say little."""
    return (familiar + 0.5) / (lengths + 1)
