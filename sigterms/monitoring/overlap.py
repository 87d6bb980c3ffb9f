"""Whether new notes are those that a model learnt from, by the digests of a sample of those.

A digest is 32 bits made from a note's length and its counts of common words. It gives back no word.
"""

from typing import Any

import numpy as np
import xxhash
from scipy import sparse

from sigterms.models.saved import SavedModel
from sigterms.strings import Strings
from sigterms.tokens.counter import TermCounter

SAMPLE = 500
FEWEST_MATCHES, LEAST_SHARE = 2, 0.1
"""Below these, a match is no more than the copies that any two sets of notes share."""


def word_hashes(words: list[str]) -> np.ndarray:
    return np.array([xxhash.xxh32_intdigest(word.encode()) for word in words], np.int64)


def digests(counts: sparse.csr_array, hashes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return (counts @ hashes + lengths).astype(np.uint32)


def sample_digests(of_notes: np.ndarray) -> str:
    """Some digests that only one note has, since a form's standard text will come again."""
    distinct, times = np.unique(of_notes, return_counts=True)
    return " ".join(f"{digest:08x}" for digest in distinct[times == 1][:SAMPLE])


class OverlapCheck:
    """Threads may ``match`` batches at once. The model must have a profile."""

    def __init__(self, model: SavedModel) -> None:
        assert model.profile
        words = model.profile["familiar"]["words"].split()
        self._counter, self._hashes = TermCounter(words, model.tokenizer), word_hashes(words)
        self._sample = model.profile["digests"].split()
        self._training_notes = model.about.get("training_notes") or len(self._sample)

    def match(self, texts: Strings) -> set[str]:
        counts, lengths = self._counter.count_batch(texts)
        found = (f"{digest:08x}" for digest in digests(counts, self._hashes, lengths).tolist())
        return set(self._sample).intersection(found)

    def result(self, matches: set[str], notes: int) -> dict[str, Any]:
        """``share`` estimates how many of these notes were training notes."""
        seen = len(matches) / max(len(self._sample), 1)
        share = min(seen * self._training_notes / max(notes, 1), 1.0)
        return {"found": len(matches) >= FEWEST_MATCHES and share >= LEAST_SHARE, "share": share}
