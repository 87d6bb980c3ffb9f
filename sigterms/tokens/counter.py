"""Counting a model's own terms in new notes."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from sigterms.parallel import ordered_map
from sigterms.strings import Strings
from sigterms.tokens.context import context_keys, keys_of
from sigterms.tokens.lexicon import FIRST_WORD, Lexicon
from sigterms.tokens.settings import TokenizerSettings
from sigterms.tokens.tallies import tally
from sigterms.tokens.words import tokenise

LEXICON_LIMIT = 2_000_000


class TermCounter:
    """Counts a fixed list of terms. Threads may share one."""

    def __init__(self, terms: list[str], settings: TokenizerSettings) -> None:
        self.terms, self.settings = terms, settings
        self._state = self._start()

    def __reduce__(self) -> tuple:
        return type(self), (self.terms, self.settings)

    def _start(self) -> tuple[Lexicon, np.ndarray, np.ndarray, int]:
        lexicon = Lexicon()
        keys = np.append(keys_of(self.terms, lexicon), np.iinfo(np.int64).max)
        order = np.argsort(keys)
        return lexicon, keys[order], order, len(lexicon.words)

    def count_batch(self, texts: Strings) -> tuple[sparse.csr_array, np.ndarray]:
        """The texts-by-terms counts, and how many words each text has."""
        if len(self._state[0].words) > self._state[3] + LEXICON_LIMIT:
            self._state = self._start()  # A service that runs for years must not grow for ever.
        lexicon, wanted, order, known = self._state
        numbers, bounds, lengths = tokenise(texts, lexicon, self.settings, set())
        if self.settings.in_context:
            keys, rows = context_keys(numbers, bounds, lexicon, self.settings)
            possible = np.flatnonzero(keys >> 33 < known)
            places = np.searchsorted(wanted, keys[possible])
            hits = wanted[places] == keys[possible]
            columns, rows = order[places[hits]], rows[possible[hits]]
        else:  # The terms were the first words to be numbered.
            hits = np.flatnonzero((numbers >= FIRST_WORD) & (numbers < known))
            columns = order[numbers[hits] - FIRST_WORD]
            rows = np.repeat(np.arange(len(texts)), np.diff(np.searchsorted(hits, bounds)))
        return tally(rows, columns, (len(texts), len(self.terms))), lengths

    def count(self, batches: Iterable[Strings]) -> tuple[sparse.csr_array, np.ndarray]:
        results = list(ordered_map(self.count_batch, batches))
        if not results:
            return sparse.csr_array((0, len(self.terms)), dtype=np.int32), np.zeros(0, np.int32)
        if len(results) == 1:
            return results[0]
        parts, lengths = zip(*results, strict=True)
        return sparse.vstack(parts, format="csr"), np.concatenate(lengths)
